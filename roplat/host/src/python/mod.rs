//! Python classes as nodes. This is what the code of `#[node(py = …)]` calls.

mod interpreter;
mod shape;
mod system;

use std::fmt;

use pyo3::prelude::*;
use roplat::NodeResult;
use roplat::opaque::bus;

use crate::values::UNCONSTRUCTED;
use interpreter::support;
use shape::Shapes;
pub use shape::{Handle, List, Optional, Single, Text};

/// What the build script found for a crate's Python nodes.
pub struct Project {
    /// The name and the source of each generated module of messages.
    pub modules: &'static [(&'static str, &'static str)],
    /// Directories to import from.
    pub paths: &'static [&'static str],
}

/// A class that has not been imported yet.
pub struct Class {
    name: &'static str,
    project: Project,
}

impl Class {
    /// `name` is `module.Class`.
    pub fn new(name: &'static str, project: Project) -> Self {
        Self { name, project }
    }
}

/// A Python object with constructor arguments `A`, inputs `I` and outputs `O`.
pub struct Node<A: Shapes, I, O> {
    class: Class,
    arguments: Option<A::Values>,
    instance: Option<Instance<I, O>>,
}

struct Instance<I, O> {
    object: Py<PyAny>,
    process: Py<PyAny>,
    input: I,
    output: O,
}

impl<A: Shapes, I: Shapes, O: Shapes> Node<A, I, O> {
    /// Keeps the arguments for [`init`](Self::init).
    pub fn new(class: Class, arguments: A::Values) -> Self {
        // Python's main thread is the one that starts it, which should not be a domain's.
        // If this fails, `init` says so.
        let _ = interpreter::start();
        Self {
            class,
            arguments: Some(arguments),
            instance: None,
        }
    }

    /// Constructs the object if this is its first run, and calls its `on_init`.
    pub fn init(&mut self) -> NodeResult {
        interpreter::start()?;
        interpreter::keep_thread_state();
        if let Some(arguments) = self.arguments.take() {
            self.instance = Some(call(|py| construct::<A, I, O>(py, &self.class, arguments))?);
        }
        self.hook("on_init")
    }

    /// Calls the object's `process`.
    #[inline]
    pub fn process(&mut self, input: I::Values) -> NodeResult<O::Values> {
        let instance = self.instance.as_ref().ok_or(UNCONSTRUCTED)?;
        call(|py| {
            let returned = instance.input.call(instance.process.bind(py), input)?;
            instance.output.take(&returned)
        })
    }

    /// Calls the object's `on_shutdown`.
    pub fn shut_down(&mut self) -> NodeResult {
        self.hook("on_shutdown")
    }

    fn hook(&self, name: &str) -> NodeResult {
        let instance = self.instance.as_ref().ok_or(UNCONSTRUCTED)?;
        call(|py| match instance.object.bind(py).getattr_opt(name)? {
            Some(hook) => hook.call0().map(drop),
            None => Ok(()),
        })
    }
}

impl<A: Shapes, I, O> Drop for Node<A, I, O> {
    fn drop(&mut self) {
        if let Some(instance) = self.instance.take() {
            Python::attach(|_| drop(instance));
        }
    }
}

fn construct<A: Shapes, I: Shapes, O: Shapes>(
    py: Python<'_>,
    Class { name, project }: &Class,
    arguments: A::Values,
) -> PyResult<Instance<I, O>> {
    let support = support(py)?;
    let classes = support.call_method1("load", (project.modules, project.paths))?;
    let object = A::new(&classes)?.call(&support.call_method1("find", (name,))?, arguments)?;
    Ok(Instance {
        process: support.call_method1("check", (&object, I::COUNT))?.unbind(),
        object: object.unbind(),
        input: I::new(&classes)?,
        output: O::new(&classes)?,
    })
}

/// Runs `work` under the GIL. An exception becomes its traceback, so the error holds no Python object.
#[inline]
fn call<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> NodeResult<T> {
    Python::attach(|py| work(py).map_err(|error| Traceback(traceback(py, error)).into()))
}

#[cold]
fn traceback(py: Python<'_>, error: PyErr) -> String {
    bus::clear();
    let short = error.to_string();
    let format = |error: PyErr| {
        support(py)?
            .call_method1("describe", (error.into_value(py),))?
            .extract()
    };
    format(error).unwrap_or(short)
}

struct Traceback(String);

impl std::error::Error for Traceback {}

impl fmt::Display for Traceback {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// With its line breaks, because this is what a `main` that returns the error prints.
impl fmt::Debug for Traceback {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "\n{self}\n")
    }
}
