//! How the endpoints of one runtime directory find each other, with no daemon.
//!
//! 1. An endpoint writes its [`Announcement`] to a file in the directory of its role.
//! 2. It then lists the role that watches its own, and rings the member of each match.
//! 3. A watching endpoint lists the role that it watches: once after step 1, and whenever it is rung.
//!
//! Both write before they list, so of two endpoints that start together at least one sees the other.

mod census;
mod members;
mod records;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

pub use self::census::Census;
use self::members::{Members, News};
use self::records::{Entry, Records};
use super::lock;
use super::network::matches;
use super::wire::{Announcement, Role};
use crate::error::{Context, Error, Result};
use crate::ipc::directory::Directory;
use crate::sys::fork::Process;
use crate::sys::thread::spawn_background;
use crate::warnings::log;

/// What a member is rung with when a router has started. No endpoint has this id.
const ROUTER: u64 = 0;

/// What a watching endpoint is told.
pub enum Change<'a> {
    /// `before` is true for an endpoint that was there before the watching one.
    Came {
        endpoint: &'a Announcement,
        before: bool,
    },
    Went {
        id: u64,
        key: &'a str,
    },
}

type Notify = Box<dyn FnMut(Change<'_>) + Send>;

struct Watch {
    role: Role,
    pattern: String,
    known: HashMap<u64, Entry>,
    notify: Notify,
}

/// One context's part in the directory.
pub struct Board {
    members: Members,
    records: Records,
    watches: Mutex<HashMap<u64, Arc<Mutex<Watch>>>>,
    process: Process,
}

impl Role {
    fn watched(self) -> Option<Self> {
        match self {
            Self::Subscriber => Some(Self::Publisher),
            Self::Client => Some(Self::Server),
            Self::Server => Some(Self::Lane),
            Self::Watcher => Some(Self::Token),
            Self::Publisher | Self::Lane | Self::Token => None,
        }
    }

    fn watcher(self) -> Option<Self> {
        records::ROLES
            .into_iter()
            .find(|role| role.watched() == Some(self))
    }
}

impl Board {
    /// Joins as the member `id`, and clears away the dead. `on_router` is called when one may have started.
    pub fn join(
        directory: &Directory,
        id: u64,
        on_router: impl Fn() + Send + 'static,
    ) -> Result<Arc<Self>> {
        let board = Arc::new(Self {
            records: Records::open(directory)?,
            members: Members::join(directory, id)?,
            watches: Mutex::default(),
            process: Process::current(),
        });
        for member in board.members.dead()? {
            board.bury(member);
        }
        let served = Arc::clone(&board);
        spawn_background("roplat-board", move || served.serve(on_router))
            .context(|| "start Link's discovery thread".into())?;
        Ok(board)
    }

    /// The id of the runtime directory, which tells its processes from those of other hosts.
    pub fn host(directory: &Directory) -> Result<u64> {
        records::host(directory)
    }

    /// Announces an endpoint. If its role watches another, `notify` hears of those that are there
    /// before this returns, and of later ones on the board's thread.
    pub fn post(
        self: &Arc<Self>,
        endpoint: &Announcement,
        notify: impl FnMut(Change<'_>) + Send + 'static,
    ) -> Result<Posting> {
        if self.members.has_left() {
            return Err(Error::Closed);
        }
        let (role, id) = (endpoint.role(), endpoint.id);
        let entry = Entry {
            member: self.members.id(),
            id,
            key: endpoint.key.clone(),
        };
        let mut posting = Posting {
            board: Arc::clone(self),
            role,
            entry,
            watchers: Vec::new(),
        };
        let watch = role.watched().map(|role| {
            let (pattern, notify) = (endpoint.key.clone(), Box::new(notify) as Notify);
            Arc::new(Mutex::new(Watch {
                role,
                pattern,
                known: HashMap::new(),
                notify,
            }))
        });
        let first_look = watch.as_ref().map(|watch| {
            let held = lock(watch);
            lock(&self.watches).insert(id, Arc::clone(watch));
            held
        });
        self.records.write(role, &posting.entry, endpoint)?;
        if let Some(mut watch) = first_look {
            self.refresh(&mut watch, true)?;
        }
        posting.watchers = self.ring_watchers(role, &endpoint.key)?;
        Ok(posting)
    }

    /// The living endpoints of a role whose keys match.
    pub fn find(&self, role: Role, pattern: &str) -> Result<Vec<Announcement>> {
        let entries = self.living(role, pattern)?;
        Ok(entries
            .iter()
            .filter_map(|entry| self.records.read(role, entry).ok()?)
            .collect())
    }

    pub fn announce_router(&self) -> Result<()> {
        self.members
            .all()?
            .into_iter()
            .for_each(|member| self.members.ring(member, ROUTER));
        Ok(())
    }

    /// Withdraws all endpoints, and ends the board's thread.
    pub fn leave(&self) {
        self.members.leave();
        self.bury(self.members.id());
    }

    fn living(&self, role: Role, pattern: &str) -> Result<Vec<Entry>> {
        let mut entries = self.records.list(role, |key| matches(pattern, key))?;
        entries.retain(|entry| self.members.is_alive(entry.member));
        Ok(entries)
    }

    fn ring_watchers(&self, role: Role, key: &str) -> Result<Vec<Entry>> {
        let watchers = role
            .watcher()
            .map_or(Ok(Vec::new()), |watcher| self.living(watcher, key))?;
        watchers
            .iter()
            .for_each(|watcher| self.members.ring(watcher.member, watcher.id));
        Ok(watchers)
    }

    fn refresh(&self, watch: &mut Watch, before: bool) -> Result<()> {
        let living = self.living(watch.role, &watch.pattern)?;
        let mut gone = std::mem::take(&mut watch.known);
        let mut outcome = Ok(());
        for entry in living {
            if gone.remove(&entry.id).is_none() {
                match self.records.read(watch.role, &entry) {
                    Ok(Some(endpoint)) => (watch.notify)(Change::Came {
                        endpoint: &endpoint,
                        before,
                    }),
                    other => {
                        outcome = outcome.and(other.map(drop));
                        continue;
                    }
                }
            }
            watch.known.insert(entry.id, entry);
        }
        for (id, entry) in gone {
            (watch.notify)(Change::Went {
                id,
                key: &entry.key,
            });
        }
        outcome
    }

    fn bury(&self, member: u64) {
        self.records.remove_all(member);
        self.members.remove(member);
    }

    fn serve(&self, on_router: impl Fn()) {
        while let Some(News {
            rung,
            overflowed,
            dead,
        }) = self.members.wait()
        {
            dead.iter().for_each(|&member| self.bury(member));
            if overflowed || rung.contains(&ROUTER) {
                on_router();
            }
            let asks_all = overflowed || !dead.is_empty();
            let watches: Vec<_> = (lock(&self.watches).iter())
                .map(|(id, watch)| (overflowed || rung.contains(id), watch))
                .filter(|&(is_rung, _)| is_rung || asks_all)
                .map(|(is_rung, watch)| (is_rung, Arc::clone(watch)))
                .collect();
            for (is_rung, watch) in watches {
                let mut watch = lock(&watch);
                if (is_rung
                    || watch
                        .known
                        .values()
                        .any(|entry| dead.contains(&entry.member)))
                    && let Err(error) = self.refresh(&mut watch, false)
                {
                    log!(
                        warn,
                        "cannot look for the peers of {}: {error}",
                        watch.pattern
                    );
                }
            }
        }
    }
}

/// An announced endpoint. Dropping it withdraws the announcement.
pub struct Posting {
    board: Arc<Board>,
    role: Role,
    entry: Entry,
    watchers: Vec<Entry>,
}

impl Posting {
    /// The ids of the endpoints that were watching when this one came, and still are.
    pub fn watchers(&self) -> impl Iterator<Item = u64> {
        let (board, role) = (&self.board, self.role.watcher());
        let is_there = move |entry: &&Entry| {
            board.members.is_alive(entry.member)
                && role.is_some_and(|role| board.records.has(role, entry))
        };
        self.watchers.iter().filter(is_there).map(|entry| entry.id)
    }
}

impl Drop for Posting {
    fn drop(&mut self) {
        if !self.board.process.is_current() {
            return;
        }
        let watch = lock(&self.board.watches).remove(&self.entry.id);
        drop(watch);
        self.board.records.remove(self.role, &self.entry);
        // The readers of a channel learn from the kernel that its writer has gone.
        if matches!(self.role, Role::Server | Role::Token) {
            let _ = self.board.ring_watchers(self.role, &self.entry.key);
        }
    }
}
