//! What all of Link's objects have in common: they end when they are closed or collected.

use std::any::Any;
use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{mem, thread};

use pyo3::PyClass;
use pyo3::gc::{PyTraverseError, PyVisit};
use pyo3::prelude::*;
use roplat::sys::fork::Process;
use roplat::sys::thread::lock;

use super::callback::Callback;
use super::gate;
use super::wait::elsewhere;
use crate::Object;
use crate::error::{exception, to_python_error};

/// A handle that is dropped younger than this, and unused, was probably meant to be kept.
const SHORT_LIFE: Duration = Duration::from_millis(100);

/// What a handle owns.
pub trait Resource: Any + Send + Sync {
    /// Ends its calls and waits. It does not wait itself.
    fn cancel(&self) {}

    /// Whether it does its work merely by being kept.
    fn works_unattended(&self) -> bool {
        false
    }
}

/// Drops something of Link's, which may wait for threads that need the GIL.
pub fn release(py: Python<'_>, resource: impl Send) {
    match gate::has_stragglers() {
        // They would never get the GIL. The context still closes when the process exits.
        true => mem::forget(resource),
        false => py.detach(|| drop(resource)),
    }
}

/// Anything that Link has declared. It is withdrawn by `close`, or when the last reference goes.
#[pyclass(frozen, subclass, generic, weakref, module = "roplat.link")]
pub struct Handle {
    /// Locked only under the GIL.
    resource: Mutex<Option<Arc<dyn Resource>>>,
    callback: Option<Arc<Callback>>,
    /// The handle that feeds this one.
    source: Mutex<Option<Py<PyAny>>>,
    name: String,
    process: Process,
    made: Instant,
}

/// Keeps a resource during one call, whoever closes its handle meanwhile.
pub struct InUse<'py, T: Resource>(Python<'py>, Option<Arc<T>>);

impl<T: Resource> InUse<'_, T> {
    /// A share for another thread, which must drop it there.
    pub fn share(&self) -> Arc<T> {
        Arc::clone(self.1.as_ref().expect("it has not been dropped"))
    }
}

impl<T: Resource> Deref for InUse<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.1.as_ref().expect("it has not been dropped")
    }
}

impl<T: Resource> Drop for InUse<'_, T> {
    #[inline]
    fn drop(&mut self) {
        if let Some(last) = self.1.take().and_then(Arc::into_inner) {
            release(self.0, last);
        }
    }
}

impl Handle {
    pub fn new(name: impl Into<String>, resource: impl Resource) -> Self {
        Self {
            resource: Mutex::new(Some(Arc::new(resource))),
            callback: None,
            source: Mutex::default(),
            name: name.into(),
            process: Process::current(),
            made: Instant::now(),
        }
    }

    /// A handle of what `open` makes, without the GIL, to call `function`.
    pub fn calling<T: Resource>(
        name: impl Into<String>,
        function: &Object<'_>,
        context: Option<roplat::link::Context>,
        open: impl FnOnce(Arc<Callback>) -> roplat::Result<T> + Send,
    ) -> PyResult<Self> {
        let callback = Callback::new(function, context)?;
        let opened = function.py().detach(|| open(Arc::clone(&callback)));
        let mut handle = Self::new(name, opened.map_err(to_python_error)?);
        handle.callback = Some(callback);
        Ok(handle)
    }

    pub fn keeping(self, source: &Object<'_>) -> Self {
        *lock(&self.source) = Some(source.clone().unbind());
        self
    }

    pub fn into_object<T: PyClass<BaseType = Self>>(
        self,
        py: Python<'_>,
        subclass: T,
    ) -> PyResult<Bound<'_, T>> {
        Bound::new(py, PyClassInitializer::from(self).add_subclass(subclass))
    }

    /// The resource, of the type with which the handle was made.
    #[inline]
    pub fn open<'py, T: Resource>(&self, py: Python<'py>) -> PyResult<InUse<'py, T>> {
        let resource = lock(&self.resource).clone();
        match resource.filter(|_| self.process.is_current()) {
            Some(resource) => {
                let typed = Arc::downcast(resource as Arc<dyn Any + Send + Sync>);
                Ok(InUse(py, Some(typed.expect("a class has one resource"))))
            }
            None => Err(self.refusal()),
        }
    }

    pub fn check_open(&self) -> PyResult<()> {
        match self.closed() || !self.process.is_current() {
            true => Err(self.refusal()),
            false => Ok(()),
        }
    }

    #[cold]
    fn refusal(&self) -> PyErr {
        match self.closed() {
            true => exception("Closed", format!("the handle of {} is closed", self.name)),
            false => to_python_error(roplat::Error::Forked),
        }
    }

    /// Ends all use of the resource, and gives it to be dropped without the GIL.
    fn take(&self, py: Python<'_>) -> Option<Arc<dyn Resource>> {
        let resource = lock(&self.resource).take()?;
        let resource = if self.process.is_current() {
            resource.cancel();
            Some(resource)
        } else {
            // It is the parent's, and its locks may be held by threads that are not here.
            mem::forget(resource);
            None
        };
        self.callback.iter().for_each(|callback| callback.close(py));
        let source = lock(&self.source).take();
        drop(source);
        resource
    }

    fn is_forgotten(&self) -> bool {
        self.made.elapsed() < SHORT_LIFE
            && self.process.is_current()
            && !self.callback.as_ref().is_some_and(|it| it.has_run())
            && (lock(&self.resource).as_ref()).is_some_and(|it| it.works_unattended())
    }
}

#[pymethods]
impl Handle {
    /// Withdraws it. No callback starts afterwards, and a call that waits on it raises `Closed`.
    ///
    /// It waits for a running callback, unless that is `async` or a callback calls this.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        let is_on_loop = self.callback.as_ref().is_some_and(|it| it.is_on_loop());
        if is_on_loop || gate::is_in_callback() || gate::has_stragglers() {
            self.cancel(py);
        } else if let Some(resource) = self.take(py) {
            elsewhere(py, move || {
                drop(resource);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Like `close`, but never waits for a running callback. Losing the last reference does this.
    fn cancel(&self, py: Python<'_>) {
        let Some(resource) = self.take(py) else {
            return;
        };
        if self.callback.as_ref().is_some_and(|it| it.is_running()) {
            // The callback may be waiting for a lock that this thread holds.
            let builder = thread::Builder::new().name("roplat-errand".into());
            let _ = py.detach(|| builder.spawn(|| drop(resource)));
        } else {
            release(py, resource);
        }
    }

    /// Whether it has been closed.
    #[getter]
    fn closed(&self) -> bool {
        lock(&self.resource).is_none()
    }

    /// The node, topic, service or pattern that it is about.
    #[getter]
    pub fn name(&self) -> &str {
        &self.name
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (_type, _value, _traceback, /))]
    fn __exit__(
        &self,
        _type: &Object<'_>,
        _value: &Object<'_>,
        _traceback: &Object<'_>,
    ) -> PyResult<()> {
        self.close(_type.py())
    }

    fn __repr__(slf: &Bound<'_, Self>) -> PyResult<String> {
        let (this, class) = (slf.get(), slf.get_type().name()?);
        let state = if this.closed() { "closed " } else { "" };
        Ok(format!("<{state}roplat.link.{class} {:?}>", this.name))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.callback.iter().try_for_each(|it| it.traverse(&visit))
    }

    fn __clear__(&self, py: Python<'_>) {
        self.cancel(py);
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if self.is_forgotten() {
            tracing::warn!(
                target: "roplat::link",
                "the handle of {} was dropped at once, which ends it; keep it in a variable",
                self.name
            );
        }
        Python::try_attach(|py| self.cancel(py));
    }
}

/// Makes resources of what works for as long as it is kept, and has a `cancel`.
macro_rules! unattended {
    ($($resource:ty),*) => {$(
        impl $crate::link::handle::Resource for $resource {
            fn cancel(&self) {
                <$resource>::cancel(self);
            }

            fn works_unattended(&self) -> bool {
                true
            }
        }
    )*};
}
pub(super) use unattended;
