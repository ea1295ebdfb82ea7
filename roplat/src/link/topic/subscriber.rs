//! The receiving end of a topic.

use std::future::poll_fn;
use std::os::fd::BorrowedFd;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::*;
use std::task::Poll;
use std::time::Duration;

use roplat_schema::{MessageType, ParseError};

use super::feed::{Feed, Start};
use super::intake::Intake;
use super::ledger::{Ledger, Statistics};
use super::queue::Arrival;
use super::sample::Wish;
use super::{SampleInfo, Topic};
use crate::comm::future::Interest;
use crate::comm::raw::vigil::fall_back;
use crate::error::{Error, Result};
use crate::link::alarm::Alarm;
use crate::link::context::Close;
use crate::link::owner::Listing;
use crate::link::{DiagnosticKind, Owner, Role};
use crate::transport::network::Declaration;
use crate::transport::{Change, Deadline, Door, Inbox};

/// Receives the bytes of the topics that match a pattern.
///
/// Its calls take a function that reads a message where it lies. If that fails, the message is
/// counted and reported as one that does not parse, and the next one is tried.
pub struct Subscriber {
    inbox: Inbox<Feed>,
    intake: Arc<Intake>,
    /// The last message from another host, which goes back to the intake with the next.
    spent: Option<Box<Arrival>>,
    /// Whether other hosts go first at the next message.
    is_remote_turn: bool,
    /// Whether the last message came from another host, and how many have come since the last wait.
    was_remote: bool,
    streak: usize,
    pub(super) ledger: Arc<Ledger>,
    pub(super) latch: Arc<Latch>,
    /// The longest silence, and when the present one becomes too long.
    deadline: Option<(Duration, Deadline)>,
    _declarations: [Declaration; 2],
    pub(super) listing: Listing,
}

pub struct Latch {
    is_closed: AtomicBool,
    is_interrupted: AtomicBool,
    door: Arc<Door<Feed>>,
}

impl Close for Latch {
    fn close(&self) {
        self.is_closed.store(true, Release);
        self.door.knock();
    }
}

/// Ends a subscriber's waits from any thread.
#[derive(Clone)]
pub struct Closer(Arc<Latch>);

impl Closer {
    /// From now on the subscriber gives no message, and its waits fail with [`Error::Closed`].
    pub fn close(&self) {
        self.0.close();
    }

    /// From now on a call that would wait fails with [`Error::Interrupted`]. Messages are still given.
    pub fn interrupt(&self) {
        self.0.is_interrupted.store(true, Release);
        self.0.door.knock();
    }
}

impl Subscriber {
    pub(crate) fn open(owner: &Arc<Owner>, topic: &Topic, message: &MessageType) -> Result<Self> {
        let (context, terms) = (&owner.context, topic.terms()?);
        let announcement = owner.describe(
            Role::Subscriber,
            context.scope.pattern(&topic.name)?,
            &[message],
            terms,
        )?;
        let inbox = Inbox::new()?;
        let latch = Arc::new(Latch {
            is_closed: false.into(),
            is_interrupted: false.into(),
            door: Arc::clone(inbox.door()),
        });
        context.close_with(&latch)?;
        let ledger = Ledger::new(
            context.scope.name(&announcement.key),
            &message.name,
            &owner.reporter,
        );
        owner.keep(&ledger);
        let wish = Wish {
            message: announcement.types[0].brief(),
            terms: announcement.terms,
        };
        let intake = Intake::new(context, wish.clone(), inbox.door(), &ledger);

        let (channels, scope, tag) = (
            context.channels.clone(),
            context.scope.clone(),
            announcement.id,
        );
        let (door, reporter) = (Arc::clone(inbox.door()), Arc::clone(&owner.reporter));
        let listing = owner.list(&announcement, move |change| {
            let Change::Came { endpoint, before } = change else {
                return;
            };
            let origin = wish.meet(
                scope.name(&endpoint.key),
                endpoint.id,
                &endpoint.node,
                &endpoint.types,
                endpoint.terms,
            );
            let start = match before {
                false => Start::First,
                true if endpoint.terms.latched => Start::Latched,
                true => Start::Next,
            };
            match Feed::open(&channels, Arc::clone(&origin), start) {
                Ok((inlet, feed)) => door.admit(inlet, feed, |inlet, feed| feed.follow(inlet, tag)),
                Err(error) => reporter.report(DiagnosticKind::MessagesLost, &origin.topic, || {
                    format!("cannot join the publisher of node {}: {error}", origin.node)
                }),
            }
        })?;
        Ok(Self {
            _declarations: intake.declare(&announcement.key),
            deadline: topic
                .deadline
                .map(|longest| (longest, Deadline::after(longest))),
            is_remote_turn: false,
            was_remote: false,
            streak: 0,
            inbox,
            intake,
            spent: None,
            ledger,
            latch,
            listing,
        })
    }

    /// The topic or the pattern.
    pub fn name(&self) -> &str {
        &self.ledger.name
    }

    /// What has become of its messages so far.
    pub fn statistics(&self) -> Statistics {
        self.ledger.statistics()
    }

    /// A handle with which another thread ends this subscriber's waits.
    pub fn closer(&self) -> Closer {
        Closer(Arc::clone(&self.latch))
    }

    /// Reads the next message, if there is one. It never waits.
    #[inline]
    pub fn try_recv<R>(
        &mut self,
        mut read: impl FnMut(&[u8], &SampleInfo) -> Result<R, ParseError>,
    ) -> Result<Option<R>> {
        loop {
            self.check_open()?;
            let Some(outcome) = self.next(&mut read) else {
                self.check_deadline();
                return Ok(None);
            };
            if outcome.is_none() {
                self.check_deadline();
                continue;
            }
            if let Some((longest, due)) = &mut self.deadline {
                *due = Deadline::after(*longest);
            }
            return Ok(outcome);
        }
    }

    /// Waits for a message and reads it. A timeout of `None` is for ever.
    #[inline]
    pub fn recv<R>(
        &mut self,
        timeout: impl Into<Option<Duration>>,
        mut read: impl FnMut(&[u8], &SampleInfo) -> Result<R, ParseError>,
    ) -> Result<R> {
        let deadline = Deadline::after(timeout);
        loop {
            match self.try_recv(&mut read)? {
                Some(value) => return Ok(value),
                None => self.sleep(deadline)?,
            }
        }
    }

    /// [`recv`](Self::recv) for any executor. Dropping the future loses no message.
    pub async fn recv_async<R>(
        &mut self,
        mut read: impl FnMut(&[u8], &SampleInfo) -> Result<R, ParseError>,
    ) -> Result<R> {
        let (mut interest, mut alarm) = (Interest::default(), Alarm::default());
        poll_fn(|context| {
            loop {
                if let Some(value) = self.try_recv(&mut read)? {
                    return Poll::Ready(Ok(value));
                }
                if let Some(descriptor) = self.arm()? {
                    interest.register(descriptor, context)?;
                    alarm.set(self.silence_due(), context)?;
                    return Poll::Pending;
                }
            }
        })
        .await
    }

    /// Prepares one sleep in an event loop, after [`try_recv`](Self::try_recv) has given nothing.
    ///
    /// The descriptor is always the same one, and turns readable when there may be a message. `None`
    /// means that there may be one already.
    pub fn arm(&mut self) -> Result<Option<BorrowedFd<'_>>> {
        self.check_open()?;
        self.check_interrupt()?;
        match self.intake.len() {
            0 => self.inbox.arm(),
            _ => Ok(None),
        }
    }

    /// How many messages wait. Some may yet be dropped for their age or their type.
    pub fn backlog(&mut self) -> usize {
        if self.check_open().is_err() {
            return 0;
        }
        let local = self
            .inbox
            .sources()
            .iter_mut()
            .map(|source| source.state.backlog(&mut source.inlet));
        let backlog = local.sum::<usize>() + self.intake.len();
        if backlog == 0 {
            self.inbox.drop_finished();
            self.check_deadline();
        }
        backlog
    }

    /// Waits until the [`backlog`](Self::backlog) is not empty.
    pub fn wait(&mut self, timeout: impl Into<Option<Duration>>) -> Result<()> {
        let deadline = Deadline::after(timeout);
        while self.backlog() == 0 {
            self.check_open()?;
            self.sleep(deadline)?;
        }
        Ok(())
    }

    fn sleep(&mut self, deadline: Deadline) -> Result<()> {
        self.check_interrupt()?;
        if deadline.has_passed() {
            return Err(Error::Timeout);
        }
        fall_back(std::mem::take(&mut self.streak));
        self.inbox
            .wait(deadline.min(self.silence_due()), self.was_remote)
    }

    fn check_interrupt(&self) -> Result<()> {
        if self.latch.is_interrupted.load(Acquire) {
            Err(Error::Interrupted)
        } else {
            Ok(())
        }
    }

    #[inline]
    fn check_open(&self) -> Result<()> {
        match self.listing.owner.context.is_inherited() {
            true => Err(Error::Forked),
            false if self.latch.is_closed.load(Acquire) => Err(Error::Closed),
            false => Ok(()),
        }
    }

    /// Takes one message, if there is one, and gives what `read` made of it unless it was dropped.
    #[inline]
    fn next<R>(
        &mut self,
        read: &mut impl FnMut(&[u8], &SampleInfo) -> Result<R, ParseError>,
    ) -> Option<Option<R>> {
        let (ledger, has_remote) = (&*self.ledger, self.intake.len() != 0);
        self.is_remote_turn = has_remote && !self.is_remote_turn;
        if !self.is_remote_turn
            && let Some(source) = self.inbox.next()
        {
            let outcome = source.state.next(&mut source.inlet, |payload, info, lost| {
                if lost != 0 {
                    ledger.lose(lost, &info.origin);
                }
                ledger.deliver(payload, info, read)
            });
            source.state.report(&mut source.inlet);
            (self.was_remote, self.streak) = (false, self.streak + 1);
            return Some(outcome.flatten());
        }
        let arrival = has_remote.then(|| self.intake.pop(self.spent.take()))??;
        (self.was_remote, self.streak) = (true, self.streak + 1);
        let outcome = ledger.deliver(&arrival.payload, &arrival.info, read);
        self.spent = arrival.is_reusable().then_some(arrival);
        Some(outcome)
    }

    fn silence_due(&self) -> Deadline {
        self.deadline.map_or(Deadline::NEVER, |(_, due)| due)
    }

    #[inline]
    fn check_deadline(&mut self) {
        if let Some((longest, due)) = &mut self.deadline
            && due.has_passed()
        {
            *due = Deadline::NEVER;
            self.ledger.miss_deadline(*longest);
        }
    }
}
