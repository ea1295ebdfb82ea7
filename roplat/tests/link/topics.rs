//! What topics do, on either route.

use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use roplat::link::{
    Codec, Connection, DiagnosticKind, Encoding, MAX_MESSAGE, MessageType, ParseError, Role, Topic,
};
use roplat::msgs::node::v1::NodeHeartbeat;
use roplat::{Error, block_on};

use crate::support::*;

on_both_routes! {
    each_kind_of_payload_arrives,
    payloads_of_any_size_arrive_exactly,
    wildcards_gather_many_publishers_for_many_subscribers,
    a_sample_tells_its_sender_number_and_time,
    a_late_subscriber_gets_only_what_follows,
    a_latched_message_reaches_each_joiner_once,
    keep_last_on_either_side_gives_the_newest,
    a_message_past_its_lifespan_is_dropped,
    a_silence_past_the_deadline_is_reported_once,
    a_loan_is_sent_only_by_commit,
    async_receives_lose_nothing_when_cancelled,
    closing_a_publisher_flushes_it,
    endpoints_announce_their_types_and_schemas,
}

fn round_trip<T: Codec + PartialEq + std::fmt::Debug>(
    Pair { a, b, .. }: &Pair,
    topic: &str,
    message: T,
) {
    let mut subscriber = b.subscriber::<T>(topic).unwrap();
    let publisher = a.advertise::<T>(topic).unwrap();
    publisher.wait_for_subscribers(1, LONG).unwrap();
    assert!(publisher.publish(&message).unwrap().is_complete());
    assert!(
        subscriber.recv(LONG).unwrap() == message,
        "{topic} has changed it"
    );
}

fn each_kind_of_payload_arrives(pair: &Pair) {
    #[derive(Debug, PartialEq)]
    struct Digit(u8);

    impl Codec for Digit {
        fn message_type() -> MessageType {
            MessageType::new(Encoding::Custom, "Digit", &[])
        }

        fn size(&self) -> usize {
            1
        }

        fn write(&self, bytes: &mut [u8]) {
            bytes[0] = b'0' + self.0;
        }

        fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
            Ok(Self(str::from_utf8(bytes)?.parse()?))
        }
    }

    round_trip(pair, "/text", String::from("机器人"));
    round_trip(pair, "/bytes", vec![0, 255]);
    round_trip(
        pair,
        "/transparent",
        Command {
            speed: 1.5,
            brake: true,
        },
    );
    round_trip(
        pair,
        "/protobuf",
        NodeHeartbeat {
            node_name: "a".into(),
            ..Default::default()
        },
    );
    round_trip(pair, "/empty", NodeHeartbeat::default());
    round_trip(pair, "/custom", Digit(7));
}

fn payloads_of_any_size_arrive_exactly(Pair { a, b, .. }: &Pair) {
    let (_subscription, received) = collect::<Vec<u8>>(b, "/sizes");
    let mut publisher = a.advertise::<Vec<u8>>("/sizes").unwrap();
    publisher.wait_for_subscribers(1, LONG).unwrap();
    for size in [0, 1, 248, 249, 64 << 10, 8 << 20, 3] {
        let payload: Vec<u8> = (0..251).collect::<Vec<u8>>().repeat(size / 251 + 1)[..size].into();
        publisher.publish(&payload).unwrap();
        assert!(next(&received) == payload, "{size} bytes have changed");
    }
    assert!(matches!(
        publisher.loan_bytes(MAX_MESSAGE + 1),
        Err(Error::TooLarge {
            limit: MAX_MESSAGE,
            ..
        })
    ));
}

fn wildcards_gather_many_publishers_for_many_subscribers(Pair { a, b, .. }: &Pair) {
    let mut subscribers = ["/arm/*/state", "/arm/**/**", "/arm/left/state"]
        .map(|name| b.subscriber::<u32>(name).unwrap());
    let topics = [
        "/arm/left/state",
        "/arm/left/state",
        "/arm/right/state",
        "/arm/left/hand/state",
    ];
    let stray = a.advertise::<u32>("/leg/left/state").unwrap();
    stray.publish(99).unwrap();
    await_declarations(b, a);
    for (number, topic) in (0..).zip(topics) {
        a.advertise::<u32>(topic).unwrap().publish(number).unwrap();
    }
    for (subscriber, expected) in subscribers.iter_mut().zip([3, 4, 2]) {
        let mut numbers: Vec<_> = (0..expected)
            .map(|_| subscriber.recv(LONG).unwrap())
            .collect();
        numbers.sort();
        assert_eq!(numbers, (0..expected).collect::<Vec<_>>());
        assert!(matches!(subscriber.recv(SHORT), Err(Error::Timeout)));
    }
    assert_eq!(stray.subscribers(), 0);
    assert!(matches!(
        stray.wait_for_subscribers(1, SHORT),
        Err(Error::Timeout)
    ));
}

fn a_sample_tells_its_sender_number_and_time(Pair { a, b, .. }: &Pair) {
    let mut subscriber = b.subscriber::<String>("/info/*").unwrap();
    let publisher = a.advertise::<String>("/info/x").unwrap();
    publisher.wait_for_subscribers(1, LONG).unwrap();
    for sequence in 1..=3 {
        let before = SystemTime::now() - Duration::from_secs(5);
        publisher.publish(String::new()).unwrap();
        subscriber.wait(LONG).unwrap();
        assert_eq!(subscriber.backlog(), 1);
        let (_, info) = match sequence {
            1 => subscriber.recv_sample(LONG).unwrap(),
            2 => subscriber.try_recv_sample().unwrap(),
            _ => block_on(subscriber.recv_sample_async()).unwrap(),
        };
        assert_eq!(
            (info.topic(), info.sender(), info.sequence()),
            ("/info/x", Some("a"), Some(sequence))
        );
        assert_eq!(info.type_name(), Some("string"));
        assert!((before..=SystemTime::now()).contains(&info.publish_time().unwrap()));
    }
}

fn a_late_subscriber_gets_only_what_follows(Pair { a, b, .. }: &Pair) {
    let publisher = a.advertise::<u32>("/late").unwrap();
    (0..5).for_each(|number| _ = publisher.publish(number).unwrap());
    let mut subscriber = b.subscriber::<u32>("/late").unwrap();
    publisher.wait_for_subscribers(1, LONG).unwrap();
    publisher.publish(5).unwrap();
    assert_eq!(
        (subscriber.recv(LONG).unwrap(), subscriber.statistics().lost),
        (5, 0)
    );
    drop(subscriber);
    until(|| publisher.subscribers() == 0);
}

fn a_latched_message_reaches_each_joiner_once(Pair { a, b, .. }: &Pair) {
    for round in 0..10 {
        let topic = &format!("/map/{round}");
        let mut joiners = vec![collect::<u32>(b, topic)];
        let publisher = a.advertise::<u32>(Topic::new(topic).latched()).unwrap();
        thread::scope(|scope| {
            let during = scope.spawn(|| [(); 4].map(|()| collect::<u32>(b, topic)));
            thread::sleep(Duration::from_micros(300) * round);
            publisher.publish(round).unwrap();
            joiners.extend(during.join().unwrap());
        });
        joiners
            .iter()
            .for_each(|(_, received)| assert_eq!(next(received), round));
        joiners.push(collect(b, "/map/*"));
        assert_eq!(next(&joiners[5].1), round);
        assert_quiet(&joiners[5].1);
        joiners
            .iter()
            .for_each(|(subscription, _)| assert_eq!(subscription.statistics().received, 1));
    }
}

fn keep_last_on_either_side_gives_the_newest(Pair { a, b, .. }: &Pair) {
    let (plain, newest) = (Topic::new, |name| Topic::new(name).keep_last(3));
    for (sending, receiving) in [
        (newest("/one"), plain("/one")),
        (plain("/two"), newest("/two")),
    ] {
        let mut subscriber = b.subscriber::<u64>(receiving).unwrap();
        let publisher = a.advertise::<u64>(sending).unwrap();
        publisher.wait_for_subscribers(1, LONG).unwrap();
        publisher.publish(0).unwrap();
        assert_eq!(subscriber.recv(LONG).unwrap(), 0);
        (1..=500).for_each(|number| assert!(publisher.publish(number).unwrap().is_complete()));
        // Messages from another host take their time, and are counted as they are pushed out.
        until(|| {
            b.context().connection() == Connection::Local
                || subscriber.statistics().lost + subscriber.raw().backlog() as u64 == 500
        });
        assert_eq!(
            subscriber.by_ref().take(3).collect::<Vec<_>>(),
            [498, 499, 500]
        );
        assert_eq!(subscriber.statistics().lost, 497);
    }
    assert!(b.diagnostics().is_empty());
}

fn a_message_past_its_lifespan_is_dropped(Pair { a, b, .. }: &Pair) {
    let lifespan = Duration::from_millis(500);
    let (plain, brief) = (Topic::new, |name| Topic::new(name).lifespan(lifespan));
    for (sending, receiving) in [
        (brief("/one"), plain("/one")),
        (plain("/two"), brief("/two")),
    ] {
        let mut subscriber = b.subscriber::<u32>(receiving).unwrap();
        let publisher = a.advertise::<u32>(sending).unwrap();
        publisher.wait_for_subscribers(1, LONG).unwrap();
        publisher.publish(1).unwrap();
        thread::sleep(lifespan);
        let fresh = eventually(|| publisher.publish(2).map(|_| subscriber.try_recv()).unwrap());
        assert_eq!(fresh, 2);
        assert!(subscriber.statistics().expired >= 1);
    }
    diagnostic(b, DiagnosticKind::MessagesExpired, "/two");
}

fn a_silence_past_the_deadline_is_reported_once(Pair { a, b, .. }: &Pair) {
    let publisher = a.advertise::<u32>("/pulse").unwrap();
    let (subscription, received) =
        collect::<u32>(b, Topic::new("/pulse").deadline(Duration::from_millis(20)));
    assert_mentions(
        diagnostic(b, DiagnosticKind::DeadlineMissed, "/pulse"),
        &["20ms"],
    );
    assert_quiet(&received);
    assert_eq!(subscription.statistics().deadlines_missed, 1);
    publisher.wait_for_subscribers(1, LONG).unwrap();
    publisher.publish(1).unwrap();
    until(|| subscription.statistics().deadlines_missed == 2);
}

fn a_loan_is_sent_only_by_commit(Pair { a, b, .. }: &Pair) {
    type Frame = [u64; 1 << 19];
    let mut frames = b.subscriber::<Frame>("/frames").unwrap();
    let mut publisher = a.advertise::<Frame>("/frames").unwrap();
    publisher.wait_for_subscribers(1, LONG).unwrap();
    publisher.loan().unwrap()[0] = 1;
    let mut loan = publisher.loan().unwrap();
    (loan[0], loan[(1 << 19) - 1]) = (2, 3);
    loan.commit().unwrap();
    let ends = frames.recv_in_place(LONG, |frame, info| {
        (frame[0], frame[(1 << 19) - 1], info.sequence())
    });
    assert_eq!(ends.unwrap(), (2, 3, Some(1)));
}

fn async_receives_lose_nothing_when_cancelled(Pair { a, b, .. }: &Pair) {
    let mut subscriber = b.subscriber::<u32>("/async").unwrap();
    let publisher = a.advertise::<u32>("/async").unwrap();
    publisher.wait_for_subscribers(1, LONG).unwrap();
    let sender = thread::spawn(move || {
        for number in 0..200 {
            publisher.publish(number).unwrap();
            thread::sleep(Duration::from_micros(u64::from(number % 7) * 400));
        }
    });
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .unwrap();
    let (mut expected, start) = (0, Instant::now());
    while expected < 199 && start.elapsed() < LONG {
        let hasty =
            async { tokio::time::timeout(Duration::from_millis(1), subscriber.recv_async()).await };
        if let Ok(number) = runtime.block_on(hasty) {
            assert_eq!(number.unwrap(), expected);
            expected += 1;
        }
    }
    assert_eq!(block_on(subscriber.recv_async()).unwrap(), 199);
    sender.join().unwrap();
}

fn closing_a_publisher_flushes_it(Pair { a, b, .. }: &Pair) {
    let (_subscription, received) = collect::<u32>(a, "/flush");
    let publisher = b.advertise::<u32>("/flush").unwrap();
    publisher.wait_for_subscribers(1, LONG).unwrap();
    (0..1000).for_each(|number| _ = publisher.publish(number).unwrap());
    b.context().close();
    assert!(matches!(publisher.publish(0), Err(Error::Closed)));
    (0..1000).for_each(|number| assert_eq!(next(&received), number));
}

fn endpoints_announce_their_types_and_schemas(Pair { a, b, .. }: &Pair) {
    let _publisher = a
        .advertise::<Command>(Topic::new("/tool/drive").latched())
        .unwrap();
    let _subscriber = a
        .subscriber::<NodeHeartbeat>(Topic::new("/tool/x/*").keep_last(2))
        .unwrap();
    let _service = a.create_service("/tool/z", |_: &String| vec![0u8]).unwrap();
    let found = eventually(|| {
        Some(b.context().endpoints("/tool/**", LONG).unwrap()).filter(|found| found.len() == 3)
    });
    let summary: Vec<_> = found
        .iter()
        .map(|found| {
            (
                &*found.name,
                &*found.node,
                found.role,
                found.latched,
                found.keep_last,
            )
        })
        .collect();
    let expected = [
        ("/tool/drive", "a", Role::Publisher, true, None),
        ("/tool/x/*", "a", Role::Subscriber, false, Some(2)),
        ("/tool/z", "a", Role::Server, false, None),
    ];
    assert_eq!(summary, expected);
    let layout = str::from_utf8(&found[0].types[0].schema).unwrap();
    assert_eq!(
        layout.parse::<roplat::schema::Schema>().unwrap(),
        roplat::schema::Schema::of::<Command>()
    );
    assert_eq!(found[1].types, [NodeHeartbeat::message_type()]);
    assert_eq!(
        found[1].types[0].name,
        "openember.msgs.node.v1.NodeHeartbeat"
    );
    assert_eq!(found[2].types, [MessageType::TEXT, MessageType::BYTES]);
}

#[test]
fn threads_share_a_publisher() {
    let Pair { a, b, .. } = &Pair::local();
    let (subscription, received) = collect::<[u32; 2]>(b, "/shared");
    let publisher = a.advertise::<[u32; 2]>("/shared").unwrap();
    let passed_over: usize = thread::scope(|scope| {
        let publisher = &publisher;
        let send = |thread| {
            (0..20_000)
                .map(|number| publisher.publish([thread, number]).unwrap().passed_over)
                .sum::<usize>()
        };
        [0, 1]
            .map(|thread| scope.spawn(move || send(thread)))
            .map(|sender| sender.join().unwrap())
            .iter()
            .sum()
    });
    until(|| subscription.statistics().received + subscription.statistics().lost == 40_000);
    assert!(subscription.statistics().lost as usize <= passed_over);
    let mut expected = [0, 0];
    for [thread, number] in received.try_iter() {
        assert!(number >= std::mem::replace(&mut expected[thread as usize], number + 1));
    }
}

#[test]
fn dropping_a_subscription_waits_for_its_callback_and_starts_no_other() {
    let Pair { a, b, .. } = &Pair::local();
    let (events, seen) = mpsc::channel();
    let slow = move |_: &u32| {
        events.send("start").unwrap();
        thread::sleep(SHORT);
        events.send("end").unwrap();
    };
    let subscription = b.subscribe("/drop", slow).unwrap();
    let publisher = a.advertise::<u32>("/drop").unwrap();
    (0..1000).for_each(|number| _ = publisher.publish(number).unwrap());
    assert_eq!(next(&seen), "start");
    drop(subscription);
    assert_eq!(seen.try_iter().last(), Some("end"));
    assert_eq!(seen.try_recv(), Err(mpsc::TryRecvError::Disconnected));
}

#[test]
fn closing_the_context_ends_every_wait() {
    let Pair { a, .. } = &Pair::local();
    let (subscriber, publisher) = (
        a.subscriber::<u32>("/x").unwrap(),
        a.advertise::<u32>("/y").unwrap(),
    );
    let client = a.create_client::<u32, u32>("/z").unwrap();
    thread::scope(|scope| {
        scope.spawn(|| assert_eq!(subscriber.count(), 0));
        scope.spawn(|| {
            assert!(matches!(
                publisher.wait_for_subscribers(1, None),
                Err(Error::Closed)
            ))
        });
        scope.spawn(|| assert!(matches!(client.call(1, None), Err(Error::Closed))));
        scope.spawn(|| assert!(matches!(client.wait_for_server(None), Err(Error::Closed))));
        thread::sleep(SHORT);
        a.context().close();
    });
    assert!(matches!(a.advertise::<u32>("/y"), Err(Error::Closed)));
}
