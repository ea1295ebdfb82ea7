//! The thread that publishes a node's heartbeats, its description and its diagnostics.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, process};

use super::identity::{Identity, unix_nanos};
use super::lifecycle::Machine;
use crate::error::Result;
use crate::link::{
    Close, Connection, Diagnostic, DiagnosticKind, Endpoint, Level, Listener, Mailbox, Publisher,
    Role, Statistics, Task,
};
use crate::msgs::common::v1::{Durability, KeyValue, Metric, QosProfile, Reliability};
use crate::msgs::diagnostics::v1::{DiagnosticArray, DiagnosticStatus};
use crate::msgs::node::v1::{
    EndpointDirection, NodeHeartbeat, NodeInfo, NodeKind, ServiceEndpoint, TopicEndpoint,
};
use crate::transport::Deadline;
use crate::warnings::log;

const HEARTBEAT: Duration = Duration::from_secs(1);
/// A built-in diagnostic affects the node's health for this long.
const AFTERMATH: Duration = Duration::from_secs(5);
/// Endpoints that are made within this time are announced together.
const GATHER: Duration = Duration::from_millis(20);

enum Notice {
    Found(Diagnostic),
    EndpointsChanged,
    Described(NodeKind, String),
    Stop,
}

/// Stops the thread after the notices that it has.
struct Stop(Arc<Mailbox<Notice>>);

impl Close for Stop {
    fn close(&self) {
        self.0.send(Notice::Stop);
    }
}

pub struct Herald {
    _listeners: (Listener<Diagnostic>, Listener<()>),
    mailbox: Arc<Mailbox<Notice>>,
    _task: Task,
}

struct Voice {
    identity: Arc<Identity>,
    machine: Arc<Machine>,
    heartbeat: Publisher<NodeHeartbeat>,
    info: Publisher<NodeInfo>,
    diagnostics: Publisher<DiagnosticArray>,
    description: NodeInfo,
    started: Instant,
}

impl Herald {
    pub fn start(
        identity: &Arc<Identity>,
        machine: &Arc<Machine>,
        heartbeat: Publisher<NodeHeartbeat>,
        info: Publisher<NodeInfo>,
        diagnostics: Publisher<DiagnosticArray>,
    ) -> Result<Self> {
        let (owner, mailbox) = (&identity.owner, Mailbox::new());
        let (found, changed, read) = (
            Arc::clone(&mailbox),
            Arc::clone(&mailbox),
            Arc::clone(&mailbox),
        );
        let _listeners = (
            owner
                .reporter
                .listeners
                .add(move |diagnostic| found.send(Notice::Found(diagnostic.clone()))),
            owner
                .changes
                .add(move |()| changed.send(Notice::EndpointsChanged)),
        );
        let program = env::args_os().next().map(PathBuf::from).unwrap_or_default();
        let description = NodeInfo {
            node_name: owner.name.clone(),
            namespace_name: owner.context.namespace.clone(),
            instance_id: owner.instance(),
            process_name: program
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            process_id: process::id(),
            kind: NodeKind::Application.into(),
            start_time_unix_ns: unix_nanos(),
            ..NodeInfo::default()
        };
        let (identity, machine) = (Arc::clone(identity), Arc::clone(machine));
        let voice = Voice {
            identity,
            machine,
            heartbeat,
            info,
            diagnostics,
            description,
            started: Instant::now(),
        };
        let stop = Arc::new(Stop(Arc::clone(&mailbox)));
        owner.context.close_with(&stop)?;
        Ok(Self {
            _listeners,
            mailbox,
            _task: Task::spawn("roplat-node", stop, move || voice.run(&read))?,
        })
    }

    pub fn describe(&self, kind: NodeKind, version: &str) {
        self.mailbox.send(Notice::Described(kind, version.into()));
    }
}

impl Voice {
    fn run(mut self, mailbox: &Mailbox<Notice>) {
        let (mut beat, mut describe) = (
            Deadline::after(Duration::ZERO),
            Deadline::after(Duration::ZERO),
        );
        loop {
            if describe.has_passed() {
                describe = Deadline::NEVER;
                self.check(self.info.publish(self.node_info()));
            }
            if beat.has_passed() {
                beat = beat.next_beat(HEARTBEAT);
                self.identity.owner.checks.tell(&());
                self.check(self.heartbeat.publish(self.node_heartbeat()));
            }
            match mailbox.receive(beat.min(describe)) {
                Ok(None) => {}
                Ok(Some(Notice::Found(diagnostic))) => {
                    self.check(self.diagnostics.publish(self.array(diagnostic)))
                }
                Ok(Some(Notice::EndpointsChanged)) => {
                    describe = describe.min(Deadline::after(GATHER))
                }
                Ok(Some(Notice::Described(kind, version))) => {
                    (self.description.kind, self.description.version) = (kind.into(), version);
                    describe = Deadline::after(Duration::ZERO);
                }
                Ok(Some(Notice::Stop)) | Err(_) => return,
            }
        }
    }

    /// A diagnostic of this failure would only fail in turn.
    fn check<T>(&self, published: Result<T>) {
        if let Err(error) = published
            && self.identity.owner.context.check_open().is_ok()
        {
            log!(
                warn,
                "node {} cannot tell of itself: {error}",
                self.description.node_name
            );
        }
    }

    fn node_heartbeat(&self) -> NodeHeartbeat {
        let owner = &self.identity.owner;
        let all = owner.reporter.latest();
        let stands = |diagnostic: &&Diagnostic| match diagnostic.kind {
            DiagnosticKind::Custom => true,
            DiagnosticKind::ConnectionLost => {
                owner.context.network.connection() != Connection::Connected
            }
            DiagnosticKind::NodeOffline => false,
            _ => diagnostic.time.elapsed() < AFTERMATH,
        };
        let worst = all
            .iter()
            .filter(stands)
            .max_by_key(|diagnostic| diagnostic.level)
            .filter(|worst| worst.level != Level::Ok);
        let errors = all
            .iter()
            .filter(|diagnostic| diagnostic.level == Level::Error)
            .map(|diagnostic| diagnostic.count);
        NodeHeartbeat {
            header: self.identity.header(None),
            node_name: owner.name.clone(),
            instance_id: owner.instance(),
            lifecycle_state: self.machine.state().into(),
            health: worst.map_or(Level::Ok, |worst| worst.level) as i32,
            uptime_ms: self.started.elapsed().as_millis() as u64,
            error_count: errors.sum::<u64>().try_into().unwrap_or(u32::MAX),
            status_message: worst.map(Diagnostic::to_string).unwrap_or_default(),
            metrics: owner.accounts().into_iter().flat_map(losses).collect(),
        }
    }

    fn node_info(&self) -> NodeInfo {
        let mut info = NodeInfo {
            header: self.identity.header(None),
            ..self.description.clone()
        };
        for endpoint in self.identity.owner.endpoints() {
            let (qos, name, labels) = (Some(qos(&endpoint)), endpoint.name, Vec::new());
            let direction = match endpoint.role {
                Role::Publisher => EndpointDirection::Publisher,
                Role::Subscriber => EndpointDirection::Subscriber,
                Role::Server => EndpointDirection::ServiceServer,
                _ => EndpointDirection::ServiceClient,
            } as i32;
            match &endpoint.types[..] {
                [request, response] => {
                    let (request_type, response_type) =
                        (request.name.to_string(), response.name.to_string());
                    info.services.push(ServiceEndpoint {
                        name,
                        request_type,
                        response_type,
                        direction,
                        qos,
                        labels,
                    });
                }
                types => {
                    let r#type = types.iter().map(|message| &*message.name).collect();
                    info.topics.push(TopicEndpoint {
                        name,
                        r#type,
                        direction,
                        qos,
                        labels,
                    });
                }
            }
        }
        info
    }

    fn array(
        &self,
        Diagnostic {
            kind,
            level,
            subject,
            message,
            count,
            ..
        }: Diagnostic,
    ) -> DiagnosticArray {
        let header = self.identity.header(None);
        let values = [
            ("kind", kind.to_string()),
            ("subject", subject.clone()),
            ("count", count.to_string()),
        ];
        let status = DiagnosticStatus {
            header: header.clone(),
            name: if kind == DiagnosticKind::Custom {
                subject
            } else {
                format!("{kind}: {subject}")
            },
            node_name: self.description.node_name.clone(),
            level: level as i32,
            message,
            values: values
                .map(|(key, value)| KeyValue {
                    key: key.into(),
                    value,
                })
                .into(),
            ..DiagnosticStatus::default()
        };
        DiagnosticArray {
            header,
            status: vec![status],
        }
    }
}

/// What a subscriber did not receive, if anything.
fn losses((topic, counts): (String, Statistics)) -> impl Iterator<Item = Metric> {
    let all = [
        ("lost", counts.lost),
        ("expired", counts.expired),
        ("invalid", counts.invalid),
    ];
    (all.into_iter().filter(|&(_, count)| count > 0)).map(move |(name, count)| Metric {
        name: name.into(),
        value: count as f64,
        unit: "messages".into(),
        labels: vec![KeyValue {
            key: "topic".into(),
            value: topic.clone(),
        }],
    })
}

fn qos(endpoint: &Endpoint) -> QosProfile {
    let millis = |time: Option<Duration>| {
        time.map_or(0, |time| time.as_millis().clamp(1, u32::MAX.into()) as u32)
    };
    QosProfile {
        queue_size: endpoint.keep_last.unwrap_or(0),
        reliability: endpoint
            .keep_last
            .map_or(Reliability::Reliable, |_| Reliability::BestEffort)
            .into(),
        durability: if endpoint.latched {
            Durability::TransientLocal
        } else {
            Durability::Volatile
        }
        .into(),
        deadline_ms: millis(endpoint.deadline),
        lifespan_ms: millis(endpoint.lifespan),
    }
}
