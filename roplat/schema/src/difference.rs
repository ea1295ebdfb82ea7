//! Names the first difference between the schema of a channel and that of an end.

use std::fmt::Display;
use std::ops::ControlFlow;

use crate::{Field, Kind, Layout, Schema, Variant};

/// Breaks with the sentence.
type Search = ControlFlow<String>;

pub(crate) fn between(channel: &Schema, end: &Schema) -> Option<String> {
    schemas(channel, end).break_value()
}

/// `path` is empty for the payload as a whole.
fn same<T: PartialEq + Display>(path: &str, what: &str, channel: T, end: T) -> Search {
    if channel == end {
        return ControlFlow::Continue(());
    }
    let place = if path.is_empty() {
        String::new()
    } else {
        format!("at `{path}`, ")
    };
    ControlFlow::Break(format!(
        "{place}the channel has {what}{channel}, but this end has {what}{end}"
    ))
}

fn schemas(channel: &Schema, end: &Schema) -> Search {
    same(
        "",
        "",
        format!("`{}`", channel.name()),
        format!("`{}`", end.name()),
    )?;
    for part in [Schema::head, Schema::element] {
        if let (Some(channel), Some(end)) = (part(channel), part(end)) {
            layouts(&channel.name(), channel, end)?;
        }
    }
    ControlFlow::Continue(())
}

/// Looks at what a user writes (names, types, order) before what follows from it (sizes).
fn layouts(path: &str, channel: &Layout, end: &Layout) -> Search {
    if channel == end {
        return ControlFlow::Continue(());
    }
    same(
        path,
        "",
        format!("`{}`", channel.name()),
        format!("`{}`", end.name()),
    )?;
    match (channel.kind(), end.kind()) {
        (Kind::Array { element: a, .. }, Kind::Array { element: b, .. })
        | (Kind::Vec { element: a, .. }, Kind::Vec { element: b, .. }) => {
            layouts(&format!("{path}[]"), a, b)?
        }
        (Kind::Struct { fields: a, .. }, Kind::Struct { fields: b, .. }) => fields(path, a, b)?,
        (
            Kind::Enum {
                tag: tag_a,
                variants: a,
                ..
            },
            Kind::Enum {
                tag: tag_b,
                variants: b,
                ..
            },
        ) => {
            same(path, "a tag of type ", tag_a, tag_b)?;
            variants(path, a, b)?;
        }
        (a, b) => same(path, "", kind_name(a), kind_name(b))?,
    }
    same(path, "alignment ", channel.align(), end.align())?;
    same(path, "version ", channel.version(), end.version())
}

fn kind_name(kind: Kind<'_>) -> &'static str {
    match kind {
        Kind::Struct { .. } => "a struct",
        Kind::Enum { .. } => "an enum",
        _ => "a built-in type",
    }
}

fn member(what: &str, name: Option<&str>) -> String {
    name.map_or_else(
        || format!("no further {what}"),
        |name| format!("the {what} `{name}`"),
    )
}

fn fields(path: &str, channel: &[Field], end: &[Field]) -> Search {
    for index in 0..channel.len().max(end.len()) {
        let name = |fields: &[Field]| member("field", fields.get(index).map(Field::name));
        same(path, "", name(channel), name(end))?;
        let (channel, end) = (&channel[index], &end[index]);
        layouts(
            &format!("{path}.{}", channel.name()),
            channel.layout(),
            end.layout(),
        )?;
    }
    ControlFlow::Continue(())
}

fn variants(path: &str, channel: &[Variant], end: &[Variant]) -> Search {
    let variant_path = |variant: &Variant| format!("{path}::{}", variant.name());
    for index in 0..channel.len().max(end.len()) {
        let name = |variants: &[Variant]| member("variant", variants.get(index).map(Variant::name));
        same(path, "", name(channel), name(end))?;
        let (channel, end) = (&channel[index], &end[index]);
        same(&variant_path(channel), "the tag ", channel.tag(), end.tag())?;
        fields(&variant_path(channel), channel.fields(), end.fields())?;
    }
    // One variant's types move the others' fields, so offsets are the cause only if no type is.
    for (variant, other) in channel.iter().zip(end) {
        for (a, b) in variant.fields().iter().zip(other.fields()) {
            same(
                &format!("{}.{}", variant_path(variant), a.name()),
                "offset ",
                a.offset(),
                b.offset(),
            )?;
        }
    }
    ControlFlow::Continue(())
}
