//! The embedded interpreter: starting it, and what each thread keeps of it.

use std::cell::Cell;
use std::ffi::{CStr, CString};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::OnceLock;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use roplat::NodeResult;
use roplat::system::__private::in_domain;
use roplat_py::ThreadState;

/// Starts Python once, in the active virtual environment, with `roplat` as this program's kernel.
pub fn start() -> NodeResult {
    static STARTED: OnceLock<Result<(), String>> = OnceLock::new();
    let started = STARTED.get_or_init(|| {
        // SAFETY: it may be called at any time.
        let is_ours = unsafe { ffi::Py_IsInitialized() } == 0;
        if is_ours {
            initialize(&program()?)?;
        }
        let prepare = |py: Python<'_>| {
            roplat_py::embed(py)?;
            let system = pyo3::wrap_pymodule!(super::system::system)(py);
            support(py)?
                .call_method1("prepare", (system, is_ours))
                .map(drop)
        };
        Python::attach(|py| prepare(py).map_err(|error| error.to_string()))
    });
    started
        .clone()
        .map_err(|cause| format!("cannot start Python: {cause}").into())
}

/// The program that Python is told it is. It finds its packages from there.
fn program() -> Result<CString, String> {
    let program = match std::env::var_os("VIRTUAL_ENV").filter(|path| !path.is_empty()) {
        None => PathBuf::from(env!("ROPLAT_BUILT_WITH_PYTHON")),
        Some(environment) => {
            // SAFETY: it may be called at any time, and gives a static string.
            let full = unsafe { CStr::from_ptr(ffi::Py_GetVersion()) }.to_string_lossy();
            let version = full.split('.').take(2).collect::<Vec<_>>().join(".");
            let environment = PathBuf::from(environment);
            if !environment.join(format!("lib/python{version}")).is_dir() {
                return Err(format!(
                    "this program was built with Python {version}, and VIRTUAL_ENV names {}, which is no \
                     environment of that version; activate one that is, or build again",
                    environment.display()
                ));
            }
            environment.join("bin/python")
        }
    };
    CString::new(program.into_os_string().into_vec()).map_err(|error| error.to_string())
}

fn initialize(program: &CStr) -> Result<(), String> {
    let mut config = MaybeUninit::<ffi::PyConfig>::uninit();
    let config = config.as_mut_ptr();
    // SAFETY: this is the documented sequence. The first call fills `config`, and a status that is
    // an error has a static message or none.
    unsafe {
        ffi::PyConfig_InitPythonConfig(config);
        (*config).install_signal_handlers = 0;
        let mut status =
            ffi::PyConfig_SetBytesString(config, &raw mut (*config).program_name, program.as_ptr());
        if ffi::PyStatus_Exception(status) == 0 {
            status = ffi::Py_InitializeFromConfig(config);
        }
        ffi::PyConfig_Clear(config);
        if ffi::PyStatus_Exception(status) != 0 {
            let message = status
                .err_msg
                .as_ref()
                .map_or(c"it exited", |start| CStr::from_ptr(start));
            return Err(message.to_string_lossy().into_owned());
        }
        ffi::PyEval_SaveThread();
    }
    Ok(())
}

/// The module of `support.py`.
pub fn support(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static SUPPORT: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    let source = ffi::c_str!(include_str!("support.py"));
    let load =
        || PyModule::from_code(py, source, c"<roplat host>", c"_roplat_host").map(Bound::unbind);
    Ok(SUPPORT.get_or_try_init(py, load)?.bind(py))
}

thread_local! {
    static RESIDENCE: Residence = const { Residence(Cell::new(None)) };
}

/// What a domain's thread settles with Python when it ends: its thread state, if it keeps one, and
/// the references that it dropped without the GIL.
struct Residence(Cell<Option<ThreadState>>);

impl Drop for Residence {
    fn drop(&mut self) {
        // Attaching releases the references that pyo3 has put off.
        Python::attach(|_| {});
        self.0.take();
    }
}

/// Gives a domain's thread one Python thread state for life, in place of a new one for each call.
/// That is faster, and `threading.local` and context variables last from tick to tick.
pub fn keep_thread_state() {
    if in_domain() {
        RESIDENCE.with(|Residence(kept)| {
            // SAFETY: Python has started and never ends, and a thread ends without the GIL.
            kept.set(kept.take().or_else(|| unsafe { ThreadState::keep() }));
        });
    }
}

/// The reference that an opaque message owns.
pub struct Object(Option<Py<PyAny>>);

impl Object {
    pub fn new(object: &Bound<'_, PyAny>) -> Self {
        Self(Some(object.clone().unbind()))
    }

    pub fn bind<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        self.0
            .as_ref()
            .expect("it has not been dropped")
            .bind(py)
            .clone()
    }
}

impl Drop for Object {
    /// A domain never waits for the GIL here. If it does not hold it, pyo3 puts the release off
    /// until the next call of a Python node, or at the latest until this thread ends.
    fn drop(&mut self) {
        let object = self.0.take();
        if !(in_domain() && RESIDENCE.try_with(|_| ()).is_ok()) {
            Python::attach(|_| drop(object));
        }
    }
}
