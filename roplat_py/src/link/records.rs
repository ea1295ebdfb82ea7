//! Link's plain values as those of `roplat._records`, and back.

use std::fmt::Debug;
use std::time::Duration;

use pyo3::call::PyCallArgs;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyTuple};
use roplat::link::prost::Message;
use roplat::link::{Diagnostic, Encoding, Endpoint, LivelinessEvent, MessageType, Statistics};
use roplat::node::{NodeEvent, NodeStatus};

use crate::Object;

pub fn make<'py>(
    py: Python<'py>,
    class: &str,
    fields: impl PyCallArgs<'py>,
) -> PyResult<Object<'py>> {
    py.import("roplat._records")?.call_method1(class, fields)
}

/// The member of an enum that has the name of a Rust variant.
pub fn member<'py>(py: Python<'py>, class: &str, variant: impl Debug) -> PyResult<Object<'py>> {
    make(py, class, (format!("{variant:?}"),))
}

/// The Rust variant for a member of an enum, or for its name.
pub fn variant<T: Debug + Copy>(given: &Object<'_>, class: &str, variants: &[T]) -> PyResult<T> {
    let given = make(given.py(), class, (given,))?;
    for &variant in variants {
        if member(given.py(), class, variant)?.is(&given) {
            return Ok(variant);
        }
    }
    Err(PyValueError::new_err(format!("{given} is not known here")))
}

/// The same for an enum of the built-in messages, which has protobuf's numbers.
pub fn numbered<T: TryFrom<i32>>(given: &Object<'_>, class: &str) -> PyResult<T> {
    let number: i32 = make(given.py(), class, (given,))?.extract()?;
    T::try_from(number).map_err(|_| PyValueError::new_err(format!("{given} is not known here")))
}

pub fn list<'py, T>(
    py: Python<'py>,
    items: &[T],
    convert: impl Fn(Python<'py>, &T) -> PyResult<Object<'py>>,
) -> PyResult<Vec<Object<'py>>> {
    items.iter().map(|item| convert(py, item)).collect()
}

pub fn statistics(py: Python<'_>, counts: Statistics) -> PyResult<Object<'_>> {
    let fields = (
        counts.received,
        counts.lost,
        counts.expired,
        counts.invalid,
        counts.deadlines_missed,
    );
    make(py, "Statistics", fields)
}

pub fn diagnostic<'py>(py: Python<'py>, found: &Diagnostic) -> PyResult<Object<'py>> {
    let now: f64 = py.import("time")?.call_method0("monotonic")?.extract()?;
    let fields = (
        member(py, "DiagnosticKind", found.kind)?,
        member(py, "Level", found.level)?,
        &found.subject,
        &found.message,
        found.count,
        now - found.time.elapsed().as_secs_f64(),
    );
    make(py, "Diagnostic", fields)
}

pub fn liveliness<'py>(py: Python<'py>, event: &LivelinessEvent) -> PyResult<Object<'py>> {
    make(py, "LivelinessEvent", (&event.name, event.alive))
}

pub fn node_event<'py>(py: Python<'py>, event: &NodeEvent) -> PyResult<Object<'py>> {
    let state = member(py, "NodeState", event.state)?;
    make(py, "NodeEvent", (&event.name, &event.instance_id, state))
}

pub fn node_status<'py>(py: Python<'py>, node: &NodeStatus) -> PyResult<Object<'py>> {
    let fields = (
        &node.name,
        &node.instance_id,
        member(py, "NodeState", node.state)?,
        member(py, "HealthState", node.health())?,
        node.info.as_ref().map(Message::encode_to_vec),
        node.heartbeat.as_ref().map(Message::encode_to_vec),
    );
    make(py, "NodeStatus", fields)
}

pub fn endpoint<'py>(py: Python<'py>, endpoint: &Endpoint) -> PyResult<Object<'py>> {
    let seconds = |time: Option<Duration>| time.map(|time| time.as_secs_f64());
    let fields = (
        endpoint.id,
        member(py, "Role", endpoint.role)?,
        &endpoint.name,
        &endpoint.node,
        PyTuple::new(py, list(py, &endpoint.types, message_type)?)?,
        endpoint.keep_last,
        endpoint.latched,
        seconds(endpoint.lifespan),
        seconds(endpoint.deadline),
    );
    make(py, "Endpoint", fields)
}

fn message_type<'py>(py: Python<'py>, message: &MessageType) -> PyResult<Object<'py>> {
    let encoding = member(py, "Encoding", message.encoding)?;
    let fields = (encoding, &*message.name, &*message.schema);
    make(py, "MessageType", fields)
}

pub fn to_message_type(record: &Object<'_>) -> PyResult<MessageType> {
    use Encoding::*;
    let (encoding, name, schema): (Object<'_>, String, Bound<'_, PyBytes>) = record.extract()?;
    let all = [Bytes, Text, Protobuf, Transparent, Custom];
    Ok(MessageType {
        encoding: variant(&encoding, "Encoding", &all)?,
        name: name.into(),
        schema: schema.as_bytes().to_vec().into(),
    })
}
