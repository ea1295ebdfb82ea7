//! The writing end of a ring.

use std::fmt;
use std::time::Duration;

use super::future::until;
use super::raw::Writer;
use super::typed::{loans, typed_end};
use super::{Payload, Source};
use crate::error::{Error, Result};

typed_end! {
    /// Writes a ring. Each message that it accepts is queued, in order, for a consumer.
    Producer(Writer)
}
loans!(Producer);

/// A message that was not sent, and why.
pub struct Refused<V> {
    /// What was passed in.
    pub value: V,
    /// `Full`, `NotReady`, `PeerGone`, `Timeout`, …
    pub error: Error,
}

impl<V> fmt::Debug for Refused<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Refused").field(&self.error).finish()
    }
}

impl<V> fmt::Display for Refused<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<V> std::error::Error for Refused<V> {}

impl<V> From<Refused<V>> for Error {
    fn from(refused: Refused<V>) -> Self {
        refused.error
    }
}

/// Claims memory in the given way, and sends `value` in it.
#[inline(always)]
pub(super) fn send<T: ?Sized, V: Source<T>>(
    writer: &mut Writer,
    value: V,
    claim: impl FnOnce(&mut Writer, usize) -> Result<std::ptr::NonNull<u8>>,
) -> Result<(), Refused<V>> {
    let elements = value.elements();
    match claim(writer, elements) {
        // SAFETY: the memory was claimed for that many elements, and is filled with a valid value.
        Ok(memory) => unsafe {
            value.write(memory, elements);
            writer.commit_valid();
            Ok(())
        },
        Err(error) => Err(Refused { value, error }),
    }
}

impl<T: Payload + ?Sized> Producer<T> {
    /// Queues a message, or gives it back. It never waits.
    #[inline(always)]
    pub fn try_push<V: Source<T>>(&mut self, value: V) -> Result<(), Refused<V>> {
        send(
            &mut self.raw,
            value,
            #[inline(always)]
            |writer, elements| writer.claim(elements),
        )
    }

    /// Queues a message, waiting for a first consumer and for room. A timeout of `None` is for ever.
    #[inline]
    pub fn push<V: Source<T>>(
        &mut self,
        value: V,
        timeout: impl Into<Option<Duration>>,
    ) -> Result<(), Refused<V>> {
        let timeout = timeout.into();
        send(&mut self.raw, value, |writer, elements| {
            writer.claim_within(elements, timeout)
        })
    }

    /// [`push`](Self::push) for any executor. If the future is dropped, nothing was sent.
    pub async fn push_async<V: Source<T>>(&mut self, value: V) -> Result<(), Refused<V>> {
        let elements = value.elements();
        match until(&mut self.raw, |writer| {
            Ok(writer.claim_if_ready(elements)?.map(drop))
        })
        .await
        {
            Ok(()) => self.try_push(value),
            Err(error) => Err(Refused { value, error }),
        }
    }

    /// Waits until there is a consumer and room. After `PeerGone`, this waits for the successor.
    pub fn wait_ready(&mut self, timeout: impl Into<Option<Duration>>) -> Result<()> {
        self.raw.wait_ready(timeout.into())
    }

    /// [`wait_ready`](Self::wait_ready) for any executor.
    pub async fn wait_ready_async(&mut self) -> Result<()> {
        let departures = self.raw.departures();
        until(&mut self.raw, |writer| {
            Ok(writer.is_ready(departures)?.then_some(()))
        })
        .await
    }

    /// How many messages the ring holds.
    pub fn capacity(&self) -> usize {
        self.raw.capacity()
    }

    /// How many of this producer's messages no consumer has taken yet.
    pub fn unread(&self) -> usize {
        self.raw.unread()
    }

    /// Keeps what a departed consumer left unread from its successor, and says how many messages
    /// that was. It discards nothing while a consumer is there.
    pub fn discard_unread(&mut self) -> Result<usize> {
        self.raw.discard_unread()
    }
}

impl<T: Clone> Producer<T> {
    /// Queues messages from the front of `values` until one is refused, and says how many it queued.
    pub fn try_push_batch(&mut self, values: &[T]) -> usize {
        values
            .iter()
            .take_while(|&value| self.try_push::<&T>(value).is_ok())
            .count()
    }
}
