//! iceoryx2's part in the scenarios: single-threaded ports, one of each, with no history.

use std::fmt::Debug;
use std::mem::MaybeUninit;

use iceoryx2::prelude::*;
use iceoryx2::service::builder::publish_subscribe::Builder;

use super::scenario::{Payload, Scenario, Side, Words, mark, marked, poll};

fn node() -> Node<ipc::Service> {
    set_log_level(LogLevel::Error);
    let mut config = Config::default();
    let directory = std::env::var("ROPLAT_RUNTIME_DIR").expect("a runtime directory");
    config
        .global
        .set_root_path(&Path::new(directory.as_bytes()).expect("a path"));
    // Two nodes that are made at once race to create the directories.
    poll(|| {
        NodeBuilder::new()
            .config(&config)
            .signal_handling_mode(SignalHandlingMode::Disabled)
            .create()
            .ok()
    })
}

fn topic<T: Debug + IceoryxSend + ?Sized>(
    node: &Node<ipc::Service>,
    name: &str,
    depth: usize,
) -> Builder<T, (), ipc::Service> {
    (node
        .service_builder(&name.try_into().expect("a name"))
        .publish_subscribe::<T>())
    .max_publishers(1)
    .max_subscribers(1)
    .history_size(0)
    .subscriber_max_buffer_size(depth)
    .enable_safe_overflow(false)
}

pub fn run<const N: usize>(depth: usize, scenario: Scenario, side: Side, name: &str) {
    let (node, (out, back)) = (node(), side.channels(name));
    let [out_topic, back_topic] = [&out, &back].map(|name| {
        poll(|| {
            topic::<Payload<N>>(&node, name, depth)
                .open_or_create()
                .ok()
        })
    });
    let [out_event, back_event] = [&out, &back].map(|name| {
        poll(|| {
            node.service_builder(&name.as_str().try_into().expect("a name"))
                .event()
                .open_or_create()
                .ok()
        })
    });
    let listener = back_event.listener_builder().create().expect("a listener");
    let subscriber = back_topic
        .subscriber_builder()
        .create()
        .expect("a subscriber");
    poll(|| (out_topic.dynamic_config().number_of_subscribers() == 1).then_some(()));
    let notifier = out_event.notifier_builder().create().expect("a notifier");
    let refusing = out_topic
        .publisher_builder()
        .backpressure_strategy(BackpressureStrategy::DiscardData);
    let publisher = refusing.create().expect("a publisher");

    // A full queue gives no receiver, and the scenario then tries again.
    let send = |number| {
        let mut sample = publisher.loan_uninit().expect("a loan");
        sample.payload_mut().write(Payload::of(number));
        // SAFETY: the payload was just written.
        unsafe { sample.assume_init() }.send().expect("sent") == 1
    };
    let receive = || {
        subscriber
            .receive()
            .expect("connected")
            .map(|sample| sample.number())
    };
    if scenario.waits() {
        let wait = || {
            receive().or_else(|| {
                listener.blocking_wait(|_| {}).expect("an event");
                receive()
            })
        };
        scenario.play(
            side,
            8 * N,
            |number| send(number) && notifier.notify().is_ok(),
            wait,
        );
    } else {
        scenario.play(side, 8 * N, send, receive);
    }
}

pub fn frames(len: usize, side: Side, name: &str) {
    let (node, (out, back)) = (node(), side.channels(name));
    let [out, back] =
        [&out, &back].map(|name| poll(|| topic::<[u8]>(&node, name, 1).open_or_create().ok()));
    let subscriber = back.subscriber_builder().create().expect("a subscriber");
    poll(|| (out.dynamic_config().number_of_subscribers() == 1).then_some(()));
    let publisher = out
        .publisher_builder()
        .initial_max_slice_len(len)
        .create()
        .expect("a publisher");
    let send = |number| {
        let mut sample = publisher.loan_slice_uninit(len).expect("a loan");
        mark(sample.payload_mut(), number, MaybeUninit::new);
        // SAFETY: shared memory starts as zeros, and any byte is valid.
        unsafe { sample.assume_init() }.send().expect("sent") == 1
    };
    Scenario::RoundTrip.play(side, 128, send, || {
        subscriber
            .receive()
            .expect("connected")
            .map(|sample| marked(&sample))
    });
}
