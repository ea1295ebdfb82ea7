//! The memory operations that the channel protocol is made of. The loom models replace this module.

use std::mem::MaybeUninit;
pub use std::sync::atomic::{AtomicU32, AtomicU64, compiler_fence, fence};

/// Copies bytes that a writer may be changing. The caller must check afterwards that it was not.
///
/// # Safety
///
/// Both pointers are aligned to 16 and valid for `len` rounded up to 16 bytes.
#[inline(always)]
pub unsafe fn racy_copy(from: *const u8, to: *mut u8, len: usize) {
    #[repr(align(16))]
    struct Chunk(#[allow(dead_code)] MaybeUninit<[u8; 16]>);

    let (from, to) = (from.cast::<Chunk>(), to.cast::<Chunk>());
    for chunk in 0..len.div_ceil(16) {
        // SAFETY: in bounds by the caller's word. The read is volatile and its result may be
        // anything, so the compiler draws no conclusion from a torn value.
        unsafe { to.add(chunk).write(from.add(chunk).read_volatile()) };
    }
}
