//! A subscriber with a callback.

use std::sync::Arc;

use roplat_schema::ParseError;

use super::ledger::Ledger;
use super::{SampleInfo, Statistics, Subscriber};
use crate::error::{Error, Result};
use crate::link::{Guard, Task};

/// Calls a callback with each message, on a thread of its own, until it is dropped.
///
/// No call starts after that. Dropping also waits for a running call, unless a callback does it.
#[must_use = "the subscription ends when this is dropped"]
pub struct Subscription {
    task: Task,
    ledger: Arc<Ledger>,
}

impl Subscriber {
    /// Hands each message to `callback`. Its error means that the message does not parse.
    pub fn with_callback(
        mut self,
        mut callback: impl FnMut(&[u8], &SampleInfo) -> Result<(), ParseError> + Send + 'static,
    ) -> Result<Subscription> {
        let (ledger, owner) = (Arc::clone(&self.ledger), Arc::clone(&self.listing.owner));
        let guard = Guard::new(&owner, self.name());
        let task = Task::spawn("roplat-topic", self.latch.clone(), move || {
            let mut call = |payload: &[u8], info: &SampleInfo| {
                let mut parsed = Ok(());
                guard.run(info.topic(), || parsed = callback(payload, info));
                parsed
            };
            loop {
                match self.recv(None, &mut call) {
                    Ok(()) => {}
                    Err(Error::Closed | Error::Interrupted) => break,
                    Err(error) => owner.ride_out(self.name(), &error),
                }
            }
        })?;
        Ok(Subscription { task, ledger })
    }
}

impl Subscription {
    /// What has become of its messages so far.
    pub fn statistics(&self) -> Statistics {
        self.ledger.statistics()
    }

    /// Lets no further call start, and does not wait for a running one as dropping does.
    pub fn cancel(&self) {
        self.task.cancel();
    }
}
