//! Waiting without the GIL, while heeding signals and `close`.

use std::time::{Duration, Instant};

use pyo3::call::PyCallArgs;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use roplat::sys::thread::lock;
use roplat::{Error, comm};

use crate::end::{End, RawEnd};
use crate::error::OrRaise;

/// The main thread looks for signals this often.
pub(crate) const NAP: Duration = Duration::from_millis(50);

/// Seconds as a duration. Less than none is none, and `inf` is for ever.
pub(crate) fn duration(seconds: f64) -> PyResult<Duration> {
    if seconds.is_nan() {
        return Err(PyValueError::new_err("a time in seconds cannot be NaN"));
    }
    Ok(Duration::try_from_secs_f64(seconds.max(0.0)).unwrap_or(Duration::MAX))
}

/// The time that one call may wait.
pub(crate) struct Patience {
    timeout: Duration,
    /// When the call first had to wait.
    start: Option<Instant>,
}

impl Patience {
    #[inline]
    pub fn new(timeout: Option<f64>) -> PyResult<Self> {
        Ok(Self {
            timeout: timeout.map_or(Ok(Duration::MAX), duration)?,
            start: None,
        })
    }

    /// Repeats `wait`, a waiting call of the kernel that takes no message, until it succeeds or the
    /// time is up. Signal handlers run in between, with no end held.
    pub fn sleep<T: Send>(
        &mut self,
        py: Python<'_>,
        ends: &[&End],
        wait: impl Fn(&mut [&mut RawEnd], Duration) -> roplat::Result<T> + Sync,
    ) -> PyResult<T> {
        let mut now = Instant::now();
        let start = *self.start.get_or_insert(now);
        let mut longest = NAP;
        loop {
            let left = self.timeout.saturating_sub(now - start);
            let nap = left.min(longest);
            let outcome = nap_on(py, ends, nap, &wait)?;
            py.check_signals()?;
            // These are how the kernel says that the time is up, and why.
            let Err(Error::Timeout | Error::NotReady { .. } | Error::SchemaMismatch { .. }) =
                outcome
            else {
                return outcome.or_raise();
            };
            let before = std::mem::replace(&mut now, Instant::now());
            if nap == left || now - before < nap {
                return outcome.or_raise();
            }
            if !is_main_thread(py)? {
                longest = Duration::MAX;
            }
        }
    }
}

/// The beds are unlocked before the GIL is taken again, which a daemon thread may never get.
fn nap_on<T: Send>(
    py: Python<'_>,
    ends: &[&End],
    nap: Duration,
    wait: &(impl Fn(&mut [&mut RawEnd], Duration) -> roplat::Result<T> + Sync),
) -> PyResult<roplat::Result<T>> {
    let mut asleep = Asleep(py, &[]);
    for (index, end) in ends.iter().enumerate() {
        end.lie_down(py)?;
        asleep.1 = &ends[..=index];
    }
    let sleep = || {
        let mut beds: Vec<_> = ends.iter().map(|end| lock(&end.bed)).collect();
        let raw: Option<Vec<_>> = beds.iter_mut().map(|bed| bed.as_mut()).collect();
        wait(&mut raw.ok_or(Error::Interrupted)?, nap)
    };
    Ok(if nap.is_zero() {
        sleep()
    } else {
        py.detach(sleep)
    })
}

/// Ends that lie in their beds.
struct Asleep<'a>(Python<'a>, &'a [&'a End]);

impl Drop for Asleep<'_> {
    fn drop(&mut self) {
        self.1.iter().for_each(|end| end.get_up(self.0));
    }
}

fn is_main_thread(py: Python<'_>) -> PyResult<bool> {
    let threading = py.import("threading")?;
    let main = threading.call_method0("main_thread")?.getattr("ident")?;
    main.eq(threading.call_method0("get_ident")?)
}

/// Waits until one of `ends` has a message, a new value or room, or its peer has gone, and gives the
/// first such end. A departure is reported once; the end's `status` tells it from the rest.
#[pyfunction]
#[pyo3(signature = (ends, timeout = None))]
pub(crate) fn wait_any<'py>(
    ends: &Bound<'py, PyAny>,
    timeout: Option<f64>,
) -> PyResult<Bound<'py, End>> {
    let py = ends.py();
    let mut distinct: Vec<Bound<'py, End>> = Vec::new();
    for end in ends.try_iter()? {
        let end = end?.cast_into::<End>()?;
        if !distinct.iter().any(|known| known.is(&end)) {
            distinct.push(end);
        }
    }
    let ends: Vec<&End> = distinct.iter().map(Bound::get).collect();
    let index = Patience::new(timeout)?.sleep(py, &ends, |raw, nap| {
        let mut ends: Vec<_> = raw.iter_mut().map(|raw| raw.end()).collect();
        comm::wait_any(&mut ends, nap)
    })?;
    Ok(distinct.swap_remove(index))
}

/// Calls a function of `roplat._waiting`, which has the loops that Python says best.
pub(crate) fn in_python<'py>(
    py: Python<'py>,
    function: &str,
    arguments: impl PyCallArgs<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let waiting = py.import("roplat._waiting")?;
    waiting.call_method1(function, arguments)
}

/// A coroutine for a waiting method of `end`, which takes `arguments` and then a timeout.
pub(crate) fn coroutine<'py>(
    end: &Bound<'py, PyAny>,
    method: &str,
    arguments: impl IntoPyObject<'py>,
    timeout: Option<f64>,
) -> PyResult<Bound<'py, PyAny>> {
    Patience::new(timeout)?;
    in_python(
        end.py(),
        "until",
        (end, end.getattr(method)?, arguments, timeout),
    )
}
