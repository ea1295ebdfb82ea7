//! How the kernel schedules the calling thread.

use std::io;
use std::num::NonZeroU64;

use rustix::thread::{CpuSet, sched_setaffinity, set_current_timer_slack};

/// Stops the kernel from delaying this thread's timeouts, which it does by 50 µs to merge wake-ups.
pub(crate) fn remove_timer_slack() -> io::Result<()> {
    Ok(set_current_timer_slack(Some(NonZeroU64::MIN))?)
}

/// With short turns this thread runs soon after it is woken, and is soon preempted. Its share of a
/// core stays the same.
///
/// Linux heeds it from 6.12 on. It is a hint, so a refusal is no error.
#[cfg(feature = "link")]
pub(crate) fn set_short_turns(are_short: bool) {
    const SHORTEST_NANOS: u64 = 100_000;
    const USUAL: u64 = 0;
    // SAFETY: `sched_attr` holds only integers, and each call is given one with its size.
    unsafe {
        let mut own: libc::sched_attr = std::mem::zeroed();
        let size = size_of_val(&own) as u32;
        if libc::syscall(libc::SYS_sched_getattr, 0, &raw mut own, size, 0) == 0
            && own.sched_policy == libc::SCHED_OTHER as u32
        {
            own.sched_runtime = if are_short { SHORTEST_NANOS } else { USUAL };
            libc::syscall(libc::SYS_sched_setattr, 0, &raw const own, 0);
        }
    }
}

/// Keeps this thread on one core.
pub(crate) fn pin_to_core(core: usize) -> io::Result<()> {
    let mut cores = CpuSet::new();
    // A core that the set cannot hold leaves it empty, which the kernel refuses.
    if core < CpuSet::MAX_CPU {
        cores.set(core);
    }
    Ok(sched_setaffinity(None, &cores)?)
}

/// Puts this thread under `SCHED_FIFO`. Threads and processes that it starts do not inherit that.
pub fn set_realtime_priority(priority: u8) -> io::Result<()> {
    // SAFETY: `sched_param` holds only integers, for which zero is valid.
    let mut parameters: libc::sched_param = unsafe { std::mem::zeroed() };
    parameters.sched_priority = priority.into();
    let policy = libc::SCHED_FIFO | libc::SCHED_RESET_ON_FORK;
    // SAFETY: the thread is the live caller, and `parameters` outlives the call.
    match unsafe {
        libc::pthread_setschedparam(libc::pthread_self(), policy, &raw const parameters)
    } {
        0 => Ok(()),
        code => Err(io::Error::from_raw_os_error(code)),
    }
}
