//! A subscriber's queue of messages from other hosts.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::*;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use prost::Message;

use super::PATIENCE;
use super::feed::Feed;
use super::forward::latched_key;
use super::ledger::Ledger;
use super::sample::{Origin, SampleInfo, Wish};
use super::sender_clock::SenderClock;
use crate::link::Priority;
use crate::link::context::Core;
use crate::link::name::Scope;
use crate::sys::clock;
use crate::transport::network::{Answer, Declaration, Packet};
use crate::transport::wire::{Envelope, Stamp, Terms};
use crate::transport::{Deadline, Door, Network, lock};

/// The queue is full at this many messages, or at four that have this many bytes together.
const CAPACITY: usize = 1024;
const BYTES: usize = 16 << 20;
/// Beyond this many publishers, the one that has been silent longest is forgotten.
const SENDERS: usize = 4096;
/// How long a latched message or a sender's time may take to come.
const ASK_PATIENCE: Duration = Duration::from_secs(10);

pub type Arrival = (Vec<u8>, SampleInfo);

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

#[derive(Default)]
struct State {
    queue: VecDeque<Arrival>,
    bytes: usize,
    /// The queue stayed full for too long, so the network does not wait until it has been drained.
    is_passed_over: bool,
    senders: BTreeMap<u64, Sender>,
}

struct Sender {
    origin: Arc<Origin>,
    context: u64,
    sequence: u64,
    heard: u64,
    clock: SenderClock,
    /// Messages with a lifespan, still in the sender's time, while its clock is not known.
    held: Vec<Arrival>,
}

impl State {
    fn is_full(&self, capacity: usize) -> bool {
        self.queue.len() >= capacity || self.queue.len() >= 4 && self.bytes >= BYTES
    }

    fn remove(&mut self, index: usize) -> Option<Arrival> {
        self.queue
            .remove(index)
            .inspect(|(payload, _)| self.bytes -= payload.len())
    }
}

impl Intake {
    pub fn new(
        context: &Core,
        wish: Wish,
        door: &Arc<Door<Feed>>,
        ledger: &Arc<Ledger>,
    ) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            state: Mutex::default(),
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

    pub fn pop(&self) -> Option<Arrival> {
        let mut state = lock(&self.state);
        let was_full = state.is_full(CAPACITY);
        let arrival = state.remove(0);
        state.is_passed_over &= state.queue.len() > CAPACITY / 4 || state.bytes > BYTES / 4;
        self.len.store(state.queue.len(), Release);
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

    fn accept(
        &self,
        Packet {
            key,
            payload,
            attachment,
        }: Packet<'_>,
    ) {
        let stamped = Stamp::detach(&attachment);
        if stamped.is_some_and(|(stamp, _)| stamp.host == self.host) {
            return;
        }
        let (arrived, mut state) = (clock::now(), lock(&self.state));
        let known = stamped.and_then(|(stamp, envelope)| {
            Some((stamp, self.introduce(&mut state, key, &stamp, envelope)?))
        });
        let (stamp, origin) = known.unwrap_or_else(|| {
            (
                Stamp::default(),
                self.wish
                    .meet(self.scope.name(key), 0, "", &[], Terms::default()),
            )
        });
        if origin.terms.keep_last == 0 && state.is_full(CAPACITY) {
            state = self.await_room(state);
        }
        let info = SampleInfo {
            origin,
            sequence: stamp.sequence,
            published: arrived,
            unix_nanos: stamp.unix_nanos,
        };
        match stamp.endpoint {
            0 => self.push(&mut state, (payload, info)),
            _ => self.accept_numbered(&mut state, (payload, info), &stamp),
        }
        drop(state);
        self.door.knock();
    }

    /// The sender of a message. Its envelope is read only if it is new.
    fn introduce(
        &self,
        state: &mut State,
        key: &str,
        stamp: &Stamp,
        envelope: &[u8],
    ) -> Option<Arc<Origin>> {
        if let Some(sender) = state.senders.get(&stamp.endpoint) {
            return Some(Arc::clone(&sender.origin));
        }
        let Envelope {
            context,
            node,
            types,
            terms,
        } = Envelope::decode(envelope).ok()?;
        if state.senders.len() >= SENDERS {
            let stalest = state.senders.iter().min_by_key(|(_, sender)| sender.heard);
            stalest
                .map(|(&id, _)| id)
                .and_then(|id| state.senders.remove(&id));
        }
        let origin = self
            .wish
            .meet(self.scope.name(key), stamp.endpoint, &node, &types, terms);
        let sender = Sender {
            origin: Arc::clone(&origin),
            context,
            sequence: stamp.sequence.saturating_sub(1),
            heard: clock::now(),
            clock: SenderClock::default(),
            held: Vec::new(),
        };
        state.senders.insert(stamp.endpoint, sender);
        Some(origin)
    }

    /// Holding up the receiving thread is what slows the sender down.
    fn await_room<'a>(&self, state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        let must_wait = |state: &mut State| state.is_full(CAPACITY) && !state.is_passed_over;
        let waited = self.has_room.wait_timeout_while(state, PATIENCE, must_wait);
        let (mut state, outcome) = waited.unwrap_or_else(PoisonError::into_inner);
        state.is_passed_over |= outcome.timed_out();
        state
    }

    fn accept_numbered(&self, state: &mut State, (payload, mut info): Arrival, stamp: &Stamp) {
        let (endpoint, sequence) = (stamp.endpoint, stamp.sequence);
        let Some(sender) = state.senders.get_mut(&endpoint) else {
            return self.ledger.lose(1, &info.origin);
        };
        // A latched message may come both by itself and as an answer.
        match sequence.saturating_sub(sender.sequence) {
            0 => return,
            1 => {}
            step => self.ledger.lose(step - 1, &sender.origin),
        }
        (sender.sequence, sender.heard) = (sequence, info.published);
        if info.origin.terms.lifespan_nanos == 0 {
            return self.push(state, (payload, info));
        }

        let now = clock::now();
        let earliest = sender
            .clock
            .earliest(stamp.monotonic_nanos, now)
            .filter(|_| sender.held.is_empty());
        info.published = earliest.unwrap_or(stamp.monotonic_nanos);
        if sender
            .clock
            .should_ask(now, earliest.is_some() && info.has_expired())
        {
            self.ask(
                self.scope.clock(sender.context),
                Priority::High,
                move |intake, answer| match answer {
                    Answer::Reply(reply) => {
                        let time = reply
                            .payload
                            .first_chunk()
                            .map(|&time| u64::from_le_bytes(time));
                        time.inspect(|_| intake.hear_time(endpoint, time));
                    }
                    Answer::End => intake.hear_time(endpoint, None),
                    Answer::Refusal(_) | Answer::TimedOut => {}
                },
            );
        }
        if earliest.is_some() {
            return self.push(state, (payload, info));
        }
        sender.held.push((payload, info));
        let held_bytes: usize = sender.held.iter().map(|(payload, _)| payload.len()).sum();
        if sender.held.len() > CAPACITY || sender.held.len() > 4 && held_bytes > BYTES {
            self.ledger.lose(1, &sender.held.remove(0).1.origin);
        }
    }

    /// Passes on what was held for the sender's clock. Without an answer its age is unknown, so it expires.
    fn hear_time(&self, endpoint: u64, time: Option<u64>) {
        let (mut state, now) = (lock(&self.state), clock::now());
        let Some(sender) = state.senders.get_mut(&endpoint) else {
            return;
        };
        sender.clock.hear(time, now);
        let mut held = std::mem::take(&mut sender.held);
        for (_, info) in &mut held {
            info.published = sender.clock.earliest(info.published, now).unwrap_or(0);
        }
        held.into_iter()
            .for_each(|arrival| self.push(&mut state, arrival));
        drop(state);
        self.door.knock();
    }

    fn push(&self, state: &mut State, (payload, info): Arrival) {
        let keep_last = info.origin.terms.keep_last as usize;
        let same_source = |(_, other): &Arrival| {
            other.origin.publisher == info.origin.publisher && other.topic() == info.topic()
        };
        let is_beyond = keep_last != 0
            && state.queue.len() >= keep_last
            && state
                .queue
                .iter()
                .filter(|other| same_source(other))
                .count()
                >= keep_last;
        // `keep_last` counts for each publisher, and makes room at that publisher's own cost if it can.
        let capacity = CAPACITY.max(self.wish.terms.keep_last as usize);
        if is_beyond || state.is_full(capacity) {
            let own = (keep_last != 0)
                .then(|| state.queue.iter().position(same_source))
                .flatten();
            state
                .remove(own.unwrap_or(0))
                .inspect(|(_, dropped)| self.ledger.lose(1, &dropped.origin));
        }
        state.bytes += payload.len();
        state.queue.push_back((payload, info));
        self.len.store(state.queue.len(), Release);
    }
}
