// What C++20 calls std::span.
#ifndef ROPLAT_SPAN_H
#define ROPLAT_SPAN_H

#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>

namespace roplat {

/// Elements that lie one after another, and belong to something else.
template <typename T>
class Span {
 public:
  constexpr Span() noexcept = default;
  constexpr Span(T* data, std::size_t size) noexcept : data_(data), size_(size) {}

  /// An array, a vector, or anything else with `data()` and `size()`.
  template <typename Items,
            typename Item = std::remove_pointer_t<decltype(std::data(std::declval<Items&>()))>,
            typename = std::enable_if_t<std::is_same_v<const Item, T> || std::is_same_v<Item, T>>>
  // NOLINTNEXTLINE(misc-explicit-constructor)
  constexpr Span(Items&& items) : Span(std::data(items), std::size(items)) {}

  constexpr T* data() const noexcept { return data_; }
  constexpr std::size_t size() const noexcept { return size_; }
  constexpr T* begin() const noexcept { return data_; }
  constexpr T* end() const noexcept { return data_ + size_; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace roplat

#endif
