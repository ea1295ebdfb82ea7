//! The type tree. Every `Layout` has passed [`rules`], whether a constant or built at run time.

mod build;
pub mod constant;
mod rules;
mod storage;

use std::fmt;

use crate::Primitive;
use crate::text::Sink;
pub use rules::EnumRepr;
use storage::{List, Name, One, name_text};

/// Where each part of a message lies in memory.
///
/// It displays as the canonical text that the schema id hashes; `{:#}` adds the versions. Both
/// forms parse. Layouts are equal if they have the same canonical text and the same versions.
#[derive(Clone, PartialEq, Eq)]
pub struct Layout {
    size: usize,
    align: usize,
    depth: usize,
    needs_check: bool,
    shape: Shape,
}

#[derive(Clone, PartialEq, Eq)]
enum Shape {
    Primitive(Primitive),
    Array(One<Layout>, usize),
    Str(usize),
    Vec(One<Layout>, usize),
    Struct(Name, u32, List<Field>),
    Enum(Name, u32, Primitive, List<Variant>),
}

/// The outermost level of a [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind<'a> {
    /// A number or a `bool`.
    Primitive(Primitive),
    /// `[element; len]`.
    Array {
        /// The type of the elements.
        element: &'a Layout,
        /// How many there are.
        len: usize,
    },
    /// A `u32` length, then room for UTF-8 text at [`Layout::data_offset`].
    Str {
        /// The most bytes that it holds.
        capacity: usize,
    },
    /// A `u32` length, then room for the elements at [`Layout::data_offset`].
    Vec {
        /// The type of the elements.
        element: &'a Layout,
        /// The most elements that it holds.
        capacity: usize,
    },
    /// Fields in order.
    Struct {
        /// The type's name, without its path.
        name: &'a str,
        /// The fields.
        fields: &'a [Field],
    },
    /// A tag at offset 0 that says which variant's fields follow.
    Enum {
        /// The type's name, without its path.
        name: &'a str,
        /// The integer type of the tag.
        tag: Primitive,
        /// At least one variant.
        variants: &'a [Variant],
    },
}

/// A field of a struct or of an enum's variant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    name: Name,
    offset: usize,
    layout: One<Layout>,
}

/// A variant of an enum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    name: Name,
    tag: i128,
    fields: List<Field>,
}

impl Layout {
    /// What type this is, with its parts.
    pub const fn kind(&self) -> Kind<'_> {
        match &self.shape {
            Shape::Primitive(primitive) => Kind::Primitive(*primitive),
            Shape::Array(element, len) => Kind::Array {
                element: element.get(),
                len: *len,
            },
            Shape::Str(capacity) => Kind::Str {
                capacity: *capacity,
            },
            Shape::Vec(element, capacity) => Kind::Vec {
                element: element.get(),
                capacity: *capacity,
            },
            Shape::Struct(name, _, fields) => Kind::Struct {
                name: name_text(name),
                fields: fields.as_slice(),
            },
            Shape::Enum(name, _, tag, variants) => Kind::Enum {
                name: name_text(name),
                tag: *tag,
                variants: variants.as_slice(),
            },
        }
    }

    /// The type as Rust writes it, without paths: `Pose`, `[f32; 3]`, `BoundedStr<16>`.
    pub fn name(&self) -> String {
        match self.kind() {
            Kind::Primitive(primitive) => primitive.name().into(),
            Kind::Array { element, len } => format!("[{}; {len}]", element.name()),
            Kind::Str { capacity } => format!("BoundedStr<{capacity}>"),
            Kind::Vec { element, capacity } => {
                format!("BoundedVec<{}, {capacity}>", element.name())
            }
            Kind::Struct { name, .. } | Kind::Enum { name, .. } => name.into(),
        }
    }

    /// The size in bytes, a multiple of the alignment.
    pub const fn size(&self) -> usize {
        self.size
    }

    /// The alignment in bytes, a power of two.
    pub const fn align(&self) -> usize {
        self.align
    }

    /// The schema id: the 64-bit FNV-1a hash of the canonical text.
    pub const fn id(&self) -> crate::SchemaId {
        let mut sink = Sink::hasher();
        sink.layout(self);
        sink.hash()
    }

    /// The version, 1 by default. An array or a bounded vector has that of its elements.
    pub const fn version(&self) -> u32 {
        match &self.shape {
            Shape::Primitive(_) | Shape::Str(_) => 1,
            Shape::Array(element, _) | Shape::Vec(element, _) => element.get().version(),
            Shape::Struct(_, version, _) | Shape::Enum(_, version, ..) => *version,
        }
    }

    /// Whether some bit pattern is not a valid value.
    pub const fn needs_check(&self) -> bool {
        self.needs_check
    }

    /// Where the contents of a bounded string or vector start. Zero for other types.
    pub const fn data_offset(&self) -> usize {
        match self.shape {
            // The length is a `u32`, and the alignment is the larger of its own and the elements'.
            Shape::Str(_) | Shape::Vec(..) => self.align,
            _ => 0,
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Sink::render(f.alternate(), |sink| sink.layout(self)))
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:#}")
    }
}

impl Field {
    /// The name. Unnamed fields are `_0`, `_1` and so on.
    pub const fn name(&self) -> &str {
        name_text(&self.name)
    }

    /// The distance in bytes from the start of the struct or of the whole enum.
    pub const fn offset(&self) -> usize {
        self.offset
    }

    /// The type.
    pub const fn layout(&self) -> &Layout {
        self.layout.get()
    }
}

impl Variant {
    /// The name.
    pub const fn name(&self) -> &str {
        name_text(&self.name)
    }

    /// The value that the enum's tag has for this variant.
    pub const fn tag(&self) -> i128 {
        self.tag
    }

    /// The fields, if it has any.
    pub const fn fields(&self) -> &[Field] {
        self.fields.as_slice()
    }
}
