//! Finding numbers in a message by paths such as `steps[1].Move.speed`.

use std::fmt;

use prost_reflect::{FieldDescriptor, Kind as Proto, MessageDescriptor};
use roplat::comm::Shareable;
use roplat::schema::{self, Kind, Layout, Schema};
use serde_json::Value as Json;

use super::numbers::Numbers;
use crate::format::Format;
use crate::{Result, names};

/// As many as colours tell apart.
pub(super) const MOST_CURVES: usize = 8;

const HEADER: &str = "openember.msgs.common.v1.Header";

/// The steps to a number: names of fields and variants, and indices.
#[derive(Clone)]
pub(super) struct Path(Vec<String>);

/// A part of a type.
#[derive(Clone)]
enum Part<'a> {
    Number,
    List(&'a Layout, usize),
    Fields(&'a [schema::Field]),
    Variants(&'a [schema::Variant]),
    Frame(&'a Layout, &'a Layout),
    Message(MessageDescriptor),
    Repeated(Proto),
    /// An array or an object.
    Json(&'a Json),
}

/// The numbers that `fields` name, or with none the message's first numbers. Text has those of its
/// `first` message.
pub(super) fn resolve(format: &Format, first: &[u8], fields: &[String]) -> Result<Vec<Path>> {
    let (bytes, first) = (
        <[u8]>::schema(),
        format.decode(first).ok().map(Numbers::from),
    );
    let (root, name) = match (format, &first) {
        (Format::Layout(schema, _), _) => (Part::of_schema(schema), schema.name()),
        (Format::Protobuf(message), _) => {
            (Part::Message(message.clone()), message.full_name().into())
        }
        (_, Some(Numbers::Json(value))) => (Part::of_json(value), "the text, as JSON,".into()),
        _ => (Part::of_schema(&bytes), bytes.name()),
    };
    let mut paths = Vec::new();
    for field in fields {
        let (mut path, mut part) = (Path(Vec::new()), root.clone());
        for step in field.split(['.', '[', ']']).filter(|step| !step.is_empty()) {
            part = (part.child(step))
                .ok_or_else(|| format!("{name} has no '{field}': {}", part.hint(&path, step)))?;
            path.0.push(step.into());
        }
        let before = paths.len();
        part.add_numbers(&mut path, &mut paths, &mut Vec::new());
        if paths.len() > MOST_CURVES {
            return Err(format!("with '{field}' there are more than {MOST_CURVES} curves").into());
        } else if paths.len() == before {
            return Err(format!("'{field}' has no numbers").into());
        }
    }
    if fields.is_empty() {
        // A header's count and time would dwarf all other curves.
        let mut passed_over = vec![HEADER.into()];
        root.add_numbers(&mut Path(Vec::new()), &mut paths, &mut passed_over);
        paths.truncate(MOST_CURVES);
    }
    match paths.is_empty() {
        true => Err(format!("{name} has no numbers").into()),
        false => Ok(paths),
    }
}

impl<'a> Part<'a> {
    fn of_schema(schema: &'a Schema) -> Self {
        match (schema.head(), schema.element()) {
            (Some(header), Some(element)) => Self::Frame(header, element),
            (None, Some(element)) => Self::List(element, usize::MAX),
            (layout, None) => layout.map_or(Self::Fields(&[]), Self::of),
        }
    }

    fn of_field(field: &FieldDescriptor) -> Self {
        match field.kind() {
            _ if field.is_map() => Self::Fields(&[]),
            kind if field.is_list() => Self::Repeated(kind),
            kind => Self::of_kind(&kind),
        }
    }

    fn of_kind(kind: &Proto) -> Self {
        match kind {
            Proto::Message(message) => Self::Message(message.clone()),
            Proto::String | Proto::Bytes => Self::Fields(&[]),
            _ => Self::Number,
        }
    }

    fn of_json(value: &'a Json) -> Self {
        match value {
            Json::Number(_) | Json::Bool(_) => Self::Number,
            _ => Self::Json(value),
        }
    }

    fn of(layout: &'a Layout) -> Self {
        match layout.kind() {
            Kind::Primitive(_) => Self::Number,
            Kind::Array { element, len } => Self::List(element, len),
            Kind::Vec { element, capacity } => Self::List(element, capacity),
            Kind::Struct { fields, .. } => Self::Fields(fields),
            Kind::Enum { variants, .. } => Self::Variants(variants),
            Kind::Str { .. } => Self::Fields(&[]),
        }
    }

    /// The parts within it, but of a long list only one more than can be drawn.
    fn children(&self) -> Vec<(String, Self)> {
        match *self {
            Self::Message(ref message) => (message.fields())
                .map(|field| (field.name().into(), Self::of_field(&field)))
                .collect(),
            Self::Repeated(ref kind) => (0..=MOST_CURVES)
                .map(|index| (index.to_string(), Self::of_kind(kind)))
                .collect(),
            Self::Json(Json::Array(items)) => (items.iter().enumerate())
                .map(|(index, item)| (index.to_string(), Self::of_json(item)))
                .collect(),
            Self::Json(value) => (value.as_object().into_iter().flatten())
                .map(|(name, item)| (name.clone(), Self::of_json(item)))
                .collect(),
            Self::Number => Vec::new(),
            Self::List(element, len) => (0..len.min(MOST_CURVES + 1))
                .map(|index| (index.to_string(), Self::of(element)))
                .collect(),
            Self::Fields(fields) => (fields.iter())
                .map(|field| (field.name().into(), Self::of(field.layout())))
                .collect(),
            Self::Variants(variants) => (variants.iter())
                .map(|variant| (variant.name().into(), Self::Fields(variant.fields())))
                .collect(),
            Self::Frame(header, element) => vec![
                ("header".into(), Self::of(header)),
                ("data".into(), Self::List(element, usize::MAX)),
            ],
        }
    }

    fn child(&self, step: &str) -> Option<Self> {
        match *self {
            Self::Repeated(ref kind) => step.parse::<usize>().ok().map(|_| Self::of_kind(kind)),
            Self::List(element, len) => {
                (step.parse::<usize>().ok()? < len).then(|| Self::of(element))
            }
            _ => Some(
                self.children()
                    .into_iter()
                    .find(|(name, _)| name == step)?
                    .1,
            ),
        }
    }

    fn hint(&self, path: &Path, step: &str) -> String {
        let place = if path.0.is_empty() {
            "it".into()
        } else {
            format!("'{path}'")
        };
        let names = Vec::from_iter(self.children().into_iter().map(|(name, _)| name));
        match self {
            Self::List(_, usize::MAX) | Self::Repeated(_) => format!("{place} is a list"),
            Self::List(_, len) => format!("{place} is a list of {len}"),
            _ if names.is_empty() => format!("{place} has no fields"),
            _ => format!(
                "{place} has {}{}",
                names.join(", "),
                names::suggestion(step, &names)
            ),
        }
    }

    /// Stops once there are too many. `within` has the protobuf types not to enter, since one may hold itself.
    fn add_numbers(&self, path: &mut Path, paths: &mut Vec<Path>, within: &mut Vec<String>) {
        let (depth, found) = (within.len(), paths.len());
        match self {
            Self::Number => paths.push(path.clone()),
            Self::Message(message) if within.iter().any(|it| it == message.full_name()) => return,
            Self::Message(message) => within.push(message.full_name().into()),
            _ => {}
        }
        for (name, child) in self.children() {
            let before = paths.len();
            path.0.push(name);
            child.add_numbers(path, paths, within);
            path.0.pop();
            // If the first item of a list has no numbers, none has.
            let is_barren =
                matches!(self, Self::List(..) | Self::Repeated(_)) && paths.len() == before;
            if is_barren || paths.len() > MOST_CURVES {
                break;
            }
        }
        // A type without numbers is not searched twice.
        if paths.len() > found {
            within.truncate(depth);
        }
    }
}

impl Path {
    /// `None` if the list is shorter in this message, or it has another variant.
    pub(super) fn number(&self, message: &Numbers) -> Option<f64> {
        message.at(&self.0)
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("value");
        }
        self.0
            .iter()
            .enumerate()
            .try_for_each(|(depth, step)| match depth {
                _ if step.parse::<usize>().is_ok() => write!(f, "[{step}]"),
                0 => write!(f, "{step}"),
                _ => write!(f, ".{step}"),
            })
    }
}
