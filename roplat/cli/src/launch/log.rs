//! The lines of all processes, each after its name. A slow reader of them holds no process up.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, IsTerminal, PipeReader, Read, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::RecvTimeoutError;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::backlog::{self, Receiver, Sender};
use crate::terminal::escaped;

/// The most bytes that wait to be printed. Past it, lines are dropped and counted.
const BUDGET: usize = 32 << 20;
/// A longer line is broken.
const LONGEST_LINE: u64 = 64 << 10;
const OWN_NAME: &str = "roplat";

#[derive(Clone)]
pub(super) struct Log(Arc<Shared>);

struct Shared {
    /// `None` ends the log.
    lines: Sender<Option<String>>,
    names: Vec<String>,
    has_colours: bool,
}

pub(super) struct Printer(Receiver<Option<String>>);

/// The thread that reads one run's output.
pub(super) struct Relay {
    thread: JoinHandle<()>,
    has_seen_awaited: Arc<AtomicBool>,
}

impl Log {
    pub(super) fn new<'a>(names: impl Iterator<Item = &'a str>) -> (Self, Printer) {
        let (lines, queue) = backlog::new(BUDGET);
        let shared = Shared {
            lines,
            names: names.chain([OWN_NAME]).map(String::from).collect(),
            has_colours: io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none(),
        };
        (Self(Arc::new(shared)), Printer(queue))
    }

    /// A line of the launcher's own, which is never dropped.
    pub(super) fn own(&self, text: impl Display) {
        self.send(&self.prefix(OWN_NAME), text);
    }

    /// Passes a process's lines on, and looks for `awaited` in them.
    pub(super) fn relay(&self, name: &str, output: PipeReader, awaited: Option<String>) -> Relay {
        let has_seen_awaited = Arc::<AtomicBool>::default();
        let (log, name, seen) = (self.clone(), name.to_owned(), Arc::clone(&has_seen_awaited));
        let thread = thread::spawn(move || {
            let (prefix, mut output, mut bytes) =
                (log.prefix(&name), BufReader::new(output), vec![]);
            let mut dropped = 0;
            let report = |dropped: u64| {
                if dropped > 0 {
                    log.own(format_args!(
                        "dropped {dropped} lines of {name}: the output is slow"
                    ));
                }
            };
            while let Ok(1..) = (&mut output)
                .take(LONGEST_LINE)
                .read_until(b'\n', &mut bytes)
            {
                let line = plain(&String::from_utf8_lossy(&bytes));
                // Once lines are dropped, the gap lasts until there is room for many.
                if log
                    .0
                    .lines
                    .has_room(if dropped > 0 { BUDGET / 2 } else { line.len() })
                {
                    report(std::mem::take(&mut dropped));
                    log.send(&prefix, &line);
                } else {
                    dropped += 1;
                }
                if awaited.as_ref().is_some_and(|text| line.contains(text)) {
                    seen.store(true, Relaxed);
                }
                bytes.clear();
            }
            report(dropped);
        });
        Relay {
            thread,
            has_seen_awaited,
        }
    }

    pub(super) fn close(&self) {
        self.0.lines.send(0, None);
    }

    fn prefix(&self, name: &str) -> String {
        let Shared {
            names, has_colours, ..
        } = &*self.0;
        let width = (names.iter().map(|name| name.chars().count()).max()).unwrap_or(0);
        let style = match names.iter().position(|known| known == name) {
            Some(index) if name != OWN_NAME => [36, 33, 32, 35, 34][index % 5],
            _ => 1,
        };
        match has_colours {
            true => format!("\x1b[{style}m{name:width$} |\x1b[m"),
            false => format!("{name:width$} |"),
        }
    }

    fn send(&self, prefix: &str, text: impl Display) {
        let line = format!("{prefix} {}\n", escaped(text));
        self.0.lines.send(line.len(), Some(line));
    }
}

impl Relay {
    pub(super) fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }

    pub(super) fn has_seen_awaited(&self) -> bool {
        self.has_seen_awaited.load(Relaxed)
    }
}

impl Printer {
    /// Prints until the log is closed.
    pub(super) fn print(self, out: &mut impl Write) -> io::Result<()> {
        let mut patience = Duration::MAX;
        loop {
            patience = match self.0.receive(patience) {
                Ok(Some(line)) => out.write_all(line.as_bytes()).map(|()| Duration::ZERO)?,
                Err(RecvTimeoutError::Timeout) => out.flush().map(|()| Duration::MAX)?,
                Ok(None) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
            };
        }
    }
}

/// A line without its end, its tabs, and the colours that loggers write even to a pipe.
fn plain(line: &str) -> String {
    let mut parts = line.trim_end_matches(['\r', '\n']).split("\x1b[");
    let first = parts.next().unwrap_or_default().to_owned();
    let line = parts.fold(first, |line, part| {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        match rest.strip_prefix('m') {
            Some(text) => line + text,
            None => line + "\x1b[" + part,
        }
    });
    line.replace('\t', "    ")
}
