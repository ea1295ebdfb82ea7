//! Recordings: standard MCAP files, in which every message is protobuf.
//!
//! Recordings must open in every later release. What is written here and in its modules may
//! change only together with the format's number, and the old form must then still be read.

mod packing;
mod protobuf;
mod read;
mod write;

use mcap::McapError;
pub(crate) use packing::Packing;
pub(crate) use read::{Contents, Event, Reader};
use roplat::comm::Kind;
use roplat::schema::{MessageType, Schema};
pub(crate) use write::Writer;

use crate::robot::Place;

/// The versions of what Roplat adds to MCAP. Each stream has the first that can hold it.
const CHANNEL_FORMAT: &str = "1";
const TOPIC_FORMAT: &str = "2";
/// Keys in the metadata of an MCAP channel.
const FORMAT_KEY: &str = "roplat.format";
const KIND_KEY: &str = "roplat.kind";
const LAYOUT_KEY: &str = "roplat.layout";
const ENCODING_KEY: &str = "roplat.encoding";
const TYPE_KEY: &str = "roplat.type";
const ROBOT_KEY: &str = "roplat.robot";
const NAMESPACE_KEY: &str = "roplat.namespace";
/// The kinds of topic.
const TOPIC: &str = "topic";
const LATCHED: &str = "latched";
/// The name of the metadata records that have, for each name, the messages missed so far.
const MISSED: &str = "roplat.missed";

/// What went wrong. The library's own words would hide what the system said.
pub(crate) fn cause(error: McapError) -> String {
    match error {
        McapError::Io(cause) => cause.to_string(),
        other => other.to_string(),
    }
}

/// The messages of one name and one type. A name whose type changes has several streams.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stream {
    pub(crate) name: String,
    pub(crate) content: Content,
}

/// What the messages of a stream are.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    /// Payloads of a channel.
    Transparent(Kind, Schema),
    /// Messages of Link. A transparent type has a valid layout.
    Topic {
        message: MessageType,
        latched: bool,
        place: Place,
    },
    /// Another program's messages, which are passed on as they are: protobuf, or else bytes.
    Foreign(MessageType),
}

impl Content {
    pub(crate) fn type_name(&self) -> String {
        match self {
            Self::Transparent(_, schema) => schema.name(),
            Self::Topic { message, .. } | Self::Foreign(message) => message.name.to_string(),
        }
    }
}
