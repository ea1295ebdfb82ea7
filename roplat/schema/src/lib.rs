//! Message layouts, schema ids and validation for Roplat.
//!
//! A [`Message`] is a Rust type that may be copied bit by bit to another process or language. Its
//! [`Layout`] says where each field lies. A [`Schema`] says what a channel carries: one layout, or
//! any number of elements after an optional header. A [`Checker`] tells whether foreign bytes are
//! a valid value, and a [`Scrubber`] zeroes those that belong to no field.
//!
//! # The text of a layout
//!
//! | Type | Text |
//! |---|---|
//! | a primitive | its Rust name: `bool`, `u8` to `u64`, `i8` to `i64`, `f32`, `f64` |
//! | an array | `[f32;3]` |
//! | a bounded string | `BoundedStr<16>` |
//! | a bounded vector | `BoundedVec<f32,8>` |
//! | a struct | `Point(8,4){x@0:f32,y@4:f32}`: size and alignment, then `name@offset:type` |
//! | an enum | `Command(16,8):i32{Move=0{_0@8:f64},Stop=1}`: the tag's type, then the variants |
//!
//! Unnamed fields are called `_0`, `_1` and so on. The **schema id** is the 64-bit FNV-1a hash of
//! this text.
//!
//! The text of a [`Schema`] also gives each version other than 1, as in `Point(8,4,v2){…}`. A
//! variable-size payload is `[u8]`, or `Frame<Info(4,4){width@0:u32},u8>` if it has a header.
//!
//! ```
//! use roplat_schema::{Layout, Message};
//!
//! let layout: Layout = "[f32;3]".parse()?;
//! assert_eq!(layout.id(), <[f32; 3]>::SCHEMA_ID);
//! # Ok::<(), roplat_schema::LayoutError>(())
//! ```

mod bounded;
mod checker;
mod codec;
mod difference;
mod error;
mod layout;
mod message;
mod parse;
mod primitive;
mod schema;
mod scrubber;
mod text;
mod value;

pub use bounded::{BoundedStr, BoundedVec, CapacityError};
pub use checker::{Checker, Invalid};
pub use codec::{Codec, Encoding, MessageType, ParseError, freeze, in_place};
pub use error::LayoutError;
#[doc(hidden)]
pub use layout::constant;
pub use layout::{EnumRepr, Field, Kind, Layout, Variant};
pub use message::Message;
pub use primitive::Primitive;
pub use schema::Schema;
pub use scrubber::Scrubber;
pub use value::{DecodeError, Decoder, Elements, Members, Value};

/// The longest text of a layout or a schema, in bytes.
pub const MAX_TEXT: usize = 256 << 10;
/// The largest size of a layout, in bytes.
pub const MAX_SIZE: usize = 1 << 30;
/// The largest alignment of a layout: the smallest page, which is all that a mapping promises.
pub const MAX_ALIGN: usize = 4096;
/// The deepest nesting of types in a layout.
pub const MAX_DEPTH: usize = 64;
/// The longest name of a type, field or variant, in bytes.
pub const MAX_NAME: usize = 255;

/// The fingerprint of a type: the FNV-1a hash of its canonical text.
pub type SchemaId = u64;
