//! The life of one process: waiting for others, running, ending and starting again.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use roplat::ipc::Rendezvous;

use super::group::Group;
use super::log::{Log, Relay};
use super::plan::{Plan, Ready};

/// A run of this length forgives the failures before it.
const STEADY: Duration = Duration::from_secs(30);

pub(super) struct Supervised {
    plan: Plan,
    log: Log,
    state: State,
    has_been_ready: bool,
    /// Since the last steady run.
    restarts: u32,
    is_retired: bool,
    /// Why its last run failed.
    failure: Option<String>,
}

enum State {
    Waiting,
    Running(Run),
    Resting { until: Instant },
    Ended { by_itself: bool },
}

struct Run {
    group: Group,
    relay: Relay,
    began: Instant,
    is_ready: bool,
    /// Once the group has been asked to stop: when it is killed.
    deadline: Option<Instant>,
    /// Whether the process was running when it was asked.
    was_stopped: bool,
}

impl Supervised {
    pub(super) fn new(plan: Plan, log: &Log) -> Self {
        Self {
            plan,
            log: log.clone(),
            state: State::Waiting,
            has_been_ready: false,
            restarts: 0,
            is_retired: false,
            failure: None,
        }
    }

    pub(super) fn is_running(&self) -> bool {
        matches!(self.state, State::Running(_))
    }

    pub(super) fn has_ended(&self) -> bool {
        matches!(self.state, State::Ended { .. })
    }

    /// The indices of the processes that it comes after.
    pub(super) fn after(&self) -> &[usize] {
        &self.plan.after
    }

    /// Whether it has ended for good, in a way that ends all others.
    pub(super) fn stops_all(&self) -> bool {
        matches!(self.state, State::Ended { by_itself: true })
            && self.plan.stop_all.applies(self.failure.is_some())
    }

    /// Why the launch has failed, if that is this process's doing.
    pub(super) fn failure(&self) -> Option<String> {
        let failure = self.failure.as_ref().filter(|_| self.stops_all())?;
        Some(format!("{} {failure}", self.plan.name))
    }

    /// Never starts it again. With `now`, also asks it to stop.
    pub(super) fn retire(&mut self, now: bool) {
        self.is_retired = true;
        match &mut self.state {
            State::Waiting | State::Resting { .. } => {
                self.state = State::Ended { by_itself: false }
            }
            State::Running(run) if now => run.stop(&self.plan),
            _ => {}
        }
    }

    pub(super) fn kill(&mut self) {
        if let State::Running(run) = &mut self.state {
            run.stop(&self.plan);
            run.deadline = Some(Instant::now());
        }
    }

    /// Does what is due. `earlier` has the processes that it may wait for.
    pub(super) fn advance(&mut self, earlier: &[Self]) {
        match &self.state {
            State::Waiting => {
                let mut awaited = self.plan.after.iter().map(|index| &earlier[*index]);
                if awaited
                    .clone()
                    .all(|it| it.has_been_ready && !it.stops_all())
                {
                    self.start();
                } else if let Some(it) =
                    awaited.find(|it| it.has_ended() && !it.has_been_ready && !it.stops_all())
                {
                    let failure = format!("cannot start, since {} was never ready", it.plan.name);
                    self.give_up(failure);
                }
            }
            State::Resting { until } if Instant::now() >= *until => self.start(),
            State::Running(_) => self.watch(),
            _ => {}
        }
    }

    fn start(&mut self) {
        let Plan {
            name,
            place,
            command,
            ready,
            ..
        } = &self.plan;
        self.failure = None;
        match Group::start(&self.plan) {
            Ok((group, output)) => {
                self.log
                    .own(format_args!("{name} started as process {}", group.id()));
                let awaited = match ready {
                    Ready::Output(text) => Some(text.clone()),
                    _ => None,
                };
                self.state = State::Running(Run {
                    group,
                    relay: self.log.relay(name, output, awaited),
                    began: Instant::now(),
                    is_ready: false,
                    deadline: None,
                    was_stopped: false,
                });
                self.watch();
            }
            Err(error) => {
                let failure = format!("cannot start: {place}: '{command}': {error}");
                // At first it is a mistake in the file. Later the program may be being rebuilt.
                match self.state {
                    State::Waiting => self.give_up(failure),
                    _ => self.restart_or_end(Some(failure)),
                }
            }
        }
    }

    fn watch(&mut self) {
        let (State::Running(run), plan) = (&mut self.state, &self.plan) else {
            return;
        };
        let (status, is_silent) = (run.group.status(), run.relay.has_ended());
        run.is_ready = run.is_ready || run.has_become_ready(plan, status);
        self.has_been_ready |= run.is_ready;
        let is_late = |timeout: &Duration| !run.is_ready && run.began.elapsed() >= *timeout;
        if let Some(timeout) = plan.ready_timeout.filter(is_late)
            && (status, run.deadline) == (None, None)
        {
            self.failure = Some(format!("was not ready within {timeout:?}"));
            run.stop(plan);
        }
        let is_overdue = run.deadline.is_some_and(|due| Instant::now() >= due);
        match status {
            // The output ends when all that the process started has ended too.
            Some(status) if is_silent || is_overdue => {
                let (was_stopped, lasted) = (run.was_stopped, run.began.elapsed());
                if lasted >= STEADY && run.is_ready {
                    self.restarts = 0;
                }
                self.ended(status, was_stopped);
            }
            Some(_) => run.stop(plan),
            None if is_overdue => run.group.kill(),
            None => {}
        }
    }

    fn ended(&mut self, status: ExitStatus, was_stopped: bool) {
        let how = match (status.code(), status.signal()) {
            (Some(code), _) => format!("exited with status {code}"),
            (_, signal) => {
                let name = signal.and_then(signal_hook::low_level::signal_name);
                format!("was ended by {}", name.unwrap_or("a signal"))
            }
        };
        match self.failure.take() {
            Some(failure) => self.restart_or_end(Some(failure)),
            None if !was_stopped && !status.success() => self.restart_or_end(Some(how)),
            None => {
                self.log.own(format_args!("{} {how}", self.plan.name));
                self.restart_or_end(None);
            }
        }
    }

    fn restart_or_end(&mut self, failure: Option<String>) {
        let plan = &self.plan;
        let is_wanted = plan.restart.applies(failure.is_some()) && !self.is_retired;
        if !is_wanted || plan.max_restarts.is_some_and(|most| self.restarts >= most) {
            self.state = State::Ended { by_itself: true };
            return failure
                .into_iter()
                .for_each(|failure| self.give_up(failure));
        }
        let doubled = plan.backoff.saturating_mul(1 << self.restarts.min(30));
        let pause = doubled.min(plan.max_backoff);
        let cause = failure.map_or_else(String::new, |failure| format!("{failure}, and "));
        self.log.own(format_args!(
            "{} {cause}starts again in {pause:?}",
            plan.name
        ));
        self.restarts = self.restarts.saturating_add(1);
        self.state = State::Resting {
            until: Instant::now() + pause,
        };
    }

    fn give_up(&mut self, failure: String) {
        self.log.own(format_args!("{} {failure}", self.plan.name));
        (self.state, self.failure) = (State::Ended { by_itself: true }, Some(failure));
    }
}

impl Run {
    fn has_become_ready(&self, plan: &Plan, status: Option<ExitStatus>) -> bool {
        match &plan.ready {
            Ready::Started => true,
            Ready::Finished => !self.was_stopped && status.is_some_and(|status| status.success()),
            Ready::Output(_) => self.relay.has_seen_awaited(),
            Ready::Channel(name) => {
                let directory = plan.env.get("ROPLAT_RUNTIME_DIR");
                let rendezvous = directory.map_or_else(Rendezvous::default, |it| {
                    Rendezvous::in_dir(plan.cwd.join(it))
                });
                let info = rendezvous.info(name).ok().flatten();
                info.is_some_and(|info| info.ends.iter().any(|end| end.role.writes()))
            }
        }
    }

    fn stop(&mut self, plan: &Plan) {
        if self.deadline.is_none() {
            self.was_stopped = self.group.status().is_none();
            self.deadline = Some(Instant::now() + plan.stop_timeout);
            self.group.ask_to_stop();
        }
    }
}
