//! `list`, `info`, `graph`, `doctor`, `clean`, completion, and the choice of a robot.

use std::process::Command;

use roplat::link::Topic;
use roplat::msgs::common::v1::Metric;
use roplat::msgs::log::v1::LogLevel;
use roplat::node::Declaration;
use serde_json::json;

use super::{feed, metric};
use crate::inspecting::{complete, expect, findings};
use crate::lab::{Lab, MANUAL, Order, ROPLAT, words};

#[test]
fn list_info_graph_and_completion_show_topics_and_services() {
    let lab = Lab::new();
    let (power, base) = (lab.node("power"), lab.node("base"));
    let _channel = lab.meet().publisher::<u8>("ticks").unwrap();
    let volts = power
        .advertise::<Metric>(Topic::new("/power/volts").latched())
        .unwrap();
    volts.publish(metric()).unwrap();
    let _ends = (
        base.subscriber::<Metric>(Topic::new("/power/*").keep_last(2))
            .unwrap(),
        base.create_service("/order", |_: &Order| true).unwrap(),
    );
    let expected = [
        "NAME KIND TYPE OFFERED BY USED BY",
        "/order service Order → bool base -",
        "/power/* topic openember.msgs.common.v1.Metric - base",
        "/power/volts latched openember.msgs.common.v1.Metric power base",
    ];
    assert_eq!(words(&lab.run("list").1)[3..], expected);
    assert_eq!(lab.json("list --all").as_array().unwrap().len(), 4 + 2 * 9);
    assert_eq!(lab.json("list")[3]["sent"], 1);

    let info = words(&lab.run("info /power/volts").1);
    for line in [
        "publisher power, 1 sent, latched",
        "subscriber base, through /power/*, keep_last 2",
        "4 labels: repeated KeyValue",
        "1 key: string",
    ] {
        assert!(info.contains(&line.into()), "{line}: {info:#?}");
    }
    assert!(lab.run("info /order").1.contains("steps: [Step; 2]"));
    let info = lab.json("info /order");
    assert_eq!(
        (&info["encoding"], &info["ends"][0]["role"]),
        (&json!("transparent"), &json!("server"))
    );
    lab.refuses("info /ordre", "did you mean '/order'?");

    let expected = [
        "flowchart LR",
        r#"t0{{"/order<br>Order #8594; bool"}}"#,
        r#"n0("base")"#,
        "t0 --> n0",
        r#"t1>"/power/volts<br>openember.msgs.common.v1.Metric"]"#,
        r#"n1("power")"#,
        "n1 --> t1",
        "t1 --> n0",
    ];
    assert_eq!(words(&lab.run("graph /order /power/v*").1), expected);
    for (typed, completed) in [
        ("echo /po", "/power/volts"),
        ("call /o", "/order"),
        ("param b", "base"),
        ("list --robot r", "r1"),
    ] {
        assert_eq!(complete(&lab, typed), completed);
    }
}

#[test]
fn a_robot_and_a_namespace_are_found_or_chosen() {
    let lab = Lab::new();
    let _channel = lab.meet().publisher::<u8>("ticks").unwrap();
    let topics = |line: &str| {
        let all = lab.json(line);
        Vec::from_iter(
            all.as_array().unwrap()[1..]
                .iter()
                .map(|it| it["name"].as_str().unwrap().to_owned()),
        )
    };
    let open = |robot, namespace, name| {
        let node = lab.node_of(robot, namespace, "node");
        (node.advertise::<u8>(name).unwrap(), node)
    };
    let _arm = open("r1", "arm", "/angle");
    assert_eq!(topics("list"), ["/angle"]);
    let _leg = open("r1", "leg", "/step");
    assert_eq!(topics("list"), ["/arm/angle", "/leg/step"]);
    assert_eq!(topics("list --namespace leg"), ["/step"]);
    assert!(
        lab.run("nodes")
            .2
            .contains("in the namespaces arm, leg; see --namespace")
    );

    let _other = open("r10", "", "/beep");
    let (status, out, notes) = lab.run("list");
    assert!(status == 0 && out.contains("ticks") && notes.contains("several robots run: r1, r10"));
    lab.refuses("echo /beep", "choose one with --robot");
    lab.refuses("list --robot a/b", "is no robot id");
    assert!(lab.run("list --robot r11").2.contains("did you mean 'r1'?"));
    assert_eq!(topics("list --robot r10"), ["/beep"]);
    let run = lab.spawn(
        Command::new(ROPLAT)
            .arg("list")
            .env("ROPLAT_ROBOT_ID", "r10"),
    );
    assert!(run.finish().1.contains("/beep"));
}

#[test]
fn with_only_channels_nothing_of_link_is_opened() {
    let lab = Lab::new();
    let mut ticks = lab.meet().publisher::<u8>("ticks").unwrap();
    ticks.publish(1);
    for line in [
        "list",
        "graph",
        "doctor",
        "clean",
        "top --json -n 1 -i 0.01",
        "record -o r.mcap -d 0.1",
    ] {
        assert_eq!(lab.run(line).0, 0, "{line}");
    }
    drop(ticks);
    assert_eq!(lab.run("play r.mcap").0, 0);
    assert!(!lab.path("link").exists());
}

#[test]
fn doctor_finds_the_troubles_of_link_and_clean_removes_leftovers() {
    let lab = Lab::new();
    let (lidar, base) = (lab.node("lidar"), lab.node("base"));
    let _scan = lidar.advertise::<[f32; 4]>("/scan").unwrap();
    let (status, found) = findings(lab.start("doctor --json"));
    assert_eq!(status, 0);
    expect(&found, "ok link", "robot r1 has 1 topics");
    expect(&found, "ok router", "none runs here");

    let _troubles = (
        base.subscriber::<[f32; 5]>("/*").unwrap(),
        base.subscriber::<u8>("/arm/sacn").unwrap(),
        lidar.advertise::<u8>("/arm/scan").unwrap(),
        base.create_service("/stop", |_: &u8| true).unwrap(),
        lidar.create_client::<u8, String>("/stop").unwrap(),
        lab.node("base"),
    );
    let mut killed = lab.start("pub /a/b 1 --type u8 --latched");
    killed.await_note("the last message");
    drop(killed);
    let (status, found) = findings(lab.start("doctor --json"));
    assert_eq!(status, 1);
    expect(
        &found,
        "problem types: node base takes [f32; 5] on '/scan'",
        "lidar",
    );
    expect(
        &found,
        "problem types: node lidar takes string on '/stop'",
        "bool",
    );
    expect(&found, "problem nodes", "the name base");
    expect(&found, "warning peers", "did you mean '/arm/scan'?");
    expect(&found, "warning leftovers", "killed Link nodes");

    assert_eq!(lab.json("clean"), json!(["(leftovers of Link)"]));
    assert_eq!(lab.json("clean"), json!([]));
    assert_eq!(lab.json("info /scan")["ends"].as_array().unwrap().len(), 2);
    expect(
        &findings(lab.start("doctor --json --robot r2")).1,
        "warning link",
        "robot r2 does not run",
    );
}

#[test]
fn the_manual_s_examples_run() {
    let lab = Lab::new();
    let (power, base) = (lab.node("power"), lab.node("base"));
    let volts = power.advertise::<Metric>("/power/volts").unwrap();
    let _ends = (
        base.subscriber::<String>("/say").unwrap(),
        base.create_service("/length", |text: &String| text.len() as u64)
            .unwrap(),
    );
    (base
        .parameters()
        .declare(Declaration::new("gain", 1.5).range(0..=10)))
    .unwrap();
    let (_, manual) = MANUAL.split_once("\n## Link\n").unwrap();
    let examples = Vec::from_iter(
        manual
            .lines()
            .filter_map(|line| line.strip_prefix("$ roplat ")),
    );
    assert!(examples.len() >= 5);
    for example in examples {
        feed(lab.start(&example.replace('\'', "")), || {
            volts.publish(metric()).unwrap();
            power.log(LogLevel::Warning, "15 % left");
        });
    }
}
