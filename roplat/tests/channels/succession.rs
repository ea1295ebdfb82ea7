//! What happens when an end closes and another takes its place.

use roplat::Error;
use roplat::comm::Status;

use crate::support::*;

#[test]
fn a_consumer_drains_each_producer_and_is_told_of_each_departure_once() {
    let lab = Lab::new();
    let mut consumer = lab.meet().consumer::<u8>("cmd").unwrap();
    for n in 0..3 {
        lab.meet()
            .capacity(1)
            .producer::<u8>("cmd")
            .unwrap()
            .try_push(n)
            .unwrap();
    }
    for n in 0..3 {
        assert_eq!(consumer.pop(LONG).unwrap(), n);
        assert_matches!(consumer.pop(LONG), Err(Error::PeerGone { .. }));
    }
    assert_matches!(consumer.pop(SHORT), Err(Error::NotReady { .. }));
    let push = || {
        lab.meet()
            .producer::<u8>("cmd")
            .unwrap()
            .try_push(9)
            .unwrap()
    };
    assert_eq!(once_asleep(|| consumer.pop(None), push).unwrap(), 9);
}

#[test]
fn unread_messages_go_to_the_next_consumer_unless_they_are_discarded() {
    let lab = Lab::new();
    let open = || lab.meet().consumer::<u8>("cmd").unwrap();
    let (mut first, mut producer) = (open(), lab.meet().producer::<u8>("cmd").unwrap());
    assert_eq!(producer.try_push_batch(&[1, 2, 3, 4]), 4);
    assert_eq!(
        (first.try_pop(), producer.discard_unread().unwrap()),
        (Some(1), 0)
    );
    drop(first);
    assert_eq!(producer.unread(), 3);
    assert_eq!(open().try_pop(), Some(2));
    assert_eq!(
        (producer.discard_unread().unwrap(), producer.unread()),
        (2, 0)
    );

    let mut last = None;
    once_asleep(|| producer.wait_ready(None), || last = Some(open())).unwrap();
    producer.try_push(5).unwrap();
    assert_eq!(last.unwrap().try_pop(), Some(5));
}

#[test]
fn a_new_reader_never_gets_what_a_departed_writer_left() {
    let lab = Lab::new();
    let meet = lab.meet();
    let _keeps_the_file = meet.observer::<u8>("cmd").unwrap();
    let old = meet.consumer::<u8>("cmd").unwrap();
    meet.producer::<u8>("cmd").unwrap().try_push(1).unwrap();
    drop(old);
    assert_eq!(meet.consumer::<u8>("cmd").unwrap().try_pop(), None);
    let _producer = meet.producer::<u8>("cmd").unwrap();
    assert_eq!(meet.consumer::<u8>("cmd").unwrap().try_pop(), None);

    let mut old = meet.subscriber::<u8>("pose").unwrap();
    meet.publisher::<u8>("pose").unwrap().publish(1);
    assert_eq!(meet.subscriber::<u8>("pose").unwrap().get_latest(), None);
    assert_eq!(old.get_latest(), Some(&1));
}

fn follow_publishers<const N: usize>() {
    let lab = Lab::new();
    let mut subscriber = lab.meet().subscriber::<[u64; N]>("pose").unwrap();
    for n in 1..=300 {
        let mut publisher = lab.meet().publisher::<[u64; N]>("pose").unwrap();
        assert_eq!(subscriber.status(), Status::Connected);
        assert_eq!(
            subscriber.get_latest().map_or(0, |words| untorn(words)),
            n - 1
        );
        publisher.publish([n; N]);
    }
    assert_eq!(subscriber.get_latest(), Some(&[300; N]));
    assert!(lab.memory("pose") < 1 << 20);
}

#[test]
fn a_subscriber_keeps_its_value_from_one_publisher_to_the_next() {
    follow_publishers::<SMALL>();
    follow_publishers::<LARGE>();
}

#[test]
fn an_idle_subscriber_does_not_keep_publishers_from_restarting() {
    let lab = Lab::new();
    let mut subscriber = lab.meet().subscriber::<u32>("pose").unwrap();
    (1..=500).for_each(|n| lab.meet().publisher::<u32>("pose").unwrap().publish(n));
    assert_eq!(subscriber.get_latest(), Some(&500));
}

#[test]
fn an_observer_does_not_keep_publishers_from_restarting() {
    let lab = Lab::new();
    let [mut quick, mut idle] = [(); 2].map(|()| lab.meet().observer::<u32>("pose").unwrap());
    for n in 1..=500 {
        lab.meet().publisher::<u32>("pose").unwrap().publish(n);
        assert_eq!(quick.try_pop(), Some(n));
    }
    let seen: Vec<u32> = std::iter::from_fn(|| idle.try_pop()).collect();
    assert!(seen.ends_with(&Vec::from_iter(450..=500)));
    assert_eq!(seen.len() as u64 + idle.missed(), 500);
}

#[test]
fn a_channel_goes_with_its_last_end() {
    let lab = Lab::new();
    let mut consumer = lab.meet().consumer::<u8>("cmd").unwrap();
    consumer.descriptor().unwrap();
    lab.meet()
        .producer::<u8>("cmd")
        .unwrap()
        .try_push(1)
        .unwrap();
    drop(consumer);
    assert_eq!(lab.files(), 0);
    assert_eq!(lab.meet().consumer::<f64>("cmd").unwrap().try_pop(), None);
}
