//! What a channel can carry, and what can be written into one.

use std::mem::needs_drop;
use std::ptr::{self, NonNull};

use roplat_schema::{Message, Schema};

use super::raw::Sample;
use crate::sys::cpu;

/// A variable-size payload with a typed header, such as an image with its size and time.
#[derive(Debug)]
#[repr(C)]
pub struct Frame<H, T> {
    /// What is known of the data.
    pub header: H,
    /// The elements.
    pub data: [T],
}

/// Unsafe code relies on the traits of this file, so each seal admits exactly the types below it.
mod sealed {
    use super::{Frame, Message};

    pub trait Sealed {}
    impl<T> Sealed for T {}
    impl<T> Sealed for [T] {}
    impl<H, T> Sealed for Frame<H, T> {}

    pub trait Shareable {}
    impl<T: Message> Shareable for T {}
    impl<T: Message> Shareable for [T] {}
    impl<H: Message, T: Message> Shareable for Frame<H, T> {}

    pub trait Source<T: ?Sized> {}
    impl<T> Source<T> for T {}
    impl<T: Clone> Source<T> for &T {}
    impl<T: Message, S: AsRef<[T]> + ?Sized> Source<[T]> for &S {}
    impl<H: Message, T: Message, S: AsRef<[T]> + ?Sized> Source<Frame<H, T>> for (H, &S) {}
}

/// What a channel can carry: any sized type, a slice of messages, or a [`Frame`] of messages.
pub trait Payload: sealed::Sealed {
    /// What a reader gets to keep: `T`, `Vec<T>` for a slice, and `(H, Vec<T>)` for a frame.
    type Owned;

    #[doc(hidden)]
    const HEAD: usize;
    #[doc(hidden)]
    const ELEMENT: usize;
    #[doc(hidden)]
    const ALIGN: usize;
    #[doc(hidden)]
    const DROP: Option<unsafe fn(*mut u8)> = None;

    #[doc(hidden)]
    fn at(sample: Sample) -> *mut Self;

    /// # Safety
    ///
    /// `payload` is valid, and is either a message or never used again.
    #[doc(hidden)]
    unsafe fn take(payload: *const Self) -> Self::Owned;
}

impl<T> Payload for T {
    type Owned = T;
    const HEAD: usize = size_of::<T>();
    const ELEMENT: usize = 0;
    const ALIGN: usize = align_of::<T>();
    const DROP: Option<unsafe fn(*mut u8)> = if needs_drop::<T>() {
        Some(drop_erased::<T>)
    } else {
        None
    };

    #[inline(always)]
    fn at(sample: Sample) -> *mut T {
        sample.data.as_ptr().cast()
    }

    #[inline(always)]
    unsafe fn take(payload: *const T) -> T {
        // SAFETY: passed on from the caller.
        unsafe { payload.read() }
    }
}

unsafe fn drop_erased<T>(value: *mut u8) {
    // SAFETY: the kernel calls this once for each value that it still owns.
    unsafe { value.cast::<T>().drop_in_place() }
}

impl<T: Message> Payload for [T] {
    type Owned = Vec<T>;
    const HEAD: usize = 0;
    const ELEMENT: usize = {
        assert!(
            size_of::<T>() != 0,
            "the elements of a payload cannot be empty"
        );
        size_of::<T>()
    };
    const ALIGN: usize = align_of::<T>();

    #[inline(always)]
    fn at(sample: Sample) -> *mut [T] {
        ptr::slice_from_raw_parts_mut(sample.data.as_ptr().cast(), sample.elements)
    }

    unsafe fn take(payload: *const [T]) -> Vec<T> {
        let mut owned = Vec::with_capacity(payload.len());
        // SAFETY: there is room, and messages may be copied bit by bit.
        unsafe {
            payload
                .cast::<T>()
                .copy_to_nonoverlapping(owned.as_mut_ptr(), payload.len());
            owned.set_len(payload.len());
        }
        owned
    }
}

impl<H: Message, T: Message> Payload for Frame<H, T> {
    type Owned = (H, Vec<T>);
    const HEAD: usize = size_of::<H>().next_multiple_of(align_of::<T>());
    const ELEMENT: usize = <[T]>::ELEMENT;
    const ALIGN: usize = align_of::<(H, T)>();

    #[inline(always)]
    fn at(sample: Sample) -> *mut Self {
        <[T]>::at(sample) as *mut Self
    }

    unsafe fn take(payload: *const Self) -> (H, Vec<T>) {
        // SAFETY: both parts are valid messages.
        unsafe {
            (
                ptr::read(&raw const (*payload).header),
                <[T]>::take(&raw const (*payload).data),
            )
        }
    }
}

/// A payload that can cross processes and languages: a message, or a slice or [`Frame`] of messages.
///
/// No other type can claim a schema:
///
/// ```compile_fail,E0277
/// struct Text(String);
/// impl roplat::comm::Shareable for Text {
///     const NEEDS_CHECK: bool = false;
///     fn schema() -> roplat::schema::Schema {
///         roplat::schema::Schema::of::<[u64; 3]>()
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot cross processes or languages",
    note = "put `#[roplat::roplat_msg]` on a `#[repr(C)]` type, or send `[u8]`"
)]
pub trait Shareable: Payload + Send + Sync + sealed::Shareable {
    #[doc(hidden)]
    const NEEDS_CHECK: bool;

    /// The description that other ends must match.
    fn schema() -> Schema;
}

impl<T: Message> Shareable for T {
    const NEEDS_CHECK: bool = <T as Message>::NEEDS_CHECK;

    fn schema() -> Schema {
        Schema::of::<T>()
    }
}

impl<T: Message> Shareable for [T] {
    const NEEDS_CHECK: bool = <T as Message>::NEEDS_CHECK;

    fn schema() -> Schema {
        let _ = Self::ELEMENT;
        Schema::slice(None, T::layout()).expect("a slice of messages has a schema")
    }
}

impl<H: Message, T: Message> Shareable for Frame<H, T> {
    const NEEDS_CHECK: bool = <H as Message>::NEEDS_CHECK || <T as Message>::NEEDS_CHECK;

    fn schema() -> Schema {
        let _ = Self::ELEMENT;
        Schema::slice(Some(H::layout()), T::layout()).expect("a frame of messages has a schema")
    }
}

/// What can be sent as a `T`: the value or a reference to it; for `[T]`, a reference to a slice, an
/// array or a vector; for a [`Frame`], a pair of the header and such a reference.
#[diagnostic::on_unimplemented(
    message = "this channel carries `{T}`, which cannot be made from `{Self}`"
)]
pub trait Source<T: ?Sized>: sealed::Source<T> {
    #[doc(hidden)]
    fn elements(&self) -> usize {
        0
    }

    /// # Safety
    ///
    /// `to` is claimed memory, with room for a payload of `elements` elements.
    #[doc(hidden)]
    unsafe fn write(self, to: NonNull<u8>, elements: usize);
}

impl<T> Source<T> for T {
    #[inline(always)]
    unsafe fn write(self, to: NonNull<u8>, _: usize) {
        // SAFETY: passed on from the caller.
        unsafe { cpu::write_wide(to, self) }
    }
}

impl<T: Clone> Source<T> for &T {
    #[inline(always)]
    unsafe fn write(self, to: NonNull<u8>, _: usize) {
        // SAFETY: passed on from the caller.
        unsafe { cpu::write_wide(to, self.clone()) }
    }
}

impl<T: Message, S: AsRef<[T]> + ?Sized> Source<[T]> for &S {
    fn elements(&self) -> usize {
        (**self).as_ref().len()
    }

    unsafe fn write(self, to: NonNull<u8>, elements: usize) {
        // `as_ref` is the user's code, and may not answer the same twice.
        let data = &self.as_ref()[..elements];
        // SAFETY: there is room, and messages may be copied bit by bit.
        unsafe {
            to.cast::<T>()
                .as_ptr()
                .copy_from_nonoverlapping(data.as_ptr(), elements)
        }
    }
}

impl<H: Message, T: Message, S: AsRef<[T]> + ?Sized> Source<Frame<H, T>> for (H, &S) {
    fn elements(&self) -> usize {
        self.1.as_ref().len()
    }

    unsafe fn write(self, to: NonNull<u8>, elements: usize) {
        // SAFETY: a frame is its header and then, at `HEAD`, its elements.
        unsafe {
            to.cast().write(self.0);
            <&S as Source<[T]>>::write(self.1, to.add(Frame::<H, T>::HEAD), elements);
        }
    }
}
