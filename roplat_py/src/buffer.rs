//! Reading other objects through the buffer protocol, with no allocation.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_int};
use std::slice;

use pyo3::ffi;
use pyo3::prelude::*;

/// An object's memory. It may point into itself, so it is only ever lent.
pub(crate) struct Buffer(ffi::Py_buffer);

impl Buffer {
    /// Lends the memory of `object` to `work`. `flags` are those of `PyObject_GetBuffer`.
    #[inline(always)]
    pub fn with<T>(
        object: &Bound<'_, PyAny>,
        flags: c_int,
        work: impl FnOnce(&Self) -> PyResult<T>,
    ) -> PyResult<T> {
        let mut buffer = Self(ffi::Py_buffer::new());
        // SAFETY: the thread is attached, and `buffer` stays where it is until it is released.
        if unsafe { ffi::PyObject_GetBuffer(object.as_ptr(), &mut buffer.0, flags) } != 0 {
            return Err(PyErr::fetch(object.py()));
        }
        work(&buffer)
    }

    pub fn is_offered_by(object: &Bound<'_, PyAny>) -> bool {
        // SAFETY: the thread is attached, and the object is alive.
        unsafe { ffi::PyObject_CheckBuffer(object.as_ptr()) == 1 }
    }

    pub fn start(&self) -> *mut u8 {
        self.0.buf.cast()
    }

    pub fn len(&self) -> usize {
        self.0.len as usize
    }

    /// The format and the size of an item.
    pub fn item(&self) -> (&CStr, usize) {
        let format = match self.0.format.is_null() {
            true => c"B",
            // SAFETY: a format is a C string that lasts until the release.
            false => unsafe { CStr::from_ptr(self.0.format) },
        };
        (format, self.0.itemsize as usize)
    }

    /// The bytes in C order: in place, or gathered if they are strided.
    #[inline]
    pub fn bytes(&self, py: Python<'_>) -> PyResult<Cow<'_, [u8]>> {
        let (raw, order) = ((&raw const self.0).cast_mut(), b'C' as c_char);
        if self.len() == 0 {
            return Ok(Cow::Borrowed(&[]));
        }
        // SAFETY: `raw` is a filled buffer, which this call only reads.
        if self.0.strides.is_null() || unsafe { ffi::PyBuffer_IsContiguous(raw, order) } == 1 {
            // SAFETY: a contiguous buffer has `len` bytes until the release.
            let bytes = unsafe { slice::from_raw_parts(self.start(), self.len()) };
            return Ok(Cow::Borrowed(bytes));
        }
        let mut gathered = crate::memory::zeros(self.len())?;
        let target = gathered.as_mut_ptr();
        // SAFETY: `target` has room for `len` bytes.
        match unsafe { ffi::PyBuffer_ToContiguous(target as *mut _, raw, self.0.len, order) } {
            0 => Ok(Cow::Owned(gathered)),
            _ => Err(PyErr::fetch(py)),
        }
    }
}

impl Drop for Buffer {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the thread is attached throughout `with`. An unfilled buffer releases nothing.
        unsafe { ffi::PyBuffer_Release(&mut self.0) };
    }
}
