//! Hints to the processor.

use std::cell::Cell;
use std::hint::spin_loop;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use super::clock;

/// Sixteen bytes that move at once. A volatile read of an array would take each byte by itself.
#[cfg(target_arch = "x86_64")]
pub type Wide = MaybeUninit<std::arch::x86_64::__m128i>;
#[cfg(not(target_arch = "x86_64"))]
pub type Wide = MaybeUninit<u128>;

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
    let start = clock::now();
    // The clock is read often at first, since a look may be a long one.
    let mut looks = 1;
    loop {
        for _ in 0..looks {
            if done() {
                return true;
            }
            spin_loop();
        }
        if clock::now() - start >= nanos {
            return false;
        }
        looks = (looks * 2).min(16);
    }
}

/// Lets another thread have this core, and says whether it did.
///
/// A peer gives the core back within microseconds. A busy process keeps it for its whole turn, where
/// a sleeper would be woken at once. So after such a turn this thread does not yield for a while.
pub fn give_way() -> bool {
    const MILLISECOND: u64 = 1_000_000;
    const BUSY_TURN: u64 = 1_200_000;
    thread_local!(static CROWDED: Cell<(u64, u64)> = const { Cell::new((0, 0)) });

    let (start, (until, span)) = (clock::now(), CROWDED.get());
    if start < until {
        return false;
    }
    std::thread::yield_now();
    let end = clock::now();
    if end - start > BUSY_TURN {
        // A machine that stays crowded is tried ever more rarely.
        let span = match start - until < span.max(20 * MILLISECOND) {
            true => (span * 8).min(30_000 * MILLISECOND),
            false => 5 * MILLISECOND,
        };
        CROWDED.set((end + span, span));
    }
    true
}
