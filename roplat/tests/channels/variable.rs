//! Payloads whose size is chosen for each message.

use roplat::Error;
use roplat::comm::Frame;
use roplat::comm::raw::MAX_PAYLOAD;

use crate::support::*;

on_heap_and_shared_memory![
    a_ring_carries_exact_bytes_while_it_grows,
    a_latest_value_stays_held_while_the_channel_grows,
    the_limit_is_carried_and_one_byte_more_is_refused,
    a_frame_has_a_typed_header,
];

const SIZES: [usize; 8] = [0, 1, 255, 257, 64 << 10, 3, 8 << 20, 0];

fn pattern(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(len as u64).fill(&mut bytes);
    bytes
}

fn a_ring_carries_exact_bytes_while_it_grows(memory: &Memory) {
    let (mut producer, mut consumer) = memory.ring::<[u8]>(SIZES.len());
    let sent = SIZES.map(pattern);
    sent.iter()
        .for_each(|bytes| producer.try_push(bytes).unwrap());
    assert_matches!(producer.try_push(b"more").unwrap_err().error, Error::Full);
    sent.iter()
        .for_each(|bytes| assert!(consumer.try_pop().as_ref() == Some(bytes)));
    assert_eq!(consumer.try_pop(), None);
}

fn a_latest_value_stays_held_while_the_channel_grows(memory: &Memory) {
    let (mut publisher, mut subscribers) = memory.latest::<[u8]>(2);
    let [slow, quick] = &mut subscribers[..] else {
        unreachable!()
    };
    publisher.publish(b"first").unwrap();
    let held = slow.get_latest().unwrap();
    for bytes in SIZES.map(pattern) {
        publisher.publish(&bytes).unwrap();
        assert!(quick.get_latest() == Some(&bytes));
    }
    (0..100).for_each(|_| publisher.publish(b"last").unwrap());
    assert_eq!(held, b"first");
    assert_eq!(slow.get_latest().unwrap(), b"last");
}

fn the_limit_is_carried_and_one_byte_more_is_refused(memory: &Memory) {
    let (mut producer, mut consumer) = memory.ring::<[u8]>(1);
    for len in [MAX_PAYLOAD + 1, usize::MAX] {
        assert_matches!(
            producer.loan(len).map(drop),
            Err(Error::TooLarge {
                limit: MAX_PAYLOAD,
                ..
            })
        );
    }
    let mut loan = producer.loan(MAX_PAYLOAD).unwrap();
    (loan[0], loan[MAX_PAYLOAD - 1]) = (1, 2);
    loan.commit();
    let bytes = consumer.borrow().unwrap();
    assert_eq!(
        (bytes.len(), bytes[0], bytes[MAX_PAYLOAD - 1]),
        (MAX_PAYLOAD, 1, 2)
    );
}

fn a_frame_has_a_typed_header(memory: &Memory) {
    #[roplat::roplat_msg]
    #[repr(C)]
    #[derive(Debug, PartialEq)]
    struct Scan {
        valid: bool,
        beams: u16,
    }
    let scan = |beams| Scan { valid: true, beams };

    let (mut producer, mut consumer) = memory.ring::<Frame<Scan, f64>>(2);
    producer.try_push((scan(2), &[0.5, 1.5])).unwrap();
    assert_eq!(consumer.try_pop(), Some((scan(2), vec![0.5, 1.5])));

    let (mut publisher, mut subscriber) = memory.pair::<Frame<Scan, f64>>();
    let mut loan = publisher.loan(720).unwrap();
    loan.header = scan(720);
    loan.data.fill(4.0);
    loan.commit();
    let frame = subscriber.get_latest().unwrap();
    assert_eq!((&frame.header, &frame.data), (&scan(720), &[4.0; 720][..]));
}

#[test]
fn outgrown_memory_is_given_back() {
    let lab = Lab::new();
    let meet = lab.meet().capacity(2);
    let mut consumer = meet.consumer::<[u8]>("growing").unwrap();
    let mut producer = meet.producer::<[u8]>("growing").unwrap();
    for len in (10..=20).map(|power| 1 << power).chain([1; 40]) {
        producer.loan(len).unwrap().commit();
        assert_eq!(consumer.borrow().unwrap().len(), len);
    }
    assert!((2 << 20..5 << 19).contains(&lab.memory("growing")));
}

#[test]
fn an_open_end_gains_leases_that_outlast_the_stream() {
    let (mut publisher, subscriber) = roplat::comm::create_triple_buffer_pair::<[u8]>();
    let mut reader = subscriber.into_raw();
    publisher.publish(&[7; 1000]).unwrap();
    reader.read().unwrap();
    assert!(reader.lease().is_none());

    assert!(reader.keep_views(1000).is_err());
    reader.keep_views(1).unwrap();
    reader.read().unwrap();
    let lease = reader.lease().unwrap();
    for _ in 0..1000 {
        publisher.publish(&[8; 1000]).unwrap();
        reader.read().unwrap();
    }
    // SAFETY: the lease pins its block.
    assert_eq!(unsafe { lease.sample().data.read() }, 7);
}
