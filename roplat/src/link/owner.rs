//! What an endpoint knows of the node that made it.

use std::sync::{Arc, Mutex, Weak};

use roplat_schema::MessageType;

use super::context::Core;
use super::diagnostics::Reporter;
use super::mailbox::Listeners;
use super::topic::Ledger;
use super::{DiagnosticKind, Endpoint, Listener, Role};
use crate::error::Result;
use crate::transport::network::Event;
use crate::transport::wire::{Announcement, Envelope, PROBE_IDS, Serial, Stamp, Terms, TypeRecord};
use crate::transport::{Change, Posting, lock, unique_id};

/// How far a probe may fall behind another host. On its own host it has a reliable subscriber's room.
const OBSERVED: u32 = 8192;

pub struct Owner {
    pub context: Arc<Core>,
    pub name: String,
    /// Tells this node from others of its name.
    pub id: u64,
    pub reporter: Arc<Reporter>,
    /// Told when an endpoint comes or goes.
    pub changes: Listeners<()>,
    /// Told with each heartbeat, to look for callbacks that are stuck.
    pub checks: Listeners<()>,
    /// The accounts of its subscribers.
    ledgers: Mutex<Vec<Weak<Ledger>>>,
    _connection: Listener<Event>,
}

impl Owner {
    pub fn new(context: &Arc<Core>, name: &str) -> Arc<Self> {
        use DiagnosticKind::*;
        let reporter = Reporter::new(name);
        let told = Arc::clone(&reporter);
        let _connection = context.events.add(move |event| match event {
            Event::Lost(peer) => told.report(ConnectionLost, peer, || {
                "the link is down, and is being dialled".into()
            }),
            Event::Regained(peer) => {
                told.report(ConnectionRegained, peer, || "the link is up again".into())
            }
            Event::Failed(cause) => told.report(ConnectionLost, "the network", || cause.clone()),
        });
        let (context, changes) = (Arc::clone(context), Listeners::default());
        Arc::new(Self {
            context,
            name: name.into(),
            id: unique_id(),
            reporter,
            changes,
            checks: Listeners::default(),
            ledgers: Mutex::default(),
            _connection,
        })
    }

    pub fn instance(&self) -> String {
        format!("{:016x}", self.id)
    }

    pub fn endpoints(&self) -> Vec<Endpoint> {
        match self.context.is_inherited() {
            true => Vec::new(),
            false => self.context.listings.of(&self.context.scope, self.id),
        }
    }

    pub(super) fn keep(&self, ledger: &Arc<Ledger>) {
        let mut ledgers = lock(&self.ledgers);
        ledgers.retain(|ledger| ledger.strong_count() > 0);
        ledgers.push(Arc::downgrade(ledger));
    }

    /// The name and the statistics of each of its subscribers.
    #[cfg(feature = "msgs")]
    pub fn accounts(&self) -> Vec<(String, super::Statistics)> {
        let ledgers = lock(&self.ledgers);
        let living = ledgers.iter().filter_map(Weak::upgrade);
        living
            .map(|it| (it.name.clone(), it.statistics()))
            .collect()
    }

    /// The announcement of a new endpoint.
    pub fn describe(
        &self,
        role: Role,
        key: String,
        types: &[&MessageType],
        mut terms: Terms,
    ) -> Result<Announcement> {
        self.context.check_open()?;
        let types = types.iter().copied().map(TypeRecord::new).collect();
        let id = match self.context.is_guest {
            true => (unique_id() % PROBE_IDS).max(1),
            false => unique_id() | PROBE_IDS,
        };
        if self.context.is_guest && role == Role::Subscriber {
            (terms.observes, terms.keep_last) = (true, OBSERVED);
        }
        Ok(Announcement {
            id,
            role: role.into(),
            key,
            node: self.name.clone(),
            types,
            terms,
            server: 0,
            scope: self.context.scope.prefix().into(),
            sent: 0,
        })
    }

    /// Announces an endpoint to its peers on this host, to tools, and in the node's own description.
    pub fn list(
        self: &Arc<Self>,
        endpoint: &Announcement,
        notify: impl FnMut(Change<'_>) + Send + 'static,
    ) -> Result<Listing> {
        let posting = self.context.board.post(endpoint, notify)?;
        self.context.listings.insert(self.id, endpoint);
        self.changes.tell(&());
        Ok(Listing {
            posting,
            owner: Arc::clone(self),
            id: endpoint.id,
        })
    }

    /// What goes with each message of an endpoint to other hosts: a blank stamp, and the envelope.
    pub fn envelope(&self, endpoint: &Announcement) -> (Stamp, Envelope) {
        let envelope = Envelope {
            context: self.context.id,
            node: self.name.clone(),
            types: endpoint.types.iter().map(TypeRecord::brief).collect(),
            terms: endpoint.terms,
            age_nanos: 0,
        };
        (
            Stamp {
                host: self.context.host,
                serial: Serial {
                    endpoint: endpoint.id,
                    ..Serial::default()
                },
                unix_nanos: 0,
            },
            envelope,
        )
    }

    /// Reports that a thread cannot wait, as when descriptors run out, and pauses so that it can poll.
    pub fn ride_out(&self, subject: &str, error: &crate::Error) {
        self.reporter
            .report(DiagnosticKind::MessagesLost, subject, || error.to_string());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

/// An announced endpoint. It keeps the context open.
pub struct Listing {
    pub posting: Posting,
    pub owner: Arc<Owner>,
    id: u64,
}

impl Drop for Listing {
    fn drop(&mut self) {
        if !self.owner.context.is_inherited() {
            self.owner.context.listings.remove(self.id);
            self.owner.changes.tell(&());
        }
    }
}
