//! The simulated clock.
//!
//! Domains keep their threads, but only the one whose turn it is runs. When it waits, the turn goes
//! by a fixed rule, so every run is the same:
//! 1. to the first idle domain that has not looked since something changed; or else
//! 2. to the sleeper with the earliest time, which becomes the present. At equal times, sleepers
//!    go in the order written, before those that only gave way.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use super::Control;
use crate::sys::thread::lock;

/// How often idle domains look again, when only something outside the system can wake them.
const OUTSIDE_POLL: Duration = Duration::from_micros(200);

pub struct Simulation {
    now_ns: AtomicU64,
    state: Mutex<State>,
    turns: Box<[Condvar]>,
}

struct State {
    seats: Box<[Seat]>,
    turn: usize,
    /// Counts ticks and changes of phase.
    changes: u64,
    has_seen_stop: bool,
    /// A domain is stuck in its turn, so the others no longer wait for theirs.
    is_abandoned: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Seat {
    Due { time: Duration, rank: u64 },
    Idle { changes: u64 },
    Gone,
}

impl Simulation {
    pub fn new(domains: usize) -> Self {
        let seats = vec![
            Seat::Due {
                time: Duration::ZERO,
                rank: 0
            };
            domains
        ]
        .into();
        Self {
            now_ns: AtomicU64::new(0),
            state: Mutex::new(State {
                seats,
                turn: 0,
                changes: 0,
                has_seen_stop: false,
                is_abandoned: false,
            }),
            turns: (0..domains).map(|_| Condvar::new()).collect(),
        }
    }

    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.now_ns.load(Ordering::Relaxed))
    }

    /// Waits for a domain's first turn.
    pub fn join(&self, domain: usize) {
        self.wait_for_turn(self.state(), domain);
    }

    pub fn sleep_until(&self, control: &Control, domain: usize, time: Duration) {
        self.pass(control, domain, |_| Seat::Due {
            time: time.max(self.now()),
            rank: 0,
        });
    }

    /// Lets everybody else who is due now go first.
    pub fn give_way(&self, control: &Control, domain: usize) {
        self.pass(control, domain, |changes| Seat::Due {
            time: self.now(),
            rank: changes,
        });
    }

    /// Waits until something has changed.
    pub fn idle(&self, control: &Control, domain: usize) {
        self.pass(control, domain, |changes| Seat::Idle { changes });
    }

    pub fn leave(&self, control: &Control, domain: usize) {
        self.pass(control, domain, |_| Seat::Gone);
    }

    pub fn note_change(&self) {
        self.state().changes += 1;
    }

    /// Lets every domain run, and returns the one whose turn it was.
    pub fn abandon(&self) -> usize {
        let mut state = self.state();
        state.is_abandoned = true;
        self.turns.iter().for_each(Condvar::notify_one);
        state.turn
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    fn pass(&self, control: &Control, domain: usize, seat: impl FnOnce(u64) -> Seat) {
        let mut state = self.state();
        let seat = seat(state.changes);
        state.seats[domain] = seat;
        if state.turn == domain && state.seats.iter().any(|&seat| seat != Seat::Gone) {
            state.turn = loop {
                if let Some(next) = self.choose(&mut state, control) {
                    break next;
                }
                drop(state);
                thread::sleep(OUTSIDE_POLL);
                state = self.state();
                state.changes += 1;
            };
            if state.turn != domain {
                self.turns[state.turn].notify_one();
            }
        }
        if seat != Seat::Gone {
            self.wait_for_turn(state, domain);
        }
    }

    fn choose(&self, state: &mut State, control: &Control) -> Option<usize> {
        if control.is_stopping() && !std::mem::replace(&mut state.has_seen_stop, true) {
            state.changes += 1;
        }
        let is_stale =
            |seat: &Seat| matches!(*seat, Seat::Idle { changes } if changes < state.changes);
        if let Some(idle) = state.seats.iter().position(is_stale) {
            return Some(idle);
        }
        let sleepers = state
            .seats
            .iter()
            .enumerate()
            .filter_map(|(domain, seat)| match *seat {
                Seat::Due { time, rank } => Some((time, rank, domain)),
                _ => None,
            });
        let (time, _, domain) = sleepers.min()?;
        if time > self.now() && !state.has_seen_stop {
            let end = control.shared().options.stop_after.unwrap_or(Duration::MAX);
            self.now_ns
                .store(time.min(end).as_nanos() as u64, Ordering::Relaxed);
            if time >= end {
                control.stop();
            }
        }
        Some(domain)
    }

    fn wait_for_turn(&self, state: MutexGuard<'_, State>, domain: usize) {
        drop(
            self.turns[domain]
                .wait_while(state, |state| state.turn != domain && !state.is_abandoned),
        );
    }
}
