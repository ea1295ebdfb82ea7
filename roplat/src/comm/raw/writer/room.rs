//! Making room: for the next message, and for the readers that have come or gone.

use std::sync::atomic::Ordering::*;

use super::Writer;
use crate::comm::raw::layout::{Kind, Role};
use crate::comm::raw::plan::Plan;
use crate::comm::raw::region::Near;
use crate::comm::raw::run;
use crate::comm::raw::seat::Attachment;
use crate::error::{Error, Result};
use crate::warnings::log;

/// While an old run remains, the writer tries to free it once in this many messages.
const COLLECT_EVERY: u64 = 16;
/// How many old runs are kept for observers' history. It covers a payload's growth to the limit.
const HISTORY_RUNS: u64 = 64;

/// Frees the runs that no reader needs, and says how many are left.
pub(super) fn collect(place: &Attachment, history: usize) -> usize {
    let head = place.header.head.load(Relaxed);
    let read = match (place.role, place.consumer().seat) {
        // A consumer that knew an earlier writer still gets its messages.
        (Role::Producer, Some(_)) => place.header.cursor.load(Acquire),
        (Role::Producer, None) => place.consumed(),
        _ => head.saturating_sub(1),
    };
    // Many writers of few messages each must not fill the table of runs for an observer's sake.
    let newest = place.header.newest_run.load(Relaxed);
    let distant = place.runs().iter().filter(|entry| {
        (1..=newest.saturating_sub(HISTORY_RUNS)).contains(&entry.id.load(Relaxed))
    });
    let unobserved = distant
        .filter_map(|entry| Some(entry.end()? - 1))
        .fold(head.saturating_sub(history as u64), u64::max);
    run::collect(place, read.min(unobserved))
}

impl Writer {
    /// Looks at the readers, and moves `limit` past the next message if it can be sent.
    #[inline(never)]
    pub(super) fn make_room(&mut self) -> Result<()> {
        self.limit = 0;
        self.place.check_process()?;
        let changes = self.place.header.signals.changes.load(Acquire);
        if changes != self.changes {
            self.changes = changes;
            if let Err(error) = self.fit_readers() {
                log!(warn, "cannot make room for all readers: {error}");
            }
        }
        if self.next() >= self.collect_at {
            let old_runs = collect(&self.place, self.history) > 1;
            self.collect_at = if old_runs {
                self.next() + COLLECT_EVERY
            } else {
                u64::MAX
            };
        }
        let room = match self.kind {
            Kind::Ring => self.room_in_ring()?,
            Kind::Latest => u64::MAX,
        };
        self.limit = room.min(self.collect_at);
        Ok(())
    }

    /// The number of the first message that does not fit.
    fn room_in_ring(&mut self) -> Result<u64> {
        let consumer = self.place.consumer();
        let life = consumer
            .seat
            .map(|seat| (&seat.life, seat.life.word.load(Relaxed)));
        let Some((life, word)) = life.filter(|(life, _)| life.is_alive()) else {
            self.place.check_named()?;
            return Err(
                match consumer.seat.is_none() && consumer.departed == self.place.departed {
                    true => Error::NotReady {
                        channel: self.place.label.clone(),
                    },
                    false => self.place.peer_gone(),
                },
            );
        };
        // SAFETY: `place` keeps the seats mapped.
        (self.peer_life, self.peer_life_seen) = (unsafe { Near::new(&life.word) }, word);
        let room = self.place.consumed().min(self.next() - 1) + self.depth as u64 + 1;
        if self.next() < room {
            Ok(room)
        } else {
            Err(Error::Full)
        }
    }

    pub(super) fn plan(&self, block_size: usize) -> Plan {
        Plan::new(&self.place, self.shape, self.capacity, block_size)
    }

    /// Gives the readers that are present the slots and blocks that they need, and no more.
    fn fit_readers(&mut self) -> Result<()> {
        let plan = self.plan(self.run.geometry.block_size);
        // Spare slots are given back too, unless that would mean moving the blocks.
        let slots_fit = match self.pool {
            Some(_) => plan.geometry.slots <= self.run.geometry.slots,
            None => plan.geometry.slots == self.run.geometry.slots,
        };
        if !slots_fit || plan.blocks > self.run.max_blocks {
            return self.start_run(&plan);
        }
        if let Some(pool) = &mut self.pool {
            pool.resize(plan.eager, plan.blocks)?;
        }
        self.history = plan.history;
        Ok(())
    }

    pub(super) fn start_run(&mut self, plan: &Plan) -> Result<()> {
        self.collect_at = self.next() + 1;
        self.limit = 0;
        let built = plan.build(&self.place, self.run.writer);
        let (run, pool) = built.inspect_err(|_| _ = collect(&self.place, self.history))?;
        self.slots = run.slots();
        (self.run, self.pool, self.depth, self.history) = (run, pool, plan.depth, plan.history);
        Ok(())
    }
}
