//! Sleeping on a word, within a process or across processes.

use std::time::Duration;

use rustix::thread::futex::{self, Flags, Timespec};

use super::atomic::AtomicU32;

/// Sleeps while `word` is `expected`. It may return early.
pub fn wait(word: &AtomicU32, expected: u32, timeout: Duration) {
    let timeout = Timespec::try_from(timeout).ok();
    // A changed word, a timeout and a signal all mean the same to the caller: look again.
    let _ = futex::wait(word, Flags::empty(), expected, timeout.as_ref());
}

/// Wakes the thread that sleeps on `word`.
pub fn wake(word: &AtomicU32) {
    let _ = futex::wake(word, Flags::empty(), 1);
}
