//! Awaits a future by blocking the domain's thread.
//!
//! A domain has its thread to itself, so a tick is a plain function. Each node's future then lives on
//! the stack, where the compiler dissolves one that never waits, and not in a state machine.

use std::pin::pin;
use std::task::Poll;
use std::time::{Duration, Instant};

use super::executor::Executor;
use super::fault::Fault;
use super::{Control, Halt};

#[doc(hidden)]
pub struct Waiter<'a> {
    control: &'a Control,
    executor: &'a Executor,
    /// How long a future may go without a wake-up once the system is stopping.
    patience: Option<Duration>,
}

impl<'a> Waiter<'a> {
    pub(super) fn new(
        control: &'a Control,
        executor: &'a Executor,
        patience: Option<Duration>,
    ) -> Self {
        Self {
            control,
            executor,
            patience,
        }
    }

    /// Polls `future` to its end. It is dropped instead if it or the system fails, or if patience runs out.
    #[inline]
    pub fn wait<F: Future>(&self, future: F) -> Result<F::Output, Halt> {
        let mut future = pin!(future);
        loop {
            match future.as_mut().poll(&mut self.executor.context()) {
                Poll::Ready(output) => return Ok(output),
                Poll::Pending => self.await_wake()?,
            }
        }
    }

    #[cold]
    fn await_wake(&self) -> Result<(), Halt> {
        let mut deadline = None;
        while !Fault::is_raised() {
            if deadline.is_none() && self.control.is_stopping() {
                deadline = self.patience.map(|patience| Instant::now() + patience);
            }
            if self.control.has_failed()
                || deadline.is_some_and(|deadline| deadline <= Instant::now())
            {
                break;
            }
            if self.executor.park(deadline) {
                return Ok(());
            }
        }
        Err(Halt)
    }
}
