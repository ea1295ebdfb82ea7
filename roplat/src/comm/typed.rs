//! What all typed ends have in common.

use std::marker::PhantomData;

use super::Shareable;
use super::raw::Role;
use crate::error::{Error, Result};
use crate::schema::Schema;

/// Owns values of `T`, and is invariant in it, since two ends must agree on every lifetime.
pub(super) type Carries<T> = PhantomData<(*mut T, Box<T>)>;

/// Checks that a type-erased end may be used as a `role` of `T`.
pub(super) fn check<T: Shareable + ?Sized>(
    role: Role,
    actual: Role,
    schema: Option<&Schema>,
) -> Result<()> {
    if actual != role {
        return Err(Error::invalid(format!(
            "the end is a {actual}, not a {role}"
        )));
    }
    let schema =
        schema.ok_or_else(|| Error::invalid("the end does not know its channel's type yet"))?;
    match schema.first_difference(&T::schema()) {
        Some(difference) => Err(Error::SchemaMismatch {
            channel: "an end that was handed over".into(),
            difference: difference.into(),
        }),
        None => Ok(()),
    }
}

/// Declares a typed view of a type-erased end.
macro_rules! typed_end {
    ($(#[$doc:meta])* $name:ident($raw:ty)) => {
        $(#[$doc])*
        pub struct $name<T: ?Sized> {
            raw: $raw,
            carries: $crate::comm::typed::Carries<T>,
        }

        // SAFETY: values move between the ends' threads. Where several ends can see one value, the
        // constructor has asked for `Sync`.
        unsafe impl<T: Send + ?Sized> Send for $name<T> {}
        // SAFETY: no method that takes `&self` reaches a value.
        unsafe impl<T: ?Sized> Sync for $name<T> {}
        impl<T: ?Sized> Unpin for $name<T> {}

        impl<T: ?Sized> $name<T> {
            /// The caller has made sure that the channel carries `T`.
            pub(crate) fn new(raw: $raw) -> Self {
                Self { raw, carries: std::marker::PhantomData }
            }

            /// How this end stands with the other side.
            pub fn status(&mut self) -> $crate::comm::Status {
                $crate::comm::End::status(self)
            }

            /// A handle with which another thread ends this end's waits.
            pub fn interrupter(&mut self) -> $crate::comm::Interrupter {
                $crate::comm::End::interrupter(self)
            }

            /// A descriptor for your own event loop; see [`End::descriptor`](crate::comm::End::descriptor).
            pub fn descriptor(&mut self) -> $crate::Result<std::os::fd::BorrowedFd<'_>> {
                $crate::comm::End::descriptor(self)
            }
        }

        impl<T: $crate::comm::Shareable + ?Sized> $name<T> {
            /// Erases the type, to hand the end to another language.
            pub fn into_raw(mut self) -> $raw {
                self.raw.describe(T::schema);
                self.raw
            }

            /// Takes over a type-erased end, if its role and its schema match.
            pub fn from_raw(raw: $raw) -> $crate::Result<Self> {
                $crate::comm::typed::check::<T>($crate::comm::raw::Role::$name, raw.role(), raw.schema())?;
                Ok(Self::new(raw))
            }
        }

        impl<T: ?Sized> $crate::comm::End for $name<T> {
            fn waitable(&mut self, _: $crate::comm::raw::Inside) -> &mut dyn $crate::comm::raw::Waitable {
                &mut self.raw
            }
        }

        impl<T: ?Sized> std::fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}<{}>", stringify!($name), std::any::type_name::<T>())
            }
        }
    };
}

/// Gives a writing end `loan()` for messages, and `loan(len)` for slices and frames.
macro_rules! loans {
    ($name:ident) => {
        impl<T: $crate::schema::Message> $name<T> {
            /// Lends the memory of the next message, to fill in place. It never waits.
            ///
            /// The memory holds an earlier message or a blank one, so set every field.
            #[inline]
            pub fn loan(&mut self) -> $crate::Result<$crate::comm::Loan<'_, T>> {
                $crate::comm::Loan::new(&mut self.raw, 0)
            }
        }
        loans!(@variable $name, [T], T);
        loans!(@variable $name, $crate::comm::Frame<H, T>, H, T);
    };
    (@variable $name:ident, $payload:ty, $($part:ident),*) => {
        impl<$($part: $crate::schema::Message),*> $name<$payload> {
            /// Lends the memory of the next message with `len` elements, to fill in place. It never waits.
            ///
            /// The memory holds an earlier message or a blank one, so set all of it.
            #[inline]
            pub fn loan(&mut self, len: usize) -> $crate::Result<$crate::comm::Loan<'_, $payload>> {
                $crate::comm::Loan::new(&mut self.raw, len)
            }
        }
    };
}

pub(super) use {loans, typed_end};
