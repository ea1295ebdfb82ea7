//! A channel's file as the store of the kernel.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use rustix::fs::{CWD, FallocateFlags, Mode, fallocate, mkfifoat};
use rustix::io::Errno;

use super::keeper;
use super::segment::{PATIENCE, Segment, sweep};
use crate::comm::raw::layout::Seat;
use crate::comm::raw::region::{Region, Store};
use crate::error::{Context, Error, Result};
use crate::schema::Schema;
use crate::sys::mapping::Mapping;
use crate::sys::pipe::Pipe;

/// Closing does not hang on a stopped process. The file is then reclaimed by a later one.
const CLOSING_PATIENCE: Duration = Duration::from_millis(100);

impl Store for Arc<Segment> {
    fn is_ipc(&self) -> bool {
        true
    }

    fn map(&self, offset: u64, len: usize, writable: bool) -> Result<Arc<Mapping>> {
        Mapping::shared(&self.file, offset, len, writable)
            .map(Arc::new)
            .on_path("map", &self.site.path)
    }

    fn reserve(&self, range: Range<u64>) -> Result<()> {
        match Segment::reserve(self, range.clone()) {
            Err(Error::NoSpace { .. }) => {
                sweep(&self.site.directory);
                Segment::reserve(self, range)
            }
            other => other,
        }
    }

    fn verify(&self, end: u64) -> Result<()> {
        match self.len()? {
            len if len < end => {
                Err(self.corrupt(format!("its file is truncated to {len} of {end} bytes")))
            }
            _ => Ok(()),
        }
    }

    unsafe fn release(&self, range: Range<u64>) {
        let punch = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        let _ = fallocate(&self.file, punch, range.start, range.end - range.start);
    }

    fn pipe(&self, seat: usize) -> Result<Pipe> {
        let directory = &self.site.directory;
        directory.make_directory(&self.pipes())?;
        let path = self.pipes().join(seat.to_string());
        match mkfifoat(CWD, &path, Mode::RUSR | Mode::WUSR) {
            Err(Errno::EXIST) => {}
            other => other
                .on_path("create", &path)
                .and_then(|()| directory.set_access(&path, 0o600))?,
        }
        directory
            .open(&path, false)?
            .map(Pipe)
            .ok_or_else(|| Error::Removed {
                channel: self.site.label.clone(),
            })
    }

    fn schema(&self) -> Result<Option<Schema>> {
        Segment::schema(self)
    }

    fn exclusively(&self, work: &mut dyn FnMut()) -> Result<()> {
        let _lock = self.site.lock(false, PATIENCE)?;
        work();
        Ok(())
    }

    fn closed(&self, region: &Region) {
        if region.roles().next().is_some() {
            return;
        }
        match self.is_named() {
            true => _ = self.site.reclaim(false, CLOSING_PATIENCE),
            false => self.remove_pipes(),
        }
    }

    fn vacate(&self, seat: &Seat) {
        keeper::withdraw(seat);
    }
}
