//! What all ends have in common: one thread at a time, closing, a status and a descriptor.

use std::os::fd::{AsRawFd, RawFd};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use roplat::comm::raw::{Reader, Writer};
use roplat::comm::{self, Interrupter};
use roplat::schema::Schema;
use roplat::sys::fork::Process;

use crate::codec::Codec;
use crate::error::{OrRaise, closed, exception, to_python_error};

/// Locks a mutex whose content no panic can leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A type-erased end, as a typed end's `into_raw` gives it and `from_raw` takes it.
pub enum RawEnd {
    /// A producer or a publisher.
    Writer(Box<Writer>),
    /// A consumer, a subscriber or an observer.
    Reader(Box<Reader>),
}

impl From<Writer> for RawEnd {
    fn from(writer: Writer) -> Self {
        Self::Writer(Box::new(writer))
    }
}

impl From<Reader> for RawEnd {
    fn from(reader: Reader) -> Self {
        Self::Reader(Box::new(reader))
    }
}

impl RawEnd {
    pub(crate) fn end(&mut self) -> &mut dyn comm::End {
        match self {
            Self::Writer(writer) => &mut **writer,
            Self::Reader(reader) => &mut **reader,
        }
    }

    pub(crate) fn schema(&self) -> Option<&Schema> {
        match self {
            Self::Writer(writer) => writer.schema(),
            Self::Reader(reader) => reader.schema(),
        }
    }
}

/// How an end stands with the other side.
#[pyclass(frozen, eq, hash, module = "roplat")]
#[pyo3(rename_all = "SCREAMING_SNAKE_CASE")]
#[derive(PartialEq, Hash)]
pub(crate) enum Status {
    Connected,
    NotReady,
    PeerGone,
    SchemaMismatch,
    Removed,
    Forked,
    Closed,
}

/// Any end of any channel. One thread uses it at a time, and any thread may close it.
#[pyclass(frozen, subclass, generic, weakref, module = "roplat.comm")]
pub(crate) struct End {
    /// Nobody who holds the GIL waits for this lock.
    raw: Mutex<Option<RawEnd>>,
    closed: AtomicBool,
    /// Whether a thread has let go of the GIL to wait on this end.
    pub asleep: AtomicBool,
    /// Wakes the task that awaits this end.
    waker: Mutex<Option<Py<PyAny>>>,
    interrupter: Interrupter,
    process: Process,
    /// Empty while an end that was opened with no type is alone.
    codec: OnceLock<Arc<Codec>>,
    name: Option<String>,
}

/// The use of an open end.
pub(crate) struct Held<'a> {
    raw: MutexGuard<'a, Option<RawEnd>>,
    closed: &'a AtomicBool,
}

impl Held<'_> {
    #[inline(always)]
    pub fn raw(&mut self) -> &mut RawEnd {
        self.raw.as_mut().expect("the end is open")
    }

    #[inline(always)]
    pub fn writer(&mut self) -> &mut Writer {
        match self.raw() {
            RawEnd::Writer(writer) => writer,
            RawEnd::Reader(_) => unreachable!("a writing class holds a writer"),
        }
    }

    #[inline(always)]
    pub fn reader(&mut self) -> &mut Reader {
        match self.raw() {
            RawEnd::Reader(reader) => reader,
            RawEnd::Writer(_) => unreachable!("a reading class holds a reader"),
        }
    }
}

impl Drop for Held<'_> {
    /// Completes a `close` that came in the middle of a call, say from a finalizer.
    #[inline(always)]
    fn drop(&mut self) {
        if self.closed.load(Relaxed) {
            *self.raw = None;
        }
    }
}

impl End {
    /// `codec` is that of the end's schema. Only a reader may lack it.
    pub fn new(mut raw: RawEnd, codec: Option<Arc<Codec>>, name: Option<String>) -> Self {
        Self {
            interrupter: raw.end().interrupter(),
            raw: Mutex::new(Some(raw)),
            closed: AtomicBool::new(false),
            asleep: AtomicBool::new(false),
            waker: Mutex::new(None),
            process: Process::current(),
            codec: codec.map(OnceLock::from).unwrap_or_default(),
            name,
        }
    }

    #[inline(always)]
    pub fn hold(&self) -> PyResult<Held<'_>> {
        match self.asleep.load(Relaxed) {
            false => self.try_hold(),
            true => None,
        }
        .ok_or_else(|| self.refusal())
    }

    /// For the thread that has set `asleep`.
    #[inline(always)]
    pub fn try_hold(&self) -> Option<Held<'_>> {
        let raw = match self.raw.try_lock() {
            Ok(raw) => raw,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return None,
        };
        let closed = &self.closed;
        Some(Held { raw, closed }).filter(|_| !closed.load(Relaxed))
    }

    #[cold]
    fn refusal(&self) -> PyErr {
        if self.closed.load(Relaxed) {
            closed()
        } else if !self.process.is_current() {
            to_python_error(roplat::Error::Forked)
        } else {
            exception("InUse", "another thread is using this end".into())
        }
    }

    /// Closes the Python object, and gives what was in it.
    pub fn take(&self, py: Python<'_>) -> PyResult<RawEnd> {
        let raw = self.hold()?.raw.take().expect("the end is open");
        self.closed.store(true, Relaxed);
        self.wake_task(py);
        Ok(raw)
    }

    fn wake_task(&self, py: Python<'_>) {
        let waker = lock(&self.waker).take();
        if let Some(waker) = waker.filter(|_| self.process.is_current()) {
            // It fails only if the task's loop is closed, and then nobody is left to wake.
            let _ = waker.call0(py);
        }
    }

    #[inline(always)]
    pub fn writer_codec(&self) -> &Arc<Codec> {
        self.codec.get().expect("a writer has a type")
    }

    /// The codec of a reader that has a message, and therefore a schema.
    #[inline(always)]
    pub fn reader_codec(&self, py: Python<'_>, reader: &Reader) -> PyResult<&Arc<Codec>> {
        if let Some(codec) = self.codec.get() {
            return Ok(codec);
        }
        let codec = Codec::generate(py, reader.schema().expect("a message has a schema"))?;
        Ok(self.codec.get_or_init(|| codec))
    }
}

#[pymethods]
impl End {
    /// Closes the end. A call that waits on it, in any thread or task, raises `Closed`.
    fn close(&self, py: Python<'_>) {
        self.closed.store(true, Relaxed);
        if self.asleep.load(Relaxed) && self.process.is_current() {
            self.interrupter.interrupt();
            py.detach(|| *lock(&self.raw) = None);
        } else {
            drop(self.try_hold());
        }
        self.wake_task(py);
    }

    /// Whether the end has been closed.
    #[getter]
    fn closed(&self) -> bool {
        self.closed.load(Relaxed)
    }

    /// What the channel carries. `None` while an end that was opened with no type is alone.
    #[getter]
    fn message_type(&self, py: Python<'_>) -> PyResult<Option<Py<PyAny>>> {
        if self.codec.get().is_none() {
            let mut held = self.hold()?;
            // A look makes the reader take up a writer that has come.
            held.reader().has_new();
            if held.reader().schema().is_some() {
                self.reader_codec(py, held.reader())?;
            }
        }
        Ok(self
            .codec
            .get()
            .map(|codec| codec.message_type.clone_ref(py)))
    }

    /// How this end stands with the other side.
    fn status(&self) -> PyResult<Status> {
        if self.closed() {
            return Ok(Status::Closed);
        }
        Ok(match self.hold()?.raw().end().status() {
            comm::Status::Connected => Status::Connected,
            comm::Status::PeerGone => Status::PeerGone,
            comm::Status::SchemaMismatch => Status::SchemaMismatch,
            comm::Status::Removed => Status::Removed,
            comm::Status::Forked => Status::Forked,
            _ => Status::NotReady,
        })
    }

    /// A descriptor for your own event loop, readable when the end has a message, room, or news of
    /// its peer's departure.
    ///
    /// Do not read it. Call the end until it has nothing more (for a subscriber, once).
    fn fileno(&self) -> PyResult<RawFd> {
        let mut held = self.hold()?;
        Ok(held.raw().end().descriptor().or_raise()?.as_raw_fd())
    }

    /// A descriptor to sleep on once, or `None` if the end has news already.
    fn _arm(&self) -> PyResult<Option<RawFd>> {
        let mut held = self.hold()?;
        Ok(held.raw().end().arm().or_raise()?.map(|fd| fd.as_raw_fd()))
    }

    /// Makes a task the one that awaits this end, or with `None` ends that. `close` calls `waker`.
    fn _watch(&self, waker: Option<Py<PyAny>>) -> PyResult<()> {
        if waker.is_some() && lock(&self.waker).is_some() {
            return Err(exception("InUse", "another task awaits this end".into()));
        }
        let previous = std::mem::replace(&mut *lock(&self.waker), waker);
        drop(previous);
        Ok(())
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<'_, PyTuple>) {
        self.close(_exception.py());
    }

    fn __repr__(slf: &Bound<'_, Self>) -> PyResult<String> {
        let this = slf.get();
        let state = if this.closed() { "closed " } else { "" };
        let carried = this.codec.get().map(|codec| codec.schema.name());
        let carried = carried.map_or(String::new(), |name| format!(" of {name}"));
        let name = this.name.as_ref().map(|name| format!(" on {name:?}"));
        let (class, name) = (slf.get_type().name()?, name.unwrap_or_default());
        Ok(format!("<{state}roplat.comm.{class}{carried}{name}>"))
    }
}
