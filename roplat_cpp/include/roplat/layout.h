// The text by which the library knows a C++ type as a message.
#ifndef ROPLAT_LAYOUT_H
#define ROPLAT_LAYOUT_H

#include <array>
#include <cstddef>
#include <string>
#include <type_traits>

namespace roplat {

// Generated headers define these.
template <typename T, std::size_t N>
class BoundedVec;
template <std::size_t N>
class BoundedStr;

namespace detail {

/// Converts to `const T*` alone, so that a class derived from a message is not taken for it.
template <typename T>
struct Exactly {
  template <typename U, typename = std::enable_if_t<std::is_same_v<U, T>>>
  // NOLINTNEXTLINE(misc-explicit-constructor)
  constexpr operator const U*() const noexcept {
    return nullptr;
  }
};

template <typename T, typename = void>
inline constexpr bool kIsGenerated = false;
template <typename T>
inline constexpr bool kIsGenerated<T, decltype(void(roplat_layout(Exactly<T>())))> = true;

template <typename T>
struct Layout {
  static std::string text() {
    const std::string bits = std::to_string(8 * sizeof(T));
    if constexpr (kIsGenerated<T>) {
      return roplat_layout(Exactly<T>());
    } else if constexpr (std::is_same_v<T, bool>) {
      return "bool";
    } else if constexpr (std::is_floating_point_v<T> && sizeof(T) <= 8) {
      return "f" + bits;
    } else {
      // Whether `char` has a sign depends on the processor.
      static_assert(std::is_integral_v<T> && sizeof(T) <= 8 && !std::is_same_v<T, char>,
                    "this type is no message: use one that `roplat gen` wrote, a number such as "
                    "std::uint8_t, bool, or a std::array of those");
      return (std::is_signed_v<T> ? "i" : "u") + bits;
    }
  }
};

template <typename T, std::size_t N>
struct Layout<std::array<T, N>> {
  static std::string text() { return "[" + Layout<T>::text() + ";" + std::to_string(N) + "]"; }
};

template <typename T, std::size_t N>
struct Layout<T[N]> : Layout<std::array<T, N>> {};  // NOLINT(modernize-avoid-c-arrays)

template <typename T, std::size_t N>
struct Layout<BoundedVec<T, N>> {
  static std::string text() {
    return "BoundedVec<" + Layout<T>::text() + "," + std::to_string(N) + ">";
  }
};

template <std::size_t N>
struct Layout<BoundedStr<N>> {
  static std::string text() { return "BoundedStr<" + std::to_string(N) + ">"; }
};

}  // namespace detail
}  // namespace roplat

#endif
