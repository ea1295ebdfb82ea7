//! Taking in a subscriber's messages from other hosts: who sent each, when, and what is missing.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::*;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use prost::Message;

use super::PATIENCE;
use super::feed::Feed;
use super::forward::latched_key;
use super::ledger::Ledger;
use super::queue::{Arrival, Queue};
use super::sample::{Origin, SampleInfo, Wish};
use super::sender_clock::SenderClock;
use crate::link::Priority;
use crate::link::context::Core;
use crate::link::name::Scope;
use crate::sys::clock;
use crate::transport::network::{Answer, Declaration, Packet};
use crate::transport::wire::{Envelope, Serial, Stamp, Terms};
use crate::transport::{Deadline, Door, Network, lock};

/// Beyond this many publishers, the one that has been silent longest is forgotten.
const SENDERS: usize = 4096;
/// How long a latched message or a sender's time may take to come.
const ASK_PATIENCE: Duration = Duration::from_secs(10);

pub struct Intake {
    state: Mutex<State>,
    has_room: Condvar,
    len: AtomicUsize,
    door: Arc<Door<Feed>>,
    ledger: Arc<Ledger>,
    wish: Wish,
    scope: Scope,
    host: u64,
    network: Network,
    this: Weak<Self>,
}

struct State {
    queue: Queue,
    /// The queue stayed full for too long, so the network does not wait until it has been drained.
    is_passed_over: bool,
    senders: BTreeMap<u64, Sender>,
    /// A publisher that is younger than this has sent nothing that was not for this subscriber.
    since: u64,
    /// The key on which a stock zenoh program has sent last, and its origin.
    unnamed: Option<(String, Arc<Origin>)>,
}

struct Sender {
    origin: Arc<Origin>,
    context: u64,
    sequence: u64,
    /// When its last stamp came, and how far its wall clock was ahead of its monotonic one.
    heard: u64,
    to_unix: u64,
    clock: SenderClock,
    /// Messages with a lifespan, still in the sender's time, while its clock is not known.
    held: Queue,
}

impl Intake {
    pub fn new(
        context: &Core,
        wish: Wish,
        door: &Arc<Door<Feed>>,
        ledger: &Arc<Ledger>,
    ) -> Arc<Self> {
        let state = State {
            queue: Queue::new(wish.terms.keep_last as usize),
            is_passed_over: false,
            senders: BTreeMap::new(),
            since: clock::now(),
            unnamed: None,
        };
        Arc::new_cyclic(|this| Self {
            state: Mutex::new(state),
            has_room: Condvar::new(),
            len: 0.into(),
            door: Arc::clone(door),
            ledger: Arc::clone(ledger),
            wish,
            scope: context.scope.clone(),
            host: context.host,
            network: context.network.clone(),
            this: this.clone(),
        })
    }

    /// Subscribes, and asks each latched publisher that is or comes within reach for its message.
    pub fn declare(&self, pattern: &str) -> [Declaration; 2] {
        // Undeclaring takes its time, and must not keep a dropped subscriber's door.
        let (live, latched) = (self.this.clone(), self.this.clone());
        let on_packet =
            move |packet: Packet<'_>| live.upgrade().map_or((), |intake| intake.accept(packet));
        let on_token = move |key: &str, alive| {
            latched
                .upgrade()
                .filter(|_| alive)
                .map_or((), |intake| intake.fetch(key))
        };
        [
            self.network.subscribe(pattern.into(), on_packet),
            self.network
                .watch_tokens(latched_key(pattern, "*"), on_token),
        ]
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len.load(Acquire)
    }

    /// The oldest message, for one that has been read.
    pub fn pop(&self, spent: Option<Box<Arrival>>) -> Option<Box<Arrival>> {
        let mut state = lock(&self.state);
        let was_full = state.queue.is_full();
        let arrival = state.queue.remove(0);
        spent.into_iter().for_each(|spent| state.queue.reuse(spent));
        state.is_passed_over &= !state.queue.has_caught_up();
        self.len.store(state.queue.len(), Release);
        drop(state);
        if was_full {
            self.has_room.notify_all();
        }
        arrival
    }

    fn ask(
        &self,
        key: String,
        priority: Priority,
        hear: impl Fn(&Self, Answer<'_>) + Send + Sync + 'static,
    ) {
        let this = self.this.clone();
        let hear =
            move |answer: Answer<'_>| this.upgrade().map_or((), |intake| hear(&intake, answer));
        self.network.ask(
            key,
            Default::default(),
            priority,
            Deadline::after(ASK_PATIENCE),
            hear,
        );
    }

    fn fetch(&self, token: &str) {
        self.ask(token.into(), Priority::Normal, |intake, answer| {
            if let Answer::Reply(packet) = answer {
                intake.accept(Packet {
                    key: packet.key.split("/@").next().unwrap_or_default(),
                    ..packet
                });
            }
        });
    }

    fn accept(&self, packet: Packet<'_>) {
        let mut state = lock(&self.state);
        let serial = match Stamp::detach(&packet.attachment) {
            Some((stamp, _)) if stamp.host == self.host => return,
            Some((stamp, envelope)) => self.greet(&mut state, packet.key, stamp, envelope),
            None => Serial::decode(&packet.attachment),
        };
        let state = match serial {
            Some(serial) => self.accept_numbered(state, packet.payload, serial),
            None => self.accept_unnamed(state, packet),
        };
        self.announce(state);
    }

    /// Lets the subscriber see what has been queued.
    #[inline]
    fn announce(&self, state: MutexGuard<'_, State>) {
        // A subscriber sleeps only when it has seen an empty queue.
        let is_first = self.len.load(Relaxed) == 0 && state.queue.len() != 0;
        self.len.store(state.queue.len(), Release);
        drop(state);
        if is_first {
            self.door.knock();
        }
    }

    /// Notes a stamp. The envelope is read only if its sender is new.
    fn greet(&self, state: &mut State, key: &str, stamp: Stamp, envelope: &[u8]) -> Option<Serial> {
        let (serial, now) = (stamp.serial, clock::now());
        if !state.senders.contains_key(&serial.endpoint) {
            let envelope = Envelope::decode(envelope).ok()?;
            let sender = self.introduce(key, serial, envelope, now.saturating_sub(state.since));
            if state.senders.len() >= SENDERS {
                let (&stalest, _) = (state.senders.iter()).min_by_key(|(_, other)| other.heard)?;
                state.senders.remove(&stalest);
                state.since = now;
            }
            state.senders.insert(serial.endpoint, sender);
        }
        let sender = state.senders.get_mut(&serial.endpoint)?;
        sender.heard = now;
        sender.to_unix = stamp.unix_nanos.wrapping_sub(serial.monotonic_nanos);
        Some(serial)
    }

    fn introduce(&self, key: &str, first: Serial, envelope: Envelope, own_age: u64) -> Sender {
        // A latched message may have been sent long before it was asked for.
        let is_younger = !envelope.terms.latched && envelope.age_nanos < own_age;
        Sender {
            origin: self.wish.meet(
                self.scope.name(key),
                first.endpoint,
                &envelope.node,
                &envelope.types,
                envelope.terms,
            ),
            context: envelope.context,
            sequence: if is_younger {
                0
            } else {
                first.sequence.saturating_sub(1)
            },
            heard: 0,
            to_unix: 0,
            clock: SenderClock::default(),
            held: Queue::default(),
        }
    }

    /// Holding up the receiving thread is what slows the sender down.
    #[cold]
    fn await_room<'a>(&self, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        let must_wait = |state: &mut State| state.queue.is_full() && !state.is_passed_over;
        let waited = self.has_room.wait_timeout_while(state, PATIENCE, must_wait);
        let (mut state, outcome) = waited.unwrap_or_else(PoisonError::into_inner);
        state.is_passed_over |= outcome.timed_out();
        state
    }

    fn accept_unnamed<'a>(
        &self,
        mut state: MutexGuard<'a, State>,
        packet: Packet<'_>,
    ) -> MutexGuard<'a, State> {
        let arrived = clock::now();
        if self.wish.terms.keep_last == 0 && state.queue.is_full() {
            state = self.await_room(state);
        }
        let State { queue, unnamed, .. } = &mut *state;
        unnamed.take_if(|(key, _)| key != packet.key);
        let (_, origin) = unnamed.get_or_insert_with(|| {
            let topic = self.scope.name(packet.key);
            (
                packet.key.into(),
                self.wish.meet(topic, 0, "", &[], Terms::default()),
            )
        });
        let mut arrival = queue.prepare(packet.payload, origin);
        let info = &mut arrival.info;
        (info.sequence, info.published, info.unix_nanos) = (0, arrived, 0);
        queue.push(arrival, &self.ledger);
        state
    }

    #[inline]
    fn accept_numbered<'a>(
        &self,
        mut state: MutexGuard<'a, State>,
        payload: Cow<'_, [u8]>,
        serial: Serial,
    ) -> MutexGuard<'a, State> {
        let is_reliable = |sender: &Sender| sender.origin.terms.keep_last == 0;
        if state.queue.is_full() && state.senders.get(&serial.endpoint).is_some_and(is_reliable) {
            state = self.await_room(state);
        }
        let State { queue, senders, .. } = &mut *state;
        // Its stamp was from this host, or came before this subscriber was there.
        let Some(sender) = senders.get_mut(&serial.endpoint) else {
            return state;
        };
        // A latched message may come both by itself and as an answer.
        match serial.sequence.saturating_sub(sender.sequence) {
            0 => return state,
            1 => {}
            step => self.ledger.lose(step - 1, &sender.origin),
        }
        sender.sequence = serial.sequence;
        let mut arrival = queue.prepare(payload, &sender.origin);
        let info = &mut arrival.info;
        (info.sequence, info.published) = (serial.sequence, sender.heard);
        info.unix_nanos = serial.monotonic_nanos.wrapping_add(sender.to_unix);
        if info.origin.terms.lifespan_nanos == 0 || self.date(sender, info, serial) {
            queue.push(arrival, &self.ledger);
        } else {
            sender.held.push(arrival, &self.ledger);
        }
        state
    }

    /// Gives a message its time on this host's clock, or else on the sender's, and says if it could.
    fn date(&self, sender: &mut Sender, info: &mut SampleInfo, serial: Serial) -> bool {
        let now = clock::now();
        let earliest =
            (sender.clock.earliest(serial.monotonic_nanos, now)).filter(|_| sender.held.len() == 0);
        info.published = earliest.unwrap_or(serial.monotonic_nanos);
        if (sender.clock).should_ask(now, earliest.is_some() && info.has_expired()) {
            let hear = move |intake: &Self, answer: Answer<'_>| match answer {
                Answer::Reply(reply) => {
                    let time = (reply.payload.first_chunk()).map(|&time| u64::from_le_bytes(time));
                    time.inspect(|_| intake.hear_time(serial.endpoint, time));
                }
                Answer::End => intake.hear_time(serial.endpoint, None),
                Answer::Refusal(_) | Answer::TimedOut => {}
            };
            self.ask(self.scope.clock(sender.context), Priority::High, hear);
        }
        earliest.is_some()
    }

    /// Passes on what was held for the sender's clock. Without an answer its age is unknown, so it expires.
    fn hear_time(&self, endpoint: u64, time: Option<u64>) {
        let (mut state, now) = (lock(&self.state), clock::now());
        let State { queue, senders, .. } = &mut *state;
        let Some(sender) = senders.get_mut(&endpoint) else {
            return;
        };
        sender.clock.hear(time, now);
        while let Some(mut arrival) = sender.held.remove(0) {
            let published = &mut arrival.info.published;
            *published = sender.clock.earliest(*published, now).unwrap_or(0);
            queue.push(arrival, &self.ledger);
        }
        self.announce(state);
    }
}
