//! Periodic callbacks.

use std::sync::Arc;
use std::time::Duration;

use super::Node;
use crate::error::{Error, Result};
use crate::link::{Guard, Mailbox, Owner, Task};
use crate::transport::Deadline;

/// Calls a callback periodically, on a thread of its own, until it is dropped.
#[must_use = "the timer ends when this is dropped"]
pub struct Timer(Task);

impl Timer {
    /// Lets no further call start, and does not wait for a running one as dropping does.
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

impl Node {
    /// Calls `callback` after each `period`, on the monotonic clock. After an overrun it skips and does not burst.
    pub fn create_timer(
        &self,
        period: Duration,
        callback: impl FnMut() + Send + 'static,
    ) -> Result<Timer> {
        Timer::start(&self.0.owner, period, callback)
    }
}

impl Timer {
    pub(super) fn start(
        owner: &Arc<Owner>,
        period: Duration,
        mut callback: impl FnMut() + Send + 'static,
    ) -> Result<Self> {
        if period.is_zero() {
            return Err(Error::invalid("a timer's period cannot be zero"));
        }
        let (owner, stop) = (Arc::clone(owner), Mailbox::<()>::new());
        owner.context.close_with(&stop)?;
        let (mut due, subject) = (Deadline::after(period), format!("the timer of {period:?}"));
        let guard = Guard::new(&owner, &subject);
        let task = Task::spawn("roplat-timer", stop.clone(), move || {
            while stop.receive(due).is_ok() {
                guard.run(&subject, &mut callback);
                due = due.next_beat(period);
            }
            // Like every handle, it has kept the context open.
            drop(owner);
        });
        task.map(Timer)
    }
}
