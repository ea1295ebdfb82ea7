//! The reading ends: a consumer, a subscriber or an observer.

mod follow;
#[cfg(feature = "link")]
mod follower;
mod in_order;
mod latest;
mod overtaken;
#[cfg(feature = "link")]
mod relay;

use std::sync::Arc;
use std::sync::atomic::Ordering::*;
use std::time::Duration;

use roplat_schema::{Checker, Schema};

use self::overtaken::{Held, Scratch};
use super::bell::Bell;
use super::end::{self, End, Inside, Waitable};
use super::geometry::Shape;
use super::layout::{Kind, Role};
use super::lease::{Lease, Sample};
use super::run::{Run, Slots};
use super::seat::{Attachment, WORKING_PINS};
use crate::error::{Error, Result};
use crate::sys::fork::Process;
use crate::warnings::log;

/// A consumer, a subscriber or an observer. To receive, [`read`](Self::read), use the payload, and
/// [`finish`](Self::finish).
#[repr(align(128))] // Two ends that are made together must not share a cache line.
pub struct Reader {
    /// The number of the first message not yet taken.
    next: u64,
    slots: Slots,
    process: Process,
    /// Whether this is a consumer or a subscriber of values that lie in their slots and need no check.
    plain: bool,
    /// Whether the last read gave a message.
    reading: bool,

    /// The run that holds `next`, or `None` between runs.
    run: Option<Arc<Run>>,
    /// The id of the last run entered, and which writer made it.
    run_id: u64,
    run_writer: u32,
    /// The run's count of backed blocks when it was last mapped, and the highest such count.
    blocks_seen: u64,
    blocks_mapped: usize,
    /// Why the next run cannot be entered.
    fault: Option<Error>,

    /// The message in hand.
    held: Option<Held>,
    /// Not a box, whose every move would claim that `held` has no pointer into it.
    scratch: Vec<Scratch>,
    is_new: bool,
    skipped: u64,
    /// The number of the last message taken, or of the last one before this end's time.
    last: u64,
    missed: u64,
    invalid: u64,

    /// How many departures of writers a waiting call, and an event loop, have been told of.
    told: u32,
    announced: u32,
    /// `None` until some end of the channel has said what it carries.
    shape: Option<Shape>,
    schema: Option<Schema>,
    checker: Option<Checker>,
    bell: Bell,
    place: Attachment,
}

impl Reader {
    pub(crate) fn open(
        place: Attachment,
        shape: Option<Shape>,
        schema: Option<&Schema>,
    ) -> Result<Self> {
        let head = place.header.head.load(Relaxed);
        let mut reader = Self {
            next: place.start.saturating_add(1),
            slots: Slots::none(),
            process: place.process,
            plain: false,
            reading: false,
            run: None,
            run_id: 0,
            run_writer: 0,
            blocks_seen: 0,
            blocks_mapped: 0,
            fault: None,
            held: None,
            scratch: Scratch::for_role(place.role),
            is_new: false,
            skipped: 0,
            last: if place.role == Role::Subscriber {
                place.start.max(head.saturating_sub(1))
            } else {
                place.start
            },
            missed: 0,
            invalid: 0,
            told: place.departed,
            announced: place.departed,
            shape,
            schema: schema.cloned(),
            checker: schema.and_then(Schema::checker),
            bell: Bell::default(),
            place,
        };
        reader.enter_next_run();
        reader.fault.take().map_or(Ok(()), Err)?;
        reader.reserve_blocks()?;
        Ok(reader)
    }

    /// The next message, or for a subscriber the latest value. It never waits.
    ///
    /// The payload is valid and unchanged until the next call that takes `&mut self`. A consumer or an
    /// observer gets the same message again until it calls [`finish`](Self::finish).
    #[inline(always)]
    pub fn read(&mut self) -> Option<Sample> {
        match self.place.role {
            Role::Subscriber => self.read_latest(None),
            _ => self.read_next(),
        }
    }

    /// Moves a consumer or an observer past the message that the last read gave, if it gave one.
    #[inline(always)]
    pub fn finish(&mut self) {
        match self.place.role {
            Role::Consumer => self.finish_consumed(),
            Role::Observer => self.finish_observed(),
            _ => {}
        }
    }

    /// Lets this end have at least so many leases out, as [`Options::kept_views`](super::Options::kept_views)
    /// does from the start.
    pub fn keep_views(&mut self, count: usize) -> Result<()> {
        self.place.keep_views(count)?;
        self.reserve_blocks()
    }

    /// Changes how many past messages are kept for an observer, as
    /// [`Options::history`](super::Options::history) does from the start. A failure changes nothing.
    pub fn keep_history(&mut self, messages: usize) -> Result<()> {
        let options = super::Options {
            history: Some(messages),
            ..Default::default()
        };
        options.check()?;
        self.place.check_process()?;
        let history = &self.place.tenant.seat().history;
        let before = history.swap(messages as u32, Relaxed);
        let reserved = self.reserve_blocks();
        if reserved.is_err() {
            history.store(before, Relaxed);
        }
        self.place.header.signals.changes.fetch_add(1, Release);
        reserved
    }

    /// Pins the payload that the last read gave, so that it stays valid and unchanged.
    ///
    /// Gives `None` if the payload is small enough to lie in a slot, or all leases are out: copy it then.
    pub fn lease(&mut self) -> Option<Lease> {
        let held = self
            .held
            .as_ref()
            .filter(|_| self.reading && self.process.is_current())?;
        let first_pin = if self.place.role == Role::Consumer {
            0
        } else {
            WORKING_PINS
        };
        Lease::new(
            &self.place.tenant,
            first_pin,
            held.run.as_ref()?,
            held.block,
            held.sample.elements,
        )
    }

    /// Like [`read`](Self::read), but waits for a message or a new value. `None` is for ever.
    ///
    /// Each departure of a writer ends one wait with `PeerGone`, after that writer's messages.
    #[inline]
    pub fn read_within(&mut self, timeout: Option<Duration>) -> Result<Sample> {
        end::wait(self, timeout, Self::read_if_ready)
    }

    /// One look of [`read_within`](Self::read_within).
    #[inline]
    pub fn read_if_ready(&mut self) -> Result<Option<Sample>> {
        if !self.is_ready()? {
            return Ok(None);
        }
        Ok(self
            .read()
            .filter(|_| self.is_new || self.place.role != Role::Subscriber))
    }

    /// Waits as [`read_within`](Self::read_within) does, but takes nothing.
    pub fn wait(&mut self, timeout: Option<Duration>) -> Result<()> {
        end::wait(self, timeout, |this| Ok(this.is_ready()?.then_some(())))
    }

    /// One look of [`wait`](Self::wait).
    #[inline]
    pub fn is_ready(&mut self) -> Result<bool> {
        self.place.check_process()?;
        let (has_new, drained) = self.look();
        if drained > self.told {
            (self.told, self.announced) = (drained, self.announced.max(drained));
            return Err(self.place.peer_gone());
        }
        if !has_new {
            self.check_prospects()?;
        }
        Ok(has_new)
    }

    /// Fails if waiting is of no use.
    #[inline]
    fn check_prospects(&self) -> Result<()> {
        self.fault.clone().map_or(Ok(()), Err)?;
        match self.place.check_named() {
            Err(_) if self.place.writer().seat.is_some() => Ok(()),
            named => named,
        }
    }

    /// Whether there is a message, and how many departed writers have none left for this end.
    #[inline]
    fn look(&mut self) -> (bool, u32) {
        self.pass_departures();
        if !self.has_new() {
            // The writer may have sent one more and gone since, so the order matters.
            let departed = self.place.writer().departed;
            if !self.has_new() {
                return (false, departed);
            }
        }
        (true, self.run_writer.saturating_sub(1))
    }

    /// Once a writer's message has been taken, the writers before it are no news.
    #[inline]
    fn pass_departures(&mut self) {
        if self.run.as_ref().is_some_and(|run| self.next > run.first) {
            self.told = self.told.max(self.run_writer.saturating_sub(1));
            self.announced = self.announced.max(self.told);
        }
    }

    /// How many messages have been sent that this end has not taken.
    pub fn unread(&mut self) -> usize {
        match self.has_new() {
            true => {
                self.place
                    .header
                    .head
                    .load(Relaxed)
                    .saturating_sub(self.next) as usize
                    + 1
            }
            false => 0,
        }
    }

    /// How many of the channel's messages came before this end's time, and so are not for it.
    pub fn sent_before(&self) -> u64 {
        self.place.start
    }

    /// How many messages an observer was too slow for.
    pub fn missed(&self) -> u64 {
        self.missed
    }

    /// How many messages were skipped because their bytes were no valid value.
    pub fn invalid(&self) -> u64 {
        self.invalid
    }

    /// Whether a writer has the channel open.
    pub fn writer_alive(&self) -> bool {
        self.place.writer().seat.is_some()
    }

    /// Whether the end was inherited through `fork`, and so reads nothing.
    #[inline(always)]
    pub fn is_inherited(&self) -> bool {
        !self.process.is_current()
    }

    /// [`Role::Consumer`], [`Role::Subscriber`] or [`Role::Observer`].
    pub fn role(&self) -> Role {
        self.place.role
    }

    /// The kind of the channel. An observer that came first does not know it yet.
    pub fn kind(&self) -> Option<Kind> {
        self.place.kind()
    }

    /// What the channel carries. An end that was opened with no type, and came first, knows it by
    /// the time that it has a message.
    pub fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref()
    }

    /// Tells an end that was made for any Rust type that its type is a message.
    pub(crate) fn describe(&mut self, schema: impl FnOnce() -> Schema) {
        self.schema.get_or_insert_with(schema);
    }

    /// Whether a payload is a valid value. If not, it is counted and logged.
    fn admit(&mut self, sample: Sample) -> bool {
        // SAFETY: the callers pass a whole payload that does not change.
        let checked = self
            .checker
            .as_ref()
            .map(|checker| unsafe { checker.check(sample.data.as_ptr(), sample.elements) });
        match checked {
            Some(Err(cause)) => {
                self.reject(&cause);
                false
            }
            _ => true,
        }
    }

    #[cold]
    fn reject(&mut self, cause: &dyn std::fmt::Display) {
        self.invalid += 1;
        // A writer that sends one bad message tends to send a thousand a second.
        if self.invalid.is_power_of_two() {
            log!(
                warn,
                "skipped an invalid message on {} ({} so far): {cause}",
                self.place.label,
                self.invalid
            );
        }
    }

    #[inline(always)]
    fn rearm(&mut self) {
        if self.bell.watched {
            end::rearm(self);
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        if self.process.is_current() && self.place.role != Role::Consumer {
            let pins = &self.place.tenant.seat().pins[..WORKING_PINS];
            pins.iter().for_each(|pin| pin.store(0, Release));
        }
    }
}

impl Waitable for Reader {
    fn parts(&mut self) -> (&Attachment, &mut Bell) {
        (&self.place, &mut self.bell)
    }

    fn place(&self) -> &Attachment {
        &self.place
    }

    fn has_event(&mut self) -> bool {
        let (has_new, drained) = self.look();
        let departure = drained > self.announced;
        self.announced = self.announced.max(drained);
        let hopeless = !has_new && self.check_prospects().is_err();
        self.bell.announce_once(hopeless) || has_new || departure
    }

    fn peer(&mut self) -> (bool, u32) {
        let writer = self.place.writer();
        let (alive, departed) = (writer.seat.is_some(), writer.departed);
        // A ring is not over until it is drained. A latest value says nothing of its publisher.
        (
            alive || self.place.role != Role::Subscriber && self.has_new(),
            departed,
        )
    }
}

impl End for Reader {
    fn waitable(&mut self, _: Inside) -> &mut dyn Waitable {
        self
    }
}
