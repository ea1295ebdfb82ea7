//! Taking a seat in a channel, and leaving it.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::*;

use super::bell;
use super::geometry::Options;
use super::layout::{Header, Kind, Post, Role, Seat};
use super::region::{Near, Region};
use crate::error::{Error, Result};
use crate::sys::atomic::fence;

/// The pins with which a reader that may be overtaken holds one value while it tries the next.
pub(super) const WORKING_PINS: usize = 2;

/// A taken seat. The end and its leases share it, and the last of them frees it.
pub struct Tenant {
    pub region: Arc<Region>,
    pub index: usize,
    pub interrupted: AtomicBool,
}

impl Tenant {
    #[inline]
    pub fn seat(&self) -> &Seat {
        &self.region.all_seats()[self.index]
    }
}

impl Drop for Tenant {
    fn drop(&mut self) {
        if self.region.process.is_current() {
            self.region.store.vacate(self.seat());
            self.region.header().signals.changes.fetch_add(1, Release);
        }
    }
}

/// An open end's place in its channel. Dropping it closes the end.
pub struct Attachment {
    pub tenant: Arc<Tenant>,
    pub role: Role,
    /// A shortcut for the hot path.
    pub header: Near<Header>,
    /// The number of the last message that is not for this end.
    pub start: u64,
    /// How many peers had come and gone before this end came.
    pub departed: u32,
}

impl Deref for Attachment {
    type Target = Region;

    #[inline(always)]
    fn deref(&self) -> &Region {
        &self.tenant.region
    }
}

impl Attachment {
    /// Takes a free seat, which `enliven` must make alive. No other end may be joining meanwhile.
    pub fn join(
        region: &Arc<Region>,
        role: Role,
        options: &Options,
        enliven: impl FnOnce(usize) -> Result<()>,
    ) -> Result<Self> {
        let index = free_seat(region, role)?;
        let (header, seat) = (region.header(), &region.all_seats()[index]);
        seat.role.store(0, Relaxed);
        seat.bell.store(0, Relaxed);
        seat.run.store(0, Relaxed);
        seat.tag.store(0, Relaxed);
        seat.pins.iter().for_each(|pin| pin.store(0, Relaxed));
        seat.pin_count.store(pin_count(role, options), Relaxed);
        seat.history
            .store(options.history.unwrap_or(0) as u32, Relaxed);
        header.seats_used.fetch_max(index as u32 + 1, Release);
        enliven(index)?;

        // Both are settled before the role shows, since from then on messages are meant for this end.
        let peer = if role.writes() {
            region.consumer()
        } else {
            region.writer()
        };
        let start = start(region, role);
        match role {
            Role::Producer | Role::Publisher => header.floor.store(start, Relaxed),
            Role::Consumer => header.cursor.store(start, Release),
            Role::Subscriber | Role::Observer => {}
        }
        seat.role.store(role as u32, Release);
        // Before any bell is rung: only the death of a counted end makes a sleeper's watcher step in.
        if role.writes() {
            Post::pass(&header.signals.writer, index as u32);
        } else if role == Role::Consumer {
            Post::pass(&header.signals.consumer, index as u32);
        }
        if role != Role::Observer
            && region
                .refused()
                .is_some_and(|refused| refused.writes() == role.writes())
        {
            header.refused_role.store(0, Relaxed);
        }
        let tenant = Tenant {
            region: Arc::clone(region),
            index,
            interrupted: AtomicBool::new(false),
        };
        // SAFETY: the tenant keeps the control area mapped.
        let header = unsafe { Near::new(header) };
        let attachment = Self {
            tenant: Arc::new(tenant),
            role,
            header,
            start,
            departed: peer.departed,
        };
        attachment.announce();
        Ok(attachment)
    }

    /// Raises [`Options::kept_views`] to at least `kept_views`.
    pub(super) fn keep_views(&self, kept_views: usize) -> Result<()> {
        let options = Options {
            kept_views,
            ..Options::default()
        };
        options.check()?;
        self.check_process()?;
        let count = &self.tenant.seat().pin_count;
        count.store(
            pin_count(self.role, &options).max(count.load(Relaxed)),
            Relaxed,
        );
        self.header.signals.changes.fetch_add(1, Release);
        Ok(())
    }

    /// Tells the other side that this end has come or gone.
    fn announce(&self) {
        self.header.signals.changes.fetch_add(1, Release);
        // Pairs with the fence in `Bell::arm`: a sleeper sees the change, or its bell is seen here.
        fence(SeqCst);
        if !matches!(self.role, Role::Subscriber | Role::Observer) {
            bell::ring_all(self, !self.role.writes());
        }
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        if self.process.is_current() {
            let seat = self.tenant.seat();
            seat.run.store(0, Release);
            seat.bell.store(0, Relaxed);
            seat.role.store(0, Release);
            self.announce();
            self.store.closed(self);
        }
    }
}

fn pin_count(role: Role, options: &Options) -> u32 {
    let may_be_overtaken = matches!(role, Role::Subscriber | Role::Observer);
    (usize::from(may_be_overtaken) * WORKING_PINS + options.kept_views) as u32
}

fn free_seat(region: &Region, role: Role) -> Result<usize> {
    let (label, seats) = (&region.label, region.all_seats());
    let sole = role.writes() || role == Role::Consumer;
    if let Some(holder) = region
        .seats()
        .iter()
        .find(|seat| sole && seat.role() == Some(role))
    {
        let (name, id) = (holder.process_name.load(), holder.process_id.load(Relaxed));
        return Err(Error::InUse(
            format!("{label} already has a {role}: process {id} ({name})").into(),
        ));
    }
    // The first two seats are kept for the ends that the channel cannot do without.
    let first = if sole { 0 } else { 2 };
    (first..seats.len())
        .find(|&index| !seats[index].life.is_alive())
        .ok_or_else(|| {
            Error::InUse(
                format!(
                    "{label} already has {} subscribers and observers, the limit",
                    seats.len() - 2
                )
                .into(),
            )
        })
}

fn start(region: &Region, role: Role) -> u64 {
    let has_writer = region.roles().any(Role::writes);
    let header = region.header();
    let head = header.head.load(Acquire);
    match role {
        // What a writer that has gone left behind is only for the readers that knew it.
        _ if role.writes() || !has_writer => head,
        Role::Consumer => region.consumed(),
        // The head may not be complete yet, so a subscriber also gets the value before it.
        Role::Subscriber => head.saturating_sub(2).max(header.floor.load(Relaxed)),
        _ if region.kind() == Some(Kind::Latest) => {
            head.saturating_sub(1).max(header.floor.load(Relaxed))
        }
        _ => head,
    }
}
