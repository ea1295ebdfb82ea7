// The writing ends.
#ifndef ROPLAT_COMM_WRITERS_H
#define ROPLAT_COMM_WRITERS_H

#include <roplat.h>
#include <roplat/comm/end.h>
#include <roplat/comm/guard.h>
#include <roplat/comm/payload.h>
#include <roplat/span.h>
#include <roplat/timeout.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace roplat {
namespace detail {

template <typename Self, typename T, std::uint32_t Role>
class Writer : public TypedEnd<Self, T, Role> {
  static_assert(!std::is_same_v<T, comm::Untyped>, "a writer must say what it writes");

 public:
  using TypedEnd<Self, T, Role>::TypedEnd;
  /// `const T&`; for a `Slice`, an array, a vector or a `Span`; for a `Frame`, `{header, data}`.
  using Source = typename Payload<T>::Source;

  /// Lends the memory of the next message, to fill in place. It never waits, and the loan is empty
  /// where `try_push` would be false.
  ///
  /// The memory holds an earlier message or a blank one, so set every field.
  comm::Loan<T> loan() {
    static_assert(kIsFixed<T>, "say how many elements the payload has: loan(len)");
    return lend(0);
  }

  /// The same for a variable-size payload of `len` elements.
  comm::Loan<T> loan(std::size_t len) {
    static_assert(!kIsFixed<T>, "a fixed-size message has no length: loan()");
    return lend(len);
  }

 protected:
  static bool send(comm::Loan<T> loan, Source value) {
    if (!loan) {
      return false;
    }
    Payload<T>::write(value, loan.view());
    loan.commit();
    return true;
  }

 private:
  comm::Loan<T> lend(std::size_t len) {
    roplat_end* const end = this->handle();
    return {end, [&](roplat_view* view) { return roplat_loan(end, len, view); }};
  }
};

}  // namespace detail

namespace comm {

/// Writes a ring. Each message that it accepts is queued, in order, for a consumer.
template <typename T>
class Producer : public detail::Writer<Producer<T>, T, ROPLAT_PRODUCER> {
  using Base = detail::Writer<Producer, T, ROPLAT_PRODUCER>;

 public:
  using Base::Base;
  using typename Base::Source;

  /// Queues a message. It never waits, and is false if the ring is full or has no consumer.
  bool try_push(Source value) {
    if constexpr (detail::kIsFixed<T>) {
      return detail::succeeded(roplat_try_push(this->handle(), &value, sizeof(T)));
    } else {
      return this->send(this->loan(detail::Payload<T>::len(value)), value);
    }
  }

  /// Queues a message, waiting for a first consumer and for room.
  void push(Source value, Timeout timeout = {}) {
    if constexpr (detail::kIsFixed<T>) {
      detail::check(roplat_push(this->handle(), &value, sizeof(T), timeout.nanos()));
    } else {
      this->send(loan_within(detail::Payload<T>::len(value), timeout), value);
    }
  }

  /// Queues messages from the front of `values` until one is refused, and says how many it queued.
  std::size_t try_push_batch(Span<const T> values) {
    static_assert(detail::kIsFixed<T>, "a batch is made of fixed-size messages");
    std::size_t pushed = 0;
    detail::succeeded(
        roplat_try_push_batch(this->handle(), values.data(), sizeof(T), values.size(), &pushed));
    return pushed;
  }

  /// Like `loan`, but waits as `push` does. The loan is never empty.
  Loan<T> loan_within(Timeout timeout) {
    static_assert(detail::kIsFixed<T>, "say how many elements: loan_within(len, timeout)");
    return loan_within(0, timeout);
  }

  /// The same for a variable-size payload of `len` elements.
  Loan<T> loan_within(std::size_t len, Timeout timeout) {
    roplat_end* const end = this->handle();
    return {end, [&](roplat_view* view) {
              detail::check(roplat_loan_within(end, len, timeout.nanos(), view));
              return ROPLAT_OK;
            }};
  }

  /// Waits until there is a consumer and room. After `PeerGone`, this waits for the successor.
  void wait_ready(Timeout timeout = {}) {
    detail::check(roplat_wait_ready(this->handle(), timeout.nanos()));
  }

  /// How many messages the ring holds.
  std::size_t capacity() const { return detail::get(this->handle(), ROPLAT_CAPACITY); }

  /// How many of this producer's messages no consumer has taken yet.
  std::size_t unread() const { return detail::get(this->handle(), ROPLAT_UNREAD); }

  /// Keeps what a departed consumer left unread from its successor, and says how many messages
  /// that was. It discards nothing while a consumer is there.
  std::size_t discard_unread() {
    std::size_t discarded = 0;
    detail::check(roplat_discard_unread(this->handle(), &discarded));
    return discarded;
  }
};

/// Writes a latest-value channel. It never waits, and writes each value once for all subscribers.
template <typename T>
class Publisher : public detail::Writer<Publisher<T>, T, ROPLAT_PUBLISHER> {
  using Base = detail::Writer<Publisher, T, ROPLAT_PUBLISHER>;

 public:
  using Base::Base;
  using typename Base::Source;

  /// Makes `value` the latest.
  void publish(Source value) {
    if constexpr (detail::kIsFixed<T>) {
      detail::check(roplat_publish(this->handle(), &value, sizeof(T)));
    } else {
      this->send(this->loan(detail::Payload<T>::len(value)), value);
    }
  }

  /// How many subscribers are there.
  std::size_t subscribers() const { return detail::get(this->handle(), ROPLAT_SUBSCRIBERS); }
};

}  // namespace comm
}  // namespace roplat

#endif
