// The live nodes.
#ifndef ROPLAT_LINK_REGISTRY_H
#define ROPLAT_LINK_REGISTRY_H

#include <roplat.h>
#include <roplat/link/callback.h>
#include <roplat/link/handle.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace roplat {
namespace core {

/// How a node stands in a registry.
enum class NodeState : std::uint8_t {
  /// It is there, and sends heartbeats.
  Alive = ROPLAT_NODE_STATE_ALIVE,
  /// It is there, but has sent no heartbeat for five seconds.
  Hung = ROPLAT_NODE_STATE_HUNG,
  /// It has closed, died or been cut off.
  Offline = ROPLAT_NODE_STATE_OFFLINE,
};

/// The worst level that stands among the diagnostics of a node.
enum class HealthState : std::uint8_t {
  Unspecified = ROPLAT_HEALTH_UNSPECIFIED,
  Ok = ROPLAT_HEALTH_OK,
  Warning = ROPLAT_HEALTH_WARNING,
  Error = ROPLAT_HEALTH_ERROR,
  Stale = ROPLAT_HEALTH_STALE,
};

/// A node has come to a new state.
struct NodeEvent {
  std::string name;
  /// Tells it from others of that name.
  std::string instance_id;
  NodeState state = NodeState::Alive;
};

/// What a registry knows of one node.
struct NodeStatus : NodeEvent {
  /// What its last heartbeat says, or `Stale` if it is hung.
  HealthState health = HealthState::Unspecified;
  /// For `NodeInfo::ParseFromString`. It is empty until that has arrived.
  std::string info;
  /// For `NodeHeartbeat::ParseFromString`. It is empty until one has arrived.
  std::string heartbeat;
};

}  // namespace core

namespace detail {

inline core::NodeEvent node_event_from_c(const roplat_node_status& node) {
  return {from_c(node.name), from_c(node.instance_id), static_cast<core::NodeState>(node.state)};
}

inline core::NodeStatus node_status_from_c(const roplat_node_status& node) {
  return {node_event_from_c(node), static_cast<core::HealthState>(node.health), from_c(node.info),
          from_c(node.heartbeat)};
}

}  // namespace detail

namespace core {

/// Follows the nodes of a robot and namespace, on all hosts, while it or a watcher of it is kept.
class Registry : public link::Handle {
 public:
  using Handle::Handle;

  /// The nodes that are alive or hung, by name.
  std::vector<NodeStatus> Nodes() const {
    return detail::collect(detail::node_status_from_c, roplat_list_nodes, handle());
  }

  /// Gives `callback` a `NodeEvent` for each node that is there, and for each change.
  template <typename Callback>
  link::Watcher Watch(Callback callback) const {
    return detail::watch(detail::node_event_from_c, std::move(callback), roplat_watch_nodes,
                         handle());
  }
};

}  // namespace core
}  // namespace roplat

#endif
