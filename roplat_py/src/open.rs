//! Making ends, and handing them between Rust and Python.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyType;
use roplat::Error;
use roplat::comm::raw::{self, Kind, Options, Role};
use roplat::ipc::{Rendezvous, Uri};

use crate::codec::Codec;
use crate::end::{End, RawEnd};
use crate::error::{OrRaise, to_python_error};
use crate::reader::{Consumer, Observer, Reader, Subscriber};
use crate::writer::{Producer, Publisher, Writer};

/// So many loans or borrows of one end lie in the channel at once. Further ones are copies.
pub(crate) const KEPT_VIEWS: usize = 3;

/// Makes a Python end of a type-erased one: `into_python(py, producer.into_raw(), None)`.
///
/// `message_type` is the class of its messages, and must match the end's schema. With `None`,
/// classes are generated from that schema.
pub fn into_python<'py>(
    py: Python<'py>,
    end: impl Into<RawEnd>,
    message_type: Option<&Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyAny>> {
    let mut end = end.into();
    match &mut end {
        RawEnd::Writer(writer) => writer.keep_views(KEPT_VIEWS),
        RawEnd::Reader(reader) => reader.keep_views(KEPT_VIEWS),
    }
    .or_raise()?;
    let codec = match (end.schema(), message_type) {
        (Some(schema), Some(message_type)) => {
            let codec = Codec::of(message_type)?;
            if let Some(difference) = schema.first_difference(&codec.schema) {
                return Err(to_python_error(Error::SchemaMismatch {
                    channel: "an end that was handed over".into(),
                    difference: difference.into(),
                }));
            }
            Some(codec)
        }
        (Some(schema), None) => Some(Codec::generate(py, schema)?),
        (None, None) if matches!(end, RawEnd::Reader(_)) => None,
        (None, _) => {
            let text = "the end does not know its channel's type yet";
            return Err(to_python_error(Error::InvalidArgument(text.into())));
        }
    };
    wrap(py, end, codec, None)
}

/// Takes the type-erased end out of a Python end, which is closed from then on.
///
/// A typed end's `from_raw` checks its role and schema.
pub fn from_python(end: &Bound<'_, PyAny>) -> PyResult<RawEnd> {
    end.cast::<End>()?.get().take(end.py())
}

fn wrap(
    py: Python<'_>,
    raw: RawEnd,
    codec: Option<Arc<Codec>>,
    name: Option<String>,
) -> PyResult<Bound<'_, PyAny>> {
    let role = match &raw {
        RawEnd::Writer(writer) => writer.role(),
        RawEnd::Reader(reader) => reader.role(),
    };
    let end = PyClassInitializer::from(End::new(raw, codec, name));
    macro_rules! object {
        ($($class:ident),*) => { Bound::new(py, end$(.add_subclass($class))*).map(Bound::into_any) };
    }
    match role {
        Role::Producer => object!(Writer, Producer),
        Role::Publisher => object!(Writer, Publisher),
        Role::Consumer => object!(Reader, Consumer),
        Role::Subscriber => object!(Reader, Subscriber),
        Role::Observer => object!(Reader, Consumer, Observer),
    }
}

fn role(class: &Bound<'_, PyType>) -> PyResult<Role> {
    Ok(match class.name()?.to_str()? {
        "Producer" => Role::Producer,
        "Consumer" => Role::Consumer,
        "Publisher" => Role::Publisher,
        "Subscriber" => Role::Subscriber,
        "Observer" => Role::Observer,
        _ => return Err(PyValueError::new_err(format!("{class} is no kind of end"))),
    })
}

/// Opens an end of a channel between processes.
#[pyfunction]
#[pyo3(signature = (
    end_class, name, message_type, directory, group, kept_views,
    *, capacity = None, payload_bytes = 0, history = None
))]
#[allow(clippy::too_many_arguments)]
pub(crate) fn open<'py>(
    py: Python<'py>,
    end_class: &Bound<'py, PyType>,
    name: String,
    message_type: Option<&Bound<'py, PyAny>>,
    directory: Option<PathBuf>,
    group: Option<u32>,
    kept_views: usize,
    capacity: Option<usize>,
    payload_bytes: usize,
    history: Option<usize>,
) -> PyResult<Bound<'py, PyAny>> {
    let role = role(end_class)?;
    let codec = match message_type {
        None if !role.writes() => None,
        _ => Some(Codec::of(message_type.unwrap_or(py.None().bind(py)))?),
    };
    let mut rendezvous = directory.map_or_else(Rendezvous::default, Rendezvous::in_dir);
    if let Some(group) = group {
        rendezvous = rendezvous.group(group);
    }
    let rendezvous = rendezvous.options(Options {
        capacity,
        payload_bytes,
        kept_views,
        history,
    });
    let schema = codec.as_ref().map(|codec| &codec.schema);
    let raw = py.detach(|| match (role.kind(), schema) {
        (Some(kind), Some(schema)) if role.writes() => {
            rendezvous.open_writer(&name, kind, schema).map(Into::into)
        }
        _ => rendezvous.open_reader(&name, role, schema).map(Into::into),
    });
    wrap(py, raw.or_raise()?, codec, Some(name))
}

/// Makes a channel within this process: a ring if it has a capacity. Gives its writer and readers.
#[pyfunction]
pub(crate) fn create<'py>(
    message_type: &Bound<'py, PyAny>,
    capacity: Option<usize>,
    readers: usize,
    payload_bytes: usize,
    kept_views: usize,
) -> PyResult<(Bound<'py, PyAny>, Vec<Bound<'py, PyAny>>)> {
    let (py, codec) = (message_type.py(), Codec::of(message_type)?);
    let kind = capacity.map_or(Kind::Latest, |_| Kind::Ring);
    let options = Options {
        capacity,
        payload_bytes,
        kept_views,
        history: None,
    };
    let (writer, readers) = py
        .detach(|| raw::create(kind, &codec.schema, readers, &options))
        .or_raise()?;
    let wrap = |raw| wrap(py, raw, Some(Arc::clone(&codec)), None);
    let readers = readers.into_iter().map(|reader| wrap(reader.into()));
    Ok((wrap(writer.into())?, readers.collect::<PyResult<_>>()?))
}

/// The schema id of a message type: that of the Rust type with the same name and fields.
#[pyfunction]
pub(crate) fn schema_id(message_type: &Bound<'_, PyAny>) -> PyResult<u64> {
    Ok(Codec::of(message_type)?.schema.id())
}

/// The URI of the channel `name` that carries `message_type`. It may stand wherever a name does.
#[pyfunction]
pub(crate) fn uri(name: &str, message_type: &Bound<'_, PyAny>) -> PyResult<String> {
    let uri = Uri::new(name, &Codec::of(message_type)?.schema);
    Ok(uri.or_raise()?.to_string())
}
