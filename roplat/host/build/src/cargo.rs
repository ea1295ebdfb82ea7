//! What a build script hears from cargo, and tells it.

use std::path::Path;

use crate::Result;

/// A variable that cargo sets, if the user has followed `remedy`.
pub fn variable(name: &str, remedy: &str) -> Result<String> {
    std::env::var(name).map_err(|_| format!("{name} is not set: {remedy}").into())
}

/// What the crate roplat-host has passed on, with `feature` turned on.
pub fn from_host(key: &str, feature: &str) -> Result<String> {
    let remedy = format!("this crate must depend on roplat-host, with the feature `{feature}`");
    variable(&format!("DEP_ROPLAT_HOST_{key}"), &remedy)
}

pub fn tell(key: &str, value: &str) -> Result {
    if value.contains(['\n', '\r']) {
        return Err(format!("cargo cannot be told {value:?}, which has a line break").into());
    }
    println!("cargo::{key}={value}");
    Ok(())
}

/// Builds again when `file` changes.
pub fn watch(file: &Path) -> Result {
    tell("rerun-if-changed", &absolute(file)?)
}

/// Has this crate's programs look for shared libraries in `directory`.
pub fn find_at_run_time(directory: &Path) -> Result {
    // Unlike `-Wl,`, this does not split a path at its commas.
    let arguments = ["-Xlinker", &format!("-rpath={}", absolute(directory)?)];
    arguments
        .iter()
        .try_for_each(|argument| tell("rustc-link-arg", argument))
}

pub fn absolute(path: &Path) -> Result<String> {
    let absolute = std::path::absolute(path)?.into_os_string();
    absolute
        .into_string()
        .map_err(|path| format!("the path {path:?} is not UTF-8").into())
}
