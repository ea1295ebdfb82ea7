//! [`Timer`]: ticks on a fixed grid of deadlines.

use std::hint::spin_loop;
use std::time::Duration;

use super::{Beat, Rhythm, Scheduling};
use crate::system::{Clock, NodeResult};

/// From a microsecond to a year, in nanoseconds.
const PERIODS: std::ops::RangeInclusive<f64> = 1e3..=366.0 * 86_400e9;

/// How long before its deadline a precise timer wakes.
const PRECISE_SPIN: Duration = Duration::from_micros(100);

/// A periodic rhythm. `timer_100hz` is short for `Timer::hz(100)`.
///
/// Tick `n` is due `n` periods after the system started, so the timer never drifts. It ticks at most
/// once in each period: those that pass during an overrun are skipped, and counted as misses.
#[derive(Clone, Debug)]
#[must_use]
pub struct Timer {
    /// Not rounded, so that 3 Hz is exactly three ticks a second.
    period_ns: f64,
    spin: Duration,
    scheduling: Scheduling,
    next: u64,
    ticks_left: u64,
}

impl Timer {
    /// A timer with this rate. One that is not positive, or above 1 MHz, stops the system as it starts.
    pub fn hz(rate: impl Into<f64>) -> Self {
        Self::with_period_ns(1e9 / rate.into())
    }

    /// A timer with this period, from a microsecond to a year.
    pub fn every(period: Duration) -> Self {
        Self::with_period_ns(period.as_nanos() as f64)
    }

    fn with_period_ns(period_ns: f64) -> Self {
        Self {
            period_ns,
            spin: Duration::ZERO,
            scheduling: Scheduling::default(),
            next: 0,
            ticks_left: u64::MAX,
        }
    }

    /// Wakes 100 µs early and spins up to each deadline, which costs up to a tenth of a core at 1 kHz.
    pub fn precise(self) -> Self {
        self.spin(PRECISE_SPIN)
    }

    /// Like [`precise`](Self::precise), for a machine that needs more or less time to wake.
    pub fn spin(self, spin: Duration) -> Self {
        Self { spin, ..self }
    }

    /// Ends the rhythm after this many ticks.
    pub fn take(self, ticks: u64) -> Self {
        Self {
            ticks_left: ticks,
            ..self
        }
    }

    /// Runs the domain under `SCHED_FIFO` with this priority, from 1 to 99.
    pub fn priority(mut self, priority: u8) -> Self {
        self.scheduling.priority = Some(priority);
        self
    }

    /// Keeps the domain on this processor core.
    pub fn core(mut self, core: usize) -> Self {
        self.scheduling.core = Some(core);
        self
    }

    fn deadline(&self, index: u64) -> Duration {
        Duration::from_nanos((index as f64 * self.period_ns).round() as u64)
    }

    /// Returns the time once `deadline` has come, or `None` if the system stops first.
    fn wait(&self, clock: &Clock, deadline: Duration) -> Option<Duration> {
        let spin = if clock.is_simulated() {
            Duration::ZERO
        } else {
            self.spin
        };
        clock.sleep_until(deadline.saturating_sub(spin));
        while !clock.is_stopping() {
            let now = clock.now();
            if now >= deadline {
                return Some(now);
            }
            spin_loop();
        }
        None
    }
}

impl Rhythm for Timer {
    type Output = ();

    fn start(&mut self, _clock: &Clock) -> NodeResult {
        if self.period().is_none() {
            let rate = 1e9 / self.period_ns;
            return Err(format!(
                "a timer ticks between once a year and a million times a second, not at {rate} Hz"
            )
            .into());
        }
        Ok(())
    }

    async fn next(&mut self, clock: &Clock) -> NodeResult<Option<Beat>> {
        if self.ticks_left == 0 {
            return Ok(None);
        }
        Ok(self.wait(clock, self.deadline(self.next)).map(|now| {
            let current = self
                .next
                .max((now.as_nanos() as f64 / self.period_ns) as u64);
            let missed = current - self.next;
            self.next = current + 1;
            self.ticks_left -= 1;
            Beat {
                value: (),
                due: Some(self.deadline(current)),
                missed,
            }
        }))
    }

    fn period(&self) -> Option<Duration> {
        PERIODS.contains(&self.period_ns).then(|| self.deadline(1))
    }

    fn scheduling(&self) -> Scheduling {
        self.scheduling
    }
}
