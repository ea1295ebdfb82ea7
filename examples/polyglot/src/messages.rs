//! What the nodes pass to each other.

use roplat::roplat_msg;

/// Where the robot is, in metres and radians.
#[roplat_msg]
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Pose {
    pub x: f64,
    pub y: f64,
    pub heading: f64,
}

/// Where the beacon stands, in metres.
#[roplat_msg]
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Beacon {
    pub x: f64,
    pub y: f64,
}

/// For the wheels, in metres and radians a second.
#[roplat_msg]
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Command {
    pub speed: f64,
    pub turn: f64,
}

/// A lidar's points: the C++ type `Cloud`.
#[roplat_msg(lang = "cpp")]
pub struct Cloud;

/// A camera's picture: a numpy array.
#[roplat_msg(lang = "py")]
pub struct Image;
