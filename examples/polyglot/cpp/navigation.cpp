#include "navigation.h"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <limits>

namespace navigation {

Cloud Lidar::process(const Pose& pose) {
  constexpr int kPoints = 360;
  constexpr double kRadius = 0.1;
  Cloud cloud;
  if (const std::optional<Beacon> beacon = beacon_.get_latest()) {
    const std::complex<double> offset(beacon->x - pose.x, beacon->y - pose.y);
    const std::complex<double> centre = offset * std::polar(1.0, -pose.heading);
    for (int point = 0; point < kPoints; ++point) {
      cloud.points.push_back(centre + std::polar(kRadius, 2 * M_PI * point / kPoints));
    }
  }
  return cloud;
}

Command Pilot::process(const Cloud& cloud, std::optional<double> bearing) {
  nearest_ = std::numeric_limits<double>::infinity();
  for (const std::complex<double>& point : cloud.points) {
    nearest_ = std::min(nearest_, std::abs(point));
  }
  if (nearest_ < stop_distance_) {
    roplat::stop();
    return {0.0, 0.0};
  }
  // While the camera does not see the beacon, the robot turns on the spot.
  return bearing ? Command{std::min(nearest_, 1.0), 2.0 * *bearing} : Command{0.0, 1.0};
}

void Pilot::on_shutdown() const {
  std::cout << "C++: the nearest point is " << nearest_ << " m away\n" << std::flush;
}

}  // namespace navigation
