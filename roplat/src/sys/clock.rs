//! The monotonic clock, which all processes of a machine share.

use rustix::time::{ClockId, clock_gettime};

/// Nanoseconds on `CLOCK_MONOTONIC`. Reading it makes no system call.
#[inline]
pub fn now() -> u64 {
    let time = clock_gettime(ClockId::Monotonic);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The most by which the clocks of two hosts drift apart in so many nanoseconds.
#[cfg(feature = "link")]
pub(crate) fn drift(elapsed: u64) -> i128 {
    elapsed.div_ceil(5_000).into()
}

/// A duration in nanoseconds. The longest ones all mean for ever.
#[inline]
pub fn nanos(duration: std::time::Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(u64::MAX)
}
