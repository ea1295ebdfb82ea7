//! How late a 1 kHz loop runs. Each tick publishes a value, and then reads the clock.
//!
//! A tick is due one period after the one before, so the periods that a loop skips count in full.

use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};
use std::{process, thread};

use roplat::system::{Beat, Clock, Statistics, Timer};
use roplat::{Node, NodeResult, Rhythm, ipc};

use crate::trial::processor_time;

const PERIOD: Duration = Duration::from_millis(1);
const TICKS: usize = 400;
/// Holds the id of the process that ticks.
const CHANNEL: &str = "bench/tick";

/// When each tick was due, counted from the first, and when it ran.
struct Record {
    ticks: Vec<(Duration, Instant)>,
    /// The processor time at the first tick and at the last.
    used: [f64; 2],
}

impl Record {
    fn new() -> Self {
        Self {
            ticks: Vec::with_capacity(TICKS),
            used: [0.0; 2],
        }
    }

    fn note(&mut self, due: Duration) {
        self.ticks.push((due, Instant::now()));
        match self.ticks.len() {
            1 => self.used[0] = processor_time(),
            TICKS => self.used[1] = processor_time(),
            _ => {}
        }
    }

    fn print(&self, origin: Instant) {
        for pair in self.ticks.windows(2) {
            println!("{}", (pair[1].1 - (origin + pair[0].0 + PERIOD)).as_nanos());
        }
        let elapsed = self.ticks[TICKS - 1].1 - self.ticks[0].1;
        println!(
            "{}%",
            100.0 * (self.used[1] - self.used[0]) / elapsed.as_secs_f64()
        );
    }
}

impl Node for Record {
    type Input = u32;
    type Output = ();

    async fn process(&mut self, _: u32) {
        self.note(roplat::tick().time);
    }
}

/// A timer that tells when its grid began.
struct Anchored(Timer, Sender<Instant>);

impl Rhythm for Anchored {
    type Output = ();

    async fn next(&mut self, clock: &Clock) -> NodeResult<Option<Beat>> {
        let beat = self.0.next(clock).await?;
        if beat.is_none() {
            // Each estimate is early by the time between its two readings, so the latest is the best.
            let estimates = (0..100).map(|_| Instant::now() - clock.now());
            self.1.send(estimates.max().expect("an estimate"))?;
        }
        Ok(beat)
    }
}

pub fn in_a_system(is_precise: bool) {
    #[roplat::system]
    async fn timed(timer: Anchored) -> roplat::Result<Record> {
        let (id, record) = (process::id(), Record::new());
        timer >> {
            (|| id) >> tap(CHANNEL) >> record;
        };
        Ok(record)
    }

    let timer = Timer::every(PERIOD).take(TICKS as u64);
    let timer = if is_precise { timer.precise() } else { timer };
    let (sender, origin) = channel();
    let record = roplat::block_on(timed(Anchored(timer, sender))).expect("a run");
    record.print(origin.recv().expect("an origin"));
}

pub fn by_sleeping() {
    let mut publisher = ipc::publisher::<u32>(CHANNEL).expect("a channel");
    let (id, mut record, origin) = (process::id(), Record::new(), Instant::now());
    let mut due = Duration::ZERO;
    for _ in 0..TICKS {
        thread::sleep(due.saturating_sub(origin.elapsed()));
        due = PERIOD * origin.elapsed().div_duration_f64(PERIOD) as u32;
        publisher.publish(id);
        record.note(due);
        due += PERIOD;
    }
    record.print(origin);
}

/// Attaches to the loop's channel and to its statistics, reads a value and leaves, until the loop ends.
pub fn visit() {
    let patience = Duration::from_millis(200);
    let mut wait = Duration::from_secs(10);
    loop {
        let mut ticks = ipc::subscriber::<u32>(CHANNEL).expect("a channel");
        let Ok(&id) = ticks.wait_new(wait) else {
            return assert_eq!(wait, patience, "the loop never ticked");
        };
        wait = patience;
        let name = format!("systems/timed-{id}-0/0");
        let mut statistics = ipc::subscriber::<Statistics>(&name).expect("a channel");
        thread::sleep(2 * PERIOD);
        std::hint::black_box(statistics.get_latest());
        drop((ticks, statistics));
        thread::sleep(2 * PERIOD);
    }
}
