//! What every contestant does, written once.

use std::hint::{black_box, spin_loop};
use std::time::{Duration, Instant};

use crate::trial::processor_time;
use roplat::schema::Message;
use roplat::sys::clock;

/// Repeats an attempt until it gives something. Unlike a closure, it is always part of the timed loop.
macro_rules! spin {
    ($attempt:expr) => {
        loop {
            match $attempt {
                Some(done) => break done,
                None => spin_loop(),
            }
        }
    };
}

pub const CAPACITY: usize = 1024;

/// A message of `N` words. Every word is written, and every word is read.
pub type Payload<const N: usize> = [u64; N];

pub trait Words: Message + Copy {
    /// Whether it is better written and read in place than moved.
    const IN_PLACE: bool = size_of::<Self>() > 64;

    fn of(number: u64) -> Self;
    fn set(&mut self, number: u64);
    fn number(&self) -> u64;
}

impl<const N: usize> Words for Payload<N> {
    #[inline(always)]
    fn of(number: u64) -> Self {
        [number; N]
    }

    #[inline(always)]
    fn set(&mut self, number: u64) {
        self.fill(number);
    }

    #[inline(always)]
    fn number(&self) -> u64 {
        self.iter().fold(0, |all, word| all | word)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    /// Measures and prints.
    Ping,
    Pong,
}

impl Side {
    /// The names of the channels that this side writes and reads.
    pub fn channels(self, name: &str) -> (String, String) {
        let (there, back) = (format!("{name}/there"), format!("{name}/back"));
        if self == Self::Ping {
            (there, back)
        } else {
            (back, there)
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scenario {
    RoundTrip,
    /// One way, as fast as the reader takes it. The time is per message.
    Stream,
    /// A round trip with the calls that wait.
    Waiting,
    /// One way at 1 kHz, to a reader that waits. The time is from sending to receiving.
    Paced,
    /// The time of a publish, while all subscribers are polled.
    FanOut,
}

impl Scenario {
    pub fn named(name: &str) -> Self {
        match name {
            "round-trip" => Self::RoundTrip,
            "stream" => Self::Stream,
            "waiting" => Self::Waiting,
            "paced" => Self::Paced,
            "fan-out" => Self::FanOut,
            _ => panic!("no scenario is called {name}"),
        }
    }

    pub fn waits(self) -> bool {
        matches!(self, Self::Waiting | Self::Paced)
    }

    /// Plays one side. `send` and `receive` say whether they succeeded; those that wait always do.
    #[inline(always)]
    pub fn play(
        self,
        side: Side,
        bytes: usize,
        mut send: impl FnMut(u64) -> bool,
        mut receive: impl FnMut() -> Option<u64>,
    ) {
        // Larger payloads get fewer rounds, and a warm-up always goes around the ring.
        let scale = (bytes / 512).max(1) as u64;
        let mut number = 0;
        let mut next = || {
            number += 1;
            number
        };
        match (self, side) {
            (Self::Stream, _) => {
                let (batch, batches) = ((4 * CAPACITY as u64 / scale).max(64), 200);
                match side {
                    Side::Ping => time(
                        batch,
                        batches,
                        #[inline(always)]
                        || assert_eq!(spin!(receive()), next()),
                    ),
                    Side::Pong => (0..total(batch, batches)).for_each(|_| {
                        let number = next();
                        spin!(send(number).then_some(()));
                    }),
                }
                // The writer stays until all is read, which some peers need.
                match side {
                    Side::Ping => spin!(send(1).then_some(())),
                    Side::Pong => _ = spin!(receive()),
                }
            }
            (Self::Paced, Side::Ping) => {
                let mut latency = || spin!(receive()).abs_diff(clock::now());
                (0..PACED_WARM_UP).for_each(|_| _ = latency());
                let (start, used) = (Instant::now(), processor_time());
                let latencies: Vec<u64> = (0..PACED).map(|_| latency()).collect();
                println!(
                    "{}%",
                    100.0 * (processor_time() - used) / start.elapsed().as_secs_f64()
                );
                latencies.iter().for_each(|nanos| println!("{nanos}"));
                spin!(send(1).then_some(()));
            }
            (Self::Paced, Side::Pong) => {
                let start = Instant::now();
                for tick in 1..=PACED_WARM_UP + PACED {
                    std::thread::sleep(
                        (start + Duration::from_millis(tick))
                            .saturating_duration_since(Instant::now()),
                    );
                    spin!(send(clock::now()).then_some(()));
                }
                spin!(receive());
            }
            _ => {
                let batches = if self == Self::Waiting {
                    200
                } else {
                    (1000 / scale).max(20)
                };
                match side {
                    Side::Ping => time(
                        64,
                        batches,
                        #[inline(always)]
                        || {
                            let number = next();
                            spin!(send(number).then_some(()));
                            assert_eq!(spin!(receive()), number);
                        },
                    ),
                    Side::Pong => (0..total(64, batches)).for_each(|_| {
                        let number = spin!(receive());
                        spin!(send(number).then_some(()));
                    }),
                }
                // The last answer must not go with its writer.
                match side {
                    Side::Ping => spin!(send(next()).then_some(())),
                    Side::Pong => _ = spin!(receive()),
                }
            }
        }
    }
}

const PACED: u64 = 500;
const PACED_WARM_UP: u64 = 50;
const WARM_UP: u64 = 4 * CAPACITY as u64;

fn total(batch: u64, batches: u64) -> u64 {
    WARM_UP + batch * batches
}

/// Warms up, then prints the time of one step for each batch of steps.
#[inline(always)]
pub fn time(batch: u64, batches: u64, mut step: impl FnMut()) {
    let mut samples = Vec::with_capacity(batches as usize + 1);
    for round in 0..=batches {
        let start = Instant::now();
        for _ in 0..black_box(if round == 0 { WARM_UP } else { batch }) {
            step();
        }
        samples.push(start.elapsed().as_nanos() as f64 / batch as f64);
    }
    print!(
        "{}",
        samples[1..]
            .iter()
            .map(|nanos| format!("{nanos}\n"))
            .collect::<String>()
    );
}

#[inline(always)]
pub fn poll<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    spin!(attempt())
}

/// Writes a number into the first and the last cache line of a frame.
#[inline(always)]
pub fn mark<B: Copy>(frame: &mut [B], number: u64, byte: impl Fn(u8) -> B) {
    let (line, last) = (
        std::array::from_fn::<B, 64, _>(|i| byte(number.to_ne_bytes()[i % 8])),
        frame.len() - 64,
    );
    frame[..64].copy_from_slice(&line);
    frame[last..].copy_from_slice(&line);
}

#[inline(always)]
pub fn marked(frame: &[u8]) -> u64 {
    let words = |line: &[u8]| {
        line.as_chunks()
            .0
            .iter()
            .fold(0, |all, &word| all | u64::from_ne_bytes(word))
    };
    words(&frame[..64]) | words(&frame[frame.len() - 64..])
}
