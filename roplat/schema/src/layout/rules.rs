//! How C lays a type out, and the limits. All `const`, so the compiler applies the same rules to
//! a Rust type as the parser does to foreign text.

use super::{Field, Layout, Shape, Variant};
use crate::text::Sink;
use crate::{MAX_ALIGN, MAX_DEPTH, MAX_SIZE, MAX_TEXT, Primitive};

/// Where an enum puts the fields of its variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EnumRepr {
    /// `#[repr(C)]` and `#[repr(C, u8)]`: the tag, then a union of the variants.
    C,
    /// `#[repr(u8)]`: a union of structs that each start with the tag.
    Int,
}

impl EnumRepr {
    /// The least offset of a variant's first field, given the largest alignment of any field.
    pub const fn start(self, tag: Primitive, field_align: usize) -> usize {
        match self {
            Self::C => max(tag.size(), field_align),
            Self::Int => tag.size(),
        }
    }
}

pub(super) const fn max(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

/// Moves `fields` to where C puts them, from `start` on.
pub(super) const fn place(fields: &mut [Field], start: usize) {
    let (mut index, mut end) = (0, start);
    while index < fields.len() {
        let field = &mut fields[index];
        field.offset = end.next_multiple_of(field.layout().align);
        end = field.offset + field.layout().size;
        index += 1;
    }
}

/// The index of the first field that is not where C puts it, from `start` on.
pub(super) const fn misplaced(fields: &[Field], start: usize) -> Option<usize> {
    let (mut index, mut end) = (0, start);
    while index < fields.len() {
        let field = &fields[index];
        if field.offset != end.next_multiple_of(field.layout().align) {
            return Some(index);
        }
        end = field.offset + field.layout().size;
        index += 1;
    }
    None
}

/// The largest alignment of any variant's field.
pub(super) const fn field_align(variants: &[Variant]) -> usize {
    Extent::EMPTY.with_variants(variants).align
}

/// What the parts of a type add up to.
#[derive(Clone, Copy)]
struct Extent {
    end: usize,
    align: usize,
    depth: usize,
    needs_check: bool,
}

impl Extent {
    const EMPTY: Self = Self {
        end: 0,
        align: 1,
        depth: 0,
        needs_check: false,
    };

    /// A tag or a length at offset 0.
    const fn prefix(size: usize) -> Self {
        Self {
            end: size,
            align: size,
            depth: 0,
            needs_check: true,
        }
    }

    const fn with(self, offset: usize, part: &Layout, count: usize) -> Self {
        Self {
            end: max(
                self.end,
                offset.saturating_add(part.size.saturating_mul(count)),
            ),
            align: max(self.align, part.align),
            depth: max(self.depth, part.depth),
            needs_check: self.needs_check || (part.needs_check && count > 0),
        }
    }

    const fn with_fields(mut self, mut fields: &[Field]) -> Self {
        while let [field, rest @ ..] = fields {
            self = self.with(field.offset, field.layout(), 1);
            fields = rest;
        }
        self
    }

    const fn with_variants(mut self, mut variants: &[Variant]) -> Self {
        while let [variant, rest @ ..] = variants {
            self = self.with_fields(variant.fields());
            variants = rest;
        }
        self
    }

    const fn of(shape: &Shape) -> Self {
        const LENGTH: usize = size_of::<u32>();
        match shape {
            Shape::Primitive(primitive) => Self {
                needs_check: matches!(primitive, Primitive::Bool),
                ..Self::prefix(primitive.size())
            },
            Shape::Array(element, len) => Self::EMPTY.with(0, element.get(), *len),
            Shape::Str(capacity) => Self {
                end: LENGTH.saturating_add(*capacity),
                ..Self::prefix(LENGTH)
            },
            Shape::Vec(element, capacity) => {
                let element = element.get();
                Self::prefix(LENGTH).with(max(LENGTH, element.align), element, *capacity)
            }
            Shape::Struct(_, _, fields) => Self::EMPTY.with_fields(fields.as_slice()),
            Shape::Enum(_, _, tag, variants) => {
                Self::prefix(tag.size()).with_variants(variants.as_slice())
            }
        }
    }
}

impl Layout {
    /// Sizes `shape`. The result is not to be handed out before [`Self::fault`] has passed it.
    pub(super) const fn measure(shape: Shape, min_align: usize) -> Self {
        let extent = Extent::of(&shape);
        let align = max(extent.align, min_align);
        let size = match extent.end.checked_next_multiple_of(align) {
            Some(size) => size,
            None => usize::MAX,
        };
        Self {
            size,
            align,
            depth: extent.depth + 1,
            needs_check: extent.needs_check,
            shape,
        }
    }

    /// The first rule that the outermost level breaks.
    pub(super) const fn fault(&self) -> Option<&'static str> {
        if !self.align.is_power_of_two() || self.align > MAX_ALIGN {
            return Some("the alignment of a message must be a power of two, at most 4096");
        }
        if self.size > MAX_SIZE {
            return Some("a fixed-size message must be at most 1 GiB");
        }
        if self.depth > MAX_DEPTH {
            return Some("the types of a message must nest at most 64 deep");
        }
        let mut sink = Sink::counter(true);
        sink.layout(self);
        if sink.len() > MAX_TEXT {
            return Some(
                "the layout of a message must fit in 256 KiB of text; use arrays for repeated fields",
            );
        }
        match &self.shape {
            Shape::Array(element, _) | Shape::Vec(element, _) if element.get().size == 0 => {
                Some("the elements of an array or a vector must not have a size of zero")
            }
            Shape::Str(0) | Shape::Vec(_, 0) => {
                Some("the capacity of a bounded type must be at least 1")
            }
            Shape::Struct(_, _, fields) if misplaced(fields.as_slice(), 0).is_some() => {
                Some(MISPLACED)
            }
            Shape::Enum(_, _, tag, variants) => enum_fault(*tag, variants.as_slice()),
            _ => None,
        }
    }
}

const MISPLACED: &str = "the fields of a message must lie where C puts them";

const fn enum_fault(tag: Primitive, mut variants: &[Variant]) -> Option<&'static str> {
    let Some((least, greatest)) = tag.range() else {
        return Some("the tag of an enum must be an integer");
    };
    if variants.is_empty() {
        return Some("an enum must have a variant");
    }
    let align = field_align(variants);
    let (mut as_c, mut as_int) = (true, true);
    while let [variant, rest @ ..] = variants {
        if variant.tag < least || variant.tag > greatest {
            return Some(
                "each discriminant must fit the enum's tag, which is an i32 for #[repr(C)]",
            );
        }
        as_c &= misplaced(variant.fields(), EnumRepr::C.start(tag, align)).is_none();
        as_int &= misplaced(variant.fields(), EnumRepr::Int.start(tag, align)).is_none();
        variants = rest;
    }
    if as_c || as_int {
        None
    } else {
        Some(MISPLACED)
    }
}
