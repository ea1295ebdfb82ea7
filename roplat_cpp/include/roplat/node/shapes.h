// The forms of value that a Rust declaration can name, and the C++ types that stand for each.
#ifndef ROPLAT_NODE_SHAPES_H
#define ROPLAT_NODE_SHAPES_H

#include <roplat/comm/end.h>
#include <roplat/layout.h>
#include <roplat/node/bridge.h>
#include <roplat/span.h>

#include <atomic>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace roplat::host {

// A shape's `Plain` is the type that a constructor gets, and `describe` appends a line for
// `Node::describe`.

template <typename T>
struct Message {
  using Plain = T;
  static void describe(std::string& text) { text += detail::Layout<T>::text() + "\n"; }
};

template <typename T, const char* Name>
struct Opaque {
  using Plain = std::shared_ptr<const T>;
  static void describe(std::string& text) { text += std::string(Name) + "\n"; }
};

struct Text {
  using Plain = std::string;
  static void describe(std::string& text) { text += "String\n"; }
};

template <typename Shape>
struct Optional : Shape {
  using Plain = std::optional<typename Shape::Plain>;
};

template <typename Shape>
struct List : Shape {
  using Plain = std::vector<typename Shape::Plain>;
};

template <typename End>
struct Handle {
  using Plain = End;
  static void describe(std::string& text) { text += comm::layout<typename End::Carried>() + "\n"; }
};

/// Reads a `T` from a slot of this shape, and writes one. It is false where `T` does not suit.
template <typename Shape, typename T>
struct Convert : std::false_type {};

template <typename T>
struct Convert<Message<T>, T> : std::true_type {
  static const T& read(const Slot& slot) { return *static_cast<const T*>(slot.data); }
  static void write(const T& value, Slot& slot) { slot.data = &value; }
};

template <typename T, const char* Name>
struct Convert<Opaque<T, Name>, std::shared_ptr<const T>> : std::true_type {
  static std::shared_ptr<const T> read(const Slot& /*slot*/) {
    return std::reinterpret_pointer_cast<const T>(take_from_bus());
  }

  static void write(std::shared_ptr<const T>& value, Slot& /*slot*/) {
    const std::shared_ptr<const T> object = std::move(value);
    if (object == nullptr) {
      throw std::invalid_argument(std::string("it gave a null ") + Name);
    }
    put_on_bus(std::reinterpret_pointer_cast<Object>(std::const_pointer_cast<T>(object)));
  }
};

template <typename T, const char* Name>
struct Convert<Opaque<T, Name>, T> : std::true_type {
  using Shared = Convert<Opaque<T, Name>, std::shared_ptr<const T>>;

  /// Marks the objects that `write` made, which are not const and may be moved from.
  struct Made : std::default_delete<T> {};

  static T read(const Slot& slot) {
    const std::shared_ptr<const T> object = Shared::read(slot);
    if (object.use_count() == 1 && std::get_deleter<Made>(object) != nullptr) {
      // The threads that have let go of it have finished reading it.
      std::atomic_thread_fence(std::memory_order_acquire);
      return std::move(*std::const_pointer_cast<T>(object));
    }
    if constexpr (std::is_copy_constructible_v<T>) {
      return *object;
    } else {
      throw std::logic_error(std::string("this ") + Name +
                             " is shared and cannot be copied: take it by const reference");
    }
  }

  static void write(T& value, Slot& slot) {
    std::shared_ptr<const T> object = std::shared_ptr<T>(new T(std::move(value)), Made());
    Shared::write(object, slot);
  }
};

template <typename T, const char* Name>
struct Convert<Opaque<T, Name>, const T&> : std::true_type {
  /// Keeps the object alive during the call.
  struct Borrowed {
    std::shared_ptr<const T> object;
    // NOLINTNEXTLINE(misc-explicit-constructor): it stands in for the reference.
    operator const T&() const noexcept { return *object; }
  };

  static Borrowed read(const Slot& slot) {
    return {Convert<Opaque<T, Name>, std::shared_ptr<const T>>::read(slot)};
  }
};

/// A view of a slot's elements. `Items` has `data()` and `size()`.
template <typename Items, typename Element>
struct Viewed : std::true_type {
  static Items read(const Slot& slot) { return {static_cast<const Element*>(slot.data), slot.len}; }

  static void write(const Items& items, Slot& slot) {
    slot.data = items.data();
    slot.len = items.size();
  }
};

template <>
struct Convert<Text, std::string_view> : Viewed<std::string_view, char> {};

template <>
struct Convert<Text, std::string> : Viewed<std::string, char> {};

template <typename T>
struct Convert<List<Message<T>>, Span<const T>> : Viewed<Span<const T>, T> {};

template <typename T>
struct Convert<List<Message<T>>, std::vector<T>> : Viewed<Span<const T>, T> {
  static std::vector<T> read(const Slot& slot) {
    const Span<const T> items = Viewed<Span<const T>, T>::read(slot);
    return std::vector<T>(items.begin(), items.end());
  }
};

template <typename T, const char* Name, typename Element>
struct Convert<List<Opaque<T, Name>>, std::vector<Element>>
    : std::bool_constant<Convert<Opaque<T, Name>, Element>::value> {
  static std::vector<Element> read(const Slot& slot) {
    std::vector<Element> items;
    items.reserve(slot.len);
    while (items.size() < slot.len) {
      items.push_back(Convert<Opaque<T, Name>, Element>::read(slot));
    }
    return items;
  }

  static void write(std::vector<Element>& items, Slot& slot) {
    slot.len = items.size();
    for (Element& item : items) {
      Convert<Opaque<T, Name>, Element>::write(item, slot);
    }
  }
};

template <typename Shape, typename T>
struct Convert<Optional<Shape>, std::optional<T>> : std::bool_constant<Convert<Shape, T>::value> {
  static std::optional<T> read(const Slot& slot) {
    return slot.is_none ? std::nullopt : std::optional<T>(Convert<Shape, T>::read(slot));
  }

  static void write(std::optional<T>& value, Slot& slot) {
    slot.is_none = !value.has_value();
    if (value.has_value()) {
      Convert<Shape, T>::write(*value, slot);
    }
  }
};

template <typename End>
struct Convert<Handle<End>, End> : std::true_type {
  /// Rust has compared the descriptions, so the handle has this role and layout.
  static End read(const Slot& slot) {
    return End(detail::Unchecked(), static_cast<roplat_end*>(const_cast<void*>(slot.data)));
  }

  static void write(End& end, Slot& slot) { slot.data = end.handle(); }
};

}  // namespace roplat::host

#endif
