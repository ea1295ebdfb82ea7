//! Ctrl-C and `SIGTERM`, for the commands that have something to finish.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};

/// The longest that a request goes unnoticed.
pub(crate) const GLANCE: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub(crate) struct Stop(Arc<AtomicBool>);

impl Stop {
    /// Catches both signals for the rest of the process's life.
    pub(crate) fn on_signal() -> io::Result<Self> {
        let asked = Arc::default();
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&asked))?;
        }
        Ok(Self(asked))
    }

    pub(crate) fn is_asked(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// Like [`is_asked`](Self::is_asked), but true once for each request.
    pub(crate) fn take(&self) -> bool {
        self.0.swap(false, Relaxed)
    }

    /// Sleeps until `deadline` or a request, and says whether to go on.
    pub(crate) fn sleep_until(&self, deadline: Instant) -> bool {
        while !self.is_asked() {
            match deadline.saturating_duration_since(Instant::now()) {
                Duration::ZERO => return true,
                left => std::thread::sleep(left.min(GLANCE)),
            }
        }
        false
    }
}
