//! Layouts built at run time: by the parser, the generator and the Python package.

use std::collections::HashSet;

use super::storage::{List, One};
use super::{EnumRepr, Field, Kind, Layout, Shape, Variant, rules};
use crate::{LayoutError, MAX_NAME, Primitive};

impl Layout {
    /// A number or a `bool`.
    pub fn primitive(primitive: Primitive) -> Self {
        Self::measure(Shape::Primitive(primitive), 1)
    }

    /// `[element; len]`.
    pub fn array(element: Self, len: usize) -> Result<Self, LayoutError> {
        Self::measure(Shape::Array(One::owned(element), len), 1).verified()
    }

    /// `BoundedStr<capacity>`.
    pub fn bounded_str(capacity: usize) -> Result<Self, LayoutError> {
        Self::measure(Shape::Str(capacity), 1).verified()
    }

    /// `BoundedVec<element, capacity>`.
    pub fn bounded_vec(element: Self, capacity: usize) -> Result<Self, LayoutError> {
        Self::measure(Shape::Vec(One::owned(element), capacity), 1).verified()
    }

    /// A struct as another language measured it. It is refused unless C would lay it out so.
    pub fn structure(
        name: &str,
        size: usize,
        align: usize,
        fields: Vec<Field>,
    ) -> Result<Self, LayoutError> {
        Self::measure(
            Shape::Struct(name.to_owned().into(), 1, List::Owned(fields)),
            align,
        )
        .verified()?
        .measuring(size, align)
    }

    /// An enum as another language measured it. It is refused unless Rust would lay it out so.
    pub fn enumeration(
        name: &str,
        size: usize,
        align: usize,
        tag: Primitive,
        variants: Vec<Variant>,
    ) -> Result<Self, LayoutError> {
        Self::measure(
            Shape::Enum(name.to_owned().into(), 1, tag, List::Owned(variants)),
            align,
        )
        .verified()?
        .measuring(size, align)
    }

    /// Lays out a `#[repr(C, align(min_align))]` struct. The offsets in `fields` are replaced.
    pub fn place_struct(
        name: &str,
        min_align: usize,
        mut fields: Vec<Field>,
    ) -> Result<Self, LayoutError> {
        rules::place(&mut fields, 0);
        Self::measure(
            Shape::Struct(name.to_owned().into(), 1, List::Owned(fields)),
            min_align,
        )
        .verified()
    }

    /// Lays out an enum. The offsets of the fields in `variants` are replaced.
    pub fn place_enum(
        name: &str,
        min_align: usize,
        repr: EnumRepr,
        tag: Primitive,
        mut variants: Vec<Variant>,
    ) -> Result<Self, LayoutError> {
        let start = repr.start(tag, rules::field_align(&variants));
        for variant in &mut variants {
            let mut fields = variant.fields().to_vec();
            rules::place(&mut fields, start);
            variant.fields = List::Owned(fields);
        }
        Self::measure(
            Shape::Enum(name.to_owned().into(), 1, tag, List::Owned(variants)),
            min_align,
        )
        .verified()
    }

    /// This struct or enum with another version. The id stays the same.
    pub fn with_version(mut self, version: u32) -> Result<Self, LayoutError> {
        if version == self.version() {
            return Ok(self);
        }
        match &mut self.shape {
            Shape::Struct(_, own, _) | Shape::Enum(_, own, ..) => *own = version,
            _ => return Err(self.error("only a struct or an enum has a version of its own")),
        }
        self.verified()
    }

    fn verified(self) -> Result<Self, LayoutError> {
        match self.kind() {
            Kind::Struct { name, fields } => {
                check_name(name)?;
                self.check_names(fields.iter().map(Field::name))?;
                if let Some(index) = rules::misplaced(fields, 0) {
                    let (name, offset) = (fields[index].name(), fields[index].offset);
                    return Err(self.error(&format!(
                        "C would not put `{name}` at offset {offset}; a message cannot be packed or have overlapping fields"
                    )));
                }
            }
            Kind::Enum { name, variants, .. } => {
                check_name(name)?;
                self.check_names(variants.iter().map(Variant::name))?;
                let mut tags = HashSet::new();
                for variant in variants {
                    self.check_names(variant.fields().iter().map(Field::name))?;
                    if !tags.insert(variant.tag) {
                        return Err(
                            self.error(&format!("two variants have the tag {}", variant.tag))
                        );
                    }
                }
            }
            _ => {}
        }
        match self.fault() {
            Some(fault) => Err(self.error(fault)),
            None => Ok(self),
        }
    }

    fn measuring(self, size: usize, align: usize) -> Result<Self, LayoutError> {
        if (size, align) == (self.size, self.align) {
            return Ok(self);
        }
        Err(self.error(&format!(
            "it claims a size of {size} and an alignment of {align}, but its fields need {} and {}",
            self.size, self.align
        )))
    }

    fn check_names<'a>(&self, names: impl Iterator<Item = &'a str>) -> Result<(), LayoutError> {
        let mut seen = HashSet::new();
        for name in names {
            check_name(name).map_err(|error| self.error(&error.0))?;
            if !seen.insert(name) {
                return Err(self.error(&format!("the name `{name}` is used twice")));
            }
        }
        Ok(())
    }

    fn error(&self, problem: &str) -> LayoutError {
        LayoutError(format!(
            "`{}` is not a valid message: {problem}",
            self.name()
        ))
    }
}

fn check_name(name: &str) -> Result<(), LayoutError> {
    if name.len() > MAX_NAME {
        return Err(LayoutError(format!(
            "a name of {} bytes is longer than the limit of {MAX_NAME}",
            name.len()
        )));
    }
    let starts_well = name.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first));
    if starts_well && name.chars().all(unicode_ident::is_xid_continue) {
        Ok(())
    } else {
        Err(LayoutError(format!("{name:?} is not an identifier")))
    }
}

impl Field {
    /// A field `offset` bytes from the start of its struct or enum.
    pub fn new(name: &str, offset: usize, layout: Layout) -> Self {
        Self {
            name: name.to_owned().into(),
            offset,
            layout: One::owned(layout),
        }
    }
}

impl Variant {
    /// A variant for which the enum's tag is `tag`.
    pub fn new(name: &str, tag: i128, fields: Vec<Field>) -> Self {
        Self {
            name: name.to_owned().into(),
            tag,
            fields: List::Owned(fields),
        }
    }
}
