//! Writes the text of a layout. It is `const`, so the compiler hashes the very text that is shown.

use crate::{Field, Kind, Layout};

const FNV_OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x0000_0100_0000_01b3;

/// Counts, hashes or stores a text.
pub(crate) struct Sink<'a> {
    versions: bool,
    len: usize,
    hash: Option<u64>,
    buffer: Option<&'a mut [u8]>,
}

impl Sink<'_> {
    pub(crate) const fn counter(versions: bool) -> Self {
        Self {
            versions,
            len: 0,
            hash: None,
            buffer: None,
        }
    }

    pub(crate) const fn hasher() -> Self {
        Self {
            hash: Some(FNV_OFFSET_BASIS),
            ..Self::counter(false)
        }
    }

    pub(crate) fn render(versions: bool, write: impl Fn(&mut Sink<'_>)) -> String {
        let mut counter = Sink::counter(versions);
        write(&mut counter);
        let mut buffer = vec![0; counter.len];
        write(&mut Sink {
            buffer: Some(&mut buffer),
            ..Sink::counter(versions)
        });
        String::from_utf8(buffer).expect("only whole strings and digits are written")
    }

    pub(crate) const fn len(&self) -> usize {
        self.len
    }

    pub(crate) const fn hash(&self) -> u64 {
        self.hash.expect("this sink is a hasher")
    }

    pub(crate) const fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    const fn bytes(&mut self, bytes: &[u8]) {
        if let Some(hash) = &mut self.hash {
            let mut remaining = bytes;
            while let [byte, rest @ ..] = remaining {
                *hash = (*hash ^ *byte as u64).wrapping_mul(FNV_PRIME);
                remaining = rest;
            }
        }
        if let Some(buffer) = &mut self.buffer {
            let free = buffer.split_at_mut(self.len).1;
            free.split_at_mut(bytes.len()).0.copy_from_slice(bytes);
        }
        self.len += bytes.len();
    }

    const fn number(&mut self, before: &str, number: usize) {
        self.text(before);
        self.digits(number as u128);
    }

    const fn digits(&mut self, number: u128) {
        if number >= 10 {
            self.digits(number / 10);
        }
        self.bytes(&[b'0' + (number % 10) as u8]);
    }

    pub(crate) const fn layout(&mut self, layout: &Layout) {
        match layout.kind() {
            Kind::Primitive(primitive) => self.text(primitive.name()),
            Kind::Array { element, len } => {
                self.text("[");
                self.layout(element);
                self.number(";", len);
                self.text("]");
            }
            Kind::Str { capacity } => {
                self.number("BoundedStr<", capacity);
                self.text(">");
            }
            Kind::Vec { element, capacity } => {
                self.text("BoundedVec<");
                self.layout(element);
                self.number(",", capacity);
                self.text(">");
            }
            Kind::Struct { name, fields } => {
                self.heading(name, layout);
                self.fields(fields);
            }
            Kind::Enum {
                name,
                tag,
                mut variants,
            } => {
                self.heading(name, layout);
                self.text(":");
                self.text(tag.name());
                self.text("{");
                while let [variant, rest @ ..] = variants {
                    self.text(variant.name());
                    self.text(if variant.tag() < 0 { "=-" } else { "=" });
                    self.digits(variant.tag().unsigned_abs());
                    if !variant.fields().is_empty() {
                        self.fields(variant.fields());
                    }
                    if !rest.is_empty() {
                        self.text(",");
                    }
                    variants = rest;
                }
                self.text("}");
            }
        }
    }

    const fn heading(&mut self, name: &str, layout: &Layout) {
        self.text(name);
        self.number("(", layout.size());
        self.number(",", layout.align());
        if self.versions && layout.version() != 1 {
            self.number(",v", layout.version() as usize);
        }
        self.text(")");
    }

    const fn fields(&mut self, mut fields: &[Field]) {
        self.text("{");
        while let [field, rest @ ..] = fields {
            self.text(field.name());
            self.number("@", field.offset());
            self.text(":");
            self.layout(field.layout());
            if !rest.is_empty() {
                self.text(",");
            }
            fields = rest;
        }
        self.text("}");
    }
}
