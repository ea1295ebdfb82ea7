//! Text and bytes with a length.

use std::ffi::{OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::slice;

use roplat_ffi::support::{Failed, Outcome, array, optional_text, text};

/// Text or bytes that belong to something else. No null character follows them.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Str {
    pub data: *const c_char,
    pub size: usize,
}

impl Str {
    #[inline]
    pub fn of(bytes: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        let bytes = bytes.as_ref();
        Self {
            data: bytes.as_ptr().cast(),
            size: bytes.len(),
        }
    }

    /// # Safety
    ///
    /// `data` is null, or has `size` bytes that outlive `'a`.
    pub unsafe fn bytes<'a>(self, name: &str) -> Outcome<&'a [u8]> {
        // SAFETY: passed on from the caller.
        unsafe { items(self.data.cast(), self.size, name) }
    }

    /// # Safety
    ///
    /// As for [`bytes`](Self::bytes).
    pub unsafe fn text<'a>(self, name: &str) -> Outcome<&'a str> {
        // SAFETY: passed on from the caller.
        str::from_utf8(unsafe { self.bytes(name) }?)
            .map_err(|error| Failed::invalid(format!("`{name}` is not UTF-8: {error}")))
    }
}

/// # Safety
///
/// `start` is null, or has `count` items that outlive `'a`.
pub unsafe fn items<'a, T>(start: *const T, count: usize, name: &str) -> Outcome<&'a [T]> {
    // SAFETY: passed on from the caller.
    Ok(unsafe { slice::from_raw_parts(array(start, count, name)?.as_ptr(), count) })
}

/// # Safety
///
/// `start` is null or a C string that outlives `'a`.
pub unsafe fn text_or_empty<'a>(start: *const c_char, name: &str) -> Outcome<&'a str> {
    match start.is_null() {
        true => Ok(""),
        // SAFETY: passed on from the caller.
        false => unsafe { text(start, name) },
    }
}

/// A path, unless it is null or empty.
///
/// # Safety
///
/// `start` is null or a C string.
pub unsafe fn path(start: *const c_char) -> Option<PathBuf> {
    // SAFETY: passed on from the caller.
    let path = unsafe { optional_text(start) }.filter(|path| !path.is_empty())?;
    Some(OsStr::from_bytes(path.to_bytes()).into())
}
