// The receiving ends of a topic.
#ifndef ROPLAT_LINK_SUBSCRIBER_H
#define ROPLAT_LINK_SUBSCRIBER_H

#include <roplat.h>
#include <roplat/error.h>
#include <roplat/link/callback.h>
#include <roplat/link/handle.h>
#include <roplat/link/message.h>
#include <roplat/timeout.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

namespace roplat {
namespace link {

/// Where a message comes from, and when. A stock zenoh program tells only the topic.
struct SampleInfo {
  /// The topic that it was published on, with no wildcard.
  std::string topic;
  /// The publisher's node.
  std::string sender;
  /// The name of the type that the publisher announced.
  std::string type_name;
  /// The id of the publisher's endpoint, or zero.
  std::uint64_t publisher = 0;
  /// Its number among its publisher's messages, from 1.
  std::uint64_t sequence = 0;
  /// On its sender's wall clock.
  std::chrono::system_clock::time_point publish_time;
  /// How old it was when it was handed over.
  std::chrono::nanoseconds age{};
};

/// What has become of a subscriber's messages: how many were `received`, `lost`, `expired` or
/// `invalid`, and the `deadlines_missed`.
using Statistics = roplat_statistics;

}  // namespace link

namespace detail {

inline void read_info(const roplat_sample& sample, link::SampleInfo& info) {
  using Clock = std::chrono::system_clock;
  roplat_sample_info known{};
  check(roplat_get_sample_info(&sample, &known));
  info.topic.assign(known.topic.data, known.topic.size);
  info.sender.assign(known.sender.data, known.sender.size);
  info.type_name.assign(known.type_name.data, known.type_name.size);
  info.publisher = known.publisher;
  info.sequence = known.sequence;
  info.publish_time = Clock::time_point(std::chrono::duration_cast<Clock::duration>(
      std::chrono::nanoseconds(known.publish_time_unix_ns)));
  info.age = std::chrono::nanoseconds(known.age_ns);
}

inline link::Statistics statistics_of(const link::Handle& subscriber) {
  link::Statistics counts{};
  check(roplat_get_statistics(subscriber.handle(), &counts));
  return counts;
}

/// Hands samples to a callback that takes a message, or a message and its `SampleInfo`.
template <typename T, typename Callback>
class Receiver {
 public:
  explicit Receiver(Callback callback) : callback_(std::forward<Callback>(callback)) {}

  roplat_result operator()(const roplat_sample& sample) {
    return decoder_.show(sample, [&](const T& message) {
      if constexpr (std::is_invocable_v<Callback&, const T&>) {
        callback_(message);
      } else {
        read_info(sample, info_);
        callback_(message, std::as_const(info_));
      }
    });
  }

 private:
  Callback callback_;
  Decoder<T> decoder_;
  link::SampleInfo info_;
};

}  // namespace detail

namespace link {

/// Calls a callback with each message for as long as it is kept.
class [[nodiscard]] Subscription : public Task {
 public:
  using Task::Task;

  /// What has become of its messages so far.
  link::Statistics Statistics() const { return detail::statistics_of(*this); }
};

/// Receives messages when asked. It is for one thread at a time, but any may `Close` it.
///
/// A range-based `for` waits for each message, and ends when it or its context is closed.
template <typename T>
class [[nodiscard]] Subscriber : public Handle {
 public:
  using Handle::Handle;

  /// The next message, if there is one. It never waits.
  std::optional<T> TryRecv() {
    std::optional<T> message;
    detail::succeeded(take(0, message, nullptr));
    return message;
  }

  /// Waits for the next message, or throws `TimeoutError`.
  T Recv(Timeout timeout = {}) { return wait_for(timeout, nullptr); }

  /// Like `Recv`, but also tells where the message comes from.
  std::pair<T, SampleInfo> RecvSample(Timeout timeout = {}) {
    SampleInfo info;
    T message = wait_for(timeout, &info);
    return {std::move(message), std::move(info)};
  }

  /// Like `Recv`, but shows the message to `look` as a subscription would to its callback. A
  /// transparent message or a `ByteView` is not copied.
  template <typename Look>
  void RecvInPlace(Timeout timeout, Look&& look) {
    detail::check(detail::visit<roplat_sample>(detail::Receiver<T, Look&>(look), roplat_receive,
                                               handle(), waiting(timeout)));
  }

  /// Waits until the `Backlog` is not empty, or throws `TimeoutError`.
  void Wait(Timeout timeout = {}) { detail::check(roplat_link_wait(handle(), 0, timeout.nanos())); }

  /// Prepares one sleep in your own event loop, after `TryRecv` has given nothing. The descriptor
  /// is always the same one, and turns readable when there may be a message. With none, there may
  /// be one already.
  std::optional<int> Arm() {
    int descriptor = -1;
    detail::check(roplat_arm(handle(), &descriptor));
    return descriptor < 0 ? std::nullopt : std::optional(descriptor);
  }

  /// How many messages wait. Some may yet be dropped for their age or their type.
  std::size_t Backlog() { return get(ROPLAT_PROPERTY_BACKLOG); }

  /// What has become of its messages so far.
  link::Statistics Statistics() const { return detail::statistics_of(*this); }

  class Iterator {
   public:
    explicit Iterator(Subscriber& subscriber) : subscriber_(&subscriber) { ++*this; }

    T& operator*() { return *message_; }  // NOLINT(bugprone-unchecked-optional-access)
    bool operator!=(std::nullptr_t /*end*/) const noexcept { return message_.has_value(); }
    Iterator& operator++() {
      message_.reset();
      const roplat_result code = subscriber_->take(ROPLAT_FOREVER, message_, nullptr);
      detail::check(code == ROPLAT_CLOSED ? ROPLAT_OK : code);
      return *this;
    }

   private:
    Subscriber* subscriber_;
    std::optional<T> message_;
  };

  Iterator begin() { return Iterator(*this); }
  std::nullptr_t end() const noexcept { return nullptr; }

 private:
  /// To the C interface, a timeout of zero asks for `ROPLAT_EMPTY`.
  static std::uint64_t waiting(Timeout timeout) {
    return std::max<std::uint64_t>(timeout.nanos(), 1);
  }

  T wait_for(Timeout timeout, SampleInfo* info) {
    std::optional<T> message;
    detail::check(take(waiting(timeout), message, info));
    return std::move(*message);  // NOLINT(bugprone-unchecked-optional-access)
  }

  roplat_result take(std::uint64_t timeout_ns, std::optional<T>& message, SampleInfo* info) {
    static_assert(!std::is_same_v<T, ByteView>,
                  "a view cannot be kept: use RecvInPlace, or ByteBuffer");
    const auto keep = [&](const roplat_sample& sample) {
      if (info != nullptr) {
        detail::read_info(sample, *info);
      }
      const roplat_result code = detail::parse(sample.data, sample.size, message.emplace());
      if (code != ROPLAT_OK) {
        message.reset();
      }
      return code;
    };
    return detail::visit<roplat_sample>(keep, roplat_receive, handle(), timeout_ns);
  }
};

}  // namespace link
}  // namespace roplat

#endif
