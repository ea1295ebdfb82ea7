//! The thread that owns the session.

use std::collections::{BTreeMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, Sender};
use std::time::Duration;

use zenoh::sample::SampleKind;
use zenoh::session::LinkEvent;
use zenoh::{Session, Wait};

use super::{Connection, Event, Network, Profile, Settings};
use crate::error::{Error, Result};
use crate::sys::fork::Process;
use crate::transport::{Deadline, lock};

/// How often the exit condition is asked.
const ASK_EVERY: Duration = Duration::from_millis(100);

/// A link that is lost sooner than this after it came up is flapping.
const SETTLED: Duration = Duration::from_secs(2);
/// The pause between two sessions, in which the neighbours forget the first.
const HOLD_DOWN: Duration = Duration::from_millis(250);

/// Something that lives in a session. Dropping it undeclares it.
pub trait Declared {
    /// Looks again at what matches it.
    fn refresh(&mut self) {}

    /// Takes back what it has learned from a session that has been closed for another.
    fn lose_session(&mut self) {}
}

pub type Recipe = Box<dyn Fn(&Session) -> zenoh::Result<Box<dyn Declared>> + Send>;

pub enum Command {
    Connect(Option<Sender<Result<()>>>),
    Declare(u64, Recipe),
    Undeclare(u64),
    Refresh(u64),
    /// Runs with the session, or is dropped if there is none.
    Run(Box<dyn FnOnce(&Session) + Send>),
    /// With the number of its session.
    Link(u64, LinkEvent),
    Settle(Duration, Sender<()>),
    Settled(Sender<()>),
    Close(Sender<()>),
}

pub struct Worker {
    settings: Settings,
    network: Network,
    on_event: Box<dyn Fn(Event)>,
    session: Option<Session>,
    /// How many sessions have been given up.
    restarts: u64,
    recipes: BTreeMap<u64, Recipe>,
    declared: BTreeMap<u64, Box<dyn Declared>>,
    /// When to open a session again.
    next_attempt: Deadline,
    /// The two addresses of each link, for those that this side dialled and for the network's others.
    dialled: HashSet<(String, String)>,
    accepted: HashSet<(String, String)>,
    lost: HashSet<String>,
    /// When the newest link that this side dialled counts as settled.
    settles: Deadline,
    has_router: bool,
    stopped: bool,
}

impl Worker {
    pub fn new(settings: Settings, network: Network, on_event: Box<dyn Fn(Event)>) -> Self {
        Self {
            settings,
            network,
            on_event,
            session: None,
            restarts: 0,
            recipes: BTreeMap::new(),
            declared: BTreeMap::new(),
            next_attempt: Deadline::NEVER,
            dialled: HashSet::new(),
            accepted: HashSet::new(),
            lost: HashSet::new(),
            settles: Deadline::NEVER,
            has_router: false,
            stopped: false,
        }
    }

    pub fn run(mut self, queue: &Receiver<Command>) {
        let done = loop {
            let asks = self.settings.options.exit_condition.is_some()
                && self.connection() == Connection::Connecting;
            let wake = self
                .next_attempt
                .min(Deadline::after(asks.then_some(ASK_EVERY)));
            let command = match wake {
                Deadline::NEVER => queue.recv().map_err(Into::into),
                _ => queue.recv_timeout(wake.left()),
            };
            match command {
                Ok(Command::Close(done)) => break done,
                Ok(command) => self.try_to_obey(command),
                Err(_) => {}
            }
            if self.connection() == Connection::Connecting && self.should_give_up() {
                self.stop();
            } else if self.next_attempt.has_passed() {
                self.try_to_obey(Command::Connect(None));
            }
            self.show_state();
        };
        self.stop();
        self.show_state();
        // A router's successor may start as soon as closing returns.
        drop(self);
        drop(done);
    }

    /// A panic on one of zenoh's threads poisons the locks of its session, and so comes again here.
    fn try_to_obey(&mut self, command: Command) {
        if catch_unwind(AssertUnwindSafe(|| self.obey(command))).is_err() {
            self.restart();
        }
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Connect(done) => match (self.connect(), done) {
                (outcome, Some(done)) => {
                    self.show_state();
                    let _ = done.send(outcome);
                }
                (Err(error), None) => (self.on_event)(Event::Failed(error.to_string())),
                (Ok(()), None) => {}
            },
            Command::Declare(id, recipe) => {
                self.recipes.insert(id, recipe);
                self.declare(id);
            }
            Command::Undeclare(id) => _ = (self.recipes.remove(&id), self.declared.remove(&id)),
            Command::Refresh(id) => self
                .declared
                .get_mut(&id)
                .into_iter()
                .for_each(|declared| declared.refresh()),
            Command::Run(work) => self.session.as_ref().map_or((), work),
            Command::Link(session, event) if session == self.restarts => {
                let (link, before) = (event.link(), self.dialled.len());
                self.note(addresses(link), event.kind() == SampleKind::Put);
                let is_client = self.settings.options.profile == Profile::Client;
                if self.dialled.len() < before && (is_client || !self.settles.has_passed()) {
                    self.restart();
                }
            }
            Command::Link(..) => {}
            Command::Settle(timeout, done) => self.settle(timeout, done),
            Command::Settled(done) => {
                self.declared
                    .values_mut()
                    .for_each(|declared| declared.refresh());
                drop(done);
            }
            Command::Close(_) => unreachable!("the loop ends on it"),
        }
    }

    fn connect(&mut self) -> Result<()> {
        self.next_attempt = Deadline::NEVER;
        self.has_router |= self.settings.finds_router();
        if self.stopped
            || self.session.is_some()
            || !self.has_router && !self.settings.has_endpoints()
        {
            return Ok(());
        }
        static FIRST_USER: OnceLock<Process> = OnceLock::new();
        if !FIRST_USER.get_or_init(Process::current).is_current() {
            self.stopped = true;
            let why = "Link cannot reach other hosts from the forked child of a process that did; start the child with exec";
            return Err(Error::Network(why.into()));
        }
        let is_client = self.settings.options.profile == Profile::Client;
        if is_client || self.restarts > 0 {
            self.next_attempt = Deadline::after(self.settings.options.retry_interval);
            self.show_state();
        }
        match self.open() {
            Ok(session) => self.session = Some(session),
            Err(error) if is_client => {
                tracing::debug!("cannot connect yet: {error}");
                return Ok(());
            }
            Err(error) => {
                // Zenoh's errors end with the place in its source.
                let (text, listen) = (error.to_string(), self.settings.listen.join(", "));
                let cause = text.split(" at /").next().unwrap_or_default();
                return Err(Error::Network(
                    format!("cannot open Link on {listen:?}: {cause}").into(),
                ));
            }
        }
        self.next_attempt = Deadline::NEVER;
        let ids: Vec<_> = self.recipes.keys().copied().collect();
        ids.into_iter().for_each(|id| self.declare(id));
        self.settings.open_office()
    }

    /// Gives the session up for one with another identity.
    ///
    /// When an identity comes back while its last link is still being taken down, zenoh can lose its
    /// routes for good, and still show a link. A client has no other link to disturb, so it always
    /// starts afresh. The others do when a link flaps.
    fn restart(&mut self) {
        self.close_session();
        for mut declared in std::mem::take(&mut self.declared).into_values() {
            declared.lose_session();
        }
        for link in self.dialled.clone() {
            self.note(link, false);
        }
        self.accepted.clear();
        self.restarts += 1;
        self.next_attempt = Deadline::after(HOLD_DOWN);
    }

    fn open(&mut self) -> zenoh::Result<Session> {
        let session = zenoh::open(self.settings.config()?).wait()?;
        let (info, network) = (session.info(), self.network.clone());
        let number = self.restarts;
        let on_link = move |event| network.send(Command::Link(number, event));
        info.link_events_listener()
            .callback(on_link)
            .background()
            .wait()?;
        info.links()
            .wait()
            .for_each(|link| self.note(addresses(&link), true));
        let locators = info
            .locators()
            .wait()
            .into_iter()
            .map(|locator| locator.to_string());
        let listening: Vec<_> = locators.filter(|locator| !is_local(locator)).collect();
        self.settings.keep_ports(&listening);
        *lock(&self.network.status.listening) = listening;
        Ok(session)
    }

    fn declare(&mut self, id: u64) {
        let Some(session) = &self.session else {
            return;
        };
        match self.recipes[&id](session) {
            Ok(declared) => self.declared.entry(id).or_insert(declared).refresh(),
            Err(error) => (self.on_event)(Event::Failed(format!(
                "cannot declare an endpoint: {error}"
            ))),
        }
    }

    /// A question for tokens is answered by the neighbour, after what was asked of it before.
    fn settle(&self, timeout: Duration, done: Sender<()>) {
        struct Answered(Network, Sender<()>);

        impl Drop for Answered {
            fn drop(&mut self) {
                self.0.send(Command::Settled(self.1.clone()));
            }
        }

        let answered = Answered(self.network.clone(), done);
        if let Some(session) = &self.session {
            let question = session
                .liveliness()
                .get("openember/@settle")
                .timeout(timeout);
            let _ = question.callback(move |_| _ = &answered).wait();
        }
    }

    fn note(&mut self, (near, far): (String, String), is_up: bool) {
        let port = |endpoint: &str| endpoint.rsplit(':').next().map(str::to_owned);
        let (links, name) = match is_local(&far) {
            true if self.settings.options.profile == Profile::Router => return,
            true => (&mut self.dialled, Some("the local router".to_owned())),
            // The far end of an accepted link has a port that its system chose.
            false
                if self
                    .settings
                    .connect
                    .iter()
                    .any(|dialled| port(dialled) == port(&far)) =>
            {
                (&mut self.dialled, Some(far.clone()))
            }
            false => (&mut self.accepted, None),
        };
        self.has_router |= is_local(&far);
        let changed = if is_up {
            links.insert((near, far))
        } else {
            links.remove(&(near, far))
        };
        if is_up && changed && name.is_some() {
            self.settles = Deadline::after(SETTLED);
        }
        match name.filter(|_| changed) {
            Some(name) if !is_up => {
                self.lost.insert(name.clone());
                (self.on_event)(Event::Lost(name));
            }
            Some(name) if self.lost.remove(&name) => (self.on_event)(Event::Regained(name)),
            _ => {}
        }
    }

    fn connection(&self) -> Connection {
        match self.has_router || !self.settings.connect.is_empty() {
            _ if self.stopped => Connection::Stopped,
            true if self.dialled.is_empty() => Connection::Connecting,
            false if self.accepted.is_empty() => Connection::Local,
            _ => Connection::Connected,
        }
    }

    fn show_state(&self) {
        let (status, connection) = (&self.network.status, self.connection());
        if std::mem::replace(&mut *lock(&status.connection), connection) != connection {
            status.changed.notify_all();
        }
    }

    fn should_give_up(&self) -> bool {
        let condition = self.settings.options.exit_condition.as_ref();
        condition
            .is_some_and(|condition| catch_unwind(AssertUnwindSafe(|| condition())).unwrap_or(true))
    }

    fn stop(&mut self) {
        (self.stopped, self.next_attempt) = (true, Deadline::NEVER);
        self.close_session();
        self.declared.clear();
    }

    fn close_session(&mut self) {
        let session = self.session.take();
        let close = || session.map_or(Ok(()), |session| session.close().wait());
        let closed = catch_unwind(AssertUnwindSafe(close));
        if let Err(error) = closed.unwrap_or_else(|_| Err("zenoh panicked".into())) {
            tracing::debug!("the session did not close in order: {error}");
        }
    }
}

fn addresses(link: &zenoh::session::Link) -> (String, String) {
    (link.src().to_string(), link.dst().to_string())
}

fn is_local(locator: &str) -> bool {
    locator.starts_with("unixsock")
}
