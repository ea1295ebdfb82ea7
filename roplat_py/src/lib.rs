//! The native part of the Python package `roplat`, whose Python part is in `python/roplat`.
//!
//! A program that embeds Python links this crate, calls [`embed`], and hands channel ends to Python
//! and back with [`into_python`] and [`from_python`].

mod buffer;
mod cell;
mod class;
mod codec;
mod dict;
mod embed;
mod end;
mod error;
mod format;
#[cfg(feature = "link")]
mod link;
mod loan;
mod logging;
mod memory;
mod open;
mod reader;
mod thread_state;
mod view;
mod wait;
mod writer;

pub use class::Class;
pub use embed::embed;
pub use end::RawEnd;
pub use error::to_python_error;
pub use open::{from_python, into_python};
pub use thread_state::ThreadState;

type Object<'py> = pyo3::Bound<'py, pyo3::PyAny>;

/// The native part of `roplat`. Its names are public under `roplat` and `roplat.comm`.
#[pyo3::pymodule(name = "_native", module = "roplat", gil_used = true)]
mod native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        dict::{from_dict, to_dict},
        end::{End, Status},
        loan::Loan,
        logging::{start_logging, stop_logging},
        open::{create, open, schema_id, uri},
        reader::{Consumer, Observer, Reader, Subscriber},
        view::{Borrow, Frame, Nothing, Slice, View, empty_batch},
        wait::wait_any,
        writer::{Producer, Publisher, Writer},
    };

    #[pymodule_export]
    const KEPT_VIEWS: usize = crate::open::KEPT_VIEWS;
    #[pymodule_export]
    const HAS_LINK: bool = cfg!(feature = "link");
    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn add_link(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        #[cfg(feature = "link")]
        {
            let link = pyo3::wrap_pymodule!(crate::link::native)(_module.py());
            let modules = _module.py().import("sys")?.getattr("modules")?;
            modules.set_item("roplat._link", link)?;
        }
        Ok(())
    }

    /// Runs the `roplat` command, and gives its exit status.
    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| roplat_cli::run(arguments))
    }
}
