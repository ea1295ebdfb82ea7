//! How the kernel schedules the calling thread.

use std::io;
use std::num::NonZeroU64;

use rustix::thread::{CpuSet, sched_setaffinity, set_current_timer_slack};

/// Stops the kernel from delaying this thread's timeouts, which it does by 50 µs to merge wake-ups.
pub(crate) fn remove_timer_slack() -> io::Result<()> {
    Ok(set_current_timer_slack(Some(NonZeroU64::MIN))?)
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
