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

/// Something that lives in a session. Dropping it undeclares it.
pub trait Declared {
    /// Looks again at what matches it.
    fn refresh(&mut self) {}
}

pub type Recipe = Box<dyn FnOnce(&Session) -> zenoh::Result<Box<dyn Declared>> + Send>;

pub enum Command {
    Connect(Option<Sender<Result<()>>>),
    Declare(u64, Recipe),
    Undeclare(u64),
    Refresh(u64),
    /// Runs with the session, or is dropped if there is none.
    Run(Box<dyn FnOnce(&Session) + Send>),
    Link(LinkEvent),
    Settle(Duration, Sender<()>),
    Settled(Sender<()>),
    Close(Sender<()>),
}

pub struct Worker {
    settings: Settings,
    network: Network,
    on_event: Box<dyn Fn(Event)>,
    session: Option<Session>,
    recipes: BTreeMap<u64, Recipe>,
    declared: BTreeMap<u64, Box<dyn Declared>>,
    /// When a client that has never been connected dials again.
    next_attempt: Deadline,
    /// The two addresses of each link, for those that this side dialled and for the network's others.
    dialled: HashSet<(String, String)>,
    accepted: HashSet<(String, String)>,
    lost: HashSet<String>,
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
            recipes: BTreeMap::new(),
            declared: BTreeMap::new(),
            next_attempt: Deadline::NEVER,
            dialled: HashSet::new(),
            accepted: HashSet::new(),
            lost: HashSet::new(),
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
                Ok(command) => self.obey(command),
                Err(_) => {}
            }
            if self.connection() == Connection::Connecting && self.should_give_up() {
                self.stop();
            } else if self.next_attempt.has_passed() {
                let _ = self.connect();
            }
            self.show_state();
        };
        self.stop();
        self.show_state();
        // A router's successor may start as soon as closing returns.
        drop(self);
        drop(done);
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
            Command::Declare(id, recipe) => self.declare(id, recipe),
            Command::Undeclare(id) => _ = (self.recipes.remove(&id), self.declared.remove(&id)),
            Command::Refresh(id) => self
                .declared
                .get_mut(&id)
                .into_iter()
                .for_each(|declared| declared.refresh()),
            Command::Run(work) => self.session.as_ref().map_or((), work),
            Command::Link(event) => self.note(event.link(), event.kind() == SampleKind::Put),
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
        if is_client {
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
        for (id, recipe) in std::mem::take(&mut self.recipes) {
            self.declare(id, recipe);
        }
        self.settings.open_office()
    }

    fn open(&mut self) -> zenoh::Result<Session> {
        let session = zenoh::open(self.settings.config()?).wait()?;
        let (info, network) = (session.info(), self.network.clone());
        let on_link = move |event| network.send(Command::Link(event));
        info.link_events_listener()
            .callback(on_link)
            .background()
            .wait()?;
        info.links().wait().for_each(|link| self.note(&link, true));
        let locators = info
            .locators()
            .wait()
            .into_iter()
            .map(|locator| locator.to_string());
        *lock(&self.network.status.listening) =
            locators.filter(|locator| !is_local(locator)).collect();
        Ok(session)
    }

    fn declare(&mut self, id: u64, recipe: Recipe) {
        let Some(session) = &self.session else {
            self.recipes.insert(id, recipe);
            return;
        };
        match recipe(session) {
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

    fn note(&mut self, link: &zenoh::session::Link, is_up: bool) {
        let (near, far) = (link.src().to_string(), link.dst().to_string());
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
        if let Some(Err(error)) = self.session.take().map(|session| session.close().wait()) {
            tracing::debug!("the session did not close in order: {error}");
        }
        self.declared.clear();
    }
}

fn is_local(locator: &str) -> bool {
    locator.starts_with("unixsock")
}
