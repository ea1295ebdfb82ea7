//! What all ends have in common: one thread at a time, closing, a status and a descriptor.

use std::cell::RefMut;
use std::ops::{Deref, DerefMut};
use std::os::fd::{AsRawFd, RawFd};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use pyo3::prelude::*;
use roplat::comm::raw::{Reader, Writer};
use roplat::comm::{self, Interrupter};
use roplat::schema::Schema;
use roplat::sys::fork::Process;
use roplat::sys::thread::lock;

use crate::Object;
use crate::cell::GilCell;
use crate::codec::{Codec, Form};
use crate::error::{OrRaise, closed, exception, to_python_error};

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

    #[inline(always)]
    pub(crate) fn writer(&mut self) -> &mut Writer {
        match self {
            Self::Writer(writer) => writer,
            Self::Reader(_) => unreachable!("a writing class holds a writer"),
        }
    }

    #[inline(always)]
    pub(crate) fn reader(&mut self) -> &mut Reader {
        match self {
            Self::Reader(reader) => reader,
            Self::Writer(_) => unreachable!("a reading class holds a reader"),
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
    /// Empty once the end is closed, and while it is in `bed`.
    raw: GilCell<Option<RawEnd>>,
    /// Where the end lies while a thread waits on it without the GIL.
    pub bed: Mutex<Option<RawEnd>>,
    closed: AtomicBool,
    /// Wakes the task that awaits this end.
    waker: GilCell<Option<Py<PyAny>>>,
    interrupter: Interrupter,
    process: Process,
    /// Empty while an end that was opened with no type is alone.
    codec: OnceLock<Arc<Codec>>,
    name: Option<String>,
}

/// The use of an open end.
pub(crate) struct Held<'a> {
    raw: RefMut<'a, Option<RawEnd>>,
    closed: &'a AtomicBool,
}

impl Deref for Held<'_> {
    type Target = RawEnd;

    fn deref(&self) -> &RawEnd {
        self.raw.as_ref().expect("the end is open")
    }
}

impl DerefMut for Held<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut RawEnd {
        self.raw.as_mut().expect("the end is open")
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
            raw: GilCell::new(Some(raw)),
            bed: Mutex::default(),
            closed: AtomicBool::new(false),
            waker: GilCell::default(),
            process: Process::current(),
            codec: codec.map(OnceLock::from).unwrap_or_default(),
            name,
        }
    }

    #[inline(always)]
    pub fn hold<'a>(&'a self, py: Python<'a>) -> PyResult<Held<'a>> {
        let closed = &self.closed;
        match self.raw.get(py).try_borrow_mut() {
            Ok(raw) if raw.is_some() => Ok(Held { raw, closed }),
            _ => Err(self.refusal()),
        }
    }

    /// Moves the end to its bed, until [`get_up`](Self::get_up).
    pub fn lie_down(&self, py: Python<'_>) -> PyResult<()> {
        let raw = self.hold(py)?.raw.take();
        *lock(&self.bed) = raw;
        Ok(())
    }

    pub fn get_up(&self, py: Python<'_>) {
        let raw = lock(&self.bed).take();
        self.raw.get(py).replace(raw.filter(|_| !self.closed()));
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
        let raw = self.hold(py)?.raw.take().expect("the end is open");
        self.closed.store(true, Relaxed);
        self.wake_task(py);
        Ok(raw)
    }

    fn wake_task(&self, py: Python<'_>) {
        let waker = self.waker.get(py).take();
        if let Some(waker) = waker.filter(|_| self.process.is_current()) {
            // It fails only if the task's loop is closed, and then nobody is left to wake.
            let _ = waker.call0(py);
        }
    }

    #[inline(always)]
    pub fn writer_codec(&self) -> &Arc<Codec> {
        self.codec.get().expect("a writer has a type")
    }

    /// Uses a reader's idle time to make the object for its next message.
    #[inline(always)]
    pub fn prepare(&self, py: Python<'_>) -> PyResult<()> {
        match self.codec.get() {
            Some(codec) if codec.form == Form::Fixed => codec.item.prepare(py),
            _ => Ok(()),
        }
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
        if self.closed.swap(true, Relaxed) {
            return;
        }
        let is_in_bed =
            (self.raw.get(py).try_borrow_mut()).is_ok_and(|mut raw| raw.take().is_none());
        // In a forked child the sleeper is missing, and would never leave the bed.
        if is_in_bed && self.process.is_current() {
            self.interrupter.interrupt();
            py.detach(|| *lock(&self.bed) = None);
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
            let mut held = self.hold(py)?;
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
    fn status(&self, py: Python<'_>) -> PyResult<Status> {
        if self.closed() {
            return Ok(Status::Closed);
        }
        Ok(match self.hold(py)?.end().status() {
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
    fn fileno(&self, py: Python<'_>) -> PyResult<RawFd> {
        let mut held = self.hold(py)?;
        Ok(held.end().descriptor().or_raise()?.as_raw_fd())
    }

    /// A descriptor to sleep on once, or `None` if the end has news already.
    fn _arm(&self, py: Python<'_>) -> PyResult<Option<RawFd>> {
        let mut held = self.hold(py)?;
        Ok(held.end().arm().or_raise()?.map(|fd| fd.as_raw_fd()))
    }

    /// Makes a task the one that awaits this end, or with `None` ends that. `close` calls `waker`.
    fn _watch(&self, py: Python<'_>, waker: Option<Py<PyAny>>) -> PyResult<()> {
        if waker.is_some() && self.waker.get(py).borrow().is_some() {
            return Err(exception("InUse", "another task awaits this end".into()));
        }
        self.waker.get(py).replace(waker);
        Ok(())
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (_type, _value, _traceback, /))]
    fn __exit__(&self, _type: &Object<'_>, _value: &Object<'_>, _traceback: &Object<'_>) {
        self.close(_type.py());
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
