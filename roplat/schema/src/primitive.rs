//! The numbers and `bool`.

use std::fmt;

/// A number or a `bool`, in the machine's byte order and aligned to its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Primitive {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

impl Primitive {
    /// Every primitive.
    pub const ALL: [Self; 11] = {
        use Primitive::*;
        [Bool, U8, U16, U32, U64, I8, I16, I32, I64, F32, F64]
    };

    /// The primitive that Rust calls `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.name() == name)
    }

    /// The name in Rust, which is also the text of its layout.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    /// The size in bytes.
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// The least and the greatest value, if this is an integer.
    pub const fn range(self) -> Option<(i128, i128)> {
        let count = 1 << (8 * self.size());
        match self {
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Some((0, count - 1)),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => Some((-count / 2, count / 2 - 1)),
            Self::Bool | Self::F32 | Self::F64 => None,
        }
    }

    /// Puts the low bits of `value` at the start of `bytes`, which must have room.
    #[inline]
    pub fn write_integer(self, value: i128, bytes: &mut [u8]) {
        match self.size() {
            1 => bytes[0] = value as u8,
            2 => bytes[..2].copy_from_slice(&(value as u16).to_ne_bytes()),
            4 => bytes[..4].copy_from_slice(&(value as u32).to_ne_bytes()),
            _ => bytes[..8].copy_from_slice(&(value as u64).to_ne_bytes()),
        }
    }

    /// The integer of this size and sign at the start of `bytes`, or the bits of a float.
    #[inline]
    pub fn read_integer(self, bytes: &[u8]) -> i128 {
        macro_rules! read {
            ($int:ty) => {
                <$int>::from_ne_bytes(*bytes.first_chunk().expect("a whole integer")).into()
            };
        }
        match self {
            Self::Bool | Self::U8 => read!(u8),
            Self::U16 => read!(u16),
            Self::U32 | Self::F32 => read!(u32),
            Self::U64 | Self::F64 => read!(u64),
            Self::I8 => read!(i8),
            Self::I16 => read!(i16),
            Self::I32 => read!(i32),
            Self::I64 => read!(i64),
        }
    }
}

impl fmt::Display for Primitive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
