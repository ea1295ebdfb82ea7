//! The types of messages, and the bytes that C sends and gets.

use std::ffi::c_void;
use std::ptr::NonNull;

use roplat::link::{Encoding, MAX_MESSAGE, MessageType};
use roplat::schema::{Checker, Schema};
use roplat_ffi::support::{Failed, Outcome, array, copy, null};

use crate::callback::Refusal;
use crate::numbers::choose;
use crate::string::{Str, items};

/// What an endpoint announces of its messages. All zero is bytes, which match every type.
#[repr(C)]
pub struct Type {
    /// A `roplat_encoding`.
    pub encoding: u32,
    /// The full name of a protobuf message, or any name for a custom encoding. The others need none.
    pub name: Str,
    /// For protobuf an encoded `FileDescriptorSet`, which may be empty. For a transparent message
    /// its layout, such as `Pose_LAYOUT`.
    pub schema: Str,
}

impl Type {
    pub fn of(message: &MessageType) -> Self {
        Self {
            encoding: message.encoding as u32,
            name: Str::of(&*message.name),
            schema: Str::of(&*message.schema),
        }
    }
}

/// A message to send.
#[repr(C)]
pub struct Payload {
    /// The bytes, or what `write` makes them from.
    pub data: *const c_void,
    /// How many bytes the message has.
    pub size: usize,
    /// Unless it is null, this fills all `size` bytes where they are sent from. It must not call Roplat.
    pub write: Option<unsafe extern "C" fn(data: *const c_void, bytes: *mut c_void, size: usize)>,
}

/// What the bytes of an endpoint's messages must be like.
pub enum Shape {
    Any,
    Text,
    Fixed(Fixed),
}

pub struct Fixed {
    size: usize,
    align: usize,
    checker: Option<Checker>,
}

impl Fixed {
    /// In C, even an empty message has bytes.
    #[inline(always)]
    fn size_in_c(&self) -> usize {
        self.size.max(self.align)
    }

    #[inline(always)]
    fn check(&self, bytes: &[u8]) -> Result<(), String> {
        match &self.checker {
            _ if bytes.len() != self.size => Err(format!("it must have {} bytes", self.size)),
            Some(checker) => {
                // SAFETY: the bytes have the size of the checker's type.
                unsafe { checker.check(bytes.as_ptr(), 0) }.map_err(|why| why.to_string())
            }
            None => Ok(()),
        }
    }
}

/// A payload that suits its endpoint.
pub struct Outgoing<'a> {
    payload: &'a Payload,
    pub size: usize,
}

impl Outgoing<'_> {
    /// Fills `bytes`, of which there are `size`.
    #[inline(always)]
    pub fn write(&self, bytes: &mut [u8]) {
        let (data, bytes) = (self.payload.data, &mut bytes[..self.size]);
        // SAFETY: the promise made to `Shape::outgoing`.
        unsafe {
            match (self.payload.write, NonNull::new(data.cast_mut())) {
                _ if self.size == 0 => {}
                (Some(write), _) => write(data, bytes.as_mut_ptr().cast(), self.size),
                (None, Some(data)) => copy(data.cast(), NonNull::from(bytes).cast(), self.size),
                (None, None) => {}
            }
        }
    }

    #[inline]
    pub fn write_to(&self, bytes: &mut Vec<u8>) {
        bytes.resize(self.size, 0);
        self.write(bytes);
    }
}

impl Shape {
    /// # Safety
    ///
    /// The strings of `given` are valid.
    pub unsafe fn with_type(given: Option<&Type>) -> Outcome<(Self, MessageType)> {
        use Encoding::*;
        let given = given.ok_or_else(|| null("type"))?;
        let encodings = [Bytes, Text, Protobuf, Transparent, Custom];
        // SAFETY: passed on from the caller.
        let (name, schema) = unsafe { (given.name.text("name")?, given.schema.bytes("schema")?) };
        Ok(match choose(given.encoding, &encodings, "encoding")? {
            Bytes => (Self::Any, MessageType::BYTES),
            Text => (Self::Text, MessageType::TEXT),
            Transparent => {
                let refuse =
                    |why| Failed::invalid(format!("`schema` is no message's layout: {why}"));
                let schema = String::from_utf8_lossy(schema).parse::<Schema>();
                let schema = schema.map_err(|error| refuse(error.to_string()))?;
                let layout = schema
                    .layout()
                    .ok_or_else(|| refuse("its size varies".into()))?;
                let (size, align, checker) = (layout.size(), layout.align(), schema.checker());
                (
                    Self::Fixed(Fixed {
                        size,
                        align,
                        checker,
                    }),
                    MessageType::transparent(&schema),
                )
            }
            _ if name.is_empty() => return Err(Failed::invalid("the type needs a name")),
            encoding => {
                let (name, schema) = (name.to_owned().into(), schema.to_vec().into());
                (
                    Self::Any,
                    MessageType {
                        encoding,
                        name,
                        schema,
                    },
                )
            }
        })
    }

    /// How many bytes are sent of a message that has `size` in C.
    #[inline(always)]
    pub fn size_to_send(&self, size: usize) -> Outcome<usize> {
        match self {
            Self::Fixed(fixed) if size == fixed.size || size == fixed.size_in_c() => Ok(fixed.size),
            Self::Fixed(fixed) => Err(wrong_size(fixed.size, size)),
            _ if size > MAX_MESSAGE => Err(roplat::Error::TooLarge {
                bytes: size,
                limit: MAX_MESSAGE,
            }
            .into()),
            _ => Ok(size),
        }
    }

    /// # Safety
    ///
    /// `payload` is as its fields describe.
    #[inline(always)]
    pub unsafe fn outgoing<'a>(&self, payload: Option<&'a Payload>) -> Outcome<Outgoing<'a>> {
        let payload = payload.ok_or_else(|| null("payload"))?;
        let size = self.size_to_send(payload.size)?;
        match (payload.write, self) {
            (Some(_), _) => {}
            (None, Self::Text) => {
                // SAFETY: passed on from the caller.
                str::from_utf8(unsafe { items(payload.data.cast(), size, "data") }?).map_err(
                    |error| {
                        Failed::invalid(format!(
                            "a string must be UTF-8, so send it as bytes: {error}"
                        ))
                    },
                )?;
            }
            (None, _) => _ = array(payload.data, size, "data")?,
        }
        Ok(Outgoing { payload, size })
    }

    /// Makes the memory of a loan a valid value, if it is none.
    #[inline]
    pub fn prepare(&self, bytes: &mut [u8]) -> Outcome {
        match self {
            Self::Fixed(fixed) if fixed.align > 64 => {
                return Err(Failed::invalid("a loan is aligned to 64 bytes at most"));
            }
            Self::Fixed(Fixed {
                size,
                checker: Some(checker),
                ..
            }) => {
                // SAFETY: the bytes have the size of the checker's type.
                unsafe { checker.make_valid(bytes[..*size].as_mut_ptr(), 0) }
            }
            _ => {}
        }
        Ok(())
    }

    /// Checks a message that has arrived, and shows it to `look` where C may read it as its type.
    #[inline(always)]
    pub fn show(
        &self,
        bytes: &[u8],
        look: impl FnOnce(*const c_void, usize) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let (mut start, mut room) = (bytes.as_ptr(), Vec::new());
        match self {
            Self::Any => {}
            Self::Text => {
                _ = str::from_utf8(bytes).map_err(|why| Refusal::malformed(why.to_string()))?
            }
            Self::Fixed(fixed) => {
                fixed.check(bytes).map_err(Refusal::malformed)?;
                if start.addr() & (fixed.align - 1) != 0 || bytes.is_empty() {
                    room.resize(fixed.size_in_c() + fixed.align, 0);
                    let offset = room.as_ptr().addr().wrapping_neg() % fixed.align;
                    room[offset..][..bytes.len()].copy_from_slice(bytes);
                    start = room[offset..].as_ptr();
                }
            }
        }
        look(start.cast(), bytes.len())
    }
}

#[cold]
fn wrong_size(wanted: usize, given: usize) -> Failed {
    Failed::invalid(format!("the message has {wanted} bytes, not {given}"))
}
