//! The way to other hosts, on zenoh.
//!
//! One thread owns the session and makes the calls on it, since they may block for seconds, and
//! panic inside some executors and at exit. It keeps each declaration as a recipe, so endpoints can
//! exist before there is a session, and outlive one. A context with no router and no endpoint never opens one.
//!
//! The closures given to this module run on zenoh's threads or on that one, and must only enqueue.

mod bundle;
mod conduit;
mod declare;
mod key;
mod settings;
mod worker;

use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use zenoh::Session;

pub use self::bundle::Bundle;
pub use self::conduit::Conduit;
pub use self::declare::{Answer, Packet, Request, Uplink};
pub use self::key::{canonical, matches};
pub(crate) use self::settings::Settings;
pub use self::settings::{DEFAULT_ENDPOINT, Options, Priority, Profile, Tls};
use self::worker::{Command, Declared, Worker};
use super::{Deadline, lock, unique_id};
use crate::error::{Context, Error, Result};
use crate::sys::fork::Process;
use crate::sys::thread::spawn_background;

/// Whether this part of zenoh warns of each late reply, or of each try to reach the host's router.
/// Link reports both itself, in its own words and at a limited rate.
pub(crate) fn repeats_diagnostics(log_target: &str) -> bool {
    [
        "zenoh::api::session",
        "zenoh::net::routing::dispatcher::queries",
        "zenoh_link_unixsock_stream::unicast",
    ]
    .contains(&log_target)
}

/// How a context stands with other hosts. On its own host it works in every state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Connection {
    /// There is nothing to dial, and no other host has dialled in.
    #[default]
    Local,
    /// Nothing that it dials answers, and it goes on trying.
    Connecting,
    /// It has a link to a router or to another host.
    Connected,
    /// The exit condition has ended the retries, or the context is closed.
    Stopped,
}

/// A change in a link that this context dials, with the other end's address.
pub enum Event {
    Lost(String),
    Regained(String),
    /// The session cannot be opened, for this reason.
    Failed(String),
}

#[derive(Default)]
struct Status {
    connection: Mutex<Connection>,
    changed: Condvar,
    listening: Mutex<Vec<String>>,
}

/// A handle to the network thread.
#[derive(Clone)]
pub struct Network {
    commands: Sender<Command>,
    status: Arc<Status>,
    process: Process,
}

impl Network {
    /// Starts the thread, which opens no session before [`connect`](Self::connect).
    pub(crate) fn new(
        settings: Settings,
        on_event: impl Fn(Event) + Send + 'static,
    ) -> Result<Self> {
        let (commands, queue) = mpsc::channel();
        let network = Self {
            commands,
            status: Arc::default(),
            process: Process::current(),
        };
        let handle = network.clone();
        spawn_background("roplat-network", move || {
            Worker::new(settings, handle, Box::new(on_event)).run(&queue)
        })
        .context(|| "start Link's network thread".into())?;
        Ok(network)
    }

    /// Opens the session if there is a reason to, and waits for the first attempt, or until `deadline`.
    pub fn connect(&self, deadline: Deadline) -> Result<()> {
        let (done, outcome) = mpsc::channel();
        self.send(Command::Connect(Some(done)));
        outcome.recv_timeout(deadline.left()).unwrap_or(Ok(()))
    }

    pub fn look_for_router(&self) {
        self.send(Command::Connect(None));
    }

    /// Sends what is queued, closes the session and ends the thread.
    pub fn close(&self, deadline: Deadline) {
        let (done, closed) = mpsc::channel();
        self.send(Command::Close(done));
        let _ = closed.recv_timeout(deadline.left());
    }

    pub fn connection(&self) -> Connection {
        *lock(&self.status.connection)
    }

    pub fn wait_connected(&self, deadline: Deadline) -> Result<()> {
        let mut connection = lock(&self.status.connection);
        loop {
            match *connection {
                Connection::Connected => return Ok(()),
                Connection::Stopped => return Err(Error::Closed),
                _ if deadline.has_passed() => return Err(Error::Timeout),
                _ => {}
            }
            let waited = self
                .status
                .changed
                .wait_timeout(connection, deadline.left());
            connection = waited.unwrap_or_else(|poisoned| poisoned.into_inner()).0;
        }
    }

    pub fn listening(&self) -> Vec<String> {
        lock(&self.status.listening).clone()
    }

    /// Waits until the neighbours have answered the declarations so far, and their matches are known.
    pub fn settle(&self, deadline: Deadline) {
        if self.connection() == Connection::Connected {
            let (done, settled) = mpsc::channel();
            self.send(Command::Settle(
                deadline.left().max(Duration::from_millis(1)),
                done,
            ));
            let _ = settled.recv_timeout(deadline.left());
        }
    }

    /// `make` gets the session and the declaration's id, once for each session.
    fn declare(
        &self,
        make: impl FnOnce(&Session, u64) -> zenoh::Result<Box<dyn Declared>> + Clone + Send + 'static,
    ) -> Declaration {
        let id = unique_id();
        let recipe = move |session: &Session| make.clone()(session, id);
        self.send(Command::Declare(id, Box::new(recipe)));
        Declaration {
            network: self.clone(),
            id,
        }
    }

    fn send(&self, command: Command) {
        if self.process.is_current() {
            // Once the thread has ended, there is nothing left to change.
            let _ = self.commands.send(command);
        }
    }
}

/// Something that is declared in the session, whenever there is one, until this is dropped.
pub struct Declaration {
    network: Network,
    id: u64,
}

impl Drop for Declaration {
    fn drop(&mut self) {
        self.network.send(Command::Undeclare(self.id));
    }
}
