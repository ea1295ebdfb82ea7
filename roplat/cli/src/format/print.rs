//! Messages for people.

use std::fmt::Display;
use std::io::{self, Write};

use prost_reflect::{DynamicMessage, Kind, ReflectMessage, Value as Proto};
use roplat::schema::Value;

use crate::terminal;

/// Writes a value on one line, much as Rust would.
pub(super) struct Printer<W> {
    pub(super) out: W,
    /// The most elements of a list.
    pub(super) shown: usize,
}

impl<W: Write> Printer<W> {
    pub(super) fn value(&mut self, value: Value<'_>) -> io::Result<()> {
        match value {
            Value::Bool(value) => write!(self.out, "{value}"),
            Value::Int(value) => write!(self.out, "{value}"),
            Value::F32(value) => write!(self.out, "{value:?}"),
            Value::F64(value) => write!(self.out, "{value:?}"),
            Value::Str(text) => self.text(text),
            Value::List(items) => self.list(items, Self::value),
            Value::Struct(fields) => self.fields(fields, Self::value),
            Value::Variant(name, fields) if fields.len() == 0 => write!(self.out, "{name}"),
            Value::Variant(name, fields) => {
                write!(self.out, "{name} ").and_then(|()| self.fields(fields, Self::value))
            }
            Value::Frame(header, data) => {
                self.value(*header)?;
                write!(self.out, " ")?;
                self.list(data, Self::value)
            }
        }
    }

    pub(super) fn text(&mut self, text: &str) -> io::Result<()> {
        write!(self.out, "{}", terminal::escaped(format_args!("{text:?}")))
    }

    /// Zeros are shown, but not a message or an optional field that is absent.
    pub(super) fn message(&mut self, message: &DynamicMessage) -> io::Result<()> {
        let descriptor = message.descriptor();
        let present =
            (descriptor.fields()).filter(|it| !it.supports_presence() || message.has_field(it));
        let named = present.map(|field| (terminal::escaped(field.name()), field));
        self.fields(named, |this, field| {
            this.proto(&message.get_field(&field), &field.kind())
        })
    }

    fn proto(&mut self, value: &Proto, kind: &Kind) -> io::Result<()> {
        match value {
            Proto::Message(message) => self.message(message),
            Proto::String(text) => self.text(text),
            Proto::Bytes(bytes) => {
                self.list(bytes.iter().map(|it| Value::Int((*it).into())), Self::value)
            }
            Proto::List(items) => self.list(items.iter(), |this, item| this.proto(item, kind)),
            Proto::Map(entries) => {
                let entry = kind.as_message().expect("a map has entries");
                let kind = entry.map_entry_value_field().kind();
                let mut entries = Vec::from_iter(entries);
                entries.sort_by_key(|(key, _)| *key);
                let named = entries.into_iter().map(|(key, value)| match key.as_str() {
                    Some(text) => (terminal::escaped(format_args!("{text:?}")), value),
                    None => (scalar(&key.clone().into()), value),
                });
                self.fields(named, |this, value| this.proto(value, &kind))
            }
            Proto::EnumNumber(number) => {
                match kind.as_enum().and_then(|it| it.get_value(*number)) {
                    Some(known) => write!(self.out, "{}", terminal::escaped(known.name())),
                    None => write!(self.out, "{number}"),
                }
            }
            other => write!(self.out, "{}", scalar(other)),
        }
    }

    fn list<T>(
        &mut self,
        items: impl ExactSizeIterator<Item = T>,
        each: impl Fn(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        let hidden = items.len().saturating_sub(self.shown);
        write!(self.out, "[")?;
        for (index, item) in items.take(self.shown).enumerate() {
            write!(self.out, "{}", separator(index))?;
            each(self, item)?;
        }
        if hidden > 0 {
            write!(self.out, ", … {hidden} more")?;
        }
        write!(self.out, "]")
    }

    fn fields<T>(
        &mut self,
        fields: impl Iterator<Item = (impl Display, T)>,
        each: impl Fn(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        write!(self.out, "{{")?;
        for (index, (name, value)) in fields.enumerate() {
            write!(self.out, "{}{name}: ", separator(index))?;
            each(self, value)?;
        }
        write!(self.out, "}}")
    }
}

/// A number or a flag, and nothing for any other value.
fn scalar(value: &Proto) -> String {
    match value {
        Proto::Bool(value) => value.to_string(),
        Proto::I32(value) => value.to_string(),
        Proto::I64(value) => value.to_string(),
        Proto::U32(value) => value.to_string(),
        Proto::U64(value) => value.to_string(),
        Proto::F32(value) => format!("{value:?}"),
        Proto::F64(value) => format!("{value:?}"),
        _ => String::new(),
    }
}

fn separator(index: usize) -> &'static str {
    if index == 0 { "" } else { ", " }
}
