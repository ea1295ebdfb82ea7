//! Recordings: standard MCAP files, in which transparent messages are protobuf.
//!
//! Recordings must open in every later release. What is written here and in [`protobuf`] may
//! change only together with [`FORMAT`], and the old form must then still be read.

mod protobuf;
mod read;
mod write;

use mcap::McapError;
pub(crate) use protobuf::Mapping;
pub(crate) use read::{Contents, Event, Reader};
use roplat::comm::Kind;
use roplat::schema::Schema;
pub(crate) use write::Writer;

/// The version of what Roplat adds to MCAP.
const FORMAT: &str = "1";
/// Keys in the metadata of an MCAP channel.
const FORMAT_KEY: &str = "roplat.format";
const KIND_KEY: &str = "roplat.kind";
const LAYOUT_KEY: &str = "roplat.layout";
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
    /// Bytes that are passed on as they are, with the name of their type or encoding.
    Encoded(String),
}

impl Content {
    pub(crate) fn type_name(&self) -> String {
        match self {
            Self::Transparent(_, schema) => schema.name(),
            Self::Encoded(name) => name.clone(),
        }
    }
}
