//! Both ends of a service.

use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use pyo3::prelude::*;
use roplat::link;
use roplat::link::raw::{self, Failure};
use roplat::sys::thread::lock;
use rustix::event::{EventfdFlags, eventfd};

use super::callback::Callback;
use super::gate;
use super::handle::{Handle, InUse, Resource, release, unattended};
use super::payload::Payload;
use super::wait::{Countdown, in_python, limit};
use crate::Object;
use crate::error::{OrRaise, to_python_error};
use crate::wait::NAP;

unattended!(link::Service);

/// Answers calls one by one, on a thread of its own, for as long as it is kept.
#[pyclass(frozen, immutable_type, extends = Handle, module = "roplat.link")]
pub struct Service;

/// The types of a service's request and reply.
#[derive(Clone)]
pub struct Signature {
    pub request: Arc<Payload>,
    pub reply: Arc<Payload>,
}

impl Signature {
    pub fn of(request: &Object<'_>, reply: &Object<'_>) -> PyResult<Self> {
        Ok(Self {
            request: Payload::of(request)?,
            reply: Payload::of(reply)?,
        })
    }

    /// Has `handler` answer one request.
    pub fn answer(
        &self,
        handler: &Callback,
        request: &[u8],
        reply: &mut Vec<u8>,
    ) -> Result<(), Failure> {
        let outcome = handler.run(|function| {
            let request = match self.request.decode(function.py(), request)? {
                Ok(request) => request,
                Err(cause) => return Ok(Err(Failure::Parse(cause))),
            };
            self.reply
                .encode(&gate::call(function, [request])?, |bytes| {
                    reply.extend_from_slice(bytes);
                    Ok(Ok(()))
                })
        });
        outcome.map_err(|miss| Failure::Handler(miss.into_cause()))?
    }

    fn reply<'py>(
        &self,
        py: Python<'py>,
        client: &raw::Client,
        outcome: roplat::Result<Vec<u8>>,
    ) -> PyResult<Object<'py>> {
        let bytes = outcome.or_raise()?;
        (self.reply.decode(py, &bytes)?)
            .map_err(|cause| to_python_error(client.reject_reply(bytes.len(), &cause)))
    }
}

impl Resource for raw::Client {}

/// Calls a service. Threads and tasks may share it.
#[pyclass(frozen, immutable_type, extends = Handle, module = "roplat.link")]
pub struct Client(pub Signature);

impl Client {
    fn raw<'py>(slf: &Bound<'py, Self>) -> PyResult<InUse<'py, raw::Client>> {
        slf.as_super().get().open(slf.py())
    }

    fn start(
        &self,
        client: &raw::Client,
        request: &Object<'_>,
        timeout: Option<f64>,
    ) -> PyResult<raw::Call> {
        let request = self.0.request.encode(request, |bytes| Ok(bytes.to_vec()))?;
        Ok(client.start(request, timeout.map(|it| limit(Some(it))).transpose()?))
    }
}

#[pymethods]
impl Client {
    /// Calls the service once, and waits for a server and its reply.
    ///
    /// It raises `NoServer` if the request was never sent, `Timeout` or `ServerGone` if it may have
    /// run, and `HandlerFailed` or `SchemaMismatch` from the server.
    #[pyo3(signature = (request, timeout = None))]
    fn call<'py>(
        slf: &Bound<'py, Self>,
        request: &Object<'py>,
        timeout: Option<f64>,
    ) -> PyResult<Object<'py>> {
        let (py, client) = (slf.py(), Self::raw(slf)?);
        let mut call = slf.get().start(&client, request, timeout)?;
        loop {
            if let Some(outcome) = py.detach(|| call.wait(NAP)) {
                return slf.get().0.reply(py, &client, outcome);
            }
            if let Err(error) = py.check_signals().and(slf.as_super().get().check_open()) {
                release(py, call);
                return Err(error);
            }
        }
    }

    /// `call` for asyncio. The time runs from now, and cancelling gives up.
    #[pyo3(signature = (request, timeout = None))]
    fn call_async<'py>(
        slf: &Bound<'py, Self>,
        request: &Object<'py>,
        timeout: Option<f64>,
    ) -> PyResult<Object<'py>> {
        let (py, client) = (slf.py(), Self::raw(slf)?);
        let flags = EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK;
        let pending = Pending {
            bell: Arc::new(Bell(eventfd(0, flags).map_err(std::io::Error::from)?)),
            call: Mutex::new(slf.get().start(&client, request, timeout)?),
        };
        let call =
            Handle::new(client.name(), pending).into_object(py, Call(slf.clone().unbind()))?;
        in_python(py, "finish", (call,))
    }

    /// Whether a server is known, on this host or another.
    fn has_server(slf: &Bound<'_, Self>) -> PyResult<bool> {
        Ok(Self::raw(slf)?.has_server())
    }

    /// Waits until a server is known, or raises `NoServer`.
    #[pyo3(signature = (timeout = None))]
    fn wait_for_server(slf: &Bound<'_, Self>, timeout: Option<f64>) -> PyResult<()> {
        let (handle, client) = (slf.as_super().get(), &*Self::raw(slf)?);
        let wait = |nap| client.wait_for_server(nap);
        (Countdown::new(timeout)?.nap(slf.py(), || handle.check_open(), wait)?).or_raise()
    }
}

/// Wakes an event loop with no need for the GIL.
struct Bell(OwnedFd);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        // It fails only if the counter is full, and then the loop is woken already.
        let _ = rustix::io::write(&self.0, &1_u64.to_ne_bytes());
    }
}

struct Pending {
    call: Mutex<raw::Call>,
    bell: Arc<Bell>,
}

impl Resource for Pending {}

/// A call under asyncio.
#[pyclass(frozen, immutable_type, extends = Handle, module = "roplat._link")]
pub struct Call(Py<Client>);

#[pymethods]
impl Call {
    /// Turns readable when it is time to `poll` again.
    fn fileno(slf: &Bound<'_, Self>) -> PyResult<RawFd> {
        let pending = slf.as_super().get().open::<Pending>(slf.py())?;
        Ok(pending.bell.0.as_raw_fd())
    }

    /// The reply, or `None` if it has not come.
    fn poll<'py>(slf: &Bound<'py, Self>) -> PyResult<Option<Object<'py>>> {
        let (py, client) = (slf.py(), slf.get().0.bind(slf.py()));
        let raw = Client::raw(client)?;
        let pending = &*slf.as_super().get().open::<Pending>(py)?;
        let polled = py.detach(|| {
            // It fails if the bell has not rung.
            let _ = rustix::io::read(&pending.bell.0, &mut [0; 8]);
            let waker = Waker::from(Arc::clone(&pending.bell));
            Pin::new(&mut *lock(&pending.call)).poll(&mut Context::from_waker(&waker))
        });
        match polled {
            Poll::Ready(outcome) => client.get().0.reply(py, &raw, outcome).map(Some),
            Poll::Pending => Ok(None),
        }
    }
}
