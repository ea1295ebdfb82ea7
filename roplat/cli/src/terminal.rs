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

/// Writes `rows` with their columns aligned.
pub(crate) fn table<const N: usize>(out: &mut impl Write, rows: &[[String; N]]) -> io::Result<()> {
    // One very long cell should not push a whole column off the screen.
    const WIDEST: usize = 60;
    let rows: Vec<_> = rows.iter().map(|row| row.each_ref().map(escaped)).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].chars().count().min(WIDEST))
            .max()
            .unwrap_or(0)
    });
    for row in &rows {
        let line: String = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}  "))
            .collect();
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

/// A cell of a table, which may not be known.
pub(crate) fn or_dash(cell: Option<String>) -> String {
    cell.unwrap_or_else(|| "-".into())
}

/// `512 B`, `1.5 MiB`.
pub(crate) fn bytes(count: f64) -> String {
    let units =
        [("GiB", 30), ("MiB", 20), ("KiB", 10)].map(|(name, bits)| (name, f64::from(1 << bits)));
    match units.into_iter().find(|(_, size)| count >= *size) {
        Some((name, size)) => format!("{:.1} {name}", count / size),
        None => format!("{count:.0} B"),
    }
}
