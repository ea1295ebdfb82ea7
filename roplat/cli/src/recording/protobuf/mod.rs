//! Transparent messages as protobuf, which every MCAP reader decodes and which loses no bit.
//!
//! A [`Mapping`] is made from the schema alone, and drives the descriptor, the encoder and the decoder.

mod decode;
mod describe;
mod encode;

use roplat::schema::{self, Kind, Layout, Primitive, Schema};

// Packed floats are copied whole, and protobuf has them little-endian.
const _: () = assert!(cfg!(target_endian = "little"));

/// How the payloads of one schema lie in a protobuf message.
pub(crate) struct Mapping {
    root: Record,
    /// The size of a payload without its variable part.
    head_size: usize,
}

/// A protobuf message.
struct Record {
    name: String,
    fields: Vec<Field>,
    /// For an enum with data: its tag's type, and the tag of each field. The fields are a `oneof`.
    choice: Option<(Primitive, Vec<i128>)>,
}

struct Field {
    name: String,
    offset: usize,
    part: Part,
}

enum Part {
    Number(Primitive),
    /// An enum without data.
    Named {
        name: String,
        tag: Primitive,
        values: Vec<(String, i32)>,
    },
    Text(Extent),
    Bytes(Extent),
    /// A repeated field, whose items are never lists.
    List {
        extent: Extent,
        stride: usize,
        item: Box<Part>,
    },
    Record(Record),
}

/// How many items there are, and where.
#[derive(Clone, Copy)]
enum Extent {
    Fixed(usize),
    /// A `u32` length, and the items at `offset`.
    Bounded {
        capacity: usize,
        offset: usize,
    },
    /// All the rest of the payload.
    Rest,
}

impl Mapping {
    pub(crate) fn of(schema: &Schema) -> Self {
        let root = match (schema.layout(), schema.element()) {
            (Some(layout), _) => match Part::of(layout) {
                Part::Record(record) => record,
                part => Record::new("Value", vec![Field::new("value", 0, part)]),
            },
            (None, element) => {
                let header = schema.header().map(Part::of);
                let data = element.map(|element| Part::list(Extent::Rest, element));
                let name = if header.is_some() { "Frame" } else { "Slice" };
                let fields = [
                    header.map(|header| Field::new("header", 0, header)),
                    data.map(|data| Field::new("data", schema.head_size(), data)),
                ];
                Record::new(name, fields.into_iter().flatten().collect())
            }
        };
        Self {
            root,
            head_size: schema.head_size(),
        }
    }
}

impl Record {
    fn new(name: &str, fields: Vec<Field>) -> Self {
        Self {
            name: name.into(),
            fields,
            choice: None,
        }
    }

    fn of(name: &str, fields: &[schema::Field]) -> Self {
        let field = |of: &schema::Field| Field::new(of.name(), of.offset(), Part::of(of.layout()));
        Self::new(name, fields.iter().map(field).collect())
    }

    /// The fields with their numbers, which count from 1 and pass over protobuf's reserved range.
    fn numbered(&self) -> impl Iterator<Item = (u32, &Field)> {
        (1..19_000).chain(20_000..).zip(&self.fields)
    }
}

impl Field {
    fn new(name: &str, offset: usize, part: Part) -> Self {
        Self {
            name: name.into(),
            offset,
            part,
        }
    }
}

impl Part {
    fn of(layout: &Layout) -> Self {
        let bounded = |capacity| Extent::Bounded {
            capacity,
            offset: layout.data_offset(),
        };
        match layout.kind() {
            Kind::Primitive(primitive) => Self::Number(primitive),
            Kind::Str { capacity } => Self::Text(bounded(capacity)),
            Kind::Array { element, len } => Self::list(Extent::Fixed(len), element),
            Kind::Vec { element, capacity } => Self::list(bounded(capacity), element),
            Kind::Struct { name, fields } => Self::Record(Record::of(name, fields)),
            Kind::Enum {
                name,
                tag,
                variants,
            } => Self::enumeration(name, tag, variants),
        }
    }

    fn list(extent: Extent, element: &Layout) -> Self {
        let item = match Self::of(element) {
            Self::Number(Primitive::U8) => return Self::Bytes(extent),
            list @ Self::List { .. } => {
                Self::Record(Record::new("List", vec![Field::new("items", 0, list)]))
            }
            item => item,
        };
        Self::List {
            extent,
            stride: element.size(),
            item: Box::new(item),
        }
    }

    fn enumeration(name: &str, tag: Primitive, variants: &[schema::Variant]) -> Self {
        let plain = |variant: &schema::Variant| {
            let number = variant.tag().try_into().ok()?;
            (variant.fields().is_empty()).then(|| (variant.name().into(), number))
        };
        if let Some(values) = variants.iter().map(plain).collect() {
            let name = name.into();
            return Self::Named { name, tag, values };
        }
        let field = |variant: &schema::Variant| {
            let record = Record::of(&format!("{name}_{}", variant.name()), variant.fields());
            Field::new(variant.name(), 0, Self::Record(record))
        };
        Self::Record(Record {
            choice: Some((tag, variants.iter().map(schema::Variant::tag).collect())),
            ..Record::new(name, variants.iter().map(field).collect())
        })
    }

    /// Whether a list of these is packed into one field.
    fn is_packed(&self) -> bool {
        matches!(self, Self::Number(_) | Self::Named { .. })
    }

    fn is_float(&self) -> bool {
        matches!(self, Self::Number(Primitive::F32 | Primitive::F64))
    }
}

fn is_signed(primitive: Primitive) -> bool {
    use Primitive::*;
    matches!(primitive, I8 | I16 | I32 | I64)
}

#[cfg(test)]
mod tests {
    use roplat::schema::Decoder;

    use super::*;
    use crate::json;

    const SCHEMAS: [&str; 8] = [
        "i8",
        "[[i16;3];2]",
        "[[u8;3]]",
        "[f64]",
        "BoundedVec<BoundedStr<1>,2>",
        "Frame<P(24,8){a@0:bool,b@4:f32,c@8:u64,d@16:i64},u16>",
        "[Mode(1,1):i8{Back=-1,Off=0,On=1}]",
        "[C(16,8):u8{Stop=0,Move=1{_0@8:f64},Turn=2{by@4:[u32;2]}}]",
    ];

    fn text(decoder: &Decoder, payload: &[u8]) -> Option<String> {
        Some(serde_json::to_string(&json::Payload(decoder.decode(payload).ok()?)).unwrap())
    }

    #[test]
    fn values_come_back_and_damage_never_panics() {
        let mut random = fastrand::Rng::with_seed(9);
        for schema in SCHEMAS.map(|text| text.parse::<Schema>().unwrap()) {
            let (mapping, decoder) = (Mapping::of(&schema), Decoder::new(&schema));
            let (mut encoded, mut decoded, mut valid) = (Vec::new(), Vec::new(), 0);
            while valid < 200 {
                let len =
                    schema.head_size() + random.usize(..4) * schema.element_size().unwrap_or(0);
                let byte = |_| [0, 0, 0, 0, 1, 2, 255, random.u8(..)][random.usize(..8)];
                let payload: Vec<u8> = (0..len).map(byte).collect();
                let Some(expected) = text(&decoder, &payload) else {
                    continue;
                };
                valid += 1;
                mapping.encode(&payload, &mut encoded);
                mapping.decode(&encoded, &mut decoded).unwrap();
                assert_eq!(text(&decoder, &decoded), Some(expected), "{schema}");

                if !encoded.is_empty() {
                    let place = random.usize(..encoded.len());
                    encoded[place] = random.u8(..);
                    let _ = mapping.decode(&encoded, &mut decoded);
                    let _ = mapping.decode(&encoded[..place], &mut decoded);
                }
            }
        }
    }
}
