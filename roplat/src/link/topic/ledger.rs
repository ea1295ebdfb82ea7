//! A subscriber's account: each message is received, or counted under the reason why not.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use roplat_schema::ParseError;

use super::sample::{Origin, SampleInfo};
use crate::link::DiagnosticKind::*;
use crate::link::diagnostics::Reporter;

/// What has become of a subscriber's messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// Handed to the application.
    pub received: u64,
    /// Overtaken while the subscriber was behind, or lost on the network.
    pub lost: u64,
    /// Dropped for their lifespan.
    pub expired: u64,
    /// Dropped for their type, or because they did not parse.
    pub invalid: u64,
    /// How many silences were longer than the deadline.
    pub deadlines_missed: u64,
}

pub struct Ledger {
    /// The subscriber's own name for the topic, which may be a pattern.
    pub name: String,
    type_name: String,
    pub reporter: Arc<Reporter>,
    received: AtomicU64,
    lost: AtomicU64,
    expired: AtomicU64,
    invalid: AtomicU64,
    deadlines_missed: AtomicU64,
}

impl Ledger {
    pub fn new(name: String, type_name: &str, reporter: &Arc<Reporter>) -> Arc<Self> {
        Arc::new(Self {
            name,
            type_name: type_name.into(),
            reporter: Arc::clone(reporter),
            received: 0.into(),
            lost: 0.into(),
            expired: 0.into(),
            invalid: 0.into(),
            deadlines_missed: 0.into(),
        })
    }

    pub fn statistics(&self) -> Statistics {
        Statistics {
            received: self.received.load(Relaxed),
            lost: self.lost.load(Relaxed),
            expired: self.expired.load(Relaxed),
            invalid: self.invalid.load(Relaxed),
            deadlines_missed: self.deadlines_missed.load(Relaxed),
        }
    }

    /// Gives a message to `read`, unless it must be dropped. Only the subscriber's thread calls this.
    #[inline]
    pub fn deliver<R>(
        &self,
        payload: &[u8],
        info: &SampleInfo,
        read: &mut impl FnMut(&[u8], &SampleInfo) -> Result<R, ParseError>,
    ) -> Option<R> {
        let (origin, size) = (&*info.origin, payload.len());
        if let Some(mismatch) = &origin.mismatch {
            self.invalid.fetch_add(1, Relaxed);
            let message = || format!("dropped {size} bytes from {}: {mismatch}", sender(origin));
            self.reporter.report(TypeMismatch, &origin.topic, message);
            return None;
        }
        if info.has_expired() {
            self.expire(1, origin);
            return None;
        }
        let cause = match read(payload, info) {
            Ok(value) => {
                self.received
                    .store(self.received.load(Relaxed) + 1, Relaxed);
                return Some(value);
            }
            Err(cause) => cause,
        };
        self.invalid.fetch_add(1, Relaxed);
        let message = || {
            format!(
                "dropped {size} bytes from {} that are no {}: {cause}",
                sender(origin),
                self.type_name
            )
        };
        self.reporter.report(ParseFailure, &origin.topic, message);
        None
    }

    #[cold]
    pub fn lose(&self, count: u64, origin: &Origin) {
        let total = self.lost.fetch_add(count, Relaxed).saturating_add(count);
        // With `keep_last`, skipping is what was asked for.
        if origin.terms.keep_last == 0 {
            let message = || {
                format!(
                    "lost {count} messages from {}, and {total} in all",
                    sender(origin)
                )
            };
            self.reporter.report(MessagesLost, &origin.topic, message);
        }
    }

    #[cold]
    pub fn expire(&self, count: u64, origin: &Origin) {
        let total = self.expired.fetch_add(count, Relaxed) + count;
        let message = || {
            format!(
                "dropped a message from {} for its lifespan, and {total} in all",
                sender(origin)
            )
        };
        self.reporter
            .report(MessagesExpired, &origin.topic, message);
    }

    pub fn miss_deadline(&self, deadline: std::time::Duration) {
        self.deadlines_missed.fetch_add(1, Relaxed);
        self.reporter.report(DeadlineMissed, &self.name, || {
            format!("no message for {deadline:?}")
        });
    }
}

fn sender(origin: &Origin) -> String {
    match origin.publisher {
        0 => "an unnamed sender".into(),
        _ => format!("node {}", origin.node),
    }
}
