//! The memory operations that the channel protocol is made of. The loom models replace this module.

pub use std::sync::atomic::{AtomicU32, AtomicU64, compiler_fence, fence};

use super::cpu::Wide;

/// Copies bytes that a writer may be changing. The caller must check afterwards that it was not.
///
/// # Safety
///
/// Both pointers are aligned to 16 and valid for `len` rounded up to 16 bytes.
#[inline(always)]
pub unsafe fn racy_copy(from: *const u8, to: *mut u8, len: usize) {
    let (from, to) = (from.cast::<Wide>(), to.cast::<Wide>());
    for chunk in 0..len.div_ceil(16) {
        // SAFETY: in bounds by the caller's word. The read is volatile and its result may be
        // anything, so the compiler draws no conclusion from a torn value.
        unsafe { to.add(chunk).write(from.add(chunk).read_volatile()) };
    }
}
