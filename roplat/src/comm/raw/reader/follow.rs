//! Following the writers from run to run.

use std::sync::Arc;
use std::sync::atomic::Ordering::*;

use super::Reader;
use crate::comm::raw::geometry::Shape;
use crate::comm::raw::layout::{Role, RunEntry};
use crate::comm::raw::lease::Sample;
use crate::comm::raw::plan::Plan;
use crate::comm::raw::run::{Run, Slots};
use crate::error::Result;

impl Reader {
    /// Whether there is a message, or a value, that this end has not taken.
    #[inline(always)]
    pub fn has_new(&mut self) -> bool {
        self.process.is_current()
            && (self.is_written(self.next) || self.may_move_on() && self.move_on())
    }

    /// Whether `message`, or a later one in its slot, has been written in this run.
    #[inline(always)]
    pub(super) fn is_written(&self, message: u64) -> bool {
        self.slots.slot(message).stamp.load(Acquire) >= message
    }

    #[inline(always)]
    pub(super) fn may_move_on(&self) -> bool {
        match &self.run {
            Some(run) => run.entry.end().is_some(),
            None => self.place.header.newest_run.load(Relaxed) > self.run_id,
        }
    }

    /// Leaves runs that have ended, until one has a message or is still being written.
    #[cold]
    fn move_on(&mut self) -> bool {
        // The end of a run was seen before this look, so its last message is not passed over.
        while !self.is_written(self.next) {
            self.leave_run();
            if !self.enter_next_run() || !self.may_move_on() {
                return self.is_written(self.next);
            }
        }
        true
    }

    pub(super) fn leave_run(&mut self) {
        self.pass_departures();
        let published = self.publish_time();
        self.held
            .iter_mut()
            .for_each(|held| held.published = published);
        (self.run, self.slots, self.plain) = (None, Slots::none(), false);
        self.place.tenant.seat().run.store(0, Release);
    }

    pub(super) fn enter_next_run(&mut self) -> bool {
        let region = Arc::clone(&self.place.tenant.region);
        let Some((entry, id)) =
            Run::enter(&region, self.place.tenant.seat(), self.run_id, self.next)
        else {
            return false;
        };
        self.fault = self.map_run(entry, id).err();
        self.fault.is_none()
    }

    fn map_run(&mut self, entry: &RunEntry, id: u64) -> Result<()> {
        let shape = self.learn_shape()?;
        let run = Arc::new(Run::map(&self.place.tenant.region, entry, id, shape)?);
        (self.blocks_seen, self.blocks_mapped) = (0, 0);
        self.map_blocks(&run)?;
        (self.run_id, self.run_writer, self.slots) = (id, run.writer, run.slots());
        self.next = self.next.max(run.first);
        self.plain =
            self.place.role != Role::Observer && shape.is_inline() && self.checker.is_none();
        self.run = Some(run);
        Ok(())
    }

    fn learn_shape(&mut self) -> Result<Shape> {
        if let Some(shape) = self.shape {
            return Ok(shape);
        }
        let schema = self
            .place
            .store
            .schema()?
            .ok_or_else(|| self.place.corrupt("it has messages but no type"))?;
        self.checker = schema.checker();
        Ok(*self.shape.insert(Shape::of(self.schema.insert(schema))))
    }

    /// Takes the page faults of the blocks that the writer has added.
    fn map_blocks(&mut self, run: &Run) -> Result<()> {
        let blocks = run.entry.blocks.load(Acquire);
        if blocks != self.blocks_seen {
            let count = run.max_blocks.min(blocks as u32 as usize);
            self.place.store.verify(run.pin(count))?;
            run.mapping.populate(run.geometry.blocks(0..count));
            (self.blocks_seen, self.blocks_mapped) = (blocks, self.blocks_mapped.max(count));
        }
        Ok(())
    }

    /// Backs the blocks that the writer is about to add for this end, so that a lack of memory is this
    /// end's error and the writer need not wait for them to be cleared.
    pub(super) fn reserve_blocks(&self) -> Result<()> {
        let (Some(run), Some(shape)) = (
            self.run.as_ref().filter(|run| run.entry.end().is_none()),
            self.shape,
        ) else {
            return Ok(());
        };
        let capacity = self.place.header.capacity.load(Relaxed) as usize;
        let wanted = Plan::new(&self.place, shape, Some(capacity), run.geometry.block_size)
            .eager
            .min(run.max_blocks);
        match wanted > self.blocks_mapped {
            true => run.back(run.geometry.blocks(self.blocks_mapped..wanted)),
            false => Ok(()),
        }
    }

    /// The block that a slot names, if the run has such a block and the payload fits it.
    #[inline]
    pub(super) fn find_block(&mut self, index: u64, elements: u64) -> Option<Sample> {
        let run = self.run.as_ref()?;
        if run.entry.blocks.load(Relaxed) != self.blocks_seen {
            self.map_blocks(&Arc::clone(run)).ok()?;
        }
        let (run, index, elements) = (self.run.as_ref()?, index as usize, elements as usize);
        let fits = self
            .shape?
            .size(elements)
            .is_ok_and(|size| size <= run.geometry.block_size);
        (index < self.blocks_mapped && fits).then(|| Sample {
            data: run.block(index),
            elements,
        })
    }

    #[inline(always)]
    pub(super) fn has_blocks(&self) -> bool {
        self.run
            .as_ref()
            .is_some_and(|run| run.geometry.block_size != 0)
    }
}
