//! What the threads of one system share.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::thread::Thread;
use std::time::Duration;

use crossbeam_utils::CachePadded;
use crossbeam_utils::atomic::AtomicCell;

use super::simulation::Simulation;
use crate::comm::Subscriber;
use crate::ipc::Rendezvous;
use crate::sys::thread::lock;
use crate::system::Statistics;
use crate::system::graph::Plan;
use crate::warnings::log;
use crate::{Error, Result, sys};

/// How long a stopping system waits for something that shows no progress before it goes on without it.
pub const PATIENCE: Duration = Duration::from_millis(500);

/// How far a domain has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    #[default]
    Starting,
    Ticking,
    /// Its rhythm has ended, and it waits for the other domains.
    Resting,
    /// It sends and takes no more values.
    ShuttingDown,
    Done,
}

#[derive(Default)]
struct DomainState {
    phase: AtomicCell<Phase>,
    /// Written by the domain alone. It grows while the domain gets work done.
    progress: AtomicU64,
}

/// What the caller chose before the system started.
#[derive(Clone)]
pub struct Options {
    pub stop_after: Option<Duration>,
    pub shutdown_timeout: Duration,
    pub rendezvous: Rendezvous,
}

/// The parts that a tick never touches.
pub struct Shared {
    pub options: Options,
    pub statistics: Vec<Option<Subscriber<Statistics>>>,
    error: Option<Error>,
    threads: Vec<Thread>,
    on_stop: Vec<Box<dyn FnOnce() + Send>>,
}

pub struct Control {
    pub plan: &'static Plan,
    pub simulation: OnceLock<Simulation>,
    /// How many systems this process made before this one.
    run: u64,
    stopping: AtomicBool,
    failed: AtomicBool,
    /// The monotonic time at which the last domain finished starting.
    origin: OnceLock<u64>,
    domains: Box<[CachePadded<DomainState>]>,
    shared: CachePadded<Mutex<Shared>>,
}

impl Control {
    pub fn new(plan: &'static Plan) -> Self {
        static RUNS: AtomicU64 = AtomicU64::new(0);
        let options = Options {
            stop_after: None,
            shutdown_timeout: Duration::from_secs(5),
            rendezvous: Rendezvous::default(),
        };
        let statistics = plan.domains.iter().map(|_| None).collect();
        let shared = Shared {
            options,
            statistics,
            error: None,
            threads: Vec::new(),
            on_stop: Vec::new(),
        };
        Self {
            plan,
            simulation: OnceLock::new(),
            run: RUNS.fetch_add(1, Ordering::Relaxed),
            stopping: AtomicBool::new(false),
            failed: AtomicBool::new(false),
            origin: OnceLock::new(),
            domains: plan
                .domains
                .iter()
                .map(|_| CachePadded::default())
                .collect(),
            shared: Mutex::new(shared).into(),
        }
    }

    pub fn shared(&self) -> MutexGuard<'_, Shared> {
        lock(&self.shared)
    }

    /// The IPC channel on which the tools find a domain's statistics.
    pub fn statistics_channel(&self, domain: usize) -> String {
        format!(
            "systems/{}-{}-{}/{domain}",
            self.plan.name,
            std::process::id(),
            self.run
        )
    }

    /// The time since the domains began to tick; zero before that.
    pub fn now(&self) -> Duration {
        match (self.simulation.get(), self.origin.get()) {
            (Some(simulation), _) => simulation.now(),
            (None, Some(origin)) => Duration::from_nanos(sys::clock::now() - origin),
            (None, None) => Duration::ZERO,
        }
    }

    pub fn has_started(&self) -> bool {
        self.origin.get().is_some()
    }

    #[inline]
    pub fn is_stopping(&self) -> bool {
        // Acquire, so that whoever sees the stop of a failure sees `failed` too, and does not drain.
        self.stopping.load(Ordering::Acquire)
    }

    pub fn has_failed(&self) -> bool {
        self.failed.load(Ordering::Relaxed)
    }

    /// Asks all domains to end.
    pub fn stop(&self) {
        self.stopping.store(true, Ordering::Release);
        let callbacks = std::mem::take(&mut self.shared().on_stop);
        self.wake_all();
        callbacks.into_iter().for_each(|callback| callback());
    }

    /// Stops with an error. The caller gets the first one; later ones are logged.
    pub fn fail(&self, error: Error) {
        let later = match &mut self.shared().error {
            Some(_) => Some(error),
            first => first.replace(error),
        };
        self.failed.store(true, Ordering::Relaxed);
        self.stop();
        if let Some(error) = later {
            log!(
                error,
                "while `{}` stopped after an error: {error}",
                self.plan.name
            );
        }
    }

    pub fn take_result(&self) -> Result<()> {
        self.shared().error.take().map_or(Ok(()), Err)
    }

    pub fn on_stop(&self, callback: Box<dyn FnOnce() + Send>) {
        let mut shared = self.shared();
        if self.is_stopping() {
            drop(shared);
            callback();
        } else {
            shared.on_stop.push(callback);
        }
    }

    /// From now on, the calling thread is unparked whenever the system stops or a phase changes.
    pub fn register_thread(&self) {
        self.shared().threads.push(std::thread::current());
    }

    fn wake_all(&self) {
        self.shared().threads.iter().for_each(Thread::unpark);
    }

    pub fn phase(&self, domain: usize) -> Phase {
        self.domains[domain].phase.load()
    }

    pub fn enter(&self, domain: usize, phase: Phase) {
        self.domains[domain].phase.store(phase);
        self.advance(domain);
        if !self.is_stopping()
            && self
                .domains
                .iter()
                .all(|domain| domain.phase.load() > Phase::Starting)
        {
            self.origin.get_or_init(sys::clock::now);
        }
        if let Some(simulation) = self.simulation.get() {
            simulation.note_change();
        }
        self.wake_all();
    }

    pub fn progress(&self, domain: usize) -> u64 {
        self.domains[domain].progress.load(Ordering::Relaxed)
    }

    pub fn advance(&self, domain: usize) {
        self.domains[domain]
            .progress
            .store(self.progress(domain) + 1, Ordering::Relaxed);
    }
}

/// Tells how long a counter of progress has stood still.
pub struct Watch {
    progress: u64,
    since: std::time::Instant,
}

impl Watch {
    pub fn new() -> Self {
        Self {
            progress: 0,
            since: std::time::Instant::now(),
        }
    }

    pub fn stalled_for(&mut self, progress: u64) -> Duration {
        if progress != self.progress {
            *self = Self {
                progress,
                ..Self::new()
            };
        }
        self.since.elapsed()
    }
}
