//! Output for programs: one JSON value on each line.

use std::io::{self, Write};

use roplat::schema::Value;
use serde::ser::{Serialize, Serializer};

use crate::terminal::is_active;

pub(crate) fn line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(
        &mut *out, Inert,
    ))?;
    writeln!(out)
}

/// Also escapes the characters that JSON allows but a terminal obeys.
struct Inert;

impl serde_json::ser::Formatter for Inert {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        fragment
            .chars()
            .try_for_each(|character| match is_active(character) {
                true => write!(out, "\\u{:04x}", u32::from(character)),
                false => write!(out, "{character}"),
            })
    }
}

/// A message, written straight from its bytes.
pub(crate) struct Payload<'a>(pub(crate) Value<'a>);

impl Serialize for Payload<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.clone() {
            Value::Bool(value) => serializer.serialize_bool(value),
            Value::Int(value) => serializer.serialize_i128(value),
            Value::F32(value) if value.is_finite() => serializer.serialize_f32(value),
            Value::F64(value) if value.is_finite() => serializer.serialize_f64(value),
            Value::F32(value) => serializer.serialize_str(not_finite(value.into())),
            Value::F64(value) => serializer.serialize_str(not_finite(value)),
            Value::Str(text) => serializer.serialize_str(text),
            Value::List(items) => serializer.collect_seq(items.map(Payload)),
            Value::Struct(fields) => {
                serializer.collect_map(fields.map(|(name, value)| (name, Payload(value))))
            }
            Value::Variant(name, fields) if fields.len() == 0 => serializer.serialize_str(name),
            Value::Variant(name, fields) => {
                serializer.collect_map([(name, Payload(Value::Struct(fields)))])
            }
            Value::Frame(header, data) => serializer.collect_map([
                ("header", Payload(*header)),
                ("data", Payload(Value::List(data))),
            ]),
        }
    }
}

/// JSON has no such numbers, and `null` would not tell them apart.
fn not_finite(value: f64) -> &'static str {
    match value {
        f64::INFINITY => "Infinity",
        f64::NEG_INFINITY => "-Infinity",
        _ => "NaN",
    }
}
