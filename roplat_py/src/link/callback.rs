//! A Python callable that Link's threads call.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use pyo3::gc::{PyTraverseError, PyVisit};
use pyo3::prelude::*;
use pyo3::types::PyCFunction;
use roplat::link::Context;
use roplat::link::raw::fail_callback;
use roplat::sys::thread::lock;

use super::gate::{self, call};
use super::handle::release;
use crate::Object;

/// One callback logs a traceback this often at most.
const TRACEBACK_EVERY: Duration = Duration::from_secs(1);

/// Its handle owns the callable, so the collector can break a cycle through it. All fields change
/// only under the GIL.
#[derive(Default)]
pub struct Callback {
    /// `None` once it is closed.
    function: Mutex<Option<Py<PyAny>>>,
    /// Once that has closed, it is no fault to run into `Closed`.
    context: Mutex<Option<Context>>,
    is_running: AtomicBool,
    has_run: AtomicBool,
    /// Whether its calls wait for an event loop, which therefore must not wait for them.
    is_on_loop: AtomicBool,
    last_traceback: Mutex<Option<Instant>>,
}

/// Why a call gave no result.
pub enum Miss {
    /// The handle or the interpreter is closing.
    Closed,
    /// Such as `raised KeyError: 'x' at robot.py:12`.
    Raised(String),
}

impl Miss {
    /// The text for whoever asked a handler.
    pub fn into_cause(self) -> String {
        match self {
            Self::Closed => "the handler has been closed".into(),
            Self::Raised(what) => format!("the handler {what}"),
        }
    }

    /// Has the node report an exception. Call it last, and without the GIL.
    pub fn report(self) {
        if let Self::Raised(what) = self {
            fail_callback(what);
        }
    }
}

fn helpers(py: Python<'_>) -> PyResult<Bound<'_, PyModule>> {
    py.import("roplat._callbacks")
}

impl Callback {
    pub fn new(function: &Object<'_>, context: Option<Context>) -> PyResult<Arc<Self>> {
        let (py, this) = (function.py(), Arc::new(Self::default()));
        *lock(&this.context) = context;
        let weak: Weak<Self> = Arc::downgrade(&this);
        let is_open = PyCFunction::new_closure(py, None, None, move |_, _| {
            (weak.upgrade()).is_some_and(|this| lock(&this.function).is_some())
        })?;
        let adapted = helpers(py)?.call_method1("adapt", (function, is_open))?;
        this.is_on_loop.store(!adapted.is(function), Relaxed);
        *lock(&this.function) = Some(adapted.unbind());
        Ok(this)
    }

    /// Takes the GIL, and lends the callable to `work`.
    #[inline]
    pub fn run<R>(&self, work: impl FnOnce(&Object<'_>) -> PyResult<R>) -> Result<R, Miss> {
        let attached = |py: Python<'_>| {
            let function = lock(&self.function).as_ref().map(|it| it.bind(py).clone());
            let function = function.ok_or(Miss::Closed)?;
            self.has_run.store(true, Relaxed);
            self.is_running.store(true, Relaxed);
            let outcome = work(&function).map_err(|error| self.explain(py, error));
            drop(function);
            self.is_running.store(false, Relaxed);
            outcome
        };
        gate::enter(attached).unwrap_or(Err(Miss::Closed))
    }

    /// A callback for a watcher, which passes on what `convert` makes of each event.
    pub fn for_events<E: ?Sized, F>(
        self: &Arc<Self>,
        convert: F,
    ) -> impl FnMut(&E) + Send + use<E, F>
    where
        F: for<'py> Fn(Python<'py>, &E) -> PyResult<Object<'py>> + Send,
    {
        let this = Arc::clone(self);
        move |event| {
            this.run(|function| call(function, [convert(function.py(), event)?]).map(drop))
                .unwrap_or_else(Miss::report);
        }
    }

    #[cold]
    fn explain(&self, py: Python<'_>, error: PyErr) -> Miss {
        let is_due = {
            let mut last = lock(&self.last_traceback);
            last.take_if(|last| last.elapsed() >= TRACEBACK_EVERY);
            last.is_none() && last.replace(Instant::now()).is_none()
        };
        let is_ending = lock(&self.function).is_none()
            || lock(&self.context).as_ref().is_some_and(Context::is_closed);
        let arguments = (error.into_value(py), is_due, is_ending);
        match helpers(py).and_then(|it| it.call_method1("explain", arguments)?.extract()) {
            Ok(None) => Miss::Closed,
            Ok(Some(what)) => Miss::Raised(what),
            Err(_) => Miss::Raised("raised an exception".into()),
        }
    }

    /// Lets no further call start.
    pub fn close(&self, py: Python<'_>) {
        let (function, context) = (lock(&self.function).take(), lock(&self.context).take());
        drop(function);
        context.into_iter().for_each(|context| release(py, context));
    }

    pub fn is_running(&self) -> bool {
        self.is_running.load(Relaxed)
    }

    pub fn has_run(&self) -> bool {
        self.has_run.load(Relaxed)
    }

    pub fn is_on_loop(&self) -> bool {
        self.is_on_loop.load(Relaxed)
    }

    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&*lock(&self.function))
    }
}
