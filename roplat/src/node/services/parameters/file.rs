//! First values from a TOML file: one table for each node.

use std::fs;
use std::path::Path;

use super::Value;
use crate::error::{Context, Error, Result};

/// The values in the table of `node`. A nested table gives names with dots.
pub fn read(path: &Path, node: &str) -> Result<Vec<(String, Value)>> {
    let refuse = |cause: String| Error::invalid(format!("{}: {cause}", path.display()));
    let text = fs::read_to_string(path).on_path("read", path)?;
    let mut nodes: toml::Table = text
        .parse()
        .map_err(|error: toml::de::Error| refuse(error.to_string()))?;
    if let Some((name, _)) = nodes.iter().find(|(_, entry)| !entry.is_table()) {
        return Err(refuse(format!(
            "{name:?} is outside any node's table, such as [{node}]"
        )));
    }
    let mut values = Vec::new();
    if let Some(table) = nodes.remove(node) {
        flatten(String::new(), table, &mut values).map_err(refuse)?;
    }
    Ok(values)
}

fn flatten(
    name: String,
    entry: toml::Value,
    values: &mut Vec<(String, Value)>,
) -> Result<(), String> {
    let byte = |item: &toml::Value| u8::try_from(item.as_integer()?).ok();
    let value = match entry {
        toml::Value::Table(table) => {
            let dot = if name.is_empty() { "" } else { "." };
            return table
                .into_iter()
                .try_for_each(|(key, entry)| flatten(format!("{name}{dot}{key}"), entry, values));
        }
        toml::Value::Boolean(value) => Some(value.into()),
        toml::Value::Integer(value) => Some(value.into()),
        toml::Value::Float(value) => Some(value.into()),
        toml::Value::String(value) => Some(value.into()),
        toml::Value::Array(items) => items
            .iter()
            .map(byte)
            .collect::<Option<_>>()
            .map(Value::Bytes),
        toml::Value::Datetime(_) => None,
    };
    let value = value.ok_or_else(|| {
        format!("{name:?} must be a boolean, a number, a string or an array of bytes")
    })?;
    values.push((name, value));
    Ok(())
}
