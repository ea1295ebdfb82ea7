//! `roplat info`.

use std::io::Write;

use roplat::ipc::{ChannelInfo, ChannelState, Rendezvous};

use crate::format::{self, Format};
use crate::robot::{Choice, Robot};
use crate::topic::{self, Side, Topic};
use crate::{Result, channel, json, names, terminal};

/// Show one channel, topic or service in full, with the fields of its messages
#[derive(clap::Args)]
pub(crate) struct Info {
    /// A channel's name or URI, a /topic or a /service
    #[arg(add = names::all())]
    name: String,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    choice: Choice,
}

impl Info {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        if names::is_topic(&self.name) {
            return self.of_link(&*self.choice.finder().require(&self.name)?, out);
        }
        let rendezvous = Rendezvous::default();
        let found = rendezvous.info(&self.name);
        let Some(channel) = found.map_err(|error| names::with_suggestion(&self.name, &error))?
        else {
            let directory = rendezvous.directory()?;
            return Err(format!(
                "there is no channel '{}' in {}{}",
                self.name,
                directory.display(),
                names::local_suggestion(&self.name)
            )
            .into());
        };
        if self.json {
            return Ok(json::line(out, &channel::to_json(&channel))?);
        }
        terminal::table(out, &facts(&channel))?;
        if let Some(schema) = &channel.schema {
            Format::of_layout(schema).outline(out)?;
        }
        Ok(())
    }

    fn of_link(&self, robot: &dyn Robot, out: &mut impl Write) -> Result {
        let (name, mut sides) = (self.name.clone(), robot.sides(&self.name)?);
        let is_it = |side: &&Side| side.name == name;
        let Some(is_service) = sides.iter().find(is_it).map(|it| it.role.is_of_service()) else {
            let (place, suggestion) = (robot.place(), names::suggestion_in(robot, &name));
            return Err(format!("{place} has no topic or service '{name}'{suggestion}").into());
        };
        sides.retain(|side| side.role.is_of_service() == is_service);
        let topic = Topic { name, sides };
        if self.json {
            let (mut object, first) = (topic.to_json(), topic.types().first());
            object["layout"] = first
                .and_then(format::layout)
                .map(|it| it.to_string())
                .into();
            return Ok(json::line(out, &object)?);
        }
        let mut rows = vec![
            [topic.kind().into(), topic.name.clone()],
            ["of".into(), robot.place().to_string()],
            ["type".into(), terminal::or_dash(topic.type_name())],
        ];
        rows.extend(
            topic
                .sides
                .iter()
                .map(|side| [side.role.name().into(), describe(side, &topic)]),
        );
        terminal::table(out, &rows)?;
        Ok((topic.types().iter()).try_for_each(|message| Format::of(message).outline(out))?)
    }
}

/// `lidar, 120 sent, keep_last 1`, and how else the end differs from its topic.
fn describe(side: &Side, topic: &Topic) -> String {
    let has_other_type = !side.types.is_empty() && side.types != topic.types();
    let facts = [
        Some(side.node.clone()),
        (side.name != topic.name).then(|| format!("through {}", side.name)),
        topic::type_name(&side.types)
            .filter(|_| has_other_type)
            .map(|name| format!("as {name}")),
        (side.role == topic::Role::Publisher).then(|| format!("{} sent", side.sent)),
    ];
    Vec::from_iter(facts.into_iter().flatten().chain(side.terms())).join(", ")
}

fn facts(channel: &ChannelInfo) -> Vec<[String; 2]> {
    let is_live = matches!(channel.state, ChannelState::Live);
    let known = [
        ("channel", Some(channel.name.clone())),
        ("state", Some(channel::state(channel).into())),
        ("problem", channel::problem(channel)),
        ("kind", channel.kind.map(|kind| kind.to_string())),
        ("uri", channel::uri(channel)),
        ("file", Some(channel.path.display().to_string())),
        ("memory", Some(terminal::bytes(channel.memory as f64))),
        ("sent", is_live.then(|| channel.sent.to_string())),
        ("backlog", channel::backlog(channel)),
    ];
    let known = known
        .into_iter()
        .filter_map(|(name, value)| Some([name.into(), value?]));
    known
        .chain(
            channel
                .ends
                .iter()
                .map(|end| [end.role.to_string(), channel::process(end)]),
        )
        .collect()
}
