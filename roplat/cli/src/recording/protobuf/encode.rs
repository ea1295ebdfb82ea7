//! From a payload to protobuf. Every field is written, zeros too.

use prost::encoding::{WireType, encode_key, encode_varint};
use roplat::schema::Primitive;

use super::{Extent, Mapping, Part, Record, is_signed};

impl Mapping {
    /// Replaces `out` with the encoding of a valid payload.
    pub(crate) fn encode(&self, payload: &[u8], out: &mut Vec<u8>) {
        out.clear();
        self.root.encode(payload, out);
    }
}

impl Record {
    fn encode(&self, bytes: &[u8], out: &mut Vec<u8>) {
        let chosen = |index: usize| match &self.choice {
            Some((tag, tags)) => tags[index] == tag.read_integer(bytes),
            None => true,
        };
        for (index, (number, field)) in self.numbered().enumerate() {
            if chosen(index) {
                field.part.encode(number, &bytes[field.offset..], out);
            }
        }
    }
}

impl Part {
    pub(super) fn wire_type(&self) -> WireType {
        match self {
            Self::Number(Primitive::F32) => WireType::ThirtyTwoBit,
            Self::Number(Primitive::F64) => WireType::SixtyFourBit,
            Self::Number(_) | Self::Named { .. } => WireType::Varint,
            _ => WireType::LengthDelimited,
        }
    }

    fn encode(&self, number: u32, bytes: &[u8], out: &mut Vec<u8>) {
        if let Self::List {
            extent,
            stride,
            item,
        } = self
            && !item.is_packed()
        {
            let items = extent.items(bytes, *stride).chunks_exact(*stride);
            return items.for_each(|bytes| item.encode(number, bytes, out));
        }
        encode_key(number, self.wire_type(), out);
        self.encode_value(bytes, out);
    }

    fn encode_value(&self, bytes: &[u8], out: &mut Vec<u8>) {
        match self {
            Self::Number(float) if self.is_float() => out.extend_from_slice(&bytes[..float.size()]),
            Self::Number(integer) if is_signed(*integer) => {
                let value = integer.read_integer(bytes) as i64;
                encode_varint((value << 1 ^ value >> 63) as u64, out);
            }
            Self::Number(integer) | Self::Named { tag: integer, .. } => {
                encode_varint(integer.read_integer(bytes) as u64, out)
            }
            Self::Text(extent) | Self::Bytes(extent) => copy(extent.items(bytes, 1), out),
            Self::List {
                extent,
                stride,
                item,
            } => match extent.items(bytes, *stride) {
                items if item.is_float() => copy(items, out),
                items => delimit(out, |out| {
                    (items.chunks_exact(*stride)).for_each(|bytes| item.encode_value(bytes, out))
                }),
            },
            Self::Record(record) => delimit(out, |out| record.encode(bytes, out)),
        }
    }
}

impl Extent {
    fn items(self, bytes: &[u8], stride: usize) -> &[u8] {
        match self {
            Self::Fixed(len) => &bytes[..len * stride],
            Self::Bounded { offset, .. } => {
                &bytes[offset..][..Primitive::U32.read_integer(bytes) as usize * stride]
            }
            Self::Rest => bytes,
        }
    }
}

fn copy(bytes: &[u8], out: &mut Vec<u8>) {
    encode_varint(bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

/// Puts the length before what `body` writes. Most lengths take one byte, and then nothing moves.
fn delimit(out: &mut Vec<u8>, body: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.push(0);
    body(out);
    match out.len() - start - 1 {
        len @ ..128 => out[start] = len as u8,
        len => {
            let mut prefix = Vec::new();
            encode_varint(len as u64, &mut prefix);
            out.splice(start..=start, prefix);
        }
    }
}
