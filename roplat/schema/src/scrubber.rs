//! Zeroing the bytes of a payload that belong to no field.

use std::ops::Range;
use std::sync::Arc;

use crate::{Field, Kind, Layout, Primitive, Schema};

/// Zeroes a payload's padding, the unused tails of its bounded types and the room of its enums'
/// other variants. They hold whatever lay in the sender's memory. See [`Schema::scrubber`].
#[derive(Clone, Debug)]
pub struct Scrubber(Arc<Program>);

#[derive(Debug)]
struct Program {
    head: Vec<Step>,
    head_size: usize,
    element: Run,
}

/// What to do to some bytes of the value that the step belongs to.
#[derive(Debug)]
struct Step {
    bytes: Range<usize>,
    action: Action,
}

#[derive(Debug)]
enum Action {
    Zero,
    Array(Run),
    /// A length, and from `data` on the elements.
    Bounded {
        data: usize,
        element: Run,
    },
    /// `variants` is sorted by tag.
    Enum {
        tag: Primitive,
        variants: Vec<(i128, Vec<Step>)>,
    },
}

/// The steps for each one of a run of elements.
#[derive(Debug, Default)]
struct Run {
    steps: Vec<Step>,
    stride: usize,
}

impl Scrubber {
    pub(crate) fn compile(schema: &Schema) -> Option<Self> {
        let (mut head, head_size) = (Vec::new(), schema.head_size());
        if let Some(layout) = schema.head() {
            compile(layout, 0, &mut head);
            zero(layout.size()..head_size, &mut head);
        }
        let element = schema.element().map(Run::of).unwrap_or_default();
        let needed = !(head.is_empty() && element.steps.is_empty());
        needed.then(|| {
            Self(Arc::new(Program {
                head,
                head_size,
                element,
            }))
        })
    }

    /// Zeroes what belongs to no field, and allocates nothing. An invalid payload stays invalid.
    pub fn scrub(&self, payload: &mut [u8]) {
        if let Some((head, elements)) = payload.split_at_mut_checked(self.0.head_size) {
            scrub(&self.0.head, head);
            self.0.element.scrub(elements);
        }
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

    fn scrub(&self, elements: &mut [u8]) {
        if !self.steps.is_empty() {
            for element in elements.chunks_exact_mut(self.stride) {
                scrub(&self.steps, element);
            }
        }
    }
}

fn compile(layout: &Layout, offset: usize, steps: &mut Vec<Step>) {
    let (bytes, data) = (offset..offset + layout.size(), layout.data_offset());
    let action = match layout.kind() {
        Kind::Primitive(_) => return,
        Kind::Struct { fields, .. } => return compile_fields(fields, offset, bytes, steps),
        Kind::Array { element, .. } => match Run::of(element) {
            run if run.steps.is_empty() || bytes.is_empty() => return,
            run => Action::Array(run),
        },
        Kind::Str { .. } => Action::Bounded {
            data,
            element: Run {
                steps: Vec::new(),
                stride: 1,
            },
        },
        Kind::Vec { element, .. } => Action::Bounded {
            data,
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
                compile_fields(variant.fields(), 0, tag.size()..layout.size(), &mut steps);
                variants.push((variant.tag(), steps));
            }
            if variants.iter().all(|(_, steps)| steps.is_empty()) {
                return;
            }
            variants.sort_by_key(|(tag, _)| *tag);
            Action::Enum { tag, variants }
        }
    };
    steps.push(Step { bytes, action });
}

/// The fields of a value at `offset` lie in order within `room`. The rest of that is padding.
fn compile_fields(fields: &[Field], offset: usize, mut room: Range<usize>, steps: &mut Vec<Step>) {
    for field in fields {
        let start = offset + field.offset();
        zero(room.start..start, steps);
        compile(field.layout(), start, steps);
        room.start = start + field.layout().size();
    }
    zero(room, steps);
}

fn zero(bytes: Range<usize>, steps: &mut Vec<Step>) {
    if !bytes.is_empty() {
        let action = Action::Zero;
        steps.push(Step { bytes, action });
    }
}

fn scrub(steps: &[Step], value: &mut [u8]) {
    for step in steps {
        let bytes = &mut value[step.bytes.clone()];
        match &step.action {
            Action::Zero => bytes.fill(0),
            Action::Array(element) => element.scrub(bytes),
            Action::Bounded { data, element } => {
                let len = Primitive::U32.read_integer(bytes) as usize;
                let (prefix, room) = bytes.split_at_mut(*data);
                prefix[size_of::<u32>()..].fill(0);
                // A length that is past the room says nothing of what is in use.
                let size = len.saturating_mul(element.stride);
                let size = if size <= room.len() { size } else { 0 };
                let (used, tail) = room.split_at_mut(size);
                element.scrub(used);
                tail.fill(0);
            }
            Action::Enum { tag, variants } => {
                match variants.binary_search_by_key(&tag.read_integer(bytes), |(tag, _)| *tag) {
                    Ok(index) => scrub(&variants[index].1, bytes),
                    Err(_) => bytes[tag.size()..].fill(0),
                }
            }
        }
    }
}
