// The exceptions that stand for the C interface's result codes.
#ifndef ROPLAT_ERROR_H
#define ROPLAT_ERROR_H

#include <roplat.h>

#include <stdexcept>
#include <string>

namespace roplat {

/// Whatever Roplat throws.
class Error : public std::runtime_error {
 public:
  Error(roplat_result code, const std::string& text) : std::runtime_error(text), code_(code) {}

  /// One of the results in `roplat.h`.
  roplat_result code() const noexcept { return code_; }

 private:
  roplat_result code_;
};

/// An error that can be caught by its code.
template <roplat_result Code>
class ErrorOf : public Error {
 public:
  explicit ErrorOf(const std::string& text) : Error(Code, text) {}
};

/// The other side is there, but did not act in time.
using TimeoutError = ErrorOf<ROPLAT_TIMEOUT>;
/// The other side has not opened the channel.
using NotReady = ErrorOf<ROPLAT_NOT_READY>;
/// The other side has closed the channel, or died.
using PeerGone = ErrorOf<ROPLAT_PEER_GONE>;
/// The two sides disagree on the message or on the kind of channel.
using SchemaMismatch = ErrorOf<ROPLAT_SCHEMA_MISMATCH>;
/// The end's waits were interrupted.
using Interrupted = ErrorOf<ROPLAT_INTERRUPTED>;
/// The end, the handle or its Link context was closed.
using Closed = ErrorOf<ROPLAT_CLOSED>;
/// Nobody offered the service in time.
using NoServer = ErrorOf<ROPLAT_NO_SERVER>;
/// The server closed, died or was cut off during the call.
using ServerGone = ErrorOf<ROPLAT_SERVER_GONE>;
/// The server's handler failed, or the request or the reply did not parse.
using HandlerFailed = ErrorOf<ROPLAT_HANDLER_FAILED>;

namespace detail {

[[noreturn, gnu::cold]] inline void fail(roplat_result code,
                                         const char* text = roplat_last_error()) {
  switch (code) {
    case ROPLAT_TIMEOUT:
      throw TimeoutError(text);
    case ROPLAT_NOT_READY:
      throw NotReady(text);
    case ROPLAT_PEER_GONE:
      throw PeerGone(text);
    case ROPLAT_SCHEMA_MISMATCH:
      throw SchemaMismatch(text);
    case ROPLAT_INTERRUPTED:
      throw Interrupted(text);
    case ROPLAT_CLOSED:
      throw Closed(text);
    case ROPLAT_NO_SERVER:
      throw NoServer(text);
    case ROPLAT_SERVER_GONE:
      throw ServerGone(text);
    case ROPLAT_HANDLER_FAILED:
      throw HandlerFailed(text);
    default:
      throw Error(code, text);
  }
}

inline void check(roplat_result code) {
  if (code != ROPLAT_OK) {
    fail(code);
  }
}

/// Whether a call that never waits did its job. It throws unless a later try might.
inline bool succeeded(roplat_result code) {
  switch (code) {
    case ROPLAT_OK:
      return true;
    case ROPLAT_EMPTY:
    case ROPLAT_FULL:
    case ROPLAT_NOT_READY:
    case ROPLAT_PEER_GONE:
      return false;
    default:
      fail(code);
  }
}

/// The text for C, which would silently end it at a null character.
inline const char* c_text(const std::string& text) {
  if (text.find('\0') != std::string::npos) {
    fail(ROPLAT_INVALID_ARGUMENT, "a name or a path cannot have a null character");
  }
  return text.c_str();
}

}  // namespace detail
}  // namespace roplat

#endif
