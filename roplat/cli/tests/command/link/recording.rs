//! `record` and `play`.

use std::fs;

use roplat::link::{Codec, Encoding, MessageType, Topic};
use roplat::msgs::common::v1::Metric;
use roplat::node::Node;
use rustix::process::Signal;
use serde_json::json;

use super::{await_probe, metric};
use crate::lab::{Lab, Order, PATIENCE, eventually, order, words};
use crate::recording::{counts, listed, record};

/// Written by the first release with recording format 2, from [`record_samples`]. It never changes.
const FORMAT_2: &[u8] = include_bytes!("../../fixtures/format-2.mcap");

const OWN: MessageType = MessageType::new(Encoding::Custom, "acme.Own", &[]);

fn send<T: Codec>(node: &Node, topic: impl Into<Topic>, value: T) -> Box<dyn Send> {
    let publisher = node.advertise::<T>(topic).unwrap();
    publisher.publish(value).unwrap();
    Box::new(publisher)
}

/// Topics of each kind, of the robot `r1` and the namespace `lab`, and a channel.
fn record_samples(lab: &Lab) {
    let node = lab.node_of("r1", "lab", "robot");
    let _publishers = [
        send(&node, Topic::new("/power").latched(), metric()),
        send(&node, Topic::new("/say").latched(), String::from("é")),
    ];
    let (orders, bytes, own) = (
        node.advertise::<Order>("/orders").unwrap(),
        node.advertise::<Vec<u8>>("/bytes").unwrap(),
        node.advertise_raw("/own", &OWN).unwrap(),
    );
    let mut ticks = lab.meet().publisher::<u8>("ticks").unwrap();
    let run = record(lab, "r.mcap");
    orders.publish(order()).unwrap();
    bytes.publish(vec![0, 255]).unwrap();
    bytes.publish(Vec::new()).unwrap();
    own.publish(b"own").unwrap();
    ticks.publish(7);
    assert_eq!(counts(run).as_array().unwrap().len(), 6);
}

fn expect_samples(file: &[u8]) {
    let lab = Lab::new();
    fs::write(lab.path("r.mcap"), file).unwrap();
    let node = lab.node_of("r1", "lab", "robot");
    let mut power = node.subscriber::<Metric>("/power").unwrap();
    let mut say = node.subscriber::<String>("/say").unwrap();
    let mut orders = node.subscriber::<Order>("/orders").unwrap();
    let mut bytes = node.subscriber::<Vec<u8>>("/bytes").unwrap();
    let mut own = node.subscriber_raw("/own", &OWN).unwrap();
    let mut ticks = lab.meet().subscriber::<u8>("ticks").unwrap();
    assert_eq!(
        lab.json("play r.mcap --wait")[0],
        json!({"name": "/bytes", "messages": 2, "unread": 0})
    );
    assert_eq!(power.recv(PATIENCE).unwrap(), metric());
    assert_eq!(say.recv(PATIENCE).unwrap(), "é");
    assert_eq!(orders.recv(PATIENCE).unwrap(), order());
    assert!(bytes.by_ref().take(2).eq([vec![0, 255], vec![]]));
    let sample = own.recv(PATIENCE, |bytes, info| {
        Ok((bytes.to_vec(), info.type_name().unwrap().to_owned()))
    });
    assert_eq!(sample.unwrap(), (b"own".into(), "acme.Own".into()));
    assert_eq!(ticks.get_latest(), Some(&7));
}

fn with_samples() -> Lab {
    let lab = Lab::new();
    fs::write(lab.path("r.mcap"), FORMAT_2).unwrap();
    lab
}

#[test]
fn typed_subscribers_and_the_public_package_get_each_kind_of_payload() {
    let lab = Lab::new();
    record_samples(&lab);
    expect_samples(&fs::read(lab.path("r.mcap")).unwrap());
    let (status, out, notes) = lab.public("read r.mcap").finish();
    assert_eq!(status, 0, "{notes}");
    for start in [
        r#"/power name: "volts\033" value: 11.5 labels { key: "cell" value: "2" }"#,
        r#"/say value: "é""#,
        r#"/bytes value: "\000\377""#,
        r#"/own value: "own""#,
        "/orders label: ",
        "ticks value: 7",
    ] {
        assert!(
            out.lines().any(|line| line.starts_with(start)),
            "{start}: {out}"
        );
    }
    assert!(out.contains("steps { Move { speed: 0.1 } }"), "{out}");
}

#[test]
fn format_2_still_plays() {
    expect_samples(FORMAT_2);
}

#[test]
fn a_protobuf_file_of_the_public_package_plays_to_typed_subscribers() {
    let (lab, message) = (Lab::new(), Metric::message_type());
    let node = lab.node("robot");
    let mut power = node.subscriber::<Metric>("/power").unwrap();
    fs::write(lab.path("descriptors"), &message.schema).unwrap();
    for compression in ["NONE", "ZSTD", "LZ4"] {
        let line = format!("write r.mcap {compression} descriptors {}", message.name);
        let (status, _, notes) = lab.public(&line).finish();
        assert_eq!(status, 0, "{notes}");
        assert_eq!(lab.json("play r.mcap --wait")[0]["name"], "/power");
        for number in 0..50 {
            let (metric, info) = power.recv_sample(PATIENCE).unwrap();
            assert_eq!(
                (metric.value, info.type_name()),
                (number.into(), Some(&*message.name))
            );
        }
    }
    let mut channel = lab.meet().consumer::<[u8]>("power").unwrap();
    assert_eq!(lab.json("play r.mcap")[0]["name"], "power");
    assert_eq!(
        Metric::parse(&channel.borrow().unwrap()).unwrap().name,
        "volts"
    );
}

#[test]
fn a_replay_is_a_robot_with_latched_topics_that_tools_find() {
    let lab = with_samples();
    let mut run = lab.start("play r.mcap /power /bytes --loop --rate 0.001");
    run.await_note("the topics go to robot r1, namespace lab");
    assert!(lab.run("echo /power -n 1 -t 60").1.contains("value: 11.5"));
    assert_eq!(lab.json("info /power")["kind"], "latched");
    assert_eq!(run.interrupt().0, 0);
}

#[test]
fn play_spares_a_running_robot_remaps_and_excludes() {
    let lab = with_samples();
    let node = lab.node_of("r2", "lab", "driver");
    let _robot = node.advertise::<String>("/say").unwrap();
    let mut orders = node.subscriber::<Order>("/orders").unwrap();
    let _other = node.subscriber::<u8>("/other").unwrap();
    lab.refuses(
        "play r.mcap",
        "node driver writes '/say', so a robot is running",
    );
    lab.refuses("play r.mcap -x /say -m /power=/say", "writes '/say'");
    lab.refuses(
        "play r.mcap -x /say -m /power=/other",
        "node driver takes u8",
    );
    lab.refuses(
        "play r.mcap -x /say -m /power=/a//b",
        "--remap or --exclude it",
    );
    lab.json("play r.mcap --robot r1");
    assert_eq!(orders.try_recv(), None);
    for option in ["--live", "-x /say", "-m /say=/sim/say"] {
        lab.json(&format!("play r.mcap {option}"));
        assert_eq!(orders.recv(PATIENCE).unwrap(), order());
    }

    let mut channel = lab.meet().consumer::<Order>("orders").unwrap();
    let mut ticks = node.subscriber::<u8>("/ticks").unwrap();
    lab.json("play r.mcap /orders ticks -m /orders=orders -m ticks=/ticks");
    assert_eq!(
        (channel.try_pop(), ticks.recv(PATIENCE).unwrap()),
        (Some(order()), 7)
    );
}

#[test]
fn a_hiccup_costs_nothing_even_with_keep_last_and_a_long_stall_is_counted() {
    for (sent, is_lossy) in [(1_000, false), (20_000, true)] {
        let lab = Lab::new();
        let node = lab.node("robot");
        let ticks = node
            .advertise::<u64>(Topic::new("/ticks").keep_last(1))
            .unwrap();
        let run = record(&lab, "r.mcap /ticks");
        run.freeze();
        (0..sent).for_each(|number| _ = ticks.publish(number).unwrap());
        run.signal(Signal::CONT);
        let missed = counts(run)[0]["missed"].as_u64().unwrap();
        assert_eq!(missed > 0, is_lossy);
        assert_eq!(
            (listed(&lab, "missed"), listed(&lab, "messages")),
            (missed, sent - missed)
        );
    }
}

#[test]
fn a_robot_that_starts_later_is_found_and_what_came_before_is_counted() {
    let lab = Lab::new();
    let run = record(&lab, "r.mcap /lab/* -x *noise");
    run.freeze();
    let node = lab.node("robot");
    let _unwanted = ["/lab/noise", "/other"].map(|name| send(&node, name, 0u8));
    let late = node.advertise::<u64>("/lab/late").unwrap();
    (1..=5).for_each(|number| _ = late.publish(number).unwrap());
    run.signal(Signal::CONT);
    await_probe(&node, "/lab/late", &run);
    let _second = send(&node, Topic::new("/lab/late").latched(), 0.5f64);
    eventually(|| listed(&lab, "messages") == 1);
    late.publish(6).unwrap();
    assert_eq!(
        counts(run),
        json!([{"name": "/lab/late", "messages": 2, "missed": 5}])
    );
    let list = words(&lab.run("play r.mcap --list").1);
    assert_eq!(list[1..3], ["/lab/late f64 1 5", "/lab/late u64 1 0"]);
    assert_eq!(
        lab.json("play r.mcap --robot sim --rate inf")[0]["messages"],
        2
    );
}
