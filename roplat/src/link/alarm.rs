//! Waking a task at a deadline, on any executor.

use std::os::fd::{AsFd, OwnedFd};
use std::task::Context;
use std::time::Duration;

use rustix::time::{
    Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec, timerfd_create,
    timerfd_settime,
};

use crate::comm::future::Interest;
use crate::error::{Context as _, Result};
use crate::transport::Deadline;

#[derive(Default)]
pub struct Alarm {
    interest: Interest,
    timer: Option<OwnedFd>,
}

impl Alarm {
    pub fn set(&mut self, deadline: Deadline, context: &Context<'_>) -> Result<()> {
        if deadline == Deadline::NEVER {
            return Ok(());
        }
        let timer = match self.timer.take() {
            Some(timer) => timer,
            None => timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::CLOEXEC)
                .context(|| "open a timer".into())?,
        };
        let timer = &*self.timer.insert(timer);
        // Zero would stop the timer.
        let it_value =
            Timespec::try_from(deadline.left().max(Duration::from_nanos(1))).unwrap_or_default();
        let once = Itimerspec {
            it_interval: Timespec::default(),
            it_value,
        };
        timerfd_settime(timer, TimerfdTimerFlags::empty(), &once)
            .context(|| "set a timer".into())?;
        self.interest.register(timer.as_fd(), context)
    }
}
