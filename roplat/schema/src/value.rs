//! Reads a payload by its schema alone, for tools that have no generated code.

use std::slice;

use crate::{Checker, Field, Invalid, Kind, Layout, Primitive, Schema};

/// Turns the payloads of one schema into [`Value`]s.
#[derive(Clone, Debug)]
pub struct Decoder {
    schema: Schema,
    checker: Option<Checker>,
}

/// Why bytes are not a payload of a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// No payload has this many bytes.
    #[error("a payload of this type cannot be {0} bytes long")]
    Size(usize),
    /// The bytes are not a valid value.
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

/// A view of a valid payload or of a part of one. Nothing is copied, however large it is.
#[derive(Clone, Debug)]
pub enum Value<'a> {
    /// A `bool`.
    Bool(bool),
    /// Any integer.
    Int(i128),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A bounded string.
    Str(&'a str),
    /// An array, a bounded vector, or a variable-size payload without a header.
    List(Elements<'a>),
    /// A struct.
    Struct(Members<'a>),
    /// An enum: the name of its variant, and that variant's fields.
    Variant(&'a str, Members<'a>),
    /// A variable-size payload with a header: the header, and the data.
    Frame(Box<Value<'a>>, Elements<'a>),
}

/// The elements of a [`Value::List`].
#[derive(Clone, Debug)]
pub struct Elements<'a> {
    layout: &'a Layout,
    chunks: slice::ChunksExact<'a, u8>,
}

/// The names and values of fields, in order.
#[derive(Clone, Debug)]
pub struct Members<'a> {
    fields: slice::Iter<'a, Field>,
    bytes: &'a [u8],
}

impl Decoder {
    /// A decoder for `schema`.
    pub fn new(schema: &Schema) -> Self {
        Self {
            schema: schema.clone(),
            checker: schema.checker(),
        }
    }

    /// Checks and views `payload`: the schema's head, then whole elements. It need not be aligned.
    pub fn decode<'a>(&'a self, payload: &'a [u8]) -> Result<Value<'a>, DecodeError> {
        let wrong_size = DecodeError::Size(payload.len());
        let data = payload.get(self.schema.head_size()..).ok_or(wrong_size)?;
        let count = self
            .schema
            .element_size()
            .map_or(0, |size| data.len() / size);
        if data.len() != count * self.schema.element_size().unwrap_or(0) {
            return Err(wrong_size);
        }
        if let Some(checker) = &self.checker {
            // SAFETY: the slice holds the head and `count` elements.
            unsafe { checker.check(payload.as_ptr(), count) }?;
        }
        let head = self.schema.head().map(|layout| view(layout, payload));
        let data = self
            .schema
            .element()
            .map(|layout| elements(layout, data, count));
        Ok(match (head, data) {
            (Some(header), Some(data)) => Value::Frame(Box::new(header), data),
            (Some(message), None) => message,
            (None, data) => Value::List(data.expect("a schema has a head or elements")),
        })
    }
}

/// The checked value at the start of `bytes`.
fn view<'a>(layout: &'a Layout, bytes: &'a [u8]) -> Value<'a> {
    let len = || Primitive::U32.read_integer(bytes) as usize;
    let data = &bytes[layout.data_offset()..];
    let members = |fields: &'a [Field]| Members {
        fields: fields.iter(),
        bytes,
    };
    match layout.kind() {
        Kind::Primitive(primitive) => match (primitive, primitive.read_integer(bytes)) {
            (Primitive::Bool, bits) => Value::Bool(bits != 0),
            (Primitive::F32, bits) => Value::F32(f32::from_bits(bits as u32)),
            (Primitive::F64, bits) => Value::F64(f64::from_bits(bits as u64)),
            (_, int) => Value::Int(int),
        },
        Kind::Array { element, len } => Value::List(elements(element, data, len)),
        Kind::Vec { element, .. } => Value::List(elements(element, data, len())),
        Kind::Str { .. } => Value::Str(str::from_utf8(&data[..len()]).expect("it was checked")),
        Kind::Struct { fields, .. } => Value::Struct(members(fields)),
        Kind::Enum { tag, variants, .. } => {
            let tag = tag.read_integer(bytes);
            let variant = variants
                .iter()
                .find(|variant| variant.tag() == tag)
                .expect("it was checked");
            Value::Variant(variant.name(), members(variant.fields()))
        }
    }
}

fn elements<'a>(layout: &'a Layout, bytes: &'a [u8], count: usize) -> Elements<'a> {
    Elements {
        layout,
        chunks: bytes[..count * layout.size()].chunks_exact(layout.size()),
    }
}

impl<'a> Iterator for Elements<'a> {
    type Item = Value<'a>;

    fn next(&mut self) -> Option<Value<'a>> {
        self.chunks.next().map(|bytes| view(self.layout, bytes))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.chunks.size_hint()
    }
}

impl ExactSizeIterator for Elements<'_> {}

impl<'a> Iterator for Members<'a> {
    type Item = (&'a str, Value<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        self.fields.next().map(|field| {
            (
                field.name(),
                view(field.layout(), &self.bytes[field.offset()..]),
            )
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.fields.size_hint()
    }
}

impl ExactSizeIterator for Members<'_> {}
