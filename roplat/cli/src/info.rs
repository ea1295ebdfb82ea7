//! `roplat info`.

use std::io::Write;

use roplat::ipc::{ChannelInfo, ChannelState, Rendezvous};
use roplat::schema::{Field, Kind, Layout, Schema};

use crate::{Result, channel, json, names, terminal};

/// Show one channel in full, with the layout of its messages
#[derive(clap::Args)]
pub(crate) struct Info {
    /// The channel's name or URI
    #[arg(add = names::channels())]
    channel: String,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

impl Info {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        let rendezvous = Rendezvous::default();
        let found = rendezvous.info(&self.channel);
        let Some(channel) = found.map_err(|error| names::with_suggestion(&self.channel, &error))?
        else {
            let directory = rendezvous.directory()?;
            return Err(format!(
                "there is no channel '{}' in {}{}",
                self.channel,
                directory.display(),
                names::channel_suggestion(&self.channel)
            )
            .into());
        };
        if self.json {
            return Ok(json::line(out, &channel::to_json(&channel))?);
        }
        terminal::table(out, &facts(&channel))?;
        if let Some(schema) = &channel.schema {
            writeln!(out)?;
            terminal::table(out, &outline(schema))?;
        }
        Ok(())
    }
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

/// A row for each part of a payload. Within an array, the offsets are those of its first element.
fn outline(schema: &Schema) -> Vec<[String; 3]> {
    let mut rows = vec![["OFFSET", "SIZE", "FIELD"].map(String::from)];
    let parts = [
        ("", schema.layout(), 0),
        ("header: ", schema.header(), 0),
        ("data: any number of ", schema.element(), schema.head_size()),
    ];
    for (label, layout, offset) in parts {
        layout.inspect(|layout| add_value(&mut rows, "", label, layout, offset));
    }
    rows
}

fn add_value(
    rows: &mut Vec<[String; 3]>,
    indent: &str,
    label: &str,
    layout: &Layout,
    offset: usize,
) {
    let version = if layout.version() == 1 {
        String::new()
    } else {
        format!(" (version {})", layout.version())
    };
    rows.push([
        offset.to_string(),
        layout.size().to_string(),
        format!("{indent}{label}{}{version}", layout.name()),
    ]);
    add_parts(rows, &format!("{indent}  "), layout, offset);
}

fn add_parts(rows: &mut Vec<[String; 3]>, indent: &str, layout: &Layout, offset: usize) {
    let add_fields = |rows: &mut Vec<_>, indent: &str, fields: &[Field]| {
        for field in fields {
            add_value(
                rows,
                indent,
                &format!("{}: ", field.name()),
                field.layout(),
                offset + field.offset(),
            );
        }
    };
    match layout.kind() {
        Kind::Primitive(_) | Kind::Str { .. } => {}
        Kind::Array { element, .. } | Kind::Vec { element, .. } => {
            add_parts(rows, indent, element, offset + layout.data_offset())
        }
        Kind::Struct { fields, .. } => add_fields(rows, indent, fields),
        Kind::Enum { variants, .. } => {
            for variant in variants {
                rows.push([
                    String::new(),
                    String::new(),
                    format!("{indent}{} = {}", variant.name(), variant.tag()),
                ]);
                add_fields(rows, &format!("{indent}  "), variant.fields());
            }
        }
    }
}
