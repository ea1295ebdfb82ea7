//! The kernel's errors as the exceptions of `roplat.errors`.

use pyo3::prelude::*;
use pyo3::types::PyType;
use roplat::Error;

/// The Python exception for an error of the kernel.
#[cold]
pub fn to_python_error(error: Error) -> PyErr {
    let class = match &error {
        Error::Interrupted => return closed(),
        Error::Timeout => "Timeout",
        Error::Full => "Full",
        Error::NotReady { .. } => "NotReady",
        Error::PeerGone { .. } => "PeerGone",
        Error::SchemaMismatch { .. } => "SchemaMismatch",
        Error::InUse(_) => "InUse",
        Error::Removed { .. } => "Removed",
        Error::Forked => "Forked",
        Error::TooLarge { .. } | Error::InvalidArgument(_) => "InvalidArgument",
        Error::NoSpace { .. } => "NoSpace",
        Error::Permission(_) => "PermissionDenied",
        Error::Corrupt { .. } => "Corrupt",
        Error::Closed => "Closed",
        Error::NoServer { .. } => "NoServer",
        Error::ServerGone { .. } => "ServerGone",
        Error::HandlerFailed { .. } => "HandlerFailed",
        Error::Network(_) => "NetworkError",
        _ => "Error",
    };
    exception(class, error.to_string())
}

#[cold]
pub(crate) fn closed() -> PyErr {
    exception("Closed", "this end is closed".into())
}

#[cold]
pub(crate) fn exception(class: &str, text: String) -> PyErr {
    Python::attach(|py| {
        let class = py.import("roplat.errors")?.getattr(class)?;
        Ok(PyErr::from_type(class.cast_into::<PyType>()?, text))
    })
    .unwrap_or_else(|failure| failure)
}

/// Turns a result of the kernel into one for Python.
pub(crate) trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T, E: Into<Error>> OrRaise<T> for Result<T, E> {
    #[inline(always)]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| to_python_error(error.into()))
    }
}
