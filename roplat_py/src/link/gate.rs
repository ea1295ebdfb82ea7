//! The way by which Link's threads enter Python. It shuts before the interpreter goes.

use std::cell::{Cell, OnceCell};
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use roplat::sys::fork::PerProcess;

use crate::{Object, ThreadState};

/// How long the interpreter's exit waits for running callbacks.
const GRACE: Duration = Duration::from_millis(500);

#[derive(Default)]
struct Gate {
    is_shut: AtomicBool,
    inside: AtomicUsize,
}

static GATE: PerProcess<Gate> = PerProcess::new();

/// While one exists, the exit waits.
struct Pass(&'static Gate);

impl Pass {
    #[inline]
    fn new() -> Option<Self> {
        let pass = Self(GATE.get());
        // Pairs with `stop_callbacks`: it sees this thread, or this thread sees the gate shut.
        pass.0.inside.fetch_add(1, SeqCst);
        (!pass.0.is_shut.load(SeqCst)).then_some(pass)
    }
}

impl Drop for Pass {
    #[inline]
    fn drop(&mut self) {
        self.0.inside.fetch_sub(1, SeqCst);
    }
}

/// The state of one of Link's threads, until that ends.
struct Residence(Option<ThreadState>);

impl Drop for Residence {
    fn drop(&mut self) {
        match (Pass::new(), self.0.take()) {
            (Some(_pass), state) => drop(state),
            // The interpreter frees it.
            (None, state) => mem::forget(state),
        }
    }
}

thread_local! {
    static RESIDENCE: OnceCell<Residence> = const { OnceCell::new() };
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// Runs `work` with the GIL, unless the interpreter is exiting.
#[inline]
pub fn enter<R>(work: impl FnOnce(Python<'_>) -> R) -> Option<R> {
    let _pass = Pass::new()?;
    // SAFETY: Python runs while there is a pass, and a thread ends without the GIL.
    let settle = || Residence(unsafe { ThreadState::keep() });
    let _ = RESIDENCE.try_with(|residence| _ = residence.get_or_init(settle));
    DEPTH.set(DEPTH.get() + 1);
    let outcome = Python::try_attach(work);
    DEPTH.set(DEPTH.get() - 1);
    outcome
}

/// Calls a user's function, which may outlast the interpreter.
///
/// Python ends a thread that wants the GIL after that with `pthread_exit`. Its unwinding would abort
/// the process in a Rust frame, so the thread is left to sleep here instead.
#[inline]
pub fn call<'py, const N: usize>(
    function: &Object<'py>,
    arguments: [Object<'py>; N],
) -> PyResult<Object<'py>> {
    type Pointer = *mut ffi::PyObject;
    type Declared = unsafe extern "C" fn(Pointer, Pointer, Pointer) -> Pointer;
    type Unwinding = unsafe extern "C-unwind" fn(Pointer, Pointer, Pointer) -> Pointer;
    struct Sleep;

    impl Drop for Sleep {
        fn drop(&mut self) {
            loop {
                thread::park();
            }
        }
    }

    let arguments = PyTuple::new(function.py(), arguments)?;
    // SAFETY: the two conventions differ only in unwinding; the compiler must not see which
    // function it is, or it would go by the declaration. The result is a new reference.
    unsafe {
        let call = black_box(mem::transmute::<Declared, Unwinding>(ffi::PyObject_Call));
        let on_unwinding = Sleep;
        let result = call(function.as_ptr(), arguments.as_ptr(), ptr::null_mut());
        mem::forget(on_unwinding);
        Bound::from_owned_ptr_or_err(function.py(), result)
    }
}

/// Whether this thread is within a callback.
pub fn is_in_callback() -> bool {
    DEPTH.get() > 0
}

/// Whether the interpreter exits without a callback that has not returned.
pub fn has_stragglers() -> bool {
    let gate = GATE.get();
    gate.is_shut.load(SeqCst) && gate.inside.load(SeqCst) > 0
}

/// Lets no further callback start, and waits a moment for those that run.
#[pyfunction]
pub fn stop_callbacks(py: Python<'_>) {
    GATE.get().is_shut.store(true, SeqCst);
    let start = Instant::now();
    while has_stragglers() && start.elapsed() < GRACE {
        py.detach(|| thread::sleep(Duration::from_millis(1)));
    }
}
