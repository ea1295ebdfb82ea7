//! The value of a parameter.

use std::fmt;

use crate::msgs::parameter::v1::parameter_value::Value as Wire;
use crate::msgs::parameter::v1::{ParameterType, ParameterValue};

macro_rules! values {
    ($($(#[$doc:meta])* $variant:ident($rust:ty) = $wire:ident, $kind:ident;)*) => {
        /// The value of a parameter. An integer is also taken for the other numbers, where it fits.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Value {
            $($(#[$doc])* $variant($rust),)*
        }

        impl Value {
            /// Its type.
            pub fn kind(&self) -> ParameterType {
                match self {
                    $(Self::$variant(_) => ParameterType::$kind,)*
                }
            }

            /// What a message holds, if it holds anything.
            pub fn from_message(message: &ParameterValue) -> Option<Self> {
                Some(match message.value.clone()? {
                    $(Wire::$wire(value) => Self::$variant(value),)*
                })
            }
        }

        impl From<Value> for ParameterValue {
            fn from(value: Value) -> Self {
                let r#type = value.kind().into();
                let value = Some(match value {
                    $(Value::$variant(value) => Wire::$wire(value),)*
                });
                Self { r#type, value }
            }
        }

        $(
            impl From<$rust> for Value {
                fn from(value: $rust) -> Self {
                    Self::$variant(value)
                }
            }

            impl TryFrom<Value> for $rust {
                type Error = Value;

                fn try_from(value: Value) -> Result<Self, Value> {
                    match value.convert(ParameterType::$kind) {
                        Value::$variant(value) => Ok(value),
                        other => Err(other),
                    }
                }
            }
        )*
    };
}

values! {
    /// A flag.
    Bool(bool) = BoolValue, Bool;
    /// A signed integer.
    Int(i64) = Int64Value, Int64;
    /// An unsigned integer.
    Uint(u64) = Uint64Value, Uint64;
    /// A real number.
    Double(f64) = DoubleValue, Double;
    /// Text.
    String(String) = StringValue, String;
    /// Bytes.
    Bytes(Vec<u8>) = BytesValue, Bytes;
}

impl From<i32> for Value {
    fn from(value: i32) -> Self {
        Self::Int(value.into())
    }
}

impl From<&str> for Value {
    fn from(value: &str) -> Self {
        Self::String(value.into())
    }
}

impl Value {
    /// The same number in another type, or else this value as it is.
    pub(super) fn convert(self, kind: ParameterType) -> Self {
        let converted = self.integer().and_then(|integer| match kind {
            ParameterType::Int64 => integer.try_into().ok().map(Self::Int),
            ParameterType::Uint64 => integer.try_into().ok().map(Self::Uint),
            ParameterType::Double => {
                (integer as f64 as i128 == integer).then_some(Self::Double(integer as f64))
            }
            _ => None,
        });
        converted.unwrap_or(self)
    }

    pub(super) fn number(&self) -> Option<f64> {
        match *self {
            Self::Double(number) => Some(number),
            _ => self.integer().map(|integer| integer as f64),
        }
    }

    fn integer(&self) -> Option<i128> {
        match *self {
            Self::Int(integer) => Some(integer.into()),
            Self::Uint(integer) => Some(integer.into()),
            _ => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Uint(value) => write!(f, "{value}"),
            Self::Double(value) => write!(f, "{value:?}"),
            Self::String(value) => write!(f, "{value:?}"),
            Self::Bytes(value) => write!(f, "{} bytes", value.len()),
        }
    }
}
