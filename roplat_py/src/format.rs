//! A layout in the terms of the buffer protocol (PEP 3118), from which numpy makes its dtype.

use std::ffi::CString;

use roplat::schema::{Kind, Layout, Primitive};

/// How an array of some layout is exported. Arrays within it become further dimensions.
pub(crate) struct Format {
    pub text: CString,
    pub item_size: usize,
    /// The lengths of the dimensions after the first.
    pub shape: Vec<isize>,
    /// The strides of all dimensions.
    pub strides: Vec<isize>,
}

impl Format {
    pub fn of(layout: &Layout) -> Self {
        let (mut shape, mut strides) = (Vec::new(), vec![layout.size() as isize]);
        let mut item = layout;
        while let Kind::Array { element, len } = item.kind() {
            shape.push(len as isize);
            strides.push(element.size() as isize);
            item = element;
        }
        Self {
            text: CString::new(text(item, Vec::new())).expect("names are identifiers"),
            item_size: item.size(),
            shape,
            strides,
        }
    }
}

/// The format of an array of `layout` with these dimensions.
fn text(layout: &Layout, mut shape: Vec<String>) -> String {
    let bounded = |element: &Layout, capacity: usize| {
        let data = text(element, vec![capacity.to_string()]);
        let data = (
            "data",
            layout.data_offset(),
            element.size() * capacity,
            data,
        );
        record(layout, [("len", 0, 4, code(Primitive::U32).into()), data])
    };
    let item = match layout.kind() {
        Kind::Primitive(primitive) => code(primitive).into(),
        Kind::Array { element, len } => {
            shape.push(len.to_string());
            return text(element, shape);
        }
        Kind::Str { capacity } => bounded(&Layout::primitive(Primitive::U8), capacity),
        Kind::Vec { element, capacity } => bounded(element, capacity),
        Kind::Struct { fields, .. } => record(
            layout,
            fields.iter().map(|field| {
                let (part, offset) = (field.layout(), field.offset());
                (field.name(), offset, part.size(), text(part, Vec::new()))
            }),
        ),
        Kind::Enum { tag, .. } => {
            let rest = layout.size() - tag.size();
            let payload = (rest > 0).then(|| ("_payload_", tag.size(), rest, format!("({rest})B")));
            let tag = ("tag", 0, tag.size(), code(tag).into());
            record(layout, [tag].into_iter().chain(payload))
        }
    };
    match shape.is_empty() {
        true => item,
        false => format!("({}){item}", shape.join(",")),
    }
}

/// A record of members, each with its name, offset, size and format. All padding is spelt out.
fn record<'a>(
    layout: &Layout,
    members: impl IntoIterator<Item = (&'a str, usize, usize, String)>,
) -> String {
    let padding = |bytes| match bytes {
        0 => String::new(),
        _ => format!("{bytes}x"),
    };
    let (mut text, mut end) = (String::from("T{"), 0);
    for (name, offset, size, format) in members {
        text += &format!("{}{format}:{name}:", padding(offset - end));
        end = offset + size;
    }
    text + &padding(layout.size() - end) + "}"
}

fn code(primitive: Primitive) -> &'static str {
    match primitive {
        Primitive::Bool => "?",
        Primitive::U8 => "B",
        Primitive::U16 => "H",
        Primitive::U32 => "I",
        Primitive::U64 => "L",
        Primitive::I8 => "b",
        Primitive::I16 => "h",
        Primitive::I32 => "i",
        Primitive::I64 => "l",
        Primitive::F32 => "f",
        Primitive::F64 => "d",
    }
}
