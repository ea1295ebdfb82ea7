// A topic's name with its quality of service.
#ifndef ROPLAT_LINK_TOPIC_H
#define ROPLAT_LINK_TOPIC_H

#include <roplat.h>
#include <roplat/error.h>
#include <roplat/timeout.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace roplat::link {

/// Which messages go first where they share a network link.
enum class Priority : std::uint8_t {
  Low = ROPLAT_PRIORITY_LOW,
  Normal = ROPLAT_PRIORITY_NORMAL,
  High = ROPLAT_PRIORITY_HIGH,
};

/// A name alone converts to it, and means reliable. For a subscriber, `*` stands for one part of
/// the name and `**` for any number.
class Topic {
 public:
  template <typename Name,
            typename = std::enable_if_t<std::is_convertible_v<const Name&, std::string_view>>>
  Topic(const Name& name) : name_(std::string_view(name)) {}  // NOLINT(misc-explicit-constructor)

  /// On either side: the publisher never waits, and a subscriber that is behind gets the newest
  /// `count`.
  Topic& KeepLast(std::size_t count) {
    terms_.keep_last = not_zero(count, "keep_last cannot be zero");
    return *this;
  }

  /// On a publisher: a subscriber that joins later gets its last message.
  Topic& Latched() noexcept {
    terms_.latched = true;
    return *this;
  }

  /// On either side: a message older than this is dropped. It needs no synchronised clocks.
  Topic& Lifespan(Timeout lifespan) {
    terms_.lifespan_ns = not_zero(lifespan.nanos(), "a lifespan must be above zero");
    return *this;
  }

  /// On a subscriber: a silence longer than this is counted and reported.
  Topic& Deadline(Timeout deadline) {
    terms_.deadline_ns = not_zero(deadline.nanos(), "a deadline must be above zero");
    return *this;
  }

  /// On a publisher.
  Topic& Priority(link::Priority priority) noexcept {
    terms_.priority = static_cast<std::uint32_t>(priority);
    return *this;
  }

  /// The same for the C interface, for as long as this lives.
  roplat_topic view() const {
    roplat_topic topic = terms_;
    topic.name = detail::c_text(name_);
    return topic;
  }

 private:
  /// To the C interface, zero means that there is no such limit.
  template <typename Number>
  static Number not_zero(Number number, const char* complaint) {
    if (number == 0) {
      detail::fail(ROPLAT_INVALID_ARGUMENT, complaint);
    }
    return number;
  }

  std::string name_;
  roplat_topic terms_{};
};

}  // namespace roplat::link

#endif
