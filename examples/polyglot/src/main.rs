//! A robot drives up to a beacon. Rust moves it, Python sees the beacon, and C++ steers.
//!
//! Rust also makes the channel that tells both simulated sensors where the beacon is.

#![forbid(unsafe_code)]

mod messages;
mod nodes;

use std::error::Error;
use std::time::Duration;

use roplat::comm::create_triple_buffer;
use roplat::{Node, tick};

use messages::{Beacon, Command, Pose};
use nodes::{Camera, Detector, Lidar, Pilot};

const BEACON: Beacon = Beacon { x: -3.0, y: 4.0 };
const STOP_DISTANCE: f64 = 0.5;

#[derive(Default)]
struct Robot(Pose);

impl Node for Robot {
    type Input = Command;
    type Output = Pose;

    async fn process(&mut self, command: Command) -> Pose {
        let (pose, dt) = (&mut self.0, tick().dt.as_secs_f64());
        pose.heading += command.turn * dt;
        pose.x += command.speed * pose.heading.cos() * dt;
        pose.y += command.speed * pose.heading.sin() * dt;
        *pose
    }
}

#[roplat::system]
async fn approach() -> roplat::Result<Pose> {
    let (mut beacon, mut readers) = create_triple_buffer::<Beacon>(2);
    beacon.publish(BEACON);
    let (lidar, camera) = (
        Lidar::new(readers.remove(0)),
        Camera::new(readers.remove(0)),
    );
    let (robot, detector, pilot) = (Robot::default(), Detector::new(), Pilot::new(STOP_DISTANCE));

    timer_100hz >> {
        latest(pilot).or(Command::default()) >> robot;
    };
    timer_10hz >> {
        lidar;
    };
    timer_20hz >> {
        camera >> detector;
    };
    timer_50hz >> {
        (latest(lidar), latest(detector)) >> pilot;
    };

    Ok(robot.0)
}

fn main() -> Result<(), Box<dyn Error>> {
    let system = approach().simulated().stop_after(Duration::from_secs(30));
    let pose = roplat::block_on(system)?;
    let distance = (BEACON.x - pose.x).hypot(BEACON.y - pose.y);
    println!("Rust: the robot stands {distance:.2} m from the beacon");
    if !(STOP_DISTANCE..2.0 * STOP_DISTANCE).contains(&distance) {
        return Err("the robot did not stop in front of the beacon".into());
    }
    Ok(())
}
