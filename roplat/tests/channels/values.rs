//! Within a process a channel carries any Rust value, and drops each once. Between processes it
//! checks what foreign code wrote.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use roplat::Error;
use roplat::comm::raw::{Role, Writer};
use roplat::comm::{
    Consumer, Kind, Producer, create_ring_buffer, create_triple_buffer, create_triple_buffer_pair,
};
use roplat::schema::Schema;

use crate::support::*;

fn ring_drops_each_value_once<const N: usize>(producer_first: bool) {
    let token = Arc::new(());
    let (mut producer, mut consumer) = create_ring_buffer::<(Arc<()>, [u64; N])>(5);
    for _ in 0..40 {
        while producer.try_push((token.clone(), [0; N])).is_ok() {}
        drop(consumer.try_pop());
        drop(consumer.borrow());
        assert_eq!(Arc::strong_count(&token), 1 + 3);
    }
    if producer_first {
        drop(producer);
        drop(consumer.try_pop().unwrap());
        drop(consumer);
    } else {
        drop(consumer);
        drop(producer);
    }
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn a_ring_drops_each_value_once() {
    for producer_first in [false, true] {
        ring_drops_each_value_once::<SMALL>(producer_first);
        ring_drops_each_value_once::<LARGE>(producer_first);
    }
}

#[test]
fn a_triple_buffer_drops_each_value_once_and_not_while_it_is_held() {
    for publisher_first in [false, true] {
        let (first, rest) = (Arc::new(1), Arc::new(2));
        let (mut publisher, mut subscribers) = create_triple_buffer::<Arc<i32>>(2);
        publisher.publish(&first);
        let held = subscribers[0].get_latest().unwrap();
        (0..1000).for_each(|_| publisher.publish(&rest));
        assert!(Arc::strong_count(&rest) < 50, "old values pile up");
        let publisher = (!publisher_first).then_some(publisher);
        assert_eq!((**held, Arc::strong_count(&first)), (1, 2));
        drop(subscribers);
        drop(publisher);
        assert_eq!([&first, &rest].map(Arc::strong_count), [1, 1]);
    }
}

#[test]
fn subscribers_share_one_value() {
    let (mut publisher, mut subscribers) = create_triple_buffer::<[u64; LARGE]>(2);
    publisher.publish([1; LARGE]);
    let [first, second] = &mut subscribers[..] else {
        unreachable!()
    };
    assert!(std::ptr::eq(
        first.get_latest().unwrap(),
        second.get_latest().unwrap()
    ));
}

#[test]
fn one_subscriber_takes_a_type_that_is_not_sync() {
    let (mut publisher, mut subscriber) = create_triple_buffer_pair::<Cell<u8>>();
    publisher.publish(Cell::new(1));
    subscriber.get_latest().unwrap().set(2);
    assert_eq!(subscriber.get_latest().unwrap().get(), 2);
}

#[test]
fn a_clone_that_panics_sends_nothing() {
    #[derive(Debug, PartialEq)]
    struct Brittle(u8);
    impl Clone for Brittle {
        fn clone(&self) -> Self {
            panic!("no clone")
        }
    }
    let (mut producer, mut consumer) = create_ring_buffer::<Brittle>(1);
    assert!(catch_unwind(AssertUnwindSafe(|| producer.try_push(&Brittle(1)).is_ok())).is_err());
    producer.try_push(Brittle(2)).unwrap();
    assert_eq!(
        [consumer.try_pop(), consumer.try_pop()],
        [Some(Brittle(2)), None]
    );
}

#[test]
#[should_panic(expected = "capacity must be from 1 to 16777216, not 0")]
fn a_ring_needs_room() {
    create_ring_buffer::<u8>(0);
}

/// Sends flags whose bytes are all `byte`, as C could.
fn send_flags(writer: &mut Writer, count: usize, byte: u8) -> roplat::Result<()> {
    let memory = writer.claim(0)?;
    // SAFETY: the claimed memory has a byte for each flag.
    unsafe {
        memory.write_bytes(byte, count);
        writer.commit()
    }
}

fn invalid_flags_are_skipped<const N: usize>() {
    let (lab, schema) = (Lab::new(), Schema::of::<[bool; N]>());
    let meet = lab.meet();
    let mut consumer = meet.consumer::<[bool; N]>("ring").unwrap();
    let mut observer = meet.observer::<[bool; N]>("ring").unwrap();
    let mut writer = meet.open_writer("ring", Kind::Ring, &schema).unwrap();
    [1, 2, 255, 0]
        .into_iter()
        .for_each(|byte| send_flags(&mut writer, N, byte).unwrap());
    for flags in [Some([true; N]), Some([false; N]), None] {
        assert_eq!([consumer.try_pop(), observer.try_pop()], [flags; 2]);
    }
    assert_eq!(
        (consumer.invalid(), observer.invalid(), observer.missed()),
        (2, 2, 0)
    );

    let mut subscriber = meet.subscriber::<[bool; N]>("latest").unwrap();
    let mut writer = meet.open_writer("latest", Kind::Latest, &schema).unwrap();
    for byte in [1, 2] {
        send_flags(&mut writer, N, byte).unwrap();
        assert_eq!(subscriber.get_latest(), Some(&[true; N]));
    }
    assert_eq!((subscriber.is_new(), subscriber.invalid()), (false, 1));
}

#[test]
fn invalid_bytes_are_skipped_and_counted() {
    invalid_flags_are_skipped::<3>();
    invalid_flags_are_skipped::<1000>();
}

#[test]
fn an_end_that_was_handed_over_cannot_send_invalid_bytes() {
    let (producer, mut consumer) = create_ring_buffer::<bool>(4);
    let mut writer = producer.into_raw();
    assert_matches!(
        send_flags(&mut writer, 1, 2),
        Err(Error::InvalidArgument(_))
    );
    send_flags(&mut writer, 1, 1).unwrap();
    Producer::<bool>::from_raw(writer)
        .unwrap()
        .try_push(false)
        .unwrap();
    assert_eq!(
        [(); 3].map(|()| consumer.try_pop()),
        [Some(true), Some(false), None]
    );
    assert_matches!(
        Consumer::<u8>::from_raw(consumer.into_raw()),
        Err(Error::SchemaMismatch { .. })
    );
}

#[test]
fn an_end_with_no_type_learns_the_channels() {
    let lab = Lab::new();
    let mut early = lab
        .meet()
        .open_reader("imu", Role::Subscriber, None)
        .unwrap();
    assert_eq!(early.schema(), None);
    let mut publisher = lab.meet().publisher::<[f32; 3]>("imu").unwrap();
    publisher.publish([1.0; 3]);
    let late = lab
        .meet()
        .open_reader("imu", Role::Subscriber, None)
        .unwrap();
    assert!(early.read().is_some());
    assert_eq!(
        [early.schema(), late.schema()],
        [Some(&Schema::of::<[f32; 3]>()); 2]
    );
}
