//! `roplat new`.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use crate::Result;
use crate::terminal::escaped;

/// Each file of the project, and its template, in which `@NAME@` is the project's name.
macro_rules! templates {
    ($($path:literal $(= $stored:literal)?),* $(,)?) => {
        [$(($path, templates!(@text $path $($stored)?))),*]
    };
    (@text $path:literal) => { include_str!(concat!("../template/", $path)) };
    (@text $path:literal $stored:literal) => { templates!(@text $stored) };
}

const FILES: [(&str, &str); 10] = templates![
    ".gitignore" = "gitignore",
    "Cargo.toml" = "Cargo.toml.in",
    "CMakeLists.txt",
    "Makefile",
    "README.md",
    "robot.toml",
    "src/controller.cpp",
    "src/main.rs",
    "src/messages.rs",
    "src/monitor.py",
];

/// Make a small project in Rust, C++ and Python, which `make run` builds and runs
#[derive(clap::Args)]
pub(crate) struct New {
    /// The directory to make; its last part is the project's name
    #[arg(value_name = "NAME")]
    directory: PathBuf,
    /// Roplat's sources [default: those that this command was built from]
    #[arg(long, value_name = "DIR")]
    roplat: Option<PathBuf>,
}

impl New {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        let directory = &self.directory;
        let name = directory.file_name().and_then(|name| name.to_str());
        let name = (name.filter(|name| is_name(name))).ok_or(
            "a project's name begins with a letter, and has only ASCII letters, digits, '_' and '-'",
        )?;
        let sources =
            (self.roplat).unwrap_or_else(|| concat!(env!("CARGO_MANIFEST_DIR"), "/../..").into());
        let sources = (fs::canonicalize(&sources).ok())
            .filter(|sources| sources.join("roplat-ffi/Cargo.toml").is_file())
            .ok_or_else(|| {
                format!(
                    "Roplat's sources are not in {}; name them with --roplat",
                    sources.display()
                )
            })?;

        let shown = directory.display();
        fs::create_dir(directory).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => format!("{shown} exists already"),
            _ => format!("cannot create {shown}: {error}"),
        })?;
        let fill = || {
            fs::create_dir(directory.join("src"))?;
            fs::create_dir(directory.join("third_party"))?;
            // Through a link, no path has to be quoted for cargo, make and CMake.
            std::os::unix::fs::symlink(sources, directory.join("third_party/roplat"))?;
            (FILES.iter()).try_for_each(|(path, text)| {
                fs::write(directory.join(path), text.replace("@NAME@", name))
            })
        };
        fill().map_err(|error| format!("cannot write into {shown}: {error}"))?;
        Ok(writeln!(
            out,
            "made {}; `make run` there builds and runs it",
            escaped(shown)
        )?)
    }
}

/// What cargo and CMake both take, and never as syntax.
fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}
