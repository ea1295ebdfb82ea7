//! What readers and writers have in common: a status, and waiting.

use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use super::bell::{self, Armed, Bell, Interrupter};
use super::layout::Role;
use super::seat::Attachment;
use crate::error::{Error, Result};
use crate::sys::clock;

/// How an end stands with the other side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The other side is there, or has left messages to read. A quiet channel is merely idle.
    Connected,
    /// The other side has not opened the channel yet.
    NotReady,
    /// The other side has closed or died.
    PeerGone,
    /// There is no other side, and the last one that tried was refused for its schema.
    SchemaMismatch,
    /// There is no other side, and none can come: the channel's file was deleted.
    Removed,
    /// The end was inherited through `fork`, and cannot be used.
    Forked,
}

/// The inner workings of an end. Nobody outside the kernel can name this trait.
pub trait Waitable {
    fn parts(&mut self) -> (&Attachment, &mut Bell);
    fn place(&self) -> &Attachment;
    /// Whether there is a message, room, or a departure or fault that has not been announced yet.
    fn has_event(&mut self) -> bool;
    /// Whether the other side is there, and how many of its ends have gone.
    fn peer(&mut self) -> (bool, u32);
}

/// Only this crate can make one, so no other reaches an end's shared memory through [`End`].
pub struct Inside;

/// Any end of any channel.
pub trait End {
    #[doc(hidden)]
    fn waitable(&mut self, _: Inside) -> &mut dyn Waitable;

    /// How this end stands with the other side.
    fn status(&mut self) -> Status {
        status(self.waitable(Inside))
    }

    /// Whether the channel has a name, so that a peer that has gone may have a successor.
    fn is_ipc(&mut self) -> bool {
        self.waitable(Inside).place().store.is_ipc()
    }

    /// A handle with which another thread ends this end's waits.
    fn interrupter(&mut self) -> Interrupter {
        Interrupter::new(self.waitable(Inside).place())
    }

    /// A descriptor for your own event loop, which is readable when the end has a message, room, or
    /// news of its peer's departure.
    ///
    /// Do not read it. Call the end until it has nothing more (for a subscriber, once): that call
    /// resets the descriptor. It stays the same for as long as the end is open.
    fn descriptor(&mut self) -> Result<BorrowedFd<'_>> {
        let end = self.waitable(Inside);
        let (place, bell) = end.parts();
        bell.pipe(place)?;
        if !std::mem::replace(&mut bell.watched, true) {
            rearm(end);
        }
        let (place, bell) = end.parts();
        bell.pipe(place)
    }

    /// Prepares one sleep on a descriptor, for the implementers of async calls.
    ///
    /// Gives `None` if there is no need to sleep: the end has a message or room, or its peer has
    /// just gone. Otherwise the descriptor turns readable when that may have changed.
    fn arm(&mut self) -> Result<Option<BorrowedFd<'_>>> {
        let end = self.waitable(Inside);
        let (place, bell) = end.parts();
        bell.pipe(place)?;
        arm(end, true, &mut None)
    }
}

/// [`End::arm`] for a sleeper that looks once more at `grace_ends`, so that a stream need not fence
/// for its sake. Unless it `drains`, it saves a system call and the descriptor may be readable still.
pub(crate) fn arm<'a>(
    end: &'a mut dyn Waitable,
    drains: bool,
    grace_ends: &mut Option<u64>,
) -> Result<Option<BorrowedFd<'a>>> {
    *grace_ends = Bell::arm_pipe(end.place(), drains)?
        .grace_ends
        .max(*grace_ends);
    if end.has_event() {
        return Ok(None);
    }
    let (place, bell) = end.parts();
    bell::check_interrupt(place)?;
    let pipe = place.pipe(place.tenant.index)?;
    // A departure is an event only once, and the pipe that told of it has just been emptied.
    if drains && std::mem::take(&mut bell.signalled) {
        pipe.signal();
    }
    Ok(Some(pipe.as_fd()))
}

/// Resets a descriptor that the user polls.
#[cold]
pub(super) fn rearm(end: &mut dyn Waitable) {
    let has_event = Bell::arm_pipe(end.place(), true).is_ok() && end.has_event();
    let (place, bell) = end.parts();
    bell.signalled = has_event;
    if has_event {
        place
            .opened_pipe(place.tenant.index)
            .inspect(|pipe| pipe.signal());
    }
}

fn status(end: &mut dyn Waitable) -> Status {
    if !end.place().process.is_current() {
        return Status::Forked;
    }
    let (present, departed) = end.peer();
    let place = end.place();
    if present {
        Status::Connected
    } else if place.check_named().is_err() {
        Status::Removed
    } else if place
        .refused()
        .is_some_and(|refused| refused.writes() != place.role.writes())
    {
        Status::SchemaMismatch
    } else if departed != place.departed {
        Status::PeerGone
    } else {
        Status::NotReady
    }
}

/// The error of a wait that has run out of time.
#[cold]
fn overdue(end: &mut dyn Waitable) -> Error {
    let status = status(end);
    let place = end.place();
    let channel = place.label.clone();
    match status {
        Status::Connected => Error::Timeout,
        Status::Forked => Error::Forked,
        Status::Removed => Error::Removed { channel },
        Status::SchemaMismatch => {
            let difference = format!("a peer was told that {}", place.header.refusal.load()).into();
            Error::SchemaMismatch {
                channel,
                difference,
            }
        }
        // A reader has been told of the departure once already, and now waits for a new writer.
        Status::PeerGone if place.role == Role::Producer => Error::PeerGone { channel },
        Status::PeerGone | Status::NotReady => Error::NotReady { channel },
    }
}

/// Calls `attempt` until it gives something, and sleeps in between.
#[inline]
pub(super) fn wait<E: Waitable, T>(
    end: &mut E,
    timeout: Option<Duration>,
    mut attempt: impl FnMut(&mut E) -> Result<Option<T>>,
) -> Result<T> {
    if let Some(done) = attempt(end)? {
        return Ok(done);
    }
    bell::check_interrupt(end.place())?;
    let patience = timeout.map_or(u64::MAX, clock::nanos);
    if patience == 0 {
        return Err(overdue(end));
    }
    let mut vigil = end.parts().1.vigil;
    let outcome = vigil.wait(patience, |until| match until {
        None => attempt(end).transpose(),
        Some(until) => sleep(end, until, &mut attempt),
    });
    end.parts().1.vigil = vigil;
    outcome.unwrap_or_else(|| Err(overdue(end)))
}

#[inline(never)]
fn sleep<E: Waitable, T>(
    end: &mut E,
    deadline: u64,
    mut attempt: impl FnMut(&mut E) -> Result<Option<T>>,
) -> Option<Result<T>> {
    let mut armed: Option<Armed> = None;
    let outcome = loop {
        if let Some(outcome) = attempt(end).transpose() {
            break Some(outcome);
        }
        let place = end.place();
        if let Err(interrupted) = bell::check_interrupt(place) {
            break Some(Err(interrupted));
        }
        let now = clock::now();
        if now >= deadline {
            break None;
        }
        let Some(request) = &mut armed else {
            armed = Some(Bell::arm_futex(place));
            continue;
        };
        let until = request.grace_ends.unwrap_or(deadline).min(deadline);
        if request.sleep(place, Duration::from_nanos(until.saturating_sub(now))) {
            armed = None;
        } else {
            request.grace_ends.take_if(|ends| clock::now() >= *ends);
        }
    };
    armed.inspect(|request| request.cancel(end.place()));
    outcome
}
