//! Link's endpoints in a system.

use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use roplat::link::{DiagnosticKind, Publisher, Subscriber};

use crate::support::*;

on_both_routes!(
    a_subscriber_is_a_rhythm_and_a_publisher_a_sink,
    a_timer_domain_sees_commands_go_stale
);

#[roplat::system]
async fn doubler(input: Subscriber<u32>, output: Publisher<u32>) {
    input >> {
        (|number: u32| number * 2) >> output;
    };
}

fn a_subscriber_is_a_rhythm_and_a_publisher_a_sink(Pair { a, b, .. }: &Pair) {
    let (_subscription, results) = collect::<u32>(b, "/out");
    let (input, output) = (a.subscriber("/in").unwrap(), a.advertise("/out").unwrap());
    let numbers = b.advertise::<u32>("/in").unwrap();
    [&numbers, &output]
        .iter()
        .for_each(|publisher| publisher.wait_for_subscribers(1, LONG).unwrap());
    let system = doubler(input, output);
    let stop = system.stop_handle();
    let sender = thread::spawn(move || {
        (0..100).for_each(|number| _ = numbers.publish(number).unwrap());
        let results: Vec<_> = (0..100).map(|_| next(&results)).collect();
        stop.stop();
        results
    });
    roplat::block_on(system).unwrap();
    assert_eq!(
        sender.join().unwrap(),
        (0..100).map(|number| number * 2).collect::<Vec<_>>()
    );
}

#[roplat::system]
async fn dead_man(commands: Subscriber<u32>, seen: Sender<Option<u32>>) {
    let mut last = Some(0);
    let on_change = move |command: Option<u32>| {
        if std::mem::replace(&mut last, command) != command {
            seen.send(command).unwrap();
        }
    };
    timer_200hz >> {
        latest(commands).max_age(Duration::from_secs(1)) >> on_change;
    };
}

fn a_timer_domain_sees_commands_go_stale(Pair { a, b, .. }: &Pair) {
    let (seen, changes) = mpsc::channel();
    let system = dead_man(a.subscriber("/command").unwrap(), seen);
    let (stop, commands) = (
        system.stop_handle(),
        b.advertise::<u32>("/command").unwrap(),
    );
    let operator = thread::spawn(move || {
        let before = next(&changes);
        let during = eventually(|| {
            commands
                .publish(7)
                .map(|_| changes.try_recv().ok())
                .unwrap()
        });
        let after = next(&changes);
        stop.stop();
        [before, during, after]
    });
    roplat::block_on(system).unwrap();
    assert_eq!(operator.join().unwrap(), [None, Some(7), None]);
}

#[roplat::system]
async fn flood(output: Publisher<u32>) {
    let source = || 1u32;
    count(3000) >> {
        source >> output;
    };
}

#[test]
fn a_sink_passes_a_full_subscriber_over_and_does_not_wait() {
    let Pair { a, b, .. } = &Pair::local();
    let mut full = b.subscriber::<u32>("/flood").unwrap();
    roplat::block_on(flood(a.advertise("/flood").unwrap())).unwrap();
    assert_mentions(
        diagnostic(a, DiagnosticKind::SlowSubscriber, "/flood"),
        &["passed over"],
    );
    while full.try_recv().is_some() {}
    assert_eq!(full.statistics().received + full.statistics().lost, 3000);
}
