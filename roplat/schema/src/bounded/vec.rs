use std::fmt;
use std::hash::{Hash, Hasher};
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::slice;

use super::{CapacityError, fit};
use crate::Message;

/// A vector of at most `N` messages, stored in place. It dereferences to a slice.
///
/// ```
/// use roplat_schema::BoundedVec;
///
/// let mut ranges = BoundedVec::<f32, 360>::from([1.0, 1.5]);
/// ranges.push(2.0)?;
/// assert_eq!(ranges, [1.0, 1.5, 2.0]);
/// # Ok::<(), roplat_schema::CapacityError>(())
/// ```
#[repr(C)]
pub struct BoundedVec<T, const N: usize> {
    /// At most `N`, and so many items are valid. They are messages, which need no drop.
    len: u32,
    items: [MaybeUninit<T>; N],
}

impl<T: Message, const N: usize> BoundedVec<T, N> {
    /// The most elements that it holds.
    pub const CAPACITY: usize = N;

    /// The empty vector.
    pub const fn new() -> Self {
        // Zeros, because the unused tail is copied to other processes too.
        Self {
            len: 0,
            items: [const { MaybeUninit::zeroed() }; N],
        }
    }

    /// Collects `items`, if they fit.
    pub fn try_from_iter(items: impl IntoIterator<Item = T>) -> Result<Self, CapacityError> {
        let mut vector = Self::new();
        items.into_iter().try_for_each(|item| vector.push(item))?;
        Ok(vector)
    }

    /// The elements.
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: the first `len` items are valid.
        unsafe { slice::from_raw_parts(self.items.as_ptr().cast(), self.len as usize) }
    }

    /// The elements.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        // SAFETY: the first `len` items are valid.
        unsafe { slice::from_raw_parts_mut(self.items.as_mut_ptr().cast(), self.len as usize) }
    }

    /// Whether it has no room left.
    pub fn is_full(&self) -> bool {
        self.len() == N
    }

    /// Appends `item`, if there is room.
    pub fn push(&mut self, item: T) -> Result<(), CapacityError> {
        let len = fit::<N>(self.len() + 1)?;
        self.items[self.len as usize].write(item);
        self.len = len;
        Ok(())
    }

    /// Removes the last element.
    pub fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        // SAFETY: this item was the last valid one.
        Some(unsafe { self.items[self.len as usize].assume_init_read() })
    }

    /// Keeps at most the first `len` elements.
    pub fn truncate(&mut self, len: usize) {
        self.len = len.min(self.len()) as u32;
    }

    /// Makes it empty.
    pub fn clear(&mut self) {
        self.len = 0;
    }
}

impl<T: Message + Clone, const N: usize> BoundedVec<T, N> {
    /// Appends all of `items`, or nothing.
    pub fn extend_from_slice(&mut self, items: &[T]) -> Result<(), CapacityError> {
        self.fill_to(self.len() + items.len(), items.iter().cloned())
    }

    /// Sets the length, filling new places with `item`.
    pub fn resize(&mut self, len: usize, item: T) -> Result<(), CapacityError> {
        self.fill_to(len, std::iter::repeat(item))
    }

    /// `items` yields enough to reach `len`.
    fn fill_to(&mut self, len: usize, items: impl Iterator<Item = T>) -> Result<(), CapacityError> {
        let stored = fit::<N>(len)?;
        let start = len.min(self.len());
        for (place, item) in self.items[start..len].iter_mut().zip(items) {
            place.write(item);
        }
        self.len = stored;
        Ok(())
    }
}

impl<T: Message, const N: usize> Default for BoundedVec<T, N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Message + Clone, const N: usize> Clone for BoundedVec<T, N> {
    fn clone(&self) -> Self {
        Self::try_from(self.as_slice()).expect("the capacity is the same")
    }
}

impl<T: Message + Copy, const N: usize> Copy for BoundedVec<T, N> {}

impl<T: Message, const N: usize> Deref for BoundedVec<T, N> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<T: Message, const N: usize> DerefMut for BoundedVec<T, N> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.as_mut_slice()
    }
}

impl<T: Message, const N: usize> AsRef<[T]> for BoundedVec<T, N> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T: Message, const N: usize, const LEN: usize> From<[T; LEN]> for BoundedVec<T, N> {
    /// An array that is too long is a compile error.
    fn from(items: [T; LEN]) -> Self {
        const { assert!(LEN <= N, "the array is longer than the capacity") };
        Self::try_from_iter(items).expect("the array fits")
    }
}

impl<T: Message + Clone, const N: usize> TryFrom<&[T]> for BoundedVec<T, N> {
    type Error = CapacityError;

    fn try_from(items: &[T]) -> Result<Self, CapacityError> {
        let mut vector = Self::new();
        vector.extend_from_slice(items).map(|()| vector)
    }
}

impl<'a, T: Message, const N: usize> IntoIterator for &'a BoundedVec<T, N> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Message, const N: usize> IntoIterator for &'a mut BoundedVec<T, N> {
    type Item = &'a mut T;
    type IntoIter = slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<T: Message + fmt::Debug, const N: usize> fmt::Debug for BoundedVec<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}

impl<T: Message + PartialEq, const N: usize, Other: AsRef<[T]> + ?Sized> PartialEq<Other>
    for BoundedVec<T, N>
{
    fn eq(&self, other: &Other) -> bool {
        self.as_slice() == other.as_ref()
    }
}

impl<T: Message + Eq, const N: usize> Eq for BoundedVec<T, N> {}

impl<T: Message + Hash, const N: usize> Hash for BoundedVec<T, N> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_slice().hash(state);
    }
}
