//! What both halves do: finding one partner, exchanging reports with it, and noticing its silence.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::*;
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::Duration;

use super::receiver::Landing;
use super::wire::{Frame, Report};
use super::{Direction, Event, LINGER, Options};
use crate::comm::Interrupter;
use crate::comm::raw::Role;
use crate::error::Result;
use crate::ipc::Sight;
use crate::link::{Close, Context, Mailbox, Priority};
use crate::sys::clock;
use crate::transport::network::Conduit;
use crate::transport::{Deadline, lock, nanos, unique_id};
use crate::warnings::log;

/// How often a half looks at its channel.
pub const TICK: Duration = Duration::from_millis(50);
/// How often it reports although nothing has changed.
const BEAT: Duration = Duration::from_millis(200);
/// A partner that is not heard for so long may be replaced.
pub const SILENCE: Duration = Duration::from_secs(1);
/// While the halves do not both hear each other, the keys are declared anew so often.
const RENEWAL: Duration = Duration::from_secs(3);
/// How long a half that closes may be held up by a stalled link, beyond [`LINGER`].
const LAST_WORDS: Duration = Duration::from_millis(500);
/// A thread that is held up loses the oldest reports beyond this many.
const BACKLOG: usize = 64;
/// So many different hindrances are remembered.
const COMPLAINTS: usize = 8;

/// Where a half's thread, zenoh's receive thread and the handle meet.
pub struct Shared {
    pub name: String,
    /// `None` follows the last.
    events: Arc<Mailbox<Option<Event>>>,
    /// Each with the time when it came.
    reports: Mutex<VecDeque<(Report, u64)>>,
    has_news: AtomicBool,
    /// The thread sleeps either parked or on its end of the channel.
    thread: OnceLock<Thread>,
    pub end: Mutex<Option<Interrupter>>,
    /// When a half that has been asked to close must have done so.
    closing: OnceLock<Deadline>,
    has_ended: Mutex<bool>,
    ended: Condvar,
}

impl Shared {
    pub fn new(name: &str) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            events: Mailbox::new(),
            reports: Mutex::default(),
            has_news: false.into(),
            thread: OnceLock::new(),
            end: Mutex::default(),
            closing: OnceLock::new(),
            has_ended: false.into(),
            ended: Condvar::new(),
        })
    }

    /// Has the thread review its state.
    pub fn wake(&self) {
        if !self.has_news.swap(true, AcqRel) {
            self.thread.get().inspect(|thread| thread.unpark());
            lock(&self.end).as_ref().inspect(|end| end.nudge());
        }
    }

    pub fn has_news(&self) -> bool {
        self.has_news.load(Acquire)
    }

    pub fn closing(&self) -> Option<Deadline> {
        self.closing.get().copied()
    }

    pub fn next_event(&self, deadline: Deadline) -> Option<Event> {
        let event = self.events.receive(deadline).ok()??;
        if event.is_none() {
            self.events.send(None);
        }
        event
    }

    pub fn await_end(&self) {
        let left = self.closing().map_or(LINGER, Deadline::left);
        self.flush(Deadline::after(left + LAST_WORDS));
    }

    fn post(&self, report: Report) {
        let mut reports = lock(&self.reports);
        if reports.len() == BACKLOG {
            reports.pop_front();
        }
        reports.push_back((report, clock::now()));
        drop(reports);
        self.wake();
    }
}

impl Close for Shared {
    fn close(&self) {
        self.closing.get_or_init(|| Deadline::after(LINGER));
        self.wake();
    }

    fn flush(&self, deadline: Deadline) {
        let has_ended = lock(&self.has_ended);
        drop((self.ended).wait_timeout_while(has_ended, deadline.left(), |has_ended| !*has_ended));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// There has been no partner, or it has closed.
    Alone,
    Heard,
    Silent,
    GivenUp,
}

/// One half's way to the other. Dropping it says that the half has ended.
pub struct Line {
    pub shared: Arc<Shared>,
    /// The partner's last report, or an empty one.
    pub far: Report,
    /// Whether the partner has been replaced since this was last reset.
    pub was_replaced: bool,
    conduit: Conduit,
    id: u64,
    host: u64,
    give_up_after: Option<Duration>,
    standing: Standing,
    heard_at: u64,
    /// The least that the partner's clock was ahead of ours, at `heard_at`.
    lead: i128,
    /// A half that wants to be our partner too, and since when.
    rival: (u64, u64),
    told: Report,
    beat: Deadline,
    renewal: Deadline,
    complaints: Vec<String>,
}

impl Line {
    /// A receiver has a `landing`, for the frames.
    pub fn open(
        context: &Context,
        shared: &Arc<Shared>,
        direction: Direction,
        options: &Options,
        landing: Option<Arc<Landing>>,
    ) -> Result<Self> {
        let core = &context.0;
        // The name comes on top of Link's limit for a key.
        let key = |way| Ok::<_, crate::Error>(core.scope.private(way)? + &shared.name);
        let (there, back) = (key("@bridge/there/")?, key("@bridge/back/")?);
        let (outward, inward, priority) = match direction {
            Direction::Send => (there, back, Priority::Normal),
            // Acknowledgements must not queue behind the data of the other direction.
            Direction::Receive => (back, there, Priority::High),
        };
        let inbox = Arc::clone(shared);
        let deliver = move |bytes: &[u8]| {
            if let (Some(landing), Some((frame, part))) = (&landing, Frame::parse(bytes)) {
                landing.take(frame, part);
            } else if let Some(report) = Report::parse(bytes) {
                inbox.post(report);
            }
        };
        Ok(Self {
            shared: Arc::clone(shared),
            far: Report::default(),
            was_replaced: false,
            conduit: core.network.conduit(outward, inward, priority, deliver),
            id: unique_id(),
            host: core.host,
            give_up_after: options.give_up_after,
            standing: Standing::Alone,
            heard_at: 0,
            lead: 0,
            rival: (0, 0),
            told: Report::default(),
            beat: Deadline::after(Duration::ZERO),
            renewal: Deadline::after(RENEWAL),
            complaints: Vec::new(),
        })
    }

    /// Takes in the reports that have come. Only the half's own thread may call it.
    pub fn listen(&mut self) {
        self.shared.thread.get_or_init(thread::current);
        self.shared.has_news.swap(false, AcqRel);
        let reports = std::mem::take(&mut *lock(&self.shared.reports));
        for (report, at) in reports {
            self.hear(report, at);
        }
        let silence = Duration::from_nanos(clock::now().saturating_sub(self.heard_at));
        if self.standing == Standing::Heard && silence >= SILENCE {
            self.standing = Standing::Silent;
            self.announce(Event::Silent);
        }
        if self.standing == Standing::Silent && self.give_up_after.is_some_and(|at| silence >= at) {
            (self.standing, self.far.kind, self.far.origin) = (Standing::GivenUp, 0, 0);
            self.announce(Event::GaveUp);
        }
        // A link that has been dialled again may carry only one direction.
        if self.is_heard() && self.far.partner == self.id {
            self.renewal = Deadline::after(RENEWAL);
        } else if self.renewal.has_passed() {
            self.conduit.renew();
            self.renewal = Deadline::after(RENEWAL);
        }
    }

    /// Counts a frame as a sign of life, since reports queue behind frames.
    pub fn touch(&mut self, at: u64) {
        if self.standing == Standing::Heard && at > self.heard_at {
            (self.lead, self.heard_at) = (self.lead_at(at), at);
        }
    }

    fn hear(&mut self, report: Report, at: u64) {
        let is_partner = report.id == self.far.id;
        if report.host == self.host {
            return self.complain("both halves of the bridge are in one runtime directory");
        } else if report.partner != 0 && report.partner != self.id {
            if is_partner {
                (self.standing, self.far) = (Standing::Alone, Report::default());
            }
            return self.meet_rival(report.id, at);
        } else if !is_partner && (self.standing == Standing::Heard || report.closes) {
            return self.meet_rival(report.id, at);
        }
        if !is_partner && self.standing != Standing::Alone {
            self.was_replaced = true;
            self.announce(Event::Replaced);
        }
        // The report left before it came, so this bound holds however long it took.
        let lead = i128::from(report.nanos) - i128::from(at);
        // During a silence the partner may have been suspended, with its clock.
        self.lead = match is_partner && at.saturating_sub(self.heard_at) < nanos(SILENCE) {
            true => lead.max(self.lead_at(at)),
            false => lead,
        };
        let (standing, event) = match report.closes {
            true => (Standing::Alone, Event::Closed),
            false => (Standing::Heard, Event::Connected),
        };
        if std::mem::replace(&mut self.standing, standing) != standing {
            self.announce(event);
        }
        (self.far, self.heard_at) = (report, at.max(self.heard_at));
    }

    /// A half that takes over from a dead one is a rival only until the silence is noticed.
    fn meet_rival(&mut self, id: u64, at: u64) {
        if self.rival.0 != id {
            self.rival = (id, at);
        } else if at.saturating_sub(self.rival.1) > 3 * nanos(SILENCE) {
            self.complain(
                "a bridge joins one sender and one receiver, and there is a third half; \
                 give each pair a robot id of its own",
            );
        }
    }

    fn lead_at(&self, time: u64) -> i128 {
        self.lead - clock::drift(time.abs_diff(self.heard_at))
    }

    /// The earliest that one of our times can have been on the partner's clock.
    pub fn far_time(&self, ours: u64) -> u64 {
        (i128::from(ours) + self.lead_at(ours)).clamp(0, u64::MAX.into()) as u64
    }

    /// Sends `report` if it is news or the beat is due. Its two numbers are news only `with_progress`.
    pub fn tell(&mut self, mut report: Report, with_progress: bool) {
        (report.id, report.host) = (self.id, self.host);
        if self.standing == Standing::Heard {
            report.partner = self.far.id;
        }
        if !with_progress {
            (self.told.position, self.told.released) = (report.position, report.released);
        }
        report.nanos = self.told.nanos;
        if report != self.told || self.beat.has_passed() {
            report.nanos = clock::now();
            self.conduit.send(report.to_bytes());
            (self.told, self.beat) = (report, Deadline::after(BEAT));
        }
    }

    pub fn send(&self, round: u64, first: u64, published: u64, batch: &[u8]) {
        Frame::parts(round, first, published, batch).for_each(|part| self.conduit.send(part));
    }

    pub fn is_heard(&self) -> bool {
        self.standing == Standing::Heard
    }

    pub fn announce(&self, event: Event) {
        let name = &self.shared.name;
        match event {
            Event::Connected | Event::Closed => tracing::info!("bridge of {name}: {event}"),
            _ => log!(warn, "bridge of {name}: {event}"),
        }
        self.shared.events.send(Some(event));
    }

    /// Announces a hindrance, once however often it is met.
    pub fn complain(&mut self, cause: impl ToString) {
        let cause = cause.to_string().replace(char::is_control, "?");
        if !self.complaints.contains(&cause) {
            self.announce(Event::Refused(cause.clone()));
            self.complaints.insert(0, cause);
            self.complaints.truncate(COMPLAINTS);
        }
    }

    /// Makes each hindrance news again.
    pub fn forgive(&mut self) {
        self.complaints.clear();
    }

    /// Tells the real end here why a `role` was turned away at the other half, if one was.
    pub fn pass_on_refusal(&mut self, sight: &Sight, role: Role) {
        if !self.far.refusal.is_empty() {
            sight.refuse(role, &self.far.refusal);
            let refusal = &self.far.refusal;
            self.complain(format!(
                "schema mismatch: a far end was told that {refusal}"
            ));
        }
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.shared.events.send(None);
        *lock(&self.shared.has_ended) = true;
        self.shared.ended.notify_all();
    }
}
