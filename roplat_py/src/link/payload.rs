//! What a topic or a service carries, in Python's terms.

use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use roplat::link::{Codec as _, Encoding, MessageType, ParseError};
use roplat::msgs;

use super::records;
use crate::Object;
use crate::codec::{Codec, Form};

/// Turns the messages of one type into bytes and back.
pub struct Payload {
    pub announced: MessageType,
    kind: Kind,
}

enum Kind {
    /// Bytes, or a transparent message.
    Memory(Arc<Codec>),
    Text,
    Protobuf {
        class: Py<PyAny>,
        parse: Py<PyAny>,
    },
}

fn helpers(py: Python<'_>) -> PyResult<Bound<'_, PyModule>> {
    py.import("roplat._payloads")
}

impl Payload {
    /// Of a protobuf class, `str`, `bytes`, a ctypes type, or a `MessageType`, which deals in bytes.
    pub fn of(message_type: &Object<'_>) -> PyResult<Arc<Self>> {
        let py = message_type.py();
        let bytes = py.get_type::<PyBytes>();
        let described = helpers(py)?.call_method1("describe", (message_type,))?;
        if described.is_none() {
            let codec = Codec::of(message_type)?;
            let announced = MessageType::transparent(&codec.schema);
            let kind = Kind::Memory(codec);
            return Ok(Arc::new(Self { announced, kind }));
        }
        let announced = records::to_message_type(&described)?;
        let kind = match announced.encoding {
            Encoding::Text if !described.is(message_type) => Kind::Text,
            Encoding::Protobuf if !described.is(message_type) => Kind::Protobuf {
                class: message_type.clone().unbind(),
                parse: message_type.getattr("FromString")?.unbind(),
            },
            _ => Kind::Memory(Codec::of(&bytes)?),
        };
        Ok(Arc::new(Self { announced, kind }))
    }

    /// The codec of a type that can be written in place.
    pub(crate) fn in_place(&self) -> PyResult<&Arc<Codec>> {
        match &self.kind {
            Kind::Memory(codec) => Ok(codec),
            _ => Err(PyTypeError::new_err(format!(
                "a {} cannot be lent; only bytes and ctypes messages can",
                self.announced.name
            ))),
        }
    }

    /// Lends the bytes of `value` to `send`, if it is of this type.
    #[inline]
    pub fn encode<T>(
        &self,
        value: &Object<'_>,
        send: impl FnOnce(&[u8]) -> PyResult<T>,
    ) -> PyResult<T> {
        let py = value.py();
        match &self.kind {
            Kind::Memory(codec) if codec.form == Form::Bytes => codec.with_items(value, send),
            Kind::Memory(codec) => codec.item.with_bytes(value, send),
            Kind::Text => send(value.cast::<PyString>()?.to_str()?.as_bytes()),
            Kind::Protobuf { class, .. } => {
                if value.get_type_ptr().cast() != class.as_ptr() {
                    helpers(py)?.call_method1("check_protobuf", (value, &*self.announced.name))?;
                }
                let bytes = value.call_method0(intern!(py, "SerializeToString"))?;
                send(bytes.cast::<PyBytes>()?.as_bytes())
            }
        }
    }

    /// A value that the caller owns. The bytes are another program's, so they are checked.
    ///
    /// The outer error is no fault of theirs: Ctrl-C within a parser that is written in Python.
    #[inline]
    pub fn decode<'py>(
        &self,
        py: Python<'py>,
        bytes: &[u8],
    ) -> PyResult<Result<Object<'py>, ParseError>> {
        Ok(match &self.kind {
            Kind::Memory(codec) => match check(codec, bytes) {
                Ok(()) => Ok(codec.decode(py, bytes)?),
                Err(cause) => Err(cause),
            },
            Kind::Text => str::from_utf8(bytes)
                .map(|text| PyString::new(py, text).into_any())
                .map_err(ParseError::from),
            Kind::Protobuf { parse, .. } => match parse.bind(py).call1((bytes,)) {
                Err(error) if error.is_instance_of::<pyo3::exceptions::PyException>(py) => {
                    Err(error.to_string().into())
                }
                other => Ok(other?),
            },
        })
    }
}

#[inline]
fn check(codec: &Codec, bytes: &[u8]) -> Result<(), ParseError> {
    if codec.form == Form::Fixed && bytes.len() != codec.size(0) {
        return Err(format!("it must have {} bytes", codec.size(0)).into());
    }
    if let Some(checker) = &codec.checker {
        // SAFETY: the bytes have the size of the checker's type.
        unsafe { checker.check(bytes.as_ptr(), 0) }?;
    }
    Ok(())
}

/// A `FileDescriptorSet` for each package of the built-in messages.
#[pyfunction]
pub fn built_in_descriptors(py: Python<'_>) -> [Bound<'_, PyBytes>; 6] {
    [
        msgs::common::v1::Header::message_type(),
        msgs::diagnostics::v1::DiagnosticArray::message_type(),
        msgs::lifecycle::v1::LifecycleEvent::message_type(),
        msgs::log::v1::LogRecord::message_type(),
        msgs::node::v1::NodeInfo::message_type(),
        msgs::parameter::v1::Parameter::message_type(),
    ]
    .map(|message| PyBytes::new(py, &message.schema))
}
