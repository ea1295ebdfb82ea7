//! `echo`, `hz`, `plot`, `pub` and `call`.

use roplat::link::{Codec, DiagnosticKind, MessageType, Topic};
use roplat::msgs::common::v1::Metric;
use roplat::node::Node;
use rustix::process::Signal;
use serde_json::Value;

use super::{METRIC_JSON, await_probe, feed, metric};
use crate::lab::{Lab, Order, PATIENCE, eventually, order};
use crate::screens::Terminal;

/// Echoes a latched value, and checks that `pub` sends the same from its JSON.
fn echo_and_send<T: Codec + PartialEq + std::fmt::Debug>(
    lab: &Lab,
    node: &Node,
    value: T,
) -> [String; 2] {
    let publisher = node.advertise::<T>(Topic::new("/from").latched()).unwrap();
    publisher.publish(&value).unwrap();
    let lines = ["", " --json"].map(|option| lab.run(&format!("echo /from -n 1 -t 60{option}")).1);
    let mut subscriber = node.subscriber::<T>("/to").unwrap();
    let (status, _, notes) = lab.run(&format!("pub /to {}", lines[1].trim()));
    assert_eq!(status, 0, "{notes}");
    assert_eq!(subscriber.recv(PATIENCE).unwrap(), value);
    lines.map(|line| line.trim().into())
}

#[test]
fn each_kind_of_payload_is_printed_and_sent() {
    let lab = Lab::new();
    let node = lab.node("robot");
    let text =
        r#"{name: "volts\u{1b}", value: 11.5, unit: "", labels: [{key: "cell", value: "2"}]}"#;
    assert_eq!(echo_and_send(&lab, &node, metric()), [text, METRIC_JSON]);
    let [text, json] = echo_and_send(&lab, &node, order());
    assert!(text.contains("steps: [Move {speed: 0.1}, Stop]"), "{text}");
    assert!(json.ends_with(r#""id":18446744073709551615}"#), "{json}");
    let text = String::from("é\n\u{202e}");
    assert_eq!(
        echo_and_send(&lab, &node, text),
        [r#""é\n\u{202e}""#, r#""é\n\u202e""#]
    );
    let [text, json] = echo_and_send(&lab, &node, vec![7u8; 20]);
    assert!(text.ends_with("7, … 4 more]") && json.len() == 41, "{text}");
}

#[test]
fn echo_waits_for_a_robot_names_the_topics_of_a_pattern_and_skips_what_is_invalid() {
    let lab = Lab::new();
    let mut run = lab.start("echo /floor/*/map -n 2 -t 60");
    run.await_note("waiting for a robot");
    let node = lab.node("mapper");
    await_probe(&node, "/floor/**", &run);
    let latched = |name| Topic::new(name).latched();
    let garbled = node
        .advertise_raw(latched("/floor/0/map"), &Metric::message_type())
        .unwrap();
    garbled.publish(&[0xff]).unwrap();
    run.await_note("skipped an invalid message");
    let text = node
        .advertise_raw(latched("/floor/1/map"), &MessageType::TEXT)
        .unwrap();
    text.publish(&[0xff]).unwrap();
    run.await_note("skipped 1 invalid");
    text.publish(b"hall").unwrap();
    assert_eq!(run.line(), r#"/floor/1/map "hall""#);
    let number = node.advertise::<u8>(latched("/floor/2/map")).unwrap();
    number.publish(2).unwrap();
    assert_eq!(run.line(), "/floor/2/map 2");
    assert_eq!(run.finish().0, 0);
}

#[test]
fn a_frozen_tool_holds_nothing_back_and_the_robot_never_notices_one() {
    let lab = Lab::new();
    let node = lab.node("robot");
    let ticks = node.advertise::<u64>("/ticks").unwrap();
    let mut run = lab.start("echo /ticks");
    await_probe(&node, "/ticks", &run);
    // It has joined the first publisher once it has printed something of a later one.
    let late = node
        .advertise::<u64>(Topic::new("/ticks").latched())
        .unwrap();
    late.publish(0).unwrap();
    assert_eq!(run.line(), "0");
    assert_eq!((ticks.subscribers(), late.subscribers()), (0, 0));

    run.freeze();
    assert!((1..=5000).all(|number| late.publish(number).unwrap().is_complete()));
    drop(node.advertise::<u64>("/ticks").unwrap());
    run.signal(Signal::CONT);
    run.await_note("missed ");
    drop(run);
    for line in [
        "list",
        "nodes",
        "param",
        "top --json -n 1 -i 0.01",
        "doctor",
    ] {
        assert_eq!(lab.run(line).0, 0, "{line}");
    }
    // Departures are noticed in order.
    drop(lab.node("last"));
    eventually(|| !node.diagnostics().is_empty());
    let found = Vec::from_iter(
        node.diagnostics()
            .into_iter()
            .map(|it| (it.kind, it.subject)),
    );
    assert_eq!(found, [(DiagnosticKind::NodeOffline, "last".into())]);
}

#[test]
fn hz_measures_and_a_closed_pipe_ends_echo_quietly() {
    let lab = Lab::new();
    let node = lab.node("robot");
    let ticks = node
        .advertise::<u64>(Topic::new("/ticks").keep_last(1))
        .unwrap();
    let tick = || _ = ticks.publish(1).unwrap();
    let out = feed(lab.start("hz /ticks --json -n 5 -w 0.1"), tick);
    let mut reports = out
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let report = reports.find(|report| report["hz"].is_f64()).unwrap();
    let size = report["bytes_per_second"].as_f64().unwrap() / report["hz"].as_f64().unwrap();
    assert_eq!(size.round(), 8.0);

    let mut run = lab.start("echo /ticks");
    run.out = None;
    assert_eq!(feed(run, tick), "");
    lab.refuses("echo /tikcs -t 0.01", "did you mean '/ticks'?");
    lab.refuses("hz ticks -t 0.01", "did you mean '/ticks'?");
    lab.refuses("echo /a//b", "is no pattern");
}

#[test]
fn plot_draws_protobuf_and_json() {
    let lab = Lab::new();
    let node = lab.node("robot");
    let power = node
        .advertise::<Metric>(Topic::new("/power").latched())
        .unwrap();
    let text = node
        .advertise::<String>(Topic::new("/text").latched())
        .unwrap();
    power.publish(metric()).unwrap();
    text.publish(r#"{"a":[1,2.5],"b":"x"}"#.to_owned()).unwrap();
    for (line, legend) in [
        ("plot /power", "■ value 11.50"),
        ("plot /text a[1]", "■ a[1] 2.500"),
    ] {
        let terminal = Terminal::open(&lab, line, 80, 24);
        eventually(|| terminal.shows(legend));
        terminal.quit("q");
    }
    lab.refuses("plot /power valeu", "did you mean 'value'?");
    lab.refuses("plot /power labels", "'labels' has no numbers");
    lab.refuses(
        "plot /nodes/robot/heartbeat header.sequence metrics[20].value",
        "needs a terminal",
    );
}

#[test]
fn pub_takes_a_type_latches_and_refuses_what_would_be_dropped() {
    let lab = Lab::new();
    lab.refuses("pub /say hello", "no robot runs in");
    let mut latched = lab.start("pub /say hello --type string --latched --robot r1");
    latched.await_note("the last message is latched");
    assert_eq!(lab.run("echo /say -n 1 -t 60").1, "\"hello\"\n");
    let node = lab.node("robot");
    assert_eq!(
        node.subscriber::<String>("/say")
            .unwrap()
            .recv(PATIENCE)
            .unwrap(),
        "hello"
    );
    assert_eq!(latched.interrupt().0, 0);

    let mut power = node.subscriber::<Metric>("/power").unwrap();
    let _orders = node.subscriber::<Order>("/orders").unwrap();
    for (line, reason) in [
        (
            r#"pub /power {"valeu":1}"#,
            "unrecognized field name 'valeu'",
        ),
        (r#"pub /power {"value":1}}"#, "trailing characters"),
        (
            "pub /power 1 --type u8",
            "node robot takes openember.msgs.common.v1.Metric",
        ),
        ("pub /powre {}", "give --type; did you mean '/power'?"),
        ("pub /x {} --type Ordre", "did you mean 'Order'?"),
        ("pub /orders {}", "lacks 'label'"),
        ("pub /power {} --kind ring", "--kind is for channels"),
        ("pub x 1 --type u8 --latched", "--latched is for topics"),
        (
            "pub /x {} --type openember.msgs.common.v1.Metric -t 0.01",
            "no reader came",
        ),
    ] {
        lab.refuses(line, reason);
    }
    assert_eq!(lab.run(r#"pub /power {"value":2} -n 3"#).0, 0);
    assert!(
        std::iter::from_fn(|| power.try_recv())
            .map(|it| it.value)
            .eq([2.0; 3])
    );
}

#[test]
fn call_prints_the_reply_or_the_reason_for_none() {
    let lab = Lab::new();
    let node = lab.node("robot");
    let mut early = lab.start("call /length four -t 60");
    early.await_note("waiting for a server of '/length'");
    let _length = node
        .create_service("/length", |text: &String| text.len() as u64)
        .unwrap();
    assert_eq!(early.finish().1, "4\n");

    let measure = |volts: &f64| match *volts {
        11.5 => Ok(metric()),
        _ => Err("out of range"),
    };
    let _measure = node.create_fallible_service("/measure", measure).unwrap();
    assert_eq!(lab.run("call /measure 11.5 --json").1.trim(), METRIC_JSON);
    lab.refuses("call /measure -1", "out of range");
    lab.refuses("call /measure true", "must be a number");
    lab.refuses("call /measure a --type string", "expected f64");
    lab.refuses("call /mesure 1 -t 0.01", "did you mean '/measure'?");
}
