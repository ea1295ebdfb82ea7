//! A ring delivers every accepted message once, in order.

use std::thread;

use roplat::Error;
use roplat::comm::Status;

use crate::support::*;

on_heap_and_shared_memory![
    holds_exactly_its_capacity<N>,
    streams_in_order_between_threads<N>,
    a_loan_is_sent_only_by_its_commit<N>,
    a_borrow_keeps_its_place_until_dropped<N>,
    is_drained_after_its_producer_has_gone<N>,
    refuses_messages_once_its_consumer_has_gone,
    moves_batches,
    carries_empty_and_overaligned_messages,
    a_frame_of_8_mb_never_touches_the_stack,
];

fn holds_exactly_its_capacity<const N: usize>(memory: &Memory) {
    for capacity in [1, 3, 16, 100] {
        let (mut producer, mut consumer) = memory.ring::<[u64; N]>(capacity as usize);
        assert_eq!(producer.capacity(), capacity as usize);
        for first in [0, capacity, 2 * capacity] {
            (first..first + capacity).for_each(|n| producer.try_push([n; N]).unwrap());
            let refused = producer.try_push([7; N]).unwrap_err();
            assert_matches!(refused.error, Error::Full);
            assert_eq!(refused.value, [7; N]);
            assert_eq!(
                [producer.unread(), consumer.unread()],
                [capacity as usize; 2]
            );
            (first..first + capacity).for_each(|n| assert_eq!(consumer.try_pop(), Some([n; N])));
            assert_eq!(consumer.try_pop(), None);
        }
    }
}

fn streams_in_order_between_threads<const N: usize>(memory: &Memory) {
    const COUNT: u64 = 30_000;
    let (mut producer, mut consumer) = memory.ring::<[u64; N]>(300);
    thread::scope(|scope| {
        scope.spawn(|| (0..COUNT).for_each(|n| eventually(|| producer.try_push([n; N]).ok())));
        (0..COUNT).for_each(|n| assert_eq!(untorn(&eventually(|| consumer.try_pop())), n));
    });
    assert_eq!(consumer.try_pop(), None);
}

fn a_loan_is_sent_only_by_its_commit<const N: usize>(memory: &Memory) {
    let (mut producer, mut consumer) = memory.ring::<[u64; N]>(1);
    for _ in 0..5 {
        producer.loan().unwrap().fill(1);
    }
    assert_eq!(consumer.try_pop(), None);
    let mut loan = producer.loan().unwrap();
    loan.fill(2);
    assert_eq!(consumer.try_pop(), None);
    loan.commit();
    assert_matches!(producer.loan().map(drop), Err(Error::Full));
    assert_eq!(consumer.try_pop(), Some([2; N]));
}

fn a_borrow_keeps_its_place_until_dropped<const N: usize>(memory: &Memory) {
    let (mut producer, mut consumer) = memory.ring::<[u64; N]>(1);
    assert!(consumer.borrow().is_none());
    producer.try_push([1; N]).unwrap();
    let borrowed = consumer.borrow().unwrap();
    assert!(producer.try_push([2; N]).is_err());
    assert_eq!(*borrowed, [1; N]);
    drop(borrowed);
    producer.try_push([3; N]).unwrap();
    assert_eq!(consumer.try_pop(), Some([3; N]));
}

fn is_drained_after_its_producer_has_gone<const N: usize>(memory: &Memory) {
    let (mut producer, mut consumer) = memory.ring::<[u64; N]>(8);
    (0..3).for_each(|n| producer.try_push([n; N]).unwrap());
    drop(producer);
    for n in 0..3 {
        assert_eq!(consumer.status(), Status::Connected);
        assert_eq!(consumer.pop(LONG).unwrap(), [n; N]);
    }
    assert_eq!(consumer.status(), Status::PeerGone);
    assert_matches!(consumer.pop(LONG), Err(Error::PeerGone { .. }));
}

fn refuses_messages_once_its_consumer_has_gone(memory: &Memory) {
    let (mut producer, consumer) = memory.ring::<u32>(8);
    producer.try_push(1).unwrap();
    assert_eq!(producer.status(), Status::Connected);
    drop(consumer);
    assert_matches!(
        producer.try_push(2).unwrap_err().error,
        Error::PeerGone { .. }
    );
    assert_matches!(
        producer.push(2, LONG).unwrap_err().error,
        Error::PeerGone { .. }
    );
    assert_eq!(
        (producer.status(), producer.unread()),
        (Status::PeerGone, 1)
    );
}

fn moves_batches(memory: &Memory) {
    let (mut producer, mut consumer) = memory.ring::<u16>(5);
    assert_eq!(producer.try_push_batch(&[1, 2, 3, 4, 5, 6, 7]), 5);
    let mut batch = vec![0];
    assert_eq!(consumer.try_pop_batch(&mut batch, 2), 2);
    assert_eq!(consumer.try_pop_batch(&mut batch, 9), 3);
    assert_eq!(batch, [0, 1, 2, 3, 4, 5]);
}

fn carries_empty_and_overaligned_messages(memory: &Memory) {
    #[roplat::roplat_msg]
    #[repr(C)]
    struct Tick {}

    #[roplat::roplat_msg]
    #[repr(C, align(1024))]
    struct Page(u8);

    let (mut producer, mut consumer) = memory.ring::<Tick>(2);
    producer.try_push(Tick {}).unwrap();
    assert!(consumer.try_pop().is_some() && consumer.try_pop().is_none());

    let (mut producer, mut consumer) = memory.ring::<Page>(2);
    for n in 0..5 {
        producer.try_push(Page(n)).unwrap();
        let page = consumer.borrow().unwrap();
        assert_eq!((page.0, (&raw const *page).addr() % 1024), (n, 0));
    }
}

fn a_frame_of_8_mb_never_touches_the_stack(memory: &Memory) {
    let work = || {
        let (mut producer, mut consumer) = memory.ring::<[u8; 8 << 20]>(2);
        let mut loan = producer.loan().unwrap();
        loan[(8 << 20) - 1] = 9;
        loan.commit();
        assert_eq!(consumer.borrow().unwrap().last(), Some(&9));
    };
    let small_stack = thread::Builder::new().stack_size(256 << 10);
    thread::scope(|scope| {
        small_stack
            .spawn_scoped(scope, work)
            .unwrap()
            .join()
            .unwrap()
    });
}
