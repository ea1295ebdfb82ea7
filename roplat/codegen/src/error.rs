use std::fmt;
use std::path::{Path, PathBuf};

/// Why nothing, or not everything, was generated.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// A source says something that is no message, or that only the compiler could resolve.
    #[error("{}:{line}:{column}: {problem}", path.display())]
    Source {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// The column, from 1.
        column: usize,
        /// What is wrong there.
        problem: String,
    },
    /// The files do not go together.
    #[error("{0}")]
    Inputs(String),
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io {
            path: path.into(),
            cause,
        }
    }

    pub(crate) fn at(path: &Path, span: proc_macro2::Span, problem: impl fmt::Display) -> Self {
        let start = span.start();
        Self::Source {
            path: path.into(),
            line: start.line,
            column: start.column + 1,
            problem: problem.to_string(),
        }
    }
}

/// The same as `Display`, because this is what a failed `build.rs` prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
