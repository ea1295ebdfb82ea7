//! The reading end of a ring.

use std::time::Duration;

use super::future::until;
use super::raw::{Reader, Sample};
use super::typed::typed_end;
use super::{Borrow, Payload};
use crate::error::Result;

typed_end! {
    /// Reads a ring: every message, once, in order.
    Consumer(Reader)
}

impl<T: Payload + ?Sized> Consumer<T> {
    /// Takes the oldest message. It never waits.
    #[inline(always)]
    pub fn try_pop(&mut self) -> Option<T::Owned> {
        self.raw.read_next().map(|sample| self.take(sample))
    }

    /// Takes the oldest message, waiting for one. A timeout of `None` is for ever.
    ///
    /// When a producer has gone and its messages are drained, one call fails with `PeerGone`. The
    /// next waits for a new producer.
    #[inline]
    pub fn pop(&mut self, timeout: impl Into<Option<Duration>>) -> Result<T::Owned> {
        self.raw
            .read_within(timeout.into())
            .map(|sample| self.take(sample))
    }

    /// [`pop`](Self::pop) for any executor. Dropping the future loses no message.
    pub async fn pop_async(&mut self) -> Result<T::Owned> {
        let sample = until(&mut self.raw, Reader::read_if_ready).await?;
        Ok(self.take(sample))
    }

    /// Waits as [`pop`](Self::pop) does, but takes nothing: the step before [`borrow`](Self::borrow).
    pub fn wait(&mut self, timeout: impl Into<Option<Duration>>) -> Result<()> {
        self.raw.read_within(timeout.into()).map(drop)
    }

    /// [`wait`](Self::wait) for any executor.
    pub async fn wait_async(&mut self) -> Result<()> {
        until(&mut self.raw, Reader::read_if_ready).await.map(drop)
    }

    /// Shows the oldest message where it lies, and takes it when the guard is dropped. It never waits.
    #[inline]
    #[allow(clippy::should_implement_trait)]
    pub fn borrow(&mut self) -> Option<Borrow<'_, T>> {
        Borrow::new(&mut self.raw)
    }

    /// Appends up to `most` messages to `batch`, and says how many. It never waits.
    pub fn try_pop_batch(&mut self, batch: &mut Vec<T::Owned>, most: usize) -> usize {
        let before = batch.len();
        batch.extend(std::iter::from_fn(|| self.try_pop()).take(most));
        batch.len() - before
    }

    /// How many messages are queued.
    pub fn unread(&mut self) -> usize {
        self.raw.unread()
    }

    /// How many messages were skipped because their bytes were no valid value.
    pub fn invalid(&self) -> u64 {
        self.raw.invalid()
    }

    #[inline(always)]
    fn take(&mut self, sample: Sample) -> T::Owned {
        // SAFETY: the last read gave this message, and finishing makes sure that it is taken once.
        let value = unsafe { T::take(T::at(sample)) };
        self.raw.finish_consumed();
        value
    }
}
