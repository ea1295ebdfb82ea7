//! What a node offers in the built-in messages. A library without them lacks these calls.

mod lifecycle;
mod parameters;
mod registry;
mod value;

use std::ffi::c_char;

pub use lifecycle::Lifecycle;
pub use parameters::Parameters;
use roplat::msgs::log::v1::{LogLevel, LogRecord};
use roplat_ffi::support::{Code, Outcome, guard, optional_text};

use crate::handle::{Handle, cloned};
use crate::numbers::unknown;
use crate::string::{Str, text_or_empty};

/// The value of a protobuf enum, which must be a specified one.
fn variant<T: TryFrom<i32>>(number: u32, what: &str) -> Outcome<T> {
    let known = T::try_from(number.cast_signed())
        .ok()
        .filter(|_| number != 0);
    known.ok_or_else(|| unknown(number, what))
}

/// Sets what a node's `NodeInfo` says of its `roplat_node_kind` and of its version.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_describe(
    node: *mut Handle,
    kind: u32,
    version: *const c_char,
) -> Code {
    guard(|| {
        // SAFETY: the caller passes a C string or null.
        let version = unsafe { text_or_empty(version, "version") }?;
        cloned!(node, Node).describe(variant(kind, "kind of node")?, version);
        Ok(())
    })
}

/// Publishes a record with a `roplat_severity` on `/logs/<node>`. It never waits. `file` and
/// `function` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_log(
    node: *mut Handle,
    severity: u32,
    message: Str,
    file: *const c_char,
    line: u32,
    function: *const c_char,
) -> Code {
    guard(|| {
        // SAFETY: the caller passes valid strings.
        let (message, file, function) = unsafe {
            (
                message.bytes("message")?,
                optional_text(file),
                optional_text(function),
            )
        };
        cloned!(node, Node).log_record(LogRecord {
            level: variant::<LogLevel>(severity, "severity")?.into(),
            message: String::from_utf8_lossy(message).into(),
            file: file.unwrap_or_default().to_string_lossy().into(),
            function_name: function.unwrap_or_default().to_string_lossy().into(),
            line,
            ..LogRecord::default()
        });
        Ok(())
    })
}
