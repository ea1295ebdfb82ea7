//! The half beside the writer. One thread reads the channel and sends.

use std::collections::VecDeque;
use std::time::Duration;
use std::{slice, thread};

use super::Event;
use super::line::{Line, TICK};
use super::wire::{self, Frame, Report};
use crate::comm::End;
use crate::comm::raw::{Kind, Reader, Sample};
use crate::error::{Error, Result};
use crate::ipc::Lookout;
use crate::schema::{Schema, Scrubber};
use crate::sys::clock;
use crate::transport::{Deadline, lock, nanos, unique_id};

pub struct Sender {
    channel: Lookout,
    /// Open while the far reader is there.
    tap: Option<Tap>,
    /// What the last look at the channel showed of its writer. A flow knows better.
    seen: Report,
    /// Last, so that the end has closed when the half counts as ended.
    line: Line,
}

/// The end that stands in for the far reader.
struct Tap {
    reader: Reader,
    kind: Kind,
    flow: Option<Flow>,
    batch: Vec<u8>,
}

/// The messages of one writer, until the receiver has them all.
struct Flow {
    origin: u64,
    capacity: u32,
    /// The last message before them, and the last of them once the writer has gone.
    start: u64,
    end: Option<u64>,
    /// Zero until the receiver is ready for them.
    round: u64,
    sent: u64,
    /// How many messages may be under way.
    window: u64,
    /// The numbers of the latest values that are under way.
    under_way: VecDeque<u64>,
    scrubber: Option<Scrubber>,
}

impl Sender {
    pub fn new(channel: Lookout, line: Line) -> Self {
        Self {
            channel,
            tap: None,
            seen: Report::default(),
            line,
        }
    }

    pub fn run(mut self) {
        let mut tick = Deadline::after(Duration::ZERO);
        // The newest message at the time when the half was asked to close.
        let mut last = None;
        loop {
            let is_tick = tick.has_passed();
            if is_tick {
                tick = Deadline::after(TICK);
            }
            if is_tick || self.line.shared.has_news() {
                self.review();
            }
            if let Some(deadline) = self.line.shared.closing()
                && (self.has_delivered(&mut last) || deadline.has_passed())
            {
                break;
            }
            match self.tap.as_mut().map(|tap| tap.work(&self.line, tick)) {
                Some(Ok(false)) => {}
                Some(Ok(true)) => self.review(),
                Some(Err(error)) => {
                    self.line.complain(error);
                    self.close_tap();
                }
                None => thread::park_timeout(tick.left()),
            }
        }
        // The receiver is about to close its end, and its consumer then gets all that has arrived.
        self.line.far.released = self.line.far.position;
        if let Some(tap) = &mut self.tap {
            tap.follow(&self.line.far);
        }
        self.close_tap();
        let farewell = Report {
            closes: true,
            ..Report::default()
        };
        self.line.tell(farewell, true);
    }

    /// Whether the receiver has all that was accepted before the half was asked to close.
    fn has_delivered(&mut self, last: &mut Option<u64>) -> bool {
        let Some(tap) = self.tap.as_mut().filter(|_| self.line.is_heard()) else {
            return true;
        };
        let (last, far) = (*last.get_or_insert(tap.reader.newest()), &self.line.far);
        match &tap.flow {
            Some(flow) => flow.origin == far.origin && far.position >= last,
            None => !tap.reader.has_new(),
        }
    }

    /// Acts on the receiver's state and on the channel's, and reports.
    fn review(&mut self) {
        self.line.listen();
        if let Some(tap) = &mut self.tap {
            tap.follow(&self.line.far);
            if !tap.suits(&self.line.far) {
                self.close_tap();
            }
        }
        if self.tap.as_ref().is_none_or(|tap| tap.flow.is_none()) {
            self.look();
        }
        if self.tap.is_none() {
            self.open_tap()
                .unwrap_or_else(|error| self.line.complain(error));
        }
        let (mut report, mut is_streaming) = (self.seen.clone(), false);
        if let Some(tap) = &mut self.tap {
            // A fault shows again when the tap works.
            let _ = tap.begin_flow();
            report = tap.report(&self.line.far).unwrap_or(Report {
                refusal: report.refusal,
                ..Report::default()
            });
            is_streaming = (tap.flow.iter()).any(|flow| flow.round != 0 && flow.end.is_none());
        }
        if report.origin == self.line.far.origin {
            report.schema.clear();
        }
        // A receiver answers each report at once, which a half that closes is waiting for.
        let is_closing = self.line.shared.closing().is_some();
        self.line.tell(report, !is_streaming || is_closing);
    }

    fn look(&mut self) {
        self.seen = Report::default();
        let Some(sight) = self.channel.look() else {
            return;
        };
        self.seen.refusal = sight.refusal(true);
        if let (Some(origin), Some(kind)) = (sight.origin(unique_id()), sight.kind()) {
            (self.seen.origin, self.seen.kind) = (origin, kind as u32);
            (self.seen.schema, self.seen.capacity) = (sight.schema(), sight.capacity());
            self.line.pass_on_refusal(&sight, kind.reader());
        }
    }

    /// Opens an end like the far reader, so that a writer of another type is refused as by that one.
    fn open_tap(&mut self) -> Result<()> {
        let far = &self.line.far;
        // A reader that has an origin has that writer's type, and says no more of it.
        let Some(kind) = far
            .kind()
            .filter(|_| [0, self.seen.origin].contains(&far.origin))
        else {
            return Ok(());
        };
        let text = if far.origin == 0 {
            &far.schema
        } else {
            &self.seen.schema
        };
        let schema: Option<Schema> = (!text.is_empty()).then(|| text.parse()).transpose()?;
        let Lookout {
            rendezvous, name, ..
        } = &self.channel;
        let mut reader = rendezvous.open_reader(name, kind.reader(), schema.as_ref())?;
        *lock(&self.line.shared.end) = Some(reader.interrupter());
        self.line.forgive();
        self.tap = Some(Tap {
            reader,
            kind,
            flow: None,
            batch: Vec::new(),
        });
        Ok(())
    }

    fn close_tap(&mut self) {
        let Some(mut tap) = self.tap.take() else {
            return;
        };
        if tap.kind == Kind::Ring && !tap.reader.writer_alive() {
            tap.reader.seek(0);
            if let unread @ 1.. = tap.reader.unread() {
                self.line.announce(Event::Abandoned(unread as u64));
            }
        }
    }
}

impl Tap {
    /// Whether the far reader is there, and still like this end.
    fn suits(&self, far: &Report) -> bool {
        let has_schema = |schema: &Schema| schema.to_string() == far.schema;
        far.kind() == Some(self.kind)
            && (far.schema.is_empty() || self.reader.schema().is_some_and(has_schema))
    }

    /// Acts on what the receiver says of the flow.
    fn follow(&mut self, far: &Report) {
        let Some(flow) = self.flow.as_mut().filter(|flow| flow.origin == far.origin) else {
            return;
        };
        let is_over = flow.end.is_some_and(|end| far.position >= end);
        if self.kind == Kind::Ring {
            // What a producer that has gone left unread is for no later consumer.
            let released = flow.end.filter(|_| is_over).unwrap_or(far.released);
            self.reader.release(released);
            flow.start = self.reader.released();
        }
        flow.window = far.capacity.into();
        flow.under_way.retain(|&number| number > far.position);
        if is_over {
            self.flow = None;
        } else if far.position < flow.start {
            // The receiver has yet to learn where the messages begin.
            flow.round = 0;
        } else if std::mem::replace(&mut flow.round, far.round) != far.round {
            flow.sent = far.position;
            flow.under_way.clear();
            if self.kind == Kind::Ring {
                self.reader.seek(far.position);
                flow.sent = self.reader.passed();
            }
        }
    }

    /// Takes up the next writer, and says whether there was one.
    fn begin_flow(&mut self) -> Result<bool> {
        if self.flow.is_some() {
            return Ok(false);
        }
        let has_gone = match self.reader.is_ready() {
            Err(Error::PeerGone { .. }) => true,
            other => other.map(|_| false)?,
        };
        let writer = match has_gone {
            true => Some(self.reader.told_writer()),
            false => self.reader.untold_writer(),
        };
        let Some(writer) = writer.filter(|_| self.reader.schema().is_some()) else {
            return Ok(false);
        };
        self.reader.skip_checks();
        let start = self.reader.passed();
        if self.kind == Kind::Ring {
            self.reader.release(start);
        }
        self.flow = Some(Flow {
            origin: self.reader.origin_of(writer, unique_id()),
            capacity: self.reader.capacity(),
            start,
            end: has_gone.then_some(start),
            round: 0,
            sent: start,
            window: 0,
            under_way: VecDeque::new(),
            scrubber: self.reader.schema().and_then(Schema::scrubber),
        });
        Ok(true)
    }

    fn report(&self, far: &Report) -> Option<Report> {
        let flow = self.flow.as_ref()?;
        let schema = self.reader.schema().filter(|_| flow.origin != far.origin);
        Some(Report {
            kind: self.kind as u32,
            schema: schema.map(Schema::to_string).unwrap_or_default(),
            origin: flow.origin,
            round: flow.round,
            capacity: flow.capacity,
            position: flow.sent,
            released: flow.start,
            ..Report::default()
        })
    }

    /// Sends one batch or waits, until `tick` at most. Says whether a flow has begun or found its end.
    fn work(&mut self, line: &Line, tick: Deadline) -> Result<bool> {
        if self.begin_flow()? {
            return Ok(true);
        }
        if let Some(flow) = &mut self.flow {
            let was_open = flow.end.is_none();
            let has_sent = match self.kind {
                Kind::Ring => flow.send_messages(&mut self.reader, &mut self.batch, line)?,
                Kind::Latest => flow.send_value(&mut self.reader, &mut self.batch, line)?,
            };
            self.batch.clear();
            if was_open && flow.end.is_some() {
                return Ok(true);
            } else if flow.end.is_some() || !flow.has_room(self.kind) {
                if !has_sent {
                    thread::park_timeout(tick.left());
                }
                return Ok(false);
            }
        }
        self.reader.wait_or(tick.left(), || line.shared.has_news());
        Ok(false)
    }
}

impl Flow {
    fn has_room(&self, kind: Kind) -> bool {
        let under_way = match kind {
            Kind::Ring => self.sent.saturating_sub(self.start),
            Kind::Latest => self.under_way.len() as u64,
        };
        self.round != 0 && under_way < self.window
    }

    /// Sends the messages that are there, as far as one batch and the window go.
    fn send_messages(
        &mut self,
        reader: &mut Reader,
        batch: &mut Vec<u8>,
        line: &Line,
    ) -> Result<bool> {
        let first = self.sent + 1;
        while batch.len() < Frame::BATCH && self.has_room(Kind::Ring) {
            let next = match self.end {
                Some(end) => (self.sent < end).then(|| reader.read()).flatten(),
                None => self.read(reader, self.sent)?,
            };
            let Some(sample) = next else { break };
            if reader.passed() != self.sent {
                // Only a damaged slot leaves a gap, and the receiver must hear of it first.
                self.round = 0;
                break;
            }
            self.append(batch, reader, sample);
            reader.pass_over();
            self.sent += 1;
        }
        line.send(self.round, first, 0, batch);
        Ok(!batch.is_empty())
    }

    /// Sends the latest value, unless the receiver has it or too many are under way.
    fn send_value(
        &mut self,
        reader: &mut Reader,
        batch: &mut Vec<u8>,
        line: &Line,
    ) -> Result<bool> {
        if !self.has_room(Kind::Latest) {
            return Ok(false);
        }
        let fresh = match self.end {
            Some(_) => None,
            None => self.read(reader, reader.held_number().max(self.start))?,
        };
        // A value that has been lost is sent again.
        let is_owed = reader.held_number() > self.sent;
        let Some(sample) = fresh.or_else(|| is_owed.then(|| reader.read())?) else {
            return Ok(false);
        };
        if reader.held_number() <= self.sent {
            return Ok(false);
        }
        // The clock is read first, so that the time is never too late.
        let published = clock::now().saturating_sub(reader.age().map_or(u64::MAX, nanos));
        self.append(batch, reader, sample);
        self.sent = reader.held_number();
        self.under_way.push_back(self.sent);
        line.send(self.round, self.sent, line.far_time(published), batch);
        Ok(true)
    }

    /// The next message. If the writer has gone instead, the flow ends at `last`.
    fn read(&mut self, reader: &mut Reader, last: u64) -> Result<Option<Sample>> {
        match reader.read_if_ready() {
            Err(Error::PeerGone { .. }) => {
                self.end = Some(last);
                Ok(None)
            }
            other => other,
        }
    }

    /// Adds to a batch what `reader` has just read.
    fn append(&self, batch: &mut Vec<u8>, reader: &Reader, sample: Sample) {
        let schema = reader.schema().expect("a message has a type");
        let size = schema.head_size() + sample.elements * schema.element_size().unwrap_or(0);
        // SAFETY: the sample has that size, and stays as it is until the reader is used again.
        let message = unsafe { slice::from_raw_parts(sample.data.as_ptr(), size) };
        wire::append(batch, message);
        if let Some(scrubber) = &self.scrubber {
            let start = batch.len() - size;
            scrubber.scrub(&mut batch[start..]);
        }
    }
}
