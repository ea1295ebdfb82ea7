#ifndef ROPLAT_GENERATED_BOUNDED
#define ROPLAT_GENERATED_BOUNDED
#ifdef __cplusplus
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace roplat {

/// At most N elements, stored in place. Growing past N throws std::length_error.
template <typename T, std::size_t N>
class BoundedVec {
 public:
  using value_type = T;

  BoundedVec() = default;
  BoundedVec(std::initializer_list<T> items) : len_(0), items_{} {
    assign(items.begin(), items.size());
  }

  static constexpr std::size_t capacity() noexcept { return N; }
  std::size_t size() const noexcept { return len_; }
  bool empty() const noexcept { return len_ == 0; }
  T* data() noexcept { return items_; }
  const T* data() const noexcept { return items_; }
  T* begin() noexcept { return items_; }
  const T* begin() const noexcept { return items_; }
  T* end() noexcept { return items_ + len_; }
  const T* end() const noexcept { return items_ + len_; }
  T& operator[](std::size_t index) noexcept { return items_[index]; }
  const T& operator[](std::size_t index) const noexcept { return items_[index]; }

  void clear() noexcept { len_ = 0; }
  void pop_back() noexcept { len_ -= empty() ? 0U : 1U; }
  void push_back(const T& item) { write(size(), &item, 1); }
  void assign(const T* items, std::size_t count) { write(0, items, count); }
  /// New elements are zero.
  void resize(std::size_t count) {
    const std::uint32_t len = fit(count);
    if (len > len_) {
      std::memset(static_cast<void*>(end()), 0, (len - len_) * sizeof(T));
    }
    len_ = len;
  }

 private:
  static std::uint32_t fit(std::size_t count) {
    if (count > N) {
      throw std::length_error("a length of " + std::to_string(count) + " is past the capacity of " +
                              std::to_string(N));
    }
    return static_cast<std::uint32_t>(count);
  }

  void write(std::size_t start, const T* items, std::size_t count) {
    len_ = fit(start + count);
    if (count > 0) {
      std::memmove(static_cast<void*>(items_ + start), items, count * sizeof(T));
    }
  }

  std::uint32_t len_;
  T items_[N];
};

/// At most N bytes of UTF-8, stored in place and not terminated by a null. Assigning more throws
/// std::length_error.
template <std::size_t N>
class BoundedStr {
 public:
  BoundedStr() = default;
  BoundedStr(std::string_view text) : bytes_{} { bytes_.assign(text.data(), text.size()); }
  BoundedStr(const char* text) : BoundedStr(std::string_view(text)) {}
  BoundedStr(const std::string& text) : BoundedStr(std::string_view(text)) {}

  static constexpr std::size_t capacity() noexcept { return N; }
  std::size_t size() const noexcept { return bytes_.size(); }
  bool empty() const noexcept { return bytes_.empty(); }
  void clear() noexcept { bytes_.clear(); }
  std::string_view view() const noexcept { return {bytes_.data(), bytes_.size()}; }
  std::string str() const { return std::string(view()); }
  operator std::string_view() const noexcept { return view(); }

  bool operator==(std::string_view other) const noexcept { return view() == other; }
  bool operator!=(std::string_view other) const noexcept { return view() != other; }
#if __cplusplus >= 202002L
  // Without this, C++20 finds the reversed comparison just as good.
  template <std::size_t M>
  bool operator==(const BoundedStr<M>& other) const noexcept {
    return view() == other.view();
  }
#endif
  friend std::ostream& operator<<(std::ostream& out, const BoundedStr& text) {
    return out << text.view();
  }

 private:
  BoundedVec<char, N> bytes_;
};

}  // namespace roplat

#define ROPLAT_BOUNDED_STR(capacity) ::roplat::BoundedStr<capacity>
#define ROPLAT_BOUNDED_VEC(element, extents, capacity) \
  ::roplat::BoundedVec<element extents, capacity>
#else
#define ROPLAT_BOUNDED_STR(capacity) \
  struct {                           \
    uint32_t len;                    \
    char data[capacity];             \
  }
#define ROPLAT_BOUNDED_VEC(element, extents, capacity) \
  struct {                                             \
    uint32_t len;                                      \
    element data[capacity] extents;                    \
  }
#endif
#endif
