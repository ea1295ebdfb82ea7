//! Passing events from the thread that notices them to the one that acts on them.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};

use super::context::Close;
use crate::error::{Error, Result};
use crate::transport::{Deadline, lock};

/// A reader that is stuck loses the oldest events beyond this many.
const CAPACITY: usize = 1 << 16;

pub struct Mailbox<T> {
    /// `None` once it is closed.
    events: Mutex<Option<VecDeque<T>>>,
    changed: Condvar,
}

impl<T> Mailbox<T> {
    pub fn new() -> Arc<Self> {
        Arc::new(Self {
            events: Mutex::new(Some(VecDeque::new())),
            changed: Condvar::new(),
        })
    }

    pub fn send(&self, event: T) {
        if let Some(events) = &mut *lock(&self.events) {
            if events.len() == CAPACITY {
                events.pop_front();
            }
            events.push_back(event);
            self.changed.notify_one();
        }
    }

    /// The next event, or `None` at the deadline.
    pub fn receive(&self, deadline: Deadline) -> Result<Option<T>> {
        let mut events = lock(&self.events);
        loop {
            let event = events.as_mut().ok_or(Error::Closed)?.pop_front();
            if event.is_some() || deadline.has_passed() {
                return Ok(event);
            }
            events = self
                .changed
                .wait_timeout(events, deadline.left())
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
    }
}

impl<T: Send> Close for Mailbox<T> {
    fn close(&self) {
        lock(&self.events).take();
        self.changed.notify_all();
    }
}

/// Hears events for as long as it is kept. It must only enqueue.
pub type Listener<T> = Arc<Hear<T>>;

type Hear<T> = dyn Fn(&T) + Send + Sync;

pub struct Listeners<T>(Mutex<Vec<Weak<Hear<T>>>>);

impl<T> Default for Listeners<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: 'static> Listeners<T> {
    pub fn add(&self, hear: impl Fn(&T) + Send + Sync + 'static) -> Listener<T> {
        let listener: Listener<T> = Arc::new(hear);
        let mut all = lock(&self.0);
        all.retain(|listener| listener.strong_count() > 0);
        all.push(Arc::downgrade(&listener));
        listener
    }

    pub fn pass_to(&self, mailbox: &Arc<Mailbox<T>>) -> Listener<T>
    where
        T: Clone + Send,
    {
        let mailbox = Arc::clone(mailbox);
        self.add(move |event| mailbox.send(event.clone()))
    }

    pub fn tell(&self, event: &T) {
        let all: Vec<_> = lock(&self.0).iter().filter_map(Weak::upgrade).collect();
        all.iter().for_each(|hear| hear(event));
    }
}
