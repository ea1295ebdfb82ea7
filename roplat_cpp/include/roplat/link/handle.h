// What all of Link's handles have in common.
#ifndef ROPLAT_LINK_HANDLE_H
#define ROPLAT_LINK_HANDLE_H

#include <roplat.h>
#include <roplat/error.h>

#include <cstdint>
#include <utility>

namespace roplat {
namespace link {

/// Owns a handle of the C interface. Destroying it withdraws that, and no callback starts
/// afterwards. It also waits for a callback that is running, unless a callback destroys it.
class Handle {
 public:
  /// One that stands for nothing, as one that was moved from. Assign to it.
  Handle() noexcept = default;
  /// Takes over a handle from C.
  explicit Handle(roplat_handle* handle) noexcept : handle_(handle) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  Handle(Handle&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Handle& operator=(Handle&& other) noexcept {
    const Handle old(std::exchange(handle_, std::exchange(other.handle_, nullptr)));
    return *this;
  }
  ~Handle() { Close(); }

  /// Does what the destructor does, from any thread. A call that waits, and each later one, fails
  /// with `Closed`.
  void Close() const noexcept {
    if (handle_ != nullptr) {
      roplat_link_close(handle_);
    }
  }

  /// The handle, for the C interface. This keeps it.
  roplat_handle* handle() const noexcept { return handle_; }

 protected:
  std::uint64_t get(roplat_property property) const {
    std::uint64_t value = 0;
    detail::check(roplat_link_get(handle_, property, &value));
    return value;
  }

 private:
  roplat_handle* handle_ = nullptr;
};

/// A handle whose callback runs on a thread of its own, one call at a time.
class Task : public Handle {
 public:
  using Handle::Handle;

  /// Lets no further call start, and does not wait for a running one as destroying does.
  void Cancel() const noexcept { roplat_cancel(handle()); }
};

/// Answers calls for as long as it is kept.
class [[nodiscard]] Service : public Task {
 public:
  using Task::Task;
};

/// Passes events to its callback for as long as it is kept.
class [[nodiscard]] Watcher : public Task {
 public:
  using Task::Task;
};

/// Calls its callback periodically for as long as it is kept.
class [[nodiscard]] Timer : public Task {
 public:
  using Task::Task;
};

/// Stands for its holder until it is destroyed, its process dies or its host is cut off.
class [[nodiscard]] Token : public Handle {
 public:
  using Handle::Handle;
};

}  // namespace link

namespace detail {

/// Calls a C function whose last parameter stores a new handle.
template <typename Made = roplat_handle*, typename Function, typename... Arguments>
Made create(Function function, Arguments... arguments) {
  roplat_handle* created = nullptr;
  check(function(arguments..., &created));
  return static_cast<Made>(created);
}

}  // namespace detail
}  // namespace roplat

#endif
