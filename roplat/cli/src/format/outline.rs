//! The parts of a type, as a table.

use prost_reflect::{FieldDescriptor, Kind as Proto, MessageDescriptor};
use roplat::schema::{Field, Kind, Layout, Schema};

/// A row for each field of a message. A type within it is opened where it first appears.
pub(super) fn of_protobuf(message: &MessageDescriptor) -> Vec<[String; 2]> {
    let mut rows = vec![
        ["NUMBER", "FIELD"].map(String::from),
        [String::new(), message.full_name().into()],
    ];
    let mut opened = vec![Proto::Message(message.clone())];
    add_message(&mut rows, "  ", message, &mut opened);
    rows
}

fn add_message(
    rows: &mut Vec<[String; 2]>,
    indent: &str,
    message: &MessageDescriptor,
    opened: &mut Vec<Proto>,
) {
    let deeper = format!("{indent}  ");
    for field in message.fields() {
        let (label, kind) = label(&field);
        let choice = field.containing_oneof().filter(|it| !it.is_synthetic());
        let choice = choice.map_or_else(String::new, |it| format!(" (oneof {})", it.name()));
        let text = format!("{indent}{}: {label}{choice}", field.name());
        rows.push([field.number().to_string(), text]);
        if opened.contains(&kind) {
            continue;
        }
        opened.push(kind.clone());
        match kind {
            Proto::Message(inner) => add_message(rows, &deeper, &inner, opened),
            Proto::Enum(inner) => rows.extend((inner.values()).map(|it| {
                [
                    String::new(),
                    format!("{deeper}{} = {}", it.name(), it.number()),
                ]
            })),
            _ => {}
        }
    }
}

/// How a field's type is written, and the type of its values.
fn label(field: &FieldDescriptor) -> (String, Proto) {
    let name = |kind: &Proto| match kind {
        Proto::Message(message) => message.name().into(),
        Proto::Enum(enumeration) => enumeration.name().into(),
        scalar => format!("{scalar:?}"),
    };
    match field.kind() {
        Proto::Message(entry) if field.is_map() => {
            let [key, value] =
                [entry.map_entry_key_field(), entry.map_entry_value_field()].map(|it| it.kind());
            (format!("map<{}, {}>", name(&key), name(&value)), value)
        }
        kind if field.is_list() => (format!("repeated {}", name(&kind)), kind),
        kind => (name(&kind), kind),
    }
}

/// A row for each part of a payload. Within an array, the offsets are those of its first element.
pub(super) fn of_layout(schema: &Schema) -> Vec<[String; 3]> {
    let mut rows = vec![["OFFSET", "SIZE", "FIELD"].map(String::from)];
    let parts = [
        ("", schema.layout(), 0),
        ("header: ", schema.header(), 0),
        ("data: any number of ", schema.element(), schema.head_size()),
    ];
    for (label, layout, offset) in parts {
        layout.inspect(|layout| add_value(&mut rows, "", label, layout, offset));
    }
    rows
}

fn add_value(
    rows: &mut Vec<[String; 3]>,
    indent: &str,
    label: &str,
    layout: &Layout,
    offset: usize,
) {
    let version = if layout.version() == 1 {
        String::new()
    } else {
        format!(" (version {})", layout.version())
    };
    rows.push([
        offset.to_string(),
        layout.size().to_string(),
        format!("{indent}{label}{}{version}", layout.name()),
    ]);
    add_parts(rows, &format!("{indent}  "), layout, offset);
}

fn add_parts(rows: &mut Vec<[String; 3]>, indent: &str, layout: &Layout, offset: usize) {
    let add_fields = |rows: &mut Vec<_>, indent: &str, fields: &[Field]| {
        for field in fields {
            add_value(
                rows,
                indent,
                &format!("{}: ", field.name()),
                field.layout(),
                offset + field.offset(),
            );
        }
    };
    match layout.kind() {
        Kind::Primitive(_) | Kind::Str { .. } => {}
        Kind::Array { element, .. } | Kind::Vec { element, .. } => {
            add_parts(rows, indent, element, offset + layout.data_offset())
        }
        Kind::Struct { fields, .. } => add_fields(rows, indent, fields),
        Kind::Enum { variants, .. } => {
            for variant in variants {
                rows.push([
                    String::new(),
                    String::new(),
                    format!("{indent}{} = {}", variant.name(), variant.tag()),
                ]);
                add_fields(rows, &format!("{indent}  "), variant.fields());
            }
        }
    }
}
