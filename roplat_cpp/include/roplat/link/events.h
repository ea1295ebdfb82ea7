// What Link tells of tokens, findings and endpoints.
#ifndef ROPLAT_LINK_EVENTS_H
#define ROPLAT_LINK_EVENTS_H

#include <roplat.h>
#include <roplat/link/callback.h>
#include <roplat/link/message.h>
#include <roplat/span.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace roplat {
namespace link {

/// A name has got its first token, or lost its last.
struct LivelinessEvent {
  /// Such as `/nodes/talker`.
  std::string name;
  bool alive = false;
};

/// How grave a diagnostic is.
enum class Level : std::uint8_t {
  Ok = ROPLAT_LEVEL_OK,
  Warning = ROPLAT_LEVEL_WARNING,
  Error = ROPLAT_LEVEL_ERROR,
};

/// One finding of a node.
struct Diagnostic {
  /// What it is about, such as `parse_failure` or `custom`.
  std::string kind;
  Level level = Level::Ok;
  /// The topic, service, node or address, or the name of a custom diagnostic.
  std::string subject;
  std::string message;
  /// How often this kind has occurred for this subject.
  std::uint64_t count = 0;
  /// When it was last reported.
  std::chrono::steady_clock::time_point time;
};

/// What an endpoint does.
enum class Role : std::uint8_t {
  Publisher = ROPLAT_ROLE_PUBLISHER,
  Subscriber = ROPLAT_ROLE_SUBSCRIBER,
  Server = ROPLAT_ROLE_SERVER,
  Client = ROPLAT_ROLE_CLIENT,
};

/// A publisher, a subscriber, a server or a client. An option that it has not set is zero.
struct Endpoint {
  /// Unique among all endpoints. For a publisher, it is the `publisher` of its samples.
  std::uint64_t id = 0;
  Role role = Role::Publisher;
  /// The topic or service, or a subscriber's pattern.
  std::string name;
  std::string node;
  /// The message's type, or the request's and the response's.
  std::vector<MessageType> types;
  std::size_t keep_last = 0;
  bool latched = false;
  std::chrono::nanoseconds lifespan{};
  std::chrono::nanoseconds deadline{};
};

}  // namespace link

namespace detail {

inline link::LivelinessEvent liveliness_from_c(const roplat_liveliness& event) {
  return {from_c(event.name), event.alive};
}

inline link::Diagnostic diagnostic_from_c(const roplat_diagnostic& found) {
  return {from_c(found.kind),
          static_cast<link::Level>(found.level),
          from_c(found.subject),
          from_c(found.message),
          found.count,
          std::chrono::steady_clock::now() - std::chrono::nanoseconds(found.age_ns)};
}

inline link::Endpoint endpoint_from_c(const roplat_endpoint& known) {
  link::Endpoint endpoint{known.id,
                          static_cast<link::Role>(known.role),
                          from_c(known.name),
                          from_c(known.node),
                          {},
                          known.keep_last,
                          known.latched,
                          std::chrono::nanoseconds(known.lifespan_ns),
                          std::chrono::nanoseconds(known.deadline_ns)};
  for (const roplat_type& type : Span<const roplat_type>(known.types, known.type_count)) {
    endpoint.types.push_back(
        {static_cast<link::Encoding>(type.encoding), from_c(type.name), from_c(type.schema)});
  }
  return endpoint;
}

}  // namespace detail
}  // namespace roplat

#endif
