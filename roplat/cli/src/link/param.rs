//! `roplat param`.

use std::io::Write;
use std::time::Duration;

use roplat::link::MessageType;
use roplat::msgs::parameter::v1::{Parameter, ParameterDescriptor, ParameterType};
use roplat::node::{Probe, Value};
use serde_json::json;

use super::monitor::word;
use crate::format::Format;
use crate::robot::{Choice, Robot};
use crate::watcher::seconds;
use crate::{Result, json, names, terminal};

/// Show the parameters of nodes, or set those of one
#[derive(clap::Args)]
pub(crate) struct Param {
    /// The node [default: all]
    #[arg(add = names::nodes())]
    node: Option<String>,
    /// The parameters to show; those with a value are set first, all or none [default: all]
    #[arg(value_name = "NAME[=VALUE]")]
    parameters: Vec<String>,
    /// The longest wait for each answer
    #[arg(long, short, value_name = "SECONDS", value_parser = seconds, default_value = "10")]
    timeout: Duration,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    choice: Choice,
}

/// A parameter of a node.
struct Entry {
    node: String,
    definition: ParameterDescriptor,
    value: Option<Value>,
}

impl Param {
    pub(super) fn run(self, out: &mut impl Write) -> Result {
        let session = super::session_for_nodes(&self.choice, "")?;
        let mut nodes = super::node_names(&session)?;
        if let Some(node) = &self.node {
            if !nodes.contains(node) {
                let (place, suggestion) = (session.place(), names::suggestion(node, &nodes));
                return Err(format!("{place} has no node '{node}'{suggestion}").into());
            }
            nodes = vec![node.clone()];
        }
        let (mut entries, mut failure) = (Vec::new(), Ok(()));
        for node in nodes {
            match self.of_node(&session.probe, &node) {
                Ok(found) => entries.extend(found),
                // One node that hangs does not hide the others.
                Err(error) if self.node.is_none() => {
                    terminal::note(error);
                    failure = Err("not every node has answered".into());
                }
                Err(error) => return Err(error),
            }
        }

        if self.json {
            json::line(out, &Vec::from_iter(entries.iter().map(Entry::to_json)))?;
        } else if entries.is_empty() {
            terminal::note("no parameters have been declared");
        } else {
            let mut rows = vec![["NODE", "NAME", "TYPE", "VALUE", "NOTES"].map(String::from)];
            rows.extend(entries.iter().map(Entry::row));
            terminal::table(out, &rows)?;
        }
        failure
    }

    fn of_node(&self, probe: &Probe, node: &str) -> Result<Vec<Entry>> {
        let remote = probe.parameters_of(node)?;
        let describe = |names: &[&str]| -> Result<Vec<Entry>> {
            let entry = |parameter: Parameter| Entry {
                node: node.into(),
                definition: parameter.definition.unwrap_or_default(),
                value: parameter.value.as_ref().and_then(Value::from_message),
            };
            Ok(remote
                .describe(names, self.timeout)?
                .into_iter()
                .map(entry)
                .collect())
        };
        let all = describe(&[])?;
        if self.parameters.is_empty() {
            return Ok(all);
        }
        let (mut named, mut changes) = (Vec::new(), Vec::new());
        for argument in &self.parameters {
            let (name, text) = argument
                .split_once('=')
                .map_or((&**argument, None), |(name, text)| (name, Some(text)));
            let entry = all
                .iter()
                .find(|it| it.definition.name == name)
                .ok_or_else(|| {
                    let suggestion =
                        names::suggestion(name, all.iter().map(|it| &it.definition.name));
                    format!("node {node} has no parameter '{name}'{suggestion}")
                })?;
            named.push(name);
            if let Some(text) = text {
                let kind = entry.definition.r#type();
                let value = parse(kind, text).ok_or_else(|| {
                    format!(
                        "'{name}' has the type {}, and cannot be '{text}'",
                        word(kind)
                    )
                })?;
                changes.push((name, value));
            }
        }
        if !changes.is_empty() {
            remote.set_all(changes, self.timeout)?;
        }
        describe(&named)
    }
}

/// Text is taken as it is, so that no value needs two kinds of quotes.
fn parse(kind: ParameterType, text: &str) -> Option<Value> {
    Some(match kind {
        ParameterType::Bool => Value::Bool(text.to_lowercase().parse().ok()?),
        ParameterType::Int64 => Value::Int(text.parse().ok()?),
        ParameterType::Uint64 => Value::Uint(text.parse().ok()?),
        ParameterType::Double => Value::Double(text.parse().ok()?),
        ParameterType::Bytes => Value::Bytes(Format::of(&MessageType::BYTES).compose(text).ok()?),
        ParameterType::String | ParameterType::Unspecified => text.into(),
    })
}

fn to_json(value: Value) -> serde_json::Value {
    match value {
        Value::Bool(value) => value.into(),
        Value::Int(value) => value.into(),
        Value::Uint(value) => value.into(),
        Value::Double(value) => json!(json::Payload(roplat::schema::Value::F64(value))),
        Value::String(value) => value.into(),
        Value::Bytes(value) => value.into(),
    }
}

impl Entry {
    fn to_json(&self) -> serde_json::Value {
        let it = &self.definition;
        let default = it.default_value.as_ref().and_then(Value::from_message);
        json!({
            "node": self.node, "name": it.name, "type": word(it.r#type()),
            "value": self.value.clone().map(to_json), "default": default.map(to_json),
            "description": it.description, "read_only": it.read_only, "one_of": it.allowed_values,
            "range": it.range.map(|range| [range.from_value, range.to_value]),
        })
    }

    fn row(&self) -> [String; 5] {
        let it = &self.definition;
        let notes = [
            it.read_only.then(|| "read-only".into()),
            it.range
                .map(|range| format!("from {} to {}", range.from_value, range.to_value)),
            (!it.allowed_values.is_empty())
                .then(|| format!("one of {}", it.allowed_values.join(", "))),
            (!it.description.is_empty()).then(|| it.description.clone()),
        ];
        [
            self.node.clone(),
            it.name.clone(),
            word(it.r#type()),
            terminal::or_dash(self.value.as_ref().map(Value::to_string)),
            Vec::from_iter(notes.into_iter().flatten()).join("; "),
        ]
    }
}
