// One side of a trial of Link from C++: `link_trip round-trip|call|stream ping|pong`.
//
// It takes the same steps as bench/src/link/scenario.rs, through the shared library.
#include <roplat/link.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <future>
#include <iostream>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Words = std::array<std::uint64_t, 4>;

constexpr std::size_t kWarmUp = 10;
constexpr std::size_t kBatches = 60;
constexpr std::uint64_t kStreamBatch = 8192;
constexpr std::chrono::seconds kPatience(10);

Words words_of(std::uint64_t number) { return {number, number, number, number}; }

std::uint64_t number_of(const Words& words) { return words[0] | words[1] | words[2] | words[3]; }

/// An exception in a callback would not end the trial.
void check(const Words& words, std::uint64_t expected) {
  if (number_of(words) != expected) {
    std::cerr << "message " << number_of(words) << " came in the place of " << expected << '\n';
    std::_Exit(EXIT_FAILURE);
  }
}

/// Times batches of steps, after some to warm up.
class Stopwatch {
 public:
  explicit Stopwatch(std::uint64_t batch) : batch_(batch) { laps_.reserve(kWarmUp + kBatches); }

  std::uint64_t steps() const { return steps_; }

  /// Counts a step, and says whether it was the last.
  bool is_last() {
    if (++steps_ == batch_ * (laps_.size() + 1)) {
      laps_.push_back(std::chrono::steady_clock::now());
    }
    return laps_.size() == kWarmUp + kBatches;
  }

  /// Prints the time of one step for each batch.
  void print() const {
    for (std::size_t lap = kWarmUp + 1; lap < laps_.size(); ++lap) {
      const std::chrono::duration<double, std::nano> took = laps_[lap] - laps_[lap - 1];
      std::cout << took.count() / static_cast<double>(batch_) << '\n';
    }
  }

 private:
  std::uint64_t batch_;
  std::uint64_t steps_ = 0;
  std::vector<std::chrono::steady_clock::time_point> laps_;
};

roplat::link::Publisher<Words> publisher(const roplat::core::Node& node, const char* topic) {
  auto out = node.Advertise<Words>(topic);
  out.WaitForSubscribers(1, kPatience);
  return out;
}

void ping(const roplat::core::Node& node, const std::string& scenario) {
  const bool streams = scenario == "stream";
  Stopwatch stopwatch(streams ? kStreamBatch : 64);
  if (scenario == "call") {
    const auto client = node.CreateClient<Words, Words>("echo");
    while (!stopwatch.is_last()) {
      check(*client.Call(words_of(stopwatch.steps()), kPatience), stopwatch.steps());
    }
  } else {
    std::promise<void> finish;
    std::mutex mutex;
    roplat::link::Publisher<Words> out;
    const auto subscription = node.Subscribe<Words>("back", [&](const Words& words) {
      check(words, stopwatch.steps() + 1);
      if (stopwatch.is_last()) {
        finish.set_value();
      } else if (!streams) {
        const std::scoped_lock lock(mutex);
        out.Publish(words_of(stopwatch.steps() + 1));
      }
    });
    if (!streams) {
      const std::scoped_lock lock(mutex);
      out = publisher(node, "there");
      out.Publish(words_of(1));
    }
    if (finish.get_future().wait_for(3 * kPatience) != std::future_status::ready) {
      throw std::runtime_error("not all messages came");
    }
  }
  stopwatch.print();
  node.Advertise<bool>("done").Publish(true);
}

void pong(const roplat::core::Node& node, const std::string& scenario) {
  auto done = node.Subscribe<bool>("done");
  roplat::link::Publisher<Words> out;
  roplat::link::Task answering;
  if (scenario == "call") {
    answering = node.CreateService<Words, Words>(
        "echo", [](const Words& words) { return words_of(number_of(words)); });
  } else if (scenario == "stream") {
    out = publisher(node, "back");
    for (std::uint64_t number = 1; number <= kStreamBatch * (kWarmUp + kBatches); ++number) {
      out.Publish(words_of(number));
    }
  } else {
    out = publisher(node, "back");
    answering = node.Subscribe<Words>(
        "there", [&](const Words& words) { out.Publish(words_of(number_of(words))); });
  }
  done.Recv(6 * kPatience);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const auto node = roplat::Init("bench").CreateNode(arguments.at(1));
  (arguments[1] == "ping" ? ping : pong)(*node, arguments[0]);
} catch (const std::exception& error) {
  std::cerr << "link_trip: " << error.what() << '\n';
  return 1;
}
