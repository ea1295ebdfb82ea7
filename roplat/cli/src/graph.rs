//! `roplat graph`.

use std::collections::BTreeMap;
use std::io::Write;

use roplat::comm::Kind;
use roplat::comm::raw::Role;
use roplat::ipc::Rendezvous;
use roplat::system::mermaid_text;

use crate::names::{SYSTEMS, Selection};
use crate::robot::Choice;
use crate::topic::{self, Topic};
use crate::{Result, channel};

/// Print who writes and who reads each channel and topic, as a Mermaid flowchart
#[derive(clap::Args)]
pub(crate) struct Graph {
    #[command(flatten)]
    selection: Selection,
    /// Also show observers, the statistics of systems, and the topics and services that every node has
    #[arg(long, short)]
    all: bool,
    #[command(flatten)]
    choice: Choice,
}

impl Graph {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        let mut channels = Rendezvous::default().list()?;
        for channel in &mut channels {
            channel
                .ends
                .retain(|end| self.all || end.role != Role::Observer);
        }
        channels.retain(|it| {
            self.selection.has(&it.name)
                && !it.ends.is_empty()
                && (self.all || !it.name.starts_with(SYSTEMS))
        });

        let topics = self.topics()?;

        writeln!(out, "flowchart LR")?;
        let mut processes = BTreeMap::new();
        for (index, channel) in channels.iter().enumerate() {
            let mut label = mermaid_text(&channel.name);
            if let Some(schema) = &channel.schema {
                label += &format!("<br>{}", mermaid_text(&schema.name()));
            }
            match channel.kind {
                Some(Kind::Ring) => writeln!(out, "    c{index}[[\"{label}\"]]")?,
                _ => writeln!(out, "    c{index}([\"{label}\"])")?,
            }
            for end in &channel.ends {
                let (name, new) = (channel::process(end), processes.len());
                let process = *processes.entry(name.clone()).or_insert(new);
                if process == new {
                    writeln!(out, "    p{process}[\"{}\"]", mermaid_text(&name))?;
                }
                match end.role {
                    Role::Producer | Role::Publisher => {
                        writeln!(out, "    p{process} --> c{index}")?
                    }
                    Role::Observer => writeln!(out, "    c{index} -.-> p{process}")?,
                    _ => writeln!(out, "    c{index} --> p{process}")?,
                }
            }
        }
        draw_topics(&topics, out)
    }

    fn topics(&self) -> Result<Vec<Topic>> {
        let robot = self
            .selection
            .may_have_topics()
            .then(|| self.choice.finder().if_any());
        let robot = robot.transpose()?.flatten();
        let mut topics = robot.map_or(Ok(Vec::new()), |robot| robot.survey())?;
        topics.retain_mut(|topic| {
            (topic.sides).retain(|side| self.all || side.role != topic::Role::Observer);
            self.selection.has(&topic.name)
                && !topic.sides.is_empty()
                && (self.all || !topic.is_built_in())
        });
        Ok(topics)
    }
}

fn draw_topics(topics: &[Topic], out: &mut impl Write) -> Result {
    use topic::Role::*;
    let mut nodes = BTreeMap::new();
    for (index, topic) in topics.iter().enumerate() {
        let lines = [Some(topic.name.clone()), topic.type_name()]
            .into_iter()
            .flatten();
        let label = Vec::from_iter(lines.map(|line| mermaid_text(&line))).join("<br>");
        match topic.is_service() {
            true => writeln!(out, "    t{index}{{{{\"{label}\"}}}}")?,
            false => writeln!(out, "    t{index}>\"{label}\"]")?,
        }
        for side in &topic.sides {
            let new = nodes.len();
            let node = *nodes.entry(&side.node).or_insert(new);
            if node == new {
                writeln!(out, "    n{node}(\"{}\")", mermaid_text(&side.node))?;
            }
            match side.role {
                Publisher | Client => writeln!(out, "    n{node} --> t{index}")?,
                Subscriber | Server => writeln!(out, "    t{index} --> n{node}")?,
                Observer => writeln!(out, "    t{index} -.-> n{node}")?,
            }
        }
    }
    Ok(())
}
