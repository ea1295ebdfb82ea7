//! A node's states, and the commands that move it between them.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, Weak};

use super::identity::{Identity, status};
use crate::error::{Error, Result};
use crate::link::{DiagnosticKind, Publisher, Service, contain, printable};
use crate::msgs::lifecycle::v1::{
    LifecycleCommand, LifecycleCommandResponse, LifecycleEvent, LifecycleState as State,
    LifecycleTransition as Transition,
};
use crate::node::Node;
use crate::system::NodeResult;
use crate::transport::lock;

type Handler = Mutex<dyn FnMut(Transition) -> NodeResult + Send>;

/// Puts a node under the control of lifecycle commands, until it is dropped.
#[must_use = "commands are refused once this is dropped"]
pub struct Lifecycle {
    machine: Arc<Machine>,
    _handler: Arc<Handler>,
}

impl Lifecycle {
    /// Makes a transition as a command would, and gives the new state. The handler runs on this thread.
    pub fn transition(&self, transition: Transition) -> Result<State> {
        self.machine.transition(transition, "")
    }
}

impl Node {
    /// The node's state. It is `Active` unless it is [managed](Self::manage_lifecycle).
    pub fn lifecycle_state(&self) -> State {
        self.0.services.machine.state()
    }

    /// Makes the node `Unconfigured`, and calls `handler` to carry out each transition. If that
    /// fails, the state is `Error`.
    pub fn manage_lifecycle(
        &self,
        handler: impl FnMut(Transition) -> NodeResult + Send + 'static,
    ) -> Result<Lifecycle> {
        self.0.owner.context.check_open()?;
        let (machine, handler): (_, Arc<Handler>) = (
            Arc::clone(&self.0.services.machine),
            Arc::new(Mutex::new(handler)),
        );
        let mut now = lock(&machine.now);
        if now
            .handler
            .as_ref()
            .is_some_and(|handler| handler.strong_count() > 0)
        {
            return Err(Error::InUse(
                format!("the lifecycle of {} has a handler already", self.name()).into(),
            ));
        }
        now.handler = Some(Arc::downgrade(&handler));
        machine.enter(
            &mut now,
            State::Unconfigured,
            Transition::Unspecified,
            "it is now managed",
            &Ok(()),
        );
        drop(now);
        Ok(Lifecycle {
            machine,
            _handler: handler,
        })
    }
}

pub struct Machine {
    identity: Arc<Identity>,
    events: Publisher<LifecycleEvent>,
    now: Mutex<Now>,
}

struct Now {
    state: State,
    /// Weak, since a handler may well hold its node.
    handler: Option<Weak<Handler>>,
    is_moving: bool,
}

fn target(from: State, transition: Transition) -> Option<State> {
    match (from, transition) {
        (State::Unconfigured, Transition::Configure) | (State::Active, Transition::Deactivate) => {
            Some(State::Inactive)
        }
        (State::Inactive, Transition::Activate) => Some(State::Active),
        (State::Inactive, Transition::Cleanup) | (State::Error, Transition::ResetError) => {
            Some(State::Unconfigured)
        }
        (from, Transition::Shutdown) if from != State::Finalized => Some(State::Finalized),
        _ => None,
    }
}

impl Machine {
    pub fn new(identity: &Arc<Identity>, events: Publisher<LifecycleEvent>) -> Arc<Self> {
        let now = Mutex::new(Now {
            state: State::Active,
            handler: None,
            is_moving: false,
        });
        Arc::new(Self {
            identity: Arc::clone(identity),
            events,
            now,
        })
    }

    pub fn state(&self) -> State {
        lock(&self.now).state
    }

    pub fn serve(self: &Arc<Self>) -> Result<Service> {
        let (owner, machine) = (&self.identity.owner, Arc::clone(self));
        let name = format!("/lifecycle/{}/command", owner.name);
        Service::typed(owner, &name, move |command| {
            Ok::<_, Infallible>(machine.obey(command))
        })
    }

    fn obey(&self, command: &LifecycleCommand) -> LifecycleCommandResponse {
        let (name, instance) = (
            self.identity.owner.name.clone(),
            self.identity.owner.instance(),
        );
        let fits = |asked: &str, own: &str| asked.is_empty() || asked == own;
        let outcome =
            match fits(&command.target_node, &name) && fits(&command.target_instance, &instance) {
                true => self.transition(command.transition(), &printable(&command.reason)),
                false => Err(Error::invalid(format!(
                    "the command is for another node than {name}, instance {instance}"
                ))),
            };
        LifecycleCommandResponse {
            header: self.identity.header(command.header.as_ref()),
            status: status(&outcome),
            target_node: name,
            target_instance: instance,
            state: self.state().into(),
        }
    }

    fn transition(&self, transition: Transition, reason: &str) -> Result<State> {
        let owner = &self.identity.owner;
        owner.context.check_open()?;
        let mut now = lock(&self.now);
        let refuse = |why: String| {
            Error::invalid(format!(
                "{} cannot make the transition {transition:?}: {why}",
                owner.name
            ))
        };
        let handler = now
            .handler
            .as_ref()
            .and_then(Weak::upgrade)
            .ok_or_else(|| refuse("its lifecycle is not managed".into()))?;
        let goal = target(now.state, transition)
            .ok_or_else(|| refuse(format!("its state is {:?}", now.state)))?;
        if std::mem::replace(&mut now.is_moving, true) {
            return Err(refuse("another is under way".into()));
        }
        drop(now);

        let outcome = contain(|| lock(&handler)(transition).map_err(|error| error.to_string()))
            .flatten()
            .map_err(|cause| {
                owner
                    .reporter
                    .report(DiagnosticKind::CallbackFailure, "the lifecycle", || {
                        format!("{transition:?}: {cause}")
                    });
                Error::HandlerFailed {
                    service: format!("the transition {transition:?}").into(),
                    cause: cause.into(),
                }
            });
        let mut now = lock(&self.now);
        now.is_moving = false;
        self.enter(
            &mut now,
            if outcome.is_ok() { goal } else { State::Error },
            transition,
            reason,
            &outcome,
        );
        outcome.map(|()| goal)
    }

    fn enter(
        &self,
        now: &mut Now,
        state: State,
        transition: Transition,
        reason: &str,
        outcome: &Result<()>,
    ) {
        let event = LifecycleEvent {
            header: self.identity.header(None),
            node_name: self.identity.owner.name.clone(),
            instance_id: self.identity.owner.instance(),
            previous_state: std::mem::replace(&mut now.state, state).into(),
            current_state: state.into(),
            transition: transition.into(),
            status: status(outcome),
            reason: reason.into(),
        };
        // The state has changed whether or not anybody can be told.
        let _ = self.events.publish(event);
    }
}
