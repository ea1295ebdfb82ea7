//! A channel's control area together with the store that its memory comes from.

use std::ops::{Deref, Range};
use std::ptr::NonNull;
use std::sync::atomic::Ordering::*;
use std::sync::{Arc, OnceLock};

use roplat_schema::Schema;

use super::layout::{Header, Kind, Post, Role, RunEntry, Seat, decode_role};
use crate::error::{Error, Result};
use crate::sys::atomic::AtomicU64;
use crate::sys::fork::Process;
use crate::sys::mapping::Mapping;
use crate::sys::pipe::Pipe;

/// All that differs between a channel on the heap and one in shared memory.
pub trait Store: Send + Sync {
    /// Maps the memory of a run.
    fn map(&self, offset: u64, len: usize, writable: bool) -> Result<Arc<Mapping>>;
    /// Backs a range with memory, so that touching it cannot fail.
    fn reserve(&self, range: Range<u64>) -> Result<()>;
    /// Checks that offsets below `end` exist.
    fn verify(&self, end: u64) -> Result<()>;
    /// Gives memory back.
    ///
    /// # Safety
    ///
    /// No end refers to the range.
    unsafe fn release(&self, range: Range<u64>);
    /// Opens the pipe of a seat.
    fn pipe(&self, seat: usize) -> Result<Pipe>;
    /// What the channel carries, once an end has said so.
    fn schema(&self) -> Result<Option<Schema>>;
    /// Runs `work` while no end can join.
    fn exclusively(&self, work: &mut dyn FnMut()) -> Result<()>;
    /// An end has closed.
    fn closed(&self, region: &Region);
    /// A closed end has no lease left, so its seat is free.
    fn vacate(&self, seat: &Seat);
    /// The writer has closed and left these values, each with its message's number.
    fn inherit(&self, _values: &mut dyn Iterator<Item = (u64, NonNull<u8>)>) {}
    /// Whether other processes can open the channel.
    fn is_ipc(&self) -> bool {
        false
    }
    /// How to drop a value that needs it.
    fn drop_value(&self) -> Option<DropValue> {
        None
    }
}

pub type DropValue = unsafe fn(*mut u8);

/// A mapped control area.
pub struct Control {
    mapping: Mapping,
    seats: usize,
    runs: usize,
}

impl Control {
    /// # Safety
    ///
    /// `mapping` has [`control_size`](super::layout::control_size) bytes that are backed by memory.
    pub unsafe fn new(mapping: Mapping, seats: usize, runs: usize) -> Self {
        Self {
            mapping,
            seats,
            runs,
        }
    }

    #[inline(always)]
    pub fn header(&self) -> &Header {
        // SAFETY: the mapping starts with a header, whose fields are atomics that take any bits.
        unsafe { self.mapping.base().cast().as_ref() }
    }

    pub fn all_seats(&self) -> &[Seat] {
        // SAFETY: the seats follow the header, and consist of atomics.
        unsafe {
            std::slice::from_raw_parts(
                self.mapping.base().cast::<Header>().add(1).cast().as_ptr(),
                self.seats,
            )
        }
    }

    pub fn all_runs(&self) -> &[RunEntry] {
        // SAFETY: the runs follow the seats, and consist of atomics.
        unsafe {
            let first = self
                .mapping
                .base()
                .add(super::layout::control_size(self.seats, 0));
            std::slice::from_raw_parts(first.cast().as_ptr(), self.runs)
        }
    }

    /// The seats that have ever been used.
    pub fn seats(&self) -> &[Seat] {
        &self.all_seats()[..self
            .seats
            .min(self.header().seats_used.load(Acquire) as usize)]
    }

    /// The run entries that have ever been used.
    pub fn runs(&self) -> &[RunEntry] {
        &self.all_runs()[..self
            .runs
            .min(self.header().runs_used.load(Acquire) as usize)]
    }

    /// The roles of the ends that are open.
    pub fn roles(&self) -> impl Iterator<Item = Role> {
        self.seats().iter().filter_map(Seat::role)
    }

    pub fn kind(&self) -> Option<Kind> {
        let code = self.header().kind.load(Acquire);
        [Kind::Ring, Kind::Latest]
            .into_iter()
            .find(|&kind| kind as u32 == code)
    }

    /// The role of an end that was turned away for its schema, while none has come in its place.
    pub fn refused(&self) -> Option<Role> {
        decode_role(self.header().refused_role.load(Acquire))
    }

    /// That role, and the difference that the end was told.
    pub fn refusal(&self) -> Option<(Role, String)> {
        Some((self.refused()?, self.header().refusal.load()))
    }

    /// Tells the ends that wait for one of `role` why it does not come.
    pub fn refuse(&self, role: Role, difference: &str) {
        self.header().refusal.store(difference.as_bytes());
        self.header().refused_role.store(role as u32, Release);
    }

    pub fn writer(&self) -> Presence<'_> {
        self.presence(&self.header().signals.writer, Role::writes)
    }

    pub fn consumer(&self) -> Presence<'_> {
        self.presence(&self.header().signals.consumer, |role| {
            role == Role::Consumer
        })
    }

    fn presence(&self, post: &AtomicU64, fits: impl Fn(Role) -> bool) -> Presence<'_> {
        let Post { holders, seat } = Post::load(post);
        let seat = self.all_seats().get(seat as usize);
        let seat = seat.filter(|seat| holders != 0 && seat.role().is_some_and(&fits));
        Presence {
            seat,
            departed: holders - u32::from(seat.is_some()),
        }
    }

    /// The number up to which a ring's messages are of no use to the writer or to a new consumer.
    #[inline]
    pub fn consumed(&self) -> u64 {
        // Acquire: the consumer has finished reading those slots before they are written again.
        self.header()
            .cursor
            .load(Acquire)
            .max(self.header().floor.load(Relaxed))
    }
}

/// Who holds a role that only one end may have.
pub struct Presence<'a> {
    pub seat: Option<&'a Seat>,
    /// How many holders have closed or died.
    pub departed: u32,
}

/// One process's view of a channel.
pub struct Region {
    control: Control,
    pub store: Box<dyn Store>,
    /// Names the channel in errors.
    pub label: Arc<str>,
    pub process: Process,
    pipes: Box<[OnceLock<Pipe>]>,
}

impl Deref for Region {
    type Target = Control;

    #[inline(always)]
    fn deref(&self) -> &Control {
        &self.control
    }
}

impl Region {
    pub fn new(control: Control, store: Box<dyn Store>, label: Arc<str>) -> Arc<Self> {
        let pipes = (0..control.seats).map(|_| OnceLock::new()).collect();
        Arc::new(Self {
            control,
            store,
            label,
            process: Process::current(),
            pipes,
        })
    }

    pub fn pipe(&self, seat: usize) -> Result<&Pipe> {
        if let Some(pipe) = self.opened_pipe(seat) {
            return Ok(pipe);
        }
        let pipe = self.store.pipe(seat)?;
        Ok(self.pipes[seat].get_or_init(|| pipe))
    }

    pub fn opened_pipe(&self, seat: usize) -> Option<&Pipe> {
        self.pipes[seat].get()
    }

    #[inline]
    pub fn check_process(&self) -> Result<()> {
        if self.process.is_current() {
            Ok(())
        } else {
            Err(Error::Forked)
        }
    }

    pub fn peer_gone(&self) -> Error {
        Error::PeerGone {
            channel: self.label.clone(),
        }
    }

    pub fn corrupt(&self, cause: &str) -> Error {
        Error::Corrupt {
            channel: self.label.clone(),
            cause: cause.into(),
        }
    }

    /// Fails if no peer can come any more.
    pub fn check_named(&self) -> Result<()> {
        match self.header().removed.load(Relaxed) {
            0 => Ok(()),
            _ => Err(Error::Removed {
                channel: self.label.clone(),
            }),
        }
    }
}

/// A reference into a mapping that its holder keeps alive by other means.
pub struct Near<T>(NonNull<T>);

// SAFETY: it stands for a shared reference.
unsafe impl<T: Sync> Send for Near<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Near<T> {}

impl<T> Near<T> {
    /// # Safety
    ///
    /// `value` outlives every use of the result.
    pub unsafe fn new(value: &T) -> Self {
        Self(value.into())
    }
}

impl<T> Deref for Near<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: promised to `new`.
        unsafe { self.0.as_ref() }
    }
}
