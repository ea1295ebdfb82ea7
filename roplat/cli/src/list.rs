//! `roplat list`.

use std::io::Write;

use roplat::comm::raw::Role;
use roplat::ipc::{ChannelInfo, ChannelState, Rendezvous};
use roplat::schema::Schema;

use crate::robot::Choice;
use crate::topic::{Role as TopicRole, Topic};
use crate::{Result, channel, json, terminal};

/// List the channels, topics and services, with their types and ends
#[derive(clap::Args)]
pub(crate) struct List {
    /// Also the topics and services that every node has
    #[arg(long, short)]
    all: bool,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    choice: Choice,
}

impl List {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        let rendezvous = Rendezvous::default();
        let (channels, robot) = (rendezvous.list()?, self.choice.finder().if_any()?);
        let mut topics = robot.as_ref().map_or(Ok(Vec::new()), |it| it.survey())?;
        topics.retain(|topic| self.all || !topic.is_built_in());
        if self.json {
            let all =
                (channels.iter().map(channel::to_json)).chain(topics.iter().map(Topic::to_json));
            return Ok(json::line(out, &Vec::from_iter(all))?);
        }
        if !channels.is_empty() {
            let heading = ["CHANNEL", "KIND", "TYPE", "BACKLOG", "WRITER", "READERS"];
            let mut rows = vec![heading.map(String::from)];
            rows.extend(channels.iter().map(row));
            terminal::table(out, &rows)?;
        }
        if !topics.is_empty() {
            let mut rows =
                vec![["NAME", "KIND", "TYPE", "OFFERED BY", "USED BY"].map(String::from)];
            rows.extend(topics.iter().map(topic_row));
            write!(out, "{}", if channels.is_empty() { "" } else { "\n" })?;
            terminal::table(out, &rows)?;
        }
        out.flush()?;
        (channels.iter().filter_map(channel::problem)).for_each(terminal::note);
        if channels.is_empty() && topics.is_empty() {
            let topics = robot.map_or_else(String::new, |it| {
                format!(", and no topics of {}", it.place())
            });
            let directory = rendezvous.directory()?;
            terminal::note(format_args!(
                "no channels in {}{topics}",
                directory.display()
            ));
        }
        Ok(())
    }
}

fn topic_row(topic: &Topic) -> [String; 5] {
    let nodes = |offers: bool| {
        let sides = topic.sides.iter().filter(|it| it.role.offers() == offers);
        let named = sides.map(|side| match side.role {
            TopicRole::Observer => format!("{} (observer)", side.node),
            _ => side.node.clone(),
        });
        named.reduce(|list, next| format!("{list}, {next}"))
    };
    let (name, kind) = (Some(topic.name.clone()), Some(topic.kind().into()));
    [name, kind, topic.type_name(), nodes(true), nodes(false)].map(terminal::or_dash)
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
    cells.map(terminal::or_dash)
}
