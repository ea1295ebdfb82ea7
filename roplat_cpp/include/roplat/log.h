// Where the library's log goes.
#ifndef ROPLAT_LOG_H
#define ROPLAT_LOG_H

#include <roplat.h>
#include <roplat/error.h>

#include <cstdio>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

namespace roplat {

using LogCallback = std::function<void(roplat_log_level level, std::string_view text)>;

/// Sends the log to `callback`, which runs on any thread and must not call Roplat. With none, as at
/// the start, warnings and errors go to stderr, as does a line for which the callback throws.
inline void set_log_callback(LogCallback callback) {
  static std::mutex mutex;
  // Not destroyed at exit, when the library's threads may still log.
  static LogCallback* current = nullptr;
  const roplat_log_callback forward = [](void* context, roplat_log_level level,
                                         const char* text) noexcept {
    try {
      (*static_cast<LogCallback*>(context))(level, text);
    } catch (...) {
      std::fprintf(stderr, "roplat: %s\n", text);
    }
  };
  auto next = callback ? std::make_unique<LogCallback>(std::move(callback)) : nullptr;
  const std::scoped_lock lock(mutex);
  detail::check(roplat_set_log_callback(next ? forward : nullptr, next.get()));
  delete std::exchange(current, next.release());
}

}  // namespace roplat

#endif
