//! An end that only watches.

use std::time::Duration;

use super::Shareable;
use super::future::{until, until_ready};
use super::raw::{Reader, Sample};
use super::typed::typed_end;
use crate::error::Result;

typed_end! {
    /// Watches a channel of either kind. It gets copies in order, takes nothing away, never holds
    /// the writer back, and counts what it missed.
    Observer(Reader)
}

impl<T: Shareable + ?Sized> Observer<T> {
    /// A copy of the next message. It never waits.
    pub fn try_pop(&mut self) -> Option<T::Owned> {
        self.raw.read().map(|sample| self.copy(sample))
    }

    /// A copy of the next message, waiting as [`Consumer::pop`](super::Consumer::pop) does.
    ///
    /// The writer pays a system call to wake a sleeper. To cost it nothing, poll instead.
    pub fn pop(&mut self, timeout: impl Into<Option<Duration>>) -> Result<T::Owned> {
        self.raw
            .read_within(timeout.into())
            .map(|sample| self.copy(sample))
    }

    /// [`pop`](Self::pop) for any executor.
    pub async fn pop_async(&mut self) -> Result<T::Owned> {
        let sample = until(&mut self.raw, Reader::read_if_ready).await?;
        Ok(self.copy(sample))
    }

    /// Waits as [`pop`](Self::pop) does, but takes nothing.
    pub fn wait(&mut self, timeout: impl Into<Option<Duration>>) -> Result<()> {
        self.raw.wait(timeout.into())
    }

    /// [`wait`](Self::wait) for any executor.
    pub async fn wait_async(&mut self) -> Result<()> {
        until_ready(&mut self.raw).await
    }

    /// Appends copies of up to `most` messages to `batch`, and says how many. It never waits.
    pub fn try_pop_batch(&mut self, batch: &mut Vec<T::Owned>, most: usize) -> usize {
        let before = batch.len();
        batch.extend(std::iter::from_fn(|| self.try_pop()).take(most));
        batch.len() - before
    }

    /// How many messages were overwritten before this observer came to them.
    pub fn missed(&self) -> u64 {
        self.raw.missed()
    }

    /// How many messages were skipped because their bytes were no valid value.
    pub fn invalid(&self) -> u64 {
        self.raw.invalid()
    }

    fn copy(&mut self, sample: Sample) -> T::Owned {
        // SAFETY: the last read gave this payload, and messages may be copied.
        let value = unsafe { T::take(T::at(sample)) };
        self.raw.finish();
        value
    }
}
