//! A mutex that costs no atomic operation to a thread that has long been its only user.
//!
//! An atomic operation waits for all earlier stores. In a stream those are to cache lines that a
//! reader holds, so an ordinary mutex makes each message wait for a transfer between cores.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::*;
use std::sync::atomic::{AtomicBool, AtomicUsize, compiler_fence};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;
use std::{ptr, thread};

use rustix::thread::{MembarrierCommand, membarrier};

use super::clock;
use super::thread::{lock, spawn_background};

/// A thread is favoured after so many turns in a row, if they came in a stream.
const STREAK: u32 = 1024;
const STREAK_NANOS: u64 = 10_000_000;

pub struct BiasedMutex<T> {
    /// The thread that may enter without `gate`, or zero.
    favoured: AtomicUsize,
    /// Whether that thread has entered, or is about to.
    is_inside: AtomicBool,
    gate: Mutex<Record>,
    value: UnsafeCell<T>,
}

#[derive(Default)]
struct Record {
    /// Who entered last, how often in a row, and when a streak last ended.
    streak: (usize, u32, u64),
    /// Only one thread is ever favoured: a former one could still store to `is_inside`.
    chosen: Option<usize>,
}

// SAFETY: `lock` admits one thread at a time to the value.
unsafe impl<T: Send> Sync for BiasedMutex<T> {}

pub struct Guard<'a, T> {
    mutex: &'a BiasedMutex<T>,
    /// `None` for the favoured thread.
    gate: Option<MutexGuard<'a, Record>>,
}

// SAFETY: a shared guard gives only `&T`.
unsafe impl<T: Sync> Sync for Guard<'_, T> {}

impl<T> BiasedMutex<T> {
    pub fn new(value: T) -> Self {
        Self {
            favoured: 0.into(),
            is_inside: false.into(),
            gate: Mutex::default(),
            value: value.into(),
        }
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }

    #[inline]
    pub fn lock(&self) -> Guard<'_, T> {
        let this = this_thread();
        if self.favoured.load(Relaxed) == this && !self.is_inside.load(Relaxed) {
            self.is_inside.store(true, Relaxed);
            // Pairs with the barrier in `revoke`: the entry is seen there, or the revocation here.
            compiler_fence(SeqCst);
            if self.favoured.load(Acquire) == this {
                return Guard {
                    mutex: self,
                    gate: None,
                };
            }
            self.is_inside.store(false, Release);
        }
        let gate = Some(lock(&self.gate));
        if self.favoured.load(Relaxed) != 0 {
            self.revoke();
        }
        Guard { mutex: self, gate }
    }

    #[cold]
    fn revoke(&self) {
        self.favoured.store(0, Relaxed);
        if membarrier(MembarrierCommand::PrivateExpedited).is_err() {
            // A filter has forbidden the call since. No processor keeps a store to itself for this long.
            thread::sleep(Duration::from_millis(1));
        }
        // Acquire: what the favoured thread did to the value.
        while self.is_inside.load(Acquire) {
            thread::sleep(Duration::from_micros(20));
        }
    }
}

impl Record {
    /// Counts a turn of a thread, and says whether to favour it from now on.
    #[inline(never)]
    fn count(&mut self, this: usize) -> bool {
        let (last, turns, since) = &mut self.streak;
        if std::mem::replace(last, this) != this {
            *turns = 0;
        }
        *turns += 1;
        if *turns < STREAK {
            return false;
        }
        let now = clock::now();
        *turns = 0;
        now - std::mem::replace(since, now) < STREAK_NANOS
            && can_revoke()
            && *self.chosen.get_or_insert(this) == this
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this thread holds the gate with nobody favoured, or is inside as the favoured one.
        unsafe { &*self.mutex.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.mutex.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        match &mut self.gate {
            None => self.mutex.is_inside.store(false, Release),
            Some(record) => {
                if record.count(this_thread()) {
                    self.mutex.favoured.store(this_thread(), Release);
                }
            }
        }
    }
}

/// No two living threads have the same number, and none has zero.
#[inline]
fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| ptr::from_ref(mark).addr())
}

/// Whether the process has registered for barriers. That takes milliseconds, so a thread is left to it.
fn can_revoke() -> bool {
    static ASKED: AtomicBool = AtomicBool::new(false);
    static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
    if !ASKED.swap(true, Relaxed) {
        let _ = spawn_background("roplat-barrier", || {
            let registered = membarrier(MembarrierCommand::RegisterPrivateExpedited);
            IS_REGISTERED.store(registered.is_ok(), Release);
        });
    }
    IS_REGISTERED.load(Acquire)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_threads_take_turns_with_the_favoured_one() {
        const REVOCATIONS: u64 = 50;
        let (mutex, is_done) = (BiasedMutex::new([0u64; 2]), AtomicBool::new(false));
        let add = || {
            let mut pair = mutex.lock();
            assert_eq!(pair[0], pair[1]);
            pair[0] += 1;
            std::hint::black_box(&mut *pair)[1] += 1;
        };
        let turns = thread::scope(|scope| {
            let streamer = scope.spawn(|| {
                let turns = std::iter::repeat_with(add);
                turns.take_while(|()| !is_done.load(Relaxed)).count() as u64 + 1
            });
            for _ in 0..REVOCATIONS {
                while mutex.favoured.load(Relaxed) == 0 && !streamer.is_finished() {
                    thread::yield_now();
                }
                add();
            }
            is_done.store(true, Relaxed);
            streamer.join().unwrap()
        });
        assert_eq!(*mutex.lock(), [turns + REVOCATIONS; 2]);
    }
}
