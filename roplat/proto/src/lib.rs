//! Compiles `.proto` files into messages for Roplat Link, with no `protoc`.
//!
//! In `build.rs`:
//!
//! ```no_run
//! roplat_proto::compile("proto");
//! ```
//!
//! `roplat::include_protos!()` then declares one module for each package. Each message carries its
//! descriptors, so that tools can decode it. A file may import Google's well-known types, and the
//! built-in messages as `openember/msgs/common/v1/common.proto` and so on.

mod rust;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use protox::Compiler;

/// The directory against which imports of the built-in messages are resolved.
pub const BUILT_IN_DIR: &str = env!("CARGO_MANIFEST_DIR");

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Compiles every `.proto` file below `directory`, which is also the root of their imports.
///
/// # Panics
///
/// Outside a build script, or with the place and the cause if a file is wrong.
pub fn compile(directory: impl AsRef<Path>) {
    let directory = directory.as_ref();
    let mut config = prost_build::Config::new();
    config.extern_path(".openember.msgs", "::roplat::msgs");
    build(directory, directory, config);
}

/// Compiles the built-in messages, for Roplat's own build.
#[doc(hidden)]
pub fn compile_built_in() {
    let root = Path::new(BUILT_IN_DIR);
    build(root, &root.join("openember"), prost_build::Config::new());
}

fn build(root: &Path, sources: &Path, config: prost_build::Config) {
    println!("cargo::rerun-if-changed={}", sources.display());
    if let Err(error) = try_build(root, sources, config) {
        // The debug form of protox's errors has the file, the line and the column.
        panic!("cannot compile {}: {error:?}", sources.display());
    }
}

fn try_build(root: &Path, sources: &Path, config: prost_build::Config) -> Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let mut files = find_protos(sources)?;
    if files.is_empty() {
        return Err("there is no .proto file".into());
    }
    files.sort();
    let mut compiler = Compiler::new([root, Path::new(BUILT_IN_DIR)])?;
    compiler.include_imports(true).include_source_info(true);
    compiler.open_files(files)?;
    let is_wanted =
        |package: &str| root == Path::new(BUILT_IN_DIR) || !package.starts_with("openember.msgs.");
    let code = rust::generate(
        config,
        &compiler.file_descriptor_set().file,
        is_wanted,
        &out,
    )?;
    Ok(fs::write(out.join("roplat_protos.rs"), code)?)
}

fn find_protos(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(find_protos(&path)?);
        } else if path.extension().is_some_and(|ending| ending == "proto") {
            files.push(path);
        }
    }
    Ok(files)
}
