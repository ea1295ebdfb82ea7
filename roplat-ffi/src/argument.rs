//! Checking what C passes in.

use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::time::Duration;

use roplat::schema::Schema;

use crate::result::{Failed, Outcome};

/// The timeout of a wait that has none. Timeouts are in nanoseconds.
pub const ROPLAT_FOREVER: u64 = u64::MAX;

/// `None` is for ever.
#[inline]
pub fn timeout(nanos: u64) -> Option<Duration> {
    (nanos != ROPLAT_FOREVER).then(|| Duration::from_nanos(nanos))
}

/// The failure of an argument that is null.
#[cold]
pub fn null(name: &str) -> Failed {
    Failed::invalid(format!("`{name}` is null"))
}

/// Where a call puts a result.
#[inline]
pub fn output<'a, T>(
    place: Option<&'a mut MaybeUninit<T>>,
    name: &str,
) -> Outcome<&'a mut MaybeUninit<T>> {
    place.ok_or_else(|| null(name))
}

/// The start of `count` items, which may be null if there are none.
#[inline]
pub fn array<T>(start: *const T, count: usize, name: &str) -> Outcome<NonNull<T>> {
    NonNull::new(start.cast_mut())
        .or((count == 0).then(NonNull::dangling))
        .ok_or_else(|| null(name))
}

/// # Safety
///
/// `text` is null or a C string that outlives `'a`.
pub unsafe fn optional_text<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: passed on from the caller.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// # Safety
///
/// As for [`optional_text`].
pub unsafe fn text<'a>(text: *const c_char, name: &str) -> Outcome<&'a str> {
    // SAFETY: passed on from the caller.
    let text = unsafe { optional_text(text) }.ok_or_else(|| null(name))?;
    text.to_str()
        .map_err(|_| Failed::invalid(format!("`{name}` is not UTF-8: {text:?}")))
}

/// # Safety
///
/// As for [`optional_text`].
pub(crate) unsafe fn schema(layout: *const c_char) -> Outcome<Schema> {
    // SAFETY: passed on from the caller.
    unsafe { text(layout, "layout") }?
        .parse()
        .map_err(|error| Failed::invalid(format!("`layout` is no message's layout: {error}")))
}

pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}
