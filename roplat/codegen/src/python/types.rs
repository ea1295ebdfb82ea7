//! What each type is called in a Python module: as a ctypes class and in hints.

use std::collections::{HashMap, HashSet};

use roplat_schema::{Kind, Layout, Primitive};

use super::spelling::class_names;
use crate::unit::{Unit, key, own_name, parts};

/// The names of the classes of one module.
pub(super) struct Classes {
    all: HashSet<String>,
    by_layout: HashMap<String, String>,
    by_variant: HashMap<(String, i128), String>,
}

impl Classes {
    pub(super) fn new(unit: &Unit) -> Self {
        // The user's own types come first, so that theirs are the names that stay.
        let (named, bounded): (Vec<_>, Vec<_>) = unit
            .types
            .iter()
            .partition(|layout| own_name(layout).is_some());
        let layouts: Vec<_> = named.into_iter().chain(bounded).collect();
        let mut wanted: Vec<_> = layouts.iter().map(|layout| identifier(layout)).collect();
        let mut views = Vec::new();
        for (index, layout) in layouts.iter().enumerate() {
            if let Kind::Enum { name, variants, .. } = layout.kind() {
                for variant in variants
                    .iter()
                    .filter(|variant| !variant.fields().is_empty())
                {
                    wanted.push(format!("{name}_{}_Fields", variant.name()));
                    views.push((index, variant.tag()));
                }
            }
        }
        let mut names = class_names(wanted.iter().map(String::as_str));
        let all = names.iter().cloned().collect();
        let view_names = names.split_off(layouts.len());
        Self {
            all,
            by_variant: views
                .into_iter()
                .map(|(index, tag)| (names[index].clone(), tag))
                .zip(view_names)
                .collect(),
            by_layout: layouts.into_iter().map(key).zip(names).collect(),
        }
    }

    pub(super) fn contains(&self, name: &str) -> bool {
        self.all.contains(name)
    }

    /// The class that lays the fields of a variant over the enum class `owner`, if it has any.
    pub(super) fn view(&self, owner: &str, tag: i128) -> Option<&str> {
        self.by_variant
            .get(&(owner.to_owned(), tag))
            .map(String::as_str)
    }

    /// The ctypes type, as an expression.
    pub(super) fn ctype(&self, layout: &Layout) -> String {
        match layout.kind() {
            Kind::Primitive(primitive) => ctype(primitive),
            Kind::Array { element, len } => format!("{} * {len}", self.ctype(element)),
            _ => self.by_layout[&key(layout)].clone(),
        }
    }
}

/// Type hints within one class, whose `members` may hide classes of the same name.
pub(super) struct Hints<'a> {
    pub(super) classes: &'a Classes,
    pub(super) members: &'a [String],
}

impl Hints<'_> {
    pub(super) fn class(&self, name: &str) -> String {
        if self.members.iter().any(|member| member == name) {
            alias(name)
        } else {
            name.to_owned()
        }
    }

    /// What reading a field gives.
    pub(super) fn read(&self, layout: &Layout) -> String {
        match layout.kind() {
            Kind::Primitive(Primitive::Bool) => "bool".into(),
            Kind::Primitive(Primitive::F32 | Primitive::F64) => "float".into(),
            Kind::Primitive(_) => "int".into(),
            Kind::Array { element, .. } => match element.kind() {
                Kind::Primitive(primitive) => format!("ctypes.Array[{}]", ctype(primitive)),
                _ => format!("ctypes.Array[{}]", self.read(element)),
            },
            _ => self.class(&self.classes.ctype(layout)),
        }
    }

    /// What else a field takes, if it converts.
    pub(super) fn converted(&self, layout: &Layout) -> Option<String> {
        match layout.kind() {
            Kind::Str { .. } => Some("str".into()),
            Kind::Array { element, .. } | Kind::Vec { element, .. } => {
                Some(format!("_typing.Iterable[{}]", self.written(element)))
            }
            _ => None,
        }
    }

    /// All that a field takes.
    pub(super) fn written(&self, layout: &Layout) -> String {
        match (layout.kind(), self.converted(layout)) {
            (Kind::Str { .. }, _) => format!("{} | str", self.read(layout)),
            (_, Some(iterable)) => iterable,
            (_, None) => self.read(layout),
        }
    }
}

/// A second name of a class, which no member has.
pub(super) fn alias(class: &str) -> String {
    format!("_Class_{class}")
}

pub(super) fn ctype(primitive: Primitive) -> String {
    let bits = 8 * primitive.size();
    match (primitive, primitive.range()) {
        (Primitive::Bool, _) => "ctypes.c_bool".into(),
        (Primitive::F32, _) => "ctypes.c_float".into(),
        (Primitive::F64, _) => "ctypes.c_double".into(),
        (_, Some((0, _))) => format!("ctypes.c_uint{bits}"),
        _ => format!("ctypes.c_int{bits}"),
    }
}

/// `Pose`, `BoundedStr_16`, `BoundedVec_f32_3_8`.
fn identifier(layout: &Layout) -> String {
    match layout.kind() {
        Kind::Array { element, len } => format!("{}_{len}", identifier(element)),
        Kind::Str { capacity } => format!("BoundedStr_{capacity}"),
        Kind::Vec { element, capacity } => format!("BoundedVec_{}_{capacity}", identifier(element)),
        _ => layout.name(),
    }
}

/// Whether zeroed memory has the first variant in each enum.
pub(super) fn zeros_are_blank(layout: &Layout) -> bool {
    match layout.kind() {
        Kind::Vec { .. } => true,
        Kind::Enum { variants, .. } => {
            variants[0].tag() == 0
                && variants[0]
                    .fields()
                    .iter()
                    .all(|field| zeros_are_blank(field.layout()))
        }
        _ => parts(layout).into_iter().all(zeros_are_blank),
    }
}
