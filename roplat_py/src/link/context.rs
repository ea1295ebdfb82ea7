//! Contexts and their options.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use roplat::link::{self, Options, RuntimeOptions, Tls};
use roplat::sys::fork::Process;

use super::callback::{Callback, Miss};
use super::gate::call;
use super::handle::release;
use super::node::Node;
use super::records;
use super::wait::{Countdown, elsewhere, in_python};
use crate::Object;
use crate::error::OrRaise;
use crate::wait::duration;

/// `roplat._records.Options`.
#[derive(FromPyObject)]
struct Keywords<'py> {
    namespace: String,
    profile: String,
    listen: Endpoints,
    connect: Endpoints,
    retry_interval: Option<f64>,
    exit_condition: Option<Object<'py>>,
    tls: Option<(PathBuf, Option<PathBuf>, Option<PathBuf>, bool)>,
    runtime_dir: Option<PathBuf>,
}

#[derive(FromPyObject)]
enum Endpoints {
    WithCommas(String),
    List(Vec<String>),
}

impl From<Endpoints> for String {
    fn from(endpoints: Endpoints) -> Self {
        match endpoints {
            Endpoints::WithCommas(text) => text,
            Endpoints::List(all) => all.join(","),
        }
    }
}

fn runtime_options(
    py: Python<'_>,
    robot_id: String,
    keywords: Option<&Bound<'_, PyDict>>,
) -> PyResult<RuntimeOptions> {
    let class = py.import("roplat._records")?.getattr("Options")?;
    let given: Keywords<'_> = class.call((), keywords)?.extract()?;
    let mut link = Options {
        profile: given.profile.parse::<link::Profile>().or_raise()?,
        listen: given.listen.into(),
        connect: given.connect.into(),
        tls: given.tls.map(|(ca, certificate, private_key, mutual)| Tls {
            ca,
            certificate,
            private_key,
            mutual,
        }),
        runtime_dir: given.runtime_dir,
        ..Options::default()
    };
    if let Some(seconds) = given.retry_interval {
        link.retry_interval = duration(seconds)?;
    }
    if let Some(condition) = given.exit_condition {
        let condition = Callback::new(&condition, None)?;
        link.exit_condition = Some(Arc::new(move || {
            let answer = condition.run(|function| call(function, [])?.is_truthy());
            answer.unwrap_or_else(|miss| matches!(miss, Miss::Raised(_)))
        }));
    }
    Ok(RuntimeOptions {
        robot_id,
        namespace_name: given.namespace,
        link,
    })
}

/// A process's part in one robot. It takes the options of `roplat.init`.
///
/// It closes at `close`, when it and all that it made have gone, or when the process exits.
#[pyclass(frozen, weakref, module = "roplat.link")]
pub struct Context(Option<link::Context>, Process);

impl Context {
    pub fn of(context: link::Context) -> Self {
        Self(Some(context), Process::current())
    }

    fn inner(&self) -> &link::Context {
        self.0.as_ref().expect("it has not been dropped")
    }
}

#[pymethods]
impl Context {
    #[new]
    #[pyo3(signature = (robot_id, **options))]
    fn new(
        py: Python<'_>,
        robot_id: String,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let options = runtime_options(py, robot_id, options)?;
        elsewhere(py, || link::Context::new(options)).map(Self::of)
    }

    /// The robot's id.
    #[getter]
    fn robot_id(&self) -> &str {
        self.inner().robot_id()
    }

    /// The namespace, which may be empty.
    #[getter]
    fn namespace(&self) -> &str {
        self.inner().namespace_name()
    }

    /// Makes a node. Its name has letters, digits, `_`, `-` and `.`.
    fn create_node<'py>(&self, py: Python<'py>, name: String) -> PyResult<Bound<'py, Node>> {
        let context = self.inner().clone();
        Node::of(py, elsewhere(py, move || context.create_node(&name))?)
    }

    /// How it stands with other hosts.
    fn connection<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        records::member(py, "Connection", self.inner().connection())
    }

    /// Waits for a link to another host. It raises `Closed` if the exit condition comes first.
    #[pyo3(signature = (timeout = None))]
    fn wait_connected(&self, py: Python<'_>, timeout: Option<f64>) -> PyResult<()> {
        let wait = |nap| self.inner().wait_connected(nap);
        (Countdown::new(timeout)?.nap(py, || Ok(()), wait)?).or_raise()
    }

    /// The endpoints on which it listens, with the ports that the system chose for a port of 0.
    fn listening(&self, py: Python<'_>) -> Vec<String> {
        py.detach(|| self.inner().listening())
    }

    /// The publishers, subscribers, servers and clients whose names match. Other hosts get
    /// `timeout` to answer.
    #[pyo3(signature = (pattern = "/**", timeout = 1.0))]
    fn endpoints<'py>(
        &self,
        py: Python<'py>,
        pattern: &str,
        timeout: f64,
    ) -> PyResult<Vec<Object<'py>>> {
        let (context, pattern) = (self.inner().clone(), pattern.to_owned());
        let timeout = duration(timeout)?;
        let found = elsewhere(py, move || context.endpoints(&pattern, timeout))?;
        records::list(py, &found, records::endpoint)
    }

    /// Waits until it is closed, or for SIGTERM. Ctrl-C raises `KeyboardInterrupt`.
    fn spin(slf: &Bound<'_, Self>) -> PyResult<()> {
        if !slf.get().1.is_current() {
            return Err(roplat::Error::Forked).or_raise();
        }
        in_python(slf.py(), "spin", (slf,)).map(drop)
    }

    /// Sends what has been published, withdraws every endpoint, and ends waits and callbacks.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        let context = self.inner().clone();
        elsewhere(py, move || {
            context.close();
            Ok(())
        })
    }

    /// Whether it has been closed.
    #[getter]
    fn closed(&self) -> bool {
        self.inner().is_closed()
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<'_, pyo3::types::PyTuple>) -> PyResult<()> {
        self.close(_exception.py())
    }

    fn __repr__(&self) -> String {
        let state = if self.closed() { "closed " } else { "" };
        format!("<{state}roplat.link.{:?}>", self.inner())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        match self.0.take() {
            context if self.1.is_current() => _ = Python::try_attach(|py| release(py, context)),
            inherited => std::mem::forget(inherited),
        }
    }
}

/// Opens the global context, which stays open until `shutdown` or the end of the process.
///
/// The options are `namespace`, `profile`, `listen`, `connect`, `retry_interval`,
/// `exit_condition`, `tls` and `runtime_dir`.
#[pyfunction]
#[pyo3(signature = (robot_id, **options))]
pub fn init(
    py: Python<'_>,
    robot_id: String,
    options: Option<&Bound<'_, PyDict>>,
) -> PyResult<Context> {
    let options = runtime_options(py, robot_id, options)?;
    elsewhere(py, || roplat::init(options)).map(Context::of)
}

/// The global context.
#[pyfunction]
pub fn context(py: Python<'_>) -> PyResult<Context> {
    py.detach(roplat::context).map(Context::of).or_raise()
}

/// Closes the global context, if there is one. Any thread, callback or signal handler may call it.
#[pyfunction]
pub fn shutdown(py: Python<'_>) -> PyResult<()> {
    context(py).map_or(Ok(()), |context| context.close(py))
}
