//! Which endpoints there are, on this host and on others.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use prost::Message;
use roplat_schema::MessageType;

use super::context::Core;
use super::name::{Scope, printable};
use super::{Priority, Role};
use crate::error::Result;
use crate::transport::network::{Answer, Declaration, matches};
use crate::transport::wire::{Announcement, PROBE_IDS, TypeRecord};
use crate::transport::{Channels, Deadline, Network, lock};

/// The roles that users see.
pub const ROLES: [Role; 4] = [
    Role::Publisher,
    Role::Subscriber,
    Role::Server,
    Role::Client,
];

/// How much other hosts tell of a type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Full,
    /// All but its schema, which is most of an answer.
    Brief,
}

/// A publisher, a subscriber, a server or a client.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Endpoint {
    /// Unique among all endpoints. For a publisher, it is the [`publisher`](super::SampleInfo::publisher) of its samples.
    pub id: u64,
    /// What it does.
    pub role: Role,
    /// The topic or service, or a subscriber's pattern.
    pub name: String,
    /// The node that made it.
    pub node: String,
    /// The message's type, or the request's and the reply's.
    pub types: Vec<MessageType>,
    /// Its [`keep_last`](super::Topic::keep_last).
    pub keep_last: Option<u32>,
    /// Whether it is [`latched`](super::Topic::latched).
    pub latched: bool,
    /// Its [`lifespan`](super::Topic::lifespan).
    pub lifespan: Option<Duration>,
    /// Its [`deadline`](super::Topic::deadline).
    pub deadline: Option<Duration>,
    /// How many messages a publisher has sent. A node's list of its own endpoints has 0.
    pub sent: u64,
    /// Whether it is a tool's, made by a [`Probe`](crate::node::Probe).
    pub is_probe: bool,
}

impl Endpoint {
    /// Whether the names of the two, either of which may be a pattern, have a topic in common.
    pub fn meets(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|it| it.name.trim_start_matches('/'));
        matches(own, other)
    }

    pub(super) fn new(scope: &Scope, announced: &Announcement) -> Self {
        let (terms, time) = (announced.terms, |nanos| {
            (nanos != 0).then(|| Duration::from_nanos(nanos))
        });
        Self {
            id: announced.id,
            role: announced.role(),
            name: scope.name(&announced.key),
            node: printable(&announced.node),
            types: announced
                .types
                .iter()
                .map(TypeRecord::message_type)
                .collect(),
            keep_last: (terms.keep_last != 0).then_some(terms.keep_last),
            latched: terms.latched,
            lifespan: time(terms.lifespan_nanos),
            deadline: time(terms.deadline_nanos),
            sent: announced.sent,
            is_probe: announced.id < PROBE_IDS,
        }
    }
}

/// A context's own endpoints, each with its node's id. It tells other hosts of them when asked.
pub struct Listings {
    all: Arc<Mutex<BTreeMap<u64, (u64, Announcement)>>>,
    _served: Declaration,
}

impl Listings {
    pub fn new(network: &Network, channels: &Channels, scope: &Scope, context: u64) -> Self {
        let all = Arc::new(Mutex::new(BTreeMap::<u64, (u64, Announcement)>::new()));
        let (listed, key) = (
            Arc::clone(&all),
            scope.endpoints(&format!("{context:016x}")),
        );
        let channels = channels.clone();
        let _served = network.serve(key.clone(), move |request| {
            let pattern = String::from_utf8_lossy(&request.payload()).into_owned();
            let own = Vec::from_iter(
                (lock(&listed).values().map(|(_, endpoint)| endpoint))
                    .filter(|endpoint| matches(&pattern, &endpoint.key))
                    .cloned(),
            );
            let mut reply = Vec::new();
            for mut endpoint in own {
                count_sent(&channels, &mut endpoint);
                if !request.attachment().is_empty() {
                    endpoint.types = endpoint.types.iter().map(TypeRecord::brief).collect();
                }
                reply.extend(endpoint.encode_length_delimited_to_vec());
            }
            request.reply(&key, reply, None);
        });
        Self { all, _served }
    }

    pub fn insert(&self, owner: u64, endpoint: &Announcement) {
        lock(&self.all).insert(endpoint.id, (owner, endpoint.clone()));
    }

    pub fn remove(&self, id: u64) {
        lock(&self.all).remove(&id);
    }

    pub fn of(&self, scope: &Scope, owner: u64) -> Vec<Endpoint> {
        let all = lock(&self.all);
        let own = all.values().filter(|&&(id, _)| id == owner);
        sorted(
            own.map(|(_, endpoint)| Endpoint::new(scope, endpoint))
                .collect(),
        )
    }
}

pub fn find(
    context: &Core,
    pattern: &str,
    detail: Detail,
    deadline: Deadline,
) -> Result<Vec<Endpoint>> {
    context.check_open()?;
    let pattern = context.scope.pattern(pattern)?;
    let mut found = Vec::new();
    for role in ROLES {
        found.extend(context.board.find(role, &pattern)?);
    }
    for endpoint in &mut found {
        count_sent(&context.channels, endpoint);
    }
    found.extend(ask(context, &context.robot_id, pattern, detail, deadline));
    let found = found.iter().map(|it| Endpoint::new(&context.scope, it));
    Ok(sorted(found.collect()))
}

/// The endpoints of other hosts whose keys match, in all namespaces of a robot, or with `*` of all robots.
pub fn ask(
    context: &Core,
    robot_id: &str,
    pattern: String,
    detail: Detail,
    deadline: Deadline,
) -> Vec<Announcement> {
    let (replies, replied) = mpsc::channel();
    let question = (pattern.into(), (detail == Detail::Brief).then(|| vec![1]));
    let hear = move |answer: Answer<'_>| {
        if let Answer::Reply(reply) = answer {
            let _ = replies.send(reply.payload.into_owned());
        }
    };
    let key = Scope::all_endpoints(robot_id);
    (context.network).ask(key, question, Priority::Normal, deadline, hear);
    let mut found = Vec::new();
    while let Ok(reply) = replied.recv_timeout(deadline.left()) {
        let mut rest = &reply[..];
        found.extend(std::iter::from_fn(|| {
            Announcement::decode_length_delimited(&mut rest).ok()
        }));
    }
    found
}

fn count_sent(channels: &Channels, endpoint: &mut Announcement) {
    if endpoint.role() == Role::Publisher {
        endpoint.sent = channels.sent(endpoint.id);
    }
}

pub fn sorted(mut endpoints: Vec<Endpoint>) -> Vec<Endpoint> {
    endpoints.sort_by(|a, b| (&a.name, a.role as i32, a.id).cmp(&(&b.name, b.role as i32, b.id)));
    endpoints.dedup_by_key(|endpoint| endpoint.id);
    endpoints
}
