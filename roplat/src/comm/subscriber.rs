//! The reading end of a triple buffer.

use std::time::Duration;

use super::future::{until, until_ready};
use super::raw::{Reader, Sample};
use super::typed::typed_end;
use super::{Latest, Payload};
use crate::error::Result;

typed_end! {
    /// Reads the latest value of a channel. It never holds the publisher back.
    Subscriber(Reader)
}

impl<T: Payload + ?Sized> Subscriber<T> {
    /// The latest value, or `None` before the first. It never goes backwards, tears or waits.
    #[inline(always)]
    pub fn get_latest(&mut self) -> Option<&T> {
        self.raw
            .read_latest(Some(T::HEAD))
            .map(|sample| self.value(sample))
    }

    /// The latest value, if it was published at most `max_age` ago.
    #[inline]
    pub fn get_fresh(&mut self, max_age: Duration) -> Option<&T> {
        self.borrow()
            .filter(|latest| latest.age() <= max_age)
            .map(|latest| latest.value)
    }

    /// The latest value where it lies, with what is known of its freshness.
    #[inline(always)]
    #[allow(clippy::should_implement_trait)]
    pub fn borrow(&mut self) -> Option<Latest<'_, T>> {
        let sample = self.raw.read_latest(Some(T::HEAD))?;
        Some(Latest {
            reader: &self.raw,
            value: self.value(sample),
        })
    }

    /// Waits for a value that this subscriber has not had. A timeout of `None` is for ever.
    ///
    /// When a publisher has gone, one call fails with `PeerGone`. The next waits for a new publisher.
    #[inline]
    pub fn wait_new(&mut self, timeout: impl Into<Option<Duration>>) -> Result<&T> {
        self.raw
            .read_within(timeout.into())
            .map(|sample| self.value(sample))
    }

    /// [`wait_new`](Self::wait_new) for any executor. Dropping the future takes no value.
    pub async fn wait_new_async(&mut self) -> Result<&T> {
        let sample = until(&mut self.raw, Reader::read_if_ready).await?;
        Ok(self.value(sample))
    }

    /// Waits as [`wait_new`](Self::wait_new) does, but takes nothing: the step before
    /// [`borrow`](Self::borrow).
    pub fn wait(&mut self, timeout: impl Into<Option<Duration>>) -> Result<()> {
        self.raw.wait(timeout.into())
    }

    /// [`wait`](Self::wait) for any executor.
    pub async fn wait_async(&mut self) -> Result<()> {
        until_ready(&mut self.raw).await
    }

    /// Whether a value has been published that this subscriber has not had.
    #[inline]
    pub fn has_new(&mut self) -> bool {
        self.raw.has_new()
    }

    /// Whether the last read gave a value that this subscriber had not had before.
    #[inline]
    pub fn is_new(&self) -> bool {
        self.raw.is_new()
    }

    /// How many values were published between the last one read and the one before it.
    pub fn skipped(&self) -> u64 {
        self.raw.skipped()
    }

    /// How long ago the last value read was published.
    pub fn age(&self) -> Option<Duration> {
        self.raw.age()
    }

    /// Whether a publisher has the channel open.
    pub fn publisher_alive(&self) -> bool {
        self.raw.writer_alive()
    }

    /// How many values were skipped because their bytes were not valid.
    pub fn invalid(&self) -> u64 {
        self.raw.invalid()
    }

    #[inline(always)]
    fn value(&self, sample: Sample) -> &T {
        // SAFETY: the reader holds this value until its next read, which needs `&mut self`.
        unsafe { &*T::at(sample) }
    }
}
