//! The Rust peer of Link: `pairs-link-peer offer|use COUNT`. `test_link.py` says what it must do.

mod messages;
mod samples;

use std::env;
use std::sync::mpsc;
use std::time::Duration;

use messages::Sample;
use roplat::link::Codec;
use roplat::msgs::common::v1::Metric;
use roplat::node::{Declaration, Node};
use roplat::{Error, Result};
use samples::{checked, sample};

const PATIENCE: Duration = Duration::from_secs(30);

fn metric(name: &str, value: f64) -> Metric {
    Metric {
        name: name.into(),
        value,
        ..Metric::default()
    }
}

fn offer(node: &Node, count: u32) -> Result<()> {
    let parameters = node.parameters();
    parameters.declare(Declaration::new("gain", 1.5).range(0..=10))?;
    parameters.declare(Declaration::new("mode", "slow"))?;
    let double = |asked: &Metric| match asked.value {
        ..0.0 => Err("negative"),
        value => Ok(metric(&asked.name, 2.0 * value)),
    };
    let _service = node.create_fallible_service("/double", double)?;
    let _token = node.announce_liveliness()?;

    let metrics = node.advertise::<Metric>("/protobuf")?;
    let texts = node.advertise::<String>("/string")?;
    let samples = node.advertise::<Sample>("/transparent")?;
    for publisher in [metrics.raw(), texts.raw(), samples.raw()] {
        publisher.wait_for_subscribers(1, PATIENCE)?;
    }
    for number in 1..=count {
        metrics.publish(metric("né", number.into()))?;
        texts.publish(format!("né {number}"))?;
        samples.publish(sample(number))?;
    }
    roplat::spin()
}

fn print_topic<T: Codec>(
    mut subscriber: roplat::link::Subscriber<T>,
    count: u32,
    show: impl Fn(&T) -> String,
) -> Result<()> {
    for _ in 0..count {
        let (message, info) = subscriber.recv_sample(PATIENCE)?;
        let (topic, sender) = (&info.topic()[1..], info.sender().unwrap_or("nobody"));
        println!("{topic}: {} from {sender}", show(&message));
    }
    Ok(())
}

fn use_offer(node: &Node, count: u32) -> Result<()> {
    let (events, seen) = mpsc::channel();
    let _watcher =
        node.watch_liveliness("/nodes/*", move |event| _ = events.send(event.clone()))?;
    let print_event = || {
        let event = seen.recv_timeout(PATIENCE).expect("an event");
        let state = if event.alive { "alive" } else { "gone" };
        println!("liveliness: {} {state}", event.name);
    };

    let metrics = node.subscriber::<Metric>("/protobuf")?;
    let texts = node.subscriber::<String>("/string")?;
    let samples = node.subscriber::<Sample>("/transparent")?;
    print_topic(metrics, count, |it| format!("{} {}", it.name, it.value))?;
    print_topic(texts, count, String::clone)?;
    print_topic(samples, count, |it| checked(it).to_string())?;

    let client = node.create_client::<Metric, Metric>("/double")?;
    for value in [1.25, -1.0] {
        match client.call(metric("né", value), PATIENCE) {
            Ok(reply) => println!("service: {} {}", reply.name, reply.value),
            Err(Error::HandlerFailed { cause, .. }) if cause.contains("negative") => {
                println!("service: failed");
            }
            Err(error) => return Err(error),
        }
    }

    let remote = node.parameters_of("offerer")?;
    for (gain, mode) in [(2.5, "fast"), (11.0, "wild")] {
        match remote.set_all([("gain", gain.into()), ("mode", mode.into())], PATIENCE) {
            Err(Error::InvalidArgument(_)) => println!("parameters: refused"),
            other => other?,
        }
        let gain: f64 = remote.get("gain", PATIENCE)?;
        let mode: String = remote.get("mode", PATIENCE)?;
        println!("parameters: {gain} {mode}");
    }

    print_event();
    print_event();
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().collect();
    let count = arguments[2].parse().expect("a count");
    roplat::init("pairs")?;
    match &*arguments[1] {
        "offer" => offer(&roplat::create_node("offerer")?, count),
        _ => use_offer(&roplat::create_node("user")?, count),
    }
}
