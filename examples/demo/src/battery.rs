//! A device of the second act: a node that reports its charge, and can be reset.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use roplat::msgs::common::v1::Metric;

fn main() -> roplat::Result<()> {
    roplat::init("demo")?;
    let node = roplat::create_node("battery")?;
    let ticks = Arc::new(AtomicU32::new(0));

    let (readings, counted) = (
        node.advertise::<Metric>("/devices/battery")?,
        Arc::clone(&ticks),
    );
    let _timer = node.create_timer(Duration::from_millis(250), move || {
        let charge = Metric {
            name: "charge".into(),
            value: 100.0 - 0.5 * f64::from(counted.fetch_add(1, Relaxed)),
            unit: "%".into(),
            ..Metric::default()
        };
        // It fails only while the program ends.
        let _ = readings.publish(charge);
    })?;
    let _service = node.create_service("/devices/battery/reset", move |reason: &String| {
        format!(
            "Rust has reset after {} readings, for {reason}",
            ticks.swap(0, Relaxed)
        )
    })?;
    let _token = node.announce_liveliness()?;
    roplat::spin()
}
