// The reading ends.
#ifndef ROPLAT_COMM_READERS_H
#define ROPLAT_COMM_READERS_H

#include <roplat.h>
#include <roplat/comm/end.h>
#include <roplat/comm/guard.h>
#include <roplat/comm/payload.h>
#include <roplat/span.h>
#include <roplat/timeout.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace roplat {
namespace detail {

/// Whether one call and two copies are cheaper than a borrow's two calls and one copy.
template <typename T>
inline constexpr bool kIsSmall = kIsFixed<T> && sizeof(typename Payload<T>::Owned) <= 512;

template <typename Self, typename T, std::uint32_t Role, typename View>
class Reader : public TypedEnd<Self, T, Role> {
 public:
  using TypedEnd<Self, T, Role>::TypedEnd;
  /// `T`; a vector for a `Slice`, and of bytes for `Untyped`.
  using Owned = typename Payload<T>::Owned;

  /// Shows the next message, or the latest value, where it lies. It never waits, and the guard is
  /// empty if there is none.
  View borrow() {
    roplat_end* const end = this->handle();
    return {end, [&](roplat_view* view) { return roplat_borrow(end, view); }};
  }

  /// Like `borrow`, but waits as `pop` or `wait_new` does. The guard is never empty.
  View borrow_within(Timeout timeout) {
    roplat_end* const end = this->handle();
    return {end, [&](roplat_view* view) {
              check(roplat_borrow_within(end, timeout.nanos(), view));
              return ROPLAT_OK;
            }};
  }

  /// Waits as `pop` or `wait_new` does, but takes nothing.
  void wait(Timeout timeout = {}) { check(roplat_wait(this->handle(), timeout.nanos())); }

  /// How many messages were skipped because their bytes were no valid value.
  std::uint64_t invalid() const { return get(this->handle(), ROPLAT_INVALID); }

 protected:
  /// `Copy` is the C call that does this for a fixed-size message.
  template <auto Copy>
  std::optional<Owned> read_now() {
    if constexpr (kIsSmall<T>) {
      if (T value; succeeded(Copy(this->handle(), &value, sizeof(T)))) {
        return value;
      }
    } else if (const View guard = borrow()) {
      return Payload<T>::take(guard.view());
    }
    return std::nullopt;
  }

  template <auto Copy>
  Owned read_within(Timeout timeout) {
    if constexpr (kIsSmall<T>) {
      T value;
      check(Copy(this->handle(), &value, sizeof(T), timeout.nanos()));
      return value;
    } else {
      return Payload<T>::take(borrow_within(timeout).view());
    }
  }
};

template <typename Self, typename T, std::uint32_t Role>
class InOrder : public Reader<Self, T, Role, comm::Borrow<T>> {
  using Base = Reader<Self, T, Role, comm::Borrow<T>>;

 public:
  using Base::Base;
  using typename Base::Owned;

  /// Takes the next message. It never waits.
  std::optional<Owned> try_pop() { return this->template read_now<roplat_try_pop>(); }

  /// Takes the next message, waiting for one.
  ///
  /// When a writer has gone and its messages are drained, one call throws `PeerGone`. The next
  /// waits for a new writer.
  Owned pop(Timeout timeout = {}) { return this->template read_within<roplat_pop>(timeout); }

  /// Fills `batch` from its front, and says with how many messages. It never waits.
  std::size_t try_pop_batch(Span<Owned> batch) {
    static_assert(kIsFixed<T>, "variable-size payloads go into a vector: try_pop_batch(it, most)");
    std::size_t popped = 0;
    check(roplat_try_pop_batch(this->handle(), batch.data(), sizeof(T), batch.size(), &popped));
    return popped;
  }

  /// Appends up to `most` messages to `batch`, and says how many. It never waits.
  std::size_t try_pop_batch(std::vector<Owned>& batch, std::size_t most) {
    std::size_t popped = 0;
    for (; popped < most; ++popped) {
      const auto message = this->borrow();
      if (!message) {
        break;
      }
      batch.push_back(Payload<T>::take(message.view()));
    }
    return popped;
  }

  /// How many messages have been sent that this end has not taken.
  std::size_t unread() { return get(this->handle(), ROPLAT_UNREAD); }
};

}  // namespace detail

namespace comm {

/// Reads a ring: every message, once, in order.
template <typename T>
class Consumer : public detail::InOrder<Consumer<T>, T, ROPLAT_CONSUMER> {
 public:
  using detail::InOrder<Consumer, T, ROPLAT_CONSUMER>::InOrder;
};

/// Watches a channel of either kind. It gets messages in order, takes nothing away, never holds the
/// writer back, and counts what it missed.
template <typename T>
class Observer : public detail::InOrder<Observer<T>, T, ROPLAT_OBSERVER> {
 public:
  using detail::InOrder<Observer, T, ROPLAT_OBSERVER>::InOrder;

  /// How many messages were overwritten before this observer came to them.
  std::uint64_t missed() const { return detail::get(this->handle(), ROPLAT_MISSED); }
};

/// Reads the latest value of a channel. It never holds the publisher back.
template <typename T>
class Subscriber : public detail::Reader<Subscriber<T>, T, ROPLAT_SUBSCRIBER, Latest<T>> {
  using Base = detail::Reader<Subscriber, T, ROPLAT_SUBSCRIBER, Latest<T>>;

 public:
  using Base::Base;
  using typename Base::Owned;

  /// A copy of the latest value, or none before the first. It never goes backwards, tears or waits.
  std::optional<Owned> get_latest() { return this->template read_now<roplat_get_latest>(); }

  /// A copy of the latest value, if it was published at most `max_age` ago.
  std::optional<Owned> get_fresh(Timeout max_age) {
    if (const Latest<T> latest = this->borrow(); latest && get(ROPLAT_AGE) <= max_age.nanos()) {
      return detail::Payload<T>::take(latest.view());
    }
    return std::nullopt;
  }

  /// Waits for a value that this subscriber has not had.
  ///
  /// When a publisher has gone, one call throws `PeerGone`. The next waits for a new publisher.
  Owned wait_new(Timeout timeout = {}) {
    return this->template read_within<roplat_wait_new>(timeout);
  }

  /// Whether a value has been published that this subscriber has not had.
  bool has_new() { return get(ROPLAT_HAS_NEW) != 0; }

  /// Whether the last read gave a value that this subscriber had not had before.
  bool is_new() const { return get(ROPLAT_IS_NEW) != 0; }

  /// How many values were published between the last one read and the one before it.
  std::uint64_t skipped() const { return get(ROPLAT_SKIPPED); }

  /// How long ago the last value read was published.
  std::optional<std::chrono::nanoseconds> age() const {
    const std::uint64_t nanos = get(ROPLAT_AGE);
    return nanos == ROPLAT_FOREVER ? std::nullopt : std::optional(std::chrono::nanoseconds(nanos));
  }

  /// Whether a publisher has the channel open.
  bool publisher_alive() const { return get(ROPLAT_PUBLISHER_ALIVE) != 0; }

 private:
  std::uint64_t get(std::uint32_t property) const { return detail::get(this->handle(), property); }
};

}  // namespace comm
}  // namespace roplat

#endif
