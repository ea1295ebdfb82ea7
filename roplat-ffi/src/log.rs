//! Passes the library's log to stderr or to a callback.

use std::ffi::{c_char, c_void};
use std::io::{self, Write};
use std::sync::{Once, PoisonError, RwLock};

use tracing::{Level, Metadata};

use crate::argument::c_text;
use crate::result::{Code, guard};

/// How grave a line of the log is.
#[repr(i32)]
#[allow(clippy::enum_variant_names, reason = "C has no other namespace")]
pub enum LogLevel {
    /// Something failed.
    RoplatLogError = 1,
    /// Something was skipped or is amiss.
    RoplatLogWarning = 2,
    /// Something worth knowing happened.
    RoplatLogInfo = 3,
}

/// Gets a line of the log, on any thread. It must not throw, and must not call Roplat.
pub type LogCallback =
    Option<unsafe extern "C" fn(context: *mut c_void, level: LogLevel, text: *const c_char)>;

struct Sink(LogCallback, *mut c_void);

// SAFETY: whoever sets a callback allows any thread to call it with its context.
unsafe impl Send for Sink {}
// SAFETY: as above.
unsafe impl Sync for Sink {}

static SINK: RwLock<Sink> = RwLock::new(Sink(None, std::ptr::null_mut()));

/// Starts to listen to the log, unless a Rust program around this library does so itself.
pub fn install() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| roplat::log::forward(deliver));
}

/// Sends the log to `callback`. With null, as at the start, warnings and errors go to stderr.
///
/// When this returns, the callback before it is not running and is never called again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_set_log_callback(
    callback: LogCallback,
    context: *mut c_void,
) -> Code {
    guard(|| {
        install();
        *SINK.write().unwrap_or_else(PoisonError::into_inner) = Sink(callback, context);
        Ok(())
    })
}

fn deliver(metadata: &Metadata<'_>, text: String) {
    let level = match *metadata.level() {
        Level::ERROR => LogLevel::RoplatLogError,
        Level::WARN => LogLevel::RoplatLogWarning,
        _ => LogLevel::RoplatLogInfo,
    };
    match (&*SINK.read().unwrap_or_else(PoisonError::into_inner), level) {
        // SAFETY: the lock keeps the callback and its context from being replaced meanwhile.
        (Sink(Some(callback), context), level) => unsafe {
            callback(*context, level, c_text(&text).as_ptr())
        },
        (_, LogLevel::RoplatLogInfo) => {}
        _ => _ = io::stderr().write_all(format!("roplat: {text}\n").as_bytes()),
    }
}
