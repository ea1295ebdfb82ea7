// One side of a trial from C++: `round_trip ring|latest|stream ping|pong NAME`.
//
// It takes the same steps as bench/src/channels/scenario.rs, through the shared library.
#include <roplat/comm.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Payload = std::array<std::uint64_t, 4>;
using Number = std::optional<std::uint64_t>;

constexpr std::uint64_t kCapacity = 1024;
constexpr std::uint64_t kWarmUp = 4 * kCapacity;

Payload payload_of(std::uint64_t number) { return {number, number, number, number}; }

Number number_of(const std::optional<Payload>& words) {
  return words ? Number((*words)[0] | (*words)[1] | (*words)[2] | (*words)[3]) : std::nullopt;
}

/// What Rust's `spin_loop` does.
void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

/// Warms up, then prints the time of one step for each batch of steps.
template <typename Step>
void time(std::uint64_t batch, std::uint64_t batches, const Step& step) {
  std::vector<double> samples;
  samples.reserve(batches + 1);
  for (std::uint64_t round = 0; round <= batches; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (std::uint64_t left = round == 0 ? kWarmUp : batch; left > 0; --left) {
      step();
    }
    const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
    samples.push_back(took.count() / static_cast<double>(batch));
  }
  for (std::uint64_t round = 1; round <= batches; ++round) {
    std::cout << samples[round] << '\n';
  }
}

template <typename TrySend, typename TryReceive>
void play(bool pings, bool streams, const TrySend& try_send, const TryReceive& try_receive) {
  const auto send = [&](std::uint64_t number) {
    while (!try_send(payload_of(number))) {
      relax();
    }
  };
  const auto receive = [&] {
    for (;; relax()) {
      if (const Number number = number_of(try_receive())) {
        return *number;
      }
    }
  };
  const std::uint64_t batch = streams ? 4 * kCapacity : 64;
  const std::uint64_t batches = streams ? 200 : 1000;
  std::uint64_t number = 0;
  if (pings) {
    time(batch, batches, [&] {
      ++number;
      if (!streams) {
        send(number);
      }
      if (receive() != number) {
        throw std::runtime_error("a message was lost or changed");
      }
    });
    send(++number);
  } else {
    while (number++ < kWarmUp + (batch * batches)) {
      send(streams ? number : receive());
    }
    receive();
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const bool pings = arguments.at(1) == "ping";
  const std::string writes = arguments.at(2) + (pings ? "/there" : "/back");
  const std::string reads = arguments.at(2) + (pings ? "/back" : "/there");
  if (arguments[0] == "latest") {
    auto out = roplat::ipc::publisher<Payload>(writes);
    auto back = roplat::ipc::subscriber<Payload>(reads);
    const auto publish = [&](const Payload& value) {
      out.publish(value);
      return true;
    };
    play(pings, false, publish, [&] {
      const auto latest = back.borrow();
      return latest && latest.is_new() ? std::optional(*latest) : std::nullopt;
    });
  } else {
    auto back = roplat::ipc::consumer<Payload>(reads);
    auto out = roplat::ipc::Rendezvous().capacity(kCapacity).producer<Payload>(writes);
    out.wait_ready();
    play(
        pings, arguments[0] == "stream", [&](const Payload& value) { return out.try_push(value); },
        [&] { return back.try_pop(); });
  }
} catch (const std::exception& error) {
  std::cerr << "round_trip: " << error.what() << '\n';
  return 1;
}
