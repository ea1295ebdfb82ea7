//! Finds the channels and topics to record, at the start and as they appear.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use roplat::ipc::{ChannelState, Rendezvous};

use super::track::Track;
use crate::names::{self, SYSTEMS, Selection};
use crate::observer::Observer;
use crate::robot::{Choice, Finder, Reach, Robot};
use crate::topic::{Role, Topic};
use crate::watcher::Source;
use crate::{Result, channel, link, terminal};

/// The least time between two looks at the directory.
const LOOK_EVERY: Duration = Duration::from_millis(50);
/// The same for other hosts, each of whose processes must answer.
const ASK_EVERY: Duration = Duration::from_millis(500);

pub(super) struct Discovery {
    found: Receiver<Track>,
    /// Dropping it ends the thread.
    wanted: Sender<()>,
    thread: JoinHandle<usize>,
}

type Opened = Result<Box<dyn Source>>;

struct Search {
    selection: Selection,
    known: HashSet<String>,
    /// The names that could not be joined. Each is tried again, and reported once.
    failed: HashSet<String>,
    finder: Finder,
    robot: Option<Arc<dyn Robot>>,
    asked: Option<Instant>,
}

impl Discovery {
    /// Also gives the names that are there now, and those that were named in full.
    pub(super) fn start(selection: Selection, choice: &Choice) -> Result<(Self, Vec<Track>)> {
        let mut search = Search {
            selection: selection.clone(),
            known: HashSet::new(),
            failed: HashSet::new(),
            finder: choice.finder(),
            robot: None,
            asked: None,
        };
        let mut tracks = Vec::new();
        for name in Vec::from_iter(search.named()) {
            if !names::is_topic(&name) && search.known.insert(name.clone()) {
                let mut observer = Box::new(Observer::open(&name, false)?);
                observer.tell_if_waiting();
                tracks.push(Track::new(&name, observer));
            }
        }
        // For a name of Link that is asked for, several robots or a wrong setting are an error.
        if selection.names.iter().any(|name| names::is_topic(name)) {
            let robot = search.finder.find(None)?;
            for name in Vec::from_iter(search.named().filter(|it| names::is_topic(it))) {
                match robot {
                    Some(_) => link::check_pattern(&name)?,
                    None => search.finder.announce_wait(&name)?,
                }
            }
            search.adopt(robot);
        }
        tracks.extend(search.look(false)?);
        if tracks.is_empty() && search.named().next().is_none() {
            let directory = Rendezvous::default().directory()?;
            terminal::note(format_args!(
                "waiting for channels and topics in {}",
                directory.display()
            ));
        }

        let ((sender, found), (wanted, unwanted)) = (mpsc::channel(), mpsc::channel());
        let thread = thread::spawn(move || {
            let mut pause = LOOK_EVERY;
            while unwanted.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let began = Instant::now();
                // A directory that cannot be read now has no new channels either.
                for track in search.look(true).unwrap_or_default() {
                    let _ = sender.send(track);
                }
                pause = (began.elapsed() * 20).clamp(LOOK_EVERY, Duration::from_secs(1));
            }
            search.failed.len()
        });
        let discovery = Self {
            found,
            wanted,
            thread,
        };
        Ok((discovery, tracks))
    }

    /// The names that have appeared since the last call.
    pub(super) fn found(&self) -> impl Iterator<Item = Track> {
        self.found.try_iter()
    }

    /// Ends the search, and says how many names could not be joined.
    pub(super) fn failures(self) -> usize {
        drop(self.wanted);
        self.thread.join().expect("the search does not panic")
    }
}

impl Search {
    /// The names that were given in full.
    fn named(&self) -> impl Iterator<Item = String> {
        let names = self.selection.names.iter();
        (names.filter(|name| !name.contains('*') && self.selection.has(name))).cloned()
    }

    /// What the robot keeps for its own monitoring is recorded only if names are given.
    fn wants(&self, name: &str, is_built_in: bool) -> bool {
        let is_spared = is_built_in && self.selection.names.is_empty();
        self.selection.has(name) && !is_spared && !self.known.contains(name)
    }

    fn adopt(&mut self, robot: Option<Arc<dyn Robot>>) {
        if let Some(robot) = &robot {
            terminal::note(format_args!("the topics are those of {}", robot.place()));
        }
        self.robot = robot;
    }

    /// With `are_late`, what the names have carried so far counts as missed.
    fn look(&mut self, are_late: bool) -> Result<Vec<Track>> {
        let channels = Rendezvous::default().list()?;
        let mut found = self.topics()?;
        for info in channels {
            if self.wants(&info.name, info.name.starts_with(SYSTEMS))
                && !matches!(info.state, ChannelState::Stale)
            {
                let open = || Ok(Box::new(Observer::open(&info.name, false)?) as _);
                let opened = channel::problem(&info).map_or_else(open, |it| Err(it.into()));
                found.push((info.name, opened));
            }
        }
        let mut tracks = Vec::new();
        for (name, opened) in found {
            match opened {
                Ok(mut source) => {
                    if are_late {
                        source.count_the_past_as_missed();
                    } else if names::is_topic(&name) {
                        source.tell_if_waiting();
                    }
                    tracks.push(Track::new(&name, source));
                    self.failed.remove(&name);
                    self.known.insert(name);
                }
                Err(error) if self.failed.insert(name.clone()) => {
                    terminal::note(format_args!("cannot record '{name}': {error}"))
                }
                Err(_) => {}
            }
        }
        Ok(tracks)
    }

    fn topics(&mut self) -> Result<Vec<(String, Opened)>> {
        if self.robot.is_none() && self.selection.may_have_topics() {
            let robot = self.finder.if_any()?;
            self.adopt(robot);
        }
        let Some(robot) = &self.robot else {
            return Ok(Vec::new());
        };
        if robot.reach() != Reach::ThisHost && self.asked.is_some_and(|it| it.elapsed() < ASK_EVERY)
        {
            return Ok(Vec::new());
        }
        self.asked = Some(Instant::now());
        let mut wanted = BTreeSet::from_iter(
            self.named()
                .filter(|it| names::is_topic(it) && self.wants(it, false)),
        );
        if self.selection.names.is_empty() || self.selection.names.iter().any(|it| it.contains('*'))
        {
            // One that has only subscribers is joined before its first message, or a stock program's.
            let is_used = |topic: &Topic| {
                topic
                    .with(Role::Publisher)
                    .chain(topic.with(Role::Subscriber))
                    .next()
                    .is_some()
            };
            let topics = robot
                .survey()?
                .into_iter()
                .filter(|it| is_used(it) && !it.name.contains('*'));
            wanted.extend(
                topics
                    .filter(|it| self.wants(&it.name, it.is_built_in()))
                    .map(|it| it.name),
            );
        }
        Ok(Vec::from_iter(
            wanted
                .into_iter()
                .map(|name| (name.clone(), robot.watch(&name))),
        ))
    }
}
