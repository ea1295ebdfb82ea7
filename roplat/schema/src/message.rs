//! The trait of types that cross processes and languages.

use crate::layout::constant;
use crate::{BoundedStr, BoundedVec, Layout, Primitive};

/// A type that may be copied bit by bit to another process or language.
///
/// Implement it with `#[roplat::roplat_msg]`.
///
/// # Safety
///
/// [`Self::LAYOUT`] describes the type exactly, and the other items keep their defaults. The type
/// has no `Drop` and no interior mutability, and every bit pattern that the layout's
/// [`Checker`](crate::Checker) accepts is a valid value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a Roplat message",
    label = "this cannot be copied to another process or language",
    note = "a message holds integers of 8 to 64 bits, floats, `bool`, arrays and other `#[roplat_msg]` types",
    note = "use `roplat::schema::BoundedStr<N>` for a `String`, `roplat::schema::BoundedVec<T, N>` for a `Vec`, `u64` for a `usize`, and an enum of your own for an `Option`"
)]
pub unsafe trait Message: Sized + Send + Sync + 'static {
    /// Where each field lies.
    const LAYOUT: &'static Layout;
    /// The hash of the layout's canonical text.
    const SCHEMA_ID: crate::SchemaId = Self::LAYOUT.id();
    /// The version given to `#[roplat_msg]`, 1 by default.
    const VERSION: u32 = Self::LAYOUT.version();
    /// Whether foreign bytes must pass a [`Checker`](crate::Checker) before they are a value.
    const NEEDS_CHECK: bool = Self::LAYOUT.needs_check();

    /// [`Self::LAYOUT`] as an owned value. This allocates nothing.
    fn layout() -> Layout {
        Self::LAYOUT.clone()
    }
}

macro_rules! primitives {
    ($($rust:ty => $primitive:ident),*) => {$(
        // SAFETY: every bit pattern is a number, and the checker accepts only 0 and 1 as a `bool`.
        #[diagnostic::do_not_recommend]
        unsafe impl Message for $rust {
            const LAYOUT: &'static Layout = &constant::primitive::<Self>(Primitive::$primitive);
        }
    )*};
}

primitives!(bool => Bool, f32 => F32, f64 => F64);
primitives!(u8 => U8, u16 => U16, u32 => U32, u64 => U64);
primitives!(i8 => I8, i16 => I16, i32 => I32, i64 => I64);

// SAFETY: an array is its elements and nothing else.
unsafe impl<T: Message, const N: usize> Message for [T; N] {
    const LAYOUT: &'static Layout = &constant::array::<T, N>();
}

// SAFETY: it is `repr(C)`, and the checker upholds its invariant: `len` bytes of UTF-8.
unsafe impl<const N: usize> Message for BoundedStr<N> {
    const LAYOUT: &'static Layout = &constant::bounded_str::<N>();
}

// SAFETY: it is `repr(C)`, and the checker upholds its invariant: `len` valid elements.
unsafe impl<T: Message, const N: usize> Message for BoundedVec<T, N> {
    const LAYOUT: &'static Layout = &constant::bounded_vec::<T, N>();
}
