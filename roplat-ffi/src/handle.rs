//! Opaque handles. All casts between them and objects are here.
//!
//! A handle looks like a pointer, but is a number that is never used twice: a serial number and an
//! index into a table. So a null, closed or foreign handle matches no entry, and nothing is read
//! through it. Each kind of object has a table of its own.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::*, fence};
use std::time::Duration;
use std::{process, ptr, thread};

use roplat::Error;
use roplat::comm::Interrupter;
use roplat::sys::bias::{Bias, Stay};

use crate::result::{Code, Failed, Outcome};

const CAPACITY: usize = 1 << 14;
static SERIAL: AtomicU64 = AtomicU64::new(1);

/// What an entry's object is doing. An entry's state is its handle and this, or zero if it is free.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Idle = 1,
    /// A thread is in a call.
    Busy,
    /// C holds a pointer into the object.
    Lent,
    /// As `Lent`, and a thread is in a call that does not wait.
    Visited,
    /// As `Lent`, and the handle is closed. The object goes when the pointer comes back.
    Orphaned,
    /// As `Idle` or `Lent`, and the entry's bias knows whether a thread is in a call.
    Biased,
    /// As `Biased`, and a thread is trying to end that.
    Revoking,
}

#[derive(Clone, Copy)]
struct Token(u64);

impl Token {
    const PHASE_BITS: u32 = 3;

    #[inline(always)]
    fn of<H>(handle: *const H) -> Self {
        Self(handle.addr() as u64)
    }

    #[inline(always)]
    fn with(self, phase: Phase) -> u64 {
        self.0 << Self::PHASE_BITS | phase as u64
    }

    fn owns(self, state: u64) -> bool {
        self.0 != 0 && state >> Self::PHASE_BITS == self.0
    }
}

#[repr(align(128))] // The ends of two threads must not share a cache line.
struct Entry<T> {
    state: AtomicU64,
    /// The last handle of this entry that was closed, or is being closed.
    closed: AtomicU64,
    /// How many threads are using `interrupter`, or sharing the object.
    guests: AtomicU32,
    process: AtomicU32,
    /// Its lock is the phase `Busy` or `Revoking`.
    bias: Bias,
    /// Whether `Biased` stands for `Lent`. Revoking leaves it, since `await_visitor` may be reading it.
    is_lent: AtomicBool,
    object: UnsafeCell<Option<Box<T>>>,
    interrupter: UnsafeCell<Option<Interrupter>>,
}

/// The open objects of one kind.
pub struct Table<T>([Entry<T>; CAPACITY]);

// SAFETY: an entry's state admits one thread at a time to its object, but for `share`, which needs `Sync`.
unsafe impl<T: Send> Sync for Table<T> {}

impl<T> Table<T> {
    /// An empty table.
    #[allow(clippy::new_without_default, reason = "a table is a static")]
    pub const fn new() -> Self {
        Self(
            [const {
                Entry {
                    state: AtomicU64::new(0),
                    closed: AtomicU64::new(0),
                    guests: AtomicU32::new(0),
                    process: AtomicU32::new(0),
                    bias: Bias::new(),
                    is_lent: AtomicBool::new(false),
                    object: UnsafeCell::new(None),
                    interrupter: UnsafeCell::new(None),
                }
            }; CAPACITY],
        )
    }

    /// Gives `object` a handle. `interrupter` ends the calls on it that wait.
    pub fn insert<H>(&self, object: T, interrupter: Option<Interrupter>) -> Outcome<*mut H> {
        Bias::prepare();
        let reserved = Token(0).with(Phase::Busy);
        for (index, entry) in self.0.iter().enumerate() {
            // Acquire: the last tenant has been moved out.
            if entry.state.load(Relaxed) == 0
                && (entry.state.compare_exchange(0, reserved, Acquire, Relaxed)).is_ok()
            {
                // SAFETY: no handle matches a reserved entry, so no other thread reads it.
                unsafe {
                    *entry.object.get() = Some(Box::new(object));
                    *entry.interrupter.get() = interrupter;
                }
                entry.process.store(process::id(), Relaxed);
                let serial = SERIAL.fetch_add(1, Relaxed);
                let token = Token(serial * CAPACITY as u64 + index as u64);
                entry.state.store(token.with(Phase::Idle), Release);
                return Ok(ptr::without_provenance_mut(token.0 as usize));
            }
        }
        Err(Failed::new(
            Code::RoplatInUse,
            format!("this process already has {CAPACITY} open handles, the limit"),
        ))
    }

    #[inline(always)]
    fn find<H>(&self, handle: *const H) -> (&Entry<T>, Token) {
        (&self.0[handle.addr() % CAPACITY], Token::of(handle))
    }

    /// The object, for one call.
    #[inline(always)]
    pub fn enter<H>(&self, handle: *const H) -> Outcome<Held<'_, T>> {
        let (entry, token) = self.find(handle);
        // Without the first test, a thread that polls could keep `close` out for ever.
        if !entry.is_closed(token) && entry.take(token, Phase::Idle, Phase::Busy) {
            return Ok(Held::new(entry, token, Phase::Idle));
        }
        Err(entry.refusal(token))
    }

    /// [`enter`](Self::enter) for a call that may be one of a stream, on an object that is not shared.
    #[inline(always)]
    pub(crate) fn enter_often<H>(&self, handle: *const H) -> Outcome<Held<'_, T>> {
        match self.pass(handle, false) {
            Some(held) => Ok(held),
            None => self.enter(handle).map(Held::counted),
        }
    }

    /// The same for [`take_back`](Self::take_back).
    #[inline(always)]
    pub(crate) fn take_back_often<H>(&self, handle: *const H) -> Outcome<Held<'_, T>> {
        match self.pass(handle, true) {
            Some(held) => Ok(held),
            None => self.take_back(handle).map(Held::counted),
        }
    }

    /// The object with no atomic operation, if this thread is favoured.
    #[inline(always)]
    fn pass<H>(&self, handle: *const H, is_lent: bool) -> Option<Held<'_, T>> {
        let (entry, token) = self.find(handle);
        let is_open =
            || entry.state.load(Relaxed) == token.with(Phase::Biased) && !entry.is_closed(token);
        // The first look keeps a stale handle from standing in the way of the entry's new one.
        let stay = is_open().then(|| entry.bias.enter())??;
        (is_open() && entry.is_lent.load(Relaxed) == is_lent).then(|| Held {
            entry,
            token,
            afterwards: Phase::Biased,
            stay: Some(stay),
        })
    }

    /// The object, for a call that other threads may make meanwhile. Closing waits for it.
    ///
    /// # Safety
    ///
    /// The table's objects are held only through [`enter_alone`](Self::enter_alone).
    #[inline(always)]
    pub unsafe fn share<H>(&self, handle: *const H) -> Outcome<Shared<'_, T>>
    where
        T: Sync,
    {
        let (entry, token) = self.find(handle);
        // SeqCst, as in `await_guests`: this sees the entry taken or closed, or is waited for.
        entry.guests.fetch_add(1, SeqCst);
        let shared = Shared(entry);
        if entry.state.load(SeqCst) == token.with(Phase::Idle)
            && entry.closed.load(SeqCst) < token.0
        {
            return Ok(shared);
        }
        Err(entry.refusal(token))
    }

    /// Like [`enter`](Self::enter), but waits for those who [`share`](Self::share) the object.
    #[inline]
    pub fn enter_alone<H>(&self, handle: *const H) -> Outcome<Held<'_, T>> {
        let held = self.enter(handle)?;
        fence(SeqCst);
        held.entry.await_guests();
        Ok(held)
    }

    /// The object, for a call that neither waits nor disturbs what is lent.
    #[inline]
    pub fn visit<H>(&self, handle: *const H) -> Outcome<Held<'_, T>> {
        let (entry, token) = self.find(handle);
        if entry.state.load(Relaxed) != token.with(Phase::Idle)
            && entry.take(token, Phase::Lent, Phase::Visited)
        {
            return Ok(Held::new(entry, token, Phase::Lent));
        }
        self.enter(handle)
    }

    /// The object, for the call that ends what [`Held::lend`] began.
    #[inline(always)]
    pub fn take_back<H>(&self, handle: *const H) -> Outcome<Held<'_, T>> {
        let (entry, token) = self.find(handle);
        while !entry.take(token, Phase::Lent, Phase::Busy) {
            entry.await_visitor(token)?;
        }
        Ok(Held::new(entry, token, Phase::Idle))
    }

    /// Closes the handle and gives its object, unless that is in use.
    pub fn remove<H>(&self, handle: *const H) -> Outcome<T> {
        let held = self.enter(handle)?;
        let entry = held.entry;
        entry.begin_closing(held.token)?;
        std::mem::forget(held);
        // SAFETY: the entry is busy for this thread, and closed.
        Ok(*unsafe { entry.vacate() })
    }

    /// Ends any call on the object, and drops it: at once, or when what it has lent comes back.
    pub fn close<H>(&self, handle: *const H) -> Outcome {
        let (entry, token) = self.find(handle);
        entry.begin_closing(token)?;
        // A guest that was there at a fork never leaves, so the entry can serve no other object.
        if entry.guests.load(SeqCst) != 0 && entry.is_inherited() {
            return Ok(());
        }
        loop {
            if entry.take(token, Phase::Idle, Phase::Busy) {
                // SAFETY: the entry is busy for this thread, and closed.
                drop(unsafe { entry.vacate() });
                return Ok(());
            }
            // A call that was under way at a fork never ends in the child.
            if entry.advance(token, Phase::Lent, Phase::Orphaned) || entry.is_inherited() {
                return Ok(());
            }
            // SAFETY: only the thread that began the closing lets the entry be vacated.
            unsafe { entry.interrupt() };
            thread::sleep(Duration::from_micros(100));
        }
    }

    /// Ends the object's waits, and says whether it is open. It takes no lock and allocates nothing.
    pub fn interrupt<H>(&self, handle: *const H) -> bool {
        let (entry, token) = self.find(handle);
        // SeqCst, as in `begin_closing` and `vacate`: this sees the closing, or is waited for.
        entry.guests.fetch_add(1, SeqCst);
        let is_open = token.owns(entry.state.load(Acquire)) && entry.closed.load(SeqCst) < token.0;
        if is_open {
            // SAFETY: `vacate` waits for the count.
            unsafe { entry.interrupt() };
        }
        entry.guests.fetch_sub(1, Release);
        is_open
    }
}

impl<T> Entry<T> {
    #[inline(always)]
    fn advance(&self, token: Token, from: Phase, to: Phase) -> bool {
        // The object passes from thread to thread with the state.
        self.state
            .compare_exchange(token.with(from), token.with(to), AcqRel, Relaxed)
            .is_ok()
    }

    /// [`advance`](Self::advance) from a phase that `Biased` may stand for.
    #[inline(always)]
    fn take(&self, token: Token, from: Phase, to: Phase) -> bool {
        self.advance(token, from, to) || {
            self.unbias(token);
            self.advance(token, from, to)
        }
    }

    /// Gives a biased entry the phase that it stands for, unless the favoured thread is in a call.
    #[cold]
    fn unbias(&self, token: Token) {
        while !self.advance(token, Phase::Biased, Phase::Revoking) {
            let is_biased = [Phase::Biased, Phase::Revoking].map(|phase| token.with(phase));
            if !is_biased.contains(&self.state.load(Relaxed)) || self.is_inherited() {
                return;
            }
            pause();
        }
        let phase = match self.bias.revoke() {
            false => Phase::Biased,
            true if self.is_lent.load(Relaxed) => Phase::Lent,
            true => Phase::Idle,
        };
        self.state.store(token.with(phase), Release);
    }

    #[inline(always)]
    fn is_closed(&self, token: Token) -> bool {
        self.closed.load(Relaxed) >= token.0
    }

    fn is_inherited(&self) -> bool {
        self.process.load(Relaxed) != process::id()
    }

    /// Deals with an entry that was expected to be lent. It succeeds if that is worth another try.
    #[cold]
    fn await_visitor(&self, token: Token) -> Outcome {
        if self.advance(token, Phase::Orphaned, Phase::Busy) {
            // SAFETY: the entry is busy for this thread, and closed.
            drop(unsafe { self.vacate() });
            return Err(closed());
        }
        let state = self.state.load(Relaxed);
        if state == token.with(Phase::Idle) {
            return Err(Failed::invalid("the end has no open loan or borrow"));
        }
        let is_busy = state == token.with(Phase::Busy)
            || state == token.with(Phase::Biased) && !self.is_lent.load(Relaxed);
        if !token.owns(state) || is_busy || self.is_inherited() {
            return Err(self.refusal(token));
        }
        pause();
        Ok(())
    }

    fn await_guests(&self) {
        while self.guests.load(SeqCst) != 0 && !self.is_inherited() {
            pause();
        }
    }

    /// Succeeds once for each handle.
    fn begin_closing(&self, token: Token) -> Outcome {
        if token.owns(self.state.load(Acquire)) && self.closed.fetch_max(token.0, SeqCst) < token.0
        {
            return Ok(());
        }
        Err(self.refusal(token))
    }

    /// # Safety
    ///
    /// The entry has an object, and is not vacated meanwhile.
    unsafe fn interrupt(&self) {
        // SAFETY: the interrupter changes only when an object comes or goes.
        unsafe { &*self.interrupter.get() }
            .iter()
            .for_each(Interrupter::interrupt);
    }

    /// # Safety
    ///
    /// The entry is busy for this thread, and its handle is closed.
    unsafe fn vacate(&self) -> Box<T> {
        self.await_guests();
        // SAFETY: no other thread is in the entry, and none can enter.
        let object = unsafe {
            *self.interrupter.get() = None;
            (*self.object.get()).take()
        };
        self.state.store(0, Release);
        object.expect("a busy entry has an object")
    }

    /// Why a handle was not let in.
    #[cold]
    fn refusal(&self, token: Token) -> Failed {
        let state = self.state.load(Relaxed);
        let is_lent = [Phase::Lent, Phase::Visited].map(|phase| token.with(phase));
        let (code, text) = if token.0 == 0 {
            (Code::RoplatInvalidHandle, "the handle is null")
        } else if token.0 >= CAPACITY as u64 && self.is_closed(token) {
            return closed();
        } else if !token.owns(state) {
            let text = "the pointer is no handle, or one of another kind";
            (Code::RoplatInvalidHandle, text)
        } else if self.is_inherited() {
            return Error::Forked.into();
        } else if is_lent.contains(&state) {
            let text = "the end has an open loan or borrow; commit or release that first";
            (Code::RoplatBusy, text)
        } else {
            let text = "another call is using the end; an end is for one thread at a time";
            (Code::RoplatBusy, text)
        };
        Failed::new(code, text)
    }
}

/// Lets another thread leave an entry. A real-time thread that yielded would keep it off the core.
fn pause() {
    thread::sleep(Duration::from_micros(20));
}

fn closed() -> Failed {
    Failed::new(Code::RoplatClosed, "the handle is closed")
}

/// An object that other threads may be using too.
pub struct Shared<'a, T>(&'a Entry<T>);

impl<T> Deref for Shared<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: whoever would change or drop the object waits for the entry's guests.
        unsafe { (*self.0.object.get()).as_deref().unwrap_unchecked() }
    }
}

impl<T> Drop for Shared<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.guests.fetch_sub(1, Release);
    }
}

/// An object that this thread has to itself.
pub struct Held<'a, T> {
    entry: &'a Entry<T>,
    token: Token,
    /// `Biased` stands for `Idle` until this thread has earned the favour.
    afterwards: Phase,
    /// Without one, the entry is busy for this thread.
    stay: Option<Stay>,
}

impl<'a, T> Held<'a, T> {
    #[inline(always)]
    fn new(entry: &'a Entry<T>, token: Token, afterwards: Phase) -> Self {
        Self {
            entry,
            token,
            afterwards,
            stay: None,
        }
    }

    /// Lets this call count towards its thread's favour.
    #[inline(always)]
    fn counted(mut self) -> Self {
        self.afterwards = Phase::Biased;
        self
    }

    /// Keeps the object alive and undisturbed until [`Table::take_back`].
    #[inline]
    pub fn lend(&mut self) {
        self.afterwards = Phase::Lent;
    }

    /// Tells an interrupt that came from `close` from one that the user asked for.
    #[inline]
    pub fn explain(&self, failed: Failed) -> Failed {
        match failed.0 == Code::RoplatInterrupted && self.entry.closed.load(SeqCst) >= self.token.0
        {
            true => closed(),
            false => failed,
        }
    }
}

impl<T> Deref for Held<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the state keeps other threads out, and an entry with a handle has an object.
        unsafe { (*self.entry.object.get()).as_deref().unwrap_unchecked() }
    }
}

impl<T> DerefMut for Held<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as for `deref`.
        unsafe { (*self.entry.object.get()).as_deref_mut().unwrap_unchecked() }
    }
}

impl<T> Drop for Held<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        let phase = match self.afterwards {
            phase if self.stay.is_some() => {
                return self.entry.is_lent.store(phase == Phase::Lent, Relaxed);
            }
            Phase::Biased if !self.entry.bias.count() => Phase::Idle,
            Phase::Biased => {
                self.entry.is_lent.store(false, Relaxed);
                Phase::Biased
            }
            phase => phase,
        };
        // No other thread changes the state of a busy entry, so a plain store will do.
        self.entry.state.store(self.token.with(phase), Release);
    }
}
