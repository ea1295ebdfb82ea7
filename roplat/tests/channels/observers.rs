//! An observer gets copies, takes nothing away, never holds the writer back and counts what it missed.

use std::thread;

use roplat::Error;

use crate::support::*;

fn watch_a_ring<const N: usize>() {
    let lab = Lab::new();
    let meet = lab.meet().capacity(4);
    let mut consumer = meet.consumer::<[u64; N]>("ring").unwrap();
    let mut producer = meet.producer::<[u64; N]>("ring").unwrap();
    let mut pass = |n| {
        producer.try_push([n; N]).unwrap();
        assert_eq!(consumer.try_pop(), Some([n; N]));
    };
    pass(0);
    let mut observer = meet.history(100).observer::<[u64; N]>("ring").unwrap();
    (1..=100).for_each(&mut pass);
    (1..=100).for_each(|n| assert_eq!(observer.try_pop(), Some([n; N])));
    assert_eq!((observer.try_pop(), observer.missed()), (None, 0));

    (101..=5000).for_each(&mut pass);
    let seen: Vec<u64> = std::iter::from_fn(|| observer.try_pop())
        .map(|words| untorn(&words))
        .collect();
    assert!(seen.len() >= 100);
    assert!(seen.into_iter().eq(101 + observer.missed()..=5000));
}

#[test]
fn watches_a_ring_with_the_history_that_it_reserved() {
    watch_a_ring::<SMALL>();
    watch_a_ring::<LARGE>();
}

fn race_a_publisher<const N: usize>() {
    const LAST: u64 = 50_000;
    let lab = Lab::new();
    let mut observer = lab.meet().history(2).observer::<[u64; N]>("fast").unwrap();
    let mut publisher = lab.meet().publisher::<[u64; N]>("fast").unwrap();
    thread::scope(|scope| {
        scope.spawn(move || (1..=LAST).for_each(|n| publisher.publish([n; N])));
        let mut seen = 0;
        while let Ok(words) = observer.pop(LONG) {
            seen += 1;
            assert_eq!(untorn(&words), seen + observer.missed());
        }
        assert_eq!(seen + observer.missed(), LAST);
    });
}

#[test]
fn what_it_saw_and_what_it_missed_add_up() {
    race_a_publisher::<SMALL>();
    race_a_publisher::<LARGE>();
}

#[test]
fn starts_at_the_current_value() {
    let lab = Lab::new();
    let mut publisher = lab.meet().publisher::<u8>("mode").unwrap();
    (1..=3).for_each(|n| publisher.publish(n));
    let mut observer = lab.meet().observer::<u8>("mode").unwrap();
    publisher.publish(4);
    assert_eq!(
        [(); 3].map(|()| observer.try_pop()),
        [Some(3), Some(4), None]
    );
    assert_eq!(publisher.subscribers(), 0);
}

#[test]
fn is_no_consumer() {
    let lab = Lab::new();
    let _observer = lab.meet().observer::<u8>("ring").unwrap();
    let mut producer = lab.meet().producer::<u8>("ring").unwrap();
    assert_matches!(
        producer.try_push(1).unwrap_err().error,
        Error::NotReady { .. }
    );
}

#[test]
fn does_not_keep_a_channel_from_changing_its_type() {
    let lab = Lab::new();
    let mut observer = lab.meet().observer::<u8>("pose").unwrap();
    let _publisher = lab.meet().publisher::<f64>("pose").unwrap();
    assert_matches!(observer.pop(LONG), Err(Error::Removed { .. }));
}

#[test]
fn its_history_is_given_back_when_it_leaves() {
    let lab = Lab::new();
    let mut publisher = lab.meet().publisher::<[u64; 1024]>("map").unwrap();
    let mut publish = |count| (0..count).for_each(|_| publisher.loan().unwrap().commit());
    publish(10);
    let alone = lab.memory("map");
    let observer = lab
        .meet()
        .history(500)
        .observer::<[u64; 1024]>("map")
        .unwrap();
    publish(600);
    assert!(lab.memory("map") > 500 * 8192);
    drop(observer);
    publish(600);
    assert!(lab.memory("map") < alone + (64 << 10));
}

#[test]
fn a_history_can_grow_and_a_late_observer_knows_what_came_before() {
    let directory = tempfile::tempdir().unwrap();
    let meet = roplat::ipc::Rendezvous::in_dir(directory.path());
    let mut publisher = meet.publisher::<u64>("ticks").unwrap();
    (0..10).for_each(|number| publisher.publish(number));
    let role = roplat::comm::raw::Role::Observer;
    let mut observer = meet.open_reader("ticks", role, None).unwrap();
    assert_eq!(observer.sent_before(), 9);
    assert!(observer.keep_history(0).is_err());
    observer.keep_history(6000).unwrap();
    (0..5000).for_each(|number| publisher.publish(number));
    let seen = std::iter::from_fn(|| observer.read().map(|_| observer.finish())).count();
    assert_eq!((seen, observer.missed()), (5001, 0));
}

#[test]
fn waiting_takes_nothing_from_an_observer_or_a_subscriber() {
    let lab = Lab::new();
    let mut observer = lab.meet().observer::<u8>("count").unwrap();
    let mut subscriber = lab.meet().subscriber::<u8>("count").unwrap();
    let mut publisher = lab.meet().publisher::<u8>("count").unwrap();
    assert!(observer.wait(SHORT).is_err() && subscriber.wait(SHORT).is_err());
    (1..=3).for_each(|n| publisher.publish(n));

    observer.wait(LONG).unwrap();
    pollster::block_on(observer.wait_async()).unwrap();
    let mut batch = Vec::new();
    assert_eq!(observer.try_pop_batch(&mut batch, 2), 2);
    assert_eq!((batch, observer.try_pop()), (vec![1, 2], Some(3)));

    subscriber.wait(LONG).unwrap();
    pollster::block_on(subscriber.wait_async()).unwrap();
    assert!(
        subscriber
            .borrow()
            .is_some_and(|it| *it == 3 && it.is_new())
    );
}
