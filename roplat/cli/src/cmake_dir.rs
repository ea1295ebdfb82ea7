//! `roplat --cmake-dir`.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::Result;

/// Prints the CMake package of the prefix that holds `program`, the name that the command ran under.
pub(crate) fn run(program: &OsStr, out: &mut impl Write) -> Result {
    // In a wheel the executable is Python, and `program` is the path of the script.
    let program = match program.as_bytes().contains(&b'/') {
        true => fs::canonicalize(program),
        false => env::current_exe(),
    }?;
    let prefix = (program.ancestors()).find(|prefix| prefix.join("bin/roplat").is_file());
    let package = prefix.and_then(package).ok_or(
        "this command was installed without the C and C++ SDK; a wheel has it, and so has `make install`",
    )?;
    out.write_all(package.as_os_str().as_bytes())?;
    Ok(writeln!(out)?)
}

/// The libraries may be in `lib`, in `lib64`, or in Debian's `lib/TRIPLET`.
fn package(prefix: &Path) -> Option<PathBuf> {
    let lib = prefix.join("lib");
    let below = fs::read_dir(&lib).into_iter().flatten().flatten();
    ([lib, prefix.join("lib64")].into_iter())
        .chain(below.map(|entry| entry.path()))
        .map(|libraries| libraries.join("cmake/roplat"))
        .find(|package| package.join("roplatConfig.cmake").is_file())
}
