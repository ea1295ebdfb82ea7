//! What can go wrong.

use std::io;
use std::path::Path;
use std::sync::Arc;

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Its text is shared, so a refusal on the hot path allocates nothing.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The other side is there, but did not act in time.
    #[error("timed out")]
    Timeout,
    /// The ring has no room.
    #[error("the ring is full")]
    Full,
    /// The other side has not opened the channel.
    #[error("nobody is at the other end of {channel}")]
    NotReady {
        /// The channel and its runtime directory.
        channel: Arc<str>,
    },
    /// The other side has closed the channel, or died.
    #[error("the other end of {channel} has gone")]
    PeerGone {
        /// The channel and its runtime directory.
        channel: Arc<str>,
    },
    /// The two sides disagree on the message or on the kind of channel.
    #[error("schema mismatch on {channel}: {difference}")]
    SchemaMismatch {
        /// The channel and its runtime directory.
        channel: Arc<str>,
        /// The first thing that differs.
        difference: Arc<str>,
    },
    /// The place that this end needs is taken. The text names the holder.
    #[error("{0}")]
    InUse(Arc<str>),
    /// The channel's file was deleted, so no new peer can find this end.
    #[error("the file of {channel} was removed, so no peer can find this end; open it again")]
    Removed {
        /// The channel and its runtime directory.
        channel: Arc<str>,
    },
    /// The end's [`Interrupter`](crate::comm::Interrupter) was used.
    #[error("the wait was interrupted")]
    Interrupted,
    /// The end belongs to the parent of this process.
    #[error("this end was inherited through fork; open the channel again in the child")]
    Forked,
    /// A payload is above the limit.
    #[error("a payload of {bytes} bytes is above the limit of {limit}")]
    TooLarge {
        /// The size of the payload.
        bytes: usize,
        /// The largest size allowed.
        limit: usize,
    },
    /// The runtime directory's file system is too small.
    #[error(
        "{channel} needs {needed} more bytes of shared memory, and {free} are free; \
         enlarge the file system or lower the channel's capacity"
    )]
    NoSpace {
        /// The channel and its runtime directory.
        channel: Arc<str>,
        /// The bytes that were asked for.
        needed: u64,
        /// The bytes that the file system has left.
        free: u64,
    },
    /// A name, URI, option or handle makes no sense.
    #[error("{0}")]
    InvalidArgument(Arc<str>),
    /// The runtime directory or a file in it cannot be trusted. The text gives the remedy.
    #[error("{0}")]
    Permission(Arc<str>),
    /// A channel's file is damaged, or has another format.
    #[error("{channel} cannot be used: {cause}")]
    Corrupt {
        /// The channel and its runtime directory.
        channel: Arc<str>,
        /// What is wrong with it.
        cause: Arc<str>,
    },
    /// The operating system refused.
    #[error("cannot {action}: {cause}")]
    Io {
        /// What was tried.
        action: Arc<str>,
        /// What the system answered.
        cause: Arc<io::Error>,
    },
    /// The Link context or handle has been closed, or the exit condition has ended the dialling.
    #[error("the Link handle or its context has been closed, or has stopped dialling")]
    Closed,
    /// No server offered the service before the call's timeout.
    #[error("nobody serves {service}")]
    NoServer {
        /// The service's name.
        service: Arc<str>,
    },
    /// The server closed, died or was cut off during a call, which may have run.
    #[error("the server of {service} went away during the call")]
    ServerGone {
        /// The service's name.
        service: Arc<str>,
    },
    /// The server's handler returned an error or panicked, or the request or reply did not parse.
    #[error("the call of {service} failed: {cause}")]
    HandlerFailed {
        /// The service's name.
        service: Arc<str>,
        /// What went wrong.
        cause: Arc<str>,
    },
    /// Link cannot listen or dial as its options say.
    #[error("{0}")]
    Network(Arc<str>),
    /// A node returned an error, and its system stopped.
    #[error("node `{node}` failed in {during}: {cause}")]
    NodeFailed {
        /// The node, as the system function writes it.
        node: &'static str,
        /// `on_init`, `process` or `on_shutdown`.
        during: &'static str,
        /// The node's own error.
        cause: Arc<dyn std::error::Error + Send + Sync>,
    },
    /// A node panicked, and its system stopped.
    #[error("node `{node}` panicked in {during}: {message}")]
    NodePanicked {
        /// The node, as the system function writes it.
        node: &'static str,
        /// `on_init`, `process` or `on_shutdown`.
        during: &'static str,
        /// The panic's message.
        message: Arc<str>,
    },
    /// A domain's rhythm or thread failed, and its system stopped.
    #[error("domain `{domain}` failed: {cause}")]
    DomainFailed {
        /// The domain's rhythm, as the system function writes it.
        domain: &'static str,
        /// The cause.
        cause: Arc<dyn std::error::Error + Send + Sync>,
    },
    /// A queue between two domains overflowed, and its system stopped.
    #[error(
        "the queue from `{from}` to `{to}` is full at {capacity} values; speed up the reader, or write \
         `queue(node, capacity)` with more room or with `.drop_oldest()`"
    )]
    QueueFull {
        /// The node that writes.
        from: &'static str,
        /// The node that reads.
        to: &'static str,
        /// How many values it holds.
        capacity: usize,
    },
    /// A domain did not end when its system stopped. Its thread was left behind.
    #[error(
        "domain `{domain}` is stuck in {during}, {timeout:?} after the system was asked to stop"
    )]
    Stuck {
        /// The domain's rhythm, as the system function writes it.
        domain: &'static str,
        /// `on_init`, `a tick` or `on_shutdown`.
        during: &'static str,
        /// How long it showed no progress.
        timeout: std::time::Duration,
    },
    /// A system's graph cannot run, so it did not start.
    #[error("{0}")]
    InvalidSystem(Arc<str>),
}

impl Error {
    pub(crate) fn invalid(text: impl Into<Arc<str>>) -> Self {
        Self::InvalidArgument(text.into())
    }
}

impl From<roplat_schema::LayoutError> for Error {
    fn from(error: roplat_schema::LayoutError) -> Self {
        Self::invalid(error.to_string())
    }
}

/// Says what was being done when the operating system refused.
pub(crate) trait Context<T>: Sized {
    fn context(self, action: impl FnOnce() -> String) -> Result<T>;

    fn on_path(self, verb: &str, path: &Path) -> Result<T> {
        self.context(|| format!("{verb} {}", path.display()))
    }
}

impl<T, E: Into<io::Error>> Context<T> for Result<T, E> {
    fn context(self, action: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|cause| Error::Io {
            action: action().into(),
            cause: Arc::new(cause.into()),
        })
    }
}
