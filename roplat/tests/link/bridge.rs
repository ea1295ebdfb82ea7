//! Channels that continue on another host.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::thread;
use std::time::{Duration, Instant};

use roplat::bridge::{Bridge, Direction, Event, Options};
use roplat::comm::raw::{Kind, Role};
use roplat::comm::{Consumer, Frame, Producer, Status};
use roplat::ipc::Rendezvous;
use roplat::link::{Context, Profile};
use roplat::schema::Schema;
use roplat::{Error, roplat_msg};

use crate::padding::{CLEAN, DIRTY, Loose};
use crate::proxy::Proxy;
use crate::support::*;

const NAME: &str = "arm/data";

/// A writer's host and a reader's, with a link that can be cut.
struct Span {
    near: Rendezvous,
    far: Rendezvous,
    contexts: [Context; 2],
    proxy: Proxy,
    hosts: [Host; 2],
}

impl Span {
    fn new() -> Self {
        let hosts = [Host::new(), Host::new()];
        let listener = hosts[0].open(Profile::Peer, ANY_PORT, "");
        let proxy = Proxy::to(&listener.listening()[0]);
        let dialler = hosts[1].open(Profile::Peer, "", &proxy.endpoint);
        Self {
            near: Rendezvous::in_dir(hosts[0].path()),
            far: Rendezvous::in_dir(hosts[1].path()),
            contexts: [listener, dialler],
            proxy,
            hosts,
        }
    }

    fn sender(&self) -> Bridge {
        Bridge::send(&self.contexts[0], NAME).unwrap()
    }

    fn receiver(&self) -> Bridge {
        Bridge::receive(&self.contexts[1], NAME).unwrap()
    }

    fn bridge(&self) -> [Bridge; 2] {
        [self.sender(), self.receiver()]
    }

    fn ring(&self, capacity: usize) -> (Producer<u64>, Consumer<u64>) {
        let near = self.near.clone().capacity(capacity);
        (
            near.producer(NAME).unwrap(),
            self.far.consumer(NAME).unwrap(),
        )
    }

    fn mend(&self) {
        self.proxy.mend(&self.contexts[0].listening()[0]);
    }

    /// Waits until so many messages have been written to the far channel.
    fn await_arrival(&self, count: u64) {
        until(|| (self.far.info(NAME).unwrap()).is_some_and(|info| info.sent == count));
    }
}

#[track_caller]
fn push(producer: &mut Producer<u64>, numbers: Range<u64>) {
    numbers.for_each(|number| producer.push(number, LONG).unwrap());
}

#[track_caller]
fn pop(consumer: &mut Consumer<u64>, numbers: Range<u64>) {
    numbers.for_each(|number| assert_eq!(consumer.pop(LONG).unwrap(), number));
}

#[track_caller]
fn assert_gone(consumer: &mut Consumer<u64>) {
    let popped = consumer.pop(LONG);
    assert!(matches!(popped, Err(Error::PeerGone { .. })), "{popped:?}");
}

#[track_caller]
fn await_event(half: &Bridge, event: Event) {
    while half.next_event(LONG).expect("the event") != event {}
}

#[track_caller]
fn refusal(half: &Bridge) -> String {
    loop {
        if let Event::Refused(cause) = half.next_event(LONG).expect("a refusal") {
            return cause;
        }
    }
}

#[test]
fn a_ring_of_any_capacity_carries_a_stream_and_then_its_end() {
    let span = Span::new();
    let _bridge = span.bridge();
    let mut consumer = span.far.consumer::<u64>(NAME).unwrap();
    for (capacity, count) in [(1, 40), (7, 300), (1024, 20_000)] {
        let mut producer = span.near.clone().capacity(capacity).producer(NAME).unwrap();
        let producing = thread::spawn(move || push(&mut producer, 0..count));
        pop(&mut consumer, 0..count);
        assert_gone(&mut consumer);
        producing.join().unwrap();
    }
}

#[test]
fn producers_in_quick_succession_are_told_apart() {
    let span = Span::new();
    let _bridge = span.bridge();
    let mut consumer = span.far.consumer::<u64>(NAME).unwrap();
    for run in 0..4 {
        push(&mut span.near.producer(NAME).unwrap(), run * 3..run * 3 + 3);
    }
    for run in 0..4 {
        pop(&mut consumer, run * 3..run * 3 + 3);
        assert_gone(&mut consumer);
    }
}

#[test]
fn a_ring_holds_its_capacity_and_no_more() {
    let span = Span::new();
    let _bridge = span.bridge();
    let (mut producer, mut consumer) = span.ring(5);
    push(&mut producer, 0..5);
    span.await_arrival(5);
    assert!(matches!(producer.wait_ready(SHORT), Err(Error::Timeout)));
    pop(&mut consumer, 0..2);
    until(|| producer.unread() == 3);
    push(&mut producer, 5..7);
    pop(&mut consumer, 2..7);
}

#[test]
fn a_producer_learns_how_the_far_consumer_stands() {
    let span = Span::new();
    let bridge = span.bridge();
    let mut producer = span.near.producer::<u64>(NAME).unwrap();
    await_event(&bridge[0], Event::Connected);
    span.await_arrival(0);
    let early = producer.wait_ready(SHORT);
    assert!(matches!(early, Err(Error::NotReady { .. })), "{early:?}");

    let mut consumer = span.far.consumer(NAME).unwrap();
    push(&mut producer, 0..10);
    span.await_arrival(10);
    pop(&mut consumer, 0..4);
    drop(consumer);
    until(|| producer.status() == Status::PeerGone);
    assert_eq!(producer.unread(), 6);

    let mut successor = span.far.consumer(NAME).unwrap();
    pop(&mut successor, 4..7);
    drop(successor);
    until(|| producer.status() == Status::PeerGone);
    assert_eq!(producer.discard_unread().unwrap(), 3);

    let mut third = span.far.consumer(NAME).unwrap();
    producer.wait_ready(LONG).unwrap();
    push(&mut producer, 10..12);
    pop(&mut third, 10..12);
}

#[test]
fn a_consumer_learns_how_the_far_producer_stands() {
    let span = Span::new();
    let mut consumer = span.far.consumer::<u64>(NAME).unwrap();
    let bridge = span.bridge();
    await_event(&bridge[1], Event::Connected);
    assert!(matches!(consumer.pop(SHORT), Err(Error::NotReady { .. })));
    let producer = span.near.producer::<u64>(NAME).unwrap();
    until(|| consumer.status() == Status::Connected);
    drop(producer);
    assert_gone(&mut consumer);
}

#[test]
fn a_stream_survives_a_link_that_is_cut_again_and_again() {
    const EACH: u64 = 3000;
    let span = Span::new();
    let _bridge = span.bridge();
    let (mut producer, mut consumer) = span.ring(1024);
    let producing = thread::spawn(move || push(&mut producer, 0..5 * EACH));
    for part in 0..5 {
        pop(&mut consumer, part * EACH..(part + 1) * EACH);
        span.proxy.cut();
        span.mend();
    }
    assert_gone(&mut consumer);
    producing.join().unwrap();
}

#[test]
fn what_a_cut_swallows_arrives_later_even_if_its_producer_has_gone() {
    let span = Span::new();
    let bridge = span.bridge();
    let (mut producer, mut consumer) = span.ring(8);
    push(&mut producer, 0..1);
    pop(&mut consumer, 0..1);
    until(|| producer.unread() == 0);

    span.proxy.stall(true);
    push(&mut producer, 1..9);
    bridge
        .iter()
        .for_each(|half| await_event(half, Event::Silent));
    span.proxy.cut();
    span.proxy.stall(false);
    assert!(matches!(producer.wait_ready(SHORT), Err(Error::Timeout)));
    assert!(matches!(consumer.pop(SHORT), Err(Error::Timeout)));
    drop(producer);

    span.mend();
    pop(&mut consumer, 1..9);
    assert_gone(&mut consumer);
    bridge
        .iter()
        .for_each(|half| await_event(half, Event::Connected));
}

#[test]
fn a_stream_survives_the_restart_of_a_router() {
    let (near, far) = (Host::new(), Host::new());
    let (mut router, endpoint) = near.router();
    let proxy = Proxy::to(&endpoint);
    let _bridge = [
        Bridge::send(&near.open(Profile::Auto, "", ""), NAME).unwrap(),
        Bridge::receive(&far.open(Profile::Client, "", &proxy.endpoint), NAME).unwrap(),
    ];
    let mut producer = Rendezvous::in_dir(near.path()).producer(NAME).unwrap();
    let mut consumer = Rendezvous::in_dir(far.path()).consumer(NAME).unwrap();
    let producing = thread::spawn(move || push(&mut producer, 0..9000));
    for part in 0..2 {
        pop(&mut consumer, part * 3000..(part + 1) * 3000);
        drop(router);
        let endpoint;
        (router, endpoint) = near.router();
        proxy.mend(&endpoint);
    }
    pop(&mut consumer, 6000..9000);
    producing.join().unwrap();
}

#[test]
fn a_half_that_gives_up_tells_its_node_and_can_still_resume() {
    let span = Span::new();
    let options = Options {
        give_up_after: Some(Duration::from_secs(2)),
    };
    let open = |side: usize, way| Bridge::open(&span.contexts[side], NAME, way, &options).unwrap();
    let bridge = [open(0, Direction::Send), open(1, Direction::Receive)];
    let (mut producer, mut consumer) = span.ring(8);
    // On a loaded machine the halves may give up, and resume, before the cut too.
    let mut push = |number| until(|| producer.try_push(number).is_ok());
    (0..3).for_each(&mut push);
    span.await_arrival(3);
    span.proxy.cut();
    bridge
        .iter()
        .for_each(|half| await_event(half, Event::GaveUp));
    until(|| producer.status() == Status::PeerGone);
    let mut pop = |number| assert_eq!(eventually(|| consumer.try_pop()), number);
    (0..3).for_each(&mut pop);
    until(|| consumer.status() == Status::PeerGone);

    span.mend();
    until(|| producer.try_push(3).is_ok());
    assert_eq!(eventually(|| consumer.try_pop()), 3);
}

#[test]
fn halves_that_close_hand_over_to_their_successors() {
    let span = Span::new();
    let [sender, receiver] = span.bridge();
    let (mut producer, mut consumer) = span.ring(64);
    push(&mut producer, 0..20);
    span.await_arrival(20);
    drop(sender);
    until(|| producer.status() == Status::PeerGone);
    pop(&mut consumer, 0..20);
    assert_gone(&mut consumer);
    await_event(&receiver, Event::Closed);

    let _sender = span.sender();
    producer.wait_ready(LONG).unwrap();
    push(&mut producer, 20..40);
    span.await_arrival(40);
    drop(receiver);
    until(|| producer.status() == Status::PeerGone);
    let _receiver = span.receiver();
    producer.wait_ready(LONG).unwrap();
    push(&mut producer, 40..60);
    pop(&mut consumer, 20..40);
    assert_gone(&mut consumer);
    pop(&mut consumer, 40..60);
}

#[test]
fn a_message_that_a_dead_receiver_had_only_counted_is_sent_again() {
    /// Where a channel's file has the number of its newest message.
    const HEAD: u64 = 256;
    let span = Span::new();
    let [_sender, receiver] = span.bridge();
    let (mut producer, mut consumer) = span.ring(8);
    push(&mut producer, 0..3);
    span.await_arrival(3);
    span.proxy.cut();
    drop(receiver);
    push(&mut producer, 3..6);
    let path = span.far.info(NAME).unwrap().unwrap().path;
    let file = File::options().write(true).open(path).unwrap();
    file.write_all_at(&4u64.to_ne_bytes(), HEAD).unwrap();

    span.mend();
    let _receiver = span.receiver();
    pop(&mut consumer, 0..3);
    assert_gone(&mut consumer);
    pop(&mut consumer, 3..6);
}

#[test]
fn a_context_that_closes_ends_its_halves_and_the_waits_for_their_events() {
    let span = Span::new();
    let [sender, _receiver] = span.bridge();
    let (mut producer, mut consumer) = span.ring(8);
    push(&mut producer, 0..3);
    span.await_arrival(3);
    let waiting = thread::spawn(move || while sender.next_event(None).is_some() {});
    span.contexts[0].close();
    waiting.join().unwrap();
    assert_eq!(producer.status(), Status::PeerGone);
    pop(&mut consumer, 0..3);
}

#[test]
fn a_sender_that_closes_counts_what_can_no_longer_cross() {
    let span = Span::new();
    let [sender, _receiver] = span.bridge();
    let (mut producer, _consumer) = span.ring(8);
    producer.wait_ready(LONG).unwrap();
    span.proxy.cut();
    push(&mut producer, 0..5);
    drop(producer);
    await_event(&sender, Event::Silent);
    assert!(sender.finish().contains(&Event::Abandoned(5)));
}

#[test]
fn payloads_of_any_size_arrive_whole_across_a_cut() {
    const SIZES: [usize; 8] = [0, 1, 40_000, 3, 1 << 17, 3 << 20, 0, 1 << 20];
    let content = |size: usize| (0..size).map(move |index| (index ^ index >> 9 ^ size) as u16);
    let span = Span::new();
    let _bridge = span.bridge();
    let mut producer = span.near.producer::<Frame<u64, u16>>(NAME).unwrap();
    let mut consumer = span.far.consumer::<Frame<u64, u16>>(NAME).unwrap();
    span.proxy.throttle(Some(20 << 20));
    let producing = thread::spawn(move || {
        for size in SIZES {
            // A larger payload may leave the ring fewer places.
            until(|| producer.loan(size).is_ok());
            let mut frame = producer.loan(size).unwrap();
            frame.header = size as u64;
            (frame.data.iter_mut().zip(content(size))).for_each(|(to, from)| *to = from);
            frame.commit();
        }
    });
    for size in SIZES {
        if size == 3 << 20 {
            until(|| span.proxy.relayed() > 2 << 20);
            span.proxy.cut();
            span.mend();
        }
        consumer.wait(LONG).unwrap();
        let frame = consumer.borrow().unwrap();
        assert_eq!(frame.header, size as u64);
        assert!(frame.data.iter().copied().eq(content(size)));
    }
    producing.join().unwrap();
}

#[test]
fn an_invalid_message_is_skipped_and_counted_by_the_far_consumer() {
    let span = Span::new();
    let _bridge = span.bridge();
    let schema = Schema::of::<bool>();
    let mut writer = span.near.open_writer(NAME, Kind::Ring, &schema).unwrap();
    let mut consumer = span.far.consumer::<bool>(NAME).unwrap();
    for byte in [0, 7, 1] {
        let memory = writer.claim_within(0, Some(LONG)).unwrap();
        // SAFETY: the claim has one byte.
        unsafe {
            memory.write(byte);
            writer.commit().unwrap();
        }
    }
    assert_eq!([(); 2].map(|()| consumer.pop(LONG).unwrap()), [false, true]);
    assert_eq!(consumer.invalid(), 1);
}

#[test]
fn the_bytes_that_belong_to_no_field_cross_as_zeros() {
    for (kind, role) in [
        (Kind::Ring, Role::Consumer),
        (Kind::Latest, Role::Subscriber),
    ] {
        let (span, schema) = (Span::new(), Schema::of::<Loose>());
        let _bridge = span.bridge();
        let mut writer = span.near.open_writer(NAME, kind, &schema).unwrap();
        let mut reader = span.far.open_reader(NAME, role, Some(&schema)).unwrap();
        let memory = writer.claim_within(0, Some(LONG)).unwrap();
        // SAFETY: the claim and the sample each have the bytes of one message.
        let arrived = unsafe {
            memory.cast().write(DIRTY);
            writer.commit().unwrap();
            eventually(|| reader.read()).data.cast::<[u8; 20]>().read()
        };
        assert_eq!(arrived, CLEAN);
    }
}

mod other {
    #[super::roplat_msg]
    #[derive(Clone)]
    #[repr(C)]
    pub struct Command {
        pub speed: i32,
        pub brake: bool,
    }
}

#[track_caller]
fn assert_mismatch<T>(outcome: roplat::Result<T>) {
    match outcome.map(drop) {
        Err(error @ Error::SchemaMismatch { .. }) => {
            assert_mentions(error, &["speed", "f32", "i32"])
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_mismatch_names_its_field_on_both_hosts_whoever_came_first() {
    let span = Span::new();
    let mut producer = span.near.producer::<Command>(NAME).unwrap();
    let mut consumer = span.far.consumer::<other::Command>(NAME).unwrap();
    let bridge = span.bridge();
    for half in &bridge {
        assert_mentions(refusal(half), &["speed"]);
    }
    assert_mismatch(producer.wait_ready(Duration::ZERO));
    assert_mismatch(consumer.pop(Duration::ZERO));

    let span = Span::new();
    let _bridge = span.bridge();
    let mut producer = span.near.producer::<Command>(NAME).unwrap();
    span.await_arrival(0);
    assert_mismatch(span.far.consumer::<other::Command>(NAME));
    until(|| producer.status() == Status::SchemaMismatch);
    assert_mismatch(producer.wait_ready(Duration::ZERO));

    // Both nodes restart with the new type, and the bridge follows.
    drop(producer);
    until(|| span.far.info(NAME).unwrap().is_none());
    let mut consumer = span.far.consumer::<other::Command>(NAME).unwrap();
    until(|| (span.near.info(NAME).unwrap()).is_some_and(|info| info.schema.is_some()));
    assert_mismatch(span.near.producer::<Command>(NAME));
    until(|| consumer.status() == Status::SchemaMismatch);
    assert_mismatch(consumer.pop(Duration::ZERO));
    let mut producer = span.near.producer::<other::Command>(NAME).unwrap();
    let (speed, brake) = (3, false);
    assert!(producer.push(other::Command { speed, brake }, LONG).is_ok());
    assert_eq!(consumer.pop(LONG).unwrap().speed, 3);
}

#[test]
fn a_latest_value_keeps_its_age() {
    let span = Span::new();
    let mut publisher = span.near.publisher::<u64>(NAME).unwrap();
    let before = Instant::now();
    publisher.publish(1);
    let after = Instant::now();
    let bridge = span.bridge();
    await_event(&bridge[0], Event::Connected);
    let mut subscriber = span.far.subscriber::<u64>(NAME).unwrap();
    let mut expect = |value: u64, before: Instant, after: Instant| {
        subscriber.wait_new(LONG).unwrap();
        let least = after.elapsed();
        let latest = subscriber.borrow().unwrap();
        assert_eq!(*latest, value);
        assert!((least..before.elapsed() + LONG / 4).contains(&latest.age()));
    };
    expect(1, before, after);

    span.proxy.cut();
    let before = Instant::now();
    (2..=100).for_each(|value| publisher.publish(value));
    let after = Instant::now();
    await_event(&bridge[1], Event::Silent);
    span.mend();
    expect(100, before, after);
}

#[test]
fn a_latest_value_never_goes_back_and_ends_with_the_last() {
    let span = Span::new();
    let _bridge = span.bridge();
    let mut subscribers = [(); 2].map(|()| span.far.subscriber::<[u64]>(NAME).unwrap());
    let mut publisher = span.near.publisher::<[u64]>(NAME).unwrap();
    until(|| publisher.status() == Status::Connected);
    span.proxy.throttle(Some(1 << 20));
    let publishing = thread::spawn(move || {
        for value in 1..=20_000 {
            let mut values = publisher.loan(1 + value as usize % 500).unwrap();
            values.fill(value);
            values.commit();
        }
    });
    for subscriber in &mut subscribers {
        let mut last = 0;
        while let Ok(values) = subscriber.wait_new(LONG) {
            assert!(values[0] > last && values.len() == 1 + values[0] as usize % 500);
            last = values[values.len() - 1];
        }
        assert_eq!((last, subscriber.status()), (20_000, Status::PeerGone));
    }
    publishing.join().unwrap();
}

#[test]
fn a_value_that_nobody_reads_does_not_travel() {
    let span = Span::new();
    let _bridge = span.bridge();
    let mut publisher = span.near.publisher::<u64>(NAME).unwrap();
    publisher.publish(1);
    span.await_arrival(0);
    assert_eq!(publisher.status(), Status::NotReady);
    let mut subscriber = span.far.subscriber::<u64>(NAME).unwrap();
    assert_eq!(*subscriber.wait_new(LONG).unwrap(), 1);
    drop(subscriber);
    until(|| publisher.status() == Status::NotReady);
}

#[test]
fn a_taken_place_and_a_third_half_are_reported() {
    let span = Span::new();
    let (mut producer, mut consumer) = span.ring(8);
    let squatter = span.far.producer::<u64>(NAME).unwrap();
    let bridge = span.bridge();
    assert_mentions(refusal(&bridge[1]), &["already has a producer"]);
    assert_eq!(producer.status(), Status::NotReady);
    drop(squatter);
    assert_gone(&mut consumer);
    push(&mut producer, 0..3);
    pop(&mut consumer, 0..3);

    let elsewhere = Host::new();
    let context = elsewhere.open(Profile::Peer, "", &span.proxy.endpoint);
    let third = Bridge::receive(&context, NAME).unwrap();
    // Either receiver may be the one that is left out, if the first was silent for a moment.
    let is_refusal = |event: Event| event.to_string().contains("third half");
    until(|| {
        [&third, &bridge[1]]
            .iter()
            .any(|half| half.next_event(Duration::ZERO).is_some_and(is_refusal))
    });
    drop(third);
    let beside = span.hosts[0].open(Profile::Peer, "", &span.proxy.endpoint);
    let looped = Bridge::receive(&beside, NAME).unwrap();
    assert_mentions(refusal(&looped), &["one runtime directory"]);
}
