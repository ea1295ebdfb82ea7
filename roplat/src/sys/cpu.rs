//! Hints to the processor.

use std::hint::spin_loop;
use std::ptr::NonNull;

use super::clock;

/// Asks for a cache line that is about to be written.
#[inline(always)]
pub fn prefetch_write(line: *const u8) {
    // SAFETY: a prefetch never faults, and changes nothing that a program can see.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("prefetchw [{}]", in(reg) line, options(nostack, readonly, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("prfm pstl1keep, [{}]", in(reg) line, options(nostack, readonly, preserves_flags));
    }
}

/// Moves a value with few, wide stores. A stream between cores is bound by the number of stores.
///
/// # Safety
///
/// `to` is aligned to 16 and for `T`, and has room for a `T`.
#[inline(always)]
pub unsafe fn write_wide<T>(to: NonNull<u8>, value: T) {
    #[cfg(target_arch = "x86_64")]
    if size_of::<T>() <= 64 && size_of::<T>().is_multiple_of(16) {
        type Wide = std::mem::MaybeUninit<std::arch::x86_64::__m128i>;
        let value = std::mem::ManuallyDrop::new(value);
        let (from, to) = ((&raw const value).cast::<Wide>(), to.cast::<Wide>());
        for index in 0..size_of::<T>() / 16 {
            // SAFETY: both have that many parts. A volatile store is not split into its fields again.
            unsafe {
                to.add(index)
                    .write_volatile(from.add(index).read_unaligned())
            };
        }
        return;
    }
    // SAFETY: passed on from the caller.
    unsafe { to.cast().write(value) }
}

/// Polls `done` for about `nanos`, and says whether it came true.
#[inline]
pub fn spin(nanos: u64, mut done: impl FnMut() -> bool) -> bool {
    /// A peer on another core answers sooner than this. A later one may need this core.
    const SELFISH_NANOS: u64 = 2_000;

    let start = clock::now();
    loop {
        for _ in 0..16 {
            if done() {
                return true;
            }
            spin_loop();
        }
        match clock::now() - start {
            spent if spent >= nanos => return false,
            spent if spent >= SELFISH_NANOS => std::thread::yield_now(),
            _ => {}
        }
    }
}
