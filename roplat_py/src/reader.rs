//! The reading ends.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use roplat::comm::raw::MAX_PAYLOAD;

use crate::Object;
use crate::codec::Form;
use crate::end::End;
use crate::error::OrRaise;
use crate::memory::Received;
use crate::view::{Borrow, Nothing, Slice, View, empty_batch};
use crate::wait::{Patience, coroutine, duration, in_python};

/// A consumer, a subscriber or an observer.
#[pyclass(frozen, subclass, extends = End, module = "roplat.comm")]
pub(crate) struct Reader;

/// Copies a message, and only then moves past it, so that a failure loses nothing.
#[inline(always)]
fn copy<'py>(py: Python<'py>, end: &End, received: Received<'_>) -> PyResult<Object<'py>> {
    let codec = end.reader_codec(py, received.reader)?;
    let value = codec.decode(py, received.bytes(codec))?;
    received.reader.finish();
    Ok(value)
}

#[inline(always)]
fn take<'py>(reader: &Bound<'py, Reader>) -> PyResult<Option<Object<'py>>> {
    let (py, end) = (reader.py(), reader.as_super().get());
    if let Some(received) = Received::any(end.hold(py)?.reader()).or_raise()? {
        return copy(py, end, received).map(Some);
    }
    end.prepare(py).map(|()| None)
}

fn take_within<'py>(reader: &Bound<'py, Reader>, timeout: Option<f64>) -> PyResult<Object<'py>> {
    let (py, end) = (reader.py(), reader.as_super().get());
    let mut patience = Patience::new(timeout)?;
    loop {
        if let Some(received) = Received::new(end.hold(py)?.reader()).or_raise()? {
            return copy(py, end, received);
        }
        end.prepare(py)?;
        sleep(py, end, &mut patience)?;
    }
}

fn sleep(py: Python<'_>, end: &End, patience: &mut Patience) -> PyResult<()> {
    patience.sleep(py, &[end], |raw, nap| raw[0].reader().wait(Some(nap)))
}

fn ask<T>(
    reader: &Bound<'_, Reader>,
    question: impl FnOnce(&mut roplat::comm::raw::Reader) -> T,
) -> PyResult<T> {
    Ok(question(
        reader.as_super().get().hold(reader.py())?.reader(),
    ))
}

#[pymethods]
impl Reader {
    /// Takes the next message, or a subscriber's latest value, and shows it where it lies. It never
    /// waits: with nothing to show, the result is false and `with` makes it `None`.
    fn borrow<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        let (py, end) = (slf.py(), slf.as_super().get());
        let mut held = end.hold(slf.py())?;
        let Some(mut received) = Received::any(held.reader()).or_raise()? else {
            return Nothing::get(py);
        };
        let codec = end.reader_codec(py, received.reader)?;
        let view = View::of_payload(py, codec, received.keep(codec)?, false)?;
        let borrow = view.into_object(py, Borrow)?;
        received.reader.finish();
        Ok(borrow.into_any())
    }

    /// Waits for a message or a new value, but takes nothing: the step before `borrow` or a batch.
    #[pyo3(signature = (timeout = None))]
    fn wait(slf: &Bound<'_, Self>, timeout: Option<f64>) -> PyResult<()> {
        let mut patience = Patience::new(timeout)?;
        match ask(slf, |reader| reader.is_ready())?.or_raise()? {
            true => Ok(()),
            false => sleep(slf.py(), slf.as_super().get(), &mut patience),
        }
    }

    /// `wait` for asyncio.
    #[pyo3(signature = (timeout = None))]
    fn wait_async<'py>(slf: &Bound<'py, Self>, timeout: Option<f64>) -> PyResult<Object<'py>> {
        coroutine(slf, "wait", (), timeout)
    }

    /// How many messages were skipped because their bytes were no valid value.
    fn invalid(slf: &Bound<'_, Self>) -> PyResult<u64> {
        ask(slf, |reader| reader.invalid())
    }
}

/// Reads a ring: every message, once, in order.
#[pyclass(frozen, subclass, extends = Reader, module = "roplat.comm")]
pub(crate) struct Consumer;

#[pymethods]
impl Consumer {
    /// Takes the oldest message, or gives `None`. It never waits.
    fn try_pop<'py>(slf: &Bound<'py, Self>) -> PyResult<Option<Object<'py>>> {
        take(slf.as_super())
    }

    /// Takes the oldest message, waiting for one.
    ///
    /// When a producer has gone and its messages are drained, one call raises `PeerGone`. The next
    /// waits for a new producer.
    #[pyo3(signature = (timeout = None))]
    fn pop<'py>(slf: &Bound<'py, Self>, timeout: Option<f64>) -> PyResult<Object<'py>> {
        take_within(slf.as_super(), timeout)
    }

    /// `pop` for asyncio. Cancelling it loses no message.
    #[pyo3(signature = (timeout = None))]
    fn pop_async<'py>(slf: &Bound<'py, Self>, timeout: Option<f64>) -> PyResult<Object<'py>> {
        coroutine(slf, "pop", (), timeout)
    }

    /// Takes the queued fixed-size messages, up to `most` and 256 MiB, as one array. It never waits.
    #[pyo3(signature = (most = None))]
    fn try_pop_batch<'py>(
        slf: &Bound<'py, Self>,
        most: Option<usize>,
    ) -> PyResult<Bound<'py, Slice>> {
        let (py, end) = (slf.py(), slf.as_super().as_super().get());
        let mut held = end.hold(slf.py())?;
        let reader = held.reader();
        Received::any(reader).or_raise()?;
        let most = reader.unread().min(most.unwrap_or(usize::MAX));
        if reader.schema().is_none() {
            // The channel has no type yet, so any empty array will do.
            return empty_batch(&py.import("ctypes")?.getattr("c_uint8")?);
        }
        let codec = end.reader_codec(py, reader)?;
        if codec.form != Form::Fixed {
            return Err(PyTypeError::new_err(
                "only fixed-size messages form batches",
            ));
        }
        // An observer may be behind by far more than the channel holds.
        let most = most.min((MAX_PAYLOAD / codec.item.size().max(1)).max(1));
        View::of_batch(codec, Received::batch(reader, codec, most)?).into_object(py, Slice)
    }

    /// How many messages are queued.
    fn unread(slf: &Bound<'_, Self>) -> PyResult<usize> {
        ask(slf.as_super(), |reader| reader.unread())
    }

    fn __iter__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        in_python(slf.py(), "iterate", (slf.getattr("pop")?,))
    }

    fn __aiter__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        in_python(slf.py(), "Stream", (slf, slf.getattr("pop")?))
    }
}

/// Watches a channel of either kind. It reads like a consumer, but gets copies, takes nothing away
/// and never holds the writer back.
#[pyclass(frozen, extends = Consumer, module = "roplat.comm")]
pub(crate) struct Observer;

#[pymethods]
impl Observer {
    /// How many messages were overwritten before this observer came to them.
    fn missed(slf: &Bound<'_, Self>) -> PyResult<u64> {
        ask(slf.as_super().as_super(), |reader| reader.missed())
    }
}

/// Reads the latest value of a channel. It never holds the publisher back.
#[pyclass(frozen, extends = Reader, module = "roplat.comm")]
pub(crate) struct Subscriber;

#[pymethods]
impl Subscriber {
    /// A copy of the latest value, or `None` before the first. It never goes backwards or waits.
    fn get_latest<'py>(slf: &Bound<'py, Self>) -> PyResult<Option<Object<'py>>> {
        take(slf.as_super())
    }

    /// The latest value, if it was published at most `max_age` seconds ago.
    fn get_fresh<'py>(slf: &Bound<'py, Self>, max_age: f64) -> PyResult<Option<Object<'py>>> {
        let (max_age, end) = (duration(max_age)?, slf.as_super().as_super().get());
        let mut held = end.hold(slf.py())?;
        let latest = Received::any(held.reader()).or_raise()?;
        let fresh = latest.filter(|it| it.reader.age().is_some_and(|age| age <= max_age));
        fresh.map(|it| copy(slf.py(), end, it)).transpose()
    }

    /// Waits for a value that this subscriber has not had.
    ///
    /// When a publisher has gone, one call raises `PeerGone`. The next waits for a new publisher.
    #[pyo3(signature = (timeout = None))]
    fn wait_new<'py>(slf: &Bound<'py, Self>, timeout: Option<f64>) -> PyResult<Object<'py>> {
        take_within(slf.as_super(), timeout)
    }

    /// `wait_new` for asyncio. Cancelling it takes no value.
    #[pyo3(signature = (timeout = None))]
    fn wait_new_async<'py>(slf: &Bound<'py, Self>, timeout: Option<f64>) -> PyResult<Object<'py>> {
        coroutine(slf, "wait_new", (), timeout)
    }

    /// Whether a value has been published that this subscriber has not had.
    fn has_new(slf: &Bound<'_, Self>) -> PyResult<bool> {
        ask(slf.as_super(), |reader| reader.has_new())
    }

    /// Whether the last read gave a value that this subscriber had not had before.
    fn is_new(slf: &Bound<'_, Self>) -> PyResult<bool> {
        ask(slf.as_super(), |reader| reader.is_new())
    }

    /// How many values were published between the last one read and the one before it.
    fn skipped(slf: &Bound<'_, Self>) -> PyResult<u64> {
        ask(slf.as_super(), |reader| reader.skipped())
    }

    /// How many seconds ago the last value read was published, or `None` before the first.
    fn age(slf: &Bound<'_, Self>) -> PyResult<Option<f64>> {
        ask(slf.as_super(), |reader| Some(reader.age()?.as_secs_f64()))
    }

    /// Whether a publisher has the channel open.
    fn publisher_alive(slf: &Bound<'_, Self>) -> PyResult<bool> {
        ask(slf.as_super(), |reader| reader.writer_alive())
    }

    fn __iter__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        in_python(slf.py(), "iterate", (slf.getattr("wait_new")?,))
    }

    fn __aiter__<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        in_python(slf.py(), "Stream", (slf, slf.getattr("wait_new")?))
    }
}
