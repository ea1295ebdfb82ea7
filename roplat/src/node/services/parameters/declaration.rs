//! What a parameter is, and which values it takes.

use std::ops::RangeInclusive;

use super::Value;
use crate::error::{Error, Result};
use crate::link::check_part;
use crate::msgs::parameter::v1::{NumericRange, Parameter, ParameterDescriptor};

/// A parameter's name, type, default and limits.
#[derive(Clone, Debug)]
#[must_use]
pub struct Declaration {
    pub(super) name: String,
    pub(super) default: Value,
    pub(super) read_only: bool,
    description: String,
    range: Option<RangeInclusive<f64>>,
    allowed: Vec<String>,
}

impl Declaration {
    /// A parameter of the type of its default. Its name has letters, digits, `_`, `-` and `.`.
    pub fn new(name: impl Into<String>, default: impl Into<Value>) -> Self {
        let (name, default) = (name.into(), default.into());
        Self {
            name,
            default,
            read_only: false,
            description: String::new(),
            range: None,
            allowed: Vec::new(),
        }
    }

    /// Says what it is for.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self {
            description: description.into(),
            ..self
        }
    }

    /// Limits a number.
    pub fn range<N: Into<f64>>(self, range: RangeInclusive<N>) -> Self {
        let (least, most) = range.into_inner();
        Self {
            range: Some(least.into()..=most.into()),
            ..self
        }
    }

    /// Limits a string.
    pub fn one_of<S: Into<String>>(self, allowed: impl IntoIterator<Item = S>) -> Self {
        Self {
            allowed: allowed.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    /// Keeps its first value: the one from a file, or else the default.
    pub fn read_only(self) -> Self {
        Self {
            read_only: true,
            ..self
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        check_part("parameter name", &self.name)?;
        self.admit(self.default.clone()).map(drop)
    }

    /// The value in this parameter's type, if it may take it.
    pub(super) fn admit(&self, value: Value) -> Result<Value> {
        let (kind, value) = (self.default.kind(), value.convert(self.default.kind()));
        let is_allowed =
            |allowed: &String| matches!(&value, Value::String(text) if text == allowed);
        let fault = match &self.range {
            _ if value.kind() != kind => format!("its type is {kind:?}"),
            _ if value.number().is_some_and(f64::is_nan) => "that is no number".into(),
            Some(range) if value.number().is_none_or(|number| !range.contains(&number)) => {
                format!("it must be from {} to {}", range.start(), range.end())
            }
            _ if !self.allowed.is_empty() && !self.allowed.iter().any(is_allowed) => {
                format!("it must be one of {:?}", self.allowed)
            }
            _ => return Ok(value),
        };
        Err(Error::invalid(format!(
            "the parameter {} cannot be {value}: {fault}",
            self.name
        )))
    }

    pub(super) fn message(&self, value: &Value) -> Parameter {
        let range = |range: &RangeInclusive<f64>| NumericRange {
            from_value: *range.start(),
            to_value: *range.end(),
            step: 0.0,
        };
        let definition = ParameterDescriptor {
            name: self.name.clone(),
            r#type: self.default.kind().into(),
            description: self.description.clone(),
            read_only: self.read_only,
            default_value: Some(self.default.clone().into()),
            range: self.range.as_ref().map(range),
            allowed_values: self.allowed.clone(),
            ..ParameterDescriptor::default()
        };
        Parameter {
            definition: Some(definition),
            value: Some(value.clone().into()),
        }
    }
}
