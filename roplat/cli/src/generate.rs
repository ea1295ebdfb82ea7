//! `roplat gen`.

use std::io::Write;
use std::path::PathBuf;

use roplat_codegen::Generator;

use crate::Result;
use crate::terminal::escaped;

/// Generate C/C++ headers and Python modules from Rust message types
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("output").required(true).multiple(true))]
pub(crate) struct Gen {
    /// Rust files with `#[roplat_msg]` types, and those whose types and constants they use
    #[arg(required = true, value_name = "FILE.rs")]
    files: Vec<PathBuf>,
    /// Write FILE.h, for C and C++, into this directory
    #[arg(long, value_name = "DIR", group = "output")]
    cpp: Option<PathBuf>,
    /// Write FILE.py into this directory
    #[arg(long, value_name = "DIR", group = "output")]
    python: Option<PathBuf>,
}

impl Gen {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        let generator = Generator::new(self.files);
        let generator = self.cpp.into_iter().fold(generator, Generator::cpp);
        let generator = self.python.into_iter().fold(generator, Generator::python);
        for output in generator.run()? {
            let verb = if output.changed { "wrote" } else { "unchanged" };
            writeln!(out, "{verb} {}", escaped(output.path.display()))?;
        }
        Ok(())
    }
}
