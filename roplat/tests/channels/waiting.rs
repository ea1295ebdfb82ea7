//! Calls that wait: blocking, async, on many ends at once, and through a descriptor.

use std::future::Future;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::pin::pin;
use std::task::{Context, Waker};
use std::thread;
use std::time::{Duration, Instant};

use roplat::Error;
use roplat::comm::{End, Status, wait_any, wait_any_async};
use rustix::event::{PollFd, PollFlags, poll};

use crate::support::*;

on_heap_and_shared_memory![
    a_wait_on_an_idle_peer_times_out,
    a_sleeper_is_woken_by_what_it_waits_for,
    a_sleeper_is_woken_by_its_peers_departure,
    another_thread_can_interrupt_a_wait,
    no_wake_up_is_lost,
    futures_run_on_any_executor,
    a_dropped_future_loses_nothing,
    one_wait_covers_many_ends,
    a_descriptor_is_readable_just_when_there_is_news,
    arming_keeps_a_departure_that_the_descriptor_announced,
];

fn a_wait_on_an_idle_peer_times_out(memory: &Memory) {
    let (mut producer, mut consumer) = memory.ring::<u8>(1);
    let (_publisher, mut subscriber) = memory.pair::<u8>();
    for timeout in [Duration::ZERO, SHORT] {
        let start = Instant::now();
        assert_matches!(consumer.pop(timeout), Err(Error::Timeout));
        assert_matches!(subscriber.wait_new(timeout), Err(Error::Timeout));
        producer.try_push(1).unwrap();
        assert_matches!(producer.wait_ready(timeout), Err(Error::Timeout));
        let refused = producer.push(2, timeout).unwrap_err();
        assert_matches!((refused.value, refused.error), (2, Error::Timeout));
        assert!(start.elapsed() >= 4 * timeout);
        assert_eq!(consumer.pop(Duration::MAX).unwrap(), 1);
    }
}

fn a_sleeper_is_woken_by_what_it_waits_for(memory: &Memory) {
    let (mut producer, mut consumer) = memory.ring::<u8>(1);
    let popped = once_asleep(|| consumer.pop(None), || producer.try_push(1).unwrap());
    assert_eq!(popped.unwrap(), 1);

    producer.try_push(2).unwrap();
    once_asleep(
        || producer.push(3, None),
        || assert_eq!(consumer.try_pop(), Some(2)),
    )
    .unwrap();
    assert_eq!(consumer.try_pop(), Some(3));

    let (mut publisher, mut subscribers) = memory.latest::<u8>(2);
    let [first, second] = &mut subscribers[..] else {
        unreachable!()
    };
    let wake_both = || {
        let value = once_asleep(|| second.wait_new(None).copied(), || publisher.publish(4));
        assert_eq!(value.unwrap(), 4);
    };
    assert_eq!(
        once_asleep(|| first.wait_new(None).copied(), wake_both).unwrap(),
        4
    );
}

fn a_sleeper_is_woken_by_its_peers_departure(memory: &Memory) {
    let (producer, mut consumer) = memory.ring::<u8>(1);
    let popped = once_asleep(|| consumer.pop(None), || drop(producer));
    assert_matches!(popped, Err(Error::PeerGone { .. }));

    let (mut producer, consumer) = memory.ring::<u8>(1);
    producer.try_push(1).unwrap();
    let pushed = once_asleep(|| producer.push(2, None), || drop(consumer));
    assert_matches!(pushed.unwrap_err().error, Error::PeerGone { .. });
}

fn another_thread_can_interrupt_a_wait(memory: &Memory) {
    let (mut producer, mut consumer) = memory.ring::<u8>(1);
    let interrupter = consumer.interrupter();
    let popped = once_asleep(|| consumer.pop(None), || interrupter.interrupt());
    assert_matches!(popped, Err(Error::Interrupted));
    assert_matches!(
        wait_any(&mut [&mut consumer], None),
        Err(Error::Interrupted)
    );
    producer.try_push(1).unwrap();
    assert_eq!(consumer.pop(None).unwrap(), 1);
}

/// Long streaks stop the fencing, and pauses put the other side to sleep at any point of that.
fn no_wake_up_is_lost(memory: &Memory) {
    const COUNT: u32 = 60_000;
    let dawdle = |rng: &mut fastrand::Rng| {
        if rng.u32(..1500) == 0 {
            thread::sleep(Duration::from_micros(rng.u64(..700)));
        }
    };
    for capacity in [1, 2000] {
        let (mut producer, mut consumer) = memory.ring::<u32>(capacity);
        let count = if capacity == 1 { COUNT / 30 } else { COUNT };
        thread::scope(|scope| {
            scope.spawn(|| {
                let mut rng = fastrand::Rng::with_seed(1);
                for n in 0..count {
                    producer.push(n, None).unwrap();
                    dawdle(&mut rng);
                }
            });
            let mut rng = fastrand::Rng::with_seed(2);
            for n in 0..count {
                let start = Instant::now();
                assert_eq!(consumer.pop(LONG).unwrap(), n);
                assert!(start.elapsed() < LONG, "only the timeout ended the wait");
                dawdle(&mut rng);
            }
        });
    }
}

fn futures_run_on_any_executor(memory: &Memory) {
    let (mut producer, mut consumer) = memory.ring::<u32>(2);
    let (mut publisher, mut subscriber) = memory.pair::<u32>();
    let add_up = async move {
        let mut sum = 0;
        while let Ok(n) = consumer.pop_async().await {
            sum += n;
        }
        publisher.publish(sum);
    };
    let count = async move {
        producer.wait_ready_async().await.unwrap();
        for n in 1..=500 {
            producer.push_async(n).await.unwrap();
        }
        drop(producer);
        subscriber.wait_new_async().await.copied()
    };
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .build()
        .unwrap();
    runtime.spawn(add_up);
    assert_eq!(pollster::block_on(count).unwrap(), 500 * 501 / 2);
}

fn a_dropped_future_loses_nothing(memory: &Memory) {
    let (mut producer, mut consumer) = memory.ring::<u32>(1);
    let mut context = Context::from_waker(Waker::noop());
    for n in 0..20 {
        {
            let mut popping = pin!(consumer.pop_async());
            assert!(popping.as_mut().poll(&mut context).is_pending());
            producer.try_push(n).unwrap();
        }
        assert!(
            pin!(producer.push_async(99))
                .poll(&mut context)
                .is_pending()
        );
        assert_eq!(pollster::block_on(consumer.pop_async()).unwrap(), n);
    }
}

fn one_wait_covers_many_ends(memory: &Memory) {
    let (mut producer, mut consumer) = memory.ring::<u8>(1);
    let (mut publisher, mut subscriber) = memory.pair::<f32>();
    let (mut full, mut drain) = memory.ring::<u8>(1);
    full.try_push(0).unwrap();

    let ends: &mut [&mut dyn End] = &mut [&mut consumer, &mut subscriber, &mut full];
    assert_matches!(wait_any(ends, SHORT), Err(Error::Timeout));
    assert_matches!(wait_any(&mut [], None), Err(Error::InvalidArgument(_)));

    let wait = || wait_any(&mut [&mut consumer, &mut subscriber, &mut full], None);
    assert_eq!(once_asleep(wait, || _ = drain.try_pop()).unwrap(), 2);
    let wait = || pollster::block_on(wait_any_async(&mut [&mut consumer, &mut subscriber]));
    assert_eq!(once_asleep(wait, || publisher.publish(1.0)).unwrap(), 1);
    producer.try_push(1).unwrap();
    assert_eq!(
        wait_any(&mut [&mut consumer, &mut subscriber], None).unwrap(),
        0
    );

    assert_eq!(consumer.try_pop(), Some(1));
    let wait = || wait_any(&mut [&mut consumer], None);
    assert_eq!(once_asleep(wait, || drop(producer)).unwrap(), 0);
    assert_eq!(consumer.status(), Status::PeerGone);
    assert_matches!(wait_any(&mut [&mut consumer], SHORT), Err(Error::Timeout));
}

fn a_descriptor_is_readable_just_when_there_is_news(memory: &Memory) {
    let own = |fd: roplat::Result<BorrowedFd<'_>>| fd.unwrap().try_clone_to_owned().unwrap();
    let readable = |fd: &OwnedFd| {
        poll(
            &mut [PollFd::new(fd, PollFlags::IN)],
            Some(&Default::default()),
        )
        .unwrap()
            == 1
    };
    let (mut producer, mut consumer) = memory.ring::<u8>(2);
    let (room, data) = (own(producer.descriptor()), own(consumer.descriptor()));
    for _ in 0..3 {
        assert!(readable(&room) && !readable(&data));
        while producer.try_push(1).is_ok() {}
        assert!(!readable(&room) && readable(&data));
        while consumer.try_pop().is_some() {}
    }
    drop(producer);
    assert!(readable(&data));

    let (mut publisher, mut subscriber) = memory.pair::<u8>();
    publisher.publish(1);
    let news = own(subscriber.descriptor());
    assert!(readable(&news));
    assert_eq!(subscriber.get_latest(), Some(&1));
    assert!(!readable(&news));
}

/// An async call tries the end and then arms it, and the peer may go in the middle of that try.
fn arming_keeps_a_departure_that_the_descriptor_announced(memory: &Memory) {
    let (producer, mut consumer) = memory.ring::<u8>(1);
    consumer.descriptor().unwrap();
    drop(producer);
    assert_eq!(consumer.try_pop(), None);
    if let Some(fd) = consumer.arm().unwrap() {
        let news = PollFd::from_borrowed_fd(fd, PollFlags::IN);
        assert_eq!(poll(&mut [news], Some(&Default::default())), Ok(1));
    }
}
