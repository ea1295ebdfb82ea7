//! The robot's side: a 100 Hz controller that moves only on fresh commands from a living operator.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::time::Duration;

use roplat::link::{Subscriber, Watcher};
use roplat::node::Node;

use crate::messages::teleoperation::Drive;
use crate::messages::teleoperation::drive::{Order, Velocity};

const STALE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    Driving { forward: f64, turn: f64 },
    StoppedOnOrder,
    StoppedForStaleCommands,
    StoppedWithoutOperator,
}

/// The commands, whether the operator is there, and the watcher that keeps that flag true to life.
pub fn listen(node: &Node) -> roplat::Result<(Subscriber<Drive>, Arc<AtomicBool>, Watcher)> {
    let is_there = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&is_there);
    let watcher = node.watch_liveliness("/nodes/operator", move |event| {
        flag.store(event.alive, Ordering::Relaxed)
    })?;
    Ok((node.subscriber("/drive")?, is_there, watcher))
}

#[roplat::system]
pub async fn control(
    commands: Subscriber<Drive>,
    operator_is_there: Arc<AtomicBool>,
    wheels: Sender<Motion>,
) {
    let decide = move |command: Option<Drive>| match command.map(|command| command.order) {
        _ if !operator_is_there.load(Ordering::Relaxed) => Motion::StoppedWithoutOperator,
        None => Motion::StoppedForStaleCommands,
        Some(Some(Order::Velocity(Velocity { forward, turn }))) => {
            Motion::Driving { forward, turn }
        }
        Some(_) => Motion::StoppedOnOrder,
    };
    let mut last = None;
    let motor = move |motion: Motion| {
        if last.replace(motion) != Some(motion) {
            let _ = wheels.send(motion);
        }
    };

    timer_100hz >> {
        latest(commands).max_age(STALE) >> decide >> motor;
    };
}
