#ifndef POLYGLOT_NAVIGATION_H
#define POLYGLOT_NAVIGATION_H

#include <roplat/node.h>

#include <complex>
#include <optional>
#include <utility>
#include <vector>

#include "messages.h"

/// Points as the robot sees them. Rust passes a cloud on, and never looks inside.
struct Cloud {
  std::vector<std::complex<double>> points;
};

namespace navigation {

/// A simulated lidar, in a world that holds only the beacon.
class Lidar {
 public:
  explicit Lidar(roplat::comm::Subscriber<Beacon> beacon) : beacon_(std::move(beacon)) {}

  Cloud process(const Pose& pose);

 private:
  roplat::comm::Subscriber<Beacon> beacon_;
};

/// Turns towards the beacon, drives up to it and stops the system.
class Pilot {
 public:
  explicit Pilot(double stop_distance) : stop_distance_(stop_distance) {}

  Command process(const Cloud& cloud, std::optional<double> bearing);
  void on_shutdown() const;

 private:
  double stop_distance_;
  double nearest_ = 0.0;
};

}  // namespace navigation

#endif
