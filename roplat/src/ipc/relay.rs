//! What a bridge sees of a channel that it has not joined, and what it leaves there.

use std::sync::atomic::Ordering::*;

use super::Rendezvous;
use super::directory::Directory;
use super::rendezvous::plain_name;
use super::segment::{Found, Segment, Site};
use crate::comm::raw::layout::{RETIRED, RunEntry};
use crate::comm::raw::region::Control;
use crate::comm::raw::{Kind, Role};
use crate::error::Result;

/// Looks at one channel, whether or not it exists.
pub struct Lookout {
    pub rendezvous: Rendezvous,
    pub name: String,
    site: Site,
}

/// A channel that has an end.
pub struct Sight {
    segment: Segment,
    control: Control,
}

impl Lookout {
    pub fn new(rendezvous: Rendezvous, name_or_uri: &str) -> Result<Self> {
        let name = plain_name(name_or_uri)?;
        let directory = Directory::create(&rendezvous.directory()?, rendezvous.shared_group()?)?;
        Ok(Self {
            site: Site::new(&directory, &name),
            rendezvous,
            name,
        })
    }

    /// A file that is damaged, or still being made, counts as none.
    pub fn look(&self) -> Option<Sight> {
        let segment = self.site.open(false).ok()??;
        match segment.examine() {
            Ok(Found::Live(control)) => Some(Sight { segment, control }),
            _ => None,
        }
    }
}

impl Sight {
    pub fn has(&self, role: Role) -> bool {
        self.control.roles().any(|present| present == role)
    }

    pub fn kind(&self) -> Option<Kind> {
        self.control.kind()
    }

    /// The text of the schema, or nothing if no end has given one.
    pub fn schema(&self) -> String {
        let text = self.segment.schema_text();
        text.ok().flatten().unwrap_or_default()
    }

    pub fn capacity(&self) -> u32 {
        self.control.header().capacity.load(Relaxed)
    }

    /// An id for the messages of the writer, if there is one and it has made its first run.
    pub fn origin(&self, fresh: u64) -> Option<u64> {
        let writer = self.control.writer();
        let number = writer.seat.map(|_| writer.departed + 1)?;
        let is_open = |run: &&RunEntry| (1..RETIRED).contains(&run.id.load(Acquire));
        (self.control.runs().iter().filter(is_open))
            .any(|run| run.writer.load(Relaxed) == number)
            .then(|| self.control.header().relay.origin_of(number, fresh))
    }

    /// Why the last writer, or the last reader, was turned away. Empty if none was.
    pub fn refusal(&self, of_writer: bool) -> String {
        match self.control.refusal() {
            Some((role, difference)) if role.writes() == of_writer => difference,
            _ => String::new(),
        }
    }

    /// Tells the ends that wait here that one of `role` was turned away elsewhere.
    pub fn refuse(&self, role: Role, difference: &str) {
        if !self.has(role) {
            self.control.refuse(role, difference);
        }
    }
}
