//! Names that another language accepts.

use std::collections::HashSet;

/// Whether `name` is one of the space-separated `words`.
pub(crate) fn among(words: &str, name: &str) -> bool {
    words.split_ascii_whitespace().any(|word| word == name)
}

/// Makes `names` distinct and not `reserved`, by appending `_`. A name that is fine keeps its
/// spelling, so with the fields `class` and `class_` it is the first that becomes `class__`.
pub(crate) fn distinct(
    names: impl IntoIterator<Item = String>,
    reserved: impl Fn(&str) -> bool,
) -> Vec<String> {
    let mut taken = HashSet::new();
    let claims: Vec<_> = names
        .into_iter()
        .map(|name| (!reserved(&name) && taken.insert(name.clone()), name))
        .collect();
    let settle = |(index, (kept, name)): (usize, (bool, String))| {
        if kept {
            return name;
        }
        // The numbered forms keep this linear when very many names are the same.
        let short = [format!("{name}_"), format!("{name}__")];
        let mut choices = short
            .into_iter()
            .chain((index..).map(|number| format!("{name}_{number}")));
        choices
            .find(|choice| !reserved(choice) && taken.insert(choice.clone()))
            .expect("the choices never end")
    };
    claims.into_iter().enumerate().map(settle).collect()
}
