//! A channel's file: making it, judging what is found there, and removing it.
//!
//! The file has the control area, then at [`SCHEMA_OFFSET`] the schema's text, then the runs. It is
//! sparse. Ends join and the file is removed only under its lock, and every open end holds it.

use std::fs::{self, File, TryLockError};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::*;
use std::time::{Duration, Instant};

use rustix::fs::{FallocateFlags, fallocate, fstatvfs};
use rustix::io::Errno;

use super::directory::Directory;
use super::name;
use crate::comm::raw::layout::control_size;
use crate::comm::raw::region::Control;
use crate::error::{Context, Error, Result};
use crate::schema::{MAX_TEXT, Schema};
use crate::sys::lock;
use crate::sys::mapping::{ALIGNMENT, Mapping};

/// The version of the memory layout and the protocol. Ends of different versions refuse each other.
pub const FORMAT_VERSION: u64 = 1;
/// The most subscribers and observers that a channel has at once.
pub const MAX_READERS: usize = SEATS - 2;

const MAGIC: [u8; 8] = *b"ROPLATCH";
const SEATS: usize = 128;
const RUNS: usize = 240;
const CONTROL_SIZE: usize = control_size(SEATS, RUNS);
const SCHEMA_OFFSET: u64 = ALIGNMENT as u64;
/// The word of the header's identity that has the length of the schema's text. Before it are the
/// magic number and the format version.
const SCHEMA_LEN: usize = 2;
const PIPES_SUFFIX: &str = ".pipes";

/// How long a lock is waited for. Its holder needs microseconds, unless it has been stopped.
pub const PATIENCE: Duration = Duration::from_secs(2);

/// Where a channel's file is, or would be.
#[derive(Clone)]
pub struct Site {
    pub directory: Directory,
    pub path: PathBuf,
    /// Names the channel in errors.
    pub label: Arc<str>,
}

/// An open channel file.
pub struct Segment {
    pub site: Site,
    pub file: File,
    pub inode: u64,
}

/// What a file turned out to be.
pub enum Found {
    /// Nothing has been written to it.
    Empty,
    /// Its ends have all gone.
    Stale,
    Live(Control),
}

/// The lock of a channel's file. It has a descriptor of its own, which no forked child keeps for long.
pub struct Lock(pub Segment);

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.0.file.unlock();
    }
}

impl Site {
    pub fn new(directory: &Directory, name: &str) -> Self {
        let label = format!("channel '{name}' in {}", directory.path.display()).into();
        Self {
            directory: directory.clone(),
            path: directory.path.join(name::to_file(name)),
            label,
        }
    }

    pub fn open(&self, create: bool) -> Result<Option<Segment>> {
        let Some(file) = self.directory.open(&self.path, create)? else {
            return Ok(None);
        };
        let inode = file.metadata().on_path("inspect", &self.path)?.ino();
        Ok(Some(Segment {
            site: self.clone(),
            file,
            inode,
        }))
    }

    /// Locks the file that has the name now.
    pub fn lock(&self, create: bool, patience: Duration) -> Result<Option<Lock>> {
        let deadline = Instant::now() + patience;
        while let Some(segment) = self.open(create)? {
            match segment.file.try_lock() {
                Ok(()) => {
                    let lock = Lock(segment);
                    if lock.0.is_named() {
                        return Ok(Some(lock));
                    }
                }
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_micros(100))
                }
                Err(TryLockError::WouldBlock) => {
                    return Err(Error::InUse(
                        format!(
                            "{} is locked by a process that has been stopped",
                            self.label
                        )
                        .into(),
                    ));
                }
                Err(TryLockError::Error(error)) => return Err(error).on_path("lock", &self.path),
            }
        }
        Ok(None)
    }

    /// Removes the file if its ends have all gone, and says whether it did. With `damaged`, also if it
    /// is unusable and no process has it open.
    pub fn reclaim(&self, damaged: bool, patience: Duration) -> Result<bool> {
        let Some(lock) = self.lock(false, patience)? else {
            return Ok(false);
        };
        match lock.0.examine() {
            Ok(Found::Live(_)) => return Ok(false),
            Err(Error::Corrupt { .. }) if damaged && !lock.0.is_held()? => {}
            other => _ = other?,
        }
        lock.remove().map(|()| true)
    }
}

impl Lock {
    pub fn remove(&self) -> Result<()> {
        self.0.remove_pipes();
        fs::remove_file(&self.0.site.path).on_path("remove", &self.0.site.path)
    }
}

impl Segment {
    /// Whether the channel's name still leads to this file.
    pub fn is_named(&self) -> bool {
        fs::symlink_metadata(&self.site.path).is_ok_and(|metadata| metadata.ino() == self.inode)
    }

    /// Whether the file has any name. Unlike [`is_named`](Self::is_named), this allocates nothing.
    pub fn has_link(&self) -> bool {
        self.file
            .metadata()
            .map_or(true, |metadata| metadata.nlink() > 0)
    }

    pub fn is_held(&self) -> Result<bool> {
        lock::is_held(&self.file).on_path("test the lock of", &self.site.path)
    }

    pub fn len(&self) -> Result<u64> {
        Ok(self
            .file
            .metadata()
            .on_path("inspect", &self.site.path)?
            .len())
    }

    pub fn corrupt(&self, cause: String) -> Error {
        let cause = format!("{cause}; stop its users and run `roplat clean`").into();
        Error::Corrupt {
            channel: self.site.label.clone(),
            cause,
        }
    }

    pub fn examine(&self) -> Result<Found> {
        // Whoever holds the file has finished making it, so this is asked first.
        let (held, len) = (self.is_held()?, self.len()?);
        let mut start = [[0; 8]; 2];
        match len {
            0 if !held => return Ok(Found::Empty),
            ..16 => return Err(self.corrupt(format!("its file is truncated to {len} bytes"))),
            _ => self
                .file
                .read_exact_at(start.as_flattened_mut(), 0)
                .on_path("read", &self.site.path)?,
        }
        let version = u64::from_le_bytes(start[1]);
        if start[0] != MAGIC {
            return Err(self.corrupt("its file does not begin with Roplat's magic number".into()));
        } else if version != FORMAT_VERSION {
            return Err(self.corrupt(format!(
                "it has format version {version}, and this program has version {FORMAT_VERSION}"
            )));
        } else if !held {
            // Its seats say nothing: the file may have been copied, or have outlived a reboot.
            return Ok(Found::Stale);
        } else if len < CONTROL_SIZE as u64 {
            return Err(self.corrupt(format!("its file is truncated to {len} bytes")));
        }
        let control = self.map_control()?;
        if control.roles().next().is_none() {
            Ok(Found::Stale)
        } else if control.header().is_plausible() {
            Ok(Found::Live(control))
        } else {
            Err(self.corrupt("its counters are damaged".into()))
        }
    }

    /// Makes an empty file an empty channel.
    pub fn format(&self) -> Result<Control> {
        self.site.directory.set_access(&self.site.path, 0o600)?;
        // One write marks the file as ours, so that it is reclaimed wherever this process dies.
        self.write(&[MAGIC, FORMAT_VERSION.to_le_bytes()].concat(), 0)?;
        self.reserve(0..CONTROL_SIZE as u64)?;
        self.map_control()
    }

    fn map_control(&self) -> Result<Control> {
        let mapping =
            Mapping::shared(&self.file, 0, CONTROL_SIZE, true).on_path("map", &self.site.path)?;
        // SAFETY: both callers have made sure that the file has that size.
        Ok(unsafe { Control::new(mapping, SEATS, RUNS) })
    }

    pub fn schema_text(&self) -> Result<Option<String>> {
        let mut len = [0; 8];
        self.file
            .read_exact_at(&mut len, SCHEMA_LEN as u64 * 8)
            .on_path("read", &self.site.path)?;
        let len = u64::from_ne_bytes(len);
        let mut text = vec![0; len.min(MAX_TEXT as u64) as usize];
        if len > MAX_TEXT as u64 || self.file.read_exact_at(&mut text, SCHEMA_OFFSET).is_err() {
            return Err(self.corrupt("its schema is truncated".into()));
        }
        Ok((len != 0).then(|| String::from_utf8_lossy(&text).into()))
    }

    pub fn schema(&self) -> Result<Option<Schema>> {
        let schema = self
            .schema_text()?
            .map(|text| text.parse::<Schema>())
            .transpose();
        schema.map_err(|error| {
            self.corrupt(format!(
                "its schema is damaged: {}",
                error.to_string().replace(char::is_control, "?")
            ))
        })
    }

    pub fn set_schema(&self, control: &Control, text: &str) -> Result<()> {
        if text.len() > MAX_TEXT {
            return Err(Error::invalid(format!(
                "a schema's text may have {MAX_TEXT} bytes, not {}",
                text.len()
            )));
        }
        self.write(text.as_bytes(), SCHEMA_OFFSET)?;
        control.header().identity[SCHEMA_LEN].store(text.len() as u64, Release);
        Ok(())
    }

    fn write(&self, bytes: &[u8], offset: u64) -> Result<()> {
        match self.file.write_all_at(bytes, offset) {
            Err(error) if error.kind() == std::io::ErrorKind::StorageFull => {
                Err(self.no_space(CONTROL_SIZE as u64))
            }
            other => other.on_path("write", &self.site.path),
        }
    }

    /// Allocates a range now, since touching a hole in a full file system is a SIGBUS.
    pub fn reserve(&self, range: Range<u64>) -> Result<()> {
        let len = range.end - range.start;
        match rustix::io::retry_on_intr(|| {
            fallocate(&self.file, FallocateFlags::empty(), range.start, len)
        }) {
            Err(Errno::NOSPC | Errno::DQUOT) => Err(self.no_space(len)),
            other => other.on_path("allocate memory in", &self.site.path),
        }
    }

    fn no_space(&self, needed: u64) -> Error {
        let free = fstatvfs(&self.file).map_or(0, |system| system.f_bavail * system.f_frsize);
        Error::NoSpace {
            channel: self.site.label.clone(),
            needed,
            free,
        }
    }

    /// The directory of the FIFOs through which sleepers are woken. The inode keeps them apart from
    /// those of an earlier file of the same name.
    pub fn pipes(&self) -> PathBuf {
        let mut path = self.site.path.clone().into_os_string();
        path.push(format!(".{}{PIPES_SUFFIX}", self.inode));
        path.into()
    }

    pub fn remove_pipes(&self) {
        let _ = fs::remove_dir_all(self.pipes());
    }
}

/// Reclaims what killed processes have left in a directory. What cannot be judged at once stays.
pub fn sweep(directory: &Directory) {
    for entry in directory.entries().into_iter().flatten() {
        if let Some(name) = name::from_file(&entry) {
            let site = Site::new(directory, &name);
            if site
                .open(false)
                .ok()
                .flatten()
                .is_some_and(|segment| segment.is_held().is_ok_and(|held| !held))
            {
                let _ = site.reclaim(false, Duration::ZERO);
            }
        } else if let Some((file, inode)) = entry
            .strip_suffix(PIPES_SUFFIX)
            .and_then(|rest| rest.rsplit_once('.'))
            && name::from_file(file).is_some()
            && fs::symlink_metadata(directory.path.join(file))
                .map(|file| file.ino())
                .ok()
                != inode.parse().ok()
        {
            let _ = fs::remove_dir_all(directory.path.join(&entry));
        }
    }
}
