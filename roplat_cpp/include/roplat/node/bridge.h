// What a Rust host and its C++ nodes know of each other. The Rust side is roplat-host's bridge.rs.
#ifndef ROPLAT_NODE_BRIDGE_H
#define ROPLAT_NODE_BRIDGE_H

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace roplat {

/// One tick of a domain.
struct Tick {
  /// How many ticks the domain ran before this one.
  std::uint64_t number;
  /// The time since the domains began to tick. For a timer it is the tick's deadline.
  std::chrono::nanoseconds time;
  /// The time since the last tick, skipped periods included; zero in the first.
  std::chrono::nanoseconds dt;
  /// How long after its deadline the tick began.
  std::chrono::nanoseconds lateness;
};

namespace host {

/// One argument or result. Opaque values are not in it, but on the bus, in the same order.
struct Slot {
  /// A message, the first element of a list or a text, or an end's handle.
  const void* data;
  std::size_t len;
  /// Whether an optional value is missing.
  bool is_none;
};

/// Stands for the object of any opaque message.
struct Object {};

/// A user's class, as Rust calls it.
class Node {
 public:
  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  /// Appends the layout or the name of each value's type, for Rust to hold against its own.
  virtual void describe(std::string& text) const = 0;
  virtual void construct(const Slot* arguments) = 0;
  virtual void on_init() = 0;
  /// What `outputs` point to stays valid until the next call.
  virtual void process(const Slot* inputs, Slot* outputs) = 0;
  virtual void on_shutdown() = 0;
};

// The host defines these.
std::shared_ptr<Object> take_from_bus() noexcept;
void put_on_bus(std::shared_ptr<Object> object) noexcept;
void read_tick(Tick& tick) noexcept;
void stop_system() noexcept;

}  // namespace host
}  // namespace roplat

#endif
