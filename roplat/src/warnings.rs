//! Warnings go to `tracing`, and to stderr in a program that has no subscriber.

use std::fmt::Arguments;
use std::io::{self, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use tracing::subscriber::NoSubscriber;

static TO_STDERR: AtomicBool = AtomicBool::new(true);

/// Whether warnings and errors go to stderr while `tracing` has no subscriber. By default they do.
pub fn log_to_stderr(enabled: bool) {
    TO_STDERR.store(enabled, Relaxed);
}

/// `log!(warn, "…")` or `log!(error, "…")`, for what a user must not miss.
macro_rules! log {
    ($level:ident, $($text:tt)+) => {{
        tracing::$level!($($text)+);
        $crate::warnings::unless_subscribed(format_args!($($text)+));
    }};
}
pub(crate) use log;

#[cold]
pub(crate) fn unless_subscribed(text: Arguments) {
    if TO_STDERR.load(Relaxed) && tracing::dispatcher::get_default(|it| it.is::<NoSubscriber>()) {
        // One write, so that the lines of several processes do not mix.
        let _ = io::stderr().write_all(format!("roplat: {text}\n").as_bytes());
    }
}
