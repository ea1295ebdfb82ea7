//! From files to files.

use std::fs;
use std::path::PathBuf;

use crate::{Error, c, python, source};

/// Writes `FILE.h` and `FILE.py` for the `#[roplat_msg]` types of each `FILE.rs`.
#[derive(Clone, Debug)]
#[must_use = "nothing is written before `run`"]
pub struct Generator {
    files: Vec<PathBuf>,
    cpp: Option<PathBuf>,
    python: Option<PathBuf>,
}

/// A generated file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// Where it is.
    pub path: PathBuf,
    /// False if it had this content already, and was left alone.
    pub changed: bool,
}

impl Generator {
    /// A generator for these Rust files, which may use each other's types and constants.
    pub fn new(files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self {
            files: files.into_iter().map(Into::into).collect(),
            cpp: None,
            python: None,
        }
    }

    /// Writes headers for C and C++ into `directory`.
    pub fn cpp(self, directory: impl Into<PathBuf>) -> Self {
        Self {
            cpp: Some(directory.into()),
            ..self
        }
    }

    /// Writes Python modules into `directory`.
    pub fn python(self, directory: impl Into<PathBuf>) -> Self {
        Self {
            python: Some(directory.into()),
            ..self
        }
    }

    /// Generates the files. If a source has an error, none is touched.
    pub fn run(&self) -> Result<Vec<Output>, Error> {
        let mut texts = Vec::new();
        for (stem, unit) in source::read(&self.files)? {
            if let Some(directory) = &self.cpp {
                texts.push((directory, format!("{stem}.h"), c::header(&unit)?));
            }
            if let Some(directory) = &self.python {
                texts.push((directory, format!("{stem}.py"), python::module(&unit)));
            }
        }
        let write = |(directory, name, text): (&PathBuf, String, String)| {
            let path = directory.join(name);
            let changed = !fs::read(&path).is_ok_and(|old| old == text.as_bytes());
            if changed {
                fs::create_dir_all(directory).map_err(Error::io(directory))?;
                fs::write(&path, text).map_err(Error::io(&path))?;
            }
            Ok(Output { path, changed })
        };
        texts.into_iter().map(write).collect()
    }
}
