//! A latest value never tears or goes backwards, and tells how fresh it is.

use std::thread;
use std::time::{Duration, Instant};

use roplat::Error;
use roplat::comm::Status;

use crate::support::*;

on_heap_and_shared_memory![
    every_subscriber_sees_the_newest_value<N>,
    never_tears_or_goes_backwards<N>,
    a_held_value_does_not_change<N>,
    an_abandoned_loan_publishes_nothing<N>,
    tells_what_is_new_and_what_was_skipped<N>,
    tells_a_values_age<N>,
    the_last_value_outlives_its_publisher<N>,
];

fn every_subscriber_sees_the_newest_value<const N: usize>(memory: &Memory) {
    let (mut publisher, mut subscribers) = memory.latest::<[u64; N]>(64);
    assert_eq!(publisher.subscribers(), 64);
    assert!(subscribers.iter_mut().all(|end| end.get_latest().is_none()));
    // Each holds another value, so no two share a block.
    for (n, subscriber) in (0..).zip(&mut subscribers) {
        publisher.publish([n; N]);
        assert_eq!(subscriber.get_latest(), Some(&[n; N]));
    }
    (100..=1000).for_each(|n| publisher.publish([n; N]));
    assert!(
        subscribers
            .iter_mut()
            .all(|end| end.get_latest() == Some(&[1000; N]))
    );
}

fn never_tears_or_goes_backwards<const N: usize>(memory: &Memory) {
    const LAST: u64 = 50_000;
    for readers in [1, 3] {
        let (mut publisher, subscribers) = memory.latest::<[u64; N]>(readers);
        thread::scope(|scope| {
            for mut subscriber in subscribers {
                scope.spawn(move || {
                    let mut seen = 0;
                    eventually(|| {
                        let latest = subscriber.borrow()?;
                        let number = untorn(&*latest);
                        let step = if latest.is_new() {
                            latest.skipped() + 1
                        } else {
                            0
                        };
                        assert_eq!(number, seen + step);
                        seen = number;
                        (seen == LAST).then_some(())
                    });
                });
            }
            (1..=LAST).for_each(|n| publisher.publish([n; N]));
        });
    }
}

fn a_held_value_does_not_change<const N: usize>(memory: &Memory) {
    let (mut publisher, mut subscriber) = memory.pair::<[u64; N]>();
    publisher.publish([1; N]);
    let held = subscriber.get_latest().unwrap();
    (2..2000).for_each(|n| publisher.publish([n; N]));
    assert_eq!(held, &[1; N]);
}

fn an_abandoned_loan_publishes_nothing<const N: usize>(memory: &Memory) {
    let (mut publisher, mut subscriber) = memory.pair::<[u64; N]>();
    let mut loan = publisher.loan().unwrap();
    loan.fill(1);
    loan.commit();
    for _ in 0..100 {
        publisher.loan().unwrap().fill(2);
    }
    assert_eq!(subscriber.get_latest(), Some(&[1; N]));
    assert!(!subscriber.has_new());
}

fn tells_what_is_new_and_what_was_skipped<const N: usize>(memory: &Memory) {
    let (mut publisher, mut subscriber) = memory.pair::<[u64; N]>();
    for count in [1, 2, 3, 500] {
        (0..count).for_each(|n| publisher.publish([n; N]));
        assert!(subscriber.has_new());
        let latest = subscriber.borrow().unwrap();
        assert_eq!((latest.is_new(), latest.skipped()), (true, count - 1));
        assert!(!subscriber.has_new() && !subscriber.borrow().unwrap().is_new());
    }
}

fn tells_a_values_age<const N: usize>(memory: &Memory) {
    let (mut publisher, mut subscriber) = memory.pair::<[u64; N]>();
    assert_eq!(subscriber.age(), None);
    for n in 0..3 {
        let before = Instant::now();
        publisher.publish([n; N]);
        let after = Instant::now();
        eventually(|| (after.elapsed() > SHORT).then_some(()));
        assert_eq!(subscriber.get_fresh(SHORT), None);
        assert_eq!(subscriber.get_fresh(LONG), Some(&[n; N]));
        // The age is that of the value in hand, also when there is a newer one.
        for _ in 0..2 {
            let (least, age) = (after.elapsed(), subscriber.age().unwrap());
            assert!(least <= age && age <= before.elapsed());
            publisher.publish([9; N]);
        }
    }
    assert_eq!(subscriber.get_fresh(Duration::ZERO), None);
}

fn the_last_value_outlives_its_publisher<const N: usize>(memory: &Memory) {
    let (mut publisher, mut subscriber) = memory.pair::<[u64; N]>();
    publisher.publish([5; N]);
    assert!(subscriber.publisher_alive());
    drop(publisher);
    assert_eq!(
        (subscriber.publisher_alive(), subscriber.status()),
        (false, Status::PeerGone)
    );
    assert_eq!(subscriber.wait_new(LONG).unwrap(), &[5; N]);
    assert_matches!(subscriber.wait_new(LONG), Err(Error::PeerGone { .. }));
    assert_eq!(subscriber.get_latest(), Some(&[5; N]));
}
