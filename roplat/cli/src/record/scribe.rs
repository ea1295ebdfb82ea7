//! The thread that writes the file.

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::mpsc::RecvTimeoutError;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use mcap::{Compression, McapResult};

use crate::backlog::{self, Receiver, Sender};
use crate::recording::{Stream, Writer};

/// The longest that a message stays in this process, if the disk keeps up.
const FLUSH_EVERY: Duration = Duration::from_millis(250);

pub(super) struct Scribe {
    entries: Sender<Entry>,
    streams: usize,
    /// One reading of both clocks, so that setting the wall clock moves no message.
    origin: (Duration, Instant),
    thread: JoinHandle<McapResult<()>>,
}

enum Entry {
    Stream(Box<Stream>),
    Message {
        stream: usize,
        sequence: u64,
        time: u64,
        bytes: Vec<u8>,
    },
    Missed(BTreeMap<String, u64>),
}

impl Scribe {
    /// `budget` is the most bytes that wait for the disk.
    pub(super) fn start(file: File, compression: Option<Compression>, budget: usize) -> Self {
        let (entries, queue) = backlog::new(budget);
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self {
            entries,
            streams: 0,
            origin: (since_epoch, Instant::now()),
            thread: thread::spawn(move || write_all(Writer::new(file, compression)?, &queue)),
        }
    }

    /// Adds a stream, and gives its number.
    pub(super) fn add(&mut self, stream: Stream) -> usize {
        self.entries.send(0, Entry::Stream(Box::new(stream)));
        self.streams += 1;
        self.streams - 1
    }

    pub(super) fn has_room(&self, message: &[u8]) -> bool {
        self.entries.has_room(message.len())
    }

    /// Queues a message that has just arrived.
    pub(super) fn write(&self, stream: usize, sequence: u64, bytes: Vec<u8>) {
        let len = bytes.len();
        let message = Entry::Message {
            stream,
            sequence,
            time: (self.origin.0 + self.origin.1.elapsed()).as_nanos() as u64,
            bytes,
        };
        self.entries.send(len, message);
    }

    pub(super) fn count_missed(&self, missed: BTreeMap<String, u64>) {
        self.entries.send(0, Entry::Missed(missed));
    }

    /// False once the file could not be written.
    pub(super) fn is_writing(&self) -> bool {
        !self.thread.is_finished()
    }

    /// Waits until the file is complete.
    pub(super) fn finish(self) -> McapResult<()> {
        drop(self.entries);
        self.thread.join().expect("valid messages can be encoded")
    }
}

fn write_all(mut writer: Writer, queue: &Receiver<Entry>) -> McapResult<()> {
    let mut due = Instant::now();
    loop {
        match queue.receive(due.saturating_duration_since(Instant::now())) {
            Ok(Entry::Stream(stream)) => writer.add(&stream)?,
            Ok(Entry::Message {
                stream,
                sequence,
                time,
                bytes,
            }) => writer.write(stream, sequence, time, &bytes)?,
            Ok(Entry::Missed(missed)) => writer.count_missed(&missed)?,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return writer.finish(),
        }
        if Instant::now() >= due {
            writer.flush()?;
            due = Instant::now() + FLUSH_EVERY;
        }
    }
}
