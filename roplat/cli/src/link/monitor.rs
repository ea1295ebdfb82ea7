//! What the nodes say of themselves, for `top` and `nodes`.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::{Duration, Instant};

use roplat::link::{Codec, raw};
use roplat::msgs::common::v1::HealthState;
use roplat::msgs::diagnostics::v1::{DiagnosticArray, DiagnosticLevel};
use roplat::node::{NodeState, NodeStatus, Probe, Registry};

use crate::Result;
use crate::doctor::{Finding, Level};
use crate::robot::{Health, Node};

/// How long a diagnostic is shown after its last report.
const SHOWN: Duration = Duration::from_secs(30);

pub(super) struct Monitor {
    registry: Registry,
    reports: raw::Subscriber,
    /// The latest report of each node and name.
    recent: BTreeMap<(String, String), (Level, String, Instant)>,
}

impl Monitor {
    pub(super) fn start(probe: &Probe) -> Result<Self> {
        Ok(Self {
            reports: probe.observe("/diagnostics/*")?,
            registry: probe.registry()?,
            recent: BTreeMap::new(),
        })
    }

    pub(super) fn health(&mut self) -> Health {
        let parse = |bytes: &[u8], _: &_| DiagnosticArray::parse(bytes);
        for _ in 0..self.reports.backlog() {
            let array = self.reports.try_recv(parse).ok().flatten();
            for status in array.into_iter().flat_map(|array| array.status) {
                let level = match status.level() {
                    DiagnosticLevel::Ok => Level::Ok,
                    DiagnosticLevel::Error => Level::Problem,
                    _ => Level::Warning,
                };
                let report = (level, status.message, Instant::now());
                self.recent.insert((status.node_name, status.name), report);
            }
        }
        (self.recent).retain(|_, (level, _, time)| *level != Level::Ok && time.elapsed() < SHOWN);

        let nodes = self.registry.nodes();
        let reported = (self.recent.iter()).map(|((node, name), (level, text, _))| {
            level.finding("node", format!("{node}: {name}: {text}"))
        });
        // What was reported before this began is known only from the heartbeats.
        let silent =
            (nodes.iter()).filter(|it| self.recent.keys().all(|(node, _)| *node != it.name));
        let diagnostics = reported.chain(silent.filter_map(standing)).collect();
        let nodes = nodes.iter().map(describe).collect();
        Health { nodes, diagnostics }
    }
}

fn standing(node: &NodeStatus) -> Option<Finding> {
    let status = node.heartbeat.as_ref().map_or("", |it| &it.status_message);
    let (level, text) = match node.health() {
        HealthState::Stale => (Level::Problem, "it sends no heartbeats"),
        HealthState::Error => (Level::Problem, status),
        HealthState::Warning => (Level::Warning, status),
        _ => return None,
    };
    Some(level.finding("node", format!("{}: {text}", node.name)))
}

fn describe(node: &NodeStatus) -> Node {
    let (info, beat) = (node.info.as_ref(), node.heartbeat.as_ref());
    let mut lost = BTreeMap::new();
    for metric in beat.into_iter().flat_map(|beat| &beat.metrics) {
        let topic = metric.labels.iter().find(|label| label.key == "topic");
        if let Some(topic) =
            topic.filter(|_| ["lost", "expired", "invalid"].contains(&&*metric.name))
        {
            let count: &mut u64 = lost.entry(topic.value.clone()).or_default();
            *count = count.saturating_add(metric.value as u64);
        }
    }
    Node {
        name: node.name.clone(),
        instance: node.instance_id.clone(),
        process: info.map(|info| info.process_name.clone()),
        pid: info.map(|info| info.process_id),
        state: beat.map(|beat| word(beat.lifecycle_state())),
        health: match node.state {
            NodeState::Hung => Some("hung".into()),
            _ => beat.map(|beat| word(beat.health())),
        },
        status: beat.map(|beat| beat.status_message.clone()),
        uptime: beat.map(|beat| beat.uptime_ms as f64 / 1e3),
        errors: beat.map(|beat| beat.error_count),
        lost,
    }
}

/// The value of a built-in enum, in small letters.
pub(super) fn word(value: impl Debug) -> String {
    format!("{value:?}").to_lowercase()
}
