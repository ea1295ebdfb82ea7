//! `roplat hz`.

use std::io::Write;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::robot::Choice;
use crate::watcher::{Target, Watcher, seconds};
use crate::{Result, json, terminal};

/// The most messages taken between two looks at the clock.
const BATCH: u64 = 1024;

/// Measure the rate of a channel or a topic
#[derive(clap::Args)]
pub(crate) struct Hz {
    #[command(flatten)]
    target: Target,
    /// The time between reports
    #[arg(long, short, value_name = "SECONDS", value_parser = seconds, default_value = "1")]
    window: Duration,
    /// Stop after this many reports
    #[arg(long, short = 'n', value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Print each report as a line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    choice: Choice,
}

impl Hz {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        let mut watcher = Watcher::open(self.target, &self.choice)?;
        let (mut window, mut reports) = (Window::default(), 0);
        let mut due = Instant::now() + self.window;
        loop {
            let batch = Batch::take(&mut watcher)?;
            let now = Instant::now();
            window.add(now, batch);
            let overdue = watcher.is_overdue();
            // What a timeout cuts short is reported too, or a short watch would say nothing.
            if now >= due || overdue && window.total.sent() > 0 {
                if self.json {
                    json::line(out, &window.to_json())?;
                } else {
                    writeln!(out, "{}", window.to_text())?;
                }
                out.flush()?;
                (window, reports, due) = (window.next(), reports + 1, now + self.window);
            }
            if Some(reports) == self.count {
                return Ok(());
            } else if overdue {
                return watcher.verdict(window.last_arrival.is_some(), reports, self.count);
            } else if batch.seen < BATCH {
                watcher.pause();
            }
        }
    }
}

/// Counts of messages.
#[derive(Clone, Copy, Default)]
struct Batch {
    seen: u64,
    missed: u64,
    invalid: u64,
    /// The size of those seen.
    bytes: u64,
}

impl Batch {
    fn take(watcher: &mut Watcher) -> Result<Self> {
        let (mut seen, mut bytes) = (0, 0);
        while seen < BATCH
            && let Some(message) = watcher.source.poll()?
        {
            (seen, bytes) = (seen + 1, bytes + message.bytes.len() as u64);
        }
        let losses = watcher.source.take_losses();
        Ok(Self {
            seen,
            missed: losses.missed,
            invalid: losses.invalid,
            bytes,
        })
    }

    fn sent(&self) -> u64 {
        self.seen + self.missed + self.invalid
    }
}

/// What has come since the last report. The rate is taken from arrival to arrival, not from
/// report to report, so it is right for a channel that is slower than the reports too.
#[derive(Default)]
struct Window {
    total: Batch,
    last_arrival: Option<Instant>,
    /// The messages that came after some earlier arrival, and the time that they took.
    timed: u64,
    elapsed: Duration,
    longest_gap: Duration,
}

impl Window {
    fn add(&mut self, now: Instant, batch: Batch) {
        if batch.sent() == 0 {
            return;
        }
        self.total.seen += batch.seen;
        self.total.missed += batch.missed;
        self.total.invalid += batch.invalid;
        self.total.bytes += batch.bytes;
        if let Some(previous) = self.last_arrival.replace(now) {
            self.timed += batch.sent();
            self.elapsed += now - previous;
            self.longest_gap = self.longest_gap.max(now - previous);
        }
    }

    fn next(&self) -> Self {
        Self {
            last_arrival: self.last_arrival,
            ..Self::default()
        }
    }

    fn rate(&self) -> Option<f64> {
        (!self.elapsed.is_zero()).then(|| self.timed as f64 / self.elapsed.as_secs_f64())
    }

    /// Missed messages are taken to be as large as the others.
    fn bandwidth(&self) -> Option<f64> {
        Some(self.rate()? * self.total.bytes as f64 / self.total.seen.max(1) as f64)
    }

    fn to_json(&self) -> serde_json::Value {
        json!({
            "hz": self.rate(),
            "bytes_per_second": self.bandwidth(),
            "longest_gap": self.rate().map(|_| self.longest_gap.as_secs_f64()),
            "messages": self.total.sent(),
            "missed": self.total.missed,
            "invalid": self.total.invalid,
        })
    }

    fn to_text(&self) -> String {
        let mut parts = Vec::new();
        if let (Some(rate), Some(bandwidth)) = (self.rate(), self.bandwidth()) {
            parts.push(format!("{rate:.2} Hz"));
            parts.push(format!("{}/s", terminal::bytes(bandwidth)));
            parts.push(format!("longest gap {} ms", self.longest_gap.as_millis()));
        }
        parts.push(format!("{} messages", self.total.sent()));
        let losses = [
            (self.total.missed, "missed"),
            (self.total.invalid, "invalid"),
        ];
        parts.extend(
            losses
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, what)| format!("{count} {what}")),
        );
        parts.join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_counts_missed_messages_and_spans_empty_windows() {
        let start = Instant::now();
        let at = |millis| start + Duration::from_millis(millis);
        let batch = |seen, missed| Batch {
            seen,
            missed,
            invalid: 0,
            bytes: 1024 * seen,
        };
        let mut window = Window::default();
        window.add(at(0), batch(7, 0));
        assert_eq!(window.to_text(), "7 messages");
        window.add(at(100), batch(1, 0));
        window.add(at(200), batch(0, 0));
        window.add(at(500), batch(1, 3));
        assert_eq!(
            window.to_text(),
            "10.00 Hz, 10.0 KiB/s, longest gap 400 ms, 12 messages, 3 missed"
        );

        let mut later = window.next().next();
        assert_eq!(later.to_text(), "0 messages");
        later.add(at(4500), batch(1, 0));
        assert_eq!(later.rate(), Some(0.25));
    }
}
