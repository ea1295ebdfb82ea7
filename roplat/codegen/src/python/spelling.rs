//! How names and text are written so that Python takes them as nothing else.

use unicode_normalization::UnicodeNormalization;

use crate::names::{among, distinct};
use crate::unit::emit;

/// Keywords, and the names that annotations and decorators use within a class.
const EVERYWHERE: &str = "False None True and as assert async await break class continue def del
    elif else except finally for from global if import in is lambda nonlocal not or pass raise
    return try while with yield
    bool classmethod cls ctypes float int self str tuple";

/// The built-in names that the support code uses.
const GLOBALS: &str = "NotImplemented TypeError ValueError annotations bytes dict getattr
    isinstance issubclass iter len list memoryview next object property range repr setattr slice
    super type zip";

/// What ctypes gives every class.
const ATTRIBUTES: &str = "from_address from_buffer from_buffer_copy from_param in_dll mro";

/// Python reads identifiers in this normal form, so `µ` in source finds a field called `μ`.
fn normal(name: &str) -> String {
    name.nfkc().collect()
}

pub(super) fn class_names<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let public = names.map(normal).map(|name| {
        if name.starts_with('_') {
            format!("X{name}")
        } else {
            name
        }
    });
    distinct(public, |name| {
        among(EVERYWHERE, name) || among(GLOBALS, name)
    })
}

/// Names for fields or variants, other than those `reserved`.
pub(super) fn member_names<'a>(
    names: impl Iterator<Item = &'a str>,
    reserved: impl Fn(&str) -> bool,
) -> Vec<String> {
    // `_name_` belongs to ctypes, `__name` to Python, and `_Name` to the support code.
    let is_special = |name: &str| {
        let special = |rest: &str| {
            rest.starts_with(|next: char| next == '_' || next.is_ascii_uppercase())
                || rest.ends_with('_')
        };
        name.strip_prefix('_')
            .is_some_and(|rest| special(rest) || among("objects typing", rest))
    };
    let ordinary = names.map(normal).map(|name| {
        if is_special(&name) {
            format!("x{name}")
        } else {
            name
        }
    });
    distinct(ordinary, |name| {
        among(EVERYWHERE, name) || among(ATTRIBUTES, name) || is_special(name) || reserved(name)
    })
}

pub(super) fn docstring(out: &mut String, indent: &str, lines: &[String]) {
    let escape = |line: &String| line.replace('\\', "\\\\").replace('"', "\\\"");
    match lines {
        [] => {}
        [line] => emit!(out, "{indent}\"\"\"{}\"\"\"", escape(line)),
        [first, rest @ ..] => {
            emit!(out, "{indent}\"\"\"{}", escape(first));
            for line in rest {
                emit!(out, "{}", format!("{indent}{}", escape(line)).trim_end());
            }
            emit!(out, "{indent}\"\"\"");
        }
    }
}
