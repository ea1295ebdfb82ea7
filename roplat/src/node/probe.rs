//! A tool's way into a robot.

use std::sync::Arc;
use std::time::Duration;

use crate::error::Result;
use crate::link::{
    Context, Detail, Endpoint, MessageType, Owner, RuntimeOptions, Topic, check_part,
    find_endpoints, raw,
};
use crate::transport::Deadline;

/// What a tool has in place of a node. Nodes do not see it come or go, and it offers them nothing.
///
/// It has a context of its own, which does not listen because `ROPLAT_LINK_LISTEN` or
/// `ROPLAT_LINK_PROFILE` says so. Clones are the same probe.
#[derive(Clone)]
pub struct Probe(pub(super) Arc<Owner>);

impl Probe {
    /// Opens a probe. Its endpoints give `name` as that of their node.
    pub fn open(options: impl Into<RuntimeOptions>, name: &str) -> Result<Self> {
        check_part("node name", name)?;
        let context = Context::open(options.into(), true)?;
        Ok(Self(Owner::new(&context.0, name)))
    }

    /// Its context.
    pub fn context(&self) -> Context {
        Context(Arc::clone(&self.0.context))
    }

    /// All [`endpoints`](Context::endpoints), but other hosts leave the schemas out. It is cheap enough to repeat.
    pub fn survey(&self, timeout: Duration) -> Result<Vec<Endpoint>> {
        find_endpoints(
            &self.0.context,
            "/**",
            Detail::Brief,
            Deadline::after(timeout),
        )
    }

    /// Watches the matching topics, whatever they [carry](crate::link::SampleInfo::announced).
    ///
    /// It may fall as far behind as a reliable subscriber, whatever a publisher's `keep_last` and
    /// `lifespan`. A node's publisher on this host neither waits for it to read nor counts it.
    pub fn observe(&self, pattern: &str) -> Result<raw::Subscriber> {
        raw::Subscriber::open(&self.0, &pattern.into(), &MessageType::BYTES)
    }

    /// Makes a publisher, which counts probes among its subscribers.
    pub fn advertise(
        &self,
        topic: impl Into<Topic>,
        message: &MessageType,
    ) -> Result<raw::Publisher> {
        let publisher = raw::Publisher::open(&self.0, &topic.into(), message)?;
        raw::Publisher::settle(&[&publisher]);
        Ok(publisher)
    }

    /// Makes a client.
    pub fn create_client(
        &self,
        name: &str,
        request: &MessageType,
        reply: &MessageType,
    ) -> Result<raw::Client> {
        raw::Client::open(&self.0, name, [request, reply])
    }
}
