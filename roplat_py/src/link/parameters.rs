//! A node's own parameters, and those of others.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyDict, PyMapping};
use roplat::link::prost::Message;
use roplat::node::{self, Declaration, Value};

use super::callback::Callback;
use super::handle::{Handle, InUse, Resource};
use super::kept::Watcher;
use super::records;
use super::wait::{Countdown, elsewhere_while};
use crate::Object;
use crate::error::OrRaise;

fn to_value(given: &Object<'_>) -> PyResult<Value> {
    let unsigned = given.py().import("ctypes")?.getattr("c_uint64")?;
    if given.is_instance(&unsigned)? {
        return given.getattr("value")?.extract().map(Value::Uint);
    }
    if given.is_instance_of::<PyBytes>() || given.is_instance_of::<PyByteArray>() {
        return given.extract().map(Value::Bytes);
    }
    if let Ok(value) =
        (given.extract().map(Value::Bool)).or_else(|_| given.extract().map(Value::String))
    {
        return Ok(value);
    }
    if given.hasattr("__index__")? {
        return (given.extract().map(Value::Int)).or_else(|_| given.extract().map(Value::Uint));
    }
    given.extract().map(Value::Double).map_err(|_| {
        let class = given.get_type();
        PyTypeError::new_err(format!(
            "a parameter is a bool, an int, a float, a str or bytes, not a {class}"
        ))
    })
}

fn to_values(given: &Bound<'_, PyMapping>) -> PyResult<Vec<(String, Value)>> {
    let convert = |item: Object<'_>| {
        let (name, value): (String, Object<'_>) = item.extract()?;
        Ok((name, to_value(&value)?))
    };
    given.items()?.iter().map(convert).collect()
}

fn from_value<'py>(py: Python<'py>, value: &Value) -> PyResult<Object<'py>> {
    match value {
        Value::Bool(value) => value.into_bound_py_any(py),
        Value::Int(value) => value.into_bound_py_any(py),
        Value::Uint(value) => value.into_bound_py_any(py),
        Value::Double(value) => value.into_bound_py_any(py),
        Value::String(value) => value.into_bound_py_any(py),
        Value::Bytes(value) => value.into_bound_py_any(py),
    }
}

fn from_values<'py>(py: Python<'py>, values: &[(String, Value)]) -> PyResult<Object<'py>> {
    let dict = PyDict::new(py);
    for (name, value) in values {
        dict.set_item(name, from_value(py, value)?)?;
    }
    Ok(dict.into_any())
}

impl Resource for node::Parameters {}

/// The parameters of one node. A refusal is an `InvalidArgument` with its reason.
#[pyclass(frozen, immutable_type, extends = Handle, module = "roplat.link")]
pub struct Parameters;

impl Parameters {
    fn raw<'py>(slf: &Bound<'py, Self>) -> PyResult<InUse<'py, node::Parameters>> {
        slf.as_super().get().open(slf.py())
    }
}

#[pymethods]
impl Parameters {
    /// Adds a parameter of the type of its default, and gives its value: the one from a loaded
    /// file, or else the default. `range` limits a number, and `one_of` a string.
    #[pyo3(signature = (name, default, *, description = "", range = None, one_of = None, read_only = false))]
    fn declare<'py>(
        slf: &Bound<'py, Self>,
        name: &str,
        default: &Object<'py>,
        description: &str,
        range: Option<[f64; 2]>,
        one_of: Option<Vec<String>>,
        read_only: bool,
    ) -> PyResult<Object<'py>> {
        let mut declaration = Declaration::new(name, to_value(default)?)
            .description(description)
            .one_of(one_of.unwrap_or_default());
        if let Some([least, most]) = range {
            declaration = declaration.range(least..=most);
        }
        if read_only {
            declaration = declaration.read_only();
        }
        Self::raw(slf)?.declare(declaration).or_raise()?;
        Self::get(slf, name)
    }

    /// Takes first values from this node's table in a TOML file, as `ROPLAT_PARAMETERS` does.
    fn load(slf: &Bound<'_, Self>, path: PathBuf) -> PyResult<()> {
        let parameters = &*Self::raw(slf)?;
        slf.py().detach(|| parameters.load(path)).or_raise()
    }

    /// A parameter's value.
    fn get<'py>(slf: &Bound<'py, Self>, name: &str) -> PyResult<Object<'py>> {
        from_value(slf.py(), &Self::raw(slf)?.get(name).or_raise()?)
    }

    /// All parameters and their values at one moment.
    fn all<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        from_values(slf.py(), &Vec::from_iter(Self::raw(slf)?.all().or_raise()?))
    }

    /// Sets one parameter.
    fn set(slf: &Bound<'_, Self>, name: &str, value: &Object<'_>) -> PyResult<()> {
        Self::raw(slf)?.set(name, to_value(value)?).or_raise()
    }

    /// Sets several parameters at one moment, or none if one of them cannot take its value.
    fn set_all(slf: &Bound<'_, Self>, values: &Bound<'_, PyMapping>) -> PyResult<()> {
        Self::raw(slf)?.set_all(to_values(values)?).or_raise()
    }

    /// Calls `callback` after each change, with a dict of the values that were set together.
    fn watch<'py>(slf: &Bound<'py, Self>, callback: &Object<'py>) -> PyResult<Bound<'py, Watcher>> {
        let parameters = &*Self::raw(slf)?;
        let watch = |callback: Arc<Callback>| parameters.watch(callback.for_events(from_values));
        Handle::calling("the parameters", callback, None, watch)?.into_object(slf.py(), Watcher)
    }
}

impl Resource for node::RemoteParameters {}

/// The parameters of another node, on any host. Its calls raise as those of a `Client` do.
#[pyclass(frozen, immutable_type, extends = Handle, module = "roplat.link")]
pub struct RemoteParameters;

impl RemoteParameters {
    /// Makes one call. It waits for the node first, so one that is given up is not sent later.
    fn ask<T: Send + 'static>(
        slf: &Bound<'_, Self>,
        timeout: Option<f64>,
        call: impl FnOnce(&node::RemoteParameters, Duration) -> roplat::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let (py, handle, countdown) = (slf.py(), slf.as_super().get(), Countdown::new(timeout)?);
        let remote = handle.open::<node::RemoteParameters>(py)?;
        let (check, waited) = (|| handle.check_open(), &*remote);
        // If that fails, the call fails in the same way, and reports it.
        let _ = countdown.nap(py, check, |nap| waited.wait_for_server(nap))?;
        let shared = remote.share();
        elsewhere_while(py, check, move || call(&shared, countdown.left()))
    }
}

#[pymethods]
impl RemoteParameters {
    /// One parameter's value.
    #[pyo3(signature = (name, timeout = None))]
    fn get<'py>(
        slf: &Bound<'py, Self>,
        name: String,
        timeout: Option<f64>,
    ) -> PyResult<Object<'py>> {
        let value = Self::ask(slf, timeout, move |remote, left| remote.get(&name, left))?;
        from_value(slf.py(), &value)
    }

    /// All parameters and their values at one moment.
    #[pyo3(signature = (timeout = None))]
    fn all<'py>(slf: &Bound<'py, Self>, timeout: Option<f64>) -> PyResult<Object<'py>> {
        let all = Self::ask(slf, timeout, |remote, left| remote.all(left))?;
        from_values(slf.py(), &Vec::from_iter(all))
    }

    /// These parameters, or else all, as `roplat.msgs.Parameter` with their definitions.
    #[pyo3(signature = (names = None, timeout = None))]
    fn describe<'py>(
        slf: &Bound<'py, Self>,
        names: Option<Vec<String>>,
        timeout: Option<f64>,
    ) -> PyResult<Vec<Object<'py>>> {
        let class = slf.py().import("roplat.msgs")?.getattr("Parameter")?;
        let found = Self::ask(slf, timeout, move |remote, left| {
            let names = names.iter().flatten().map(String::as_str);
            remote.describe(&Vec::from_iter(names), left)
        })?;
        records::list(slf.py(), &found, |_, parameter| {
            class.call_method1("FromString", (parameter.encode_to_vec(),))
        })
    }

    /// Sets one parameter.
    #[pyo3(signature = (name, value, timeout = None))]
    fn set(
        slf: &Bound<'_, Self>,
        name: String,
        value: &Object<'_>,
        timeout: Option<f64>,
    ) -> PyResult<()> {
        let value = to_value(value)?;
        Self::ask(slf, timeout, move |it, left| it.set(&name, value, left))
    }

    /// Sets several parameters at one moment, or none if one of them cannot take its value.
    #[pyo3(signature = (values, timeout = None))]
    fn set_all(
        slf: &Bound<'_, Self>,
        values: &Bound<'_, PyMapping>,
        timeout: Option<f64>,
    ) -> PyResult<()> {
        let values = to_values(values)?;
        Self::ask(slf, timeout, |remote, left| remote.set_all(values, left))
    }
}
