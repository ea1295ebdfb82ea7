//! What one generated file holds.

use std::collections::{HashMap, HashSet};

use roplat_schema::{Field, Kind, Layout};

/// Doc comments by path: `Pose`, `Pose.x`, `Command.Move`, `Command.Move.speed`.
pub(crate) type Docs = HashMap<String, Vec<String>>;

/// The types of one generated file.
#[derive(Default)]
pub(crate) struct Unit {
    /// Each struct, enum and bounded type once, after those that it contains.
    pub(crate) types: Vec<Layout>,
    pub(crate) docs: Docs,
    seen: HashSet<String>,
}

impl Unit {
    /// Adds `layout` and every type within it.
    pub(crate) fn add(&mut self, layout: &Layout) {
        if let Kind::Array { element, .. } = layout.kind() {
            return self.add(element);
        }
        if matches!(layout.kind(), Kind::Primitive(_)) || !self.seen.insert(key(layout)) {
            return;
        }
        for part in parts(layout) {
            self.add(part);
        }
        self.types.push(layout.clone());
    }

    /// The lines of a doc comment, without blank ones around them and without characters that
    /// could end a line or reorder what an editor shows.
    pub(crate) fn doc(&self, path: &[&str]) -> Vec<String> {
        let unsafe_in_source = |character: char| {
            character.is_control()
                || matches!(character, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        let lines = self.docs.get(&path.join(".")).into_iter().flatten();
        let lines: Vec<_> = lines
            .map(|line| line.replace(unsafe_in_source, " "))
            .collect();
        lines
            .join("\n")
            .trim()
            .lines()
            .map(|line| line.trim_end().to_owned())
            .collect()
    }
}

/// What tells types apart: the text with its versions, as a channel holds it.
pub(crate) fn key(layout: &Layout) -> String {
    format!("{layout:#}")
}

/// The types directly within `layout`.
pub(crate) fn parts(layout: &Layout) -> Vec<&Layout> {
    match layout.kind() {
        Kind::Primitive(_) | Kind::Str { .. } => Vec::new(),
        Kind::Array { element, .. } | Kind::Vec { element, .. } => vec![element],
        Kind::Struct { fields, .. } => fields.iter().map(Field::layout).collect(),
        Kind::Enum { variants, .. } => variants
            .iter()
            .flat_map(|variant| variant.fields())
            .map(Field::layout)
            .collect(),
    }
}

/// The name of a struct or an enum.
pub(crate) fn own_name(layout: &Layout) -> Option<&str> {
    match layout.kind() {
        Kind::Struct { name, .. } | Kind::Enum { name, .. } => Some(name),
        _ => None,
    }
}

/// Appends a formatted line to a `String`.
macro_rules! emit {
    ($out:expr) => { $out.push('\n') };
    ($out:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $out.push_str(&line);
        $out.push('\n');
    }};
}
pub(crate) use emit;
