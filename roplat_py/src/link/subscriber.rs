//! The receiving end of a topic.

use std::os::fd::{AsRawFd, RawFd};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::UNIX_EPOCH;

use pyo3::prelude::*;
use roplat::link::{self, Statistics, raw};
use roplat::sys::thread::lock;

use super::callback::Callback;
use super::gate::call;
use super::handle::{Handle, InUse, Resource, unattended};
use super::payload::Payload;
use super::records;
use super::wait::{Countdown, in_python};
use crate::Object;
use crate::error::{OrRaise, exception};

unattended!(link::Subscription);

/// Calls a callback with each message, on a thread of its own, for as long as it is kept.
#[pyclass(frozen, immutable_type, extends = Handle, module = "roplat.link")]
pub struct Subscription;

impl Subscription {
    pub fn start(
        subscriber: raw::Subscriber,
        payload: Arc<Payload>,
        callback: Arc<Callback>,
        with_info: bool,
    ) -> roplat::Result<link::Subscription> {
        subscriber.with_callback(move |bytes, info| {
            let outcome = callback.run(|function| {
                let py = function.py();
                match payload.decode(py, bytes)? {
                    Ok(message) if with_info => {
                        let info = Bound::new(py, SampleInfo(info.clone()))?.into_any();
                        call(function, [message, info])?
                    }
                    Ok(message) => call(function, [message])?,
                    Err(cause) => return Ok(Err(cause)),
                };
                Ok(Ok(()))
            });
            outcome.unwrap_or_else(|miss| {
                miss.report();
                Ok(())
            })
        })
    }
}

#[pymethods]
impl Subscription {
    /// What has become of its messages so far.
    fn statistics<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        let handle = slf.as_super().get();
        let counts = handle.open::<link::Subscription>(slf.py())?.statistics();
        records::statistics(slf.py(), counts)
    }
}

struct Reading {
    /// Locked only by whoever has the [`Turn`], or under the GIL while nobody has.
    raw: Mutex<raw::Subscriber>,
    closer: raw::Closer,
    is_busy: AtomicBool,
    /// As of the last nap, for other threads to read during the next.
    counts: Mutex<Statistics>,
}

impl Resource for Reading {
    fn cancel(&self) {
        self.closer.close();
    }
}

/// One thread's use of a subscriber.
struct Turn<'py>(InUse<'py, Reading>);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.is_busy.store(false, Relaxed);
    }
}

/// Receives the messages of the topics that match a pattern, when asked. One thread or task uses
/// it at a time, and any may close it.
#[pyclass(frozen, immutable_type, extends = Handle, module = "roplat.link")]
pub struct Subscriber {
    payload: Arc<Payload>,
    /// The longest silence, in seconds.
    #[pyo3(get, name = "_deadline")]
    deadline: Option<f64>,
    /// Whether a task sleeps on it.
    is_awaited: AtomicBool,
}

impl Subscriber {
    pub fn of(
        py: Python<'_>,
        raw: raw::Subscriber,
        payload: Arc<Payload>,
        deadline: Option<f64>,
    ) -> PyResult<Bound<'_, Self>> {
        let name = raw.name().to_owned();
        let reading = Reading {
            closer: raw.closer(),
            raw: Mutex::new(raw),
            is_busy: false.into(),
            counts: Mutex::default(),
        };
        let subscriber = Self {
            payload,
            deadline,
            is_awaited: false.into(),
        };
        Handle::new(name, reading).into_object(py, subscriber)
    }

    fn turn<'py>(slf: &Bound<'py, Self>) -> PyResult<Turn<'py>> {
        let reading = slf.as_super().get().open::<Reading>(slf.py())?;
        if slf.get().is_awaited.load(Relaxed) || reading.is_busy.swap(true, Relaxed) {
            let text = "another thread or task is using this subscriber";
            return Err(exception("InUse", text.into()));
        }
        Ok(Turn(reading))
    }

    /// The next message if there is one, alone or with its [`SampleInfo`].
    fn take<'py>(slf: &Bound<'py, Self>, with_info: bool) -> PyResult<Option<Object<'py>>> {
        let (py, turn) = (slf.py(), Self::turn(slf)?);
        let taken = lock(&turn.0.raw).try_recv(|bytes, info| {
            Ok(match slf.get().payload.decode(py, bytes) {
                Ok(message) if with_info => (message?, SampleInfo(info.clone()))
                    .into_pyobject(py)
                    .map(Bound::into_any),
                Ok(message) => Ok(message?),
                Err(interruption) => Err(interruption),
            })
        });
        taken.or_raise()?.transpose()
    }

    fn receive<'py>(
        slf: &Bound<'py, Self>,
        timeout: Option<f64>,
        with_info: bool,
    ) -> PyResult<Object<'py>> {
        let countdown = Countdown::new(timeout)?;
        loop {
            if let Some(message) = Self::take(slf, with_info)? {
                return Ok(message);
            }
            Self::sleep(slf, countdown)?;
        }
    }

    fn sleep(slf: &Bound<'_, Self>, countdown: Countdown) -> PyResult<()> {
        let (handle, turn) = (slf.as_super().get(), Self::turn(slf)?);
        let reading = &*turn.0;
        let note = |raw: &raw::Subscriber| *lock(&reading.counts) = raw.statistics();
        note(&lock(&reading.raw));
        let wait = |nap| {
            let mut raw = lock(&reading.raw);
            raw.wait(nap).inspect_err(|_| note(&raw))
        };
        (countdown.nap(slf.py(), || handle.check_open(), wait)?).or_raise()
    }
}

#[pymethods]
impl Subscriber {
    /// The next message, or `None`. It never waits.
    fn try_recv<'py>(slf: &Bound<'py, Self>) -> PyResult<Option<Object<'py>>> {
        Self::take(slf, false)
    }

    /// Like `try_recv`, but gives the message and its `SampleInfo`.
    fn try_recv_sample<'py>(slf: &Bound<'py, Self>) -> PyResult<Option<Object<'py>>> {
        Self::take(slf, true)
    }

    /// Waits for the next message.
    #[pyo3(signature = (timeout = None))]
    fn recv<'py>(slf: &Bound<'py, Self>, timeout: Option<f64>) -> PyResult<Object<'py>> {
        Self::receive(slf, timeout, false)
    }

    /// Like `recv`, but gives the message and its `SampleInfo`.
    #[pyo3(signature = (timeout = None))]
    fn recv_sample<'py>(slf: &Bound<'py, Self>, timeout: Option<f64>) -> PyResult<Object<'py>> {
        Self::receive(slf, timeout, true)
    }

    /// `recv` for asyncio. Cancelling it loses no message.
    #[pyo3(signature = (timeout = None))]
    fn recv_async<'py>(slf: &Bound<'py, Self>, timeout: Option<f64>) -> PyResult<Object<'py>> {
        in_python(
            slf.py(),
            "receive",
            (slf, slf.getattr("try_recv")?, timeout),
        )
    }

    /// `recv_sample` for asyncio.
    #[pyo3(signature = (timeout = None))]
    fn recv_sample_async<'py>(
        slf: &Bound<'py, Self>,
        timeout: Option<f64>,
    ) -> PyResult<Object<'py>> {
        let take = slf.getattr("try_recv_sample")?;
        in_python(slf.py(), "receive", (slf, take, timeout))
    }

    /// Waits until a message is there, and does not take it.
    #[pyo3(signature = (timeout = None))]
    fn wait(slf: &Bound<'_, Self>, timeout: Option<f64>) -> PyResult<()> {
        Self::sleep(slf, Countdown::new(timeout)?)
    }

    /// How many messages wait. Some may yet be dropped for their age or their type.
    fn backlog(slf: &Bound<'_, Self>) -> PyResult<usize> {
        Ok(lock(&Self::turn(slf)?.0.raw).backlog())
    }

    /// What has become of its messages so far. Any thread may ask.
    fn statistics<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        let reading = slf.as_super().get().open::<Reading>(slf.py())?;
        if let Ok(raw) = reading.raw.try_lock() {
            *lock(&reading.counts) = raw.statistics();
        }
        let counts = *lock(&reading.counts);
        records::statistics(slf.py(), counts)
    }

    /// Makes a task the one that awaits it, and gives the descriptor to sleep on. `None` means that
    /// there may be a message already.
    fn _arm(slf: &Bound<'_, Self>) -> PyResult<Option<RawFd>> {
        let turn = Self::turn(slf)?;
        let mut raw = lock(&turn.0.raw);
        let descriptor = raw.arm().or_raise()?.map(|it| it.as_raw_fd());
        slf.get().is_awaited.store(descriptor.is_some(), Relaxed);
        Ok(descriptor)
    }

    /// Ends the sleep that `_arm` began.
    fn _disarm(&self) {
        self.is_awaited.store(false, Relaxed);
    }

    fn __iter__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        crate::wait::in_python(slf.py(), "iterate", (slf.getattr("recv")?,))
    }

    fn __aiter__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        in_python(slf.py(), "Messages", (slf,))
    }
}

/// Where a message comes from, and when. A stock zenoh program tells only the topic.
#[pyclass(frozen, module = "roplat.link")]
pub struct SampleInfo(link::SampleInfo);

#[pymethods]
impl SampleInfo {
    /// The topic that it was published on, with no wildcard.
    #[getter]
    fn topic(&self) -> &str {
        self.0.topic()
    }

    /// The publisher's node.
    #[getter]
    fn sender(&self) -> Option<&str> {
        self.0.sender()
    }

    /// The `id` of the publisher's `Endpoint`.
    #[getter]
    fn publisher(&self) -> Option<u64> {
        self.0.publisher()
    }

    /// The name of the type that the publisher announced.
    #[getter]
    fn type_name(&self) -> Option<&str> {
        self.0.type_name()
    }

    /// Its number among its publisher's messages, from 1.
    #[getter]
    fn sequence(&self) -> Option<u64> {
        self.0.sequence()
    }

    /// When it was published, as its sender's `time.time()`.
    #[getter]
    fn publish_time(&self) -> Option<f64> {
        let since = self.0.publish_time()?.duration_since(UNIX_EPOCH).ok()?;
        Some(since.as_secs_f64())
    }

    /// The seconds since it was published. For one from another host with no lifespan, since it arrived.
    fn age(&self) -> f64 {
        self.0.age().as_secs_f64()
    }

    fn __repr__(&self) -> String {
        let sender = self.sender().zip(self.sequence());
        let sender = sender.map(|(node, number)| format!(", number {number} from {node}"));
        let (topic, sender) = (self.topic(), sender.unwrap_or_default());
        format!("<roplat.link.SampleInfo on {topic}{sender}>")
    }
}
