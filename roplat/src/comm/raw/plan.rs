//! Sizing a run for the ends that are present, and building it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::geometry::{Geometry, MAX_HISTORY, Shape};
use super::layout::{Role, Seat};
use super::pool::Pool;
use super::run::Run;
use super::seat::Attachment;
use crate::error::Result;

/// The size of a run that suits the ends that are present.
pub struct Plan {
    pub geometry: Geometry,
    /// How many of its newest messages the writer itself keeps: a ring's capacity.
    pub depth: usize,
    /// How many of the newest messages must stay readable for observers.
    pub history: usize,
    /// With this many blocks the writer never runs out.
    pub blocks: usize,
    /// How many of them get memory before they are needed.
    pub eager: usize,
}

impl Plan {
    /// `capacity` is that of a ring, if it is not the default.
    pub fn new(
        place: &Attachment,
        shape: Shape,
        capacity: Option<usize>,
        block_size: usize,
    ) -> Self {
        let is_ring = place.kind() == Some(super::Kind::Ring);
        // A publisher keeps the latest value, and the one being written.
        let depth = if is_ring {
            capacity.unwrap_or(shape.default_depth(block_size))
        } else {
            2
        };
        let asked = |seat: &Seat| match seat.history.load(Relaxed) as usize {
            0 => shape.default_depth(block_size),
            asked => asked
                .min(MAX_HISTORY)
                .min((1 << 30) / block_size.max(1))
                .max(1),
        };
        let observers = place
            .seats()
            .iter()
            .filter(|seat| seat.role() == Some(Role::Observer));
        let history = observers.map(asked).max().unwrap_or(0);
        // One more than the history, for the message being written.
        let kept = depth.max(history + 1);
        if block_size == 0 {
            let geometry = Geometry::new(shape, kept.max(16).next_power_of_two(), 0);
            return Self {
                geometry,
                depth,
                history,
                blocks: 0,
                eager: 0,
            };
        }

        let pins: usize = place.seats().iter().map(|seat| seat.pins().len()).sum();
        // Spare blocks let a publisher look at the pins once in many messages.
        let spare = if is_ring {
            0
        } else {
            (8192 / block_size).min(32)
        };
        let blocks = kept + pins + spare;
        // One huge variable payload must not multiply by the depth of the ring.
        let eager = if shape.element == 0 {
            blocks
        } else {
            blocks.min(((64 << 20) / block_size).max(2))
        };
        // A new run would move the blocks, so there are slots for an observer from the start.
        let slots = kept
            .max(shape.default_depth(block_size) + 1)
            .max(128)
            .next_power_of_two();
        Self {
            geometry: Geometry::new(shape, slots, block_size),
            depth,
            history,
            blocks,
            eager,
        }
    }

    /// Makes the run and opens it. `writer` says which of the channel's writers does so.
    pub fn build(&self, place: &Attachment, writer: u32) -> Result<(Arc<Run>, Option<Pool>)> {
        // Addresses cost nothing, so there is room for the blocks of readers that may come.
        let room = (2usize << 30)
            .checked_div(self.geometry.block_size)
            .map_or(0, |room| room.clamp(16, 1024));
        let run = Arc::new(Run::create(
            &place.tenant.region,
            self.geometry,
            self.blocks + room,
            writer,
        )?);
        run.back(0..self.geometry.block(self.eager))?;
        let mut pool = (self.blocks != 0).then(|| Pool::new(&run, self.eager));
        if let Some(pool) = &mut pool {
            pool.resize(self.eager, self.blocks)?;
        }
        place.header.capacity.store(self.depth as u32, Relaxed);
        run.open();
        Ok((run, pool))
    }
}
