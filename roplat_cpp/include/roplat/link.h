// Link for C++17: topics, services, liveliness and nodes, on one host and between hosts.
// docs/link.md, docs/nodes.md and docs/cpp.md are the manual.
#ifndef ROPLAT_LINK_H
#define ROPLAT_LINK_H

#include <roplat/error.h>
#include <roplat/link/context.h>
#include <roplat/link/node.h>
#include <roplat/log.h>

#include <memory>
#include <string>

namespace roplat {

using link::ByteBuffer;
using link::MessageTraits;
#ifdef __cpp_concepts
using link::ProtobufMessage;
#endif

/// Opens the global context. It stays open until `Shutdown` or the end of the process, whether or
/// not the result is kept.
inline link::Context Init(const RuntimeOptions& options) {
  return static_cast<link::Context>(detail::open_context(roplat_init, options));
}

inline link::Context Init(const std::string& robot_id) {
  return Init(RuntimeOptions{robot_id, {}, {}});
}

/// The context that `Init` opened. It throws if there is none.
inline link::Context GlobalContext() {
  return detail::create<link::Context>(roplat_get_context, nullptr);
}

/// Makes a node in the global context.
[[nodiscard]] inline std::shared_ptr<core::Node> CreateNode(const std::string& name) {
  return GlobalContext().CreateNode(name);
}

/// Waits for `Shutdown`, SIGINT or SIGTERM. Callbacks run whether or not anybody spins.
inline void Spin() { GlobalContext().Spin(); }

/// Shuts the global context down, if there is one. Any thread or callback may call it.
inline void Shutdown() noexcept {
  roplat_handle* context = nullptr;
  if (roplat_get_context(nullptr, &context) == ROPLAT_OK) {
    roplat_shutdown(context);
    roplat_link_close(context);
  }
}

}  // namespace roplat

#endif
