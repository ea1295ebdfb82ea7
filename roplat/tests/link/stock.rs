//! A stock zenoh program with Google's protobuf runtime. `make` installs both.

use std::fs;
use std::process::Command;

use roplat::link::{Codec, LivelinessEvent};
use roplat::msgs::node::v1::NodeHeartbeat;
use roplat::msgs::parameter::v1::SetParameterRequest;
use roplat::node::Declaration;

use crate::actors::Actor;
use crate::support::*;

#[test]
fn a_stock_zenoh_client_takes_part_in_everything() {
    let (host, schemas) = (Host::new(), tempfile::tempdir().unwrap());
    let (_router, endpoint) = host.router();
    let node = host.node("robot");
    node.parameters()
        .declare(Declaration::new("gain", 1.0).range(0..=10))
        .unwrap();
    let _token = node.announce_liveliness().unwrap();
    let _service = node
        .create_service("/shout", |text: &String| text.to_uppercase())
        .unwrap();
    let (publisher, mut subscriber) = (
        node.advertise::<String>("/out").unwrap(),
        node.subscriber::<String>("/in/*").unwrap(),
    );
    let (callback, tokens) = recorder::<LivelinessEvent>();
    let _watcher = node.watch_liveliness("/nodes/stock", callback).unwrap();
    await_declarations(&node, &Host::new().client("probe", &endpoint));
    // The script has no generated code: it builds its classes from what endpoints announce.
    fs::write(
        schemas.path().join("node"),
        NodeHeartbeat::message_type().schema,
    )
    .unwrap();
    fs::write(
        schemas.path().join("parameter"),
        SetParameterRequest::message_type().schema,
    )
    .unwrap();

    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/link/stock_zenoh.py");
    let python = concat!(env!("CARGO_MANIFEST_DIR"), "/../.venv/bin/python");
    let stock = Actor::start(
        Command::new(python)
            .args(["-u", script, &endpoint])
            .arg(schemas.path()),
    );
    assert_eq!(stock.hear(), "token openember/r1/lab/nodes/robot");
    assert_eq!(stock.hear(), "reply QUIET");
    assert_eq!(stock.hear(), "heartbeat of robot in r1/lab, health 1");
    assert_eq!(stock.hear(), "set 2.5: code 0 for ticket-1");
    assert_eq!(stock.hear(), "set 99.0: code 1 for ticket-1");
    assert_eq!(node.parameters().get::<f64>("gain").unwrap(), 2.5);

    let (text, info) = subscriber.recv_sample(LONG).unwrap();
    assert_eq!(
        (&*text, info.topic(), info.sender(), info.sequence()),
        ("hello", "/in/x", None, None)
    );
    assert!(next(&tokens).alive);
    let client = node.create_client::<String, String>("/reverse").unwrap();
    assert_eq!(client.call(String::from("abc"), LONG).unwrap(), "cba");
    assert_mentions(
        client.call(String::new(), LONG).unwrap_err(),
        &["failed: nothing to reverse"],
    );
    publisher.wait_for_subscribers(1, LONG).unwrap();
    publisher.publish(String::from("bare")).unwrap();
    assert_eq!(stock.last_words(), ["sample openember/r1/lab/out b'bare'"]);
    assert!(!next(&tokens).alive);
}
