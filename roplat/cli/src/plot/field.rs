//! Finding numbers in a message by paths such as `steps[1].Move.speed`.

use std::fmt;

use roplat::schema::{self, Kind, Layout, Schema, Value};

use crate::{Result, names};

/// As many as colours tell apart.
pub(super) const MOST_CURVES: usize = 8;

/// The steps to a number: names of fields and variants, and indices.
#[derive(Clone)]
pub(super) struct Path(Vec<String>);

/// A part of a type.
#[derive(Clone, Copy)]
enum Part<'a> {
    Number,
    List(&'a Layout, usize),
    Fields(&'a [schema::Field]),
    Variants(&'a [schema::Variant]),
    Frame(&'a Layout, &'a Layout),
}

/// The numbers that `fields` name, or with none the message's first numbers.
pub(super) fn resolve(schema: &Schema, fields: &[String]) -> Result<Vec<Path>> {
    let root = match (schema.head(), schema.element()) {
        (Some(header), Some(element)) => Part::Frame(header, element),
        (None, Some(element)) => Part::List(element, usize::MAX),
        (layout, None) => layout.map_or(Part::Fields(&[]), Part::of),
    };
    let mut paths = Vec::new();
    for field in fields {
        let (mut path, mut part) = (Path(Vec::new()), root);
        for step in field.split(['.', '[', ']']).filter(|step| !step.is_empty()) {
            part = (part.child(step)).ok_or_else(|| {
                format!(
                    "{} has no '{field}': {}",
                    schema.name(),
                    part.hint(&path, step)
                )
            })?;
            path.0.push(step.into());
        }
        let before = paths.len();
        part.add_numbers(&mut path, &mut paths);
        if paths.len() > MOST_CURVES {
            return Err(format!("with '{field}' there are more than {MOST_CURVES} curves").into());
        } else if paths.len() == before {
            return Err(format!("'{field}' has no numbers").into());
        }
    }
    if fields.is_empty() {
        root.add_numbers(&mut Path(Vec::new()), &mut paths);
        paths.truncate(MOST_CURVES);
    }
    match paths.is_empty() {
        true => Err(format!("{} has no numbers", schema.name()).into()),
        false => Ok(paths),
    }
}

impl<'a> Part<'a> {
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
    fn children(self) -> Vec<(String, Self)> {
        match self {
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

    fn child(self, step: &str) -> Option<Self> {
        match self {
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

    fn hint(self, path: &Path, step: &str) -> String {
        let place = if path.0.is_empty() {
            "it".into()
        } else {
            format!("'{path}'")
        };
        let names = Vec::from_iter(self.children().into_iter().map(|(name, _)| name));
        match self {
            Self::List(_, usize::MAX) => format!("{place} is a list"),
            Self::List(_, len) => format!("{place} is a list of {len}"),
            _ if names.is_empty() => format!("{place} has no fields"),
            _ => format!(
                "{place} has {}{}",
                names.join(", "),
                names::suggestion(step, &names)
            ),
        }
    }

    /// Stops once there are too many.
    fn add_numbers(self, path: &mut Path, paths: &mut Vec<Path>) {
        if matches!(self, Self::Number) {
            paths.push(path.clone());
        }
        for (name, child) in self.children() {
            let before = paths.len();
            path.0.push(name);
            child.add_numbers(path, paths);
            path.0.pop();
            // If the first item of a list has no numbers, none has.
            let is_barren = matches!(self, Self::List(..)) && paths.len() == before;
            if is_barren || paths.len() > MOST_CURVES {
                return;
            }
        }
    }
}

impl Path {
    /// `None` if the list is shorter in this message, or the enum has another variant.
    pub(super) fn number(&self, message: Value) -> Option<f64> {
        let value = self.0.iter().try_fold(message, |value, step| match value {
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
