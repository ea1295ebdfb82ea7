//! Layouts built at compile time, for `#[roplat_msg]`. A broken rule is a compile error.

use super::storage::{List, Name, One};
use super::{Field, Layout, Shape, Variant, rules};
use crate::{MAX_NAME, Message, Primitive};

/// Sizes `shape`, and holds the result against what the compiler made of `T`.
#[track_caller]
const fn layout_of<T>(shape: Shape) -> Layout {
    assert!(
        !std::mem::needs_drop::<T>(),
        "a message is copied bit by bit, so it must not implement Drop"
    );
    let layout = Layout::measure(shape, align_of::<T>());
    if let Some(fault) = layout.fault() {
        panic!("{}", fault);
    }
    assert!(
        layout.size == size_of::<T>() && layout.align == align_of::<T>(),
        "a message must be laid out as C would"
    );
    layout
}

#[track_caller]
const fn name(text: &'static str) -> Name {
    assert!(
        text.len() <= MAX_NAME,
        "a name must be at most 255 bytes long"
    );
    Name::Borrowed(text)
}

pub(crate) const fn primitive<T>(primitive: Primitive) -> Layout {
    layout_of::<T>(Shape::Primitive(primitive))
}

pub(crate) const fn array<T: Message, const N: usize>() -> Layout {
    layout_of::<[T; N]>(Shape::Array(One::borrowed(T::LAYOUT), N))
}

pub(crate) const fn bounded_str<const N: usize>() -> Layout {
    layout_of::<crate::BoundedStr<N>>(Shape::Str(N))
}

pub(crate) const fn bounded_vec<T: Message, const N: usize>() -> Layout {
    layout_of::<crate::BoundedVec<T, N>>(Shape::Vec(One::borrowed(T::LAYOUT), N))
}

/// The layout of the struct `T`.
#[track_caller]
pub const fn structure<T>(
    type_name: &'static str,
    version: u32,
    fields: &'static [Field],
) -> Layout {
    layout_of::<T>(Shape::Struct(
        name(type_name),
        version,
        List::Static(fields),
    ))
}

/// The layout of the enum `T`.
#[track_caller]
pub const fn enumeration<T>(
    type_name: &'static str,
    version: u32,
    tag: Primitive,
    variants: &'static [Variant],
) -> Layout {
    layout_of::<T>(Shape::Enum(
        name(type_name),
        version,
        tag,
        List::Static(variants),
    ))
}

/// A field.
#[track_caller]
pub const fn field(field_name: &'static str, offset: usize, layout: &'static Layout) -> Field {
    Field {
        name: name(field_name),
        offset,
        layout: One::borrowed(layout),
    }
}

/// A variant, whose fields come from [`placed`].
#[track_caller]
pub const fn variant(variant_name: &'static str, tag: i128, fields: &'static [Field]) -> Variant {
    Variant {
        name: name(variant_name),
        tag,
        fields: List::Static(fields),
    }
}

/// Gives a variant's fields their offsets, which `offset_of!` cannot tell.
pub const fn placed<const N: usize>(start: usize, mut fields: [Field; N]) -> [Field; N] {
    rules::place(&mut fields, start);
    fields
}
