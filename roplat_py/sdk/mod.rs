//! The wheel's C and C++ SDK, less the two libraries, which `keep-library` adds.
//!
//! pip unpacks a wheel's `data` into the environment's prefix, beside `bin/roplat`. So this is the
//! tree that `cmake/install.cmake` installs, made from the same templates.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const ABI: &str = concat!(
    env!("CARGO_PKG_VERSION_MAJOR"),
    ".",
    env!("CARGO_PKG_VERSION_MINOR")
);

const COPIES: [(&str, &str); 6] = [
    ("roplat-ffi/include", "include"),
    ("roplat_cpp/include", "include"),
    ("roplat/proto/openember", "include/roplat/proto/openember"),
    ("cmake/roplatMessages.cmake", "lib/cmake/roplat"),
    ("cmake/roplatProtobuf.cmake", "lib/cmake/roplat"),
    ("cmake/roplatTargets.cmake", "lib/cmake/roplat"),
];

const TEMPLATES: [(&str, &str); 4] = [
    ("roplatConfig.cmake", "lib/cmake/roplat"),
    ("roplatConfigVersion.cmake", "lib/cmake/roplat"),
    ("roplat.pc", "lib/pkgconfig"),
    ("roplat-comm.pc", "lib/pkgconfig"),
];

const VALUES: [(&str, &str); 7] = [
    ("@PROJECT_VERSION@", VERSION),
    ("@ROPLAT_ENABLE_LINK@", "ON"),
    ("@ROPLAT_ENABLE_MSGS@", "ON"),
    ("@roplat_abi@", ABI),
    ("@roplat_libdir_to_bindir@", "../bin"),
    ("@roplat_libdir_to_includedir@", "../include"),
    ("@roplat_library@", "roplat"),
];

/// Writes the SDK into `OUT_DIR`, from where maturin takes it.
pub fn lay_out() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    // An earlier run may have left a header that has since been removed.
    fs::remove_dir_all(&out)?;
    let prefix = out.join(format!("roplat-{VERSION}.data/data"));

    for (from, to) in COPIES {
        copy_into(&source(from), &prefix.join(to))?;
    }
    for (name, to) in TEMPLATES {
        let mut text = fs::read_to_string(source(&format!("cmake/{name}.in")))?;
        for (variable, value) in VALUES {
            text = text.replace(variable, value);
        }
        fs::create_dir_all(prefix.join(to))?;
        fs::write(prefix.join(to).join(name), text)?;
    }
    // A wheel cannot hold a symbolic link, so a linker script stands in for it.
    for name in ["libroplat.so", "libroplat_comm.so"] {
        fs::write(
            prefix.join("lib").join(name),
            format!("INPUT({name}.{ABI})\n"),
        )?;
    }
    Ok(())
}

/// A path in the workspace, which cargo is told to watch.
fn source(path: &str) -> PathBuf {
    println!("cargo::rerun-if-changed=../{path}");
    Path::new("..").join(path)
}

/// Copies a file, or all that a directory holds.
fn copy_into(from: &Path, directory: &Path) -> io::Result<()> {
    fs::create_dir_all(directory)?;
    if let (true, Some(name)) = (from.is_file(), from.file_name()) {
        return fs::copy(from, directory.join(name)).map(drop);
    }
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        match entry.path().is_dir() {
            true => copy_into(&entry.path(), &directory.join(entry.file_name()))?,
            false => copy_into(&entry.path(), directory)?,
        }
    }
    Ok(())
}
