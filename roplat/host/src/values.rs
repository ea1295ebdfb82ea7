//! What passing values to C++ and to Python has in common.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use roplat::NodeResult;
use roplat::schema::{Checker, Message, Schema};

/// Turns the bytes that another language gives into a `T`.
pub struct Gate<T> {
    checker: Option<Checker>,
    message: PhantomData<fn() -> T>,
}

impl<T> Gate<T> {
    /// For a type whose bytes never cross.
    pub const UNUSED: Self = Self {
        checker: None,
        message: PhantomData,
    };
}

impl<T: Message> Gate<T> {
    pub fn new() -> Self {
        Self {
            checker: Schema::of::<T>().checker(),
            message: PhantomData,
        }
    }

    /// # Safety
    ///
    /// `bytes` points to as many bytes as a `T` has. They need not be aligned.
    #[inline]
    pub unsafe fn admit(&self, bytes: *const u8) -> NodeResult<T> {
        // The copy is what is checked: a Python thread can write without the GIL, as in `readinto`.
        // SAFETY: passed on from the caller.
        let copy = unsafe { bytes.cast::<MaybeUninit<T>>().read_unaligned() };
        if T::NEEDS_CHECK
            && let Some(checker) = &self.checker
        {
            // SAFETY: the copy has the size of the checker's type.
            unsafe { checker.check(copy.as_ptr().cast(), 0) }.map_err(|invalid| {
                format!("it gave an invalid {}: {invalid}", T::layout().name())
            })?;
        }
        // SAFETY: the bytes are a valid message, and a message may be copied bit by bit.
        Ok(unsafe { copy.assume_init() })
    }
}

/// Calls a macro with the type parameters and indices of each tuple of up to twelve members.
macro_rules! for_tuples {
    ($implement:ident) => {
        for_tuples!($implement [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    ($implement:ident [$($done:tt)*] $name:ident $index:tt $($rest:tt)*) => {
        $implement!($($done)*);
        for_tuples!($implement [$($done)* $name $index] $($rest)*);
    };
    ($implement:ident [$($done:tt)*]) => {
        $implement!($($done)*);
    };
}

pub(crate) use for_tuples;

/// The error of a node whose constructor failed in an earlier run, or that has not been started.
pub const UNCONSTRUCTED: &str = "its class has not been constructed, which `on_init` does";
