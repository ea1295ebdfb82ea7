//! Link nodes: the makers of endpoints, each with a name, timers and diagnostics.
//!
//! With the feature `msgs`, a node also describes itself, sends heartbeats, and has parameters, a
//! lifecycle and a log. The manual is `docs/nodes.md`.

mod endpoints;
mod global;
mod peers;
mod probe;
#[cfg(feature = "msgs")]
mod services;
mod timer;

use std::fmt;
use std::sync::Arc;

pub use global::{context, create_node, init, shutdown, spin};
pub use probe::Probe;
#[cfg(feature = "msgs")]
pub use services::{
    Declaration, Lifecycle, NodeEvent, NodeState, NodeStatus, Parameters, Registry,
    RemoteParameters, Value,
};
pub use timer::Timer;

use self::peers::Peers;
use crate::error::Result;
use crate::link::{
    Context, Diagnostic, DiagnosticKind, Endpoint, Level, LivelinessEvent, Mailbox, Owner,
    Presence, Token, Watcher, check_part,
};

/// A named part of a robot. Clones are the same node, which goes offline when the last is dropped.
///
/// Its endpoints work for as long as they are kept themselves.
#[derive(Clone)]
pub struct Node(Arc<Inner>);

struct Inner {
    #[cfg(feature = "msgs")]
    services: services::Services,
    _peers: Peers,
    owner: Arc<Owner>,
}

impl Context {
    /// Makes a node. Its name has letters, digits, `_`, `-` and `.`.
    pub fn create_node(&self, name: &str) -> Result<Node> {
        check_part("node name", name)?;
        self.0.check_open()?;
        let owner = Owner::new(&self.0, name);
        Ok(Node(Arc::new(Inner {
            // A node that others can see already answers them.
            #[cfg(feature = "msgs")]
            services: services::Services::start(&owner)?,
            _peers: Peers::join(&owner)?,
            owner,
        })))
    }
}

impl Node {
    /// The node's name.
    pub fn name(&self) -> &str {
        &self.0.owner.name
    }

    /// Tells this node from others of its name, earlier runs among them.
    pub fn instance_id(&self) -> String {
        self.0.owner.instance()
    }

    /// The context that made it.
    pub fn context(&self) -> Context {
        Context(Arc::clone(&self.0.owner.context))
    }

    /// Its publishers, subscribers, servers and clients.
    pub fn endpoints(&self) -> Vec<Endpoint> {
        self.0.owner.endpoints()
    }

    /// Declares the token `/nodes/<node>`.
    pub fn announce_liveliness(&self) -> Result<Token> {
        self.announce_token(&format!("/nodes/{}", self.name()))
    }

    /// Declares a token of any name.
    pub fn announce_token(&self, name: &str) -> Result<Token> {
        Token::new(&self.0.owner, self.0.owner.context.scope.key(name)?)
    }

    /// Tells `callback` of the matching tokens that are there, and of each that comes or goes.
    pub fn watch_liveliness(
        &self,
        pattern: &str,
        callback: impl FnMut(&LivelinessEvent) + Send + 'static,
    ) -> Result<Watcher> {
        Presence::with_callback(&self.0.owner, pattern, callback)
    }

    /// The latest diagnostic of each kind and subject, the most recent last.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        match self.0.owner.context.is_inherited() {
            true => Vec::new(),
            false => self.0.owner.reporter.latest(),
        }
    }

    /// Tells `callback` of each diagnostic from now on. A repeat comes once a second at most.
    pub fn watch_diagnostics(
        &self,
        callback: impl FnMut(&Diagnostic) + Send + 'static,
    ) -> Result<Watcher> {
        let owner = &self.0.owner;
        owner.context.check_open()?;
        let mailbox = Mailbox::new();
        let listener = owner.reporter.listeners.pass_to(&mailbox);
        Watcher::spawn(owner, "the diagnostics".into(), mailbox, listener, callback)
    }

    /// Adds a diagnostic of the application's own. Its level stands until the next of that name.
    pub fn report(&self, level: Level, name: &str, message: impl fmt::Display) {
        if !self.0.owner.context.is_inherited() {
            let message = message.to_string();
            self.0
                .owner
                .reporter
                .report_at(level, DiagnosticKind::Custom, name, || message);
        }
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Node({:?})", self.name())
    }
}

crate::link::opaque_debug!(Probe, Timer);
#[cfg(feature = "msgs")]
crate::link::opaque_debug!(Lifecycle, Parameters, Registry, RemoteParameters);
