//! What the built-in messages say of their sender.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use crate::error::Result;
use crate::link::Owner;
use crate::msgs::common::v1::{Header, Status};
use crate::transport::nanos;

pub struct Identity {
    pub owner: Arc<Owner>,
    sequence: AtomicU64,
}

impl Identity {
    pub fn new(owner: &Arc<Owner>) -> Arc<Self> {
        Arc::new(Self {
            owner: Arc::clone(owner),
            sequence: 1.into(),
        })
    }

    /// The header of the next message, which may be the response to a request.
    pub fn header(&self, request: Option<&Header>) -> Option<Header> {
        Some(Header {
            source_node: self.owner.name.clone(),
            source_instance: self.owner.instance(),
            robot_id: self.owner.context.robot_id.clone(),
            namespace_name: self.owner.context.namespace.clone(),
            sequence: self.sequence.fetch_add(1, Relaxed),
            timestamp_unix_ns: unix_nanos(),
            ..request.cloned().unwrap_or_default()
        })
    }
}

pub fn unix_nanos() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, nanos)
}

/// Code 0 for success, and 1 with the reason for a refusal.
pub fn status<T>(outcome: &Result<T>) -> Option<Status> {
    let refusal = |error: &crate::Error| Status {
        code: 1,
        message: error.to_string(),
        details: Vec::new(),
    };
    Some(outcome.as_ref().err().map(refusal).unwrap_or_default())
}
