//! A queue to a thread that may be slow. It is bounded in bytes, and never makes a sender wait.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// What an entry costs besides its own bytes.
const OVERHEAD: usize = 96;

pub(crate) struct Sender<T> {
    entries: mpsc::Sender<(usize, T)>,
    used: Arc<AtomicUsize>,
    budget: usize,
}

pub(crate) struct Receiver<T> {
    entries: mpsc::Receiver<(usize, T)>,
    used: Arc<AtomicUsize>,
}

pub(crate) fn new<T>(budget: usize) -> (Sender<T>, Receiver<T>) {
    let (used, (sender, receiver)) = (Arc::default(), mpsc::channel());
    let sender = Sender {
        entries: sender,
        used: Arc::clone(&used),
        budget,
    };
    let receiver = Receiver {
        entries: receiver,
        used,
    };
    (sender, receiver)
}

impl<T> Sender<T> {
    /// Whether there is room for so many bytes. An empty queue has room for anything.
    pub(crate) fn has_room(&self, bytes: usize) -> bool {
        let used = self.used.load(Relaxed);
        used == 0 || used + bytes + OVERHEAD <= self.budget
    }

    /// Queues an entry, room or not. Whoever owns the receiver reports why it has gone, if it has.
    pub(crate) fn send(&self, bytes: usize, entry: T) {
        self.used.fetch_add(bytes + OVERHEAD, Relaxed);
        let _ = self.entries.send((bytes + OVERHEAD, entry));
    }
}

impl<T> Receiver<T> {
    pub(crate) fn receive(&self, timeout: Duration) -> Result<T, RecvTimeoutError> {
        let (cost, entry) = self.entries.recv_timeout(timeout)?;
        self.used.fetch_sub(cost, Relaxed);
        Ok(entry)
    }
}
