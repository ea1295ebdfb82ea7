//! The end of a channel behind a handle.

use std::ffi::CString;

use roplat::comm::End;
use roplat::comm::raw::{Reader, Role, Writer};
use roplat::schema::Schema;

use crate::handle::{Held, Table};
use crate::payload::Sizes;
use crate::result::{Code, Failed, Outcome, guard};

/// A producer, a consumer, a publisher, a subscriber or an observer.
pub struct EndHandle(());

/// A type-erased end, as a typed end's `into_raw` gives it and its `from_raw` takes it.
#[allow(clippy::large_enum_variant, reason = "a handle keeps it in a box")]
pub enum RawEnd {
    /// A producer or a publisher.
    Writer(Writer),
    /// A consumer, a subscriber or an observer.
    Reader(Reader),
}

impl From<Writer> for RawEnd {
    fn from(writer: Writer) -> Self {
        Self::Writer(writer)
    }
}

impl From<Reader> for RawEnd {
    fn from(reader: Reader) -> Self {
        Self::Reader(reader)
    }
}

impl RawEnd {
    pub(crate) fn role(&self) -> Role {
        match self {
            Self::Writer(writer) => writer.role(),
            Self::Reader(reader) => reader.role(),
        }
    }

    #[inline(always)]
    pub(crate) fn writer(&mut self, roles: &[Role]) -> Outcome<&mut Writer> {
        match self {
            Self::Writer(writer) => check_role(writer.role(), roles).map(|()| writer),
            Self::Reader(reader) => Err(wrong_role(reader.role(), roles)),
        }
    }

    #[inline(always)]
    pub(crate) fn reader(&mut self, roles: &[Role]) -> Outcome<&mut Reader> {
        match self {
            Self::Reader(reader) => check_role(reader.role(), roles).map(|()| reader),
            Self::Writer(writer) => Err(wrong_role(writer.role(), roles)),
        }
    }

    /// What the channel carries, if a writer has said so by now.
    pub(crate) fn learn_schema(&mut self) -> Outcome<&Schema> {
        if let Self::Reader(reader) = self
            && reader.schema().is_none()
        {
            // A reader learns the type as it looks for a message.
            reader.has_new();
        }
        self.schema().ok_or_else(|| {
            let text = "the end was opened with no type, and no writer has given the channel one";
            Failed::new(Code::RoplatNotReady, text)
        })
    }

    fn schema(&self) -> Option<&Schema> {
        match self {
            Self::Writer(writer) => writer.schema(),
            Self::Reader(reader) => reader.schema(),
        }
    }

    pub(crate) fn any(&mut self) -> &mut dyn End {
        match self {
            Self::Writer(writer) => writer,
            Self::Reader(reader) => reader,
        }
    }
}

/// Gives an end to C or C++, which must close the handle or give it back.
///
/// Only the copy of this library that made a handle knows it, so link the C++ code into this program.
pub fn into_handle(end: impl Into<RawEnd>) -> roplat::Result<*mut EndHandle> {
    register(end.into()).map_err(Failed::into_error)
}

/// Takes an end from C or C++, and closes its handle. It fails, and changes nothing, if the handle
/// is not open or is in use.
pub fn from_handle(handle: *mut EndHandle) -> roplat::Result<RawEnd> {
    let end = ENDS.remove(handle).map_err(Failed::into_error)?;
    Ok(end.raw)
}

pub(crate) static ENDS: Table<OpenEnd> = Table::new();

pub(crate) fn register(mut raw: RawEnd) -> Outcome<*mut EndHandle> {
    let interrupter = raw.any().interrupter();
    let end = OpenEnd {
        sizes: Sizes::of(raw.schema()),
        layout: None,
        raw,
    };
    ENDS.insert(end, Some(interrupter))
}

/// Runs the body of an exported function that has an end to itself.
#[inline(always)]
pub(crate) fn with_end(
    handle: *mut EndHandle,
    body: impl FnOnce(&mut Held<'_, OpenEnd>) -> Outcome,
) -> Code {
    guard(
        #[inline(always)]
        || {
            let mut end = ENDS.enter_often(handle)?;
            body(&mut end).map_err(|failed| end.explain(failed))
        },
    )
}

pub(crate) struct OpenEnd {
    pub raw: RawEnd,
    pub sizes: Sizes,
    /// The text of the schema, once C has asked for it.
    pub layout: Option<CString>,
}

#[inline(always)]
pub(crate) fn check_role(role: Role, wanted: &[Role]) -> Outcome {
    // A loop that the compiler can see through, so that the kernel's own look at the role goes too.
    for &allowed in wanted {
        if role == allowed {
            return Ok(());
        }
    }
    Err(wrong_role(role, wanted))
}

#[cold]
fn wrong_role(role: Role, wanted: &[Role]) -> Failed {
    let wanted: Vec<_> = wanted.iter().map(Role::to_string).collect();
    Failed::new(
        Code::RoplatInvalidHandle,
        format!("the end's role is {role}, not {}", wanted.join(" or ")),
    )
}
