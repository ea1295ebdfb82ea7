//! Hints to the processor.

use std::hint::spin_loop;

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
