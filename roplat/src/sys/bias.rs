//! Lets a thread that has long been the only user of a lock pass it with no atomic operation.
//!
//! An atomic operation waits for all earlier stores. In a stream those are to cache lines that a
//! reader holds, so an ordinary lock makes each message wait for a transfer between cores.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::*;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64, AtomicUsize, compiler_fence};
use std::time::Duration;
use std::{ptr, thread};

use rustix::thread::{MembarrierCommand, membarrier};

use super::clock;
use super::thread::spawn_background;

/// A thread is favoured after so many turns in a row, if they came in a stream.
const STREAK: u32 = 1024;
const STREAK_NANOS: u64 = 10_000_000;

/// Where one thread says what it has entered. A flag in the lock would not do: a thread that has
/// lost the favour may still store to it.
#[repr(align(128))]
struct Mark {
    /// Set once. A later thread with the same number takes the mark over.
    thread: AtomicUsize,
    /// The address of a [`Bias`], or zero.
    inside: AtomicUsize,
}

/// The first is no thread's. Once the rest are taken, further threads are not favoured.
static MARKS: [Mark; 256] = [const {
    Mark {
        thread: AtomicUsize::new(0),
        inside: AtomicUsize::new(0),
    }
}; _];
const NOBODY: u8 = 0;

static CAN_REVOKE: AtomicBool = AtomicBool::new(false);

/// The way around one lock. All calls but [`enter`](Self::enter) are for the holder of that lock.
pub struct Bias {
    /// The mark of the thread that may enter, and of one that may still be inside.
    favoured: AtomicU8,
    revoked: AtomicU8,
    /// Who held the lock last, how often in a row, and when a streak last ended.
    holder: AtomicUsize,
    turns: AtomicU32,
    since: AtomicU64,
}

/// The favoured thread's stay. Nobody gets past [`Bias::revoke`] until it is dropped.
pub struct Stay(&'static Mark, PhantomData<*const ()>);

impl Bias {
    /// It favours nobody.
    #[allow(clippy::new_without_default, reason = "it is a part of statics")]
    pub const fn new() -> Self {
        Self {
            favoured: AtomicU8::new(NOBODY),
            revoked: AtomicU8::new(NOBODY),
            holder: AtomicUsize::new(0),
            turns: AtomicU32::new(0),
            since: AtomicU64::new(0),
        }
    }

    /// Nobody is favoured before the process has registered for barriers. That takes milliseconds,
    /// so this leaves it to a thread.
    pub fn prepare() {
        static ASKED: AtomicBool = AtomicBool::new(false);
        if !ASKED.swap(true, Relaxed) {
            let _ = spawn_background("roplat-barrier", || {
                let registered = membarrier(MembarrierCommand::RegisterPrivateExpedited);
                CAN_REVOKE.store(registered.is_ok(), Release);
            });
        }
    }

    /// Passes the lock, if this thread is favoured and has no other stay.
    #[inline(always)]
    pub fn enter(&self) -> Option<Stay> {
        let favoured = self.favoured.load(Relaxed);
        let mark = &MARKS[usize::from(favoured)];
        if favoured == NOBODY
            || mark.thread.load(Relaxed) != this_thread()
            || mark.inside.load(Relaxed) != 0
        {
            return None;
        }
        // Release, as at the end of a stay: a revoker that reads this has seen the earlier stays.
        mark.inside.store(self.address(), Release);
        let stay = Stay(mark, PhantomData);
        // Pairs with the barrier in `revoke`: the stay is seen there, or the revocation here.
        compiler_fence(SeqCst);
        (self.favoured.load(Acquire) == favoured).then_some(stay)
    }

    /// Counts a turn that is over, and says whether this thread is favoured from now on.
    #[inline]
    pub fn count(&self) -> bool {
        let this = this_thread();
        let turns = match self.holder.load(Relaxed) == this {
            true => self.turns.load(Relaxed) + 1,
            false => 1,
        };
        self.holder.store(this, Relaxed);
        self.turns.store(turns % STREAK, Relaxed);
        turns == STREAK && self.favour(this)
    }

    #[cold]
    fn favour(&self, this: usize) -> bool {
        let now = clock::now();
        if now - self.since.swap(now, Relaxed) >= STREAK_NANOS || !CAN_REVOKE.load(Acquire) {
            return false;
        }
        let own = (NOBODY + 1..=u8::MAX).find(|&index| {
            let thread = &MARKS[usize::from(index)].thread;
            (thread.compare_exchange(0, this, Relaxed, Relaxed))
                .map_or_else(|owner| owner == this, |_| true)
        });
        // In a forked child, a mark may be left from a stay in the parent.
        own.filter(|&own| MARKS[usize::from(own)].inside.load(Relaxed) == 0)
            .inspect(|&own| self.favoured.store(own, Release))
            .is_some()
    }

    /// Ends the favour, and says whether nobody is inside. If somebody is, the holder has no right
    /// to what the lock guards, and may ask again.
    #[inline]
    pub fn revoke(&self) -> bool {
        self.favoured.load(Relaxed) == NOBODY && self.revoked.load(Relaxed) == NOBODY
            || self.revoke_slowly()
    }

    #[cold]
    fn revoke_slowly(&self) -> bool {
        let favoured = self.favoured.swap(NOBODY, SeqCst);
        if favoured != NOBODY {
            self.revoked.store(favoured, Relaxed);
            let is_own = MARKS[usize::from(favoured)].thread.load(Relaxed) == this_thread();
            if !is_own && membarrier(MembarrierCommand::PrivateExpedited).is_err() {
                // A filter has forbidden the call since. No processor keeps a store to itself for this long.
                thread::sleep(Duration::from_millis(1));
            }
        }
        let mark = &MARKS[usize::from(self.revoked.load(Relaxed))];
        // Acquire: what the favoured thread did in its stays.
        let is_outside = mark.inside.load(Acquire) != self.address();
        if is_outside {
            self.revoked.store(NOBODY, Relaxed);
        }
        is_outside
    }

    #[cfg(all(test, feature = "link"))]
    pub(super) fn favours_somebody(&self) -> bool {
        self.favoured.load(Relaxed) != NOBODY
    }

    #[inline(always)]
    fn address(&self) -> usize {
        ptr::from_ref(self).addr()
    }
}

impl Drop for Stay {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.inside.store(0, Release);
    }
}

/// No two living threads have the same number, and none has zero.
#[inline(always)]
fn this_thread() -> usize {
    thread_local!(static PLACE: u8 = const { 0 });
    PLACE.with(|place| ptr::from_ref(place).addr())
}
