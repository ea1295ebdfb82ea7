// A named part of a robot, which makes endpoints.
#ifndef ROPLAT_LINK_NODE_H
#define ROPLAT_LINK_NODE_H

#include <roplat.h>
#include <roplat/error.h>
#include <roplat/link/callback.h>
#include <roplat/link/context.h>
#include <roplat/link/events.h>
#include <roplat/link/handle.h>
#include <roplat/link/lifecycle.h>
#include <roplat/link/message.h>
#include <roplat/link/parameters.h>
#include <roplat/link/publisher.h>
#include <roplat/link/registry.h>
#include <roplat/link/service.h>
#include <roplat/link/subscriber.h>
#include <roplat/link/topic.h>
#include <roplat/timeout.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace roplat {
namespace core {

/// What a node says it is, in its `NodeInfo`.
enum class NodeKind : std::uint8_t {
  System = ROPLAT_NODE_KIND_SYSTEM,
  Service = ROPLAT_NODE_KIND_SERVICE,
  Tool = ROPLAT_NODE_KIND_TOOL,
  Application = ROPLAT_NODE_KIND_APPLICATION,
  Device = ROPLAT_NODE_KIND_DEVICE,
  Agent = ROPLAT_NODE_KIND_AGENT,
};

/// How grave a record of `Node::Log` is.
enum class LogLevel : std::uint8_t {
  Trace = ROPLAT_SEVERITY_TRACE,
  Debug = ROPLAT_SEVERITY_DEBUG,
  Info = ROPLAT_SEVERITY_INFO,
  Warning = ROPLAT_SEVERITY_WARNING,
  Error = ROPLAT_SEVERITY_ERROR,
  Fatal = ROPLAT_SEVERITY_FATAL,
};

/// It goes offline when it is destroyed. What it has made works for as long as that is kept itself.
///
/// What a callback throws becomes a diagnostic, and its handle goes on.
class Node : public link::Handle {
 public:
  using Handle::Handle;

  /// The name that it was made with.
  std::string Name() const { return detail::texts(*this, ROPLAT_TEXT_NAME).at(0); }

  /// Tells this node from others of its name, earlier runs among them.
  std::string InstanceId() const { return detail::texts(*this, ROPLAT_TEXT_INSTANCE_ID).at(0); }

  /// The context that made it.
  link::Context Context() const {
    return detail::create<link::Context>(roplat_get_context, handle());
  }

  /// Its publishers, subscribers, servers and clients.
  std::vector<link::Endpoint> Endpoints() const {
    return detail::collect(detail::endpoint_from_c, roplat_list_endpoints, handle(), nullptr, 0U);
  }

  /// Makes a publisher. A subscriber that is there before this returns gets its first message.
  template <typename T>
  link::Publisher<T> Advertise(const link::Topic& topic) const {
    return open<link::Publisher<T>>(roplat_advertise, topic, link::MessageTraits<T>::Type());
  }

  /// Calls `callback` with each message of the matching topics. It takes a `const T&`, and perhaps
  /// a `const link::SampleInfo&` too.
  template <typename T, typename Callback>
  link::Subscription Subscribe(const link::Topic& topic, Callback callback) const {
    return subscribe<T>(topic, link::MessageTraits<T>::Type(), std::move(callback));
  }

  /// Makes a subscriber with no callback.
  template <typename T>
  link::Subscriber<T> Subscribe(const link::Topic& topic) const {
    return open<link::Subscriber<T>>(roplat_create_subscriber, topic,
                                     link::MessageTraits<T>::Type());
  }

  /// Another name for `Advertise`.
  template <typename T>
  link::Publisher<T> CreatePublisher(const link::Topic& topic) const {
    return Advertise<T>(topic);
  }

  /// Another name for `Subscribe`.
  template <typename T, typename... Callback>
  [[nodiscard]] auto CreateSubscriber(const link::Topic& topic, Callback... callback) const {
    return Subscribe<T>(topic, std::move(callback)...);
  }

  /// Answers each call with what `handler` returns. If that throws, the call fails with its text.
  template <typename Request, typename Response, typename Handler>
  link::Service CreateService(const std::string& name, Handler handler) const {
    return serve<Request, Response>(name, link::MessageTraits<Request>::Type(),
                                    link::MessageTraits<Response>::Type(), std::move(handler));
  }

  /// Makes a client. Its server may start before or after it.
  template <typename Request, typename Response>
  link::Client<Request, Response> CreateClient(const std::string& name) const {
    return open_client<link::Client<Request, Response>>(name, link::MessageTraits<Request>::Type(),
                                                        link::MessageTraits<Response>::Type());
  }

  /// These deal in bytes, and announce types that are known only at run time.
  link::Publisher<link::ByteView> AdvertiseRaw(const link::Topic& topic,
                                               const link::MessageType& type) const {
    return open<link::Publisher<link::ByteView>>(roplat_advertise, topic, type);
  }
  template <typename Callback>
  link::Subscription SubscribeRaw(const link::Topic& topic, const link::MessageType& type,
                                  Callback callback) const {
    return subscribe<link::ByteView>(topic, type, std::move(callback));
  }
  link::Subscriber<link::ByteBuffer> SubscribeRaw(const link::Topic& topic,
                                                  const link::MessageType& type) const {
    return open<link::Subscriber<link::ByteBuffer>>(roplat_create_subscriber, topic, type);
  }
  template <typename Handler>
  link::Service CreateServiceRaw(const std::string& name, const link::MessageType& request,
                                 const link::MessageType& response, Handler handler) const {
    return serve<link::ByteView, link::ByteBuffer>(name, request, response, std::move(handler));
  }
  link::Client<link::ByteView, link::ByteBuffer> CreateClientRaw(
      const std::string& name, const link::MessageType& request,
      const link::MessageType& response) const {
    return open_client<link::Client<link::ByteView, link::ByteBuffer>>(name, request, response);
  }

  /// Declares the token `/nodes/<node>`.
  link::Token AnnounceLiveliness() const {
    return detail::create<link::Token>(roplat_announce, handle(), nullptr);
  }

  /// Declares a token of any name.
  link::Token AnnounceToken(const std::string& name) const {
    return detail::create<link::Token>(roplat_announce, handle(), detail::c_text(name));
  }

  /// Gives `callback` a `link::LivelinessEvent` for each matching token that is there, comes or
  /// goes.
  template <typename Callback>
  link::Watcher WatchLiveliness(const std::string& pattern, Callback callback) const {
    return detail::watch(detail::liveliness_from_c, std::move(callback), roplat_watch_liveliness,
                         handle(), detail::c_text(pattern));
  }

  /// Calls `callback` after each period, on the monotonic clock. After an overrun it skips.
  template <typename Callback>
  link::Timer CreateTimer(Timeout period, Callback callback) const {
    auto tick = [callback = std::move(callback)](std::uint64_t /*before*/) mutable { callback(); };
    return link::Timer(detail::start<std::uint64_t>(std::move(tick), roplat_create_timer, handle(),
                                                    period.nanos()));
  }

  /// The latest diagnostic of each kind and subject, the most recent last.
  std::vector<link::Diagnostic> Diagnostics() const {
    return detail::collect(detail::diagnostic_from_c, roplat_list_diagnostics, handle());
  }

  /// Gives `callback` each `link::Diagnostic` from now on. A repeat comes once a second at most.
  template <typename Callback>
  link::Watcher WatchDiagnostics(Callback callback) const {
    return detail::watch(detail::diagnostic_from_c, std::move(callback), roplat_watch_diagnostics,
                         handle());
  }

  /// Adds a diagnostic of the application's own. Its level stands until the next of that name.
  void Report(link::Level level, const std::string& name, std::string_view message) const {
    detail::check(roplat_report(handle(), static_cast<std::uint32_t>(level), detail::c_text(name),
                                detail::c_string(message)));
  }

  // The rest needs a library with the built-in messages, but not protobuf.

  /// Sets what the node's `NodeInfo` says of its kind, `Application` at first, and of its version.
  void Describe(NodeKind kind, const std::string& version) const {
    detail::check(
        roplat_describe(handle(), static_cast<std::uint32_t>(kind), detail::c_text(version)));
  }

  /// Publishes a record on `/logs/<node>`, with the caller's place. It never waits.
  void Log(LogLevel level, std::string_view message, const char* file = __builtin_FILE(),
           std::uint32_t line = __builtin_LINE(),
           const char* function = __builtin_FUNCTION()) const {
    detail::check(roplat_log(handle(), static_cast<std::uint32_t>(level), detail::c_string(message),
                             file, line, function));
  }

  /// The node's own parameters.
  core::Parameters Parameters() const {
    return detail::create<core::Parameters>(roplat_open_parameters, handle(), nullptr);
  }

  /// The way to the parameters of the node with this name, which may start later.
  RemoteParameters ParametersOf(const std::string& node) const {
    return detail::create<RemoteParameters>(roplat_open_parameters, handle(), detail::c_text(node));
  }

  /// Starts to follow all nodes, this one too. Those of this host are known when it returns.
  core::Registry Registry() const {
    return detail::create<core::Registry>(roplat_create_registry, handle());
  }

  /// Makes the node `Unconfigured`, and has `handler` carry out each `LifecycleTransition`. If that
  /// throws, the state is `Error`.
  template <typename Handler>
  Lifecycle ManageLifecycle(Handler handler) const {
    auto carry_out = [handler = std::move(handler)](std::uint32_t transition) mutable {
      handler(static_cast<LifecycleTransition>(transition));
    };
    return Lifecycle(
        detail::start<std::uint32_t>(std::move(carry_out), roplat_manage_lifecycle, handle()));
  }

  /// It is `Active` unless the lifecycle is managed.
  core::LifecycleState LifecycleState() const {
    return static_cast<core::LifecycleState>(get(ROPLAT_PROPERTY_STATE));
  }

 private:
  template <typename Made>
  Made open(decltype(&roplat_advertise) function, const link::Topic& topic,
            const link::MessageType& type) const {
    const roplat_topic terms = topic.view();
    const roplat_type message = detail::c_type(type);
    return detail::create<Made>(function, handle(), &terms, &message);
  }

  template <typename Made>
  Made open_client(const std::string& name, const link::MessageType& request,
                   const link::MessageType& response) const {
    const roplat_type asks = detail::c_type(request);
    const roplat_type expects = detail::c_type(response);
    return detail::create<Made>(roplat_create_client, handle(), detail::c_text(name), &asks,
                                &expects);
  }

  template <typename T, typename Callback>
  link::Subscription subscribe(const link::Topic& topic, const link::MessageType& type,
                               Callback callback) const {
    const roplat_topic terms = topic.view();
    const roplat_type message = detail::c_type(type);
    return link::Subscription(
        detail::start<roplat_sample>(detail::Receiver<T, Callback>(std::move(callback)),
                                     roplat_subscribe, handle(), &terms, &message));
  }

  template <typename Request, typename Response, typename Handler>
  link::Service serve(const std::string& name, const link::MessageType& request,
                      const link::MessageType& response, Handler handler) const {
    const roplat_type asked = detail::c_type(request);
    const roplat_type answers = detail::c_type(response);
    return link::Service(detail::start<roplat_request>(
        detail::Responder<Request, Response, Handler>(std::move(handler)), roplat_create_service,
        handle(), detail::c_text(name), &asked, &answers));
  }
};

}  // namespace core

inline std::shared_ptr<core::Node> link::Context::CreateNode(const std::string& name) const {
  return std::make_shared<core::Node>(
      detail::create<core::Node>(roplat_create_node, handle(), detail::c_text(name)));
}

}  // namespace roplat

#endif
