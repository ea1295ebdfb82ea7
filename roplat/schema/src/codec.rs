//! How a value becomes the bytes of a Link message, and back.

use std::any::TypeId;
use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;

use crate::text::Sink;
use crate::{Checker, Message, Schema, Scrubber};

/// Why bytes are no value of a type.
pub type ParseError = Box<dyn std::error::Error + Send + Sync>;

/// How the bytes of a message are to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Bytes with no meaning. An endpoint of bytes matches every type.
    Bytes = 0,
    /// UTF-8.
    Text = 1,
    /// Protocol Buffers. The schema is a `FileDescriptorSet` with the message's file and its imports.
    Protobuf = 2,
    /// The memory of a [`Message`]. The schema is the text of its [`Schema`].
    Transparent = 3,
    /// An encoding of the user's own.
    Custom = 4,
}

/// What an endpoint announces of its messages.
#[derive(Clone, PartialEq, Eq)]
pub struct MessageType {
    /// How the bytes are to be read.
    pub encoding: Encoding,
    /// For protobuf the full name, such as `openember.msgs.node.v1.NodeHeartbeat`.
    pub name: Cow<'static, str>,
    /// What a tool needs to decode the bytes, as the [`Encoding`] says.
    pub schema: Cow<'static, [u8]>,
}

impl MessageType {
    /// Bytes with no meaning.
    pub const BYTES: Self = Self::new(Encoding::Bytes, "bytes", &[]);
    /// UTF-8.
    pub const TEXT: Self = Self::new(Encoding::Text, "string", &[]);

    /// A type that is known when the program is compiled.
    pub const fn new(encoding: Encoding, name: &'static str, schema: &'static [u8]) -> Self {
        Self {
            encoding,
            name: Cow::Borrowed(name),
            schema: Cow::Borrowed(schema),
        }
    }

    /// A transparent message.
    pub fn transparent(schema: &Schema) -> Self {
        Self {
            encoding: Encoding::Transparent,
            name: schema.name().into(),
            schema: schema.to_string().into_bytes().into(),
        }
    }

    /// A number that two endpoints must agree on, or zero for bytes.
    ///
    /// It covers the whole layout of a transparent message, and only the name of any other, whose
    /// fields may evolve.
    pub fn id(&self) -> u64 {
        let mut hasher = Sink::hasher();
        match self.encoding {
            Encoding::Bytes => return 0,
            Encoding::Transparent => hasher.text(&String::from_utf8_lossy(&self.schema)),
            _ => hasher.text(&self.name),
        }
        hasher.hash()
    }

    /// The [`Schema::scrubber`] of a transparent message.
    pub fn scrubber(&self) -> Option<Scrubber> {
        if self.encoding != Encoding::Transparent {
            return None;
        }
        let text = str::from_utf8(&self.schema).ok()?;
        text.parse::<Schema>().ok()?.scrubber()
    }
}

impl fmt::Debug for MessageType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({:?})", self.encoding, self.name)
    }
}

/// A type that topics and services can carry.
///
/// `String`, `Vec<u8>`, transparent messages and the types that `roplat_proto` generates have it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent over Link",
    note = "use `String`, `Vec<u8>`, a `#[roplat_msg]` type or a message from `roplat_proto::compile`, or implement `roplat::link::Codec`"
)]
pub trait Codec: Sized + Send + 'static {
    /// What endpoints of this type announce.
    fn message_type() -> MessageType;

    /// How many bytes [`write`](Self::write) fills.
    fn size(&self) -> usize;

    /// Fills all of `bytes`, which has [`size`](Self::size) of them.
    fn write(&self, bytes: &mut [u8]);

    /// [`write`](Self::write), but it may leave what the type's [`MessageType::scrubber`] zeroes.
    #[doc(hidden)]
    #[inline]
    fn write_unscrubbed(&self, bytes: &mut [u8]) {
        self.write(bytes);
    }

    /// The value that `bytes` stand for. They come from another process, so trust nothing.
    fn parse(bytes: &[u8]) -> Result<Self, ParseError>;

    /// Shows the value to `look`, where it lies if the type allows that.
    #[inline]
    fn view<R>(bytes: &[u8], look: impl FnOnce(&Self) -> R) -> Result<R, ParseError> {
        Ok(look(&Self::parse(bytes)?))
    }
}

macro_rules! buffer {
    ($buffer:ty, $type:expr, |$bytes:ident| $parse:expr) => {
        impl Codec for $buffer {
            fn message_type() -> MessageType {
                $type
            }

            #[inline]
            fn size(&self) -> usize {
                self.len()
            }

            #[inline]
            fn write(&self, bytes: &mut [u8]) {
                bytes.copy_from_slice(self.as_ref());
            }

            #[inline]
            fn parse($bytes: &[u8]) -> Result<Self, ParseError> {
                Ok($parse.into())
            }
        }
    };
}

buffer!(Vec<u8>, MessageType::BYTES, |bytes| bytes);
buffer!(String, MessageType::TEXT, |bytes| str::from_utf8(bytes)?);

#[diagnostic::do_not_recommend]
impl<T: Message> Codec for T {
    fn message_type() -> MessageType {
        MessageType::transparent(&Schema::of::<T>())
    }

    #[inline]
    fn size(&self) -> usize {
        size_of::<T>()
    }

    fn write(&self, bytes: &mut [u8]) {
        self.write_unscrubbed(bytes);
        if let Some(scrubber) = compiled::<T, _>(|tools| tools.scrubber.clone()) {
            scrubber.scrub(bytes);
        }
    }

    #[inline]
    fn write_unscrubbed(&self, bytes: &mut [u8]) {
        let bytes = &mut bytes[..size_of::<T>()];
        let start = bytes.as_mut_ptr();
        // SAFETY: there is room, and a message may be copied bit by bit. Its padding is then frozen.
        unsafe { start.copy_from_nonoverlapping((&raw const *self).cast(), bytes.len()) };
        freeze(start);
    }

    #[inline]
    fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        // SAFETY: a message may be copied bit by bit.
        Self::view(bytes, |value| unsafe { std::ptr::read(value) })
    }

    #[inline]
    fn view<R>(bytes: &[u8], look: impl FnOnce(&Self) -> R) -> Result<R, ParseError> {
        if bytes.len() != size_of::<T>() {
            return Err(format!("it must have {} bytes", size_of::<T>()).into());
        }
        let mut copy;
        let mut value = bytes.as_ptr().cast::<T>();
        if !value.is_aligned() {
            copy = Box::<T>::new_uninit();
            // SAFETY: the box has room for the bytes.
            unsafe {
                copy.as_mut_ptr()
                    .cast::<u8>()
                    .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
            };
            value = copy.as_ptr();
        }
        if let Some(checker) = checker::<T>() {
            // SAFETY: `value` is aligned, and has the size of the checker's type.
            unsafe { checker.check(value.cast(), 0) }?;
        }
        // SAFETY: the bytes are aligned and have passed the check.
        Ok(look(unsafe { &*value }))
    }
}

/// Makes the memory behind `start` initialised, where a typed write has left padding that is not.
///
/// It takes no instruction: the compiler must assume that the assembly has written those bytes.
#[doc(hidden)]
#[inline(always)]
pub fn freeze(start: *mut u8) {
    // SAFETY: the assembly is a comment.
    unsafe { std::arch::asm!("/* {0} */", in(reg) start, options(nostack, preserves_flags)) }
}

/// The bytes as a value to fill in place. If they are no valid value, they become a blank one.
///
/// # Panics
///
/// If `bytes` do not have the size and the alignment of `T`.
///
/// # Safety
///
/// Once the value has been written, the memory is not read as bytes before a [`freeze`].
#[doc(hidden)]
#[inline]
pub unsafe fn in_place<T: Message>(bytes: &mut [u8]) -> &mut T {
    let value = bytes.as_mut_ptr().cast::<T>();
    assert!(bytes.len() == size_of::<T>() && value.is_aligned());
    // SAFETY: size and alignment fit, and the checker leaves a valid value.
    unsafe {
        if let Some(checker) = checker::<T>() {
            checker.make_valid(value.cast(), 0);
        }
        &mut *value
    }
}

#[inline]
fn checker<T: Message>() -> Option<Checker> {
    match T::NEEDS_CHECK {
        true => compiled::<T, _>(|tools| tools.checker.clone()),
        false => None,
    }
}

struct Tools {
    checker: Option<Checker>,
    scrubber: Option<Scrubber>,
}

/// Picks from what this thread has compiled for `T`.
fn compiled<T: Message, R>(pick: impl Fn(&Tools) -> R) -> R {
    thread_local! {
        static COMPILED: RefCell<HashMap<TypeId, Tools>> = RefCell::default();
    }
    let compile = || {
        let schema = Schema::of::<T>();
        Tools {
            checker: schema.checker(),
            scrubber: schema.scrubber(),
        }
    };
    let kept = COMPILED.try_with(|all| {
        let mut all = all.borrow_mut();
        pick(all.entry(TypeId::of::<T>()).or_insert_with(compile))
    });
    // The destructor of another thread-local may run after this one's.
    kept.unwrap_or_else(|_| pick(&compile()))
}
