//! What a channel carries, in Python's terms.

use std::ffi::CString;
use std::sync::Arc;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyString, PyTuple, PyType};
use roplat::schema::{Checker, Decoder, Kind, Layout, Schema};

use crate::buffer::Buffer;
use crate::cell::GilCell;
use crate::class::Class;
use crate::format::Format;
use crate::memory::{Memory, Payload};
use crate::view::{Frame, Slice, View};

/// The module that knows ctypes.
pub(crate) fn types(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static TYPES: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let import = || py.import("roplat._types").map(Bound::unbind);
    Ok(TYPES.get_or_try_init(py, import)?.bind(py))
}

/// What a payload becomes when it is received.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Fixed,
    Bytes,
    Slice,
    Frame,
}

/// Turns the payloads of one schema into Python values and back.
pub(crate) struct Codec {
    pub message_type: Py<PyAny>,
    pub schema: Schema,
    pub form: Form,
    pub header: Option<Class>,
    /// The fixed-size message, or the element of a variable-size payload.
    pub item: Class,
    pub format: Format,
    /// Reads an `item`, if that is a number or a bool.
    pub number: Option<Decoder>,
    pub checker: Option<Checker>,
    head_size: usize,
    /// The last foreign format and item size that were found to fit `item`.
    accepted: GilCell<(CString, usize)>,
}

impl Codec {
    /// The codec of a ctypes type, `bytes`, `Slice[T]` or `Frame[H, T]`.
    pub fn of(message_type: &Bound<'_, PyAny>) -> PyResult<Arc<Self>> {
        let py = message_type.py();
        let (text, header, item): (String, Option<Bound<'_, PyType>>, Bound<'_, PyType>) =
            types(py)?
                .call_method1("describe", (message_type,))?
                .extract()?;
        let schema: Schema = text.parse().map_err(|cause| {
            PyTypeError::new_err(format!("{message_type} is no message: {cause}"))
        })?;
        let form = match (schema.element(), schema.header()) {
            (None, _) => Form::Fixed,
            _ if message_type.is(py.get_type::<PyBytes>()) => Form::Bytes,
            (_, None) => Form::Slice,
            (_, Some(_)) => Form::Frame,
        };
        let layout = schema.element().or(schema.layout());
        let layout = layout.expect("a schema has a layout or an element");
        let header = header.zip(schema.header());
        Ok(Arc::new(Self {
            message_type: message_type.clone().unbind(),
            form,
            header: header
                .map(|(class, layout)| Class::new(class, layout))
                .transpose()?,
            item: Class::new(item, layout)?,
            format: Format::of(layout),
            number: matches!(layout.kind(), Kind::Primitive(_))
                .then(|| Decoder::new(&Schema::fixed(layout.clone()))),
            checker: schema.checker(),
            head_size: schema.head_size(),
            accepted: GilCell::default(),
            schema,
        }))
    }

    /// The codec of classes that are generated for `schema`.
    pub fn generate(py: Python<'_>, schema: &Schema) -> PyResult<Arc<Self>> {
        let layouts: Vec<&Layout> = schema.head().into_iter().chain(schema.element()).collect();
        let source = roplat_codegen::python_source(&layouts);
        Self::of(&types(py)?.call_method1("generate", (source, schema.element().is_some()))?)
    }

    /// Where the fixed-size message or the first element lies in a payload.
    #[inline]
    pub fn data_offset(&self) -> usize {
        match self.form {
            Form::Fixed => 0,
            _ => self.head_size,
        }
    }

    /// The size of a payload. `elements` is zero for a fixed-size one.
    #[inline]
    pub fn size(&self, elements: usize) -> usize {
        self.head_size + elements * self.item.size()
    }

    /// A value with a copy of `payload`.
    #[inline]
    pub fn decode<'py>(
        self: &Arc<Self>,
        py: Python<'py>,
        payload: &[u8],
    ) -> PyResult<Bound<'py, PyAny>> {
        let view = || View::of_payload(py, self, Memory::copy_of(payload)?, true);
        match self.form {
            Form::Fixed => self.item.instance(py, payload),
            Form::Bytes => Ok(PyBytes::new(py, payload).into_any()),
            Form::Slice => Ok(view()?.into_object(py, Slice)?.into_any()),
            Form::Frame => Ok(view()?.into_object(py, Frame)?.into_any()),
        }
    }

    /// Lends the parts of `value` to `send`, if it fits the schema.
    #[inline(always)]
    pub fn encode<T>(
        &self,
        value: &Bound<'_, PyAny>,
        send: impl FnOnce(Payload<'_>) -> PyResult<T>,
    ) -> PyResult<T> {
        if self.form == Form::Fixed {
            return self
                .item
                .with_bytes(value, |message| send(Payload::fixed(message)));
        }
        let send = |head: &[u8], data: &Bound<'_, PyAny>| {
            self.with_items(data, |data| send(Payload::variable(self, head, data)))
        };
        let Some(class) = &self.header else {
            return send(&[], value);
        };
        let (header, data) = self.split_frame(value)?;
        class.with_bytes(&header, |head| send(head, &data))
    }

    fn split_frame<'py>(
        &self,
        frame: &Bound<'py, PyAny>,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
        if frame.is_instance_of::<View>() {
            return Ok((frame.getattr("header")?, frame.clone()));
        }
        match frame.cast::<PyTuple>() {
            Ok(pair) if pair.len() == 2 => pair.extract(),
            _ => Err(PyTypeError::new_err(format!(
                "a {} is sent as (header, data), not as {}",
                self.schema.name(),
                frame.get_type()
            ))),
        }
    }

    /// Lends the bytes of an array or a sequence of items to `work`.
    pub fn with_items<T>(
        &self,
        items: &Bound<'_, PyAny>,
        work: impl FnOnce(&[u8]) -> PyResult<T>,
    ) -> PyResult<T> {
        if self.form == Form::Bytes
            && let Ok(bytes) = items.cast_exact::<PyBytes>()
        {
            return work(bytes.as_bytes());
        }
        if Buffer::is_offered_by(items) {
            return Buffer::with(items, ffi::PyBUF_FULL_RO, |buffer| {
                self.check_items(items, buffer)?;
                work(&buffer.bytes(items.py())?)
            });
        }
        if self.form == Form::Bytes || items.is_instance_of::<PyString>() {
            let text = format!("a bytes-like object is required, not {}", items.get_type());
            return Err(PyTypeError::new_err(text));
        }
        let mut packed = Vec::new();
        for item in items.try_iter()? {
            self.item.with_bytes(&item?, |bytes| {
                packed.extend_from_slice(bytes);
                Ok(())
            })?;
        }
        work(&packed)
    }

    fn check_items(&self, items: &Bound<'_, PyAny>, buffer: &Buffer) -> PyResult<()> {
        let (format, size) = buffer.item();
        let is = |known: &CString, known_size| (known.as_c_str(), known_size) == (format, size);
        let was_accepted = || {
            let accepted = self.accepted.get(items.py()).borrow();
            is(&accepted.0, accepted.1)
        };
        if self.form != Form::Bytes
            && !is(&self.format.text, self.format.item_size)
            && !was_accepted()
        {
            types(items.py())?.call_method1("check_items", (items, &self.item.class))?;
            self.accepted.get(items.py()).replace((format.into(), size));
        }
        match buffer.len().is_multiple_of(self.item.size()) {
            true => Ok(()),
            false => Err(PyValueError::new_err(format!(
                "{} bytes are no whole number of {}",
                buffer.len(),
                self.item.layout.name()
            ))),
        }
    }
}
