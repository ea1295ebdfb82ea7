//! Starts the domains' threads and sees them to their end.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Poll, Waker};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::context::{self, Place};
use super::control::{PATIENCE, Watch};
use super::domain::Domain;
use super::executor::in_block_on;
use super::fault::Fault;
use super::{Clock, Control, Phase};
use crate::error::Context;
use crate::sys::signal::Listener;
use crate::sys::thread::lock;
use crate::system::Rhythm;
use crate::system::graph::Topology;
use crate::{Error, Result};

/// As much as the main thread has, so that code which ran there runs in a domain.
const STACK_SIZE: usize = 8 << 20;

/// How often the supervisor looks at the progress of a stopping system.
const WATCH_INTERVAL: Duration = Duration::from_millis(20);

/// A step on its way to a domain's thread. Making one is where a node that is not `Send` is refused.
pub struct Sendable<T>(Box<dyn FnOnce() -> T + Send>);

impl<T> Sendable<T> {
    /// Packs a step.
    pub fn new(step: T) -> Self
    where
        T: Send + 'static,
    {
        Self(Box::new(move || step))
    }

    /// Unpacks it.
    pub fn into_inner(self) -> T {
        self.0()
    }
}

/// Where one thread leaves a value for another.
pub struct Slot<T>(Arc<Mutex<Option<T>>>);

impl<T> Slot<T> {
    fn pair() -> (Self, Self) {
        let shared = Arc::new(Mutex::new(None));
        (Self(shared.clone()), Self(shared))
    }

    fn lock(&self) -> MutexGuard<'_, Option<T>> {
        lock(&self.0)
    }

    /// What a domain gave back.
    pub fn take(self) -> T {
        self.lock()
            .take()
            .expect("a domain that ends without an error gives its nodes back")
    }
}

pub struct Launch {
    control: Arc<Control>,
    topology: Arc<Topology>,
    threads: Vec<(usize, JoinHandle<()>)>,
    signals: Option<Listener>,
}

impl Launch {
    pub(in crate::system) fn new(control: Arc<Control>, topology: Topology) -> Result<Self> {
        let stopper = control.clone();
        let signals = in_block_on()
            .then(|| Listener::new(move || stopper.stop()))
            .transpose();
        let signals = signals.context(|| "listen for signals".into())?;
        Ok(Self {
            control,
            topology: Arc::new(topology),
            threads: Vec::new(),
            signals,
        })
    }

    /// Runs `life` on a new thread, as the domain with this `index`.
    pub fn spawn<R: Rhythm, T: Send + 'static>(
        &mut self,
        index: usize,
        rhythm: R,
        life: impl FnOnce(&mut Domain<R>) -> T + Send + 'static,
    ) -> Slot<T> {
        let (slot, result) = Slot::pair();
        let topology = self.topology.clone();
        self.start(
            index,
            Box::new(move |clock| {
                let nodes = life(&mut Domain::new(rhythm, clock, topology));
                *slot.lock() = Some(nodes);
            }),
        );
        result
    }

    fn start(&mut self, index: usize, life: Box<dyn FnOnce(Clock) + Send>) {
        let (control, name) = (self.control.clone(), self.control.plan.domains[index]);
        #[cfg(feature = "tokio")]
        let runtime = tokio::runtime::Handle::try_current().ok();
        let main = move || {
            #[cfg(feature = "tokio")]
            let _runtime = runtime.as_ref().map(tokio::runtime::Handle::enter);
            let _place = context::enter(Place {
                control: control.clone(),
                domain: Some(index),
            });
            control.register_thread();
            if let Some(simulation) = control.simulation.get() {
                simulation.join(index);
            }
            if let Err(payload) = catch_unwind(AssertUnwindSafe(|| {
                life(Clock::new(control.clone(), index))
            })) {
                Fault::panic(payload).report_domain(&control, name);
            }
            retire(&control, index);
        };
        let thread = thread::Builder::new()
            .name(name.to_owned())
            .stack_size(STACK_SIZE)
            .spawn(main);
        match thread.context(|| format!("start a thread for `{name}`")) {
            Ok(thread) => self.threads.push((index, thread)),
            Err(error) => {
                self.control.fail(error);
                retire(&self.control, index);
            }
        }
    }

    /// Waits until all domains have ended. If this future is dropped, it stops them and blocks until then.
    pub async fn finish(self) -> Result<()> {
        let Self {
            control,
            threads,
            signals: _signals,
            ..
        } = self;
        let (waiting, notify) = Slot::<Waker>::pair();
        let (ended, end) = Slot::<()>::pair();
        let supervised = control.clone();
        let supervisor = thread::Builder::new()
            .name("roplat-system".to_owned())
            .spawn(move || {
                supervise(&supervised, threads);
                *end.lock() = Some(());
                let waker = notify.lock().take();
                waker.into_iter().for_each(Waker::wake);
            });
        let mut guard = StopOnDrop {
            control: &control,
            supervisor: None,
        };
        guard.supervisor = Some(supervisor.context(|| "start the system's thread".into())?);
        poll_fn(|context| {
            *waiting.lock() = Some(context.waker().clone());
            ended.lock().map_or(Poll::Pending, Poll::Ready)
        })
        .await;
        control.take_result()
    }
}

struct StopOnDrop<'a> {
    control: &'a Control,
    supervisor: Option<JoinHandle<()>>,
}

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.control.stop();
        // An executor may drop the task from within the supervisor's own call of the waker.
        if let Some(supervisor) = self
            .supervisor
            .take()
            .filter(|it| it.thread().id() != thread::current().id())
        {
            let _ = supervisor.join();
        }
    }
}

fn retire(control: &Control, domain: usize) {
    control.enter(domain, Phase::Done);
    if let Some(simulation) = control.simulation.get() {
        simulation.leave(control, domain);
    }
}

/// Stops the system when its time is up, and returns when its domains have ended or are stuck.
fn supervise(control: &Control, threads: Vec<(usize, JoinHandle<()>)>) {
    control.register_thread();
    let options = control.shared().options.clone();
    let end = options
        .stop_after
        .filter(|_| control.simulation.get().is_none());
    while !control.is_stopping() {
        match end
            .filter(|_| control.has_started())
            .map(|end| end.checked_sub(control.now()))
        {
            None => thread::park(),
            Some(Some(left)) => thread::park_timeout(left),
            Some(None) => control.stop(),
        }
    }
    if let Some(straggler) = wait_while_moving(control, options.shutdown_timeout) {
        let stuck = control
            .simulation
            .get()
            .map_or(straggler, |simulation| simulation.abandon());
        let during = match control.phase(stuck) {
            Phase::Starting => "on_init",
            Phase::Ticking | Phase::Resting => "a tick",
            Phase::ShuttingDown | Phase::Done => "on_shutdown",
        };
        control.fail(Error::Stuck {
            domain: control.plan.domains[stuck],
            during,
            timeout: options.shutdown_timeout,
        });
        // The failure drops a tick that is only waiting, and its nodes can still shut down.
        wait_while_moving(control, PATIENCE);
    }
    for (_, thread) in threads
        .into_iter()
        .filter(|(domain, _)| control.phase(*domain) == Phase::Done)
    {
        let _ = thread.join();
    }
}

/// Waits for all domains to end. If none moves for `timeout`, returns one that has not ended.
fn wait_while_moving(control: &Control, timeout: Duration) -> Option<usize> {
    let (domains, mut watch) = (0..control.plan.domains.len(), Watch::new());
    loop {
        let straggler = domains
            .clone()
            .find(|&domain| control.phase(domain) != Phase::Done)?;
        if watch.stalled_for(domains.clone().map(|domain| control.progress(domain)).sum()) > timeout
        {
            return Some(straggler);
        }
        thread::park_timeout(WATCH_INTERVAL);
    }
}
