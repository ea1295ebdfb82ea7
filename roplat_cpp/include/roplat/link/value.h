// The value of a parameter.
#ifndef ROPLAT_LINK_VALUE_H
#define ROPLAT_LINK_VALUE_H

#include <roplat.h>
#include <roplat/error.h>
#include <roplat/link/callback.h>
#include <roplat/link/message.h>

#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

namespace roplat {
namespace detail {

/// In the order of `roplat_value_type`.
using Variant =
    std::variant<bool, std::int64_t, std::uint64_t, double, std::string, link::ByteBuffer>;

/// The alternative that holds a `T`. The variant's own choice takes a C string for a `bool` in some
/// libraries, and an `int` for nothing in others.
template <typename T>
using Held = std::conditional_t<
    std::is_same_v<T, bool> || std::is_same_v<T, link::ByteBuffer>, T,
    std::conditional_t<
        std::is_floating_point_v<T>, double,
        std::conditional_t<std::is_signed_v<T>, std::int64_t,
                           std::conditional_t<std::is_unsigned_v<T>, std::uint64_t, std::string>>>>;

}  // namespace detail

namespace core {

/// A `bool`, `std::int64_t`, `std::uint64_t`, `double`, `std::string` or `ByteBuffer`, for
/// `std::get`.
class Value : public detail::Variant {
 public:
  template <typename T,
            typename = std::enable_if_t<std::is_constructible_v<detail::Held<T>, const T&>>>
  Value(const T& value)  // NOLINT(misc-explicit-constructor)
      : detail::Variant(std::in_place_type<detail::Held<T>>, value) {}
};

}  // namespace core

namespace detail {

/// The `roplat_value_type` to ask for.
template <typename T>
std::uint32_t value_type() {
  if constexpr (std::is_same_v<T, core::Value>) {
    return ROPLAT_VALUE_TYPE_ANY;
  } else {
    return static_cast<std::uint32_t>(Variant(std::in_place_type<Held<T>>).index() + 1);
  }
}

/// The value of the parameter `name`, which is of `value_type<T>()`.
template <typename T>
T value_as(const core::Value& value, [[maybe_unused]] const std::string& name) {
  if constexpr (std::is_same_v<T, core::Value>) {
    return value;
  } else {
    const auto& held = std::get<Held<T>>(value);
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) < sizeof(Held<T>)) {
      if (held < std::numeric_limits<T>::lowest() || held > std::numeric_limits<T>::max()) {
        const std::string text =
            "the parameter " + name + " is " + std::to_string(held) + ", which does not fit";
        fail(ROPLAT_INVALID_ARGUMENT, text.c_str());
      }
    }
    return static_cast<T>(held);
  }
}

inline roplat_parameter_value c_value(const core::Value& value) {
  roplat_parameter_value shown{};
  shown.value_type = static_cast<std::uint32_t>(value.index() + 1);
  switch (shown.value_type) {
    case ROPLAT_VALUE_TYPE_BOOL:
      shown.bool_value = std::get<bool>(value);
      break;
    case ROPLAT_VALUE_TYPE_INT:
      shown.int_value = std::get<std::int64_t>(value);
      break;
    case ROPLAT_VALUE_TYPE_UINT:
      shown.uint_value = std::get<std::uint64_t>(value);
      break;
    case ROPLAT_VALUE_TYPE_DOUBLE:
      shown.double_value = std::get<double>(value);
      break;
    case ROPLAT_VALUE_TYPE_STRING:
      shown.string_value = c_string(std::get<std::string>(value));
      break;
    default:
      const auto& bytes = std::get<link::ByteBuffer>(value);
      shown.string_value = {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
  return shown;
}

inline core::Value value_from_c(const roplat_parameter_value& value) {
  const roplat_string& text = value.string_value;
  switch (value.value_type) {
    case ROPLAT_VALUE_TYPE_BOOL:
      return value.bool_value;
    case ROPLAT_VALUE_TYPE_INT:
      return value.int_value;
    case ROPLAT_VALUE_TYPE_UINT:
      return value.uint_value;
    case ROPLAT_VALUE_TYPE_DOUBLE:
      return value.double_value;
    case ROPLAT_VALUE_TYPE_STRING:
      return from_c(text);
    default:
      return link::ByteBuffer(text.data, text.data + text.size);
  }
}

}  // namespace detail
}  // namespace roplat

#endif
