//! [`Clock`]: a domain's view of real or simulated time.

use std::cell::Cell;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use super::Control;

/// The system's clock, as a [`Rhythm`](crate::Rhythm) sees it.
///
/// It reads zero when the domains begin to tick, and is monotonic. A rhythm that takes its time only
/// from here also works on the simulated clock.
pub struct Clock {
    pub(super) control: Arc<Control>,
    pub(super) domain: usize,
    /// Whether the domain has let the simulation's other domains run since its last tick.
    has_yielded: Cell<bool>,
}

impl Clock {
    pub(super) fn new(control: Arc<Control>, domain: usize) -> Self {
        Self {
            control,
            domain,
            has_yielded: Cell::new(false),
        }
    }

    /// The time since the domains began to tick.
    pub fn now(&self) -> Duration {
        self.control.now()
    }

    /// Whether time is simulated.
    pub fn is_simulated(&self) -> bool {
        self.control.simulation.get().is_some()
    }

    /// Whether the system has been asked to stop.
    pub fn is_stopping(&self) -> bool {
        self.control.is_stopping()
    }

    /// Calls `callback` when the system is asked to stop, on the thread that asks.
    pub fn on_stop(&self, callback: impl FnOnce() + Send + 'static) {
        self.control.on_stop(Box::new(callback));
    }

    /// Blocks the domain until `time`, or until the system is asked to stop.
    pub fn sleep_until(&self, time: Duration) {
        if let Some(simulation) = self.control.simulation.get() {
            self.has_yielded.set(true);
            return simulation.sleep_until(&self.control, self.domain, time);
        }
        while let Some(left) = time.checked_sub(self.now()).filter(|_| !self.is_stopping()) {
            thread::park_timeout(left);
        }
    }

    /// Blocks until the system stops, some domain changes its phase, or `timeout` passes. On the
    /// simulated clock, until another domain has done something. It may return early.
    pub(in crate::system) fn pause(&self, timeout: Option<Duration>) {
        match (self.control.simulation.get(), timeout) {
            (Some(simulation), _) => simulation.idle(&self.control, self.domain),
            (None, Some(timeout)) => thread::park_timeout(timeout),
            (None, None) => thread::park(),
        }
    }

    /// Makes domains whose rhythms never sleep take turns on the simulated clock.
    pub(super) fn before_tick(&self) {
        if let Some(simulation) = self.control.simulation.get() {
            if !self.has_yielded.take() {
                simulation.give_way(&self.control, self.domain);
            }
            simulation.note_change();
        }
    }
}
