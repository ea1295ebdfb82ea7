//! Topics, services and liveliness: over shared memory on one host, and over zenoh between hosts.
//!
//! Endpoints are made by a [`Node`](crate::node::Node). The manual is `docs/link.md`. The typed
//! endpoints are views of those in [`raw`], which bindings and tools use.

mod alarm;
mod context;
mod diagnostics;
mod graph;
mod guard;
mod liveliness;
mod loan;
mod mailbox;
mod name;
mod owner;
mod protobuf;
mod scout;
mod service;
mod system;
mod task;
mod topic;
mod typed;

pub use context::{Context, RuntimeOptions};
pub use diagnostics::{Diagnostic, DiagnosticKind, Level};
pub use graph::Endpoint;
pub use liveliness::{LivelinessEvent, Token};
pub use loan::Loan;
pub use name::{MAX_KEY, check_pattern};
pub use prost;
pub use roplat_schema::{Codec, Encoding, MessageType, ParseError};
pub use scout::{Robot, Scout};
pub use service::Service;
pub use task::Watcher;
pub use topic::{Delivery, SampleInfo, Statistics, Subscription, Topic};
pub use typed::{Client, Publisher, Subscriber};

pub use crate::transport::MAX_MESSAGE;
pub use crate::transport::network::{
    Connection, DEFAULT_ENDPOINT, Options, Priority, Profile, Tls,
};
pub use crate::transport::wire::Role;

/// The endpoints with their types erased: they carry bytes, and announce a [`MessageType`].
pub mod raw {
    pub use super::service::{Call, Client, Failure};
    pub use super::task::fail_callback;
    pub use super::topic::{Closer, Publisher, Subscriber};
}

pub(crate) use context::Close;
pub(crate) use graph::{Detail, find as find_endpoints};
pub(crate) use guard::Guard;
pub(crate) use liveliness::Presence;
pub(crate) use mailbox::{Listener, Mailbox};
pub(crate) use name::check_part;
pub(crate) use owner::Owner;
pub(crate) use task::Task;
#[cfg(feature = "msgs")]
pub(crate) use {mailbox::Listeners, name::printable, task::contain};

/// Gives handles a `Debug` that shows only their kind.
macro_rules! opaque_debug {
    ($($handle:ident $(::$inner:ident)? $(<$($parameter:ident),*>)?),*) => {$(
        impl$(<$($parameter),*>)? std::fmt::Debug for $handle $(::$inner)? $(<$($parameter),*>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(std::any::type_name::<Self>())
            }
        }
    )*};
}
pub(crate) use opaque_debug;

opaque_debug!(Publisher<T>, Subscriber<T>, Client<Request, Reply>, Service, Subscription, Token, Watcher);
opaque_debug!(
    raw::Publisher,
    raw::Subscriber,
    raw::Closer,
    raw::Client,
    raw::Call
);
