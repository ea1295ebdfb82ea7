//! Result codes, the text of the last error, and the guard that keeps panics from C.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use roplat::Error;

use crate::argument::c_text;

/// How a call ended. The numbers never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
#[allow(clippy::enum_variant_names, reason = "C has no other namespace")]
pub enum Code {
    /// The call did its job.
    RoplatOk = 0,
    /// There is no message or value. This is no error, and sets no text.
    RoplatEmpty = 1,
    /// The ring has no room.
    RoplatFull = 2,
    /// The other side is there, but did not act in time.
    RoplatTimeout = 3,
    /// The other side has not opened the channel.
    RoplatNotReady = 4,
    /// The other side has closed the channel, or died.
    RoplatPeerGone = 5,
    /// The two sides disagree on the message or on the kind of channel.
    RoplatSchemaMismatch = 6,
    /// Another end holds the place that this one needs, or a limit on ends is reached.
    RoplatInUse = 7,
    /// The channel's file was deleted, so no new peer can find this end.
    RoplatRemoved = 8,
    /// `roplat_interrupt` was called on the end.
    RoplatInterrupted = 9,
    /// The end belongs to the parent of this process.
    RoplatForked = 10,
    /// A payload is above the limit.
    RoplatTooLarge = 11,
    /// The runtime directory's file system is too small.
    RoplatNoSpace = 12,
    /// A name, option, size or pointer makes no sense.
    RoplatInvalidArgument = 13,
    /// The runtime directory or a file in it cannot be trusted.
    RoplatPermission = 14,
    /// A channel's file is damaged, or has another format.
    RoplatCorrupt = 15,
    /// The operating system refused.
    RoplatIo = 16,
    /// The handle is null, is no handle, or is of a kind that cannot do this.
    RoplatInvalidHandle = 17,
    /// The handle, or its Link context, was closed.
    RoplatClosed = 18,
    /// Another thread is in a call on the handle, or a loan or a borrow is open.
    RoplatBusy = 19,
    /// A bug in Roplat. The handle can still be closed.
    RoplatPanic = 20,
    /// An error that has no code of its own.
    RoplatFailed = 21,
    /// Nobody offered the service in time. The call has not run.
    RoplatNoServer = 22,
    /// The server closed, died or was cut off during the call, which may have run.
    RoplatServerGone = 23,
    /// The server's handler failed, or the request or the reply did not parse.
    RoplatHandlerFailed = 24,
    /// Link cannot listen or dial as its options say.
    RoplatNetwork = 25,
    /// A callback's answer to bytes that are no value of its type.
    RoplatMalformed = 26,
}

/// A code other than success, whose text has been recorded for `roplat_last_error`.
#[derive(Clone, Copy, Debug)]
pub struct Failed(pub Code);

/// How a step of a call ended.
pub type Outcome<T = ()> = Result<T, Failed>;

pub(crate) const EMPTY: Failed = Failed(Code::RoplatEmpty);

thread_local! {
    /// The error is put into words only when asked, so that a refused push allocates nothing.
    static LAST_ERROR: RefCell<Option<Error>> = const { RefCell::new(None) };
    static LAST_TEXT: RefCell<CString> = RefCell::default();
}

impl Failed {
    /// Records `text` as the last error.
    #[cold]
    pub fn new(code: Code, text: impl AsRef<str>) -> Self {
        Self::record(code, Error::InvalidArgument(text.as_ref().into()))
    }

    /// The same for an argument that makes no sense.
    #[cold]
    pub fn invalid(text: impl AsRef<str>) -> Self {
        Self::new(Code::RoplatInvalidArgument, text)
    }

    fn record(code: Code, error: Error) -> Self {
        // The destructor of a C++ global runs after this thread's locals have gone.
        let _ = LAST_ERROR.try_with(|last| last.replace(Some(error)));
        Self(code)
    }

    /// The error, for a caller in Rust.
    pub fn into_error(self) -> Error {
        last_error().unwrap_or_else(|| Error::InvalidArgument(format!("{:?}", self.0).into()))
    }
}

impl From<Error> for Failed {
    #[cold]
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Full => Code::RoplatFull,
            Error::Timeout => Code::RoplatTimeout,
            Error::NotReady { .. } => Code::RoplatNotReady,
            Error::PeerGone { .. } => Code::RoplatPeerGone,
            Error::SchemaMismatch { .. } => Code::RoplatSchemaMismatch,
            Error::InUse(_) => Code::RoplatInUse,
            Error::Removed { .. } => Code::RoplatRemoved,
            Error::Interrupted => Code::RoplatInterrupted,
            Error::Forked => Code::RoplatForked,
            Error::TooLarge { .. } => Code::RoplatTooLarge,
            Error::NoSpace { .. } => Code::RoplatNoSpace,
            Error::InvalidArgument(_) => Code::RoplatInvalidArgument,
            Error::Permission(_) => Code::RoplatPermission,
            Error::Corrupt { .. } => Code::RoplatCorrupt,
            Error::Io { .. } => Code::RoplatIo,
            Error::Closed => Code::RoplatClosed,
            Error::NoServer { .. } => Code::RoplatNoServer,
            Error::ServerGone { .. } => Code::RoplatServerGone,
            Error::HandlerFailed { .. } => Code::RoplatHandlerFailed,
            Error::Network(_) => Code::RoplatNetwork,
            _ => Code::RoplatFailed,
        };
        Self::record(code, error)
    }
}

fn last_error() -> Option<Error> {
    LAST_ERROR.try_with(|last| last.borrow().clone()).ok()?
}

/// Runs the body of an exported function.
#[inline(always)]
pub fn guard(body: impl FnOnce() -> Outcome) -> Code {
    match catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| Err(panicked(&*panic))) {
        Ok(()) => Code::RoplatOk,
        Err(Failed(code)) => code,
    }
}

#[cold]
fn panicked(panic: &(dyn Any + Send)) -> Failed {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref().copied()).unwrap_or("no text");
    Failed::new(Code::RoplatPanic, format!("a bug in Roplat: {text}"))
}

/// Why this thread's last failed call failed. Never null, and valid until the thread asks again.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_last_error() -> *const c_char {
    let text = last_error().map_or(String::new(), |error| error.to_string());
    LAST_TEXT
        .try_with(|kept| {
            kept.replace(c_text(&text));
            kept.borrow().as_ptr()
        })
        .unwrap_or(c"the thread is ending, and has no room for the error's text".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_code_and_a_text() {
        assert_eq!(guard(|| panic!("{} broke", line!())), Code::RoplatPanic);
        assert!(last_error().unwrap().to_string().ends_with(" broke"));
        assert_eq!(guard(|| panic!("plain")), Code::RoplatPanic);
        assert_eq!(last_error().unwrap().to_string(), "a bug in Roplat: plain");
    }
}
