//! Link's topics and services, and what `list` and `info` both say of one.

use std::collections::BTreeMap;
use std::time::Duration;

use roplat::schema::{Encoding, MessageType};
use serde_json::{Value, json};

use crate::{Result, format};

/// A topic, a service, or a subscriber's pattern.
pub(crate) struct Topic {
    pub(crate) name: String,
    pub(crate) sides: Vec<Side>,
}

/// An endpoint.
#[derive(Clone)]
pub(crate) struct Side {
    pub(crate) id: u64,
    pub(crate) name: String,
    pub(crate) role: Role,
    pub(crate) node: String,
    pub(crate) is_tool: bool,
    /// The message's type, or the request's and the reply's. An observer has none.
    pub(crate) types: Vec<MessageType>,
    pub(crate) sent: u64,
    pub(crate) latched: bool,
    pub(crate) keep_last: Option<u32>,
    pub(crate) lifespan: Option<Duration>,
    pub(crate) deadline: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Publisher,
    Subscriber,
    Observer,
    Server,
    Client,
}

impl Role {
    pub(crate) fn name(self) -> &'static str {
        ["publisher", "subscriber", "observer", "server", "client"][self as usize]
    }

    pub(crate) fn offers(self) -> bool {
        matches!(self, Self::Publisher | Self::Server)
    }

    pub(crate) fn is_of_service(self) -> bool {
        matches!(self, Self::Server | Self::Client)
    }
}

impl Side {
    /// Whether every node has such an endpoint by itself, or it is a tool's way to one.
    fn is_built_in(&self) -> bool {
        const NAMES: [&str; 9] = [
            "/nodes/@/heartbeat",
            "/nodes/@/info",
            "/diagnostics/@",
            "/logs/@",
            "/parameter/@/get",
            "/parameter/@/set",
            "/parameter/@/events",
            "/lifecycle/@/command",
            "/lifecycle/@/events",
        ];
        let node = if self.role.offers() { &self.node } else { "*" };
        (NAMES.iter()).any(|name| self.name.ends_with(&name.replace('@', node)))
    }

    /// `latched, keep_last 1`.
    pub(crate) fn terms(&self) -> Vec<String> {
        let terms = [
            self.latched.then(|| "latched".into()),
            self.keep_last.map(|count| format!("keep_last {count}")),
            self.lifespan.map(|time| format!("lifespan {time:?}")),
            self.deadline.map(|time| format!("deadline {time:?}")),
        ];
        terms.into_iter().flatten().collect()
    }
}

impl Topic {
    /// By name. A subscriber of a pattern stands under that, and under each topic that it `meets`.
    pub(crate) fn gather(sides: &[Side], meets: impl Fn(usize, usize) -> bool) -> Vec<Self> {
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        for (index, side) in sides.iter().enumerate() {
            let key = (&side.name, side.role.is_of_service());
            groups.entry(key).or_default().push(index);
        }
        let patterns = Vec::from_iter((0..sides.len()).filter(|it| sides[*it].name.contains('*')));
        let topic = |((name, is_service), mut group): ((&String, bool), Vec<usize>)| {
            let first = group[0];
            if !is_service && !name.contains('*') {
                group.extend(patterns.iter().filter(|it| meets(**it, first)));
            }
            Self {
                name: name.clone(),
                sides: group.iter().map(|it| sides[*it].clone()).collect(),
            }
        };
        groups.into_iter().map(topic).collect()
    }

    pub(crate) fn with(&self, role: Role) -> impl Iterator<Item = &Side> + Clone {
        self.sides.iter().filter(move |side| side.role == role)
    }

    pub(crate) fn is_built_in(&self) -> bool {
        let mut own = self.sides.iter().filter(|side| side.name == self.name);
        own.any(Side::is_built_in)
    }

    pub(crate) fn is_service(&self) -> bool {
        self.sides.iter().any(|side| side.role.is_of_service())
    }

    pub(crate) fn kind(&self) -> &'static str {
        match self.is_service() {
            true => "service",
            false if self.sides.iter().any(|side| side.latched) => "latched",
            false => "topic",
        }
    }

    pub(crate) fn types(&self) -> &[MessageType] {
        best_types(&self.sides)
    }

    pub(crate) fn type_name(&self) -> Option<String> {
        type_name(self.types())
    }

    pub(crate) fn to_json(&self) -> Value {
        let end = |side: &Side| {
            json!({
                "role": side.role.name(), "node": side.node, "name": side.name,
                "type": type_name(&side.types), "latched": side.latched, "keep_last": side.keep_last,
                "lifespan": side.lifespan.map(|time| time.as_secs_f64()),
                "deadline": side.deadline.map(|time| time.as_secs_f64()),
            })
        };
        json!({
            "name": self.name,
            "state": "live",
            "kind": self.kind(),
            "type": self.type_name(),
            "encoding": self.types().first().map(|it| encoding_name(it.encoding)),
            "ends": self.sides.iter().map(end).collect::<Value>(),
            "sent": self.sides.iter().map(|side| side.sent).fold(0, u64::saturating_add),
        })
    }
}

/// Of several ends' types, those that say the most: not bytes, and a sender's before a receiver's.
pub(crate) fn best_types(sides: &[Side]) -> &[MessageType] {
    let typed = sides.iter().filter(|side| !side.types.is_empty());
    let rank = |side: &&Side| {
        (
            side.types[0].encoding == Encoding::Bytes,
            !side.role.offers(),
        )
    };
    typed.min_by_key(rank).map_or(&[], |side| &side.types)
}

/// The one type that the ends of the topic `name` agree on, if they name any.
pub(crate) fn agreed_type(name: &str, sides: &[Side]) -> Result<Option<MessageType>> {
    let own = Vec::from_iter(sides.iter().filter(|it| !it.role.is_of_service()).cloned());
    let Some(best) = best_types(&own).first() else {
        return Ok(None);
    };
    let mut types = own.iter().flat_map(|side| &side.types);
    match types.find(|other| clash(best, other)) {
        Some(other) => {
            Err(format!("'{name}' has the types {} and {}", best.name, other.name).into())
        }
        None => Ok(Some(best.clone())),
    }
}

/// Whether a message of one type is dropped by a receiver of the other.
pub(crate) fn clash(one: &MessageType, other: &MessageType) -> bool {
    let (one, other) = (one.id(), other.id());
    one != other && one != 0 && other != 0
}

/// Says how the type that is `sent` to `name` differs from the one that a receiver has `wanted`.
pub(crate) fn mismatch(
    name: &str,
    receiver: &Side,
    wanted: &MessageType,
    sent: &MessageType,
) -> String {
    let layouts = format::layout(wanted).zip(format::layout(sent));
    let difference = layouts.and_then(|(wanted, sent)| wanted.first_difference(&sent));
    let difference = difference.map_or_else(String::new, |text| format!(": {text}"));
    let (node, wanted, sent) = (&receiver.node, &wanted.name, &sent.name);
    format!("node {node} takes {wanted} on '{name}', and not this {sent}{difference}")
}

/// `Pose`, or for a service `string → u64`.
pub(crate) fn type_name(types: &[MessageType]) -> Option<String> {
    let names = types.iter().map(|message| message.name.to_string());
    names.reduce(|request, reply| format!("{request} → {reply}"))
}

/// Recordings have these names too.
pub(crate) fn encoding_name(encoding: Encoding) -> &'static str {
    match encoding {
        Encoding::Bytes => "bytes",
        Encoding::Text => "text",
        Encoding::Protobuf => "protobuf",
        Encoding::Transparent => "transparent",
        Encoding::Custom => "custom",
    }
}
