//! The sending end of a topic.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use roplat_schema::MessageType;

use super::forward::{self, Forwarder};
use super::pace::{Complaint, Delivery, Pacer};
use super::{PATIENCE, Topic};
use crate::comm::raw::{Lease, Writer};
use crate::error::{Error, Result};
use crate::link::owner::Listing;
use crate::link::{DiagnosticKind, Owner, Role};
use crate::sys::biased::BiasedMutex;
use crate::sys::clock;
use crate::transport::wire::PROBE_IDS;
use crate::transport::{Deadline, Outlet, check_size};

/// How long a new publisher waits for the subscribers that are there already. One needs a
/// millisecond to join, unless its process has been stopped.
const JOIN_PATIENCE: Duration = Duration::from_secs(1);

/// The same for a probe, which may well have been stopped in its terminal.
const PROBE_PATIENCE: Duration = Duration::from_millis(250);

/// Sends bytes on a topic. Threads may share it.
pub struct Publisher {
    pen: BiasedMutex<Pen>,
    forwarder: Forwarder,
    listing: Listing,
    name: String,
    key: String,
}

struct Pen {
    outlet: Outlet,
    pacer: Pacer,
    /// Of the message that has been claimed.
    delivery: Delivery,
}

impl Publisher {
    /// Opens it. Only after [`settle`](Self::settle) do the present subscribers get every message.
    pub(crate) fn open(owner: &Arc<Owner>, topic: &Topic, message: &MessageType) -> Result<Self> {
        let (scope, terms) = (&owner.context.scope, topic.terms()?);
        let announcement =
            owner.describe(Role::Publisher, scope.key(&topic.name)?, &[message], terms)?;
        let (name, outlet) = (
            scope.name(&announcement.key),
            owner.context.channels.outlet(announcement.id)?,
        );
        Ok(Self {
            pen: BiasedMutex::new(Pen {
                outlet,
                pacer: Pacer::new(),
                delivery: Delivery::default(),
            }),
            forwarder: Forwarder::new(
                owner,
                &announcement,
                message.scrubber(),
                &name,
                topic.priority,
            )?,
            listing: owner.list(&announcement, |_| {})?,
            name,
            key: announcement.key,
        })
    }

    /// Waits until the subscribers that were there before these publishers of one node follow them.
    pub(crate) fn settle(publishers: &[&Self]) {
        let deadline = Deadline::after(JOIN_PATIENCE);
        publishers
            .first()
            .inspect(|first| first.listing.owner.context.network.settle(deadline));
        let for_probes = deadline.min(Deadline::after(PROBE_PATIENCE));
        publishers
            .iter()
            .for_each(|publisher| publisher.await_followers(deadline, for_probes));
    }

    fn await_followers(&self, deadline: Deadline, for_probes: Deadline) {
        let outlet = &mut self.pen.lock().outlet;
        let follows = |writer: &Writer, id| writer.followers().any(|follower| follower.tag == id);
        for id in self.listing.posting.watchers() {
            // A subscriber that closes instead of joining wakes nobody.
            while !outlet
                .wait_for_followers(deadline.left().min(Duration::from_millis(5)), |writer| {
                    follows(writer, id)
                })
                && self.listing.posting.watchers().any(|other| other == id)
            {
                if id < PROBE_IDS && for_probes.has_passed() {
                    break;
                } else if deadline.has_passed() {
                    self.complain(id, || {
                        "has not joined, and may miss the first messages".into()
                    });
                    break;
                }
            }
        }
    }

    /// The topic.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Sends a message. It waits up to 100 ms for a reliable subscriber that is full.
    pub fn publish(&self, payload: &[u8]) -> Result<Delivery> {
        self.publish_with(payload.len(), true, |bytes| bytes.copy_from_slice(payload))
    }

    /// Sends `len` bytes that `fill` writes in place. Unless `may_wait`, a full subscriber is passed over at once.
    #[inline]
    pub fn publish_with(
        &self,
        len: usize,
        may_wait: bool,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<Delivery> {
        self.listing.owner.context.check_open()?;
        let pen = &mut *self.pen.lock();
        fill(self.claim_with(pen, len, may_wait)?);
        pen.commit()
    }

    /// Memory for the next message, aligned to 64 bytes and with old bytes in it. It waits as
    /// [`publish`](Self::publish) does. Nothing is sent without a [`commit`](Self::commit).
    pub fn claim(&mut self, len: usize) -> Result<&mut [u8]> {
        self.listing.owner.context.check_open()?;
        self.claim_with(&mut self.pen.lock(), len, true)?;
        Ok(self.claimed())
    }

    /// The memory of the last claim. It is empty once anything has been sent.
    #[inline]
    pub fn claimed(&mut self) -> &mut [u8] {
        self.pen.get_mut().outlet.claimed()
    }

    /// Sends what has been claimed.
    pub fn commit(&mut self) -> Result<Delivery> {
        self.listing.owner.context.check_open()?;
        self.pen.lock().commit()
    }

    /// Like a [`claim`](Self::claim), for a language whose views may outlive it: the `len` bytes
    /// at the lease's start stay untouched while it lives. `None` if two leases are out.
    pub fn lend(&self, len: usize) -> Result<Option<Lease>> {
        self.listing.owner.context.check_open()?;
        self.pen.lock().outlet.lend(len)
    }

    /// Sends what has been written through a lease. It waits as [`publish`](Self::publish) does.
    ///
    /// # Safety
    ///
    /// The lease is from [`lend`](Self::lend), and nothing writes to its memory any more.
    pub unsafe fn commit_lease(&self, lease: Lease) -> Result<Delivery> {
        self.listing.owner.context.check_open()?;
        let pen = &mut *self.pen.lock();
        self.claim_with(pen, 0, true)?;
        // SAFETY: the caller's promise.
        unsafe { pen.outlet.commit_lease(lease, clock::now()) }.map(|()| pen.delivery)
    }

    /// How many subscribers get the next message. All other hosts together count as one.
    pub fn subscribers(&self) -> usize {
        if self.listing.owner.context.check_open().is_err() {
            return 0;
        }
        let counts_probes = self.listing.owner.context.is_guest;
        let local = self
            .pen
            .lock()
            .outlet
            .writer()
            .followers()
            .filter(|follower| follower.tag != forward::TAG)
            .filter(|follower| follower.tag >= PROBE_IDS || counts_probes)
            .count();
        local + usize::from(self.forwarder.is_matched())
    }

    /// Waits until there are at least `count` [`subscribers`](Self::subscribers). `None` is for ever.
    pub fn wait_for_subscribers(
        &self,
        count: usize,
        timeout: impl Into<Option<Duration>>,
    ) -> Result<()> {
        let (deadline, mut pause) = (Deadline::after(timeout), Duration::from_micros(100));
        while self.subscribers() < count {
            self.listing.owner.context.check_open()?;
            if deadline.has_passed() {
                return Err(Error::Timeout);
            }
            // The kernel's wait would keep other threads from publishing.
            thread::sleep(pause.min(deadline.left()));
            pause = (pause * 2).min(Duration::from_millis(10));
        }
        Ok(())
    }

    #[inline]
    fn claim_with<'a>(&self, pen: &'a mut Pen, len: usize, may_wait: bool) -> Result<&'a mut [u8]> {
        check_size(len)?;
        let patience = if may_wait { PATIENCE } else { Duration::ZERO };
        pen.delivery = pen
            .pacer
            .make_room(&mut pen.outlet, patience, |tag, complaint| {
                self.complain(tag, || match complaint {
                    Complaint::Slow(waited) => {
                        format!("has held the publisher up for {waited:.0?} within a second")
                    }
                    Complaint::PassedOver => {
                        "is full, and is passed over until it has caught up".into()
                    }
                });
            });
        pen.outlet.claim(len)
    }

    #[cold]
    fn complain(&self, tag: u64, what: impl FnOnce() -> String) {
        let owner = &self.listing.owner;
        owner
            .reporter
            .report(DiagnosticKind::SlowSubscriber, &self.name, || {
                let subscribers = owner
                    .context
                    .board
                    .find(Role::Subscriber, &self.key)
                    .unwrap_or_default();
                match subscribers.iter().find(|subscriber| subscriber.id == tag) {
                    Some(subscriber) => {
                        format!("the subscriber of node {} {}", subscriber.node, what())
                    }
                    None if tag == forward::TAG => format!("the network {}", what()),
                    None => format!("a subscriber {}", what()),
                }
            });
    }
}

impl Pen {
    #[inline]
    fn commit(&mut self) -> Result<Delivery> {
        self.outlet.commit(clock::now()).map(|()| self.delivery)
    }
}
