//! Payloads as C sees them: their sizes, views of them, and copies.

use std::ffi::c_void;
use std::num::NonZeroUsize;
use std::ptr::NonNull;

use roplat::comm::raw::{Reader, Sample};
use roplat::schema::Schema;

use crate::result::{Failed, Outcome};

/// A payload where it lies.
#[repr(C)]
pub struct View {
    /// The start: a fixed-size message, or the header of a variable-size payload.
    pub payload: *mut c_void,
    /// The bytes of the whole payload.
    pub size: usize,
    /// The elements of a variable-size payload.
    pub data: *mut c_void,
    /// How many elements there are.
    pub len: usize,
    /// Whether the end has not had this payload before. Only a subscriber gets one twice.
    pub is_new: bool,
}

/// The sizes of what a channel carries, in bytes. All are zero until an end with no type has learnt it.
#[derive(Default)]
pub(crate) struct Sizes {
    /// A fixed-size message, or what comes before the elements.
    head: usize,
    /// Zero for a fixed-size message.
    element: usize,
    /// `sizeof` a fixed-size message in C, where even an empty one has bytes.
    fixed: Option<NonZeroUsize>,
}

impl Sizes {
    #[cold]
    pub fn of(schema: Option<&Schema>) -> Self {
        schema.map_or_else(Self::default, |schema| Self {
            head: schema.head_size(),
            element: schema.element_size().unwrap_or(0),
            fixed: (schema.layout())
                .and_then(|layout| NonZeroUsize::new(layout.size().max(layout.align()))),
        })
    }

    #[inline(always)]
    pub fn is_fixed(&self) -> bool {
        self.fixed.is_some()
    }

    /// Catches up with a reader that may have learnt its type, and says whether it has one.
    #[inline(always)]
    pub fn learn(&mut self, reader: &Reader) -> bool {
        if !self.is_fixed() && self.element == 0 {
            *self = Self::of(reader.schema());
        }
        reader.schema().is_some()
    }

    #[inline(always)]
    pub fn bytes(&self, elements: usize) -> usize {
        self.head + self.element * elements
    }

    #[inline(always)]
    pub fn view(&self, sample: Sample, is_new: bool) -> View {
        let payload = sample.data.as_ptr();
        View {
            payload: payload.cast(),
            size: self.bytes(sample.elements),
            data: payload.wrapping_add(self.head).cast(),
            len: sample.elements,
            is_new,
        }
    }

    /// Whether the channel carries messages of `size` bytes.
    #[inline(always)]
    pub fn is_exactly(&self, size: usize) -> bool {
        self.fixed.is_some_and(|fixed| fixed.get() == size)
    }

    /// How many elements a whole payload of `size` bytes has.
    #[inline(always)]
    pub fn elements(&self, size: usize) -> Outcome<usize> {
        if self.is_exactly(size) {
            return Ok(0);
        }
        match size.checked_sub(self.head) {
            Some(data) if self.element != 0 && data.is_multiple_of(self.element) => {
                Ok(data / self.element)
            }
            _ => Err(self.refuse(size)),
        }
    }

    #[cold]
    pub fn refuse(&self, size: usize) -> Failed {
        Failed::invalid(match self.fixed {
            Some(fixed) => format!("the channel's message has {fixed} bytes, not {size}"),
            None => format!(
                "the channel's payloads have {} bytes and then any number of elements of {}, \
                 which does not suit this call with {size}; use a loan or a borrow",
                self.head, self.element
            ),
        })
    }
}

/// Copies `bytes` bytes. For a small message, a call to `memcpy` would cost more than the copy.
///
/// # Safety
///
/// As for [`NonNull::copy_to_nonoverlapping`].
#[inline(always)]
pub unsafe fn copy(from: NonNull<u8>, to: NonNull<u8>, bytes: usize) {
    let both_ends = |each: usize| {
        // SAFETY: passed on from the caller; `each` is at most `bytes`.
        unsafe {
            from.copy_to_nonoverlapping(to, each);
            (from.add(bytes - each)).copy_to_nonoverlapping(to.add(bytes - each), each);
        }
    };
    match bytes {
        8..16 => both_ends(8),
        16..=32 => both_ends(16),
        33..=64 => both_ends(32),
        // SAFETY: passed on from the caller.
        _ => unsafe { from.copy_to_nonoverlapping(to, bytes) },
    }
}
