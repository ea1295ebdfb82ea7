//! Text for people. What others wrote is shown, never obeyed by the terminal.

use std::fmt::Display;
use std::io::{self, Write};

/// Whether `character` could move the cursor, start an escape sequence or reorder a line.
pub(crate) fn is_active(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with its active characters written as Rust would escape them.
pub(crate) fn escaped(text: impl Display) -> String {
    let mut out = String::new();
    for character in text.to_string().chars() {
        if is_active(character) {
            out.extend(character.escape_default());
        } else {
            out.push(character);
        }
    }
    out
}

/// Writes a line to standard error.
pub(crate) fn note(text: impl Display) {
    // Where that is closed, there is nobody to tell.
    let _ = writeln!(io::stderr(), "{}", escaped(text));
}
