//! The command on Link.

mod inspecting;
mod nodes;
mod recording;
mod remote;
mod watching;

use std::process::Command;
use std::time::Duration;

use roplat::RuntimeOptions;
use roplat::link::{Context, Endpoint, Options, Role};
use roplat::msgs::common::v1::{KeyValue, Metric};
use roplat::node::Node;

use crate::lab::{Lab, Run, eventually};

impl Lab {
    fn options(&self, robot_id: &str, namespace: &str) -> RuntimeOptions {
        let link = Options {
            runtime_dir: Some(self.0.path().into()),
            ..Options::default()
        };
        RuntimeOptions {
            robot_id: robot_id.into(),
            namespace_name: namespace.into(),
            link,
        }
    }

    fn node_of(&self, robot_id: &str, namespace: &str, name: &str) -> Node {
        let context = Context::new(self.options(robot_id, namespace)).unwrap();
        context.create_node(name).unwrap()
    }

    /// A node of the robot `r1`.
    fn node(&self, name: &str) -> Node {
        self.node_of("r1", "", name)
    }

    /// Runs `public.py`, which knows nothing of Roplat.
    fn public(&self, line: &str) -> Run {
        let python = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.venv/bin/python");
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/link/public.py");
        self.spawn(
            Command::new(python)
                .args(["-u", script])
                .args(line.split(' ')),
        )
    }
}

/// Returns once a run of the command has subscribed to `topic`.
fn await_probe(node: &Node, topic: &str, run: &Run) {
    let name = format!("roplat-{}", run.child.id());
    let is_it = |it: &Endpoint| it.role == Role::Subscriber && it.node == name;
    let endpoints = || node.context().endpoints(topic, Duration::from_secs(1));
    eventually(|| endpoints().unwrap().iter().any(is_it));
}

/// Calls `send` until the run ends, and gives its output.
#[track_caller]
fn feed(mut run: Run, mut send: impl FnMut()) -> String {
    eventually(|| {
        send();
        run.child.try_wait().unwrap().is_some()
    });
    let (status, out, notes) = run.finish();
    assert_eq!(status, 0, "{notes}");
    out
}

fn metric() -> Metric {
    Metric {
        name: "volts\u{1b}".into(),
        value: 11.5,
        unit: String::new(),
        labels: vec![KeyValue {
            key: "cell".into(),
            value: "2".into(),
        }],
    }
}

const METRIC_JSON: &str =
    r#"{"name":"volts\u001b","value":11.5,"unit":"","labels":[{"key":"cell","value":"2"}]}"#;
