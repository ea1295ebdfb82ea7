// A node's states, and the transitions between them.
#ifndef ROPLAT_LINK_LIFECYCLE_H
#define ROPLAT_LINK_LIFECYCLE_H

#include <roplat.h>
#include <roplat/error.h>
#include <roplat/link/handle.h>

#include <cstdint>

namespace roplat::core {

/// Where a node is in its lifecycle.
enum class LifecycleState : std::uint8_t {
  Unconfigured = ROPLAT_STATE_UNCONFIGURED,
  Inactive = ROPLAT_STATE_INACTIVE,
  Active = ROPLAT_STATE_ACTIVE,
  Finalized = ROPLAT_STATE_FINALIZED,
  Error = ROPLAT_STATE_ERROR,
};

/// A step from one `LifecycleState` to another.
enum class LifecycleTransition : std::uint8_t {
  Configure = ROPLAT_TRANSITION_CONFIGURE,
  Activate = ROPLAT_TRANSITION_ACTIVATE,
  Deactivate = ROPLAT_TRANSITION_DEACTIVATE,
  Cleanup = ROPLAT_TRANSITION_CLEANUP,
  Shutdown = ROPLAT_TRANSITION_SHUTDOWN,
  ResetError = ROPLAT_TRANSITION_RESET_ERROR,
};

/// Puts a node under the control of lifecycle commands for as long as it is kept.
class [[nodiscard]] Lifecycle : public link::Handle {
 public:
  using Handle::Handle;

  /// Makes a transition as a command would, and gives the new state. The handler runs on this
  /// thread; if it throws, this throws `HandlerFailed`.
  LifecycleState Transition(LifecycleTransition transition) const {
    std::uint32_t state = 0;
    detail::check(roplat_make_transition(handle(), static_cast<std::uint32_t>(transition), &state));
    return static_cast<LifecycleState>(state);
  }
};

}  // namespace roplat::core

#endif
