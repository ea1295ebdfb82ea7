// The controller: answers the latest reading with a command, until the sensor goes.
#include <roplat/comm.h>

#include <chrono>
#include <cstdint>
#include <iostream>

#include "messages.h"

int main() try {
  auto commands = roplat::ipc::producer<Command>("demo/commands");
  auto readings = roplat::ipc::subscriber<Reading>("demo/readings");
  for (std::uint64_t number = 0;; ++number) {
    Reading reading{};
    try {
      reading = readings.wait_new();
    } catch (const roplat::PeerGone&) {
      commands.push(Command::Stop(number));
      return 0;
    }
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    const auto sent = static_cast<std::uint64_t>(now.count());
    commands.push(Command::Drive(number, sent, reading, -2.5 * reading.angle));
  }
} catch (const std::exception& error) {
  std::cerr << "controller: " << error.what() << '\n';
  return 1;
}
