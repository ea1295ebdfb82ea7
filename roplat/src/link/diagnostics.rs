//! What a node finds wrong, collected and rate-limited.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::mailbox::Listeners;
use super::name::printable;
use crate::transport::lock;
use crate::warnings::log;

/// A repeat within this time is only counted.
const REPEAT_AFTER: Duration = Duration::from_secs(1);
/// A node remembers this many findings, and forgets the stalest.
const REMEMBERED: usize = 256;

/// What a [`Diagnostic`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DiagnosticKind {
    /// A link that the context dials has broken, or cannot be opened.
    ConnectionLost,
    /// Such a link is back.
    ConnectionRegained,
    /// A message or a request was no value of the endpoint's type, and was dropped.
    ParseFailure,
    /// The sender announced another type.
    TypeMismatch,
    /// A callback or a handler panicked or failed.
    CallbackFailure,
    /// A callback or a handler has not returned for five seconds.
    CallbackStuck,
    /// A call got no reply in time.
    ServiceTimeout,
    /// A reliable subscriber missed messages, or a peer's channel could not be opened.
    MessagesLost,
    /// Messages were dropped for their lifespan.
    MessagesExpired,
    /// A subscriber makes a publisher wait, or has been passed over.
    SlowSubscriber,
    /// A topic has been silent for longer than its deadline.
    DeadlineMissed,
    /// Another node has closed, died or been cut off.
    NodeOffline,
    /// Two live nodes have one name.
    DuplicateNode,
    /// The application's own.
    Custom,
}

impl fmt::Display for DiagnosticKind {
    /// Writes `connection_lost` and so on.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut name = String::new();
        for letter in format!("{self:?}").chars() {
            name.extend((letter.is_uppercase() && !name.is_empty()).then_some('_'));
            name.push(letter.to_ascii_lowercase());
        }
        f.pad(&name)
    }
}

/// How grave a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// All is well, or well again.
    Ok = 1,
    /// The node goes on, perhaps less well.
    Warning = 2,
    /// Something does not work.
    Error = 3,
}

/// One finding of a node.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnostic {
    /// What it is about.
    pub kind: DiagnosticKind,
    /// How grave it is.
    pub level: Level,
    /// The topic, service, node or address, or the name of a custom diagnostic.
    pub subject: String,
    /// What happened.
    pub message: String,
    /// How often this kind has occurred for this subject.
    pub count: u64,
    /// When it was last reported.
    pub time: Instant,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} on {}: {}", self.kind, self.subject, self.message)
    }
}

/// The diagnostics of one node.
pub struct Reporter {
    node: String,
    /// The most recently reported one is last.
    latest: Mutex<Vec<Diagnostic>>,
    pub listeners: Listeners<Diagnostic>,
}

impl Reporter {
    pub fn new(node: &str) -> Arc<Self> {
        Arc::new(Self {
            node: node.into(),
            latest: Mutex::default(),
            listeners: Listeners::default(),
        })
    }

    pub fn latest(&self) -> Vec<Diagnostic> {
        lock(&self.latest).clone()
    }

    #[cold]
    pub fn report(&self, kind: DiagnosticKind, subject: &str, message: impl FnOnce() -> String) {
        use DiagnosticKind::*;
        let level = match kind {
            ConnectionRegained => Level::Ok,
            ParseFailure | TypeMismatch | CallbackFailure | DuplicateNode => Level::Error,
            _ => Level::Warning,
        };
        self.report_at(level, kind, subject, message);
    }

    pub fn report_at(
        &self,
        level: Level,
        kind: DiagnosticKind,
        subject: &str,
        message: impl FnOnce() -> String,
    ) {
        use DiagnosticKind::*;
        let subject = printable(subject);
        let mut latest = lock(&self.latest);
        let mut count = 1;
        if let Some(index) = latest
            .iter()
            .position(|old| old.kind == kind && old.subject == subject)
        {
            let old = &mut latest[index];
            old.count += 1;
            let is_a_change = matches!(kind, ConnectionLost | ConnectionRegained | NodeOffline)
                || level != old.level;
            if !is_a_change && old.time.elapsed() < REPEAT_AFTER {
                return;
            }
            count = latest.remove(index).count;
        } else if latest.len() == REMEMBERED {
            latest.remove(0);
        }
        let message = printable(&message());
        let diagnostic = Diagnostic {
            kind,
            level,
            subject,
            message,
            count,
            time: Instant::now(),
        };
        latest.push(diagnostic.clone());
        drop(latest);
        self.listeners.tell(&diagnostic);
        // Nodes come and go in any run, and each of the others sees it.
        if level == Level::Ok || kind == NodeOffline {
            tracing::info!("node {}: {diagnostic}", self.node);
        } else {
            log!(warn, "node {}: {diagnostic}", self.node);
        }
    }
}
