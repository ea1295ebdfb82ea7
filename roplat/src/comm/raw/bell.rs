//! Sleeping and waking.
//!
//! A sleeper marks its seat's bell and then the alarm of its direction. The other side loads the
//! alarm after each message. Only a fence between its store and that load makes sure that one of the
//! two sees the other, and a fence for each message would cost a stream most of its speed. So the
//! other side fences only while the alarm is set, and clears it after a long time without sleepers.
//! A sleeper that finds it clear looks again after [`GRACE`], by when a racing store has landed.

use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::Ordering::*;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::region::Region;
use super::seat::{Attachment, Tenant};
use super::vigil::Vigil;
use crate::error::{Error, Result};
use crate::sys::atomic::{AtomicU32, compiler_fence, fence};
use crate::sys::{clock, futex};

// The bits of a seat's bell.
const FUTEX: u32 = 1;
const PIPE: u32 = 2;

// The bits of an alarm.
const ASLEEP: u32 = 1;
/// The other side has seen the alarm, and fences until it clears this itself.
const FENCING: u32 = 2;
/// An end has a descriptor, whose sleep has no timeout, so the alarm is never cleared.
const FOREVER: u32 = 4;

/// Far longer than a processor keeps a store to itself.
const GRACE: Duration = Duration::from_micros(500);
/// After this many messages with no sleeper, fencing stops.
const QUIET_MESSAGES: u32 = 1024;

/// One end's part in sleeping and waking.
#[derive(Default)]
pub struct Bell {
    quiet_messages: u32,
    has_pipe: bool,
    /// Whether the user polls the descriptor, so that a call that finds nothing must arm it.
    pub(super) watched: bool,
    /// Whether the last such call left the descriptor readable.
    pub(super) signalled: bool,
    pub(crate) vigil: Vigil,
    /// Whether an event loop has been told that no message can come or go any more.
    hopeless: bool,
}

impl Bell {
    /// Whether it is news that the end has no prospects.
    pub(super) fn announce_once(&mut self, hopeless: bool) -> bool {
        !std::mem::replace(&mut self.hopeless, hopeless) && hopeless
    }

    /// Wakes the other side if it sleeps. Call it after the store that it waits for.
    #[inline(always)]
    pub(super) fn notify(&mut self, place: &Attachment, alarm: &AtomicU32) {
        // The load must follow the store in program order, or a preemption could outlast the grace.
        compiler_fence(SeqCst);
        if alarm.load(Relaxed) != 0 {
            self.notify_fenced(place, alarm);
        }
    }

    #[inline(never)]
    fn notify_fenced(&mut self, place: &Attachment, alarm: &AtomicU32) {
        // Pairs with the fence in `arm`: the sleeper sees the message, or its alarm is seen here.
        fence(SeqCst);
        if alarm.load(Relaxed) & ASLEEP != 0 {
            // Acquire: the bells of those who set the alarm are visible.
            let _ = alarm.fetch_update(Acquire, Relaxed, |bits| Some(bits & !ASLEEP | FENCING));
            self.quiet_messages = 0;
            ring_all(place, !place.role.writes());
        } else if self.quiet_messages < QUIET_MESSAGES {
            self.quiet_messages += 1;
        } else {
            self.quiet_messages = 0;
            let _ = alarm.compare_exchange(FENCING, 0, Relaxed, Relaxed);
        }
    }

    /// Asks to be woken through the futex. The caller must look once more before it sleeps.
    pub(super) fn arm_futex(place: &Attachment) -> Armed {
        arm(place, FUTEX)
    }

    /// Asks to be woken through the pipe, which is emptied if `drains`. The caller must look once more.
    pub(super) fn arm_pipe(place: &Attachment, drains: bool) -> Result<Armed> {
        place.check_process()?;
        let pipe = place.pipe(place.tenant.index)?;
        if drains {
            pipe.drain();
        }
        Ok(arm(place, PIPE))
    }

    /// The pipe, for a sleep that has no timeout.
    pub(super) fn pipe<'a>(&mut self, place: &'a Attachment) -> Result<BorrowedFd<'a>> {
        place.check_process()?;
        let pipe = place.pipe(place.tenant.index)?;
        if !std::mem::replace(&mut self.has_pipe, true)
            && alarm(place).fetch_or(FOREVER, SeqCst) & FENCING == 0
        {
            std::thread::sleep(GRACE);
        }
        Ok(pipe.as_fd())
    }
}

/// A request to be woken.
#[derive(Clone, Copy)]
pub(super) struct Armed {
    bits: u32,
    /// When to look once more, unless the other side was fencing already.
    pub grace_ends: Option<u64>,
}

impl Armed {
    /// Sleeps, and says whether the bell was rung.
    pub fn sleep(self, place: &Attachment, timeout: Duration) -> bool {
        let bell = &place.tenant.seat().bell;
        futex::wait(bell, self.bits, timeout);
        bell.load(Acquire) != self.bits
    }

    pub fn cancel(self, place: &Attachment) {
        place.tenant.seat().bell.fetch_and(!FUTEX, Relaxed);
    }
}

fn alarm(place: &Attachment) -> &AtomicU32 {
    let signals = &place.header.signals;
    if place.role.writes() {
        &signals.room_alarm
    } else {
        &signals.data_alarm
    }
}

fn arm(place: &Attachment, how: u32) -> Armed {
    let bits = place.tenant.seat().bell.fetch_or(how, Acquire) | how;
    let certain = alarm(place).fetch_or(ASLEEP, Release) & FENCING != 0;
    // Pairs with the fences in `notify_fenced`, `Attachment::announce` and `rouse`.
    fence(SeqCst);
    let grace_ends = (!certain).then(|| clock::now() + clock::nanos(GRACE));
    Armed { bits, grace_ends }
}

/// Wakes the sleeping writer, or all sleeping readers.
pub(super) fn ring_all(region: &Region, writer: bool) {
    for (index, seat) in region.seats().iter().enumerate() {
        if seat.bell.load(Relaxed) == 0 || seat.role().is_none_or(|role| role.writes() != writer) {
            continue;
        }
        // Release: a sleeper that finds its bell cleared also finds the reason.
        let bits = seat.bell.swap(0, AcqRel);
        if bits & FUTEX != 0 {
            futex::wake(&seat.bell);
        }
        if bits & PIPE != 0 {
            match region.pipe(index) {
                Ok(pipe) => pipe.signal(),
                // The sleeper's own keeper sees the bell still set, and steps in.
                Err(_) => _ = seat.bell.fetch_or(PIPE | UNREACHABLE, Relaxed),
            }
        }
    }
}

/// In a seat's bell: the other side could not open the pipe.
pub const UNREACHABLE: u32 = 4;

/// Wakes an end of this process whatever its bell says: a peer may have died while ringing it.
pub fn rouse(region: &Region, index: usize) {
    let bell = &region.all_seats()[index].bell;
    fence(SeqCst);
    bell.swap(0, AcqRel);
    futex::wake(bell);
    if let Some(pipe) = region.opened_pipe(index) {
        pipe.signal();
    }
}

/// Ends the waits of one end from any thread.
#[derive(Clone)]
pub struct Interrupter(Weak<Tenant>);

impl Interrupter {
    pub(super) fn new(place: &Attachment) -> Self {
        Self(Arc::downgrade(&place.tenant))
    }

    /// From now on, a call on the end that would wait fails with [`Error::Interrupted`].
    pub fn interrupt(&self) {
        self.wake(true);
    }

    /// Has a waiting call look at its condition again.
    #[cfg(feature = "link")]
    pub(crate) fn nudge(&self) {
        self.wake(false);
    }

    fn wake(&self, interrupts: bool) {
        if let Some(tenant) = self
            .0
            .upgrade()
            .filter(|tenant| tenant.region.process.is_current())
        {
            tenant.interrupted.fetch_or(interrupts, Relaxed);
            rouse(&tenant.region, tenant.index);
        }
    }
}

impl std::fmt::Debug for Interrupter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Interrupter")
    }
}

pub(super) fn check_interrupt(place: &Attachment) -> Result<()> {
    if place.tenant.interrupted.load(Relaxed) {
        Err(Error::Interrupted)
    } else {
        Ok(())
    }
}
