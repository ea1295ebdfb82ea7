//! What a domain measures about itself.

use std::time::Duration;

use crate::roplat_msg;
use crate::schema::BoundedStr;
use crate::sys::clock::nanos;

/// A domain's counts since it started. It publishes them after each tick.
#[roplat_msg]
#[repr(C)]
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statistics {
    /// The rhythm as the system function writes it, such as `timer_1khz`.
    pub domain: BoundedStr<60>,
    /// The rhythm's period in nanoseconds, or zero if it has none.
    pub period_ns: u64,
    /// The ticks that have run.
    pub ticks: u64,
    /// The periods that were skipped, because the domain came too late for them.
    pub misses: u64,
    /// How long after its deadline each tick began.
    pub lateness: Spread,
    /// How long each tick took.
    pub busy: Spread,
}

/// A duration that is measured in each tick, in nanoseconds.
#[roplat_msg]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spread {
    /// In the last tick.
    pub last_ns: u64,
    /// In the worst tick.
    pub max_ns: u64,
    /// In all ticks together.
    pub total_ns: u64,
}

impl Statistics {
    pub(super) fn new(domain: &str, period: Option<Duration>) -> Self {
        let mut statistics = Self {
            period_ns: nanos(period.unwrap_or_default()),
            ..Self::default()
        };
        statistics.domain = BoundedStr::truncated(domain);
        statistics
    }

    /// Counts `ticks` that ran back to back.
    pub(super) fn record(&mut self, ticks: u64, missed: u64, lateness: Duration, busy: Duration) {
        self.ticks += ticks;
        self.misses += missed;
        self.lateness.record(nanos(lateness), 1);
        self.busy.record(nanos(busy), ticks);
    }
}

impl Spread {
    fn record(&mut self, total_ns: u64, ticks: u64) {
        self.last_ns = total_ns / ticks;
        self.max_ns = self.max_ns.max(self.last_ns);
        self.total_ns += total_ns;
    }
}
