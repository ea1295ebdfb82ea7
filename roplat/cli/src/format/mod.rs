//! Reading and writing the messages of any type, with no generated code.

mod compose;
mod outline;
mod print;

use std::io::{self, Write};
use std::str::FromStr;

use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor, SerializeOptions};
use roplat::comm::Shareable;
use roplat::schema::{Decoder, Encoding, MessageType, Schema, Value};
use serde::{Serialize, Serializer};

use self::print::Printer;
use crate::robot::Robot;
use crate::{Result, json, names, terminal};

/// How many elements of a list are shown, unless all are asked for.
const SHOWN: usize = 16;

/// What a stock zenoh program sends. Like bytes, it matches every type.
pub(crate) const UNTYPED: MessageType = MessageType::new(Encoding::Bytes, "untyped", &[]);

/// How the bytes of a message are read.
pub(crate) enum Format {
    Layout(Schema, Decoder),
    Protobuf(MessageDescriptor),
    Text,
    /// Also a type of the user's own, and one whose schema is missing or damaged.
    Bytes(Decoder),
    /// Text where it looks like that, and else bytes.
    Untyped(Decoder),
}

/// A valid message.
pub(crate) enum Decoded<'a> {
    Layout(Value<'a>),
    Protobuf(DynamicMessage),
    Text(&'a str),
}

impl Format {
    pub(crate) fn of_layout(schema: &Schema) -> Self {
        Self::Layout(schema.clone(), Decoder::new(schema))
    }

    pub(crate) fn of(message: &MessageType) -> Self {
        let bytes = || Decoder::new(&<[u8]>::schema());
        let known = match message.encoding {
            Encoding::Text => Some(Self::Text),
            Encoding::Transparent => layout(message).as_ref().map(Self::of_layout),
            Encoding::Protobuf => (DescriptorPool::decode(&*message.schema).ok())
                .and_then(|pool| pool.get_message_by_name(&message.name))
                .map(Self::Protobuf),
            Encoding::Bytes | Encoding::Custom => {
                (*message == UNTYPED).then(|| Self::Untyped(bytes()))
            }
        };
        known.unwrap_or_else(|| Self::Bytes(bytes()))
    }

    pub(crate) fn decode<'a>(&'a self, bytes: &'a [u8]) -> Result<Decoded<'a>> {
        let is_prose =
            |text: &&str| !text.contains(|c: char| c.is_control() && !"\t\r\n".contains(c));
        Ok(match self {
            Self::Layout(_, decoder) | Self::Bytes(decoder) => {
                Decoded::Layout(decoder.decode(bytes)?)
            }
            Self::Protobuf(message) => {
                Decoded::Protobuf(DynamicMessage::decode(message.clone(), bytes)?)
            }
            Self::Text => Decoded::Text(str::from_utf8(bytes)?),
            Self::Untyped(decoder) => match str::from_utf8(bytes).ok().filter(is_prose) {
                Some(text) => Decoded::Text(text),
                None => Decoded::Layout(decoder.decode(bytes)?),
            },
        })
    }

    /// A payload from the JSON that `echo --json` prints. Text needs no quotes.
    pub(crate) fn compose(&self, text: &str) -> Result<Vec<u8>> {
        let quoted = serde_json::from_str::<String>(text).ok();
        match self {
            Self::Layout(schema, _) => compose::payload(schema, text),
            Self::Protobuf(message) => {
                let mut input = serde_json::Deserializer::from_str(text);
                let value = DynamicMessage::deserialize(message.clone(), &mut input)
                    .and_then(|value| input.end().map(|()| value))
                    .map_err(|error| {
                        format!("the message is no {}: {error}", message.full_name())
                    })?;
                Ok(value.encode_to_vec())
            }
            Self::Bytes(_) if quoted.is_none() => compose::payload(&<[u8]>::schema(), text),
            _ => Ok(quoted.unwrap_or_else(|| text.into()).into()),
        }
    }

    /// Writes a table of the type's parts, after a blank line, if it has any.
    pub(crate) fn outline(&self, out: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Layout(schema, _) => {
                writeln!(out).and_then(|()| terminal::table(out, &outline::of_layout(schema)))
            }
            Self::Protobuf(message) => {
                writeln!(out).and_then(|()| terminal::table(out, &outline::of_protobuf(message)))
            }
            _ => Ok(()),
        }
    }
}

/// The schema of a transparent type.
pub(crate) fn layout(message: &MessageType) -> Option<Schema> {
    let text = str::from_utf8(&message.schema).ok();
    text.filter(|_| message.encoding == Encoding::Transparent)?
        .parse()
        .ok()
}

/// How messages are printed.
#[derive(clap::Args)]
pub(crate) struct Style {
    /// Print long arrays in full
    #[arg(long)]
    full: bool,
    /// Print each message in full, as a line of JSON
    #[arg(long)]
    pub(crate) json: bool,
}

impl Style {
    /// A message as one line, with its end.
    pub(crate) fn line(&self, format: &Format, bytes: &[u8]) -> Result<Vec<u8>> {
        let (message, mut line) = (format.decode(bytes)?, Vec::new());
        if self.json {
            json::line(&mut line, &message)?;
            return Ok(line);
        }
        let mut printer = Printer {
            out: &mut line,
            shown: if self.full { usize::MAX } else { SHOWN },
        };
        match message {
            Decoded::Layout(value) => printer.value(value),
            Decoded::Protobuf(message) => printer.message(&message),
            Decoded::Text(text) => printer.text(text),
        }?;
        line.push(b'\n');
        Ok(line)
    }
}

impl Serialize for Decoded<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const OPTIONS: SerializeOptions = SerializeOptions::new()
            .use_proto_field_name(true)
            .skip_default_fields(false)
            .stringify_64_bit_integers(false);
        match self {
            Self::Layout(value) => json::Payload(value.clone()).serialize(serializer),
            Self::Protobuf(message) => message.serialize_with_options(serializer, &OPTIONS),
            Self::Text(text) => serializer.serialize_str(text),
        }
    }
}

/// A type, as a user gives it.
#[derive(Clone)]
pub(crate) enum TypeName {
    Layout(Schema),
    /// `string`, `bytes`, or the name of a type that an endpoint announces.
    Named(String),
}

impl FromStr for TypeName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(schema) => Ok(Self::Layout(schema)),
            Err(_)
                if text
                    .chars()
                    .all(|c| c.is_alphanumeric() || "._".contains(c)) =>
            {
                Ok(Self::Named(text.into()))
            }
            Err(error) => Err(error.to_string()),
        }
    }
}

impl TypeName {
    pub(crate) fn resolve(&self, robot: &dyn Robot) -> Result<MessageType> {
        let name = match self {
            Self::Layout(schema) => return Ok(MessageType::transparent(schema)),
            Self::Named(name) => name,
        };
        let mut known = vec![MessageType::TEXT, MessageType::BYTES];
        if known.iter().all(|message| message.name != *name) {
            known.extend(robot.sides("/**")?.into_iter().flat_map(|side| side.types));
        }
        let found = known.iter().find(|message| message.name == *name);
        found.cloned().ok_or_else(|| {
            let suggestion = names::suggestion(name, known.iter().map(|it| &it.name));
            format!(
                "no endpoint of {} has the type '{name}'{suggestion}",
                robot.place()
            )
            .into()
        })
    }
}
