//! The writing ends.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use roplat::Error;

use crate::codec::Form;
use crate::end::End;
use crate::error::{OrRaise, to_python_error};
use crate::loan::Loan;
use crate::memory::Payload;
use crate::wait::{Patience, coroutine};

/// A producer or a publisher.
#[pyclass(frozen, subclass, extends = End, module = "roplat.comm")]
pub(crate) struct Writer;

#[pymethods]
impl Writer {
    /// Lends the memory of the next message, to fill in place. A variable-size payload needs its
    /// number of elements. It never waits: a ring raises `Full`, `NotReady` or `PeerGone`.
    ///
    /// The memory holds an earlier message or a blank one, so set all of it.
    #[pyo3(signature = (length = None))]
    fn loan<'py>(slf: &Bound<'py, Self>, length: Option<usize>) -> PyResult<Bound<'py, Loan>> {
        let end = slf.as_super();
        let codec = end.get().writer_codec();
        let problem = match (codec.form, length) {
            (Form::Fixed, None) => return Loan::new(end, 0),
            (Form::Fixed, Some(_)) => "has a fixed size, so its loan takes no length",
            (_, Some(length)) => return Loan::new(end, length),
            (_, None) => "has a variable size, so its loan needs a length",
        };
        let name = codec.schema.name();
        Err(PyTypeError::new_err(format!("{name} {problem}")))
    }
}

/// Writes a ring. Each message that it accepts is queued, in order, for a consumer.
#[pyclass(frozen, extends = Writer, module = "roplat.comm")]
pub(crate) struct Producer;

impl Producer {
    #[inline(always)]
    fn end<'a>(slf: &'a Bound<'_, Self>) -> &'a End {
        slf.as_super().as_super().get()
    }
}

/// Whether the ring took a message.
#[inline(always)]
fn accepted(outcome: roplat::Result<()>) -> PyResult<bool> {
    match outcome {
        Ok(()) => Ok(true),
        Err(Error::Full | Error::NotReady { .. } | Error::PeerGone { .. }) => Ok(false),
        Err(error) => Err(to_python_error(error)),
    }
}

#[pymethods]
impl Producer {
    /// Queues a copy of `message`, and says whether it did. It never waits; `status` tells a full
    /// ring from a missing consumer.
    fn try_push(slf: &Bound<'_, Self>, message: &Bound<'_, PyAny>) -> PyResult<bool> {
        let end = Self::end(slf);
        (end.writer_codec()).encode(message, |payload| {
            accepted(payload.send(end.hold(slf.py())?.writer()))
        })
    }

    /// Queues a copy of `message`, waiting for a first consumer and for room.
    #[pyo3(signature = (message, timeout = None))]
    fn push(
        slf: &Bound<'_, Self>,
        message: &Bound<'_, PyAny>,
        timeout: Option<f64>,
    ) -> PyResult<()> {
        let (end, mut patience) = (Self::end(slf), Patience::new(timeout)?);
        end.writer_codec().encode(message, |payload| {
            let elements = payload.elements;
            loop {
                match payload.send(end.hold(slf.py())?.writer()) {
                    Err(Error::Full | Error::NotReady { .. }) => {}
                    outcome => return outcome.or_raise(),
                }
                patience.sleep(slf.py(), &[end], |raw, nap| {
                    raw[0].writer().claim_within(elements, Some(nap)).map(drop)
                })?;
            }
        })
    }

    /// `push` for asyncio. If it is cancelled, nothing was sent.
    #[pyo3(signature = (message, timeout = None))]
    fn push_async<'py>(
        slf: &Bound<'py, Self>,
        message: &Bound<'py, PyAny>,
        timeout: Option<f64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        coroutine(slf, "push", (message,), timeout)
    }

    /// Queues fixed-size messages from the front of an array or a list until one is refused, and
    /// says how many it queued. It never waits.
    fn try_push_batch(slf: &Bound<'_, Self>, messages: &Bound<'_, PyAny>) -> PyResult<usize> {
        let end = Self::end(slf);
        let codec = end.writer_codec();
        if codec.form != Form::Fixed || codec.item.size() == 0 {
            let text = "only messages of a fixed size above zero form batches";
            return Err(PyTypeError::new_err(text));
        }
        codec.with_items(messages, |bytes| {
            let (mut held, mut sent) = (end.hold(slf.py())?, 0);
            for message in bytes.chunks_exact(codec.item.size()) {
                match accepted(Payload::fixed(message).send(held.writer())) {
                    Ok(true) => sent += 1,
                    // After some were queued, the caller needs their count. The next call raises.
                    Err(error) if sent == 0 => return Err(error),
                    _ => break,
                }
            }
            Ok(sent)
        })
    }

    /// Waits until there is a consumer and room. After `PeerGone`, this waits for the successor.
    #[pyo3(signature = (timeout = None))]
    fn wait_ready(slf: &Bound<'_, Self>, timeout: Option<f64>) -> PyResult<()> {
        let departures = Self::end(slf).hold(slf.py())?.writer().departures();
        Self::_wait_ready_since(slf, departures, timeout)
    }

    /// `wait_ready` for asyncio.
    #[pyo3(signature = (timeout = None))]
    fn wait_ready_async<'py>(
        slf: &Bound<'py, Self>,
        timeout: Option<f64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let departures = Self::end(slf).hold(slf.py())?.writer().departures();
        coroutine(slf, "_wait_ready_since", (departures,), timeout)
    }

    /// A part of a `wait_ready` that began when so many consumers had gone.
    fn _wait_ready_since(
        slf: &Bound<'_, Self>,
        departures: u32,
        timeout: Option<f64>,
    ) -> PyResult<()> {
        let (end, mut patience) = (Self::end(slf), Patience::new(timeout)?);
        if end
            .hold(slf.py())?
            .writer()
            .is_ready(departures)
            .or_raise()?
        {
            return Ok(());
        }
        patience.sleep(slf.py(), &[end], |raw, nap| {
            let writer = raw[0].writer();
            match writer.wait_ready(Some(nap)) {
                // Nobody has left during this wait: its time is up, and no successor has come.
                Err(Error::PeerGone { channel }) if writer.departures() == departures => {
                    Err(Error::NotReady { channel })
                }
                outcome => outcome,
            }
        })
    }

    /// How many messages the ring holds.
    fn capacity(slf: &Bound<'_, Self>) -> PyResult<usize> {
        Ok(Self::end(slf).hold(slf.py())?.writer().capacity())
    }

    /// How many of this producer's messages no consumer has taken yet.
    fn unread(slf: &Bound<'_, Self>) -> PyResult<usize> {
        Ok(Self::end(slf).hold(slf.py())?.writer().unread())
    }

    /// Keeps what a departed consumer left unread from its successor, and says how many messages
    /// that was. It discards nothing while a consumer is there.
    fn discard_unread(slf: &Bound<'_, Self>) -> PyResult<usize> {
        Self::end(slf)
            .hold(slf.py())?
            .writer()
            .discard_unread()
            .or_raise()
    }
}

/// Writes a latest-value channel. It never waits, and writes each value once for all subscribers.
#[pyclass(frozen, extends = Writer, module = "roplat.comm")]
pub(crate) struct Publisher;

#[pymethods]
impl Publisher {
    /// Makes a copy of `value` the latest.
    fn publish(slf: &Bound<'_, Self>, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let end = slf.as_super().as_super().get();
        (end.writer_codec()).encode(value, |payload| {
            payload.send(end.hold(slf.py())?.writer()).or_raise()
        })
    }

    /// How many subscribers are there.
    fn subscribers(slf: &Bound<'_, Self>) -> PyResult<usize> {
        Ok(slf
            .as_super()
            .as_super()
            .get()
            .hold(slf.py())?
            .writer()
            .readers())
    }
}
