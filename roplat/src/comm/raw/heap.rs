//! Channels within one process.

use std::collections::BTreeMap;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::*;
use std::sync::{Arc, Mutex, MutexGuard};

use roplat_schema::Schema;

use super::geometry::{Options, Shape};
use super::layout::{Kind, Seat, control_size};
use super::region::{Control, DropValue, Region, Store};
use super::seat::Attachment;
use super::{Reader, Sample, Writer};
use crate::error::{Context, Error, Result};
use crate::sys::mapping::Mapping;
use crate::sys::pipe::Pipe;
use crate::sys::thread::lock;

const MAX_READERS: usize = 1 << 16;
/// Enough for a payload that grows by half at a time to the limit while nothing is read.
const RUNS: usize = 48;

/// Makes a channel within this process. A ring has exactly one reader.
pub fn create(
    kind: Kind,
    schema: &Schema,
    readers: usize,
    options: &Options,
) -> Result<(Writer, Vec<Reader>)> {
    create_erased(
        kind,
        Shape::of(schema),
        Some(schema),
        None,
        readers,
        options,
    )
}

/// Makes a channel for any Rust type.
pub fn create_erased(
    kind: Kind,
    shape: Shape,
    schema: Option<&Schema>,
    drop_value: Option<DropValue>,
    readers: usize,
    options: &Options,
) -> Result<(Writer, Vec<Reader>)> {
    options.check()?;
    shape.check()?;
    if kind == Kind::Ring && readers != 1 || readers > MAX_READERS {
        return Err(Error::invalid(format!(
            "a {kind} channel cannot have {readers} readers"
        )));
    }
    let seats = readers + 2;
    let size = control_size(seats, RUNS);
    let mapping = allocate(size)?;
    mapping.populate(0..size);
    // SAFETY: the mapping has that size.
    let control = unsafe { Control::new(mapping, seats, RUNS) };
    control.header().kind.store(kind as u32, Relaxed);
    let state = Mutex::new(State {
        runs: BTreeMap::new(),
        values: Vec::new(),
        open_ends: readers + 1,
    });
    let heap = Heap {
        schema: schema.cloned(),
        drop_value,
        state,
    };
    let region = Region::new(control, Box::new(heap), "an in-process channel".into());

    let join = |role| {
        Attachment::join(&region, role, options, |index| {
            region.all_seats()[index].life.word.store(1, Release);
            Ok(())
        })
    };
    let places = (0..readers)
        .map(|_| join(kind.reader()))
        .collect::<Result<Vec<_>>>()?;
    let writer = Writer::open(join(kind.writer())?, shape, schema, options)?;
    let readers = places
        .into_iter()
        .map(|place| Reader::open(place, Some(shape), schema));
    Ok((writer, readers.collect::<Result<_>>()?))
}

fn allocate(len: usize) -> Result<Mapping> {
    Mapping::anonymous(len).context(|| format!("allocate {len} bytes for a channel"))
}

struct Heap {
    schema: Option<Schema>,
    drop_value: Option<DropValue>,
    state: Mutex<State>,
}

struct State {
    runs: BTreeMap<u64, Arc<Mapping>>,
    /// What the writer left, for the last end to drop.
    values: Vec<(u64, Sample)>,
    open_ends: usize,
}

impl Heap {
    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }
}

impl Store for Heap {
    fn map(&self, offset: u64, len: usize, writable: bool) -> Result<Arc<Mapping>> {
        if writable {
            self.state().runs.insert(offset, Arc::new(allocate(len)?));
        }
        Ok(Arc::clone(&self.state().runs[&offset]))
    }

    fn reserve(&self, _: Range<u64>) -> Result<()> {
        Ok(())
    }

    fn verify(&self, _: u64) -> Result<()> {
        Ok(())
    }

    unsafe fn release(&self, range: Range<u64>) {
        let runs = &mut self.state().runs;
        if runs.remove(&range.start).is_none()
            && let Some((offset, mapping)) = runs.range(..range.start).next_back()
            && range.end - offset <= mapping.len() as u64
        {
            // SAFETY: passed on from the caller.
            unsafe {
                mapping.discard((range.start - offset) as usize..(range.end - offset) as usize)
            };
        }
    }

    fn pipe(&self, _: usize) -> Result<Pipe> {
        Pipe::private().context(|| "make a descriptor for a channel".into())
    }

    fn schema(&self) -> Result<Option<Schema>> {
        Ok(self.schema.clone())
    }

    fn exclusively(&self, work: &mut dyn FnMut()) -> Result<()> {
        work();
        Ok(())
    }

    fn closed(&self, region: &Region) {
        let mut state = self.state();
        state.open_ends -= 1;
        let (0, Some(drop_value)) = (state.open_ends, self.drop_value) else {
            return;
        };
        let values = std::mem::take(&mut state.values);
        drop(state);
        let taken = region.header().cursor.load(Acquire);
        for (_, value) in values.into_iter().filter(|&(message, _)| message > taken) {
            // SAFETY: no end is left, no consumer took this value, and the writer did not drop it.
            unsafe { drop_value(value.data.as_ptr()) };
        }
    }

    fn vacate(&self, seat: &Seat) {
        seat.life.word.store(0, Release);
    }

    fn inherit(&self, values: &mut dyn Iterator<Item = (u64, NonNull<u8>)>) {
        if self.drop_value.is_some() {
            self.state()
                .values
                .extend(values.map(|(message, data)| (message, Sample { data, elements: 0 })));
        }
    }

    fn drop_value(&self) -> Option<DropValue> {
        self.drop_value
    }
}
