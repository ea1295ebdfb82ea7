//! What nodes find wrong, and how they tell.

use std::thread;
use std::time::{Duration, Instant};

use roplat::link::{Diagnostic, DiagnosticKind, Level};
use roplat::msgs::common::v1::HealthState;
use roplat::msgs::diagnostics::v1::{DiagnosticArray, DiagnosticLevel};
use roplat::msgs::node::v1::NodeHeartbeat;

use crate::support::*;

on_both_routes! {
    another_type_on_a_topic_is_dropped_and_named,
    bytes_that_do_not_parse_are_dropped_and_rate_limited,
    a_diagnostic_is_published_and_shows_in_the_heartbeat,
    two_nodes_of_one_name_are_reported,
    a_reader_that_stands_still_is_told_what_it_lost,
}

fn another_type_on_a_topic_is_dropped_and_named(Pair { a, b, .. }: &Pair) {
    mod other {
        #[roplat::roplat_msg]
        #[derive(Clone)]
        #[repr(C)]
        pub struct Command(pub u64);
    }

    let (subscription, received) = collect::<Command>(b, "/mixed/*");
    let (_tool, everything) = collect::<Vec<u8>>(b, "/mixed/*");
    await_declarations(b, a);
    a.advertise::<String>("/mixed/text")
        .unwrap()
        .publish(String::from("12345678"))
        .unwrap();
    a.advertise::<other::Command>("/mixed/layout")
        .unwrap()
        .publish(other::Command(0))
        .unwrap();
    let right = Command {
        speed: 1.0,
        brake: false,
    };
    a.advertise::<Command>("/mixed/text")
        .unwrap()
        .publish(right)
        .unwrap();
    assert_eq!(next(&received), right);
    assert_mentions(
        diagnostic(b, DiagnosticKind::TypeMismatch, "/mixed/text"),
        &["8 bytes", "node a", "expected Command, got string"],
    );
    assert_mentions(
        diagnostic(b, DiagnosticKind::TypeMismatch, "/mixed/layout"),
        &["another layout"],
    );
    assert_eq!(
        (subscription.statistics().invalid, received.try_recv().ok()),
        (2, None)
    );
    (0..3).for_each(|_| assert_eq!(next(&everything).len(), 8));
}

fn bytes_that_do_not_parse_are_dropped_and_rate_limited(Pair { a, b, .. }: &Pair) {
    let (callback, told) = recorder::<Diagnostic>();
    let _watcher = b.watch_diagnostics(callback).unwrap();
    let (subscription, beats) = collect::<NodeHeartbeat>(b, "/garbage");
    let (_commands, commands) = collect::<Command>(b, "/flags");
    await_declarations(b, a);
    let (publisher, start) = (a.advertise::<Vec<u8>>("/garbage").unwrap(), Instant::now());
    (0..500).for_each(|_| _ = publisher.publish(vec![255; 3]).unwrap());
    publisher.publish(Vec::new()).unwrap();
    assert_eq!(
        (next(&beats), subscription.statistics().invalid),
        (NodeHeartbeat::default(), 500)
    );
    let first = next(&told);
    assert_eq!(
        (first.kind, first.level, &*first.subject),
        (DiagnosticKind::ParseFailure, Level::Error, "/garbage")
    );
    assert_mentions(first, &["3 bytes", "openember.msgs.node.v1.NodeHeartbeat"]);
    assert!(told.try_iter().count() as u64 <= start.elapsed().as_secs());
    assert_eq!(
        diagnostic(b, DiagnosticKind::ParseFailure, "/garbage").count,
        500
    );

    a.advertise::<Vec<u8>>("/flags")
        .unwrap()
        .publish(vec![0, 0, 0, 0, 2, 0, 0, 0])
        .unwrap();
    assert_mentions(
        diagnostic(b, DiagnosticKind::ParseFailure, "/flags"),
        &["a bool is 2"],
    );
    assert!(commands.try_recv().is_err());
}

fn a_diagnostic_is_published_and_shows_in_the_heartbeat(Pair { a, b, .. }: &Pair) {
    let (_diagnostics, arrays) = collect::<DiagnosticArray>(b, "/diagnostics/a");
    let mut beats = b.subscriber::<NodeHeartbeat>("/nodes/a/heartbeat").unwrap();
    assert_eq!(beats.recv(LONG).unwrap().health(), HealthState::Ok);
    let status = eventually(|| {
        a.report(Level::Error, "battery", "3 % left\x1b[2J");
        arrays.try_recv().ok()?.status.pop()
    });
    assert_eq!(
        (&*status.name, &*status.node_name, &*status.message),
        ("battery", "a", "3 % left?[2J")
    );
    assert_eq!(status.level(), DiagnosticLevel::Error);
    let mut next_with = |health| {
        std::iter::repeat_with(|| beats.recv(LONG).unwrap())
            .take(60)
            .find(|beat| beat.health() == health)
            .unwrap()
    };
    let ill = next_with(HealthState::Error);
    assert!(ill.error_count > 0 && ill.status_message.contains("battery"));
    a.report(Level::Ok, "battery", "charged");
    assert_eq!(next_with(HealthState::Ok).status_message, "");
}

fn two_nodes_of_one_name_are_reported(Pair { a, b, .. }: &Pair) {
    let twin = b.context().create_node("a").unwrap();
    for node in [a, &twin] {
        assert_mentions(
            diagnostic(node, DiagnosticKind::DuplicateNode, "a"),
            &[&a.instance_id(), &twin.instance_id()],
        );
    }
    let registry = b.registry().unwrap();
    until(|| {
        registry
            .nodes()
            .iter()
            .filter(|node| node.name == "a")
            .count()
            == 2
    });
}

fn a_reader_that_stands_still_is_told_what_it_lost(Pair { a, b, .. }: &Pair) {
    let mut subscriber = b.subscriber::<u64>("/full").unwrap();
    let publisher = a.advertise::<u64>("/full").unwrap();
    publisher.wait_for_subscribers(1, LONG).unwrap();
    publisher.publish(0).unwrap();
    assert_eq!(subscriber.recv(LONG).unwrap(), 0);
    (1..5000).for_each(|number| _ = publisher.publish(number).unwrap());
    until(|| {
        b.context().connection() == roplat::link::Connection::Local
            || subscriber.statistics().lost > 0
    });
    while subscriber.recv(LONG).unwrap() != 4999 {}
    assert_eq!(
        subscriber.statistics().received + subscriber.statistics().lost,
        5000
    );
    assert_mentions(
        diagnostic(b, DiagnosticKind::MessagesLost, "/full"),
        &["node a"],
    );
}

#[test]
fn a_subscriber_that_slows_a_publisher_is_named() {
    let Pair { a, b, .. } = &Pair::local();
    let _slow = b
        .subscribe("/heavy", |_: &u64| thread::sleep(Duration::from_millis(1)))
        .unwrap();
    let publisher = a.advertise::<u64>("/heavy").unwrap();
    let named = eventually(|| {
        (0..100).for_each(|number| _ = publisher.publish(number).unwrap());
        a.diagnostics()
            .pop()
            .filter(|found| found.message.contains("held the publisher up"))
    });
    assert_eq!(
        (named.kind, &*named.subject),
        (DiagnosticKind::SlowSubscriber, "/heavy")
    );
    assert_mentions(named, &["node b"]);
}

#[test]
fn a_callback_that_does_not_return_shows_in_the_heartbeat() {
    let Pair { a, b, .. } = &Pair::local();
    let (release, released) = std::sync::mpsc::channel::<()>();
    let _stuck = a
        .subscribe("/stuck", move |_: &u8| _ = released.recv())
        .unwrap();
    let (_idle, _release) = (a.subscribe("/idle", |_: &u8| {}).unwrap(), release);
    b.advertise::<u8>("/stuck").unwrap().publish(0).unwrap();
    let beats = b.subscriber::<NodeHeartbeat>("/nodes/a/heartbeat").unwrap();
    let ill = beats
        .take(60)
        .find(|beat| beat.health() == HealthState::Warning);
    assert_mentions(ill.unwrap().status_message, &["callback_stuck on /stuck"]);
    assert_eq!(a.diagnostics().len(), 1);
}
