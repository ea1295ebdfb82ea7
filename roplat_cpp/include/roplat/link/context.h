// A process's part in one robot.
#ifndef ROPLAT_LINK_CONTEXT_H
#define ROPLAT_LINK_CONTEXT_H

#include <roplat.h>
#include <roplat/error.h>
#include <roplat/link/callback.h>
#include <roplat/link/events.h>
#include <roplat/link/handle.h>
#include <roplat/timeout.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace roplat {

namespace core {
class Node;
}  // namespace core

namespace link {

/// How a context reaches other hosts. Its own host is always reached through shared memory.
enum class Profile : std::uint8_t {
  /// Opens no network socket unless `listen` or `connect` is set, and joins its host's router.
  Auto = ROPLAT_PROFILE_AUTO,
  /// Uses `listen` and `connect` as given, and relays nothing.
  Peer = ROPLAT_PROFILE_PEER,
  /// Its host's door to others. It listens on `listen`, or else on `tcp/127.0.0.1:7447`.
  Router = ROPLAT_PROFILE_ROUTER,
  /// Dials the first of `connect` that answers, or else `tcp/127.0.0.1:7447`.
  Client = ROPLAT_PROFILE_CLIENT,
};

/// PEM files for TLS. With these, a context takes `tls/` endpoints and no others.
struct Tls {
  /// The authority that signs the other side's certificate.
  std::string ca;
  /// This side's certificate. A listener needs one, and so does each side of mutual TLS.
  std::string certificate;
  std::string private_key;
  /// Whether the dialling side shows a certificate too. A listener then refuses those that do not.
  bool mutual = false;
};

/// `ROPLAT_LINK_PROFILE`, `ROPLAT_LINK_LISTEN` and `ROPLAT_LINK_CONNECT` override the fields of
/// those names.
struct Options {
  Profile profile = Profile::Auto;
  /// Endpoints such as `tcp/0.0.0.0:7447` or `tls/robot:7447`, separated by commas.
  std::string listen;
  /// Endpoints to dial, in the same form.
  std::string connect;
  /// The time between two attempts to dial.
  std::chrono::milliseconds retry_interval{2000};
  /// Asked ten times a second while nothing answers. Once it is true or throws, the network is
  /// given up. It must not call Roplat.
  std::function<bool()> exit_condition;
  std::optional<Tls> tls;
  /// Where the processes of this host meet, in place of `ROPLAT_RUNTIME_DIR`.
  std::string runtime_dir;
};

/// How a context stands with other hosts.
enum class Connection : std::uint8_t {
  /// There is nothing to dial, and no other host has dialled in.
  Local = ROPLAT_CONNECTION_LOCAL,
  /// Nothing that it dials answers, and it goes on trying.
  Connecting = ROPLAT_CONNECTION_CONNECTING,
  Connected = ROPLAT_CONNECTION_CONNECTED,
  /// The exit condition has ended the retries, or the context is closed.
  Stopped = ROPLAT_CONNECTION_STOPPED,
};

}  // namespace link

/// What `Init` and `link::Context` take.
struct RuntimeOptions {
  /// Only contexts with the same id see each other.
  std::string robot_id;
  /// Goes before every name. It may be empty, or have several parts.
  std::string namespace_name;
  link::Options link;
};

namespace detail {

inline roplat_handle* open_context(decltype(&roplat_init) open, const RuntimeOptions& given) {
  using Condition = std::function<bool()>;
  const link::Options& link = given.link;
  roplat_link_options options{};
  options.robot_id = c_text(given.robot_id);
  options.namespace_name = c_text(given.namespace_name);
  options.profile = static_cast<std::uint32_t>(link.profile);
  options.listen = c_text(link.listen);
  options.connect = c_text(link.connect);
  // To the C interface, zero means the default.
  options.retry_interval_ns = std::max<std::uint64_t>(Timeout(link.retry_interval).nanos(), 1);
  options.runtime_dir = c_text(link.runtime_dir);
  roplat_tls tls{};
  if (link.tls) {
    tls = {c_text(link.tls->ca), c_text(link.tls->certificate), c_text(link.tls->private_key),
           link.tls->mutual};
    options.tls = &tls;
  }
  if (link.exit_condition) {
    options.user = new Condition(link.exit_condition);
    options.release = release<Condition>;
    options.exit_condition = [](void* user) noexcept {
      try {
        return (*static_cast<Condition*>(user))();
      } catch (...) {
        return true;
      }
    };
  }
  return create(open, &options);
}

}  // namespace detail

namespace link {

/// A process may have several. One lasts until `Close`, or as long as anything that it has made.
class Context : private Handle {
 public:
  using Handle::Handle;
  using Handle::handle;
  explicit Context(const RuntimeOptions& options)
      : Handle(detail::open_context(roplat_create_context, options)) {}
  explicit Context(const std::string& robot_id) : Context(RuntimeOptions{robot_id, {}, {}}) {}

  /// Makes a node. Its name has letters, digits, `_`, `-` and `.`.
  [[nodiscard]] inline std::shared_ptr<core::Node> CreateNode(const std::string& name) const;

  /// The robot id with which its keys begin.
  std::string RobotId() const { return detail::texts(*this, ROPLAT_TEXT_ROBOT_ID).at(0); }

  /// The namespace that follows the robot id, or an empty one.
  std::string NamespaceName() const { return detail::texts(*this, ROPLAT_TEXT_NAMESPACE).at(0); }

  /// The endpoints on which it listens, with the ports that the system chose for a port of 0.
  std::vector<std::string> Listening() const { return detail::texts(*this, ROPLAT_TEXT_LISTENING); }

  /// How it stands with other hosts.
  link::Connection Connection() const {
    return static_cast<link::Connection>(get(ROPLAT_PROPERTY_CONNECTION));
  }

  /// Waits for a link. It throws `TimeoutError`, or `Closed` if the exit condition comes first.
  void WaitConnected(Timeout timeout = {}) const {
    detail::check(roplat_link_wait(handle(), 0, timeout.nanos()));
  }

  /// The endpoints whose names match. Those of this host are known at once; others get `timeout` to
  /// answer.
  std::vector<Endpoint> Endpoints(const std::string& pattern, Timeout timeout) const {
    return detail::collect(detail::endpoint_from_c, roplat_list_endpoints, handle(),
                           detail::c_text(pattern), timeout.nanos());
  }

  /// Waits for `Close`, or for SIGINT or SIGTERM, which leave it open.
  void Spin() const { detail::check(roplat_spin(handle())); }

  /// Sends what has been published, withdraws every endpoint, and ends waits and callbacks.
  void Close() const { detail::check(roplat_shutdown(handle())); }

  /// Whether it has been closed.
  bool IsClosed() const { return get(ROPLAT_PROPERTY_IS_SHUT_DOWN) != 0; }
};

}  // namespace link
}  // namespace roplat

#endif
