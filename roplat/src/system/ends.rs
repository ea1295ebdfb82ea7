//! Channel ends as the sources, sinks and rhythms of a system.

use std::time::Duration;

use crate::comm::{Consumer, End, Frame, Payload, Producer, Publisher, Subscriber};
use crate::schema::Message;
use crate::{Error, Result};

/// The reading end of a channel.
///
/// A source starts a chain, goes into `latest(…)` or `queue(…)`, or drives a domain as its
/// [`Rhythm`](super::Rhythm). Only [`wait`](Self::wait) may block.
pub trait Source: Send {
    /// The values that it gives.
    type Item: Send;

    /// Whether [`take`](Self::take) gives the latest value again and again, rather than each one once.
    const REPEATS: bool = false;

    /// How many values have arrived and not been taken.
    fn backlog(&mut self) -> usize;

    /// The next value, if there is one.
    fn take(&mut self) -> Option<Self::Item>;

    /// How old the value last taken is, as far as the source knows.
    fn age(&mut self) -> Duration {
        Duration::ZERO
    }

    /// How many values it has lost so far.
    fn dropped(&mut self) -> u64 {
        0
    }

    /// Waits until there is a new value to take, or returns `false` if there will never be one.
    ///
    /// # Errors
    /// [`Error::Timeout`] and [`Error::Interrupted`] only end the wait. Any other stops the system.
    fn wait(&mut self, timeout: Option<Duration>) -> Result<bool>;

    /// A function that makes every wait fail, from any thread.
    fn interrupter(&mut self) -> Box<dyn FnOnce() + Send>;
}

/// The writing end of a channel, which ends a chain.
pub trait Sink {
    /// The values that it takes.
    type Item;

    /// Sends a value without waiting.
    ///
    /// # Errors
    /// After [`Error::NotReady`] or [`Error::PeerGone`] there is nobody to send to: the system logs
    /// a warning and goes on. Any other error stops it.
    fn send(&mut self, value: Self::Item) -> Result<()>;
}

impl<T: Payload<Owned: Send> + Send + ?Sized> Source for Consumer<T> {
    type Item = T::Owned;

    fn backlog(&mut self) -> usize {
        self.unread()
    }

    fn take(&mut self) -> Option<T::Owned> {
        self.try_pop()
    }

    fn wait(&mut self, timeout: Option<Duration>) -> Result<bool> {
        outcome(Consumer::wait(self, timeout), self.is_ipc())
    }

    fn interrupter(&mut self) -> Box<dyn FnOnce() + Send> {
        interrupter(self)
    }
}

impl<T: Payload + ToOwned<Owned: Send> + Send + ?Sized> Source for Subscriber<T> {
    type Item = <T as ToOwned>::Owned;

    const REPEATS: bool = true;

    fn backlog(&mut self) -> usize {
        self.has_new().into()
    }

    fn take(&mut self) -> Option<Self::Item> {
        self.get_latest().map(T::to_owned)
    }

    fn age(&mut self) -> Duration {
        Subscriber::age(self).unwrap_or_default()
    }

    fn wait(&mut self, timeout: Option<Duration>) -> Result<bool> {
        wait_for_new(self, timeout)
    }

    fn interrupter(&mut self) -> Box<dyn FnOnce() + Send> {
        interrupter(self)
    }
}

pub(super) fn interrupter(end: &mut impl End) -> Box<dyn FnOnce() + Send> {
    let interrupter = end.interrupter();
    Box::new(move || interrupter.interrupt())
}

pub(super) fn wait_for_new<T: Payload + ?Sized>(
    subscriber: &mut Subscriber<T>,
    timeout: Option<Duration>,
) -> Result<bool> {
    outcome(subscriber.wait_new(timeout).map(drop), subscriber.is_ipc())
}

/// A writer in this process goes for good. One in another process may have a successor.
fn outcome(waited: Result<()>, is_ipc: bool) -> Result<bool> {
    match waited {
        Ok(()) => Ok(true),
        Err(Error::PeerGone { .. }) if !is_ipc => Ok(false),
        Err(Error::PeerGone { .. } | Error::NotReady { .. }) => Err(Error::Timeout),
        Err(error) => Err(error),
    }
}

macro_rules! sinks {
    ($end:ident::$send:ident) => {
        impl<T> Sink for $end<T> {
            type Item = T;

            fn send(&mut self, value: T) -> Result<()> {
                self.$send(value).map_err(Error::from)
            }
        }

        impl<T: Message> Sink for $end<[T]> {
            type Item = Vec<T>;

            fn send(&mut self, data: Vec<T>) -> Result<()> {
                self.$send(&data).map_err(Error::from)
            }
        }

        impl<H: Message, T: Message> Sink for $end<Frame<H, T>> {
            type Item = (H, Vec<T>);

            fn send(&mut self, (header, data): (H, Vec<T>)) -> Result<()> {
                self.$send((header, &data)).map_err(Error::from)
            }
        }
    };
}

sinks!(Producer::try_push);
sinks!(Publisher::try_publish);
