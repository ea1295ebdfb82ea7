//! The C++ and Python classes, as nodes.

use roplat::comm::Subscriber;
use roplat_host::node;

use crate::messages::{Beacon, Cloud, Command, Image, Pose};

#[node(cpp = "navigation::Lidar", input = Pose, output = Cloud)]
pub struct Lidar {
    beacon: Subscriber<Beacon>,
}

#[node(cpp = "navigation::Pilot", input = (Cloud, Option<f64>), output = Command)]
pub struct Pilot {
    stop_distance: f64,
}

#[node(py = "vision.Camera", input = Pose, output = Image)]
pub struct Camera {
    beacon: Subscriber<Beacon>,
}

#[node(py = "vision.Detector", input = Image, output = Option<f64>)]
pub struct Detector;
