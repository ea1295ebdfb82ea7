//! What is known of a message beside its bytes.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use roplat_schema::MessageType;

use crate::link::name::printable;
use crate::sys::clock;
use crate::transport::wire::{Terms, TypeRecord};

/// A publisher, as one subscriber sees it.
#[derive(Debug)]
pub struct Origin {
    pub topic: String,
    /// Zero, and the two names empty, for a program that does not say.
    pub publisher: u64,
    pub node: String,
    pub type_name: String,
    /// Its whole type, which only a probe keeps.
    pub message: Option<MessageType>,
    /// What holds between the two.
    pub terms: Terms,
    /// How its type differs from the subscriber's.
    pub mismatch: Option<String>,
}

/// A subscriber's side of the bargain.
#[derive(Clone)]
pub struct Wish {
    pub message: TypeRecord,
    pub terms: Terms,
}

impl Wish {
    pub fn meet(
        &self,
        topic: String,
        publisher: u64,
        node: &str,
        types: &[TypeRecord],
        terms: Terms,
    ) -> Arc<Origin> {
        Arc::new(Origin {
            topic,
            publisher,
            node: printable(node),
            type_name: types
                .first()
                .map(|sent| printable(&sent.name))
                .unwrap_or_default(),
            message: (types.first().filter(|_| self.terms.observes)).map(TypeRecord::message_type),
            terms: self.terms.with(terms),
            mismatch: types.first().and_then(|sent| self.message.mismatch(sent)),
        })
    }
}

/// Where a message comes from, and when. A stock zenoh program tells only the topic.
#[derive(Clone, Debug)]
pub struct SampleInfo {
    pub(super) origin: Arc<Origin>,
    pub(super) sequence: u64,
    /// When it was published on this host's monotonic clock, or else when it arrived.
    pub(super) published: u64,
    /// When it was published on another host's wall clock, or zero.
    pub(super) unix_nanos: u64,
}

impl SampleInfo {
    pub(super) fn new(origin: Arc<Origin>) -> Self {
        Self {
            origin,
            sequence: 0,
            published: 0,
            unix_nanos: 0,
        }
    }

    /// The topic that it was published on, with no wildcard.
    pub fn topic(&self) -> &str {
        &self.origin.topic
    }

    /// The publisher's node.
    pub fn sender(&self) -> Option<&str> {
        self.publisher().map(|_| &*self.origin.node)
    }

    /// The publisher's [`id`](crate::link::Endpoint::id).
    pub fn publisher(&self) -> Option<u64> {
        Some(self.origin.publisher).filter(|&id| id != 0)
    }

    /// The name of the type that the publisher announced.
    pub fn type_name(&self) -> Option<&str> {
        self.publisher().map(|_| &*self.origin.type_name)
    }

    /// For a [`Probe`](crate::node::Probe): the type that the publisher announced, and whether it
    /// is latched. From another host the type comes without its schema.
    pub fn announced(&self) -> Option<(&MessageType, bool)> {
        Some((self.origin.message.as_ref()?, self.origin.terms.latched))
    }

    /// Its number among its publisher's messages, from 1.
    pub fn sequence(&self) -> Option<u64> {
        self.publisher().map(|_| self.sequence)
    }

    /// When it was published, on its sender's wall clock.
    pub fn publish_time(&self) -> Option<SystemTime> {
        match self.publisher().map(|_| self.unix_nanos)? {
            0 => SystemTime::now().checked_sub(self.age()),
            nanos => SystemTime::UNIX_EPOCH.checked_add(Duration::from_nanos(nanos)),
        }
    }

    /// How long ago it was published. For one from another host with no lifespan, how long ago it arrived.
    pub fn age(&self) -> Duration {
        Duration::from_nanos(clock::now().saturating_sub(self.published))
    }

    #[inline]
    pub(super) fn has_expired(&self) -> bool {
        let lifespan = self.origin.terms.lifespan_nanos;
        lifespan != 0 && clock::now().saturating_sub(self.published) > lifespan
    }
}
