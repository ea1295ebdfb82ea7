//! The sending end of a topic.

use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use roplat::link::{self, raw};

use super::handle::{Handle, InUse, Resource};
use super::payload::Payload;
use super::wait::Countdown;
use crate::Object;
use crate::codec::Form;
use crate::error::OrRaise;
use crate::memory::Memory;
use crate::view::View;

impl Resource for raw::Publisher {}

/// Sends messages on a topic. Threads may share it.
#[pyclass(frozen, immutable_type, extends = Handle, module = "roplat.link")]
pub struct Publisher(pub Arc<Payload>);

impl Publisher {
    #[inline]
    fn raw<'py>(slf: &Bound<'py, Self>) -> PyResult<InUse<'py, raw::Publisher>> {
        slf.as_super().get().open(slf.py())
    }

    #[inline]
    fn send(slf: &Bound<'_, Self>, message: &Object<'_>, may_wait: bool) -> PyResult<Py<Delivery>> {
        let (py, publisher) = (slf.py(), &*Self::raw(slf)?);
        let sent = slf.get().0.encode(message, |bytes| {
            let fill = |target: &mut [u8]| target.copy_from_slice(bytes);
            Ok(py.detach(|| publisher.publish_with(bytes.len(), may_wait, fill)))
        })?;
        Delivery::of(py, sent)
    }
}

#[pymethods]
impl Publisher {
    /// Sends a message. It waits up to 100 ms for a reliable subscriber that is full.
    fn publish(slf: &Bound<'_, Self>, message: &Object<'_>) -> PyResult<Py<Delivery>> {
        Self::send(slf, message, true)
    }

    /// Like `publish`, but passes a full subscriber over at once.
    fn try_publish(slf: &Bound<'_, Self>, message: &Object<'_>) -> PyResult<Py<Delivery>> {
        Self::send(slf, message, false)
    }

    /// Lends the memory of a ctypes message or of `length` bytes, to fill in place. It holds old data.
    #[pyo3(signature = (length = None))]
    fn loan<'py>(slf: &Bound<'py, Self>, length: Option<usize>) -> PyResult<Bound<'py, Loan>> {
        let (py, publisher, codec) = (slf.py(), &*Self::raw(slf)?, slf.get().0.in_place()?);
        let len = match (codec.form, length) {
            (Form::Fixed, None) => codec.size(0),
            (Form::Bytes, Some(length)) => length,
            (Form::Fixed, _) => return Err(PyTypeError::new_err("this message has a fixed size")),
            _ => return Err(PyTypeError::new_err("a loan of bytes needs a length")),
        };
        let memory = Memory::of_topic(py.detach(|| publisher.lend(len)).or_raise()?, len)?;
        if let Some(checker) = &codec.checker {
            // SAFETY: the memory is ours alone, aligned, and of the size of the checker's type.
            unsafe { checker.make_valid(memory.start(), 0) };
        }
        View::of_payload(py, codec, memory, true)?.into_object(py, Loan(slf.clone().unbind()))
    }

    /// How many subscribers get the next message. All other hosts together count as one.
    fn subscribers(slf: &Bound<'_, Self>) -> PyResult<usize> {
        let publisher = &*Self::raw(slf)?;
        Ok(slf.py().detach(|| publisher.subscribers()))
    }

    /// Waits until there are at least `count` subscribers.
    #[pyo3(signature = (count = 1, timeout = None))]
    fn wait_for_subscribers(
        slf: &Bound<'_, Self>,
        count: usize,
        timeout: Option<f64>,
    ) -> PyResult<()> {
        let (handle, publisher) = (slf.as_super().get(), &*Self::raw(slf)?);
        let wait = |nap| publisher.wait_for_subscribers(count, nap);
        (Countdown::new(timeout)?.nap(slf.py(), || handle.check_open(), wait)?).or_raise()
    }
}

/// What became of a published message. It is true if every reliable subscriber had room.
#[pyclass(frozen, module = "roplat.link")]
pub struct Delivery(link::Delivery);

impl Delivery {
    #[inline]
    fn of(py: Python<'_>, sent: roplat::Result<link::Delivery>) -> PyResult<Py<Self>> {
        static COMPLETE: PyOnceLock<Py<Delivery>> = PyOnceLock::new();
        let delivery = sent.or_raise()?;
        let make = || Py::new(py, Self(delivery));
        match delivery.is_complete() {
            true => Ok(COMPLETE.get_or_try_init(py, make)?.clone_ref(py)),
            false => make(),
        }
    }
}

#[pymethods]
impl Delivery {
    /// How many reliable subscribers were full and not waited for. Each may lose its oldest message.
    #[getter]
    fn passed_over(&self) -> usize {
        self.0.passed_over
    }

    /// Whether every reliable subscriber had room.
    fn is_complete(&self) -> bool {
        self.0.is_complete()
    }

    fn __bool__(&self) -> bool {
        self.is_complete()
    }

    fn __repr__(&self) -> String {
        format!("Delivery(passed_over={})", self.0.passed_over)
    }
}

/// The memory of a message that is about to be published. Nothing is sent without `commit`.
#[pyclass(frozen, immutable_type, extends = View, module = "roplat.link")]
pub(crate) struct Loan(Py<Publisher>);

#[pymethods]
impl Loan {
    /// A ctypes message, in place.
    #[getter]
    fn value<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        View::value_in_place(slf.as_super())
    }

    #[setter]
    fn set_value(slf: &Bound<'_, Self>, value: &Object<'_>) -> PyResult<()> {
        slf.as_super().get().set_value(value)
    }

    /// Publishes the message: in place if no array or view of the loan is left, and else a copy.
    fn commit(slf: &Bound<'_, Self>) -> PyResult<Py<Delivery>> {
        let (py, view) = (slf.py(), slf.as_super().get());
        let publisher = &*Publisher::raw(slf.get().0.bind(py))?;
        view.memory(py)?;
        let memory = Arc::try_unwrap(view.release(py).expect("the loan was open"));
        let sent = py.detach(|| match memory {
            Ok(memory) => memory.publish(publisher),
            Err(shared) => publisher.publish(shared.bytes()),
        });
        Delivery::of(py, sent)
    }

    fn __bool__(&self) -> bool {
        true
    }
}
