//! The number at a path, in a message of any format.

use prost_reflect::{ReflectMessage, Value as Proto};
use roplat::schema::Value;
use serde_json::Value as Json;

use crate::format::Decoded;

pub(super) enum Numbers<'a> {
    Layout(Value<'a>),
    Protobuf(Proto),
    /// Text is read as JSON, which a bare number is too.
    Json(Json),
}

impl<'a> From<Decoded<'a>> for Numbers<'a> {
    fn from(message: Decoded<'a>) -> Self {
        match message {
            Decoded::Layout(value) => Self::Layout(value),
            Decoded::Protobuf(message) => Self::Protobuf(Proto::Message(message)),
            Decoded::Text(text) => Self::Json(serde_json::from_str(text).unwrap_or_default()),
        }
    }
}

impl Numbers<'_> {
    pub(super) fn at(&self, steps: &[String]) -> Option<f64> {
        match self {
            Self::Layout(value) => in_layout(value.clone(), steps),
            Self::Protobuf(value) => in_protobuf(value, steps),
            Self::Json(value) => in_json(value, steps),
        }
    }
}

fn in_layout(message: Value, steps: &[String]) -> Option<f64> {
    let value = steps.iter().try_fold(message, |value, step| match value {
        Value::List(mut items) => items.nth(step.parse().ok()?),
        Value::Struct(mut fields) => Some(fields.find(|(name, _)| name == step)?.1),
        Value::Variant(name, fields) => (name == step).then_some(Value::Struct(fields)),
        Value::Frame(header, _) if step == "header" => Some(*header),
        Value::Frame(_, data) => Some(Value::List(data)),
        _ => None,
    });
    match value? {
        Value::Bool(value) => Some(value.into()),
        Value::Int(value) => Some(value as f64),
        Value::F32(value) => Some(value.into()),
        Value::F64(value) => Some(value),
        _ => None,
    }
}

fn in_protobuf(value: &Proto, steps: &[String]) -> Option<f64> {
    match (value, steps) {
        (Proto::Message(message), [step, rest @ ..]) => {
            let field = message.descriptor().get_field_by_name(step)?;
            let is_present = !field.supports_presence() || message.has_field(&field);
            in_protobuf(&*is_present.then(|| message.get_field(&field))?, rest)
        }
        (Proto::List(items), [step, rest @ ..]) => {
            in_protobuf(items.get(step.parse::<usize>().ok()?)?, rest)
        }
        (&Proto::Bool(value), []) => Some(value.into()),
        (&(Proto::I32(value) | Proto::EnumNumber(value)), []) => Some(value.into()),
        (&Proto::U32(value), []) => Some(value.into()),
        (&Proto::I64(value), []) => Some(value as f64),
        (&Proto::U64(value), []) => Some(value as f64),
        (&Proto::F32(value), []) => Some(value.into()),
        (&Proto::F64(value), []) => Some(value),
        _ => None,
    }
}

fn in_json(message: &Json, steps: &[String]) -> Option<f64> {
    let value = steps.iter().try_fold(message, |value, step| match value {
        Json::Array(items) => items.get(step.parse::<usize>().ok()?),
        _ => value.get(step),
    })?;
    value.as_f64().or(value.as_bool().map(f64::from))
}
