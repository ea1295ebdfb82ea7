//! `roplat graph`.

use std::collections::BTreeMap;
use std::io::Write;

use roplat::comm::Kind;
use roplat::comm::raw::Role;
use roplat::ipc::Rendezvous;
use roplat::system::mermaid_text;

use crate::names::{SYSTEMS, Selection};
use crate::{Result, channel};

/// Print who writes and who reads each channel, as a Mermaid flowchart
#[derive(clap::Args)]
pub(crate) struct Graph {
    #[command(flatten)]
    selection: Selection,
    /// Also show observers, and the statistics of systems
    #[arg(long, short)]
    all: bool,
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
        Ok(())
    }
}
