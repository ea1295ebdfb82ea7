//! Messages that are written or read where they lie.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use super::raw::{Reader, Sample, Writer};
use super::{Payload, Shareable};
use crate::error::Result;

/// The memory of a message that is about to be sent. Dropping it sends nothing.
#[must_use = "nothing is sent without `commit`"]
pub struct Loan<'a, T: Payload + ?Sized> {
    writer: &'a mut Writer,
    sample: Sample,
    payload: PhantomData<&'a mut T>,
}

impl<'a, T: Shareable + ?Sized> Loan<'a, T> {
    #[inline]
    pub(super) fn new(writer: &'a mut Writer, elements: usize) -> Result<Self> {
        let data = writer.claim(elements)?;
        if T::NEEDS_CHECK {
            writer.describe(T::schema);
            // SAFETY: the claim above stands.
            unsafe { writer.make_valid() };
        }
        Ok(Self {
            writer,
            sample: Sample { data, elements },
            payload: PhantomData,
        })
    }

    /// Sends the message.
    #[inline]
    pub fn commit(self) {
        if !self.writer.is_inherited() {
            // SAFETY: the loan has had the writer to itself since the claim, and holds a valid `T`.
            unsafe { self.writer.commit_valid() }
        }
    }
}

impl<T: Payload + ?Sized> Deref for Loan<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the claimed memory holds a valid `T`, and no reader uses it.
        unsafe { &*T::at(self.sample) }
    }
}

impl<T: Payload + ?Sized> DerefMut for Loan<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`.
        unsafe { &mut *T::at(self.sample) }
    }
}

/// The oldest message of a ring, where it lies. Dropping it takes the message.
pub struct Borrow<'a, T: Payload + ?Sized> {
    reader: &'a mut Reader,
    sample: Sample,
    payload: PhantomData<&'a mut T>,
}

impl<'a, T: Payload + ?Sized> Borrow<'a, T> {
    #[inline]
    pub(super) fn new(reader: &'a mut Reader) -> Option<Self> {
        reader.read_next().map(|sample| Self {
            reader,
            sample,
            payload: PhantomData,
        })
    }
}

impl<T: Payload + ?Sized> Deref for Borrow<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the message stays valid until the reader finishes with it.
        unsafe { &*T::at(self.sample) }
    }
}

impl<T: Payload + ?Sized> Drop for Borrow<'_, T> {
    #[inline]
    fn drop(&mut self) {
        /// Finishes even if the value's destructor panics, so that it never runs twice.
        struct Finish<'a>(&'a mut Reader);
        impl Drop for Finish<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.finish();
            }
        }
        let _finish = Finish(self.reader);
        // SAFETY: the consumer owns the message, and never sees it again. Messages have no destructor.
        unsafe { T::at(self.sample).drop_in_place() };
    }
}

/// The latest value, with what is known of its freshness.
pub struct Latest<'a, T: ?Sized> {
    pub(super) reader: &'a Reader,
    pub(super) value: &'a T,
}

impl<T: ?Sized> Latest<'_, T> {
    /// Whether the subscriber has not had this value before.
    #[inline]
    pub fn is_new(&self) -> bool {
        self.reader.is_new()
    }

    /// How many values were published between the one that the subscriber had before and this one.
    pub fn skipped(&self) -> u64 {
        self.reader.skipped()
    }

    /// How long ago the value was published.
    pub fn age(&self) -> Duration {
        self.reader.age().unwrap_or(Duration::MAX)
    }

    /// Whether a publisher has the channel open.
    pub fn publisher_alive(&self) -> bool {
        self.reader.writer_alive()
    }
}

impl<T: ?Sized> Deref for Latest<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value
    }
}
