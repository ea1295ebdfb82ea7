//! Passes the kernel's log to `logging`.
//!
//! A thread of its own delivers it, so the kernel never waits for the GIL and no handler runs in
//! the middle of a call on an end.

use std::fmt::{Debug, Write};
use std::sync::Mutex;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};

use pyo3::prelude::*;
use roplat::sys::fork::PerProcess;
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Metadata, span};

use crate::end::lock;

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

struct ToLogging;

impl tracing::Subscriber for ToLogging {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        let is_ours = metadata.target().starts_with("roplat");
        metadata.is_event() && *metadata.level() <= if is_ours { Level::INFO } else { Level::WARN }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::INFO)
    }

    fn event(&self, event: &Event<'_>) {
        let mut text = String::new();
        event.record(&mut |field: &tracing::field::Field, value: &dyn Debug| {
            let _ = match field.name() {
                "message" => write!(text, "{value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        let mut path = event.metadata().target().split("::").peekable();
        path.next_if_eq(&"roplat");
        post(Record {
            logger: path
                .next()
                .map_or("roplat".into(), |part| format!("roplat.{part}")),
            level: match *event.metadata().level() {
                Level::ERROR => 40,
                Level::WARN => 30,
                _ => 20,
            },
            text,
        });
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

/// Sends the kernel's log to `logging`, unless it is the kernel of a Rust host, who decides.
#[pyfunction]
pub(crate) fn start_logging() {
    if !crate::embed::is_embedded() {
        // It fails when the package is imported a second time, and then it is done already.
        let _ = tracing::subscriber::set_global_default(ToLogging);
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
