//! Passes the kernel's log to `logging`.
//!
//! A thread of its own delivers it, so the kernel never waits for the GIL and no handler runs in
//! the middle of a call on an end.

use std::sync::Mutex;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};

use pyo3::prelude::*;
use roplat::sys::fork::PerProcess;
use roplat::sys::thread::lock;
use tracing::{Level, Metadata};

/// Records beyond this many are dropped while Python is busy.
const BACKLOG: usize = 1024;

struct Record {
    logger: String,
    level: u8,
    text: String,
}

#[derive(Default)]
enum Courier {
    #[default]
    Idle,
    Running(SyncSender<Record>, JoinHandle<()>),
    Stopped,
}

static COURIER: PerProcess<Mutex<Courier>> = PerProcess::new();

impl Record {
    fn new(metadata: &Metadata<'_>, text: String) -> Self {
        let mut path = metadata.target().split("::").peekable();
        path.next_if_eq(&"roplat");
        Self {
            logger: path
                .next()
                .map_or("roplat".into(), |part| format!("roplat.{part}")),
            level: match *metadata.level() {
                Level::ERROR => 40,
                Level::WARN => 30,
                _ => 20,
            },
            text,
        }
    }
}

fn post(record: Record) {
    let mut courier = lock(COURIER.get());
    if let Courier::Idle = *courier {
        let (sender, records) = mpsc::sync_channel(BACKLOG);
        let builder = thread::Builder::new().name("roplat-log".into());
        if let Ok(thread) = builder.spawn(|| records.into_iter().for_each(deliver)) {
            *courier = Courier::Running(sender, thread);
        }
    }
    if let Courier::Running(sender, _) = &*courier {
        let _ = sender.try_send(record);
    }
}

fn deliver(record: Record) {
    Python::try_attach(|py| {
        let log = || {
            let logging = py.import("logging")?;
            let logger = logging.call_method1("getLogger", (record.logger,))?;
            logger.call_method1("log", (record.level, record.text))
        };
        if let Err(error) = log() {
            error.write_unraisable(py, None);
        }
    });
}

/// Sends the kernel's log to `logging`, unless it is the kernel of a Rust host, who decides.
#[pyfunction]
pub(crate) fn start_logging() {
    if !crate::embed::is_embedded() {
        roplat::log::forward(|metadata, text| post(Record::new(metadata, text)));
    }
}

/// Delivers what is left of the log, before the interpreter goes.
#[pyfunction]
pub(crate) fn stop_logging(py: Python<'_>) {
    let courier = std::mem::replace(&mut *lock(COURIER.get()), Courier::Stopped);
    if let Courier::Running(sender, thread) = courier {
        drop(sender);
        let _ = py.detach(|| thread.join());
    }
}
