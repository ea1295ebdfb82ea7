// The C++ side of a node in a Rust system. docs/foreign-nodes.md is the manual.
//
// A node is any class with one method `process`, and perhaps `on_init` and `on_shutdown`. It has no
// base class. What it throws stops the system.
#ifndef ROPLAT_NODE_H
#define ROPLAT_NODE_H

#include <roplat/comm.h>
#include <roplat/node/bridge.h>

namespace roplat {

/// The tick that the calling node is in. All is zero outside a domain.
inline Tick tick() noexcept {
  Tick current{};
  host::read_tick(current);
  return current;
}

/// Ends the calling node's system in order.
inline void stop() noexcept { host::stop_system(); }

}  // namespace roplat

#endif
