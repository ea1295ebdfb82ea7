// A device of the second act: a node that reports its temperature, and can be reset.
#include <openember/msgs/common/v1/common.pb.h>
#include <roplat/link.h>

#include <atomic>
#include <chrono>
#include <iostream>
#include <string>

using openember::msgs::common::v1::Metric;

int main() try {
  roplat::Init("demo");
  const auto node = roplat::CreateNode("motor");
  std::atomic<int> ticks = 0;

  const auto readings = node->Advertise<Metric>("/devices/motor");
  const auto timer = node->CreateTimer(std::chrono::milliseconds(250), [&] {
    Metric temperature;
    temperature.set_name("temperature");
    temperature.set_value(20 + (1.5 * ticks++));
    temperature.set_unit("°C");
    readings.Publish(temperature);
  });
  const auto service = node->CreateService<std::string, std::string>(
      "/devices/motor/reset", [&](const std::string& reason) {
        return "C++ has reset after " + std::to_string(ticks.exchange(0)) + " readings, for " +
               reason;
      });
  const auto token = node->AnnounceLiveliness();
  roplat::Spin();
} catch (const std::exception& error) {
  std::cerr << "motor: " << error.what() << '\n';
  return 1;
}
