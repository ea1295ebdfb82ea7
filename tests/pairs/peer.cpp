// The C++ peer: `pairs_peer producer|consumer|publisher|subscriber fixed|frame COUNT`.
#include <roplat/comm.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "messages.h"

namespace {

using Frame = roplat::comm::Frame<Sample, std::uint32_t>;

constexpr const char* kName = "pairs/data";

Sample sample(std::uint32_t number) {
  const bool odd = number % 2 == 1;
  const double real = number;
  const Motion motion = odd ? Motion::Turn(static_cast<float>(number) / 8) : Motion::Stop();
  Sample made{odd, number, {{real, 0.5}, {-real, real / 4}}, "né " + std::to_string(number),
              {},  motion};
  for (int index = 0; index < static_cast<int>(number % 5); ++index) {
    made.countdown.push_back(static_cast<std::int16_t>(-index));
  }
  return made;
}

Frame frame(std::uint32_t number) {
  Frame made{sample(number), std::vector<std::uint32_t>(std::size_t{number} % 100 * 37)};
  std::iota(made.data.begin(), made.data.end(), number);
  return made;
}

template <typename Items>
bool same(const Items& a, const Items& b) {
  return std::equal(std::begin(a), std::end(a), std::begin(b), std::end(b));
}

std::uint32_t checked(const Sample& got) {
  const Sample want = sample(got.number);
  if (got.odd != want.odd || !same(got.corners[0], want.corners[0]) ||
      !same(got.corners[1], want.corners[1]) || got.name.view() != want.name.view() ||
      !same(got.countdown, want.countdown) || got.motion.tag != want.motion.tag ||
      (got.odd && got.motion.data.Turn.radians != want.motion.data.Turn.radians)) {
    throw std::runtime_error("sample " + std::to_string(got.number) + " was changed");
  }
  return got.number;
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
