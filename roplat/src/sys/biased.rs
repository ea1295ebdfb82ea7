//! A mutex with a [`Bias`].

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use super::bias::{Bias, Stay};
use super::thread::lock;

pub struct BiasedMutex<T> {
    bias: Bias,
    gate: Mutex<()>,
    value: UnsafeCell<T>,
}

// SAFETY: `lock` admits one thread at a time to the value.
unsafe impl<T: Send> Sync for BiasedMutex<T> {}

pub struct Guard<'a, T> {
    mutex: &'a BiasedMutex<T>,
    pass: Result<Stay, MutexGuard<'a, ()>>,
}

impl<T> BiasedMutex<T> {
    pub fn new(value: T) -> Self {
        Bias::prepare();
        Self {
            bias: Bias::new(),
            gate: Mutex::default(),
            value: value.into(),
        }
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }

    #[inline]
    pub fn lock(&self) -> Guard<'_, T> {
        let pass = self.bias.enter().ok_or_else(|| {
            let gate = lock(&self.gate);
            while !self.bias.revoke() {
                thread::sleep(Duration::from_micros(20));
            }
            gate
        });
        Guard { mutex: self, pass }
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
        if self.pass.is_err() {
            self.mutex.bias.count();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::Relaxed;

    use super::*;

    #[test]
    fn other_threads_take_turns_with_each_favoured_one() {
        const REVOCATIONS: u64 = 20;
        let mutex = BiasedMutex::new([0u64; 2]);
        let add = || {
            let mut pair = mutex.lock();
            assert_eq!(pair[0], pair[1]);
            pair[0] += 1;
            std::hint::black_box(&mut *pair)[1] += 1;
        };
        let stream = |is_done: &AtomicBool| {
            let turns = std::iter::repeat_with(add);
            turns.take_while(|()| !is_done.load(Relaxed)).count() as u64 + 1
        };
        let disturb = |is_done: &AtomicBool| {
            for _ in 0..REVOCATIONS {
                while !mutex.bias.favours_somebody() && !mutex.gate.is_poisoned() {
                    thread::yield_now();
                }
                add();
            }
            is_done.store(true, Relaxed);
        };
        let (first, second) = (AtomicBool::new(false), AtomicBool::new(false));
        let turns = thread::scope(|scope| {
            let other = scope.spawn(|| (stream(&first), disturb(&second)).0);
            disturb(&first);
            stream(&second) + other.join().unwrap()
        });
        assert_eq!(*mutex.lock(), [turns + 2 * REVOCATIONS; 2]);
    }
}
