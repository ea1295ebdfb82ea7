//! The priority and the core of a domain's thread.

use std::time::Duration;

use super::{Beat, Rhythm};
use crate::sys::schedule;
use crate::system::{Clock, NodeResult};

/// How the operating system schedules a domain's thread. A refusal stops the system with an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scheduling {
    /// The `SCHED_FIFO` priority, from 1 to 99.
    pub priority: Option<u8>,
    /// The only core that the thread runs on.
    pub core: Option<usize>,
}

impl Scheduling {
    /// Applies to the calling thread.
    pub(in crate::system) fn apply(self) -> NodeResult {
        schedule::remove_timer_slack()?;
        if let Some(core) = self.core {
            schedule::pin_to_core(core).map_err(|error| {
                format!("cannot run on core {core}: {error}; the core must exist and be in this process's cpuset")
            })?;
        }
        match self.priority {
            None => Ok(()),
            Some(priority @ 1..=99) => schedule::set_realtime_priority(priority).map_err(|error| {
                format!(
                    "cannot take real-time priority {priority}: {error}; raise the `rtprio` limit \
                     (`ulimit -r`, /etc/security/limits.conf) or grant CAP_SYS_NICE"
                )
                .into()
            }),
            Some(priority) => {
                Err(format!("a real-time priority is between 1 and 99, not {priority}").into())
            }
        }
    }
}

/// A rhythm with a [priority](Rhythm::priority) or a [core](Rhythm::core).
#[derive(Clone, Debug)]
pub struct Scheduled<R> {
    rhythm: R,
    scheduling: Scheduling,
}

impl<R> Scheduled<R> {
    pub(super) fn new(rhythm: R, scheduling: Scheduling) -> Self {
        Self { rhythm, scheduling }
    }
}

impl<R: Rhythm> Rhythm for Scheduled<R> {
    type Output = R::Output;

    fn next(&mut self, clock: &Clock) -> impl Future<Output = NodeResult<Option<Beat<R::Output>>>> {
        self.rhythm.next(clock)
    }

    fn start(&mut self, clock: &Clock) -> NodeResult {
        self.rhythm.start(clock)
    }

    fn again(&mut self) -> Option<R::Output> {
        self.rhythm.again()
    }

    fn owed(&mut self) -> usize {
        self.rhythm.owed()
    }

    fn period(&self) -> Option<Duration> {
        self.rhythm.period()
    }

    fn scheduling(&self) -> Scheduling {
        self.scheduling
    }
}
