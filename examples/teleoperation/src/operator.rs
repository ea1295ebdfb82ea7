//! The operator's side: a joystick that is held forward.

use std::time::Duration;

use roplat::link::{Priority, Topic};

use crate::messages::teleoperation::Drive;
use crate::messages::teleoperation::drive::{Order, Velocity};
use crate::{ROBOT, Result};

pub fn run() -> Result {
    roplat::init(ROBOT)?;
    let node = roplat::create_node("operator")?;
    let _token = node.announce_liveliness()?;
    // Only the newest command matters, it must not queue behind video, and an old one must not arrive.
    let topic = Topic::new("/drive")
        .keep_last(1)
        .priority(Priority::High)
        .lifespan(Duration::from_millis(200));
    let commands = node.advertise::<Drive>(topic)?;
    let _timer = node.create_timer(Duration::from_millis(20), move || {
        let order = Some(Order::Velocity(Velocity {
            forward: 0.5,
            turn: 0.1,
        }));
        if let Err(error) = commands.publish(Drive {
            header: None,
            order,
        }) {
            eprintln!("cannot send a command: {error}");
        }
    })?;
    Ok(roplat::spin()?)
}
