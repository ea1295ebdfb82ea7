//! The end of a channel behind a handle.

use std::ffi::{CString, c_void};

use roplat::comm::End;
use roplat::comm::raw::{Reader, Role, Sample, Writer};
use roplat::schema::Schema;

use crate::handle::{Held, Table};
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
    pub(crate) fn schema(&self) -> Option<&Schema> {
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
        role: match &raw {
            RawEnd::Writer(writer) => writer.role(),
            RawEnd::Reader(reader) => reader.role(),
        },
        sizes: raw.schema().map(Sizes::of),
        layout: None,
        raw,
    };
    ENDS.insert(end, interrupter)
}

/// Runs the body of an exported function that has an end to itself.
#[inline(always)]
pub(crate) fn with_end(
    handle: *mut EndHandle,
    body: impl FnOnce(&mut Held<'_, OpenEnd>) -> Outcome,
) -> Code {
    guard(|| {
        let mut end = ENDS.enter(handle)?;
        body(&mut end).map_err(|failed| end.explain(failed))
    })
}

pub(crate) struct OpenEnd {
    pub raw: RawEnd,
    pub role: Role,
    /// `None` while an end with no type has not learnt its channel's.
    pub sizes: Option<Sizes>,
    /// The text of the schema, once C has asked for it.
    pub layout: Option<CString>,
}

impl OpenEnd {
    #[inline(always)]
    pub fn writer(&mut self, roles: &[Role]) -> Outcome<&mut Writer> {
        match &mut self.raw {
            RawEnd::Writer(writer) if roles.contains(&self.role) => Ok(writer),
            _ => Err(wrong_role(self.role, roles)),
        }
    }

    #[inline(always)]
    pub fn reader(&mut self, roles: &[Role]) -> Outcome<&mut Reader> {
        match &mut self.raw {
            RawEnd::Reader(reader) if roles.contains(&self.role) => Ok(reader),
            _ => Err(wrong_role(self.role, roles)),
        }
    }

    #[inline(always)]
    pub fn sizes(&mut self) -> Outcome<Sizes> {
        self.sizes.map_or_else(|| self.learn_sizes(), Ok)
    }

    #[cold]
    fn learn_sizes(&mut self) -> Outcome<Sizes> {
        let sizes = Sizes::of(self.schema()?);
        Ok(*self.sizes.insert(sizes))
    }

    pub fn schema(&mut self) -> Outcome<&Schema> {
        if let RawEnd::Reader(reader) = &mut self.raw
            && reader.schema().is_none()
        {
            // A reader learns the type as it looks for a message.
            reader.has_new();
        }
        self.raw.schema().ok_or_else(|| {
            let text = "the end was opened with no type, and no writer has given the channel one";
            Failed::new(Code::RoplatNotReady, text)
        })
    }
}

#[cold]
pub(crate) fn wrong_role(role: Role, wanted: &[Role]) -> Failed {
    let wanted: Vec<_> = wanted.iter().map(Role::to_string).collect();
    Failed::new(
        Code::RoplatInvalidHandle,
        format!("the end's role is {role}, not {}", wanted.join(" or ")),
    )
}

/// A payload where it lies.
#[repr(C)]
pub struct View {
    /// The start: a fixed-size message, or the header of a variable-size payload.
    pub payload: *mut c_void,
    /// The bytes of the whole payload.
    pub size: usize,
    /// The elements of a variable-size payload.
    pub data: *mut c_void,
    /// How many elements there are.
    pub len: usize,
    /// Whether the end has not had this payload before. Only a subscriber gets one twice.
    pub is_new: bool,
}

/// The sizes of what a channel carries, in bytes.
#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    /// A fixed-size message, or what comes before the elements.
    pub head: usize,
    /// Zero for a fixed-size message.
    pub element: usize,
    /// `sizeof` a fixed-size message in C, where even an empty one has bytes.
    in_c: usize,
}

impl Sizes {
    fn of(schema: &Schema) -> Self {
        Self {
            head: schema.head_size(),
            element: schema.element_size().unwrap_or(0),
            in_c: schema.head_size().max(schema.align()),
        }
    }

    #[inline(always)]
    pub fn bytes(self, elements: usize) -> usize {
        self.head + self.element * elements
    }

    #[inline(always)]
    pub fn view(self, sample: Sample, is_new: bool) -> View {
        let payload = sample.data.as_ptr();
        View {
            payload: payload.cast(),
            size: self.bytes(sample.elements),
            data: payload.wrapping_add(self.head).cast(),
            len: sample.elements,
            is_new,
        }
    }

    /// Checks that the channel carries messages of `size` bytes.
    #[inline(always)]
    pub fn check_fixed(self, size: usize) -> Outcome {
        match self.element == 0 && size == self.in_c {
            true => Ok(()),
            false => Err(self.wrong_size(size)),
        }
    }

    /// How many elements a whole payload of `size` bytes has.
    #[inline(always)]
    pub fn elements(self, size: usize) -> Outcome<usize> {
        if self.element == 0 {
            return self.check_fixed(size).map(|()| 0);
        }
        match size.checked_sub(self.head) {
            Some(data) if data.is_multiple_of(self.element) => Ok(data / self.element),
            _ => Err(self.wrong_size(size)),
        }
    }

    #[cold]
    fn wrong_size(self, size: usize) -> Failed {
        Failed::invalid(match self.element {
            0 => format!("the channel's message has {} bytes, not {size}", self.in_c),
            element => format!(
                "the channel's payloads have {} bytes and then any number of elements of {element}, \
                 which does not suit this call with {size}; use a loan or a borrow",
                self.head
            ),
        })
    }
}
