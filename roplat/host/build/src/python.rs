//! Describes a crate's Python to the program, which so carries its generated modules within itself.

use std::fs;
use std::path::Path;

use roplat_codegen::opaque::Language;

use crate::scan::Found;
use crate::{Build, Result, cargo};

pub fn build(build: &Build, found: &Found, out: &Path) -> Result {
    let libraries = cargo::from_host("PYTHON_LIBRARIES", "python")?;
    if !libraries.is_empty() {
        cargo::find_at_run_time(Path::new(&libraries))?;
    }
    let module = |name| Ok((name, fs::read_to_string(out.join(format!("{name}.py")))?));
    let modules = found
        .modules
        .iter()
        .map(module)
        .collect::<Result<Vec<_>>>()?;
    let paths = build.python_paths.iter().map(|path| cargo::absolute(path));
    let paths = paths.collect::<Result<Vec<_>>>()?;

    let project = out.join("project.rs");
    // The debug form of a string is a Rust literal.
    fs::write(
        &project,
        format!("::roplat_host::python::Project {{ modules: &{modules:?}, paths: &{paths:?} }}\n"),
    )?;
    let project = cargo::absolute(&project)?;
    found
        .nodes_of(Language::Python)
        .try_for_each(|node| cargo::tell("rustc-env", &format!("{}={project}", node.symbol)))
}
