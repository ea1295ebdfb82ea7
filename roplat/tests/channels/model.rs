//! Random sequences of calls give what a plain queue, or a plain variable, would give.

use std::collections::VecDeque;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use roplat::Error;
use roplat::comm::{Observer, Shareable, Source};

use crate::support::*;

/// A payload that is made from a number.
trait Numbered: Shareable<Owned: PartialEq + std::fmt::Debug> {
    fn of(number: u64) -> Self::Owned;
    fn source(value: &Self::Owned) -> impl Source<Self>;
    fn copy(&self) -> Self::Owned;
}

impl<const N: usize> Numbered for [u64; N] {
    fn of(number: u64) -> Self {
        [number; N]
    }

    fn source(value: &Self) -> impl Source<Self> {
        *value
    }

    fn copy(&self) -> Self {
        *self
    }
}

impl Numbered for [u64] {
    /// The sizes vary, and tend to grow.
    fn of(number: u64) -> Vec<u64> {
        vec![number; (number * (number % 7)) as usize]
    }

    fn source(value: &Vec<u64>) -> impl Source<Self> {
        value
    }

    fn copy(&self) -> Vec<u64> {
        self.to_vec()
    }
}

#[derive(Clone, Debug)]
enum Step {
    Write(u8),
    Read(u8),
    /// Each of these closes the end if it is open, and opens it if not.
    Writer {
        capacity: usize,
    },
    Reader(u8),
    Observer {
        history: usize,
    },
    Observe,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        8 => (1..8u8).prop_map(Step::Write),
        8 => (1..8u8).prop_map(Step::Read),
        1 => (1..20usize).prop_map(|capacity| Step::Writer { capacity }),
        2 => (1..8u8).prop_map(Step::Reader),
        1 => (1..300usize).prop_map(|history| Step::Observer { history }),
        1 => Just(Step::Observe),
    ];
    vec(step, 0..150)
}

fn toggle<E>(end: &mut Option<E>, open: impl FnOnce() -> roplat::Result<E>) {
    *end = end.is_none().then(|| open().unwrap());
}

/// An observer, and the number of the last message that it has accounted for.
struct Watch<T: ?Sized>(Observer<T>, u64);

impl<T: Numbered + ?Sized> Watch<T> {
    fn catch_up(&mut self, sent: u64) {
        let mut missed = self.0.missed();
        while let Some(value) = self.0.try_pop() {
            self.1 += 1 + self.0.missed() - std::mem::replace(&mut missed, self.0.missed());
            assert_eq!(value, T::of(self.1));
        }
        assert_eq!(self.1, sent);
    }
}

fn ring_is_a_queue<T: Numbered + ?Sized>(steps: &[Step]) {
    let lab = Lab::new();
    let (mut capacity, mut sent) = (5, 0);
    let mut producer = lab.meet().capacity(capacity).producer::<T>("ring").ok();
    let mut consumer = lab.meet().consumer::<T>("ring").ok();
    let mut watch: Option<Watch<T>> = None;
    // What departed producers left is only for the consumer that knew them, and takes no room.
    let (mut inherited, mut queue) = (VecDeque::new(), VecDeque::new());
    for step in steps {
        match (step, &mut producer, &mut consumer) {
            (&Step::Write(count), Some(producer), consumer) => {
                for _ in 0..count {
                    let pushed = producer
                        .try_push(T::source(&T::of(sent + 1)))
                        .map_err(Error::from);
                    match (consumer.is_some(), queue.len() < capacity) {
                        (false, _) => assert_matches!(
                            pushed,
                            Err(Error::NotReady { .. } | Error::PeerGone { .. })
                        ),
                        (true, false) => assert_matches!(pushed, Err(Error::Full)),
                        (true, true) => {
                            pushed.unwrap();
                            sent += 1;
                            queue.push_back(sent);
                        }
                    }
                }
                assert_eq!(producer.unread(), queue.len());
            }
            (&Step::Read(count), _, Some(consumer)) => {
                assert_eq!(consumer.unread(), inherited.len() + queue.len());
                for _ in 0..count {
                    let expected = inherited.pop_front().or_else(|| queue.pop_front());
                    assert_eq!(consumer.try_pop(), expected.map(T::of));
                }
            }
            (&Step::Writer { capacity: new }, ..) => {
                capacity = new;
                toggle(&mut producer, || lab.meet().capacity(new).producer("ring"));
                inherited.append(&mut queue);
            }
            (Step::Reader(_), ..) => {
                toggle(&mut consumer, || lab.meet().consumer("ring"));
                inherited.clear();
            }
            (&Step::Observer { history }, ..) => toggle(&mut watch, || {
                Ok(Watch(lab.meet().history(history).observer("ring")?, sent))
            }),
            (Step::Observe, ..) => watch.iter_mut().for_each(|watch| watch.catch_up(sent)),
            _ => {}
        }
    }
}

fn latest_is_a_variable<T: Numbered + ?Sized>(steps: &[Step]) {
    let lab = Lab::new();
    let mut publisher = lab.meet().publisher::<T>("value").ok();
    // Each subscriber with the value that it should see; and the one that a newcomer should.
    let mut subscribers = [(); 3].map(|()| {
        lab.meet()
            .subscriber::<T>("value")
            .ok()
            .map(|end| (end, None))
    });
    let (mut current, mut sent) = (None, 0);
    let mut watch: Option<Watch<T>> = None;
    for step in steps {
        match (step, &mut publisher) {
            (&Step::Write(count), Some(publisher)) => {
                for _ in 0..count {
                    sent += 1;
                    publisher.try_publish(T::source(&T::of(sent))).unwrap();
                }
                current = Some(sent);
                subscribers
                    .iter_mut()
                    .flatten()
                    .for_each(|(_, expected)| *expected = current);
            }
            (&Step::Read(which), _) => {
                if let Some((subscriber, expected)) = &mut subscribers[usize::from(which % 3)] {
                    assert_eq!(subscriber.get_latest().map(T::copy), expected.map(T::of));
                }
            }
            (Step::Writer { .. }, _) => {
                toggle(&mut publisher, || lab.meet().publisher("value"));
                current = None;
            }
            (&Step::Reader(which), _) => toggle(&mut subscribers[usize::from(which % 3)], || {
                Ok((lab.meet().subscriber("value")?, current))
            }),
            (&Step::Observer { history }, _) => toggle(&mut watch, || {
                let observer = lab.meet().history(history).observer("value")?;
                Ok(Watch(observer, sent - u64::from(current.is_some())))
            }),
            (Step::Observe, _) => watch.iter_mut().for_each(|watch| watch.catch_up(sent)),
            _ => {}
        }
    }
}

proptest! {
    // `PROPTEST_CASES` asks for more than the default of 256.
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_ring_is_a_queue(steps in steps()) {
        ring_is_a_queue::<[u64; SMALL]>(&steps);
        ring_is_a_queue::<[u64; LARGE]>(&steps);
        ring_is_a_queue::<[u64]>(&steps);
    }

    #[test]
    fn a_latest_value_is_a_variable(steps in steps()) {
        latest_is_a_variable::<[u64; SMALL]>(&steps);
        latest_is_a_variable::<[u64; LARGE]>(&steps);
        latest_is_a_variable::<[u64]>(&steps);
    }
}
