//! The half beside the readers. Zenoh's receive thread writes the channel, which never waits, and
//! a thread of the half's own does the rest.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::Event;
use super::line::{Line, SILENCE, Shared, TICK};
use super::wire::{self, Frame, Report};
use crate::comm::End;
use crate::comm::raw::{Kind, Role, Status, Writer};
use crate::error::{Error, Result};
use crate::ipc::Lookout;
use crate::schema::{MAX_SIZE, Schema};
use crate::sys::clock;
use crate::transport::{Deadline, lock, unique_id};

/// While the sender is short of room, the consumer's progress is looked for after this pause at
/// first, and more rarely while there is little.
const GLANCE: Duration = Duration::from_micros(40);
/// The capacity of a ring of small messages by default, which shrinks as its payloads grow.
const DEFAULT_CAPACITY: u32 = 1024;
/// So many latest values may be under way, or fewer down to two where they would pass so many bytes.
/// More would only grow old in the buffers of a slow link.
const VALUES_UNDER_WAY: usize = 16;
const BYTES_UNDER_WAY: usize = 64 << 10;

pub struct Receiver {
    channel: Lookout,
    landing: Arc<Landing>,
    /// Last, so that the end has closed when the half counts as ended.
    line: Line,
}

/// Where frames arrive.
pub struct Landing {
    /// Open while the far writer is there.
    spout: Mutex<Option<Spout>>,
    shared: Arc<Shared>,
}

/// The end that stands in for the far writer.
struct Spout {
    writer: Writer,
    kind: Kind,
    /// The size of a payload's fixed part, and of its elements.
    sizes: (usize, Option<usize>),
    origin: u64,
    round: u64,
    received: u64,
    /// The parts of a batch so far, and when the last frame came.
    parts: Vec<u8>,
    heard_at: u64,
    /// How many messages may be under way, and how many of those the sender has not heard the end of.
    window: usize,
    pending: usize,
    /// Why the last message could not be written, and until when no more are wanted.
    fault: Option<Error>,
    pause: Deadline,
}

impl Landing {
    pub fn new(shared: &Arc<Shared>) -> Arc<Self> {
        Arc::new(Self {
            spout: Mutex::default(),
            shared: Arc::clone(shared),
        })
    }

    pub fn take(&self, frame: Frame, part: &[u8]) {
        let mut spout = lock(&self.spout);
        let Some(open) = spout.as_mut().filter(|spout| spout.round == frame.round) else {
            return;
        };
        if open.take(frame, part).is_none() {
            open.start_round();
        }
        let is_urgent = open.round != frame.round || open.is_pressed();
        drop(spout);
        if is_urgent {
            self.shared.wake();
        }
    }
}

impl Receiver {
    pub fn new(channel: Lookout, line: Line, landing: Arc<Landing>) -> Self {
        Self {
            channel,
            landing,
            line,
        }
    }

    pub fn run(mut self) {
        let (mut pause, mut released) = (GLANCE, 0);
        let landing = Arc::clone(&self.landing);
        while self.line.shared.closing().is_none() {
            let mut spout = lock(&landing.spout);
            let report = self.review(&mut spout);
            let is_pressed = spout.as_ref().is_some_and(Spout::is_pressed);
            drop(spout);
            let taken = report.released.saturating_sub(released);
            released = report.released;
            pause = match 4 * taken >= report.capacity.into() {
                _ if !is_pressed => Duration::ZERO,
                true => pause / 4,
                false => pause * 2,
            }
            .clamp(GLANCE, TICK);
            self.line.tell(report, true);
            if !self.line.shared.has_news() {
                thread::park_timeout(if is_pressed { pause } else { TICK });
            }
        }
        let mut farewell = Report {
            closes: true,
            ..Report::default()
        };
        if let Some(mut spout) = lock(&landing.spout).take() {
            // A consumer gets all that has arrived, although this end closes.
            spout.drop_unwanted();
            farewell.origin = spout.origin;
            (farewell.position, farewell.released) = (spout.received, spout.received);
        }
        self.line.tell(farewell, true);
    }

    /// Acts on the sender's state and on the channel's, and says what to report.
    fn review(&mut self, spout: &mut Option<Spout>) -> Report {
        self.line
            .touch(spout.as_ref().map_or(0, |spout| spout.heard_at));
        self.line.listen();
        let (was_replaced, far) = (std::mem::take(&mut self.line.was_replaced), &self.line.far);
        let is_over = |spout: &mut Spout| {
            spout.origin != far.origin || spout.writer.status() == Status::Removed
        };
        if (spout.take_if(is_over)).is_some_and(|over| was_replaced && over.kind == Kind::Ring) {
            self.line.announce(Event::CutShort);
        }
        if spout.is_none() {
            *spout = self.open_spout().unwrap_or_else(|error| {
                self.line.complain(error);
                None
            });
        }
        match spout.as_mut().map(|spout| spout.review(&mut self.line)) {
            Some(report) if report.kind != 0 => report,
            without_reader => self.look(without_reader),
        }
    }

    fn open_spout(&mut self) -> Result<Option<Spout>> {
        let far = &self.line.far;
        // The sender gives the schema again once it hears that there is no origin here.
        let Some(kind) = far.kind().filter(|_| !far.schema.is_empty()) else {
            return Ok(None);
        };
        let schema: Schema = far.schema.parse()?;
        let mut rendezvous = self.channel.rendezvous.clone();
        if kind == Kind::Ring && far.capacity != DEFAULT_CAPACITY {
            rendezvous = rendezvous.capacity(far.capacity as usize);
        }
        let mut writer = rendezvous.open_writer(&self.channel.name, kind, &schema)?;
        let inherited = writer
            .inherited_mark(far.origin)
            .filter(|_| kind == Kind::Ring);
        let received = inherited.unwrap_or(0);
        writer.mark(far.origin, received);
        let spout = Spout {
            writer,
            kind,
            sizes: (schema.head_size(), schema.element_size()),
            origin: far.origin,
            round: unique_id(),
            received,
            parts: Vec::new(),
            heard_at: 0,
            window: 2,
            pending: 0,
            fault: None,
            pause: Deadline::after(Duration::ZERO),
        };
        self.line.forgive();
        Ok(Some(spout))
    }

    /// Adds to the report of an open end, if there is one, what a look at the channel shows.
    fn look(&mut self, of_spout: Option<Report>) -> Report {
        let (is_open, mut report) = (of_spout.is_some(), of_spout.unwrap_or_default());
        let Some(sight) = self.channel.look() else {
            return report;
        };
        let Some(kind) = sight.kind() else {
            return report;
        };
        report.refusal = sight.refusal(false);
        if is_open {
            // Tools can watch a latest value that no node reads, as they can on its own machine.
            if kind == Kind::Latest && sight.has(Role::Observer) {
                report.kind = kind as u32;
            }
        } else if sight.has(kind.reader()) && !sight.has(kind.writer()) {
            (report.kind, report.schema) = (kind as u32, sight.schema());
            self.line.pass_on_refusal(&sight, kind.writer());
        }
        report
    }
}

impl Spout {
    /// Writes what a frame completes. Gives `None` if it does not follow on, or cannot be written.
    fn take(&mut self, frame: Frame, part: &[u8]) -> Option<()> {
        self.heard_at = clock::now();
        let follows = match self.kind {
            Kind::Ring => frame.first.checked_sub(1)? == self.received,
            Kind::Latest => frame.first > self.received,
        };
        if !follows || frame.offset != self.parts.len() as u64 || frame.size > 2 * MAX_SIZE as u64 {
            return None;
        }
        if frame.offset == 0 && frame.size == part.len() as u64 {
            return self.write(frame, part);
        }
        self.parts.extend(part);
        if (self.parts.len() as u64) < frame.size {
            return Some(());
        }
        let mut batch = std::mem::take(&mut self.parts);
        let written = self.write(frame, &batch);
        batch.clear();
        self.parts = batch;
        written
    }

    fn write(&mut self, frame: Frame, batch: &[u8]) -> Option<()> {
        for (message, index) in wire::messages(batch).zip(0..) {
            let number = frame.first.checked_add(index)?;
            let rest = message.len().checked_sub(self.sizes.0)?;
            let elements = self.sizes.1.map_or(0, |element| rest / element);
            if elements * self.sizes.1.unwrap_or(0) != rest {
                return None;
            }
            let memory = match self.writer.claim(elements) {
                Ok(memory) => memory,
                Err(Error::Full | Error::NotReady { .. } | Error::PeerGone { .. }) => return None,
                Err(error) => {
                    self.fault = Some(error);
                    return None;
                }
            };
            // SAFETY: the claim has the size of the message, and its readers check what they get.
            unsafe {
                (memory.as_ptr()).copy_from_nonoverlapping(message.as_ptr(), message.len());
                match self.kind {
                    Kind::Ring => self.writer.commit().ok()?,
                    Kind::Latest => self.writer.commit_dated(frame.published.min(self.heard_at)),
                }
            }
            if self.kind == Kind::Latest {
                self.window = (BYTES_UNDER_WAY / batch.len()).clamp(2, VALUES_UNDER_WAY);
            }
            (self.received, self.pending) = (number, self.pending + 1);
        }
        Some(())
    }

    /// Asks for all that comes after the last message received.
    fn start_round(&mut self) {
        self.round = unique_id();
        self.parts.clear();
    }

    /// Whether the sender will soon have to wait for a report.
    fn is_pressed(&self) -> bool {
        2 * self.pending >= self.window
    }

    /// Takes back what a consumer that has gone left unread. The sender still has it, and its
    /// producer says whether a successor is to get it.
    fn drop_unwanted(&mut self) {
        if self.writer.readers() == 0
            && self.writer.unread() > 0
            && let Ok(dropped @ 1..) = self.writer.discard_unread()
        {
            self.go_on_from(self.received.saturating_sub(dropped as u64));
        }
    }

    fn go_on_from(&mut self, number: u64) {
        self.received = number;
        self.writer.mark(self.origin, number);
        self.start_round();
    }

    fn review(&mut self, line: &mut Line) -> Report {
        let has_reader = self.writer.readers() > 0;
        self.drop_unwanted();
        let far = &line.far;
        if far.released > self.received {
            self.go_on_from(far.released);
        } else if far.round == self.round && far.position > self.received {
            // Reports and frames keep their order, so the last frames before this one are lost.
            self.start_round();
        }
        if let Some(fault) = self.fault.take() {
            line.complain(fault);
            self.pause = Deadline::after(SILENCE);
        }
        if self.kind == Kind::Ring {
            self.window = self.writer.capacity();
        }
        self.pending = self.writer.unread();
        Report {
            kind: if has_reader { self.kind as u32 } else { 0 },
            origin: self.origin,
            round: self.round,
            capacity: if self.pause.has_passed() {
                self.window as u32
            } else {
                0
            },
            position: self.received,
            released: self.received.saturating_sub(self.pending as u64),
            ..Report::default()
        }
    }
}
