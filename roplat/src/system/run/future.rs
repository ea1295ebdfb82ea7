//! [`System`]: what a system function returns, and its handles.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use super::Control;
use super::context::{self, Place};
use super::simulation::Simulation;
use crate::ipc::Rendezvous;
use crate::system::Statistics;
use crate::system::graph::{Feeds, Found, Plan, Topology, Wiring};

/// A system that has not run yet: await it on any executor, or give it to [`block_on`](crate::block_on).
///
/// Dropping a running system stops it in order, and blocks until its nodes have shut down.
#[must_use = "a system does nothing until it is awaited or given to `roplat::block_on`"]
pub struct System<F> {
    body: Pin<Box<F>>,
    control: Arc<Control>,
    topology: fn(&'static Plan) -> Topology,
}

/// Makes a system from its function's body. The body settles the type `G`, which so tells the
/// automatic edges without running.
pub fn system<T, F: Future<Output = T>, G: Found>(
    plan: &'static Plan,
    body: impl FnOnce(Wiring, Feeds<G>) -> F,
) -> System<F> {
    let (control, topology) = (Arc::new(Control::new(plan)), Topology::new::<G>);
    let wiring = Wiring::new(control.clone(), topology(plan));
    System {
        body: Box::pin(body(wiring, Feeds::new())),
        control,
        topology,
    }
}

impl<F> System<F> {
    /// Runs on a simulated clock: as fast as it can, one tick at a time, the same way in each run.
    pub fn simulated(self) -> Self {
        self.control
            .simulation
            .get_or_init(|| Simulation::new(self.control.plan.domains.len()));
        self
    }

    /// Stops in order when the system's clock reaches `time`.
    pub fn stop_after(self, time: Duration) -> Self {
        self.control.shared().options.stop_after = Some(time);
        self
    }

    /// How long a stopping system may show no progress before it returns [`Error::Stuck`](crate::Error::Stuck)
    /// and leaves the stuck thread behind. Five seconds by default.
    pub fn shutdown_timeout(self, timeout: Duration) -> Self {
        self.control.shared().options.shutdown_timeout = timeout;
        self
    }

    /// Where the taps and the statistics are published.
    pub fn rendezvous(self, rendezvous: Rendezvous) -> Self {
        self.control.shared().options.rendezvous = rendezvous;
        self
    }

    /// A handle that stops this system from any thread.
    pub fn stop_handle(&self) -> StopHandle {
        StopHandle(self.control.clone())
    }

    /// A handle that reads this system's statistics from any thread, also after it has ended.
    pub fn monitor(&self) -> Monitor {
        Monitor(self.control.clone())
    }

    /// The graph as a Mermaid flowchart, inserted channels included. Nothing of the function runs.
    pub fn mermaid(&self) -> String {
        (self.topology)(self.control.plan).mermaid()
    }
}

impl<F: Future> Future for System<F> {
    type Output = F::Output;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let _place = context::enter(Place {
            control: self.control.clone(),
            domain: None,
        });
        self.body.as_mut().poll(context)
    }
}

/// Stops a system from any thread.
#[derive(Clone)]
pub struct StopHandle(pub(super) Arc<Control>);

impl StopHandle {
    /// Asks for an orderly stop, and returns at once. Domains that have yet to start never tick.
    pub fn stop(&self) {
        self.0.stop();
    }

    /// Whether the system has been asked to stop, or has failed.
    pub fn is_stopping(&self) -> bool {
        self.0.is_stopping()
    }
}

/// Reads a system's statistics from any thread, without holding up its domains.
#[derive(Clone)]
pub struct Monitor(Arc<Control>);

impl Monitor {
    /// The latest-value IPC channel on which the domain with this index publishes its statistics.
    pub fn channel(&self, domain: usize) -> String {
        self.0.statistics_channel(domain)
    }

    /// The latest statistics of each domain, in the order written.
    pub fn statistics(&self) -> Vec<Statistics> {
        let mut shared = self.0.shared();
        let latest = shared
            .statistics
            .iter_mut()
            .map(|end| end.as_mut()?.get_latest().cloned());
        latest
            .zip(self.0.plan.domains)
            .map(|(latest, name)| latest.unwrap_or_else(|| Statistics::new(name, None)))
            .collect()
    }
}
