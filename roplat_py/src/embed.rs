//! The package within a Rust program, with no installation.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyModule};

macro_rules! sources {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../python/roplat/", $name, ".py")))),*] };
}

static EMBEDDED: AtomicBool = AtomicBool::new(false);

pub(crate) fn is_embedded() -> bool {
    EMBEDDED.load(Relaxed)
}

/// Makes `import roplat` give this program's own kernel, whether or not the package is installed.
///
/// Call it before any Python code imports `roplat`, and before the other functions of this crate.
/// Further calls do nothing.
pub fn embed(py: Python<'_>) -> PyResult<()> {
    if EMBEDDED.swap(true, Relaxed) {
        return Ok(());
    }
    let sources = sources!(
        "__init__" "_callbacks" "_link_waiting" "_payloads" "_printing" "_records" "_types"
        "_waiting" "comm" "errors" "ipc" "link" "msgs"
    );
    let finder = pyo3::ffi::c_str!(include_str!("../python/roplat/_embedded.py"));
    let finder = PyModule::from_code(py, finder, c"roplat/_embedded.py", c"_roplat_embedded")?;
    let native = pyo3::wrap_pymodule!(crate::native)(py);
    finder.call_method1("install", (sources.into_py_dict(py)?, native))?;
    Ok(())
}
