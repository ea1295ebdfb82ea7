//! What every node offers by itself, in the built-in messages.

mod herald;
mod identity;
mod lifecycle;
mod parameters;
mod registry;

use std::fmt::Display;
use std::panic::Location;
use std::sync::Arc;

pub use lifecycle::Lifecycle;
pub use parameters::{Declaration, Parameters, RemoteParameters, Value};
pub use registry::{NodeEvent, NodeState, NodeStatus, Registry};

use self::herald::Herald;
use self::identity::Identity;
use self::lifecycle::Machine;
use super::Node;
use crate::error::Result;
use crate::link::{Codec, Owner, Publisher, Service, Topic, raw};
use crate::msgs::log::v1::{LogLevel, LogRecord};
use crate::msgs::node::v1::NodeKind;

pub struct Services {
    _servers: [Service; 3],
    herald: Herald,
    parameters: Parameters,
    machine: Arc<Machine>,
    log: Publisher<LogRecord>,
    identity: Arc<Identity>,
}

impl Services {
    pub fn start(owner: &Arc<Owner>) -> Result<Self> {
        let (identity, name) = (Identity::new(owner), &owner.name);
        // None of them waits for a subscriber: watching a node must not slow it.
        let topic = |name: String, keep_last| Topic::new(name).keep_last(keep_last);
        let heartbeat = open(owner, topic(format!("/nodes/{name}/heartbeat"), 8))?;
        let info = open(owner, topic(format!("/nodes/{name}/info"), 1).latched())?;
        let diagnostics = open(owner, topic(format!("/diagnostics/{name}"), 256))?;
        let log = open(owner, topic(format!("/logs/{name}"), 1024))?;
        let changes = open(owner, topic(format!("/parameter/{name}/events"), 256))?;
        let transitions = open(owner, topic(format!("/lifecycle/{name}/events"), 64))?;
        raw::Publisher::settle(&[
            heartbeat.raw(),
            info.raw(),
            diagnostics.raw(),
            log.raw(),
            changes.raw(),
            transitions.raw(),
        ]);

        let (parameters, machine) = (
            Parameters::new(&identity, changes)?,
            Machine::new(&identity, transitions),
        );
        let [get, set] = parameters.serve()?;
        Ok(Self {
            _servers: [get, set, machine.serve()?],
            herald: Herald::start(&identity, &machine, heartbeat, info, diagnostics)?,
            parameters,
            machine,
            log,
            identity,
        })
    }
}

fn open<T: Codec>(owner: &Arc<Owner>, topic: Topic) -> Result<Publisher<T>> {
    raw::Publisher::open(owner, &topic, &T::message_type()).map(Publisher::new)
}

impl Node {
    /// Sets what the node's `NodeInfo` says of its kind, `Application` at first, and of its version.
    pub fn describe(&self, kind: NodeKind, version: &str) {
        if !self.0.owner.context.is_inherited() {
            self.0.services.herald.describe(kind, version);
        }
    }

    /// Publishes a record on `/logs/<node>`, with the caller's file and line. It never waits.
    #[track_caller]
    pub fn log(&self, level: LogLevel, message: impl Display) {
        let caller = Location::caller();
        let (message, file) = (message.to_string(), caller.file().into());
        self.log_record(LogRecord {
            level: level.into(),
            message,
            file,
            line: caller.line(),
            ..LogRecord::default()
        });
    }

    /// Like [`log`](Self::log), for a record whose header and node are still to be filled in.
    pub fn log_record(&self, record: LogRecord) {
        let services = &self.0.services;
        let record = LogRecord {
            header: services.identity.header(None),
            node_name: self.name().into(),
            ..record
        };
        if let Err(error) = services.log.publish(record) {
            tracing::debug!("node {} cannot log: {error}", self.name());
        }
    }

    /// The node's own parameters.
    pub fn parameters(&self) -> &Parameters {
        &self.0.services.parameters
    }
}
