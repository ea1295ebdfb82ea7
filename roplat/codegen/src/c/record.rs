//! The members of a struct, or of one variant of an enum.

use roplat_schema::{Field, Kind, Layout};

use super::spelling::{self, comment, declarator};
use crate::names::distinct;
use crate::unit::{Unit, emit, own_name};

pub(super) struct Record<'a> {
    /// Each field with its name in C.
    pub(super) members: Vec<(String, &'a Field)>,
}

impl<'a> Record<'a> {
    pub(super) fn new(fields: &'a [Field]) -> Self {
        // In C++ a member would hide a type of the same name from the other members.
        let types: Vec<_> = fields
            .iter()
            .filter_map(|field| innermost_name(field.layout()))
            .map(spelling::type_name)
            .collect();
        let names = fields
            .iter()
            .map(|field| spelling::unprefixed(field.name()));
        let names = distinct(names, |name| {
            spelling::is_reserved(name) || types.iter().any(|used| used == name)
        });
        Self {
            members: names.into_iter().zip(fields).collect(),
        }
    }

    /// The members that C has: it knows no type of size zero.
    pub(super) fn stored(&self) -> impl Iterator<Item = &(String, &'a Field)> + Clone {
        self.members
            .iter()
            .filter(|(_, field)| field.layout().size() > 0)
    }

    /// Declares the members, which follow `start` bytes of something else. `align` is the least
    /// alignment of the struct.
    pub(super) fn declare(
        &self,
        out: &mut String,
        unit: &Unit,
        path: &[&str],
        start: usize,
        align: usize,
    ) {
        let natural = self
            .stored()
            .map(|(_, field)| field.layout().align())
            .max()
            .unwrap_or(1);
        let mut alignas = if align > natural {
            format!("alignas({align}) ")
        } else {
            String::new()
        };
        let mut end = start;
        for (name, field) in self.stored() {
            if field.offset() != end.next_multiple_of(field.layout().align()) {
                emit!(
                    out,
                    "  uint8_t roplat_padding_{end}[{}];",
                    field.offset() - end
                );
            }
            comment(out, "  ", &unit.doc(&[path, &[field.name()]].concat()));
            let (base, extents) = declarator(field.layout(), "");
            emit!(
                out,
                "  {}{base} {name}{extents};",
                std::mem::take(&mut alignas)
            );
            end = field.offset() + field.layout().size();
        }
        if end == 0 {
            emit!(
                out,
                "  {alignas}uint8_t roplat_unused; /* The message has no bytes. */"
            );
        }
    }

    /// Asserts the offset of each member, which `outer` reaches through `access`.
    pub(super) fn assert_offsets(&self, out: &mut String, outer: &str, access: &str) {
        for (name, field) in self.stored() {
            assert_that(
                out,
                &format!("offsetof({outer}, {access}{name}) == {}", field.offset()),
            );
        }
    }
}

pub(super) fn assert_that(out: &mut String, condition: &str) {
    emit!(
        out,
        "static_assert({condition}, \"the layout must be that of Rust\");"
    );
}

fn innermost_name(layout: &Layout) -> Option<&str> {
    match layout.kind() {
        Kind::Array { element, .. } | Kind::Vec { element, .. } => innermost_name(element),
        _ => own_name(layout),
    }
}
