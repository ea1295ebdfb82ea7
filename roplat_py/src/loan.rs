//! A message that is written where it lies.

use std::sync::Arc;

use pyo3::prelude::*;

use crate::end::End;
use crate::error::OrRaise;
use crate::memory::Memory;
use crate::view::View;

/// The memory of a message that is about to be sent. Nothing is sent without `commit`.
#[pyclass(frozen, extends = View, module = "roplat.comm")]
pub(crate) struct Loan {
    end: Py<End>,
}

impl Loan {
    pub fn new<'py>(end: &Bound<'py, End>, elements: usize) -> PyResult<Bound<'py, Self>> {
        let (py, codec) = (end.py(), end.get().writer_codec());
        let memory = Memory::lend(end.get().hold(py)?.writer(), codec, elements)?;
        let end = end.clone().unbind();
        View::of_payload(py, codec, memory, true)?.into_object(py, Self { end })
    }
}

#[pymethods]
impl Loan {
    /// A fixed-size message, in place.
    #[getter]
    fn value<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        View::value_in_place(slf.as_super())
    }

    #[setter]
    fn set_value(slf: &Bound<'_, Self>, value: &Bound<'_, PyAny>) -> PyResult<()> {
        slf.as_super().get().set_value(value)
    }

    /// The header of a frame. It starts blank.
    #[getter]
    fn header<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        slf.as_super().get().header(slf.py())
    }

    #[setter]
    fn set_header(slf: &Bound<'_, Self>, header: &Bound<'_, PyAny>) -> PyResult<()> {
        slf.as_super().get().set_header(header)
    }

    /// Sends the message: in place if no array or view of the loan is left, and else a copy.
    ///
    /// It never waits. If the ring has filled up or lost its consumer, it raises and the loan stays open.
    fn commit(slf: &Bound<'_, Self>) -> PyResult<()> {
        let (py, view) = (slf.py(), slf.as_super().get());
        view.store_header(py)?;
        view.memory(py)?;
        let mut held = slf.get().end.get().hold(py)?;
        let writer = held.writer();
        writer.claim(view.elements.unwrap_or(0)).or_raise()?;
        let memory = view.release(py).expect("the loan was open");
        match Arc::try_unwrap(memory) {
            Ok(memory) => memory.send(writer, &view.codec),
            Err(shared) => shared.payload(&view.codec).send(writer),
        }
        .or_raise()
    }

    fn __bool__(&self) -> bool {
        true
    }
}
