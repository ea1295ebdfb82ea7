//! The life of one domain, on its thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::control::{PATIENCE, Watch};
use super::executor::Executor;
use super::fault::{self, Fault, attempt};
use super::waiter::Waiter;
use super::{Clock, Control, DONE, Halt, Phase, context};
use crate::comm::{Publisher, create_triple_buffer_pair};
use crate::system::graph::{Step, Topology};
use crate::system::{Beat, NodeResult, Rhythm, Statistics};
use crate::warnings::log;

/// How often a draining domain empties its queues while their writers finish.
const DRAIN_INTERVAL: Duration = Duration::from_millis(1);

type LocalFuture<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// A step's hooks, without its type.
pub struct Hooks<'a> {
    id: usize,
    step: &'a mut dyn DynHooks,
}

/// The hooks of `step`, which is number `id` in the plan.
pub fn hooks(id: usize, step: &mut impl Step) -> Hooks<'_> {
    Hooks { id, step }
}

trait DynHooks {
    fn init(&mut self) -> LocalFuture<'_, NodeResult>;
    fn shut_down(&mut self) -> LocalFuture<'_, NodeResult>;
}

impl<S: Step> DynHooks for S {
    fn init(&mut self) -> LocalFuture<'_, NodeResult> {
        Box::pin(async { Step::init(self).await })
    }

    fn shut_down(&mut self) -> LocalFuture<'_, NodeResult> {
        Box::pin(async { Step::shut_down(self).await })
    }
}

/// A domain, as the generated code drives it: `init`, `run`, `shut_down`.
pub struct Domain<R> {
    rhythm: R,
    core: Core,
}

/// Where [`Domain::run`] stands. While draining, there is a [`Watch`] unless the round is the last.
enum Stage {
    Starting,
    Ticking,
    /// The rhythm's owed ticks run, and then the chains with a queue.
    Draining {
        owed: usize,
        watch: Option<Watch>,
    },
    Drained(Option<Watch>),
}

/// All of a domain that does not depend on its rhythm's type.
struct Core {
    clock: Clock,
    topology: Arc<Topology>,
    executor: Executor,
    /// How many steps have passed `on_init`.
    started: usize,
    statistics: Statistics,
    reports: Vec<Publisher<Statistics>>,
}

impl<R: Rhythm> Domain<R> {
    pub(super) fn new(rhythm: R, clock: Clock, topology: Arc<Topology>) -> Self {
        Self {
            core: Core::new(clock, topology, rhythm.period()),
            rhythm,
        }
    }

    /// Starts the rhythm and the steps, and waits until all other domains have done so.
    pub fn init(&mut self, steps: &mut [Hooks<'_>]) {
        match self
            .rhythm
            .scheduling()
            .apply()
            .and_then(|()| self.rhythm.start(&self.core.clock))
        {
            Ok(()) => self.core.init(steps),
            Err(error) => Fault::Error(error).report_domain(self.core.control(), self.core.name()),
        }
    }

    /// Ticks until the system stops, and then drains. `tick` gets the rhythm's value, or `None` to
    /// run only the chains whose queues hold something.
    ///
    /// It calls `tick` in one place and is inlined, so the nodes are plain locals of one loop.
    #[inline(always)]
    pub fn run(
        &mut self,
        mut tick: impl FnMut(Option<R::Output>, &Waiter<'_>) -> Result<(), Halt>,
    ) {
        let mut stage = Stage::Starting;
        while let Some(beat) = self.advance(&mut stage) {
            let patience = matches!(stage, Stage::Ticking).then_some(PATIENCE);
            self.beat(&mut tick, beat, patience);
        }
    }

    /// Shuts down the steps that started, in reverse order.
    pub fn shut_down(&mut self, steps: &mut [Hooks<'_>]) {
        self.core.shut_down(steps);
    }

    /// Waits for what is to run next: a beat, or without one a round of draining. `None` is the end.
    fn advance(&mut self, stage: &mut Stage) -> Option<Option<Beat<R::Output>>> {
        while !self.core.control().has_failed() {
            *stage = match stage {
                Stage::Starting if !self.core.control().has_started() => break,
                Stage::Starting => {
                    self.core.clock.sleep_until(Duration::ZERO);
                    Stage::Ticking
                }
                Stage::Ticking if self.core.control().is_stopping() => self.round(Watch::new()),
                Stage::Ticking => match self.next() {
                    Some(beat) => return Some(Some(beat)),
                    None => {
                        self.core.rest();
                        continue;
                    }
                },
                Stage::Draining { owed, watch } => {
                    let beat = owed.checked_sub(1).and_then(|left| {
                        *owed = left;
                        self.next()
                    });
                    if beat.is_none() {
                        *stage = Stage::Drained(watch.take());
                    }
                    return Some(beat);
                }
                Stage::Drained(watch) => {
                    let watch = watch.take()?;
                    self.core.clock.pause(Some(DRAIN_INTERVAL));
                    self.round(watch)
                }
            };
        }
        None
    }

    /// Begins a round of draining.
    fn round(&mut self, mut watch: Watch) -> Stage {
        // Asked first, so that this round sees all that the writers sent.
        let is_last = self.core.writers_have_finished(&mut watch);
        Stage::Draining {
            owed: self.rhythm.owed(),
            watch: (!is_last).then_some(watch),
        }
    }

    fn next(&mut self) -> Option<Beat<R::Output>> {
        let Self { rhythm, core } = self;
        let next = attempt(async { rhythm.next(&core.clock).await });
        let outcome = core
            .waiter(Some(Duration::ZERO))
            .wait(next)
            .ok()?
            .and_then(|next| next.map_err(Fault::Error));
        let beat = outcome
            .map_err(|fault| fault.report_domain(core.control(), core.name()))
            .ok()??;
        core.clock.before_tick();
        Some(beat)
    }

    /// Runs one tick, and those that the rhythm adds at once.
    #[inline(always)]
    fn beat(
        &mut self,
        tick: &mut impl FnMut(Option<R::Output>, &Waiter<'_>) -> Result<(), Halt>,
        beat: Option<Beat<R::Output>>,
        patience: Option<Duration>,
    ) {
        let Self { rhythm, core } = self;
        let control = core.control();
        if control.has_failed() {
            return;
        }
        let (first, began) = (core.statistics.ticks, control.now());
        let timing = beat
            .as_ref()
            .map(|beat| (beat.due.unwrap_or(began), beat.missed));
        match timing {
            Some((due, _)) => context::begin_tick(first, due, began.saturating_sub(due)),
            None => context::begin_untimed_tick(first),
        }
        let waiter = core.waiter(patience);
        let ticks = catch_unwind(AssertUnwindSafe(|| {
            let mut value = beat.map(|beat| beat.value);
            loop {
                tick(value, &waiter)?;
                value = if control.is_stopping() {
                    None
                } else {
                    rhythm.again()
                };
                if value.is_none() {
                    return DONE;
                }
                context::begin_untimed_tick(context::tick_number() + 1);
            }
        }));
        let fault = ticks.map_or_else(|payload| Some(Fault::panic(payload)), |_| Fault::raised());
        core.end_beat(fault, began, timing);
    }
}

impl Core {
    fn new(clock: Clock, topology: Arc<Topology>, period: Option<Duration>) -> Self {
        let name = clock.control.plan.domains[clock.domain];
        let (publisher, subscriber) = create_triple_buffer_pair();
        clock.control.shared().statistics[clock.domain] = Some(subscriber);
        let for_tools = context::rendezvous()
            .publisher(&clock.control.statistics_channel(clock.domain))
            .inspect_err(|error| {
                log!(
                    warn,
                    "the tools will not see the statistics of `{name}`: {error}"
                )
            });
        let mut core = Self {
            clock,
            topology,
            executor: Executor::new(),
            started: 0,
            statistics: Statistics::new(name, period),
            reports: std::iter::once(publisher).chain(for_tools).collect(),
        };
        core.report();
        core
    }

    fn control(&self) -> &Control {
        &self.clock.control
    }

    fn name(&self) -> &'static str {
        self.control().plan.domains[self.clock.domain]
    }

    fn report(&mut self) {
        for publisher in &mut self.reports {
            publisher.publish(&self.statistics);
        }
    }

    fn waiter(&self, patience: Option<Duration>) -> Waiter<'_> {
        Waiter::new(self.control(), &self.executor, patience)
    }

    fn init(&mut self, steps: &mut [Hooks<'_>]) {
        let (control, domain) = (self.clock.control.clone(), self.clock.domain);
        for Hooks { id, step } in steps {
            let on_init = fault::hook(&control, *id, "on_init", step.init());
            if control.is_stopping()
                || !matches!(self.waiter(Some(PATIENCE)).wait(on_init), Ok(true))
            {
                return;
            }
            self.started += 1;
            control.advance(domain);
        }
        control.enter(domain, Phase::Ticking);
        while !control.has_started() && !control.is_stopping() {
            self.clock.pause(None);
        }
    }

    /// `timing` is the deadline and the misses of a tick, and `None` for a round of draining.
    fn end_beat(&mut self, fault: Option<Fault>, began: Duration, timing: Option<(Duration, u64)>) {
        if let Some(fault) = fault {
            fault.report_tick(self.control(), self.name());
        } else if let Some(step) = fault::blamed() {
            let node = self.control().plan.steps[step].name;
            log!(
                warn,
                "the system is stopping, so a tick of `{}` that waited in `{node}` was dropped",
                self.name()
            );
        }
        if let Some((due, missed)) = timing {
            let ticks = context::tick_number() + 1 - self.statistics.ticks;
            self.statistics.record(
                ticks,
                missed,
                began.saturating_sub(due),
                self.control().now() - began,
            );
            self.report();
            self.control().advance(self.clock.domain);
        }
    }

    /// Waits for the system's end after the rhythm's, and brings it about if no other rhythm goes on.
    fn rest(&self) {
        let control = self.control();
        control.enter(self.clock.domain, Phase::Resting);
        if self
            .topology
            .leaders()
            .all(|domain| control.phase(domain) >= Phase::Resting)
        {
            control.stop();
        }
        while !control.is_stopping() {
            self.clock.pause(None);
        }
    }

    /// Whether all domains that fill this one's queues have sent their last value, or are stuck.
    fn writers_have_finished(&self, watch: &mut Watch) -> bool {
        let control = self.control();
        let is_busy = |&domain: &usize| control.phase(domain) < Phase::ShuttingDown;
        let Some(writer) = self.topology.writers(self.clock.domain).find(is_busy) else {
            return true;
        };
        let progress = self
            .topology
            .upstream(self.clock.domain)
            .map(|domain| control.progress(domain))
            .sum();
        let is_stuck = !self.clock.is_simulated() && watch.stalled_for(progress) > PATIENCE;
        if is_stuck {
            let writer = control.plan.domains[writer];
            log!(
                warn,
                "`{writer}` is stuck: `{}` shuts down without its last values",
                self.name()
            );
        }
        is_stuck
    }

    fn shut_down(&self, steps: &mut [Hooks<'_>]) {
        let (control, domain) = (self.control(), self.clock.domain);
        control.enter(domain, Phase::ShuttingDown);
        // A hook that is still waiting when its time is up goes on beside the later ones.
        let mut running: Vec<(usize, LocalFuture<'_, bool>)> = Vec::new();
        let poll = |running: &mut Vec<(usize, LocalFuture<'_, bool>)>| {
            running.retain_mut(|(_, hook)| {
                hook.as_mut()
                    .poll(&mut self.executor.context())
                    .is_pending()
            });
        };
        for Hooks { id, step } in steps[..self.started].iter_mut().rev() {
            running.push((
                *id,
                Box::pin(fault::hook(control, *id, "on_shutdown", step.shut_down())),
            ));
            let deadline = Instant::now() + PATIENCE;
            poll(&mut running);
            while running.last().is_some_and(|(last, _)| last == id) && Instant::now() < deadline {
                self.executor.park(Some(deadline));
                poll(&mut running);
            }
            control.advance(domain);
        }
        while !running.is_empty() {
            self.executor.park(None);
            poll(&mut running);
        }
    }
}
