//! Tells a forked child from its parent.

use std::ptr;
use std::sync::Once;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering::*};

static FORKS: AtomicU32 = AtomicU32::new(0);

/// The process in which something was made.
#[derive(Clone, Copy, Debug)]
pub struct Process(u32);

impl Process {
    /// The calling process.
    pub fn current() -> Self {
        extern "C" fn count() {
            FORKS.fetch_add(1, Relaxed);
        }
        static HOOK: Once = Once::new();
        // SAFETY: the handler touches one atomic, which is allowed in a forked child.
        HOOK.call_once(|| unsafe {
            libc::pthread_atfork(None, None, Some(count));
        });
        Self(FORKS.load(Relaxed))
    }

    /// False in a child that was forked since.
    #[inline(always)]
    pub fn is_current(self) -> bool {
        FORKS.load(Relaxed) == self.0
    }
}

/// A global that a forked child makes afresh, since the parent's threads and locks are of no use to it.
pub struct PerProcess<T>(AtomicPtr<(Process, T)>);

impl<T: Default + Send + Sync> PerProcess<T> {
    /// A global whose value is made on first use.
    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// The value of the calling process.
    pub fn get(&'static self) -> &'static T {
        loop {
            let known = self.0.load(Acquire);
            // SAFETY: a value that was stored is never freed.
            match unsafe { known.as_ref() } {
                Some((process, value)) if process.is_current() => return value,
                _ => {}
            }
            let fresh = Box::into_raw(Box::new((Process::current(), T::default())));
            if self
                .0
                .compare_exchange(known, fresh, Release, Relaxed)
                .is_err()
            {
                // SAFETY: another thread won, so nobody else has seen this box.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
    }
}
