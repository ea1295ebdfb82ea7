// What a channel can carry.
#ifndef ROPLAT_COMM_PAYLOAD_H
#define ROPLAT_COMM_PAYLOAD_H

#include <roplat.h>
#include <roplat/error.h>
#include <roplat/layout.h>
#include <roplat/span.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

namespace roplat {
namespace comm {

/// Any number of `T`, which Rust calls `[T]`. A reader gets a `std::vector<T>`.
template <typename T>
struct Slice;

/// A variable-size payload with a typed header, such as an image with its size and time.
template <typename H, typename T>
struct Frame {
  H header;
  std::vector<T> data;
};

/// A frame that is about to be sent: `{header, data}`.
template <typename H, typename T>
struct FrameRef {
  FrameRef(const H& its_header, Span<const T> its_data) : header(its_header), data(its_data) {}
  // NOLINTNEXTLINE(misc-explicit-constructor)
  FrameRef(const Frame<H, T>& frame) : FrameRef(frame.header, frame.data) {}

  const H& header;
  Span<const T> data;
};

/// Whatever the channel carries. A reader gets the bytes of each payload.
struct Untyped;

}  // namespace comm

namespace detail {

template <typename T>
Span<const T> elements_of(const roplat_view& view) {
  return {static_cast<const T*>(view.data), view.len};
}

/// `Head` lies at the start of a payload and `Element`s follow; either may be void. `Owned` is what
/// a reader gets to keep, and `Source` what a writer takes.
template <typename T>
struct Payload {
  static_assert(!std::is_array_v<T>, "use std::array, or roplat::comm::Slice for any length");
  using Head = T;
  using Element = void;
  using Owned = T;
  using Source = const T&;

  static std::string layout() { return Layout<T>::text(); }
  static const T& take(const roplat_view& view) { return *static_cast<const T*>(view.payload); }
};

template <typename T>
struct Payload<comm::Slice<T>> {
  using Head = void;
  using Element = T;
  using Owned = std::vector<T>;
  using Source = Span<const T>;

  static std::string layout() { return "[" + Layout<T>::text() + "]"; }
  static Owned take(const roplat_view& view) {
    return Owned(elements_of<T>(view).begin(), elements_of<T>(view).end());
  }
  static std::size_t len(Source data) { return data.size(); }
  static void write(Source data, const roplat_view& view) {
    if (view.len != 0) {
      std::memcpy(view.data, data.data(), view.len * sizeof(T));
    }
  }
};

template <typename H, typename T>
struct Payload<comm::Frame<H, T>> {
  using Head = H;
  using Element = T;
  using Owned = comm::Frame<H, T>;
  using Source = const comm::FrameRef<H, T>&;
  using Data = Payload<comm::Slice<T>>;

  static std::string layout() {
    return "Frame<" + Layout<H>::text() + "," + Layout<T>::text() + ">";
  }
  static Owned take(const roplat_view& view) { return {Payload<H>::take(view), Data::take(view)}; }
  static std::size_t len(Source frame) { return frame.data.size(); }
  static void write(Source frame, const roplat_view& view) {
    // First, since an empty header has a byte in C++ where the data begins.
    std::memcpy(view.payload, &frame.header, sizeof(H));
    Data::write(frame.data, view);
  }
};

template <>
struct Payload<comm::Untyped> : Payload<comm::Slice<std::byte>> {
  static std::string layout() { return {}; }  // NOLINT(modernize-use-string-view)
};

template <typename T>
inline constexpr bool kIsFixed = std::is_void_v<typename Payload<T>::Element>;

/// The layout for C, where null stands for none.
inline const char* c_layout(const std::string& layout) {
  return layout.empty() ? nullptr : layout.c_str();
}

}  // namespace detail

namespace comm {

/// The text of the layout of a message, a `Slice` or a `Frame`.
template <typename T>
std::string layout() {
  return detail::Payload<T>::layout();
}

/// The schema id of a message, a `Slice` or a `Frame`: the `msg` of a channel's URI.
template <typename T>
std::uint64_t schema_id() {
  std::uint64_t id = 0;
  detail::check(roplat_schema_id(layout<T>().c_str(), &id));
  return id;
}

}  // namespace comm
}  // namespace roplat

#endif
