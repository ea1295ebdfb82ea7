//! `nodes`, `param`, `logs`, `top`, and the parameters of `launch`.

use std::fs;

use roplat::link::{Level, Topic};
use roplat::msgs::log::v1::LogLevel;
use roplat::node::Declaration;
use serde_json::{Value, json};

use super::feed;
use crate::lab::{Lab, eventually, words};
use crate::screens::Terminal;

#[test]
fn nodes_shows_processes_states_and_health() {
    let lab = Lab::new();
    lab.refuses("nodes", "no robot runs in");
    let (camera, power) = (lab.node("camera"), lab.node("power"));
    let _managed = camera.manage_lifecycle(|_| Ok(())).unwrap();
    power.report(Level::Warning, "battery", "15 % left");
    let nodes = lab.json("nodes -t 60");
    let facts = |node: &Value| ["name", "state", "health", "pid"].map(|key| node[key].clone());
    let pid = std::process::id();
    assert_eq!(
        json!(facts(&nodes[0])),
        json!(["camera", "unconfigured", "ok", pid])
    );
    assert_eq!(
        json!(facts(&nodes[1])),
        json!(["power", "active", "warning", pid])
    );
    assert!(
        lab.run("nodes -t 60")
            .1
            .contains("custom on battery: 15 % left")
    );
}

#[test]
fn param_shows_and_sets_all_or_nothing() {
    let lab = Lab::new();
    let base = lab.node("base");
    let parameters = base.parameters();
    for declaration in [
        Declaration::new("gain", 1.5).range(0..=10),
        Declaration::new("label", "1"),
        Declaration::new("on", false),
        Declaration::new("wheels", 4).read_only(),
    ] {
        parameters.declare(declaration).unwrap();
    }
    let all = words(&lab.run("param").1);
    assert_eq!(
        [&all[1], &all[4]],
        [
            "base gain double 1.5 from 0 to 10",
            "base wheels int64 4 read-only"
        ]
    );
    let set = lab.json("param base gain=2 label=a=007 on=True");
    assert_eq!(
        [0, 1, 2].map(|it| set[it]["value"].clone()),
        [json!(2.0), json!("a=007"), json!(true)]
    );
    for (line, reason) in [
        ("param base gain=3 wheels=6", "read-only"),
        ("param base gain=11", "10"),
        ("param base gain=3 on=1", "'on' has the type bool"),
        ("param base gian", "did you mean 'gain'?"),
        ("param bsae", "did you mean 'base'?"),
    ] {
        lab.refuses(line, reason);
    }
    assert_eq!(parameters.get::<f64>("gain").unwrap(), 2.0);
}

#[test]
fn logs_picks_nodes_and_levels() {
    let lab = Lab::new();
    let (arm, leg) = (lab.node("arm"), lab.node("leg"));
    let log = || {
        leg.log(LogLevel::Error, "of another node");
        arm.log(LogLevel::Info, "too slight");
        arm.log(LogLevel::Warning, "hot\u{1b}[2J");
    };
    let out = feed(lab.start("logs a* --level warning -n 2"), log);
    assert!(
        out.lines()
            .map(|line| &line[12..])
            .eq([r"Z warning arm: hot\u{1b}[2J"; 2]),
        "{out}"
    );
    let record: Value =
        serde_json::from_str(&feed(lab.start("logs leg --json -n 1"), log)).unwrap();
    assert_eq!([&record["level"], &record["file"]], ["error", file!()]);
    let (status, _, notes) = lab.run("logs amr -t 0.01");
    assert!(
        status == 0 && notes.contains("did you mean 'arm'?"),
        "{notes}"
    );
}

#[test]
fn top_shows_rates_losses_nodes_and_diagnostics() {
    let lab = Lab::new();
    let mut run = lab.start("top --json -i 0.05");
    run.line();
    let (lidar, base) = (lab.node("lidar"), lab.node("base"));
    let scan = lidar.advertise::<u8>("/scan").unwrap();
    let mut slow = base
        .subscriber::<u8>(Topic::new("/scan").keep_last(1))
        .unwrap();
    (0..8).for_each(|number| _ = scan.publish(number).unwrap());
    assert_eq!(slow.try_recv(), Some(7));
    eventually(|| {
        base.report(Level::Error, "motor", "stalled");
        scan.publish(0).unwrap();
        let sample: Value = serde_json::from_str(&run.line()).unwrap();
        let topic = &sample["topics"][0];
        topic["hz"].as_f64() > Some(0.0)
            && (&topic["lost"], &topic["subscribers"]) == (&json!(7), &json!(1))
            && sample["diagnostics"][0]["text"] == "base: motor: stalled"
    });

    let open = |number| lidar.advertise::<u8>(format!("/t/{number:02}")).unwrap();
    let _topics = Vec::from_iter((0..30).map(open));
    let _channel = lab.meet().publisher::<u8>("ticks").unwrap();
    let mut terminal = Terminal::open(&lab, "top -i 0.05", 80, 24);
    let parts = [
        "robot r1: 2 nodes, 31 topics; 1 channels",
        "ticks u8",
        "/scan u8 lidar 1 0.0 7",
        "active error",
        "base: custom on motor: stalled",
    ];
    eventually(|| parts.iter().all(|part| terminal.shows(part)));
    terminal.press(&("\t".to_owned() + &"j".repeat(30)));
    eventually(|| terminal.shows("/t/29 u8"));
    terminal.quit("q");
}

/// The launcher runs this same test as its node.
#[test]
fn a_launched_node_starts_with_the_file_s_parameters() {
    if std::env::var_os("IS_THE_NODE").is_some() {
        let base = roplat::init("r1").unwrap().create_node("base").unwrap();
        let parameters = base.parameters();
        parameters.declare(Declaration::new("gain", 1.5)).unwrap();
        parameters
            .declare(Declaration::new("wheel.count", 4).read_only())
            .unwrap();
        println!("declared");
        return roplat::spin().unwrap();
    }
    let lab = Lab::new();
    let (test, name) = (std::env::current_exe().unwrap(), "a_launched_node_starts");
    let file = format!(
        r#"[process.driver]
        command = {test:?}
        args = ["--nocapture", {name:?}]
        env.IS_THE_NODE = 1
        node = "base"
        parameters = {{ gain = 2, wheel.count = 6 }}"#
    );
    fs::write(lab.path("robot.toml"), file).unwrap();
    let mut launcher = lab.start("launch robot.toml");
    while !launcher.line().ends_with("declared") {}
    let values = lab.json("param base");
    assert_eq!(
        [&values[0]["value"], &values[1]["value"]],
        [&json!(2.0), &json!(6)]
    );
    assert_eq!(launcher.interrupt().0, 0);
}
