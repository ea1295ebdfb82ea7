//! The writing end of either kind of channel.

#[cfg(feature = "link")]
mod followers;
#[cfg(feature = "link")]
mod relay;
mod room;

use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::*;
use std::time::Duration;

use roplat_schema::{Checker, Schema};

use self::room::collect;
use super::bell::Bell;
use super::end::{self, End, Inside, Waitable};
use super::geometry::{Options, Shape};
use super::layout::{Kind, Post, Role};
use super::lease::Lease;
use super::plan::Plan;
use super::pool::Pool;
use super::region::Near;
use super::run::{self, Run, Slots};
use super::seat::Attachment;
use crate::error::{Error, Result};
use crate::sys::atomic::{AtomicU32, fence};
use crate::sys::fork::Process;
use crate::sys::{clock, cpu};

/// How far ahead a writer asks for the slots that it will write.
const PREFETCH: u64 = 8;
/// The smallest block of variable-size payloads.
const SMALLEST_BLOCK: usize = 256;

/// A producer or a publisher. To send, [`claim`](Self::claim) memory, fill it and [`commit`](Self::commit).
#[repr(align(128))] // Two ends that are made together must not share a cache line.
pub struct Writer {
    /// Messages below this number need no look at the readers.
    limit: u64,
    slots: Slots,
    kind: Kind,
    /// Whether subscribers may ask for the age of a value.
    is_timed: bool,
    /// What `limit` rests on: the count of changes, the consumer's life and the process.
    changes: u32,
    peer_life: Near<AtomicU32>,
    peer_life_seen: u32,
    process: Process,

    /// `None` if values lie in the slots.
    pool: Option<Pool>,
    claimed_elements: usize,
    /// When the last value was published.
    before: u64,
    /// How many of its newest messages the writer itself keeps: a ring's capacity.
    depth: usize,
    /// How many of them observers need.
    history: usize,
    /// When to try again to free old runs.
    collect_at: u64,
    run: Arc<Run>,

    shape: Shape,
    capacity: Option<usize>,
    schema: Option<Schema>,
    checker: Option<Checker>,
    /// Whether the readers take every message on trust, though foreign code may write it.
    trusted_by_readers: bool,
    bell: Bell,
    /// How many departures of consumers an event loop has been told of.
    announced: u32,
    place: Attachment,
}

impl Writer {
    pub(crate) fn open(
        place: Attachment,
        shape: Shape,
        schema: Option<&Schema>,
        options: &Options,
    ) -> Result<Self> {
        let block_size = match shape.element {
            0 if shape.is_inline() => 0,
            0 => shape.block_size(shape.head),
            _ => shape.block_size(shape.head + options.payload_bytes.max(SMALLEST_BLOCK)),
        };
        let signals = &place.header.signals;
        let changes = signals.changes.load(Acquire);
        let plan = Plan::new(&place, shape, options.capacity, block_size);
        run::seal(&place);
        let old_runs = collect(&place, plan.history);
        let number = Post::load(&signals.writer).holders;
        let (run, pool) = plan
            .build(&place, number)
            .inspect_err(|_| _ = collect(&place, plan.history))?;
        Ok(Self {
            limit: 0,
            slots: run.slots(),
            kind: place.role.kind().expect("a writer's role has a kind"),
            is_timed: place.role == Role::Publisher,
            changes,
            // SAFETY: `place` keeps the seats mapped.
            peer_life: unsafe { Near::new(&place.tenant.seat().life.word) },
            peer_life_seen: place.tenant.seat().life.word.load(Relaxed),
            process: place.process,
            pool,
            claimed_elements: 0,
            before: clock::now(),
            depth: plan.depth,
            history: plan.history,
            collect_at: if old_runs == 0 {
                u64::MAX
            } else {
                run.first + 1
            },
            run,
            shape,
            capacity: options.capacity,
            schema: schema.cloned(),
            checker: schema.and_then(Schema::checker),
            trusted_by_readers: false,
            bell: Bell::default(),
            announced: place.departed,
            place,
        })
    }

    /// Memory for the next message, or the reason why it cannot be sent now. It never waits.
    ///
    /// The memory holds old bytes, and is valid until the next call on this end. Without a
    /// [`commit`](Self::commit) nothing is sent. `elements` is zero for a fixed-size payload.
    #[inline(always)]
    pub fn claim(&mut self, elements: usize) -> Result<NonNull<u8>> {
        if elements == 0 && self.pool.is_none() && self.is_clear() {
            return Ok(self.begin_slot());
        }
        // Unwrapped and wrapped again, so that the result above need not pass through memory.
        let memory = self.claim_slowly(elements)?;
        Ok(memory)
    }

    #[inline(never)]
    fn claim_slowly(&mut self, elements: usize) -> Result<NonNull<u8>> {
        self.shape.size(elements)?;
        if !self.is_clear() {
            self.make_room().inspect_err(|_| self.rearm())?;
        }
        match self.pool {
            Some(_) => self.claim_block(elements),
            None => Ok(self.begin_slot()),
        }
    }

    /// Whether the next message needs no look at the readers.
    #[inline(always)]
    fn is_clear(&self) -> bool {
        self.next() < self.limit
            && self.place.header.signals.changes.load(Relaxed) == self.changes
            && self.peer_life.load(Relaxed) == self.peer_life_seen
            && self.process.is_current()
    }

    /// The number of the next message. A stream is as fast as its stores are few, so the writer
    /// keeps no count of its own.
    #[inline(always)]
    fn next(&self) -> u64 {
        self.place.header.head.load(Relaxed).wrapping_add(1)
    }

    /// Like [`claim`](Self::claim), but waits for a first consumer and for room. `None` is for ever.
    #[inline]
    pub fn claim_within(
        &mut self,
        elements: usize,
        timeout: Option<Duration>,
    ) -> Result<NonNull<u8>> {
        end::wait(self, timeout, |this| this.claim_if_ready(elements))
    }

    /// Like [`claim`](Self::claim), but gives `None` where waiting would help.
    #[inline]
    pub fn claim_if_ready(&mut self, elements: usize) -> Result<Option<NonNull<u8>>> {
        match self.claim(elements) {
            Err(Error::Full | Error::NotReady { .. }) => Ok(None),
            other => other.map(Some),
        }
    }

    /// Sends the claimed message. It fails only for an invalid message on an end that Rust handed over.
    ///
    /// # Safety
    ///
    /// The last call on this end was a successful claim, and nothing writes to its memory any more.
    #[inline(always)]
    pub unsafe fn commit(&mut self) -> Result<()> {
        self.place.check_process()?;
        if self.trusted_by_readers
            && let Some(checker) = &self.checker
        {
            // SAFETY: the claimed memory holds a payload of that many elements.
            unsafe { checker.check(self.claimed().as_ptr(), self.claimed_elements) }
                .map_err(|invalid| Error::invalid(format!("the message is invalid: {invalid}")))?;
        }
        // SAFETY: passed on from the caller.
        unsafe { self.commit_valid() };
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`commit`](Self::commit); also, the payload is valid and the process has not forked.
    #[inline(always)]
    pub(crate) unsafe fn commit_valid(&mut self) {
        if self.pool.is_some() {
            self.refer_to_block();
        }
        let ahead = PREFETCH
            + match self.is_timed {
                true => self.stamp_with_time(clock::now),
                false => self.stamp(),
            };
        if ahead < self.limit {
            cpu::prefetch_write(self.slots.address(ahead).as_ptr());
        }
        self.bell
            .notify(&self.place, &self.place.header.signals.data_alarm);
    }

    /// Completes the next message, and gives its number.
    #[inline(always)]
    fn stamp(&self) -> u64 {
        let message = self.next();
        let slot = self.slots.slot(message);
        // The head comes first, so that no death leaves a message beyond it.
        self.place.header.head.store(message, Release);
        // Release: a reader that sees the stamp sees the payload.
        slot.stamp.store(message, Release);
        message
    }

    #[inline(always)]
    fn stamp_with_time(&mut self, now: impl FnOnce() -> u64) -> u64 {
        self.slots
            .slot(self.next())
            .before
            .store(self.before, Relaxed);
        let message = self.stamp();
        // The clock is read while the value travels, and stored in another cache line.
        self.before = now();
        self.run.clock().nanos.store(self.before, Release);
        self.run.clock().message.store(message, Release);
        message
    }

    /// Makes the claimed memory a valid value, if its old bytes are not one.
    ///
    /// # Safety
    ///
    /// The last call on this end was a successful claim.
    #[inline]
    pub unsafe fn make_valid(&mut self) {
        let Some(checker) = &self.checker else { return };
        let (payload, elements) = (self.claimed().as_ptr(), self.claimed_elements);
        // SAFETY: the claimed memory has room for a payload of that many elements.
        unsafe { checker.make_valid(payload, elements) }
    }

    /// Lets this end have at least so many leases out, as [`Options::kept_views`] does from the start.
    pub fn keep_views(&mut self, count: usize) -> Result<()> {
        self.place.keep_views(count)
    }

    /// Turns the claimed memory into a lease, which may outlive the claim and this end.
    ///
    /// Gives `None`, and the claim stands, if values lie in slots or all leases are out.
    ///
    /// # Safety
    ///
    /// The last call on this end was a successful claim.
    pub unsafe fn lend(&mut self) -> Option<Lease> {
        let pool = self.pool.as_mut()?;
        let lease = Lease::new(
            &self.place.tenant,
            0,
            &self.run,
            pool.next()?,
            self.claimed_elements,
        )?;
        pool.lend();
        Some(lease)
    }

    /// Sends what was written through a lease of this end. It never waits.
    ///
    /// # Safety
    ///
    /// Nothing writes to the lease's memory any more.
    pub unsafe fn commit_lease(&mut self, lease: Lease) -> Result<()> {
        let sample = lease.sample();
        if !lease.is_of(&self.place.tenant) {
            return Err(Error::invalid("the loan belongs to another end"));
        }
        let claimed = self.claim(sample.elements)?;
        match &mut self.pool {
            Some(pool) if Arc::ptr_eq(&lease.run, &self.run) => pool.take_back(lease.block),
            // SAFETY: two blocks of different runs, each with room for this payload.
            _ => unsafe {
                claimed.copy_from_nonoverlapping(sample.data, self.shape.size(sample.elements)?)
            },
        }
        drop(lease);
        // SAFETY: the claimed block holds the payload.
        unsafe { self.commit() }
    }

    /// Waits until there is a consumer and room. It fails if a consumer leaves meanwhile.
    pub fn wait_ready(&mut self, timeout: Option<Duration>) -> Result<()> {
        let departed = self.departures();
        end::wait(self, timeout, |this| {
            Ok(this.is_ready(departed)?.then_some(()))
        })
    }

    /// How many consumers have closed or died.
    pub fn departures(&self) -> u32 {
        self.place.consumer().departed
    }

    /// One look of [`wait_ready`](Self::wait_ready), for a wait that began at so many departures.
    pub fn is_ready(&mut self, departures: u32) -> Result<bool> {
        match self.make_room() {
            Ok(()) => Ok(true),
            Err(Error::Full | Error::NotReady { .. }) => Ok(false),
            Err(Error::PeerGone { .. }) if self.departures() == departures => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// How many of this writer's messages no consumer has taken yet. Zero for a publisher.
    pub fn unread(&self) -> usize {
        match self.kind {
            Kind::Ring => (self.next() - 1).saturating_sub(self.place.consumed()) as usize,
            Kind::Latest => 0,
        }
    }

    /// Keeps what a departed consumer left unread from its successor, and says how many messages
    /// that was. It discards nothing while a consumer is there.
    pub fn discard_unread(&mut self) -> Result<usize> {
        self.place.check_process()?;
        let mut discarded = 0;
        self.place.store.exclusively(&mut || {
            if self.kind == Kind::Ring && self.place.consumer().seat.is_none() {
                discarded = self.unread();
                self.place.header.floor.store(self.next() - 1, Relaxed);
            }
        })?;
        Ok(discarded)
    }

    /// How many messages the ring holds. The default shrinks when variable payloads grow large.
    pub fn capacity(&self) -> usize {
        self.depth
    }

    /// How many subscribers, or consumers, are there. Observers do not count.
    pub fn readers(&self) -> usize {
        self.place
            .roles()
            .filter(|&role| role == self.kind.reader())
            .count()
    }

    /// [`Role::Producer`] or [`Role::Publisher`].
    pub fn role(&self) -> Role {
        self.place.role
    }

    /// What the channel carries. `None` only within a typed end of a type that is no message.
    pub fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref()
    }

    /// Tells an end that was made for any Rust type that its type is a message.
    pub(crate) fn describe(&mut self, schema: impl FnOnce() -> Schema) {
        if self.schema.is_none() {
            self.checker = self.schema.insert(schema()).checker();
            self.trusted_by_readers = true;
        }
    }

    #[inline(always)]
    pub(crate) fn is_inherited(&self) -> bool {
        !self.process.is_current()
    }

    fn rearm(&mut self) {
        if self.bell.watched {
            end::rearm(self);
        }
    }

    #[inline(always)]
    fn begin_slot(&self) -> NonNull<u8> {
        let content = self.slots.content(self.next());
        // Pairs with the fence in `Reader::is_intact`: whoever copies a new byte sees the last stamp.
        fence(Release);
        content
    }

    #[inline]
    fn claimed(&self) -> NonNull<u8> {
        match &self.pool {
            Some(pool) => self.run.block(pool.next().expect("a block was claimed")),
            None => self.slots.content(self.next()),
        }
    }

    fn claim_block(&mut self, elements: usize) -> Result<NonNull<u8>> {
        let (size, block_size) = (self.shape.size(elements)?, self.run.geometry.block_size);
        if size > block_size {
            // Growing by at least half bounds the number of runs.
            let grown =
                size.max((block_size + block_size / 2).min(self.shape.head + super::MAX_PAYLOAD));
            self.start_run(&self.plan(self.shape.block_size(grown)))?;
            self.make_room().inspect_err(|_| self.rearm())?;
        }
        self.claimed_elements = if self.shape.element == 0 { 0 } else { elements };
        let head = self.next() - 1;
        let pool = self.pool.as_mut().expect("the run has blocks");
        let block = match pool.next() {
            Some(block) => block,
            None => {
                let read = if self.kind == Kind::Ring {
                    self.place.consumed()
                } else {
                    head.saturating_sub(1)
                };
                let block = pool.replenish(read.min(head.saturating_sub(self.history as u64)))?;
                if self.kind == Kind::Latest && !self.is_timed {
                    self.take_lines();
                }
                block
            }
        };
        Ok(self.run.block(block))
    }

    /// Takes the cache lines of the next messages from a stream's readers, all at once. A message
    /// makes so many stores that its own would be fetched one by one, and a prefetch does not help.
    fn take_lines(&self) {
        let blocks = self.pool.iter().flat_map(Pool::upcoming);
        for (message, block) in (self.next()..).zip(blocks).skip(1).take(64) {
            let before = &self.slots.slot(message).before;
            before.store(before.load(Relaxed), Relaxed);
            let first = self.run.block(block).cast::<MaybeUninit<u8>>();
            // SAFETY: a free block is the writer's alone.
            unsafe { first.write_volatile(first.read()) };
        }
    }

    #[inline(never)]
    fn refer_to_block(&mut self) {
        self.begin_slot();
        let message = self.next();
        let block = self
            .pool
            .as_mut()
            .expect("the run has blocks")
            .publish(message);
        // SAFETY: the run has blocks.
        let reference = unsafe { self.slots.block_ref(message) };
        reference.index.store(block.into(), Relaxed);
        reference
            .elements
            .store(self.claimed_elements as u64, Relaxed);
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if self.is_inherited() {
            return;
        }
        let unread = self.place.header.cursor.load(Acquire) + 1..self.next();
        match (&self.pool, self.kind) {
            (Some(pool), _) => self.place.store.inherit(&mut pool.values()),
            (None, Kind::Ring) => self
                .place
                .store
                .inherit(&mut unread.map(|n| (n, self.slots.content(n)))),
            (None, Kind::Latest) => {}
        }
    }
}

impl Waitable for Writer {
    fn parts(&mut self) -> (&Attachment, &mut Bell) {
        (&self.place, &mut self.bell)
    }

    fn place(&self) -> &Attachment {
        &self.place
    }

    fn has_event(&mut self) -> bool {
        let departures = self.departures();
        let room = self.make_room();
        let departure = std::mem::replace(&mut self.announced, departures) != departures;
        let hopeless = matches!(room, Err(Error::Removed { .. }));
        self.bell.announce_once(hopeless) || departure || room.is_ok()
    }

    fn peer(&mut self) -> (bool, u32) {
        let consumer = self.place.consumer();
        (
            if self.kind == Kind::Ring {
                consumer.seat.is_some()
            } else {
                self.readers() > 0
            },
            consumer.departed,
        )
    }
}

impl End for Writer {
    fn waitable(&mut self, _: Inside) -> &mut dyn Waitable {
        self
    }
}
