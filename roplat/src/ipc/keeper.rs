//! The threads that stand for this process's life, and watch that of its peers.
//!
//! A keeper thread does nothing but live: when it dies with its process, the kernel marks the seats
//! on its list, and a polling peer sees that with one load. A sleeping peer is woken by its own
//! process's watcher thread, which looks at the seats every [`TICK`].

use std::sync::atomic::Ordering::*;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, mpsc};
use std::time::Duration;
use std::{io, thread};

use super::segment::Segment;
use crate::comm::raw::Role;
use crate::comm::raw::bell::{UNREACHABLE, rouse};
use crate::comm::raw::layout::Seat;
use crate::comm::raw::region::Region;
use crate::error::{Context, Result};
use crate::sys::fork::PerProcess;
use crate::sys::robust::List;
use crate::sys::thread::lock;
use crate::sys::thread::spawn_background;
use crate::warnings::log;

const TICK: Duration = Duration::from_millis(25);
/// Each file is checked for its name once in this many ticks.
const TICKS_PER_NAME_CHECK: usize = 40;

#[derive(Default)]
struct Keeper {
    state: Mutex<State>,
    has_ends: Condvar,
}

#[derive(Default)]
struct State {
    lists: Vec<List>,
    ends: Vec<Watched>,
    has_watcher: bool,
}

struct Watched {
    region: Arc<Region>,
    segment: Arc<Segment>,
    seat: usize,
    role: Role,
    peers: u64,
    knows_removal: bool,
}

static KEEPER: PerProcess<Keeper> = PerProcess::new();

fn state() -> MutexGuard<'static, State> {
    lock(&KEEPER.get().state)
}

/// Makes a seat alive for as long as this process is, or until it is withdrawn.
pub fn enrol(region: &Arc<Region>, segment: &Arc<Segment>, seat: usize, role: Role) -> Result<()> {
    let mut state = state();
    let list = state
        .prepare()
        .context(|| "start the threads that watch peers".into())?;
    // SAFETY: the entry in `ends` keeps the region mapped until the seat is withdrawn.
    unsafe { list.add(&region.all_seats()[seat].life) };
    let mut end = Watched {
        region: Arc::clone(region),
        segment: Arc::clone(segment),
        seat,
        role,
        peers: 0,
        knows_removal: false,
    };
    end.peers = end.peers();
    state.ends.push(end);
    if state.ends.len() == 1 {
        KEEPER.get().has_ends.notify_one();
    }
    Ok(())
}

pub fn withdraw(seat: &Seat) {
    let mut state = state();
    state
        .lists
        .iter_mut()
        .for_each(|list| list.remove(&seat.life));
    state.ends.retain(|end| !std::ptr::eq(end.seat(), seat));
}

impl State {
    /// A list with room, with all threads running.
    fn prepare(&mut self) -> io::Result<&mut List> {
        if !self.has_watcher {
            spawn_background("roplat-watcher", watch)?;
            self.has_watcher = true;
        }
        if let Some(list) = self.lists.iter().position(|list| !list.is_full()) {
            return Ok(&mut self.lists[list]);
        }
        let (sender, receiver) = mpsc::sync_channel(1);
        spawn_background("roplat-keeper", move || {
            let _ = sender.send(List::of_this_thread());
            loop {
                thread::park();
            }
        })?;
        self.lists.push(receiver.recv().map_err(io::Error::other)??);
        Ok(self.lists.last_mut().expect("a list was just added"))
    }
}

fn watch() {
    for tick in 0usize.. {
        drop(
            KEEPER
                .get()
                .has_ends
                .wait_while(state(), |state| state.ends.is_empty()),
        );
        thread::sleep(TICK);
        let mut removed = Vec::new();
        for (index, end) in state().ends.iter_mut().enumerate() {
            if (tick + index) % TICKS_PER_NAME_CHECK == 0 && end.notice_removal() {
                removed.push(end.region.label.clone());
            }
            end.notice_peers();
        }
        // Not under the lock: a logger may wait for a thread that is opening a channel.
        for label in removed {
            log!(
                warn,
                "the file of {label} was removed: its ends go on, but no new one can find them"
            );
        }
    }
}

impl Watched {
    fn seat(&self) -> &Seat {
        &self.region.all_seats()[self.seat]
    }

    /// A number that changes when the end has reason to wake.
    fn peers(&self) -> u64 {
        let (region, header) = (&self.region, self.region.header());
        let mix = |hash: u64, word: u64| hash.wrapping_mul(0x0100_0000_01b3) ^ word;
        let peers = match self.role.writes() {
            true => {
                let lives = region
                    .seats()
                    .iter()
                    .map(|seat| u64::from(seat.life.is_alive()));
                lives.fold(header.signals.consumer.load(Relaxed), mix)
            }
            false => region.writer().departed.into(),
        };
        match region.check_named() {
            Ok(()) => peers,
            // The FIFOs may have gone with the file, so all progress is passed on from here.
            Err(_) => [1, header.head.load(Relaxed), header.cursor.load(Relaxed)]
                .into_iter()
                .fold(peers, mix),
        }
    }

    fn notice_peers(&mut self) {
        let peers = self.peers();
        if std::mem::replace(&mut self.peers, peers) != peers
            || self.seat().bell.load(Relaxed) & UNREACHABLE != 0
        {
            if self.role.writes() {
                self.region.header().signals.changes.fetch_add(1, Release);
            }
            rouse(&self.region, self.seat);
        }
    }

    /// Says whether to warn. An observer is not warned, since any new type takes its file away.
    fn notice_removal(&mut self) -> bool {
        let is_open = || self.seat().role().is_some();
        // Asked again, because the last end removes the file as it closes.
        let removed = !self.knows_removal && is_open() && !self.segment.has_link() && is_open();
        if removed {
            self.knows_removal = true;
            self.region.header().removed.store(1, Relaxed);
        }
        removed && self.role != Role::Observer
    }
}
