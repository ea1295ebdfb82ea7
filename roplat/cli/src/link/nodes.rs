//! `roplat nodes`.

use std::io::Write;
use std::time::{Duration, Instant};

use crate::robot::{Choice, Node, Robot};
use crate::stop::GLANCE;
use crate::topic::Role;
use crate::watcher::seconds;
use crate::{Result, json, terminal};

/// List the nodes, with their processes and health
#[derive(clap::Args)]
pub(crate) struct Nodes {
    /// The longest wait for each node's heartbeat, which comes once a second
    #[arg(long, short, value_name = "SECONDS", value_parser = seconds, default_value = "3")]
    timeout: Duration,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    choice: Choice,
}

impl Nodes {
    pub(super) fn run(self, out: &mut impl Write) -> Result {
        let session = super::session_for_nodes(&self.choice, "")?;
        let (mut health, deadline) = (session.monitor()?, Instant::now() + self.timeout);
        // The tokens of other hosts may still be on their way.
        let mut expected = session.sides("/nodes/*/heartbeat")?;
        expected.retain(|side| side.role == Role::Publisher && !side.is_tool);
        let has_spoken = |node: &Node| node.health.is_some() && node.process.is_some();
        let mut nodes = health().nodes;
        while (nodes.len() < expected.len() || !nodes.iter().all(has_spoken))
            && Instant::now() < deadline
        {
            std::thread::sleep(GLANCE);
            nodes = health().nodes;
        }
        for node in &mut nodes {
            node.health.get_or_insert_with(|| "silent".into());
        }

        if self.json {
            return Ok(json::line(out, &nodes)?);
        } else if nodes.is_empty() {
            terminal::note(format_args!("no nodes in {}", session.place()));
            return Ok(());
        }
        let mut rows =
            vec![["NODE", "PROCESS", "STATE", "HEALTH", "UPTIME", "STATUS"].map(String::from)];
        rows.extend(nodes.into_iter().map(|node| {
            let [name, process, state, health, uptime] = node.cells();
            [
                name,
                process,
                state,
                health,
                uptime,
                node.status.unwrap_or_default(),
            ]
        }));
        Ok(terminal::table(out, &rows)?)
    }
}
