//! Futexes. A long sleep ends only by a wake-up, so loom reports a lost one as a deadlock.

use std::cell::RefCell;
use std::sync::atomic::Ordering::*;
use std::time::Duration;

use loom::thread::{self, Thread};

use super::atomic::{AtomicU32, let_stores_land};
use super::clock::NOW;

thread_local!(static SLEEPERS: RefCell<Vec<(*const AtomicU32, Thread)>> = RefCell::default());

pub fn wait(word: &AtomicU32, expected: u32, timeout: Duration) {
    // Like the operating system's look, a read-modify-write sees the newest value.
    if word
        .compare_exchange(expected, expected, Relaxed, Relaxed)
        .is_err()
    {
        return;
    }
    if timeout < Duration::from_secs(1) {
        let_stores_land();
        NOW.set(NOW.get() + timeout.as_nanos() as u64);
    } else {
        SLEEPERS.with_borrow_mut(|sleepers| sleepers.push((word, thread::current())));
        thread::park();
    }
}

pub fn wake(word: &AtomicU32) {
    let is_its = |sleeper: &mut (_, _)| std::ptr::eq(sleeper.0, word);
    let woken: Vec<_> = SLEEPERS.with_borrow_mut(|all| all.extract_if(.., is_its).collect());
    woken.into_iter().for_each(|(_, thread)| thread.unpark());
}
