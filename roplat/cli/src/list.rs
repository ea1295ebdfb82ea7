//! `roplat list`.

use std::io::Write;

use roplat::comm::raw::Role;
use roplat::ipc::{ChannelInfo, ChannelState, Rendezvous};
use roplat::schema::Schema;

use crate::{Result, channel, json, terminal};

/// List the channels, with their types, ends and backlogs
#[derive(clap::Args)]
pub(crate) struct List {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

impl List {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        let rendezvous = Rendezvous::default();
        let channels = rendezvous.list()?;
        if self.json {
            json::line(
                out,
                &channels.iter().map(channel::to_json).collect::<Vec<_>>(),
            )?;
        } else if channels.is_empty() {
            terminal::note(format_args!(
                "no channels in {}",
                rendezvous.directory()?.display()
            ));
        } else {
            let heading =
                ["CHANNEL", "KIND", "TYPE", "BACKLOG", "WRITER", "READERS"].map(String::from);
            terminal::table(
                out,
                &[heading]
                    .into_iter()
                    .chain(channels.iter().map(row))
                    .collect::<Vec<_>>(),
            )?;
            out.flush()?;
            channels
                .iter()
                .filter_map(channel::problem)
                .for_each(terminal::note);
        }
        Ok(())
    }
}

fn row(channel: &ChannelInfo) -> [String; 6] {
    let ends = |writes: bool| {
        let ends = channel
            .ends
            .iter()
            .filter(|end| end.role.writes() == writes);
        let named = ends.map(|end| {
            channel::process(end)
                + if end.role == Role::Observer {
                    " (observer)"
                } else {
                    ""
                }
        });
        named.reduce(|list, next| format!("{list}, {next}"))
    };
    let kind = match channel.state {
        ChannelState::Live => channel.kind.map(|kind| kind.to_string()),
        _ => Some(format!("({})", channel::state(channel))),
    };
    let cells = [
        Some(channel.name.clone()),
        kind,
        channel.schema.as_ref().map(Schema::name),
        channel::backlog(channel),
        ends(true),
        ends(false),
    ];
    cells.map(|cell| cell.unwrap_or_else(|| "-".into()))
}
