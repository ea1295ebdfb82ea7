//! Validation of foreign bytes: the one place that knows which bit patterns are values.

use std::sync::Arc;

use crate::{Field, Kind, Layout, Primitive, Schema};

/// Tells whether a payload is a valid value of its schema. See [`Schema::checker`].
///
/// It visits only `bool`s, tags and bounded types, so the rest of a payload costs nothing.
#[derive(Clone, Debug)]
pub struct Checker(Arc<Program>);

#[derive(Debug)]
struct Program {
    head: Vec<Step>,
    head_size: usize,
    element: Run,
}

/// Something to check, `offset` bytes into the value that the step belongs to.
#[derive(Debug)]
struct Step {
    offset: usize,
    check: Check,
}

#[derive(Debug)]
enum Check {
    Bool,
    Array {
        element: Run,
        len: usize,
    },
    Str {
        data: usize,
        capacity: usize,
    },
    Vec {
        data: usize,
        capacity: usize,
        element: Run,
    },
    /// `variants` is sorted by tag, and `first` is the index of the one declared first.
    Enum {
        tag: Primitive,
        variants: Vec<(i128, Vec<Step>)>,
        first: usize,
    },
}

/// The steps for each one of a run of elements.
#[derive(Debug, Default)]
struct Run {
    steps: Vec<Step>,
    stride: usize,
}

/// Why a payload is not a valid value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at byte {offset}, {problem}")]
pub struct Invalid {
    offset: usize,
    problem: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
enum Problem {
    #[error("a bool is {0}, not 0 or 1")]
    Bool(u8),
    #[error("an enum has no variant with the tag {0}")]
    Tag(i128),
    #[error("a length of {0} is past the capacity of {1}")]
    Length(usize, usize),
    #[error("a string is not UTF-8")]
    Utf8,
}

impl Invalid {
    /// Where the invalid part starts, in bytes from the start of the payload.
    pub fn offset(&self) -> usize {
        self.offset
    }
}

impl Checker {
    pub(crate) fn compile(schema: &Schema) -> Option<Self> {
        let head = schema.head().map(Run::of).unwrap_or_default().steps;
        let element = schema.element().map(Run::of).unwrap_or_default();
        let needed = !(head.is_empty() && element.steps.is_empty());
        needed.then(|| {
            Self(Arc::new(Program {
                head,
                head_size: schema.head_size(),
                element,
            }))
        })
    }

    /// Checks a payload with so many `elements`, which is 0 for a fixed-size message. It allocates
    /// nothing, and reads neither padding nor the unused tail of a bounded type.
    ///
    /// # Safety
    ///
    /// `payload` is readable for the schema's head and `elements` elements, the bytes of its fields
    /// are initialised, and nobody writes to them meanwhile. It need not be aligned.
    pub unsafe fn check(&self, payload: *const u8, elements: usize) -> Result<(), Invalid> {
        let Program {
            head,
            head_size,
            element,
        } = &*self.0;
        let payload = Source(payload);
        payload.check(head, 0)?;
        payload.check_run(element, *head_size, elements)
    }

    /// Leaves a valid payload as it is, and [resets](Self::reset) any other.
    ///
    /// # Safety
    ///
    /// As for both [`check`](Self::check) and [`reset`](Self::reset).
    pub unsafe fn make_valid(&self, payload: *mut u8, elements: usize) {
        // SAFETY: passed on from the caller.
        unsafe {
            if self.check(payload, elements).is_err() {
                self.reset(payload, elements);
            }
        }
    }

    /// Writes a valid blank value with so many `elements`: zeros, and each enum's first variant.
    ///
    /// # Safety
    ///
    /// `payload` is writable for the schema's head and `elements` elements, and nobody else uses
    /// those bytes meanwhile. It need not be aligned.
    pub unsafe fn reset(&self, payload: *mut u8, elements: usize) {
        let Program {
            head,
            head_size,
            element,
        } = &*self.0;
        let len = head_size + elements * element.stride;
        // SAFETY: the caller gives us these bytes, and the zeros initialise them for the slice.
        let bytes = unsafe {
            payload.write_bytes(0, len);
            std::slice::from_raw_parts_mut(payload, len)
        };
        write_first_tags(head, bytes);
        element.write_first_tags(&mut bytes[*head_size..], elements);
    }
}

impl Run {
    fn of(layout: &Layout) -> Self {
        let mut steps = Vec::new();
        compile(layout, 0, &mut steps);
        Self {
            steps,
            stride: layout.size(),
        }
    }

    fn write_first_tags(&self, bytes: &mut [u8], count: usize) {
        if !self.steps.is_empty() {
            for element in bytes.chunks_exact_mut(self.stride).take(count) {
                write_first_tags(&self.steps, element);
            }
        }
    }
}

fn compile(layout: &Layout, offset: usize, steps: &mut Vec<Step>) {
    if !layout.needs_check() {
        return;
    }
    let data = layout.data_offset();
    let check = match layout.kind() {
        Kind::Struct { fields, .. } => return compile_fields(fields, offset, steps),
        Kind::Primitive(_) => Check::Bool,
        Kind::Array { element, len } => Check::Array {
            element: Run::of(element),
            len,
        },
        Kind::Str { capacity } => Check::Str { data, capacity },
        Kind::Vec { element, capacity } => Check::Vec {
            data,
            capacity,
            element: Run::of(element),
        },
        Kind::Enum {
            tag,
            variants: declared,
            ..
        } => {
            let mut variants = Vec::new();
            for variant in declared {
                let mut steps = Vec::new();
                compile_fields(variant.fields(), 0, &mut steps);
                variants.push((variant.tag(), steps));
            }
            variants.sort_by_key(|(tag, _)| *tag);
            let first = variants.partition_point(|(tag, _)| *tag < declared[0].tag());
            Check::Enum {
                tag,
                variants,
                first,
            }
        }
    };
    steps.push(Step { offset, check });
}

fn compile_fields(fields: &[Field], offset: usize, steps: &mut Vec<Step>) {
    for field in fields {
        compile(field.layout(), offset + field.offset(), steps);
    }
}

fn write_first_tags(steps: &[Step], value: &mut [u8]) {
    for step in steps {
        let bytes = &mut value[step.offset..];
        match &step.check {
            Check::Array { element, len } => element.write_first_tags(bytes, *len),
            Check::Enum {
                tag,
                variants,
                first,
            } => {
                let (value, steps) = &variants[*first];
                tag.write_integer(*value, bytes);
                write_first_tags(steps, bytes);
            }
            Check::Bool | Check::Str { .. } | Check::Vec { .. } => {}
        }
    }
}

/// A payload under the contract of [`Checker::check`]. No slice covers all of it, since padding
/// may be uninitialised.
#[derive(Clone, Copy)]
struct Source(*const u8);

impl Source {
    fn bytes(&self, offset: usize, len: usize) -> &[u8] {
        // SAFETY: steps name only fields of a verified layout, and lengths are checked before use,
        // so these bytes are among those that the caller of `Checker::check` vouches for.
        unsafe { std::slice::from_raw_parts(self.0.add(offset), len) }
    }

    fn integer(self, offset: usize, primitive: Primitive) -> i128 {
        primitive.read_integer(self.bytes(offset, primitive.size()))
    }

    fn check(self, steps: &[Step], base: usize) -> Result<(), Invalid> {
        for step in steps {
            let offset = base + step.offset;
            let invalid = |problem| Invalid { offset, problem };
            let length = |capacity| match self.integer(offset, Primitive::U32) as usize {
                len if len <= capacity => Ok(len),
                len => Err(invalid(Problem::Length(len, capacity))),
            };
            match &step.check {
                Check::Bool => match self.bytes(offset, 1)[0] {
                    0 | 1 => {}
                    byte => return Err(invalid(Problem::Bool(byte))),
                },
                Check::Array { element, len } => self.check_run(element, offset, *len)?,
                Check::Str { data, capacity } => {
                    let text = self.bytes(offset + data, length(*capacity)?);
                    str::from_utf8(text).map_err(|_| invalid(Problem::Utf8))?;
                }
                Check::Vec {
                    data,
                    capacity,
                    element,
                } => self.check_run(element, offset + data, length(*capacity)?)?,
                Check::Enum { tag, variants, .. } => {
                    let tag = self.integer(offset, *tag);
                    let found = variants.binary_search_by_key(&tag, |(tag, _)| *tag);
                    let index = found.map_err(|_| invalid(Problem::Tag(tag)))?;
                    self.check(&variants[index].1, offset)?;
                }
            }
        }
        Ok(())
    }

    fn check_run(self, run: &Run, offset: usize, count: usize) -> Result<(), Invalid> {
        let all_valid = match run.steps[..] {
            [] => true,
            // A mask is millions of bools. This form is vectorised; the loop below names a bad one.
            [
                Step {
                    check: Check::Bool, ..
                },
            ] if run.stride == 1 => {
                self.bytes(offset, count)
                    .iter()
                    .fold(0, |bits, byte| bits | byte)
                    <= 1
            }
            _ => false,
        };
        if all_valid {
            return Ok(());
        }
        (0..count).try_for_each(|index| self.check(&run.steps, offset + index * run.stride))
    }
}
