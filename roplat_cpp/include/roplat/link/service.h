// Calling a service, and answering for one.
#ifndef ROPLAT_LINK_SERVICE_H
#define ROPLAT_LINK_SERVICE_H

#include <roplat.h>
#include <roplat/error.h>
#include <roplat/link/callback.h>
#include <roplat/link/handle.h>
#include <roplat/link/message.h>
#include <roplat/timeout.h>

#include <optional>
#include <type_traits>
#include <utility>

namespace roplat {
namespace link {

template <typename Request, typename Response>
class Client;

/// The response to a call, or the reason why there is none. It reads like `std::optional`, but
/// using a response that is not there throws the error.
template <typename T>
class [[nodiscard]] Result {
 public:
  bool has_value() const noexcept { return !error_; }
  explicit operator bool() const noexcept { return has_value(); }

  T& value() & { return check(), value_; }
  const T& value() const& { return check(), value_; }
  T value() && { return std::move(value()); }
  T& operator*() & { return value(); }
  const T& operator*() const& { return value(); }
  T operator*() && { return std::move(value()); }
  T* operator->() { return &value(); }
  const T* operator->() const { return &value(); }

  T value_or(T other) const { return has_value() ? value_ : std::move(other); }

  /// Why there is no response. If there is one, the code is `ROPLAT_OK`.
  Error error() const { return error_.value_or(Error(ROPLAT_OK, "")); }

 private:
  template <typename, typename>
  friend class Client;

  Result() = default;

  void check() const {
    if (error_) {
      detail::fail(error_->code(), error_->what());
    }
  }

  T value_{};
  std::optional<Error> error_;
};

/// Calls a service. Threads may share it.
template <typename Request, typename Response>
class [[nodiscard]] Client : public Handle {
  static_assert(!std::is_same_v<Response, ByteView>, "a view cannot be kept: use ByteBuffer");

 public:
  using Handle::Handle;

  /// Calls the service once, and waits for a server and its response.
  ///
  /// After `ROPLAT_NO_SERVER` and `ROPLAT_SCHEMA_MISMATCH` the call has not run. After
  /// `ROPLAT_TIMEOUT` and `ROPLAT_SERVER_GONE` it may have. `ROPLAT_HANDLER_FAILED` has the
  /// server's text.
  Result<Response> Call(const Request& request, Timeout timeout = {}) const {
    Result<Response> result;
    const auto keep = [&](const roplat_string& reply) {
      return detail::parse(reply.data, reply.size, result.value_);
    };
    const roplat_result code = detail::with_payload(request, [&](const roplat_payload* payload) {
      return detail::visit<roplat_string>(keep, roplat_call, handle(), payload, timeout.nanos());
    });
    if (code != ROPLAT_OK) {
      result.error_.emplace(code, roplat_last_error());
    }
    return result;
  }

  /// Whether a server is known, on this host or another.
  bool HasServer() const { return get(ROPLAT_PROPERTY_HAS_SERVER) != 0; }

  /// Waits until a server is known, or throws `NoServer`.
  void WaitForServer(Timeout timeout = {}) const {
    detail::check(roplat_link_wait(handle(), 0, timeout.nanos()));
  }
};

}  // namespace link

namespace detail {

/// Answers each request with what a handler returns.
template <typename Request, typename Response, typename Handler>
class Responder {
 public:
  explicit Responder(Handler handler) : handler_(std::move(handler)) {}

  roplat_result operator()(const roplat_request& call) {
    return decoder_.show(call, [&](const Request& request) {
      check(detail::with_payload<Response>(handler_(request), [&](const roplat_payload* payload) {
        return roplat_reply(&call, payload);
      }));
    });
  }

 private:
  Handler handler_;
  Decoder<Request> decoder_;
};

}  // namespace detail
}  // namespace roplat

#endif
