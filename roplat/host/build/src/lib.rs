//! Builds the C++ and Python nodes of a Roplat system. The manual is `docs/foreign-nodes.md`.
//!
//! In `build.rs`:
//!
//! ```no_run
//! roplat_host_build::Build::new(["src/messages.rs", "src/nodes.rs"])
//!     .header("cpp/filter.h")
//!     .source("cpp/filter.cpp")
//!     .python_path("python")
//!     .run();
//! ```

mod cargo;
mod cpp;
mod glue;
mod python;
mod scan;

use std::path::PathBuf;

use roplat_codegen::Generator;
use roplat_codegen::opaque::Language;

use scan::Found;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Generates the messages and the glue for a crate's nodes, and compiles their C++.
///
/// Relative paths start at the crate's directory. All output goes to `OUT_DIR`.
#[derive(Clone, Debug, Default)]
#[must_use = "nothing is built before `run`"]
pub struct Build {
    files: Vec<PathBuf>,
    headers: Vec<PathBuf>,
    sources: Vec<PathBuf>,
    includes: Vec<PathBuf>,
    flags: Vec<String>,
    libraries: Vec<String>,
    library_paths: Vec<PathBuf>,
    python_paths: Vec<PathBuf>,
}

impl Build {
    /// A build for the nodes and the messages that these Rust files declare.
    pub fn new(files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self {
            files: files.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }

    /// A header that defines nodes' classes, or the types of opaque messages.
    pub fn header(mut self, file: impl Into<PathBuf>) -> Self {
        self.headers.push(file.into());
        self
    }

    /// A C++ file to compile and link.
    pub fn source(mut self, file: impl Into<PathBuf>) -> Self {
        self.sources.push(file.into());
        self
    }

    /// A directory in which `#include` looks.
    pub fn include(mut self, directory: impl Into<PathBuf>) -> Self {
        self.includes.push(directory.into());
        self
    }

    /// One more argument for the C++ compiler, such as `-DNDEBUG` or `-std=c++20`.
    pub fn flag(mut self, flag: impl Into<String>) -> Self {
        self.flags.push(flag.into());
        self
    }

    /// A library to link, such as `opencv_core` or `static=driver`.
    pub fn library(mut self, name: impl Into<String>) -> Self {
        self.libraries.push(name.into());
        self
    }

    /// A directory in which libraries are found, when linking and when running.
    pub fn library_path(mut self, directory: impl Into<PathBuf>) -> Self {
        self.library_paths.push(directory.into());
        self
    }

    /// A directory from which Python imports, after those of its environment.
    pub fn python_path(mut self, directory: impl Into<PathBuf>) -> Self {
        self.python_paths.push(directory.into());
        self
    }

    /// Builds. After an error it prints the cause and ends the process, which fails the build.
    pub fn run(&self) {
        if let Err(error) = self.try_run() {
            eprintln!("error: {error}");
            std::process::exit(1);
        }
    }

    fn try_run(&self) -> Result {
        let out =
            PathBuf::from(cargo::variable("OUT_DIR", "call this from build.rs")?).join("roplat");
        // What an earlier run generated for a file that has gone must not be found.
        let _ = std::fs::remove_dir_all(&out);
        std::fs::create_dir_all(&out)?;
        self.files.iter().try_for_each(|file| cargo::watch(file))?;
        let found = Found::in_files(&self.files)?;

        let mut generator = Generator::new(&self.files);
        if found.has_nodes(Language::Cpp) {
            generator = generator.cpp(&out);
        }
        if found.has_nodes(Language::Python) {
            generator = generator.python(&out);
        }
        if !found.modules.is_empty() {
            generator.run()?;
        }
        if found.has_nodes(Language::Cpp) {
            cpp::build(self, &found, &out)?;
        }
        if found.has_nodes(Language::Python) {
            python::build(self, &found, &out)?;
        }
        for directory in &self.library_paths {
            cargo::tell(
                "rustc-link-search",
                &format!("native={}", cargo::absolute(directory)?),
            )?;
            cargo::find_at_run_time(directory)?;
        }
        self.libraries
            .iter()
            .try_for_each(|name| cargo::tell("rustc-link-lib", name))
    }
}
