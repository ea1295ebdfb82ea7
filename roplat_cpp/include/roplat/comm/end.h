// What all ends have in common, and one wait over many.
#ifndef ROPLAT_COMM_END_H
#define ROPLAT_COMM_END_H

#include <roplat.h>
#include <roplat/comm/payload.h>
#include <roplat/error.h>
#include <roplat/timeout.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace roplat {
namespace detail {

/// Marks the constructors that take a handle on trust.
struct Unchecked {};

inline std::uint64_t get(roplat_end* end, std::uint32_t property) {
  std::uint64_t value = 0;
  check(roplat_get(end, property, &value));
  return value;
}

}  // namespace detail

namespace comm {

/// How an end stands with the other side.
enum class Status : std::uint8_t {
  /// The other side is there, or has left messages to read. A quiet channel is merely idle.
  Connected = ROPLAT_STATUS_CONNECTED,
  /// The other side has not opened the channel yet.
  NotReady = ROPLAT_STATUS_NOT_READY,
  /// The other side has closed or died.
  PeerGone = ROPLAT_STATUS_PEER_GONE,
  /// There is no other side, and the last one that tried was refused for its schema.
  SchemaMismatch = ROPLAT_STATUS_SCHEMA_MISMATCH,
  /// There is no other side, and none can come: the channel's file was deleted.
  Removed = ROPLAT_STATUS_REMOVED,
  /// The end was inherited through `fork`, and cannot be used.
  Forked = ROPLAT_STATUS_FORKED,
};

/// Ends the waits of one end from any thread or signal handler. It may outlive the end.
class Interrupter {
 public:
  constexpr explicit Interrupter(roplat_end* end = nullptr) noexcept : end_(end) {}

  /// From now on, a call on the end that would wait throws `Interrupted`.
  void interrupt() const noexcept { roplat_interrupt(end_); }

 private:
  roplat_end* end_;
};

/// Any end of any channel. It owns its handle, and is for one thread at a time.
class End {
 public:
  End(const End&) = delete;
  End& operator=(const End&) = delete;

  /// How this end stands with the other side.
  Status status() {
    roplat_end_status status{};
    detail::check(roplat_status(handle_, &status));
    return static_cast<Status>(status);
  }

  /// A descriptor for your own event loop, which is readable when the end has a message, room, or
  /// news of its peer's departure.
  ///
  /// Do not read it. Call the end until it has nothing more (for a subscriber, once): that call
  /// resets the descriptor. It stays the same for as long as the end is open.
  int descriptor() {
    int descriptor = -1;
    detail::check(roplat_descriptor(handle_, &descriptor));
    return descriptor;
  }

  /// The text of what the channel carries, valid while the end is open. An `Untyped` end throws
  /// `NotReady` until it has met a writer.
  std::string_view layout() {
    const char* layout = nullptr;
    detail::check(roplat_get_layout(handle_, &layout));
    return layout;
  }

  /// Gives another thread, or a signal handler, the means to end the waits of this end.
  Interrupter interrupter() const noexcept { return Interrupter(handle_); }

  /// Leaves the channel. Any thread may call it: a call that waits, and each later one, throws
  /// `Closed`. An open loan or borrow stays valid, and the end leaves when that is over.
  void close() noexcept {
    if (handle_ != nullptr) {
      roplat_close(handle_);
    }
  }

  /// The handle, for the C interface. The end keeps it.
  roplat_end* handle() const noexcept { return handle_; }

  /// Gives the handle away, to C or to Rust's `roplat_ffi::from_handle`.
  [[nodiscard]] roplat_end* into_handle() && noexcept { return std::exchange(handle_, nullptr); }

 protected:
  End() noexcept = default;
  explicit End(roplat_end* handle) noexcept : handle_(handle) {}
  End(End&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  End& operator=(End&& other) noexcept {
    const End old(std::exchange(handle_, std::exchange(other.handle_, nullptr)));
    return *this;
  }
  ~End() { close(); }

 private:
  roplat_end* handle_ = nullptr;
};

/// Waits until one of `ends` has a message, a new value or room, or its peer has gone, and gives
/// the lowest such index. A departure is reported once; the end's `status` tells it from the rest.
inline std::size_t wait_any(const std::vector<std::reference_wrapper<End>>& ends,
                            Timeout timeout = {}) {
  std::vector<roplat_end*> handles;
  handles.reserve(ends.size());
  for (const End& end : ends) {
    handles.push_back(end.handle());
  }
  std::size_t index = 0;
  detail::check(roplat_wait_any(handles.data(), handles.size(), timeout.nanos(), &index));
  return index;
}

}  // namespace comm

namespace detail {

/// The end `Self`, which has `Role` in a channel of `T`.
template <typename Self, typename T, std::uint32_t Role>
class TypedEnd : public comm::End {
 public:
  using Carried = T;
  static constexpr std::uint32_t kRole = Role;

  /// An end with no channel, as one that was moved from. Assign to it.
  TypedEnd() noexcept = default;
  TypedEnd(Unchecked /*unused*/, roplat_end* handle) noexcept : End(handle) {}

  /// Takes over a handle from C or Rust. If its role or its schema does not match, this throws and
  /// the handle is still the caller's.
  static Self from_handle(roplat_end* handle) {
    check(roplat_check(handle, Role, c_layout(comm::layout<T>())));
    return Self(Unchecked(), handle);
  }
};

}  // namespace detail
}  // namespace roplat

#endif
