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
/// The end was closed.
using Closed = ErrorOf<ROPLAT_CLOSED>;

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
