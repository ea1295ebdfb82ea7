//! The values and declarations of parameters, as C has them.

use roplat::msgs::parameter::v1::ParameterType;
use roplat::node;
use roplat_ffi::support::Outcome;

use super::variant;
use crate::numbers::unknown;
use crate::string::{Str, items};

/// The value of a parameter. Only the field of its type counts.
#[repr(C)]
pub struct Value {
    /// A `roplat_value_type`.
    pub value_type: u32,
    pub bool_value: bool,
    pub int_value: i64,
    pub uint_value: u64,
    pub double_value: f64,
    /// A string, or bytes.
    pub string_value: Str,
}

impl Value {
    pub fn of(value: &node::Value) -> Self {
        let mut shown = Self {
            value_type: value.kind() as u32,
            bool_value: false,
            int_value: 0,
            uint_value: 0,
            double_value: 0.0,
            string_value: Str::of(""),
        };
        match value {
            node::Value::Bool(value) => shown.bool_value = *value,
            node::Value::Int(value) => shown.int_value = *value,
            node::Value::Uint(value) => shown.uint_value = *value,
            node::Value::Double(value) => shown.double_value = *value,
            node::Value::String(value) => shown.string_value = Str::of(value),
            node::Value::Bytes(value) => shown.string_value = Str::of(value),
        }
        shown
    }

    /// # Safety
    ///
    /// The string is valid, if it counts.
    pub unsafe fn read(&self) -> Outcome<node::Value> {
        Ok(match variant(self.value_type, "type of value")? {
            ParameterType::Bool => self.bool_value.into(),
            ParameterType::Int64 => self.int_value.into(),
            ParameterType::Uint64 => self.uint_value.into(),
            ParameterType::Double => self.double_value.into(),
            // SAFETY: passed on from the caller.
            ParameterType::String => unsafe { self.string_value.text("value") }?.into(),
            // SAFETY: as above.
            ParameterType::Bytes => unsafe { self.string_value.bytes("value") }?.to_vec().into(),
            ParameterType::Unspecified => return Err(unknown(0, "type of value")),
        })
    }
}

/// A parameter's name and value.
#[repr(C)]
pub struct Parameter {
    pub name: Str,
    pub value: Value,
}

/// Parameters at one moment.
#[repr(C)]
pub struct ParameterList {
    pub items: *const Parameter,
    pub count: usize,
}

/// A parameter's name, type, default and limits.
#[repr(C)]
pub struct Declaration {
    /// It has letters, digits, `_`, `-` and `.`.
    pub name: Str,
    /// The parameter has the type of this.
    pub default_value: Value,
    pub description: Str,
    /// Whether a number must be from `least` to `most`.
    pub has_range: bool,
    pub least: f64,
    pub most: f64,
    /// If there are any, a string must be one of these.
    pub allowed: *const Str,
    pub allowed_count: usize,
    /// Whether it keeps its first value: the one from a file, or else the default.
    pub read_only: bool,
}

impl Declaration {
    /// # Safety
    ///
    /// The strings and the array are valid.
    pub unsafe fn read(&self) -> Outcome<node::Declaration> {
        // SAFETY: passed on from the caller.
        let mut declaration = unsafe {
            let allowed = items(self.allowed, self.allowed_count, "allowed")?.iter();
            node::Declaration::new(self.name.text("name")?, self.default_value.read()?)
                .description(self.description.text("description")?)
                .one_of(
                    allowed
                        .map(|text| text.text("allowed"))
                        .collect::<Outcome<Vec<_>>>()?,
                )
        };
        if self.has_range {
            declaration = declaration.range(self.least..=self.most);
        }
        Ok(if self.read_only {
            declaration.read_only()
        } else {
            declaration
        })
    }
}

/// A parameter as it was declared, and its value.
#[repr(C)]
pub struct Definition {
    pub declaration: Declaration,
    pub value: Value,
}
