//! A payload from the JSON that `echo --json` prints.
//!
//! Every field must be given: a zero that nobody wrote could be an order to a robot.

use roplat::schema::{Field, Kind, Layout, Primitive, Schema};
use serde_json::{Map, Value};

use crate::{Result, names};

pub(super) fn payload(schema: &Schema, text: &str) -> Result<Vec<u8>> {
    let value: Value =
        serde_json::from_str(text).map_err(|error| format!("the message is no JSON: {error}"))?;
    let mut bytes = vec![0; schema.head_size()];
    let data = match (schema.head(), schema.element()) {
        (Some(header), Some(_)) => {
            let parts = object(&value, "", ["header", "data"].into_iter())?;
            put(header, &parts["header"], "header", &mut bytes)?;
            (&parts["data"], "data")
        }
        (Some(layout), None) => return put(layout, &value, "", &mut bytes).map(|()| bytes),
        (None, _) => (&value, ""),
    };
    if let (Some(element), (data, path)) = (schema.element(), data) {
        let items = data.as_array().ok_or_else(|| expected(path, "a list"))?;
        bytes.resize(schema.head_size() + items.len() * element.size(), 0);
        put_items(element, items, path, &mut bytes[schema.head_size()..])?;
    }
    Ok(bytes)
}

/// Writes `value` at the start of `bytes`. `path` says where it is, for errors.
fn put(layout: &Layout, value: &Value, path: &str, bytes: &mut [u8]) -> Result {
    match layout.kind() {
        Kind::Primitive(primitive) => {
            let bits = bits(primitive, value).ok_or_else(|| match primitive.range() {
                Some((least, most)) => {
                    expected(path, &format!("an integer from {least} to {most}"))
                }
                None if primitive == Primitive::Bool => expected(path, "true or false"),
                None => expected(path, &format!("a number that fits an {primitive}")),
            })?;
            primitive.write_integer(bits, bytes);
        }
        Kind::Str { capacity } => {
            let text = (value.as_str().filter(|text| text.len() <= capacity))
                .ok_or_else(|| expected(path, &format!("a string of at most {capacity} bytes")))?;
            Primitive::U32.write_integer(text.len() as i128, bytes);
            bytes[layout.data_offset()..][..text.len()].copy_from_slice(text.as_bytes());
        }
        Kind::Array { element, len } => {
            let items = (value.as_array().filter(|items| items.len() == len))
                .ok_or_else(|| expected(path, &format!("a list of {len}")))?;
            put_items(element, items, path, bytes)?;
        }
        Kind::Vec { element, capacity } => {
            let items = (value.as_array().filter(|items| items.len() <= capacity))
                .ok_or_else(|| expected(path, &format!("a list of at most {capacity}")))?;
            Primitive::U32.write_integer(items.len() as i128, bytes);
            put_items(element, items, path, &mut bytes[layout.data_offset()..])?;
        }
        Kind::Struct { fields, .. } => put_fields(fields, value, path, bytes)?,
        Kind::Enum { tag, variants, .. } => {
            let no_fields = Value::Object(Map::new());
            let named = match value {
                Value::String(name) => Some((name, &no_fields)),
                Value::Object(entries) if entries.len() == 1 => entries.iter().next(),
                _ => None,
            };
            let find =
                |(name, fields)| Some((variants.iter().find(|it| it.name() == name)?, fields));
            let (variant, fields) = named.and_then(find).ok_or_else(|| {
                let names = Vec::from_iter(variants.iter().map(|variant| variant.name()));
                expected(path, &format!("one of {}", names.join(", ")))
            })?;
            tag.write_integer(variant.tag(), bytes);
            put_fields(
                variant.fields(),
                fields,
                &within(path, variant.name()),
                bytes,
            )?;
        }
    }
    Ok(())
}

fn put_items(element: &Layout, items: &[Value], path: &str, bytes: &mut [u8]) -> Result {
    let places = bytes.chunks_exact_mut(element.size());
    for (index, (item, bytes)) in items.iter().zip(places).enumerate() {
        put(element, item, &format!("{path}[{index}]"), bytes)?;
    }
    Ok(())
}

fn put_fields(fields: &[Field], value: &Value, path: &str, bytes: &mut [u8]) -> Result {
    let entries = object(value, path, fields.iter().map(Field::name))?;
    fields.iter().try_for_each(|field| {
        let (name, bytes) = (field.name(), &mut bytes[field.offset()..]);
        put(field.layout(), &entries[name], &within(path, name), bytes)
    })
}

/// An object with exactly these keys.
fn object<'a, 'k>(
    value: &'a Value,
    path: &str,
    keys: impl Iterator<Item = &'k str>,
) -> Result<&'a Map<String, Value>> {
    let keys = Vec::from_iter(keys);
    let wanted = || expected(path, &format!("an object with {}", keys.join(", ")));
    let entries = value.as_object().ok_or_else(wanted)?;
    if let Some(key) = entries.keys().find(|key| !keys.contains(&key.as_str())) {
        let suggestion = names::suggestion(key, &keys);
        return Err(format!("{}, and has '{key}'{suggestion}", wanted()).into());
    }
    match keys.iter().find(|key| !entries.contains_key(**key)) {
        Some(key) => Err(format!("{}, and lacks '{key}'", wanted()).into()),
        None => Ok(entries),
    }
}

fn bits(primitive: Primitive, value: &Value) -> Option<i128> {
    let float = || match value.as_str() {
        Some(name @ ("NaN" | "Infinity" | "-Infinity")) => name.parse().ok(),
        _ => value.as_f64(),
    };
    match primitive {
        Primitive::Bool => value.as_bool().map(i128::from),
        Primitive::F64 => Some(float()?.to_bits().into()),
        Primitive::F32 => {
            let (wide, narrow) = float().map(|wide| (wide, wide as f32))?;
            (narrow.is_finite() == wide.is_finite()).then(|| narrow.to_bits().into())
        }
        _ => {
            let (least, most) = primitive.range()?;
            (value.as_number()?.as_i128()).filter(|value| (least..=most).contains(value))
        }
    }
}

fn within(path: &str, name: &str) -> String {
    match path {
        "" => name.into(),
        _ => format!("{path}.{name}"),
    }
}

fn expected(path: &str, what: &str) -> String {
    match path {
        "" => format!("the message must be {what}"),
        _ => format!("`{path}` must be {what}"),
    }
}
