//! The writing side of the edges between domains, and the latest-value edge.

use std::cell::Cell;
use std::time::Duration;

use super::types::Cloner;
use crate::Result;
use crate::comm::{Subscriber, create_triple_buffer_pair};
use crate::system::run::{DONE, Halt, now};
use crate::system::{Source, ends};

/// Puts a value on one edge. It never waits.
pub type Port<T> = Box<dyn FnMut(T) -> Result<(), Halt> + Send>;

/// All edges that leave one step. The last gets the value, and the others get clones.
pub struct Outlet<T> {
    pub(super) ports: Vec<Port<T>>,
    pub(super) cloner: Cloner<T>,
}

impl<T> Outlet<T> {
    #[inline]
    pub fn send(&mut self, value: T) -> Result<(), Halt> {
        let Some((last, others)) = self.ports.split_last_mut() else {
            return DONE;
        };
        if let Some(clone) = self.cloner {
            others.iter_mut().try_for_each(|port| port(clone(&value)))?;
        }
        last(value)
    }
}

/// The reading end of a latest-value edge. It moves each value out, so the writer never has to wait
/// for, or to drop, a value that the reader has seen.
pub struct LatestEnd<T> {
    subscriber: Subscriber<Stamped<T>>,
    sent: Duration,
}

struct Stamped<T> {
    value: Cell<Option<T>>,
    /// On the system's clock, which may be simulated.
    sent: Duration,
}

pub fn latest<T: Send + 'static>() -> (Port<T>, LatestEnd<T>) {
    let (mut publisher, subscriber) = create_triple_buffer_pair::<Stamped<T>>();
    let port = move |value| {
        publisher.publish(Stamped {
            value: Cell::new(Some(value)),
            sent: now(),
        });
        DONE
    };
    (
        Box::new(port),
        LatestEnd {
            subscriber,
            sent: Duration::ZERO,
        },
    )
}

impl<T: Send> Source for LatestEnd<T> {
    type Item = T;

    fn backlog(&mut self) -> usize {
        self.subscriber.has_new().into()
    }

    fn take(&mut self) -> Option<T> {
        let stamped = self.subscriber.get_latest()?;
        self.sent = stamped.sent;
        stamped.value.take()
    }

    fn age(&mut self) -> Duration {
        now().saturating_sub(self.sent)
    }

    fn wait(&mut self, timeout: Option<Duration>) -> Result<bool> {
        ends::wait_for_new(&mut self.subscriber, timeout)
    }

    fn interrupter(&mut self) -> Box<dyn FnOnce() + Send> {
        ends::interrupter(&mut self.subscriber)
    }
}
