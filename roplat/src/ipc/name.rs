//! The names of channels, and of their files.

use crate::error::{Error, Result};

/// The longest name of a channel, in bytes.
pub const MAX_NAME: usize = 200;

const SUFFIX: &str = ".channel";

/// A name is parts joined by `/`. A part has letters and digits of any script, `_`, `-` and `.`.
pub fn check(name: &str) -> Result<()> {
    if name.len() > MAX_NAME {
        return Err(Error::invalid(format!(
            "a channel's name may have {MAX_NAME} bytes, not {}",
            name.len()
        )));
    }
    let fault = if let Some(bad) = name
        .chars()
        .find(|&c| !c.is_alphanumeric() && !"/_-.".contains(c))
    {
        format!("{bad:?} is not allowed; use letters, digits, '_', '-', '.' and '/'")
    } else if name.split('/').any(str::is_empty) {
        "it is empty, or has a '/' at an end or twice in a row".into()
    } else if name.split('/').any(|part| part.starts_with('.')) {
        "a part cannot begin with '.'".into()
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!(
        "{name:?} is no channel name: {fault}"
    )))
}

/// The file of a checked name. No name has a `+`, so no two share a file.
pub fn to_file(name: &str) -> String {
    name.replace('/', "+") + SUFFIX
}

pub fn from_file(file: &str) -> Option<String> {
    Some(file.strip_suffix(SUFFIX)?.replace('+', "/")).filter(|name| check(name).is_ok())
}
