//! From protobuf, which may be damaged, to a payload.

use prost::encoding::{decode_key, decode_varint};
use roplat::comm::raw::MAX_PAYLOAD;
use roplat::schema::Primitive;

use super::{Extent, Mapping, Part, Record, is_signed};
use crate::Result;

impl Mapping {
    /// Replaces `payload` with what the encoder made `encoded` from, with zeros for padding. The
    /// size is right for the schema; tags and text are still to be checked.
    pub(crate) fn decode(&self, encoded: &[u8], payload: &mut Vec<u8>) -> Result {
        payload.clear();
        payload.resize(self.head_size, 0);
        self.root.decode(encoded, payload, 0)
    }
}

impl Record {
    fn decode(&self, mut input: &[u8], payload: &mut Vec<u8>, at: usize) -> Result {
        // Fields come in order, and the items of a list together.
        let mut fields = self.numbered().enumerate().peekable();
        let mut count = 0;
        while !input.is_empty() {
            let (number, wire_type) = decode_key(&mut input)?;
            while fields.next_if(|(_, (found, _))| *found != number).is_some() {
                count = 0;
            }
            let &(index, (_, field)) = fields.peek().ok_or("a field is unknown or out of order")?;
            if wire_type != field.part.wire_type() {
                return Err(format!("`{}` has another type", field.name).into());
            }
            if let Some((tag, tags)) = &self.choice {
                tag.write_integer(tags[index], &mut payload[at..]);
            }
            (field.part).decode(&mut input, payload, at + field.offset, &mut count)?;
        }
        Ok(())
    }
}

impl Part {
    /// Takes one value from `input`. For a list, `count` is how many items it has so far.
    fn decode(
        &self,
        input: &mut &[u8],
        payload: &mut Vec<u8>,
        at: usize,
        count: &mut usize,
    ) -> Result {
        match self {
            Self::Number(float) if self.is_float() => {
                payload[at..][..float.size()].copy_from_slice(take(input, float.size())?)
            }
            Self::Number(integer) if is_signed(*integer) => {
                let bits = decode_varint(input)?;
                let value = (bits >> 1) as i64 ^ -((bits & 1) as i64);
                integer.write_integer(value.into(), &mut payload[at..]);
            }
            Self::Number(integer) | Self::Named { tag: integer, .. } => {
                integer.write_integer(decode_varint(input)?.into(), &mut payload[at..])
            }
            Self::Text(extent) | Self::Bytes(extent) => {
                extent.append(delimited(input)?, 1, payload, at, count)?
            }
            Self::List {
                extent,
                stride,
                item,
            } => {
                let mut one = |input: &mut &[u8]| {
                    let place = extent.grow(1, *stride, payload, at, count)?;
                    payload.resize(payload.len().max(place + stride), 0);
                    item.decode(input, payload, place, &mut 0)
                };
                if item.is_float() {
                    extent.append(delimited(input)?, *stride, payload, at, count)?;
                } else if item.is_packed() {
                    let mut items = delimited(input)?;
                    while !items.is_empty() {
                        one(&mut items)?;
                    }
                } else {
                    one(input)?;
                }
            }
            Self::Record(record) => record.decode(delimited(input)?, payload, at)?,
        }
        Ok(())
    }
}

impl Extent {
    /// Counts `more` items in the list at `at`, and gives the place of the first of them.
    fn grow(
        self,
        more: usize,
        stride: usize,
        payload: &mut [u8],
        at: usize,
        count: &mut usize,
    ) -> Result<usize> {
        let (room, offset) = match self {
            Self::Fixed(len) => (len, 0),
            Self::Bounded { capacity, offset } => {
                Primitive::U32.write_integer((*count + more) as i128, &mut payload[at..]);
                (capacity, offset)
            }
            Self::Rest => (MAX_PAYLOAD / stride, 0),
        };
        let place = at + offset + *count * stride;
        *count += more;
        if *count > room {
            return Err(format!("a list has more than {room} items").into());
        }
        Ok(place)
    }

    fn append(
        self,
        items: &[u8],
        stride: usize,
        payload: &mut Vec<u8>,
        at: usize,
        count: &mut usize,
    ) -> Result {
        if !items.len().is_multiple_of(stride) {
            return Err("a list ends within an item".into());
        }
        let place = self.grow(items.len() / stride, stride, payload, at, count)?;
        match self {
            Self::Rest => payload.extend_from_slice(items),
            _ => payload[place..][..items.len()].copy_from_slice(items),
        }
        Ok(())
    }
}

fn take<'a>(input: &mut &'a [u8], len: usize) -> Result<&'a [u8]> {
    Ok(input.split_off(..len).ok_or("it ends within a field")?)
}

fn delimited<'a>(input: &mut &'a [u8]) -> Result<&'a [u8]> {
    let len = decode_varint(input)?;
    take(input, len as usize)
}
