//! The memory of the next message, as a value.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::{Delivery, raw};
use crate::error::Result;

/// A message that is being written where subscribers will read it. Dropping it sends nothing.
#[must_use = "nothing is sent without `commit`"]
pub struct Loan<'a, T: ?Sized> {
    publisher: &'a mut raw::Publisher,
    value: NonNull<T>,
}

impl<'a, T: ?Sized> Loan<'a, T> {
    pub(super) fn new(
        publisher: &'a mut raw::Publisher,
        len: usize,
        view: fn(&mut [u8]) -> &mut T,
    ) -> Result<Self> {
        let value = view(publisher.claim(len)?).into();
        Ok(Self { publisher, value })
    }

    /// Sends the message.
    pub fn commit(self) -> Result<Delivery> {
        self.publisher.commit()
    }
}

impl<T: ?Sized> Deref for Loan<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the claim stands, since the loan has the only reference to its publisher.
        unsafe { self.value.as_ref() }
    }
}

impl<T: ?Sized> DerefMut for Loan<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as above.
        unsafe { self.value.as_mut() }
    }
}
