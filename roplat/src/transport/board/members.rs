//! The contexts of a runtime directory. Each reads a FIFO, which is its bell and its sign of life.
//!
//! A FIFO that has lost its reader refuses a new writer and gives the old ones an error event, so a
//! death is noticed at once, with no polling and no process id.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};
use rustix::fs::{CWD, Mode, mkfifoat};

use super::records::names;
use crate::error::{Context, Result};
use crate::ipc::directory::Directory;
use crate::sys::pipe::Pipe;
use crate::sys::unshared::Unshared;
use crate::transport::lock;
use crate::warnings::log;

pub const SHELF: &str = "members";
/// The least that a FIFO holds. With this much unread, rings may have been lost.
const SURE_CAPACITY: usize = 4096;

/// What has happened since the last wait.
#[derive(Default)]
pub struct News {
    pub rung: HashSet<u64>,
    pub overflowed: bool,
    pub dead: Vec<u64>,
}

pub struct Members {
    directory: Directory,
    shelf: PathBuf,
    id: u64,
    /// `None` once this member has left.
    bell: Mutex<Option<Unshared>>,
    /// Ends the wait when this member leaves.
    leaving: Pipe,
    /// The writing ends of the members whose deaths matter to this one.
    watched: Mutex<HashMap<u64, File>>,
    epoll: OwnedFd,
}

impl Members {
    pub fn join(directory: &Directory, id: u64) -> Result<Self> {
        let shelf = directory.path.join(SHELF);
        directory.make_directory(&shelf)?;
        // It gets its name only once it has a reader, or it would be taken for dead.
        let (draft, path) = (
            shelf.join(format!(".{id:016x}")),
            shelf.join(format!("{id:016x}")),
        );
        mkfifoat(CWD, &draft, Mode::RUSR | Mode::WUSR).on_path("create", &draft)?;
        directory.set_access(&draft, 0o600)?;
        let open = || -> io::Result<_> {
            let bell = Unshared::new(
                File::options()
                    .read(true)
                    .write(true)
                    .custom_flags(libc::O_NONBLOCK)
                    .open(&draft)?,
            )?;
            let (epoll, leaving) = (epoll::create(CreateFlags::CLOEXEC)?, Pipe::private()?);
            epoll::add(&epoll, bell.file(), EventData::new_u64(id), EventFlags::IN)?;
            epoll::add(&epoll, &leaving, EventData::new_u64(id), EventFlags::IN)?;
            fs::rename(&draft, &path)?;
            Ok((bell, epoll, leaving))
        };
        let (bell, epoll, leaving) = open()
            .inspect_err(|_| _ = fs::remove_file(&draft))
            .on_path("open", &path)?;
        let (directory, bell) = (directory.clone(), Mutex::new(Some(bell)));
        Ok(Self {
            directory,
            shelf,
            id,
            bell,
            leaving,
            watched: Mutex::default(),
            epoll,
        })
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    fn path(&self, member: u64) -> PathBuf {
        self.shelf.join(format!("{member:016x}"))
    }

    pub fn all(&self) -> Result<Vec<u64>> {
        Ok(names(&self.shelf)?
            .filter_map(|name| u64::from_str_radix(&name, 16).ok())
            .collect())
    }

    pub fn dead(&self) -> Result<Vec<u64>> {
        let mut members = self.all()?;
        members.retain(|&member| matches!(probe(&self.path(member)), Ok(None)));
        Ok(members)
    }

    /// Whether a member lives. If it does, a later [`wait`](Self::wait) tells of its death.
    pub fn is_alive(&self, member: u64) -> bool {
        let mut watched = lock(&self.watched);
        if member == self.id || watched.contains_key(&member) {
            return true;
        }
        let watch = |end: File| {
            epoll::add(
                &self.epoll,
                &end,
                EventData::new_u64(member),
                EventFlags::ERR,
            )?;
            watched.insert(member, end);
            Ok(())
        };
        match probe(&self.path(member)).and_then(|end| end.map(watch).transpose()) {
            Ok(end) => end.is_some(),
            Err(error) => {
                log!(
                    warn,
                    "cannot watch {}: {error}",
                    self.path(member).display()
                );
                true
            }
        }
    }

    pub fn ring(&self, member: u64, word: u64) {
        // Opened for reading too, so that a death at this moment raises no SIGPIPE.
        if let Ok(Some(mut bell)) = self.directory.open(&self.path(member), false) {
            let _ = bell.write(&word.to_ne_bytes());
        }
    }

    pub fn remove(&self, member: u64) {
        let _ = fs::remove_file(self.path(member));
    }

    pub fn leave(&self) {
        lock(&self.bell).take();
        self.leaving.signal();
    }

    pub fn has_left(&self) -> bool {
        lock(&self.bell).is_none()
    }

    /// Gives `None` once this member has left.
    pub fn wait(&self) -> Option<News> {
        let mut news = News::default();
        let mut events = [MaybeUninit::uninit(); 64];
        // An error means that the process was stopped and resumed.
        for event in
            epoll::wait(&self.epoll, &mut events, None).map_or(&mut [][..], |(events, _)| events)
        {
            let member = { event.data }.u64();
            if let Some(end) = lock(&self.watched).remove(&member) {
                let _ = epoll::delete(&self.epoll, end);
                news.dead.push(member);
            }
        }
        let mut words = Vec::new();
        // It ends with `WouldBlock`, and keeps what it has read.
        let _ = lock(&self.bell).as_ref()?.file().read_to_end(&mut words);
        news.overflowed = words.len() >= SURE_CAPACITY;
        news.rung = words
            .as_chunks()
            .0
            .iter()
            .map(|&word| u64::from_ne_bytes(word))
            .collect();
        Some(news)
    }
}

/// The writing end of a FIFO, if it has a reader.
pub fn probe(path: &Path) -> io::Result<Option<File>> {
    match File::options()
        .write(true)
        .custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW)
        .open(path)
    {
        Err(error) if matches!(error.raw_os_error(), Some(libc::ENXIO | libc::ENOENT)) => Ok(None),
        other => other.map(Some),
    }
}
