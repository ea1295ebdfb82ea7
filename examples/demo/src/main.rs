//! The sensor: publishes an angle at 1 kHz for three seconds.

mod messages;

use std::thread::sleep;
use std::time::{Duration, Instant};

use messages::Reading;
use roplat::sys::clock;

fn main() -> roplat::Result<()> {
    let mut readings = roplat::ipc::publisher::<Reading>("demo/readings")?;
    // A publisher need not wait for anyone, but this one's three seconds should be seen.
    while readings.subscribers() < 2 {
        sleep(Duration::from_millis(10));
    }
    let start = Instant::now();
    for tick in 1..=3000 {
        sleep(Duration::from_millis(tick).saturating_sub(start.elapsed()));
        readings.publish(Reading {
            tick,
            angle: (tick as f64 / 1000.0).sin(),
            sent: clock::now(),
        });
    }
    Ok(())
}
