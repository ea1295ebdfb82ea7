//! How the payloads of a stream lie in the file.

use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint};
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet};
use roplat::schema::{Encoding, MessageType, Schema};

use super::Content;
use super::protobuf::Mapping;
use crate::{Result, format};

pub(crate) enum Packing {
    /// As they are.
    Plain(MessageType),
    /// Field by field, with the id of the schema.
    Mapped(Box<Mapping>, u64),
    /// As the one field of a message: a `string`, or else `bytes`.
    Wrapped { is_text: bool },
}

impl Packing {
    pub(crate) fn of(content: &Content) -> Self {
        let mapped = |schema: &Schema| Self::Mapped(Box::new(Mapping::of(schema)), schema.id());
        match content {
            Content::Transparent(_, schema) => mapped(schema),
            Content::Foreign(message) => Self::Plain(message.clone()),
            Content::Topic { message, .. } => match (message.encoding, format::layout(message)) {
                (_, Some(schema)) => mapped(&schema),
                (Encoding::Protobuf, _) => Self::Plain(message.clone()),
                (encoding, _) => Self::Wrapped {
                    is_text: encoding == Encoding::Text,
                },
            },
        }
    }

    /// The full name of the protobuf message, and a serialised `FileDescriptorSet`, which may be empty.
    pub(super) fn describe(&self) -> (String, Vec<u8>) {
        match self {
            Self::Plain(message) => (message.name.to_string(), message.schema.to_vec()),
            Self::Mapped(mapping, id) => mapping.describe(*id),
            Self::Wrapped { is_text: true } => wrapper("Text", Type::String),
            Self::Wrapped { is_text: false } => wrapper("Bytes", Type::Bytes),
        }
    }

    /// What the file holds for a valid payload.
    pub(super) fn pack<'a>(&self, payload: &'a [u8], room: &'a mut Vec<u8>) -> &'a [u8] {
        match self {
            Self::Plain(_) => return payload,
            Self::Mapped(mapping, _) => mapping.encode(payload, room),
            Self::Wrapped { .. } => {
                room.clear();
                encode_key(1, WireType::LengthDelimited, room);
                encode_varint(payload.len() as u64, room);
                room.extend(payload);
            }
        }
        room
    }

    pub(crate) fn unpack(&self, data: &[u8], payload: &mut Vec<u8>) -> Result {
        match self {
            Self::Plain(_) => data.clone_into(payload),
            Self::Mapped(mapping, _) => mapping.decode(data, payload)?,
            // prost reads a vector of bytes as a message with that as its field 1.
            Self::Wrapped { .. } => *payload = Vec::decode(data)?,
        }
        Ok(())
    }
}

fn wrapper(name: &str, kind: Type) -> (String, Vec<u8>) {
    let value = FieldDescriptorProto {
        name: Some("value".into()),
        number: Some(1),
        label: Some(Label::Optional.into()),
        r#type: Some(kind.into()),
        ..Default::default()
    };
    let file = FileDescriptorProto {
        name: Some(format!("roplat.{name}.proto")),
        package: Some("roplat".into()),
        message_type: vec![DescriptorProto {
            name: Some(name.into()),
            field: vec![value],
            ..Default::default()
        }],
        ..Default::default()
    };
    let set = FileDescriptorSet { file: vec![file] };
    (format!("roplat.{name}"), set.encode_to_vec())
}
