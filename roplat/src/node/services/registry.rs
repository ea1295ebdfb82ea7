//! The live nodes, from their tokens, their descriptions and their heartbeats.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::link::{Codec, Listeners, Mailbox, Owner, Presence, Subscription, Topic, Watcher, raw};
use crate::msgs::common::v1::HealthState;
use crate::msgs::node::v1::{NodeHeartbeat, NodeInfo};
use crate::node::{Node, Probe, Timer, peers};
use crate::transport::lock;

/// A node is hung after this long without a heartbeat.
const STALE: Duration = Duration::from_secs(5);
const CHECK_EVERY: Duration = Duration::from_millis(250);
/// The descriptions of this many absent nodes are kept, since one that was cut off does not repeat its own.
const ABSENT: usize = 256;

/// How a node stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeState {
    /// It has its token, and sends heartbeats.
    Alive,
    /// It has its token, but has sent no heartbeat for five seconds.
    Hung,
    /// It has closed, died or been cut off.
    Offline,
}

/// What a registry knows of one node.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeStatus {
    /// Its name.
    pub name: String,
    /// Tells it from others of that name.
    pub instance_id: String,
    /// Alive or hung.
    pub state: NodeState,
    /// Its process and endpoints, once they have arrived.
    pub info: Option<NodeInfo>,
    /// Its last heartbeat, once one has arrived.
    pub heartbeat: Option<NodeHeartbeat>,
}

impl NodeStatus {
    /// What its last heartbeat says, or `Stale` if it is hung.
    pub fn health(&self) -> HealthState {
        match self.state {
            NodeState::Alive => self
                .heartbeat
                .as_ref()
                .map(NodeHeartbeat::health)
                .unwrap_or_default(),
            NodeState::Hung | NodeState::Offline => HealthState::Stale,
        }
    }
}

/// A node has come to a new state.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeEvent {
    /// Its name.
    pub name: String,
    /// Tells it from others of that name.
    pub instance_id: String,
    /// The new state.
    pub state: NodeState,
}

/// Follows the nodes of a robot and namespace, on all hosts, until it is dropped.
pub struct Registry {
    _sources: (Presence, [Subscription; 2], Timer),
    book: Arc<Book>,
    owner: Arc<Owner>,
}

#[derive(Default)]
struct Book {
    /// By instance, each with the time when it was last heard of.
    pages: Mutex<HashMap<String, (NodeStatus, Instant)>>,
    listeners: Listeners<NodeEvent>,
}

fn event(node: &NodeStatus) -> NodeEvent {
    NodeEvent {
        name: node.name.clone(),
        instance_id: node.instance_id.clone(),
        state: node.state,
    }
}

impl Book {
    fn edit(&self, instance: &str, edit: impl FnOnce(&mut NodeStatus, &mut Instant)) {
        let mut pages = lock(&self.pages);
        let (node, heard) = pages.entry(instance.into()).or_insert_with(|| {
            let (name, instance_id, state) = (String::new(), instance.into(), NodeState::Offline);
            (
                NodeStatus {
                    name,
                    instance_id,
                    state,
                    info: None,
                    heartbeat: None,
                },
                Instant::now(),
            )
        });
        let before = node.state;
        edit(node, heard);
        if node.state != before {
            self.listeners.tell(&event(node));
        }
    }

    fn check(&self) {
        let mut pages = lock(&self.pages);
        let mut absent = Vec::new();
        for (node, heard) in pages.values_mut() {
            if node.state == NodeState::Offline {
                absent.push(*heard);
            } else if node.state == NodeState::Alive && heard.elapsed() > STALE {
                node.state = NodeState::Hung;
                self.listeners.tell(&event(node));
            }
        }
        absent.sort();
        if let Some(&limit) = absent.iter().rev().nth(ABSENT) {
            pages.retain(|_, (node, heard)| node.state != NodeState::Offline || *heard > limit);
        }
    }
}

impl Node {
    /// Starts to follow all nodes, this one too. Those of this host are known when it returns.
    pub fn registry(&self) -> Result<Registry> {
        Registry::open(&self.0.owner)
    }
}

impl Probe {
    /// Starts to follow all nodes. Those of this host are known when it returns.
    pub fn registry(&self) -> Result<Registry> {
        Registry::open(&self.0)
    }
}

fn follow<T: Codec>(
    owner: &Arc<Owner>,
    pattern: &str,
    callback: impl Fn(&T) + Send + 'static,
) -> Result<Subscription> {
    raw::Subscriber::open(owner, &Topic::new(pattern).keep_last(1), &T::message_type())?
        .with_callback(move |bytes, _| T::view(bytes, &callback))
}

impl Registry {
    fn open(owner: &Arc<Owner>) -> Result<Self> {
        let book = Arc::new(Book::default());
        let [tokens, infos, beats, checked] = [(); 4].map(|()| Arc::clone(&book));
        let presence = peers::watch(owner, move |name, instance, alive| {
            tokens.edit(instance, |node, heard| {
                (node.name, *heard) = (name.into(), Instant::now());
                node.state = if alive {
                    NodeState::Alive
                } else {
                    NodeState::Offline
                };
            });
        })?;
        let on_info = move |info: &NodeInfo| {
            infos.edit(&info.instance_id, |node, _| node.info = Some(info.clone()))
        };
        let on_beat = move |beat: &NodeHeartbeat| {
            beats.edit(&beat.instance_id, |node, heard| {
                (node.heartbeat, *heard) = (Some(beat.clone()), Instant::now());
                if node.state == NodeState::Hung {
                    node.state = NodeState::Alive;
                }
            });
        };
        let subscriptions = [
            follow(owner, "/nodes/*/info", on_info)?,
            follow(owner, "/nodes/*/heartbeat", on_beat)?,
        ];
        let timer = Timer::start(owner, CHECK_EVERY, move || checked.check())?;
        Ok(Self {
            _sources: (presence, subscriptions, timer),
            book,
            owner: Arc::clone(owner),
        })
    }

    /// The nodes that are alive or hung, by name.
    pub fn nodes(&self) -> Vec<NodeStatus> {
        let pages = lock(&self.book.pages);
        let mut nodes: Vec<_> = present(&pages).cloned().collect();
        nodes.sort_by(|a, b| (&a.name, &a.instance_id).cmp(&(&b.name, &b.instance_id)));
        nodes
    }

    /// Tells `callback` of the nodes that are there, and of each change, for as long as the registry is kept too.
    pub fn watch(&self, callback: impl FnMut(&NodeEvent) + Send + 'static) -> Result<Watcher> {
        self.owner.context.check_open()?;
        let (mailbox, pages) = (Mailbox::new(), lock(&self.book.pages));
        present(&pages).for_each(|node| mailbox.send(event(node)));
        let listener = self.book.listeners.pass_to(&mailbox);
        drop(pages);
        Watcher::spawn(
            &self.owner,
            "the registry".into(),
            mailbox,
            listener,
            callback,
        )
    }
}

fn present(pages: &HashMap<String, (NodeStatus, Instant)>) -> impl Iterator<Item = &NodeStatus> {
    pages
        .values()
        .map(|(node, _)| node)
        .filter(|node| node.state != NodeState::Offline)
}
