//! From another host, through a router, and with stock zenoh programs.

use std::net::TcpListener;
use std::process::Command;

use roplat::link::{Context, Profile, Topic};
use roplat::msgs::common::v1::Metric;
use roplat::node::Declaration;
use serde_json::Value;

use super::{METRIC_JSON, feed, metric};
use crate::inspecting::{expect, findings};
use crate::lab::{Lab, Order, PATIENCE, ROPLAT, Run, eventually, order};
use crate::recording::{FORMAT_1, counts, listed};

fn router(lab: &Lab) -> (Context, String) {
    let mut options = lab.options("router", "");
    (options.link.profile, options.link.listen) = (Profile::Router, "tcp/127.0.0.1:0".into());
    let router = Context::new(options).unwrap();
    let endpoint = router.listening().remove(0);
    (router, endpoint)
}

fn dial(lab: &Lab, profile: &str, endpoint: &str, line: &str) -> Run {
    let variables = [
        ("ROPLAT_LINK_PROFILE", profile),
        ("ROPLAT_LINK_CONNECT", endpoint),
    ];
    lab.spawn(Command::new(ROPLAT).args(line.split(' ')).envs(variables))
}

#[test]
fn every_tool_works_from_another_host() {
    let robot = Lab::new();
    let (_router, endpoint) = router(&robot);
    let node = robot.node_of("r1", "lab", "base");
    node.context().wait_connected(PATIENCE).unwrap();
    node.parameters()
        .declare(Declaration::new("gain", 1.5))
        .unwrap();
    let power = node
        .advertise::<Metric>(Topic::new("/power").latched())
        .unwrap();
    let orders = node.advertise::<Order>("/orders").unwrap();
    let mut say = node.subscriber::<String>("/say").unwrap();
    let _length = node
        .create_service("/length", |text: &String| text.len() as u64)
        .unwrap();
    power.publish(metric()).unwrap();
    let order_one = || _ = orders.publish(order()).unwrap();

    for profile in ["auto", "client"] {
        let laptop = Lab::new();
        let start = |line| dial(&laptop, profile, &endpoint, line);
        let run = |line| feed(start(line), order_one);
        assert!(run("list").contains("/length"), "{profile}");
        assert_eq!(run("echo /power -n 1 --json").trim(), METRIC_JSON);
        assert!(run("info /orders").contains("steps: [Step; 2]"));
        assert_eq!(run("call /length four"), "4\n");
        assert!(run("param base gain=2").contains("2.0"));
        assert!(run("nodes -t 60").contains("active"));
        assert!(run("doctor").contains(&format!("{endpoint} answers")));
        run("pub /say hello");
        assert_eq!(say.recv(PATIENCE).unwrap(), "hello");
        let sample: Value = serde_json::from_str(&run("top --json -n 1 -i 0.5")).unwrap();
        assert!(sample["topics"][0]["hz"].as_f64().unwrap() > 0.0);

        let mut recorder = start("record --json -o r.mcap /ord*");
        recorder.await_note("recording to");
        eventually(|| {
            order_one();
            listed(&laptop, "messages") > 0
        });
        assert_eq!(counts(recorder)[0]["name"], "/orders");
        assert!(
            start("play r.mcap")
                .finish()
                .2
                .contains("node base writes '/orders'")
        );
        let mut replayed = node.subscriber::<Order>("/replayed").unwrap();
        run("play r.mcap -m /orders=/replayed --wait --rate inf");
        assert_eq!(replayed.recv(PATIENCE).unwrap(), order());
    }
}

#[test]
fn a_tool_dials_with_mutual_tls_and_never_listens_in_the_robot_s_place() {
    let (robot, laptop) = (Lab::new(), Lab::new());
    let common = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj";
    for own in [
        "/CN=home -keyout ca.key -out ca.pem",
        "/CN=robot -CA ca.pem -CAkey ca.key -keyout own.key -out own.pem \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
    ] {
        let arguments = common.split(' ').chain(own.split(' '));
        assert_eq!(
            laptop
                .spawn(Command::new("openssl").args(arguments))
                .finish()
                .0,
            0
        );
    }
    let [ca, own, key] =
        ["ca.pem", "own.pem", "own.key"].map(|it| laptop.path(it).display().to_string());
    let tls = format!("--ca {ca} --certificate {own} --key {key}");
    let mut router = robot.start(&format!("router --listen tls/127.0.0.1:0 --mutual {tls}"));
    let endpoint = router.line().replace("listening on ", "");
    let node = robot.node("base");
    let _say = node.advertise::<String>("/say").unwrap();
    let list =
        |options: &str| dial(&laptop, "client", &endpoint, &format!("list {options}")).finish();
    eventually(|| list(&tls).1.contains("/say"));
    assert!(list(&format!("--ca {ca}")).2.contains("does not answer"));

    let variables = [
        ("ROPLAT_LINK_PROFILE", "router"),
        ("ROPLAT_LINK_LISTEN", &endpoint),
    ];
    let (_, out, notes) = robot
        .spawn(Command::new(ROPLAT).arg("list").envs(variables))
        .finish();
    assert!(out.contains("/say") && notes.is_empty(), "{notes}");
}

#[test]
fn a_router_that_does_not_answer_is_reported_and_stops_a_replay() {
    let lab = Lab::new();
    // The port stays ours, and nothing on it speaks zenoh.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("tcp/{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    std::fs::write(lab.path("r.mcap"), FORMAT_1).unwrap();
    let lines = [
        "doctor --json",
        "list",
        "play r.mcap -m scan=/scan --robot r1",
    ];
    let [doctor, list, play] = lines.map(|line| dial(&lab, "auto", &endpoint, line));
    let (status, found) = findings(doctor);
    assert_eq!(status, 1);
    expect(&found, "problem router", &endpoint);
    assert!(list.finish().2.contains("does not answer"));
    let (status, _, notes) = play.finish();
    assert!(
        status == 1 && notes.contains("could not be told from none"),
        "{notes}"
    );
}

#[test]
fn a_stock_program_s_messages_are_read_as_well_as_can_be() {
    let lab = Lab::new();
    let (_router, endpoint) = router(&lab);
    let node = lab.node("robot");
    let _typed = node.subscriber::<Metric>("/power").unwrap();
    let _stock = lab.public(&format!(
        "stock {endpoint} text=6869 binary=00ff power=0a0176"
    ));
    let echo = |name| lab.run(&format!("echo {name} -n 1 -t 60")).1;
    assert_eq!(echo("/text"), "\"hi\"\n");
    assert_eq!(echo("/binary"), "[0, 255]\n");
    assert!(echo("/power").starts_with(r#"{name: "v", value: 0.0"#));
    assert_eq!(
        lab.run("call /reverse abc --type string -t 60").1,
        "\"cba\"\n"
    );

    let recorder = crate::recording::record(&lab, "r.mcap /text");
    eventually(|| listed(&lab, "messages") > 0);
    counts(recorder);
    let mut copy = node.subscriber::<String>("/copy").unwrap();
    lab.json("play r.mcap -m /text=/copy --rate inf");
    assert_eq!(copy.recv(PATIENCE).unwrap(), "hi");
}
