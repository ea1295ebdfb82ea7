//! Running a user's callback: its panic, and its not returning, become diagnostics.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::diagnostics::Reporter;
use super::task::contain;
use super::{DiagnosticKind, Listener, Owner};
use crate::transport::lock;

/// A call that has run for this long is reported, and again at each check until it returns.
const STUCK: Duration = Duration::from_secs(5);

/// Watches the calls of one callback, which come one at a time.
pub struct Guard {
    /// Odd during a call.
    pulse: Arc<AtomicU64>,
    reporter: Arc<Reporter>,
    _check: Listener<()>,
}

impl Guard {
    pub fn new(owner: &Owner, subject: &str) -> Self {
        let pulse = Arc::new(AtomicU64::new(0));
        let (watched, reporter, subject) = (
            Arc::clone(&pulse),
            Arc::clone(&owner.reporter),
            subject.to_owned(),
        );
        let seen = Mutex::new((0, Instant::now()));
        let _check = owner.checks.add(move |()| {
            let (pulse, (last, since)) = (watched.load(Relaxed), &mut *lock(&seen));
            if pulse != *last {
                (*last, *since) = (pulse, Instant::now());
            } else if pulse % 2 == 1 && since.elapsed() >= STUCK {
                let message = || format!("a callback has been running for {:.0?}", since.elapsed());
                reporter.report(DiagnosticKind::CallbackStuck, &subject, message);
            }
        });
        Self {
            pulse,
            reporter: Arc::clone(&owner.reporter),
            _check,
        }
    }

    /// Gives the text of a panic.
    #[inline]
    pub fn try_run<R>(&self, callback: impl FnOnce() -> R) -> Result<R, String> {
        let before = self.pulse.load(Relaxed);
        self.pulse.store(before + 1, Relaxed);
        let outcome = contain(callback);
        self.pulse.store(before + 2, Relaxed);
        outcome
    }

    /// Reports a panic.
    #[inline]
    pub fn run(&self, subject: &str, callback: impl FnOnce()) {
        if let Err(panic) = self.try_run(callback) {
            self.reporter
                .report(DiagnosticKind::CallbackFailure, subject, || {
                    format!("the callback {panic}")
                });
        }
    }
}
