// The C++ peer of Link: `pairs_link_peer offer|use COUNT`. test_link.py says what it must do.
#include <openember/msgs/common/v1/common.pb.h>
#include <roplat/link.h>

#include <chrono>
#include <cstdint>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "samples.h"

namespace {

using openember::msgs::common::v1::Metric;
using roplat::core::Declaration;
using roplat::core::Node;

constexpr std::chrono::seconds kPatience(30);

Metric metric(const std::string& name, double value) {
  Metric made;
  made.set_name(name);
  made.set_value(value);
  return made;
}

void offer(const Node& node, std::uint32_t count) {
  node.Parameters().Declare(Declaration("gain", 1.5).Range(0, 10));
  node.Parameters().Declare({"mode", "slow"});
  const auto service = node.CreateService<Metric, Metric>("/double", [](const Metric& asked) {
    if (asked.value() < 0) {
      throw std::domain_error("negative");
    }
    return metric(asked.name(), 2 * asked.value());
  });
  const auto token = node.AnnounceLiveliness();

  const auto metrics = node.Advertise<Metric>("/protobuf");
  const auto texts = node.Advertise<std::string>("/string");
  const auto samples = node.Advertise<Sample>("/transparent");
  metrics.WaitForSubscribers(1, kPatience);
  texts.WaitForSubscribers(1, kPatience);
  samples.WaitForSubscribers(1, kPatience);
  for (std::uint32_t number = 1; number <= count; ++number) {
    metrics.Publish(metric("né", number));
    texts.Publish("né " + std::to_string(number));
    samples.Publish(sample(number));
  }
  roplat::Spin();
}

std::ostream& operator<<(std::ostream& out, const Metric& shown) {
  return out << shown.name() << ' ' << shown.value();
}

std::ostream& operator<<(std::ostream& out, const Sample& shown) { return out << checked(shown); }

template <typename T>
void print_topic(roplat::link::Subscriber<T>& subscriber, std::uint32_t count) {
  for (; count > 0; --count) {
    const auto [message, info] = subscriber.RecvSample(kPatience);
    std::cout << info.topic.substr(1) << ": " << message << " from " << info.sender << '\n';
  }
}

void use_offer(const Node& node, std::uint32_t count) {
  auto metrics = node.Subscribe<Metric>("/protobuf");
  auto texts = node.Subscribe<std::string>("/string");
  auto samples = node.Subscribe<Sample>("/transparent");
  print_topic(metrics, count);
  print_topic(texts, count);
  print_topic(samples, count);

  const auto client = node.CreateClient<Metric, Metric>("/double");
  for (const double value : {1.25, -1.0}) {
    const auto reply = client.Call(metric("né", value), kPatience);
    if (reply.error().code() == ROPLAT_HANDLER_FAILED &&
        std::string(reply.error().what()).find("negative") != std::string::npos) {
      std::cout << "service: failed\n";
    } else {
      std::cout << "service: " << *reply << '\n';
    }
  }

  const auto remote = node.ParametersOf("offerer");
  for (const auto& [gain, mode] : {std::pair(2.5, "fast"), std::pair(11.0, "wild")}) {
    try {
      remote.SetAll({{"gain", gain}, {"mode", mode}}, kPatience);
    } catch (const roplat::Error& error) {
      std::cout << "parameters: "
                << (error.code() == ROPLAT_INVALID_ARGUMENT ? "refused" : error.what()) << '\n';
    }
    std::cout << "parameters: " << remote.Get<double>("gain", kPatience) << ' '
              << remote.Get<std::string>("mode", kPatience) << '\n';
  }

  const auto patience = node.CreateTimer(2 * kPatience, roplat::Shutdown);
  const auto watcher = node.WatchLiveliness("/nodes/*", [](const auto& event) {
    std::cout << "liveliness: " << event.name << (event.alive ? " alive\n" : " gone\n")
              << std::flush;
    if (!event.alive) {
      roplat::Shutdown();
    }
  });
  roplat::Spin();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const auto count = static_cast<std::uint32_t>(std::stoul(arguments.at(1)));
  roplat::Init("pairs");
  if (arguments[0] == "offer") {
    offer(*roplat::CreateNode("offerer"), count);
  } else {
    use_offer(*roplat::CreateNode("user"), count);
  }
} catch (const std::exception& error) {
  std::cerr << "pairs_link_peer: " << error.what() << '\n';
  return 1;
}
