//! [`Batch`]: all values since the last tick, in storage that is used again.

use std::collections::{VecDeque, vec_deque};
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crossbeam_utils::atomic::AtomicCell;

/// The values that a queue received since the last tick, oldest first.
///
/// It reads as a slice, and gives up its values in a `for` loop. Dropping it returns its storage to
/// the queue; if a node keeps it, the next tick allocates another.
pub struct Batch<T> {
    /// Filled from empty and only taken from after that, so it never wraps around.
    values: VecDeque<T>,
    dropped: u64,
    home: Option<Home<T>>,
}

/// Where a batch leaves its storage. A pointer-sized cell is swapped without a lock.
struct Home<T> {
    shelf: Arc<Shelf<T>>,
    wrapper: Box<Storage<T>>,
}

type Shelf<T> = AtomicCell<Option<Box<Storage<T>>>>;

struct Storage<T>(VecDeque<T>);

impl<T> Batch<T> {
    /// How many values `drop_oldest` discarded since the last batch.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }
}

impl<T> Drop for Batch<T> {
    fn drop(&mut self) {
        if let Some(Home { shelf, mut wrapper }) = self.home.take() {
            self.values.clear();
            wrapper.0 = std::mem::take(&mut self.values);
            shelf.store(Some(wrapper));
        }
    }
}

impl<T> Deref for Batch<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.values.as_slices().0
    }
}

impl<T> FromIterator<T> for Batch<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self {
            values: Vec::from_iter(values).into(),
            dropped: 0,
            home: None,
        }
    }
}

impl<T: Clone> Clone for Batch<T> {
    fn clone(&self) -> Self {
        Self {
            values: self.to_vec().into(),
            dropped: self.dropped,
            home: None,
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Batch<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.values.fmt(formatter)
    }
}

impl<'a, T> IntoIterator for &'a Batch<T> {
    type Item = &'a T;
    type IntoIter = vec_deque::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.values.iter()
    }
}

impl<T> IntoIterator for Batch<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self)
    }
}

/// The values of a [`Batch`].
pub struct IntoIter<T>(Batch<T>);

impl<T> Iterator for IntoIter<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.values.pop_front()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len(), Some(self.0.len()))
    }
}

impl<T> DoubleEndedIterator for IntoIter<T> {
    fn next_back(&mut self) -> Option<T> {
        self.0.values.pop_back()
    }
}

impl<T> ExactSizeIterator for IntoIter<T> {}

/// Makes the batches of one queue.
pub struct Batches<T> {
    shelf: Arc<Shelf<T>>,
}

impl<T> Batches<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        let storage = Box::new(Storage(VecDeque::with_capacity(capacity)));
        Self {
            shelf: Arc::new(AtomicCell::new(Some(storage))),
        }
    }

    pub fn collect(&self, values: impl Iterator<Item = T>, dropped: u64) -> Batch<T> {
        let mut wrapper = self
            .shelf
            .take()
            .unwrap_or_else(|| Box::new(Storage(VecDeque::new())));
        let mut storage = Vec::from(std::mem::take(&mut wrapper.0));
        storage.extend(values);
        Batch {
            values: storage.into(),
            dropped,
            home: Some(Home {
                shelf: self.shelf.clone(),
                wrapper,
            }),
        }
    }
}
