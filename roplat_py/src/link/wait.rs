//! Link's waits, made to heed signals.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use roplat::Error;

use crate::Object;
use crate::error::OrRaise;
use crate::wait::{NAP, duration};

/// A timeout in seconds, where `None` is for ever.
pub fn limit(timeout: Option<f64>) -> PyResult<Duration> {
    timeout.map_or(Ok(Duration::MAX), duration)
}

/// The time that is left of a timeout.
#[derive(Clone, Copy)]
pub struct Countdown(Instant, Duration);

impl Countdown {
    pub fn new(timeout: Option<f64>) -> PyResult<Self> {
        Ok(Self(Instant::now(), limit(timeout)?))
    }

    pub fn left(self) -> Duration {
        self.1.saturating_sub(self.0.elapsed())
    }

    /// Repeats `wait` without the GIL until it succeeds or the time is up. In between, signal
    /// handlers run and `check` may end it.
    pub fn nap<T: Send>(
        self,
        py: Python<'_>,
        check: impl Fn() -> PyResult<()>,
        wait: impl Fn(Duration) -> roplat::Result<T> + Sync,
    ) -> PyResult<roplat::Result<T>> {
        loop {
            let left = self.left();
            let outcome = py.detach(|| wait(left.min(NAP)));
            py.check_signals()?;
            check()?;
            if left <= NAP || !matches!(outcome, Err(Error::Timeout | Error::NoServer { .. })) {
                return Ok(outcome);
            }
        }
    }
}

/// Runs `work`, which cannot be cut into naps, on another thread. After a signal, or once `check`
/// fails, it goes on unobserved.
pub fn elsewhere_while<T: Send + 'static>(
    py: Python<'_>,
    check: impl Fn() -> PyResult<()>,
    work: impl FnOnce() -> roplat::Result<T> + Send + 'static,
) -> PyResult<T> {
    // With no room in the channel, an outcome that nobody takes is dropped over there.
    let (sender, mut receiver) = mpsc::sync_channel(0);
    let builder = thread::Builder::new().name("roplat-errand".into());
    py.detach(|| builder.spawn(move || drop(sender.send(work()))))?;
    loop {
        let receiver = &mut receiver;
        match py.detach(move || receiver.recv_timeout(NAP)) {
            Ok(outcome) => return outcome.or_raise(),
            Err(RecvTimeoutError::Timeout) => py.check_signals().and_then(|()| check())?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("Link has panicked"));
            }
        }
    }
}

pub fn elsewhere<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> roplat::Result<T> + Send + 'static,
) -> PyResult<T> {
    elsewhere_while(py, || Ok(()), work)
}

/// Calls a function of `roplat._link_waiting`.
pub fn in_python<'py>(
    py: Python<'py>,
    function: &str,
    arguments: impl pyo3::call::PyCallArgs<'py>,
) -> PyResult<Object<'py>> {
    (py.import("roplat._link_waiting")?).call_method1(function, arguments)
}
