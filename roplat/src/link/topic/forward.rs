//! Passing a publisher's messages to other hosts, on a thread that runs while one of them listens.

use std::mem::replace;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::*;
use std::sync::{Arc, Mutex, mpsc};
use std::time::SystemTime;

use prost::Message;
use roplat_schema::Scrubber;

use super::feed::{Feed, Start};
use super::sample::{Origin, SampleInfo, Wish};
use crate::comm::raw::vigil::{Vigil, fall_back, stand_by};
use crate::comm::{End, Interrupter};
use crate::error::{Context, Result};
use crate::link::context::{Close, FLUSH_PATIENCE};
use crate::link::{DiagnosticKind, Owner, Priority};
use crate::sys::clock;
use crate::sys::fork::Process;
use crate::sys::schedule::set_short_turns;
use crate::sys::thread::spawn_background;
use crate::transport::network::{Bundle, Declaration, Uplink};
use crate::transport::wire::{Announcement, Envelope, Serial, Stamp, TypeRecord};
use crate::transport::{Channels, Deadline, Inlet, lock, nanos};

/// The name under which the forwarding thread follows the channel.
pub const TAG: u64 = u64::MAX;

/// Where a latched publisher has a token, and gives its last message to whoever asks.
pub fn latched_key(key: &str, publisher: &str) -> String {
    format!("{key}/@latched/{publisher}")
}

pub struct Forwarder {
    shared: Arc<Shared>,
    process: Process,
    _declarations: Vec<Declaration>,
}

struct Shared {
    channels: Channels,
    origin: Arc<Origin>,
    envelope: (Stamp, Envelope),
    born: u64,
    scrubber: Option<Scrubber>,
    is_matched: AtomicBool,
    shift: Mutex<Option<Shift>>,
    /// The payload and the attachment last sent by a latched publisher.
    last: Mutex<Option<(Vec<u8>, Vec<u8>)>>,
}

/// One thread's time of forwarding.
struct Shift {
    /// Makes it end once it has nothing left.
    interrupter: Interrupter,
    /// Makes it end at once, when this is dropped.
    _wanted: Arc<()>,
    ended: mpsc::Receiver<()>,
}

impl Drop for Shift {
    fn drop(&mut self) {
        self.interrupter.interrupt();
    }
}

impl Forwarder {
    pub fn new(
        owner: &Owner,
        publisher: &Announcement,
        scrubber: Option<Scrubber>,
        name: &str,
        priority: Priority,
    ) -> Result<Self> {
        let (context, terms) = (&owner.context, publisher.terms);
        let wish = Wish {
            message: TypeRecord::default(),
            terms,
        };
        let shared = Arc::new(Shared {
            channels: context.channels.clone(),
            origin: wish.meet(name.into(), publisher.id, &owner.name, &[], terms),
            envelope: owner.envelope(publisher),
            born: clock::now(),
            scrubber,
            is_matched: false.into(),
            shift: Mutex::default(),
            last: Mutex::default(),
        });
        context.close_with(&shared)?;

        let (told, reporter) = (Arc::clone(&shared), Arc::clone(&owner.reporter));
        let mut declarations =
            vec![
                context
                    .network
                    .publisher(publisher.key.clone(), priority, move |state| {
                        if let Err(error) = told.adapt(state) {
                            let message = || format!("cannot send to other hosts: {error}");
                            reporter.report(
                                DiagnosticKind::MessagesLost,
                                &told.origin.topic,
                                message,
                            );
                        }
                    }),
            ];
        if terms.latched {
            let (asked, key) = (
                Arc::clone(&shared),
                latched_key(&publisher.key, &format!("{:016x}", publisher.id)),
            );
            let own_key = key.clone();
            declarations.push(context.network.serve(key.clone(), move |request| {
                let last = lock(&asked.last).clone();
                if let Some((payload, attachment)) = last {
                    request.reply(&own_key, payload, Some(attachment));
                }
            }));
            declarations.push(context.network.token(key));
        }
        Ok(Self {
            shared,
            process: Process::current(),
            _declarations: declarations,
        })
    }

    /// Whether another host listens, and will get the next message.
    pub fn is_matched(&self) -> bool {
        self.shared.is_matched.load(Acquire)
    }
}

impl Drop for Forwarder {
    fn drop(&mut self) {
        if self.process.is_current() {
            self.shared.flush(Deadline::after(FLUSH_PATIENCE));
        }
    }
}

impl Shared {
    fn adapt(self: &Arc<Self>, state: Option<(&Uplink, bool)>) -> Result<()> {
        let mut shift = lock(&self.shift);
        // A latched publisher forwards even to nobody, so that what it has sent last is always at hand.
        match state.filter(|&(_, matched)| matched || self.origin.terms.latched) {
            Some((uplink, _)) if shift.is_none() => *shift = Some(self.start(uplink.clone())?),
            Some(_) => {}
            None => *shift = None,
        }
        self.is_matched
            .store(state.is_some_and(|(_, matched)| matched), Release);
        Ok(())
    }

    fn start(self: &Arc<Self>, uplink: Uplink) -> Result<Shift> {
        let start = if self.origin.terms.latched {
            Start::Latched
        } else {
            Start::Next
        };
        let (mut inlet, feed) = Feed::open(&self.channels, Arc::clone(&self.origin), start)?;
        feed.follow(&mut inlet, TAG);
        let (interrupter, wanted, (ending, ended)) =
            (inlet.0.interrupter(), Arc::new(()), mpsc::channel());
        let (shared, is_wanted) = (Arc::clone(self), Arc::downgrade(&wanted));
        let work = move || {
            shared.forward(inlet, feed, &uplink, || is_wanted.strong_count() > 0);
            drop((uplink, ending));
        };
        spawn_background("roplat-forward", work).context(|| "start a thread".into())?;
        Ok(Shift {
            interrupter,
            _wanted: wanted,
            ended,
        })
    }

    fn forward(
        &self,
        mut inlet: Inlet,
        mut feed: Feed,
        uplink: &Uplink,
        is_wanted: impl Fn() -> bool,
    ) {
        let (mut bundle, mut envelope) = (Bundle::default(), self.envelope.1.clone());
        let (mut encoded, mut was_single) = (Vec::new(), false);
        while is_wanted() && inlet.0.wait(None).is_ok() {
            let age = clock::now() - self.born;
            let is_brisk = age - replace(&mut envelope.age_nanos, age) < Vigil::FAR_NANOS;
            encoded.clear();
            envelope.encode(&mut encoded).expect("a vector grows");
            self.pack(&mut inlet, &mut feed, &encoded, &mut bundle);
            feed.report(&mut inlet);
            if self.origin.terms.latched
                && let Some(last) = bundle.last()
            {
                *lock(&self.last) = Some(last);
            }
            // A single message should leave at once, and a stream be left to fill zenoh's batches.
            let (streak, is_single) = (bundle.len(), bundle.len() == 1);
            if replace(&mut was_single, is_single) != is_single {
                set_short_turns(is_single);
            }
            uplink.put(&mut bundle);
            if is_single && is_brisk {
                stand_by(|| inlet.0.has_new());
            } else if !inlet.0.has_new() {
                fall_back(streak);
            }
        }
    }

    /// Moves the waiting messages into the bundle, until that is full.
    fn pack(&self, inlet: &mut Inlet, feed: &mut Feed, envelope: &[u8], bundle: &mut Bundle) {
        let (blank, terms) = (self.envelope.0, self.origin.terms);
        let unix_now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH);
        let to_unix = unix_now.map_or(0, nanos).wrapping_sub(clock::now());
        while !bundle.is_full() {
            // The newest message goes in any case, so that its number lets subscribers count the rest.
            let is_newest = terms.lifespan_nanos == 0 || feed.backlog(inlet) <= 1;
            let push = |payload: &[u8], info: &SampleInfo, _| {
                if !is_newest && info.has_expired() {
                    return;
                }
                let serial = Serial {
                    sequence: info.sequence,
                    monotonic_nanos: info.published,
                    ..blank.serial
                };
                // A latched message may be sent again on its own.
                let copy = if bundle.len() == 0 || terms.latched {
                    let stamp = Stamp {
                        serial,
                        unix_nanos: info.published.wrapping_add(to_unix),
                        ..blank
                    };
                    bundle.push(payload, [&stamp.encode(), envelope])
                } else {
                    bundle.push(payload, [&serial.encode()])
                };
                if let Some(scrubber) = &self.scrubber {
                    scrubber.scrub(copy);
                }
            };
            if feed.next(inlet, push).is_none() {
                break;
            }
        }
    }
}

impl Close for Shared {
    fn close(&self) {}

    fn flush(&self, deadline: Deadline) {
        let Some(shift) = lock(&self.shift).take() else {
            return;
        };
        shift.interrupter.interrupt();
        let _ = shift.ended.recv_timeout(deadline.left());
    }
}
