//! Looking at channels without joining them.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use super::Rendezvous;
use super::directory::Directory;
use super::rendezvous::plain_name;
use super::segment::{Found, PATIENCE, Segment, Site, sweep};
use crate::comm::raw::region::Control;
use crate::comm::raw::{Kind, Role};
use crate::error::{Error, Result};
use crate::schema::Schema;

/// What a channel's file is good for.
#[derive(Clone, Debug)]
pub enum ChannelState {
    /// An end has it open.
    Live,
    /// Its ends have all died. The next run reclaims it.
    Stale,
    /// It cannot be opened.
    Unusable(Error),
}

/// An open end.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EndInfo {
    /// What it does.
    pub role: Role,
    /// The id of its process, in that process's own PID namespace.
    pub process_id: u32,
    /// The start of its program's name.
    pub process_name: String,
}

/// A snapshot of a channel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChannelInfo {
    /// The channel's name.
    pub name: String,
    /// Its file.
    pub path: PathBuf,
    /// Whether it is in use. The fields after `memory` are empty unless it is.
    pub state: ChannelState,
    /// The bytes of shared memory that it takes.
    pub memory: u64,
    /// `None` while it has only observers.
    pub kind: Option<Kind>,
    /// `None` while it has only ends that were opened with no type.
    pub schema: Option<Schema>,
    /// Its open ends.
    pub ends: Vec<EndInfo>,
    /// How many messages have been sent, by all its writers.
    pub sent: u64,
    /// How many messages a ring holds, once it has had a producer.
    pub capacity: Option<usize>,
    /// How many messages of a ring wait for a consumer.
    pub backlog: Option<u64>,
    /// The role of an end that was turned away for its schema, and the difference, until one that
    /// fits has come.
    pub refusal: Option<(Role, String)>,
}

impl Rendezvous {
    /// The channels of the directory, by name.
    pub fn list(&self) -> Result<Vec<ChannelInfo>> {
        let Some(directory) = self.existing_directory()? else {
            return Ok(Vec::new());
        };
        Ok(directory
            .channels()?
            .into_iter()
            .filter_map(|name| describe(&directory, name))
            .collect())
    }

    /// One channel, if it has a file.
    pub fn info(&self, name: &str) -> Result<Option<ChannelInfo>> {
        let name = plain_name(name)?;
        Ok(self
            .existing_directory()?
            .and_then(|directory| describe(&directory, name)))
    }

    /// Removes the channels that no process has open, damaged ones too, and gives their names.
    pub fn clean(&self) -> Result<Vec<String>> {
        let Some(directory) = self.existing_directory()? else {
            return Ok(Vec::new());
        };
        let mut removed = Vec::new();
        for name in directory.channels()? {
            match Site::new(&directory, &name).reclaim(true, PATIENCE) {
                Ok(true) => removed.push(name),
                Ok(false) | Err(Error::Corrupt { .. } | Error::InUse(_) | Error::Permission(_)) => {
                }
                Err(error) => return Err(error),
            }
        }
        sweep(&directory);
        Ok(removed)
    }

    fn existing_directory(&self) -> Result<Option<Directory>> {
        Directory::existing(&self.directory()?, self.shared_group()?)
    }
}

fn describe(directory: &Directory, name: String) -> Option<ChannelInfo> {
    let site = Site::new(directory, &name);
    let mut info = ChannelInfo {
        name,
        path: site.path.clone(),
        state: ChannelState::Stale,
        memory: 0,
        kind: None,
        schema: None,
        ends: Vec::new(),
        sent: 0,
        capacity: None,
        backlog: None,
        refusal: None,
    };
    if let Err(error) = site
        .open(false)
        .transpose()?
        .and_then(|segment| info.read_file(&segment))
    {
        info.state = ChannelState::Unusable(error);
    }
    Some(info)
}

impl ChannelInfo {
    fn read_file(&mut self, segment: &Segment) -> Result<()> {
        self.memory = segment
            .file
            .metadata()
            .map_or(0, |metadata| metadata.blocks() * 512);
        if let Found::Live(control) = segment.examine()? {
            self.schema = segment.schema()?;
            self.read_control(&control);
        }
        Ok(())
    }

    fn read_control(&mut self, control: &Control) {
        let header = control.header();
        self.state = ChannelState::Live;
        self.kind = control.kind();
        self.refusal = control.refusal();
        self.ends = (control.seats().iter())
            .filter_map(|seat| {
                let (process_id, process_name) =
                    (seat.process_id.load(Relaxed), seat.process_name.load());
                Some(EndInfo {
                    role: seat.role()?,
                    process_id,
                    process_name,
                })
            })
            .collect();
        let taken = if control.consumer().seat.is_some() {
            header.cursor.load(Relaxed)
        } else {
            control.consumed()
        };
        self.sent = header.head.load(Relaxed);
        if self.kind == Some(Kind::Ring) {
            self.capacity =
                Some(header.capacity.load(Relaxed) as usize).filter(|&capacity| capacity != 0);
            self.backlog = Some(self.sent.saturating_sub(taken));
        }
    }
}
