//! `roplat bridge`, between two runtime directories.

use std::thread;

use roplat::Error;
use roplat::comm::Status;
use rustix::process::Signal;

use crate::lab::*;

/// Starts a bridge that listens, and gives its endpoint.
fn listen(lab: &Lab, channels: &str) -> (Run, String) {
    let mut run = lab.start(&format!("bridge {channels} --listen tcp/127.0.0.1:0"));
    let endpoint = run.line().replace("listening on ", "");
    (run, endpoint)
}

#[test]
fn channels_of_both_kinds_cross_in_both_directions() {
    let (robot, laptop) = (Lab::new(), Lab::new());
    let (near, endpoint) = listen(&robot, "--send arm/angle arm/load --receive arm/order");
    let mut far = laptop.start(&format!(
        "bridge -r arm/angle arm/load -s arm/order -c {endpoint}"
    ));
    far.await_note("arm/order: connected");

    let mut orders = robot.meet().consumer::<Order>("arm/order").unwrap();
    let mut operator = laptop.meet().producer::<Order>("arm/order").unwrap();
    operator.push(order(), PATIENCE).unwrap();
    assert_eq!(orders.pop(PATIENCE).unwrap(), order());

    let mut angle = robot.meet().publisher::<f64>("arm/angle").unwrap();
    angle.publish(0.25);
    eventually(|| laptop.meet().info("arm/angle").unwrap().is_some());
    assert!(laptop.watch("echo", "arm/angle").line().contains("0.25"));

    assert_eq!(near.interrupt().0, 0);
    far.await_note("arm/order: the other half has closed");
    eventually(|| operator.status() == Status::PeerGone);
    assert!(matches!(orders.pop(PATIENCE), Err(Error::PeerGone { .. })));
}

#[test]
fn killed_bridges_lose_and_repeat_nothing() {
    let (robot, laptop, hub) = (Lab::new(), Lab::new(), Lab::new());
    let mut router = hub.start("router --listen tcp/127.0.0.1:0");
    let endpoint = router.line().replace("listening on ", "");
    let start = |lab: &Lab, way: &str| {
        let mut command = std::process::Command::new(ROPLAT);
        command.args(["bridge", way, "count", "--connect", &endpoint]);
        lab.spawn(command.env("ROPLAT_LINK_PROFILE", "client"))
    };
    let (mut sender, mut receiver) = (start(&robot, "--send"), start(&laptop, "--receive"));

    let mut producer = robot.meet().producer::<u64>("count").unwrap();
    let interrupter = producer.interrupter();
    let producing = thread::spawn(move || {
        for number in 0.. {
            loop {
                match producer.push(number, None).map_err(Error::from) {
                    Ok(()) => break,
                    Err(Error::PeerGone { .. }) => _ = producer.wait_ready(None),
                    Err(_) => return number,
                }
            }
        }
        unreachable!("it is interrupted first")
    });
    let mut consumer = laptop.meet().consumer::<u64>("count").unwrap();
    let mut next = 0;
    let mut take = |until: Option<u64>| {
        let until = until.unwrap_or(next + 3000 + fastrand::u64(..3000));
        while next < until {
            match consumer.pop(PATIENCE) {
                Err(Error::PeerGone { .. }) => continue,
                number => assert_eq!(number.unwrap(), next),
            }
            next += 1;
        }
    };

    take(None);
    sender.signal(Signal::KILL);
    sender = start(&robot, "--send");
    take(None);
    receiver.await_note("count: the other half died");

    receiver.signal(Signal::KILL);
    receiver = start(&laptop, "--receive");
    take(None);
    sender.await_note("count: the other half died");

    drop((sender, receiver));
    let _both = (start(&robot, "--send"), start(&laptop, "--receive"));
    take(None);

    interrupter.interrupt();
    take(Some(producing.join().unwrap()));
    assert!(matches!(
        consumer.pop(PATIENCE),
        Err(Error::PeerGone { .. })
    ));
}

#[test]
fn a_sender_that_dies_with_its_producer_is_reported() {
    let (robot, laptop) = (Lab::new(), Lab::new());
    let (mut receiver, endpoint) = listen(&laptop, "--receive count");
    let line = format!("bridge --send count --connect {endpoint}");
    let sender = robot.start(&line);
    let mut producer = robot.meet().producer::<u64>("count").unwrap();
    let mut consumer = laptop.meet().consumer::<u64>("count").unwrap();
    producer.push(1, PATIENCE).unwrap();
    assert_eq!(consumer.pop(PATIENCE).unwrap(), 1);

    drop((sender, producer));
    receiver.await_note("count: the other half is silent");
    let _successor = robot.start(&line);
    receiver.await_note("count: a producer's last messages may be lost");
    assert!(matches!(
        consumer.pop(PATIENCE),
        Err(Error::PeerGone { .. })
    ));
}

#[test]
fn mistakes_are_named() {
    let lab = Lab::new();
    lab.refuses("bridge --send a --receive a", "a is named twice");
    lab.refuses("bridge --send a*b", "'*' is not allowed");
    lab.refuses("bridge --send a --robot r/1", "is no robot id");
    lab.refuses("bridge --send a --connect 7448", "tcp/HOST:PORT");
    for (line, reason) in [
        ("bridge", "--send"),
        ("bridge --send a --give-up-after 0.1", "1 or more"),
        ("bridge --send a --give-up-after NaN", "1 or more"),
    ] {
        let (status, _, notes) = lab.run(line);
        assert!(status == 2 && notes.contains(reason), "{line}: {notes}");
    }
}
