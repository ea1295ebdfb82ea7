// The C++ node: `robot_node NAME LIFE TASK…`. robot.py says what it must do.
#include <roplat/comm.h>
#include <roplat/link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <type_traits>
#include <vector>

namespace {

using Bytes = roplat::link::ByteBuffer;
using Stamp = std::array<std::uint64_t, 3>;
using Variable = roplat::comm::Slice<std::uint8_t>;
using roplat::core::Node;

constexpr std::size_t kFixedStamps = 4;
constexpr std::uint64_t kBurst = 4;
constexpr std::size_t kCapacity = 16;
constexpr std::chrono::seconds kCallTimeout(3);

using Fixed = std::array<std::uint8_t, kFixedStamps * sizeof(Stamp)>;

/// The payload that payload.py describes.
Bytes stamped(std::uint64_t life, std::uint64_t number, std::size_t stamps) {
  const Stamp stamp{life, number, ((life << 48U) + (number << 20U) + stamps) * 0x9E3779B97F4A7C15U};
  Bytes bytes(stamps * sizeof stamp);
  std::memcpy(bytes.data(), stamp.data(), sizeof stamp);
  for (std::size_t done = sizeof stamp; done < bytes.size(); done *= 2) {
    std::memcpy(&bytes[done], bytes.data(), std::min(done, bytes.size() - done));
  }
  return bytes;
}

template <typename T>
auto typed(const Bytes& message) {
  if constexpr (std::is_same_v<T, Fixed>) {
    Fixed fixed{};
    std::copy(message.begin(), message.end(), fixed.begin());
    return fixed;
  } else {
    return message;
  }
}

/// Tries `step` until it is not told that the peer has gone.
template <typename Step>
auto persist(const Step& step) {
  for (;;) {
    try {
      return step();
    } catch (const roplat::PeerGone&) {
      continue;
    }
  }
}

class Task {
 public:
  Task(std::uint64_t life, std::string text) : life_(life) {
    std::replace(text.begin(), text.end(), ',', ' ');
    std::istringstream(text) >> verb_ >> stream_ >> largest_ >> pause_;
  }

  void run(const Node& node) const try {
    if (stream_[0] == '/') {
      on_link(node);
    } else if (largest_ == 0) {
      on_channel<Fixed>();
    } else {
      on_channel<Variable>();
    }
  } catch (const std::exception& error) {
    std::cerr << verb_ << ' ' << stream_ << ": " << error.what() << '\n';
    std::_Exit(1);
  }

 private:
  template <typename Message>
  void note(const char* word, const Message& message, std::uint64_t count = 0) const {
    const std::size_t stamps = std::max<std::size_t>(message.size() / sizeof(Stamp), 1);
    Stamp stamp{};
    std::memcpy(stamp.data(), message.data(), std::min(sizeof stamp, message.size()));
    const Bytes whole = stamped(stamp[0], stamp[1], stamps);
    const bool is_whole = std::equal(whole.begin(), whole.end(), message.begin(), message.end());
    std::ostringstream text;
    text << (is_whole ? word : "torn") << ' ' << stream_ << ' ' << stamp[0] << ' ' << stamp[1]
         << ' ' << count << '\n';
    const std::string line = text.str();
    if (write(STDOUT_FILENO, line.data(), line.size()) < 0) {
      throw std::runtime_error("cannot write the journal");
    }
  }

  /// Gives each message to `send`, and notes what that returns.
  template <typename Send>
  void send_all(const Send& send) const {
    for (std::uint64_t number = 1;; ++number) {
      const std::size_t varying = ((largest_ / sizeof(Stamp)) >> (number % 12)) + 1;
      const Bytes message = stamped(life_, number, largest_ == 0 ? kFixedStamps : varying);
      note(send(message), message);
      if (number % kBurst == 0) {
        std::this_thread::sleep_for(std::chrono::milliseconds(pause_));
      }
    }
  }

  template <typename T>
  void on_channel() const {
    if (verb_ == "push") {
      auto end = roplat::ipc::Rendezvous().capacity(kCapacity).producer<T>(stream_);
      send_all([&](const Bytes& message) {
        return persist([&] {
          end.wait_ready();
          end.push(typed<T>(message));
          return "sent";
        });
      });
    } else if (verb_ == "set") {
      auto end = roplat::ipc::publisher<T>(stream_);
      send_all([&](const Bytes& message) {
        end.publish(typed<T>(message));
        return "sent";
      });
    } else if (verb_ == "pop") {
      for (auto end = roplat::ipc::consumer<T>(stream_);;) {
        note("got", persist([&] { return end.pop(); }));
      }
    } else {
      for (auto end = roplat::ipc::subscriber<T>(stream_);;) {
        const auto message = persist([&] { return end.wait_new(); });
        note("got", message, end.skipped());
      }
    }
  }

  void on_link(const Node& node) const {
    if (verb_ == "publish") {
      const auto end = node.Advertise<Bytes>(stream_);
      send_all([&](const Bytes& message) {
        end.Publish(message);
        return "sent";
      });
    } else if (verb_ == "subscribe") {
      for (auto end = node.Subscribe<Bytes>(stream_);;) {
        const Bytes message = end.Recv();
        note("got", message, end.Statistics().lost);
      }
    } else if (verb_ == "call") {
      const auto client = node.CreateClient<Bytes, Bytes>(stream_);
      send_all([&](const Bytes& request) {
        const auto reply = client.Call(request, kCallTimeout);
        switch (reply.error().code()) {
          case ROPLAT_NO_SERVER:
            return "unsent";
          case ROPLAT_TIMEOUT:
          case ROPLAT_SERVER_GONE:
            return "unanswered";
          default:
            return *reply == request ? "answered" : "torn";
        }
      });
    } else {
      const auto service = node.CreateService<Bytes, Bytes>(stream_, [&](const Bytes& request) {
        note("got", request);
        return request;
      });
      pause();
    }
  }

  std::uint64_t life_;
  std::string verb_;
  std::string stream_;
  std::size_t largest_ = 0;
  int pause_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  roplat::Init("soak");
  const auto node = roplat::CreateNode(arguments.at(0));
  for (std::size_t index = 2; index < arguments.size(); ++index) {
    const Task task(std::stoull(arguments[1]), arguments[index]);
    std::thread([task, node] { task.run(*node); }).detach();
  }
  pause();
} catch (const std::exception& error) {
  std::cerr << "robot_node: " << error.what() << '\n';
  return 1;
}
