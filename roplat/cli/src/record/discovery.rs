//! Finds the channels to record, at the start and as they appear.

use std::collections::HashSet;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use roplat::ipc::{ChannelState, Rendezvous};

use super::track::Track;
use crate::names::{SYSTEMS, Selection};
use crate::watcher::Watcher;
use crate::{Result, channel, terminal};

/// The least time between two looks at the directory.
const LOOK_EVERY: Duration = Duration::from_millis(50);

pub(super) struct Discovery {
    found: Receiver<Track>,
    /// Dropping it ends the thread.
    wanted: Sender<()>,
    thread: JoinHandle<usize>,
}

struct Search {
    selection: Selection,
    known: HashSet<String>,
    /// The channels that could not be joined. Each is tried again, and reported once.
    failed: HashSet<String>,
}

impl Discovery {
    /// Also gives the channels that are there now, and those that were named in full.
    pub(super) fn start(selection: Selection) -> Result<(Self, Vec<Track>)> {
        let mut search = Search {
            selection: selection.clone(),
            known: HashSet::new(),
            failed: HashSet::new(),
        };
        let mut tracks = Vec::new();
        for name in selection.names.iter().filter(|name| !name.contains('*')) {
            if selection.has(name) && search.known.insert(name.clone()) {
                let mut watcher = Watcher::new(name)?;
                watcher.tell_if_waiting()?;
                tracks.push(Track::new(watcher));
            }
        }
        tracks.extend(search.look(false)?);
        if tracks.is_empty() {
            let directory = Rendezvous::default().directory()?;
            terminal::note(format_args!(
                "waiting for channels in {}",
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

    /// The channels that have appeared since the last call.
    pub(super) fn found(&self) -> impl Iterator<Item = Track> {
        self.found.try_iter()
    }

    /// Ends the search, and says how many channels could not be joined.
    pub(super) fn failures(self) -> usize {
        drop(self.wanted);
        self.thread.join().expect("the search does not panic")
    }
}

impl Search {
    /// With `are_late`, what the channels have carried so far counts as missed.
    fn look(&mut self, are_late: bool) -> Result<Vec<Track>> {
        let mut tracks = Vec::new();
        for info in Rendezvous::default().list()? {
            let name = &info.name;
            let is_wanted = self.selection.has(name)
                && !(self.selection.names.is_empty() && name.starts_with(SYSTEMS));
            if !is_wanted || self.known.contains(name) || matches!(info.state, ChannelState::Stale)
            {
                continue;
            }
            let opened = channel::problem(&info)
                .map_or_else(|| Watcher::new(name), |problem| Err(problem.into()));
            match opened {
                Ok(mut watcher) => {
                    if are_late {
                        watcher.count_the_past_as_missed();
                    }
                    tracks.push(Track::new(watcher));
                    self.known.insert(name.clone());
                    self.failed.remove(name);
                }
                Err(error) if self.failed.insert(name.clone()) => {
                    terminal::note(format_args!("cannot record '{name}': {error}"))
                }
                Err(_) => {}
            }
        }
        Ok(tracks)
    }
}
