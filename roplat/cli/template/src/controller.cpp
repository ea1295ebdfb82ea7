// The controller: answers the latest reading with a command.
#include <roplat/comm.h>

#include <iostream>

#include "messages.h"

int main() try {
  auto readings = roplat::ipc::subscriber<Reading>("@NAME@/readings");
  auto commands = roplat::ipc::publisher<Command>("@NAME@/commands");
  for (;;) {
    try {
      const Reading reading = readings.wait_new();
      commands.publish(Command{reading, -2.5 * reading.angle});
    } catch (const roplat::PeerGone&) {
      std::cerr << "the sensor has gone; waiting for another\n";
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
