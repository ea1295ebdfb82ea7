//! The contestants that run in two threads of one process.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};
use std::thread;

use crossbeam_queue::ArrayQueue;
use roplat::comm::{Publisher, Subscriber, create_ring_buffer, create_triple_buffer};
use roplat::ipc;

use super::ours::{play_latest, play_ring};
use super::scenario::{CAPACITY, Payload, Scenario, Side, Words, poll, time};
use crate::trial::pin;

/// Makes a channel for each direction, and plays both sides on their cores.
fn duel<W: Send, R: Send>(channel: impl Fn() -> (W, R), play: impl Fn(Side, W, R) + Sync) {
    let ((ping_out, pong_in), (pong_out, ping_in)) = (channel(), channel());
    thread::scope(|scope| {
        for (core, side, out, back) in [
            (0, Side::Ping, ping_out, ping_in),
            (1, Side::Pong, pong_out, pong_in),
        ] {
            let play = &play;
            scope.spawn(move || {
                pin(core);
                play(side, out, back);
            });
        }
    });
}

pub fn run<const N: usize>(contestant: &str, scenario: Scenario) {
    let (of, bytes) = (Payload::<N>::of, 8 * N);
    match contestant {
        _ if scenario == Scenario::FanOut => fan_out::<Payload<N>>(contestant),
        "ring" => duel(
            || create_ring_buffer::<Payload<N>>(CAPACITY),
            |side, out, back| play_ring(scenario, side, out, back),
        ),
        "latest" | "latest-3" => duel(
            || create_triple_buffer::<Payload<N>>(if contestant == "latest" { 1 } else { 3 }),
            |side, out, mut back| play_latest(scenario, side, out, back.remove(0)),
        ),
        "rtrb" => duel(
            || rtrb::RingBuffer::<Payload<N>>::new(CAPACITY),
            |side, mut out, mut back| match Payload::<N>::IN_PLACE {
                true => {
                    let send = |number| {
                        out.write_chunk_uninit(1).is_ok_and(|chunk| {
                            chunk.fill_from_iter((0..1).map(|_| of(number))) == 1
                        })
                    };
                    scenario.play(side, bytes, send, || {
                        let chunk = back.read_chunk(1).ok()?;
                        let number = chunk.as_slices().0[0].number();
                        chunk.commit_all();
                        Some(number)
                    });
                }
                false => scenario.play(
                    side,
                    bytes,
                    #[inline(always)]
                    |number| out.push(of(number)).is_ok(),
                    #[inline(always)]
                    || Some(back.pop().ok()?.number()),
                ),
            },
        ),
        "queue" => duel(
            || twice(ArrayQueue::new(CAPACITY)),
            |side, out, back| {
                scenario.play(
                    side,
                    bytes,
                    #[inline(always)]
                    |number| out.push(of(number)).is_ok(),
                    #[inline(always)]
                    || Some(back.pop()?.number()),
                )
            },
        ),
        "channel" => duel(
            || crossbeam_channel::bounded(CAPACITY),
            |side, out, back| {
                scenario.play(
                    side,
                    bytes,
                    #[inline(always)]
                    |number| out.try_send(of(number)).is_ok(),
                    #[inline(always)]
                    || Some(back.try_recv().ok()?.number()),
                )
            },
        ),
        "triple" => duel(
            || triple_buffer::triple_buffer(&of(0)),
            |side, mut out, mut back| {
                let send = |number| {
                    out.write(of(number));
                    true
                };
                scenario.play(side, bytes, send, || {
                    back.update().then(|| back.output_buffer().number())
                });
            },
        ),
        "floor" => floor(),
        _ => panic!("no contestant is called {contestant}"),
    }
}

fn twice<T>(value: T) -> (&'static T, &'static T) {
    let value = Box::leak(Box::new(value));
    (value, value)
}

/// A round trip of two bare atomics. Its time depends on where they lie, so it runs on several pairs.
fn floor() {
    #[repr(align(128))]
    struct Line(AtomicU64);

    for _ in 0..8 {
        duel(
            || twice(Line(AtomicU64::new(0))),
            |side, out, back| {
                let mut seen = 0;
                let send = |number| {
                    out.0.store(number, Release);
                    true
                };
                let receive = || {
                    Some(back.0.load(Acquire))
                        .filter(|&number| std::mem::replace(&mut seen, number) != number)
                };
                Scenario::RoundTrip.play(side, 4096, send, receive);
            },
        );
    }
}

fn fan_out<T: Words>(readers: &str) {
    let count = readers
        .trim_start_matches("ipc-")
        .parse()
        .expect("a number of readers");
    let (mut publisher, mut subscribers): (Publisher<T>, Vec<Subscriber<T>>) =
        match readers.starts_with("ipc-") {
            true => (
                ipc::publisher("fan").expect("a publisher"),
                (0..count)
                    .map(|_| ipc::subscriber("fan").expect("a subscriber"))
                    .collect(),
            ),
            false => create_triple_buffer(count),
        };
    let (started, done) = (AtomicBool::new(false), AtomicBool::new(false));
    thread::scope(|scope| {
        scope.spawn(|| {
            pin(1);
            started.store(true, Release);
            while !done.load(Relaxed) {
                subscribers
                    .iter_mut()
                    .for_each(|subscriber| _ = black_box(subscriber.get_latest().map(T::number)));
            }
        });
        scope.spawn(|| {
            pin(0);
            poll(|| started.load(Acquire).then_some(()));
            let mut number = 0;
            time(1024, 200, || {
                number += 1;
                publisher.publish(T::of(number));
            });
            done.store(true, Relaxed);
        });
    });
}
