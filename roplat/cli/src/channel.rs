//! What `list` and `info` both say of a channel.

use roplat::ipc::{ChannelInfo, ChannelState, EndInfo, Uri};
use roplat::schema::Schema;
use serde_json::{Value, json};

pub(crate) fn to_json(channel: &ChannelInfo) -> Value {
    let schema = channel.schema.as_ref();
    let end = |end: &EndInfo| json!({"role": end.role.to_string(), "pid": end.process_id, "process": end.process_name});
    json!({
        "name": channel.name,
        "state": state(channel),
        "problem": problem(channel),
        "kind": channel.kind.map(|kind| kind.to_string()),
        "type": schema.map(Schema::name),
        "schema_id": schema.map(|schema| format!("{:016x}", schema.id())),
        "version": schema.map(Schema::version),
        "layout": schema.map(Schema::to_string),
        "uri": uri(channel),
        "ends": channel.ends.iter().map(end).collect::<Value>(),
        "sent": channel.sent,
        "capacity": channel.capacity,
        "backlog": channel.backlog,
        "memory": channel.memory,
        "path": channel.path.to_string_lossy(),
    })
}

pub(crate) fn state(channel: &ChannelInfo) -> &'static str {
    match channel.state {
        ChannelState::Live => "live",
        ChannelState::Stale => "stale",
        ChannelState::Unusable(_) => "unusable",
    }
}

pub(crate) fn problem(channel: &ChannelInfo) -> Option<String> {
    match &channel.state {
        ChannelState::Unusable(error) => Some(error.to_string()),
        _ => None,
    }
}

pub(crate) fn uri(channel: &ChannelInfo) -> Option<String> {
    Uri::new(&channel.name, channel.schema.as_ref()?)
        .ok()
        .map(|uri| uri.to_string())
}

/// `3/1024`.
pub(crate) fn backlog(channel: &ChannelInfo) -> Option<String> {
    Some(format!("{}/{}", channel.backlog?, channel.capacity?))
}

/// `sensor[4021]`.
pub(crate) fn process(end: &EndInfo) -> String {
    format!("{}[{}]", end.process_name, end.process_id)
}
