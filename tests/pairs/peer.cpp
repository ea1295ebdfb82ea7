// The C++ peer: `pairs_peer producer|consumer|publisher|subscriber fixed|frame COUNT`.
#include <roplat/comm.h>

#include <chrono>
#include <cstdint>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "samples.h"

namespace {

using Frame = roplat::comm::Frame<Sample, std::uint32_t>;

constexpr const char* kName = "pairs/data";

Frame frame(std::uint32_t number) {
  Frame made{sample(number), std::vector<std::uint32_t>(std::size_t{number} % 100 * 37)};
  std::iota(made.data.begin(), made.data.end(), number);
  return made;
}

std::uint32_t checked(const Frame& got) {
  if (got.data != frame(got.header.number).data) {
    throw std::runtime_error("frame " + std::to_string(got.header.number) + " was changed");
  }
  return checked(got.header);
}

/// Prints the number of each checked payload, until the writer goes.
template <typename Next>
void read_all(const Next& next) try {
  for (;;) {
    std::cout << checked(next()) << '\n';
  }
} catch (const roplat::PeerGone&) {
  return;
}

template <typename T>
void play(const std::string& role, std::uint32_t count, T (*make)(std::uint32_t)) {
  if (role == "producer") {
    auto end = roplat::ipc::Rendezvous().capacity(7).producer<T>(kName);
    for (std::uint32_t number = 1; number <= count; ++number) {
      end.push(make(number));
    }
  } else if (role == "publisher") {
    auto end = roplat::ipc::publisher<T>(kName);
    while (end.subscribers() == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    for (std::uint32_t number = 1; number <= count; ++number) {
      end.publish(make(number));
    }
  } else if (role == "consumer") {
    auto end = roplat::ipc::consumer<T>(kName);
    read_all([&] { return end.pop(); });
  } else {
    auto end = roplat::ipc::subscriber<T>(kName);
    read_all([&] { return end.wait_new(); });
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const auto count = static_cast<std::uint32_t>(std::stoul(arguments.at(2)));
  if (arguments[1] == "fixed") {
    play(arguments[0], count, sample);
  } else {
    play(arguments[0], count, frame);
  }
} catch (const std::exception& error) {
  std::cerr << "pairs_peer: " << error.what() << '\n';
  return 1;
}
