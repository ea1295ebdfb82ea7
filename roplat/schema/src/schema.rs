//! What a channel carries.

use std::fmt;

use crate::text::Sink;
use crate::{Checker, Layout, LayoutError, MAX_TEXT, Message, Scrubber, difference};

/// What a channel carries: one fixed-size message, or a variable number of elements after an
/// optional header.
///
/// Two ends may share a channel if their schemas are equal. The text of a schema includes its
/// versions, is at most [`MAX_TEXT`] long, and parses back to an equal schema.
#[derive(Clone, PartialEq, Eq)]
pub struct Schema(Form);

#[derive(Clone, PartialEq, Eq)]
enum Form {
    Fixed(Layout),
    Slice {
        header: Option<Layout>,
        element: Layout,
    },
}

impl Schema {
    /// The schema of the fixed-size message `T`.
    pub fn of<T: Message>() -> Self {
        Self::fixed(T::layout())
    }

    /// A fixed-size message.
    pub fn fixed(layout: Layout) -> Self {
        Self(Form::Fixed(layout))
    }

    /// A variable-size payload, laid out as `#[repr(C)] struct { header: H, data: [T] }`.
    pub fn slice(header: Option<Layout>, element: Layout) -> Result<Self, LayoutError> {
        if element.size() == 0 {
            return Err(LayoutError(format!(
                "`{}` has a size of zero, so it cannot be the element of a variable-size payload",
                element.name()
            )));
        }
        let schema = Self(Form::Slice { header, element });
        let mut counter = Sink::counter(true);
        schema.write(&mut counter);
        if counter.len() > MAX_TEXT {
            return Err(LayoutError(format!(
                "the layout of `{}` is longer than the limit of {MAX_TEXT} bytes",
                schema.name()
            )));
        }
        Ok(schema)
    }

    /// The layout of a fixed-size message.
    pub fn layout(&self) -> Option<&Layout> {
        match &self.0 {
            Form::Fixed(layout) => Some(layout),
            Form::Slice { .. } => None,
        }
    }

    /// The header of a variable-size payload, if it has one.
    pub fn header(&self) -> Option<&Layout> {
        match &self.0 {
            Form::Fixed(_) => None,
            Form::Slice { header, .. } => header.as_ref(),
        }
    }

    /// The element of a variable-size payload.
    pub fn element(&self) -> Option<&Layout> {
        match &self.0 {
            Form::Fixed(_) => None,
            Form::Slice { element, .. } => Some(element),
        }
    }

    /// What lies at offset 0, before any elements: the fixed-size message or the header.
    pub fn head(&self) -> Option<&Layout> {
        self.layout().or(self.header())
    }

    /// A short name: `Pose`, `[u8]` or `Frame<Info, u8>`.
    pub fn name(&self) -> String {
        match &self.0 {
            Form::Fixed(layout) => layout.name(),
            Form::Slice {
                header: None,
                element,
            } => format!("[{}]", element.name()),
            Form::Slice {
                header: Some(header),
                element,
            } => format!("Frame<{}, {}>", header.name(), element.name()),
        }
    }

    /// The schema id: the 64-bit FNV-1a hash of the text without its versions.
    pub fn id(&self) -> crate::SchemaId {
        let mut hasher = Sink::hasher();
        self.write(&mut hasher);
        hasher.hash()
    }

    /// The version of the message, else of the header, else of the element.
    pub fn version(&self) -> u32 {
        self.head().or(self.element()).map_or(1, Layout::version)
    }

    /// The alignment of a payload.
    pub fn align(&self) -> usize {
        let align = |layout: Option<&Layout>| layout.map_or(1, Layout::align);
        align(self.head()).max(align(self.element()))
    }

    /// The size of a fixed-size message, or the offset of the data in a variable-size one.
    pub fn head_size(&self) -> usize {
        self.head()
            .map_or(0, Layout::size)
            .next_multiple_of(self.element().map_or(1, Layout::align))
    }

    /// The size of an element of a variable-size payload, which is never zero.
    pub fn element_size(&self) -> Option<usize> {
        self.element().map(Layout::size)
    }

    /// A sentence that names the first thing that differs between the schema of a channel (`self`)
    /// and that of an end (`other`). `None` if they are equal.
    pub fn first_difference(&self, other: &Self) -> Option<String> {
        difference::between(self, other)
    }

    /// The validation that payloads need. `None` if every bit pattern is valid.
    pub fn checker(&self) -> Option<Checker> {
        Checker::compile(self)
    }

    /// What payloads need before they leave the host. `None` if every byte belongs to a field.
    pub fn scrubber(&self) -> Option<Scrubber> {
        Scrubber::compile(self)
    }

    fn write(&self, sink: &mut Sink<'_>) {
        match &self.0 {
            Form::Fixed(layout) => sink.layout(layout),
            Form::Slice {
                header: None,
                element,
            } => {
                sink.text("[");
                sink.layout(element);
                sink.text("]");
            }
            Form::Slice {
                header: Some(header),
                element,
            } => {
                sink.text("Frame<");
                sink.layout(header);
                sink.text(",");
                sink.layout(element);
                sink.text(">");
            }
        }
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Sink::render(true, |sink| self.write(sink)))
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
