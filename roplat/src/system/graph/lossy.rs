//! `queue(…).drop_oldest()`: a queue whose writer overwrites, and in which neither side ever waits.
//!
//! Value `n` goes to slot `n % capacity`. A slot holds a box, and each side owns a spare one. To
//! write or to read, a side swaps its spare with the slot's, so every box has one owner at any time.
//! A latest-value channel tells the reader how many values there have been, and wakes it.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_utils::atomic::AtomicCell;

use super::edge::Port;
use crate::Result;
use crate::comm::{Subscriber, create_triple_buffer_pair};
use crate::system::Source;
use crate::system::run::DONE;

/// A value and its number.
type Entry<T> = Box<Option<(u64, T)>>;

struct Side<T> {
    slots: Arc<[AtomicCell<Entry<T>>]>,
    spare: Option<Entry<T>>,
}

impl<T> Side<T> {
    /// Puts `entry` in the slot of value `number`, and returns what was there.
    fn exchange(&mut self, number: u64, entry: Option<(u64, T)>) -> Option<(u64, T)> {
        let mut spare = self.spare.take().unwrap_or_default();
        *spare = entry;
        let slot = &self.slots[(number % self.slots.len() as u64) as usize];
        self.spare.insert(slot.swap(spare)).take()
    }
}

pub struct LossyEnd<T> {
    side: Side<T>,
    written: Subscriber<u64>,
    next: u64,
    /// Found in the slot of an older value that it had just overwritten. It waits for its turn.
    early: Option<(u64, T)>,
    dropped: u64,
}

pub fn drop_oldest<T: Send + 'static>(capacity: usize) -> (Port<T>, LossyEnd<T>) {
    let slots: Arc<[_]> = (0..capacity).map(|_| AtomicCell::default()).collect();
    let side = || Side {
        slots: slots.clone(),
        spare: Some(Entry::default()),
    };
    let (mut publisher, written) = create_triple_buffer_pair::<u64>();
    let (mut writer, mut count) = (side(), 0);
    let port = move |value| {
        let _overwritten = writer.exchange(count, Some((count, value)));
        count += 1;
        publisher.publish(count);
        DONE
    };
    (
        Box::new(port),
        LossyEnd {
            side: side(),
            written,
            next: 0,
            early: None,
            dropped: 0,
        },
    )
}

impl<T: Send> Source for LossyEnd<T> {
    type Item = T;

    fn backlog(&mut self) -> usize {
        let written = self.written.get_latest().copied().unwrap_or(0);
        let overwritten = (written - self.next).saturating_sub(self.side.slots.len() as u64);
        self.dropped += overwritten;
        self.next += overwritten;
        (written - self.next) as usize
    }

    fn take(&mut self) -> Option<T> {
        while self.backlog() > 0 {
            let wanted = self.next;
            self.next += 1;
            let early = self.early.take_if(|(number, _)| *number == wanted);
            match early.or_else(|| self.side.exchange(wanted, None)) {
                Some((number, value)) if number == wanted => return Some(value),
                newer @ Some(_) => self.early = newer,
                None => {}
            }
            self.dropped += 1;
        }
        None
    }

    fn dropped(&mut self) -> u64 {
        self.dropped
    }

    fn wait(&mut self, timeout: Option<Duration>) -> Result<bool> {
        Source::wait(&mut self.written, timeout)
    }

    fn interrupter(&mut self) -> Box<dyn FnOnce() + Send> {
        Source::interrupter(&mut self.written)
    }
}
