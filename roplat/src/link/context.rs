//! A process's part in one robot: its place in the runtime directory, and its way to other hosts.

use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::*;
use std::sync::{Arc, Mutex, Once, Weak};
use std::time::Duration;

use super::graph::{Detail, Endpoint, Listings};
use super::mailbox::Listeners;
use super::name::Scope;
use super::{Connection, Options, Profile};
use crate::error::{Error, Result};
use crate::ipc::Rendezvous;
use crate::ipc::directory::Directory;
use crate::sys::fork::{PerProcess, Process};
use crate::sys::{clock, exit};
use crate::transport::network::{Declaration, Event, Settings};
use crate::transport::{Board, Channels, Deadline, Network, lock, unique_id};

/// Where Link keeps its files, within the runtime directory.
pub const SUBDIRECTORY: &str = "link";
/// How long a client's first attempt to dial may hold up its start.
const DIAL_PATIENCE: Duration = Duration::from_secs(1);
/// How long closing waits for the network to take what has been published, and again for the session.
pub const FLUSH_PATIENCE: Duration = Duration::from_secs(2);

/// What a context needs to know. A robot id alone converts to it.
#[derive(Clone, Debug, Default)]
pub struct RuntimeOptions {
    /// Only contexts with the same id see each other.
    pub robot_id: String,
    /// Goes before every name. It may be empty, or have several parts.
    pub namespace_name: String,
    /// How the context reaches others.
    pub link: Options,
}

impl<S: Into<String>> From<S> for RuntimeOptions {
    fn from(robot_id: S) -> Self {
        Self {
            robot_id: robot_id.into(),
            ..Self::default()
        }
    }
}

/// Something that ends when its context closes.
pub trait Close: Send + Sync {
    /// Tells it to end, and does not wait.
    fn close(&self);

    /// Waits for what it still has to send.
    fn flush(&self, _deadline: Deadline) {}
}

/// A process's part in one robot. A process may have several, and clones share one.
///
/// It closes when its last clone, node and endpoint have gone, or when the process exits.
#[derive(Clone)]
pub struct Context(pub(crate) Arc<Core>);

pub struct Core {
    pub robot_id: String,
    pub namespace: String,
    pub scope: Scope,
    pub host: u64,
    pub id: u64,
    pub is_guest: bool,
    pub board: Arc<Board>,
    pub channels: Channels,
    pub network: Network,
    pub listings: Listings,
    pub events: Arc<Listeners<Event>>,
    parts: Mutex<Vec<Weak<dyn Close>>>,
    closed: AtomicBool,
    closing: Once,
    process: Process,
    _clock: Declaration,
}

static OPEN: PerProcess<Mutex<Vec<Weak<Core>>>> = PerProcess::new();

extern "C" fn close_all() {
    let open: Vec<_> = lock(OPEN.get()).iter().filter_map(Weak::upgrade).collect();
    open.iter().for_each(|core| core.close());
}

impl Context {
    /// Opens a context. A router or a peer that does not answer holds it up for a second at most.
    pub fn new(options: impl Into<RuntimeOptions>) -> Result<Self> {
        Self::open(options.into(), false)
    }

    /// A guest is the context of a tool.
    pub(crate) fn open(options: RuntimeOptions, is_guest: bool) -> Result<Self> {
        let RuntimeOptions {
            robot_id,
            namespace_name,
            link,
        } = options;
        let scope = Scope::new(&robot_id, &namespace_name)?;
        let rendezvous = link
            .runtime_dir
            .clone()
            .map(Rendezvous::in_dir)
            .unwrap_or_default();
        let (path, group) = (rendezvous.directory()?, rendezvous.shared_group()?);
        let directory = Directory::create(
            &Directory::create(&path, group)?.path.join(SUBDIRECTORY),
            group,
        )?;
        let settings = Settings::new(link, &directory, is_guest)?;
        let (profile, id, host) = (settings.options.profile, unique_id(), settings.host);

        let events = Arc::new(Listeners::default());
        let listeners = Arc::clone(&events);
        let network = Network::new(settings, move |event| listeners.tell(&event))?;
        let rung = network.clone();
        let board = Board::join(&directory, id, move || rung.look_for_router())
            .inspect_err(|_| network.close(Deadline::after(FLUSH_PATIENCE)))?;
        let key = scope.clock(id);
        let channels = Channels(Rendezvous::in_dir(directory.path));
        let core = Arc::new(Core {
            _clock: network.serve(key.clone(), move |request| {
                request.reply(&key, clock::now().to_le_bytes().into(), None)
            }),
            listings: Listings::new(&network, &channels, &scope, id),
            namespace: namespace_name.trim_start_matches('/').into(),
            channels,
            parts: Mutex::default(),
            closed: false.into(),
            closing: Once::new(),
            process: Process::current(),
            is_guest,
            robot_id,
            scope,
            host,
            id,
            board,
            network,
            events,
        });
        core.network.connect(Deadline::after(
            (profile == Profile::Client).then_some(DIAL_PATIENCE),
        ))?;
        if profile == Profile::Router {
            core.board.announce_router()?;
        }

        static HOOK: Once = Once::new();
        HOOK.call_once(|| exit::at_exit(close_all));
        let mut open = lock(OPEN.get());
        open.retain(|core| core.strong_count() > 0);
        open.push(Arc::downgrade(&core));
        Ok(Self(core))
    }

    /// The robot's id.
    pub fn robot_id(&self) -> &str {
        &self.0.robot_id
    }

    /// The namespace, which may be empty.
    pub fn namespace_name(&self) -> &str {
        &self.0.namespace
    }

    /// How the context stands with other hosts.
    pub fn connection(&self) -> Connection {
        match self.0.check_open() {
            Ok(()) => self.0.network.connection(),
            Err(_) => Connection::Stopped,
        }
    }

    /// Waits for [`Connection::Connected`]. It fails with `Closed` if the exit condition comes first.
    pub fn wait_connected(&self, timeout: impl Into<Option<Duration>>) -> Result<()> {
        self.0.check_open()?;
        self.0.network.wait_connected(Deadline::after(timeout))
    }

    /// The endpoints on which it listens, with the ports that the system chose for a port of 0.
    pub fn listening(&self) -> Vec<String> {
        match self.is_closed() {
            true => Vec::new(),
            false => self.0.network.listening(),
        }
    }

    /// The publishers, subscribers, servers and clients whose names match, with their types and schemas.
    ///
    /// Those of this host are known at once. Other hosts get `timeout` to answer.
    pub fn endpoints(&self, pattern: &str, timeout: Duration) -> Result<Vec<Endpoint>> {
        super::graph::find(&self.0, pattern, Detail::Full, Deadline::after(timeout))
    }

    /// Sends what has been published, withdraws every endpoint, and ends waits and callbacks.
    pub fn close(&self) {
        self.0.close();
    }

    /// Whether it has been closed.
    pub fn is_closed(&self) -> bool {
        self.0.check_open().is_err()
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Context({:?}, {:?})", self.0.robot_id, self.0.namespace)
    }
}

impl Core {
    #[inline]
    pub fn check_open(&self) -> Result<()> {
        match self.process.is_current() {
            false => Err(Error::Forked),
            true if self.closed.load(Relaxed) => Err(Error::Closed),
            true => Ok(()),
        }
    }

    #[inline]
    pub fn is_inherited(&self) -> bool {
        !self.process.is_current()
    }

    /// Has `part` closed with the context, if it still exists by then.
    pub fn close_with(&self, part: &Arc<impl Close + 'static>) -> Result<()> {
        self.check_open()?;
        let mut parts = lock(&self.parts);
        if parts.len() == parts.capacity() {
            parts.retain(|part| part.strong_count() > 0);
        }
        parts.push(Arc::downgrade(part) as _);
        self.check_open()
    }

    fn close(&self) {
        if !self.is_inherited() {
            // A second caller waits for the first, or the process could exit in the midst of flushing.
            self.closing.call_once_force(|_| self.shut());
        }
    }

    fn shut(&self) {
        self.closed.store(true, Relaxed);
        let parts: Vec<_> = lock(&self.parts).iter().filter_map(Weak::upgrade).collect();
        parts.iter().for_each(|part| part.close());
        let deadline = Deadline::after(FLUSH_PATIENCE);
        parts.iter().for_each(|part| part.flush(deadline));
        self.board.leave();
        self.network.close(Deadline::after(FLUSH_PATIENCE));
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        self.close();
    }
}
