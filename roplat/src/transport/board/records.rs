//! The files of announcements: `<role>/<member>.<id>.<key>`, so that a listing is enough to match.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use prost::Message;

use crate::error::{Context, Error, Result};
use crate::ipc::directory::Directory;
use crate::transport::unique_id;
use crate::transport::wire::{Announcement, Role};

pub const ROLES: [Role; 7] = [
    Role::Publisher,
    Role::Subscriber,
    Role::Server,
    Role::Client,
    Role::Lane,
    Role::Token,
    Role::Watcher,
];

/// What a file's name says.
pub struct Entry {
    pub member: u64,
    pub id: u64,
    pub key: String,
}

pub struct Records(pub Directory);

impl Records {
    pub fn open(directory: &Directory) -> Result<Self> {
        let records = Self(directory.clone());
        ROLES
            .iter()
            .try_for_each(|&role| directory.make_directory(&records.shelf(role)))?;
        Ok(records)
    }

    fn shelf(&self, role: Role) -> PathBuf {
        self.0.path.join(format!("{role:?}s").to_lowercase())
    }

    fn file(&self, role: Role, Entry { member, id, key }: &Entry) -> PathBuf {
        self.shelf(role)
            .join(format!("{member:016x}.{id:016x}.{}", key.replace('/', "+")))
    }

    pub fn write(&self, role: Role, entry: &Entry, endpoint: &Announcement) -> Result<()> {
        // A name with no key is never listed, but is cleared away with its member.
        let draft = self
            .shelf(role)
            .join(format!("{:016x}.{:016x}", entry.member, entry.id));
        let written = write_new(&self.0, &draft, &endpoint.encode_to_vec())
            .and_then(|()| fs::rename(&draft, self.file(role, entry)).on_path("rename", &draft));
        written.inspect_err(|_| _ = fs::remove_file(&draft))
    }

    /// Gives `None` if the endpoint has gone.
    pub fn read(&self, role: Role, entry: &Entry) -> Result<Option<Announcement>> {
        let bytes = read(&self.0, &self.file(role, entry))?;
        Ok(bytes.and_then(|bytes| Announcement::decode(&*bytes).ok()))
    }

    pub fn has(&self, role: Role, entry: &Entry) -> bool {
        self.file(role, entry).exists()
    }

    pub fn remove(&self, role: Role, entry: &Entry) {
        let _ = fs::remove_file(self.file(role, entry));
    }

    pub fn list(&self, role: Role, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Entry>> {
        let parse = |name: String| {
            let key = name.get(34..)?.replace('+', "/");
            let number = |at: usize| u64::from_str_radix(name.get(at..at + 16)?, 16).ok();
            is_wanted(&key).then(|| {
                Some(Entry {
                    member: number(0)?,
                    id: number(17)?,
                    key,
                })
            })?
        };
        Ok(names(&self.shelf(role))?.filter_map(parse).collect())
    }

    pub fn remove_all(&self, member: u64) {
        let prefix = format!("{member:016x}.");
        for shelf in ROLES.map(|role| self.shelf(role)) {
            for name in names(&shelf)
                .into_iter()
                .flatten()
                .filter(|name| name.starts_with(&prefix))
            {
                let _ = fs::remove_file(shelf.join(name));
            }
        }
    }
}

pub fn names(directory: &Path) -> Result<impl Iterator<Item = String> + use<>> {
    let entries = fs::read_dir(directory).on_path("read", directory)?;
    Ok(entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()))
}

/// The directory's id, which the first member draws.
pub fn host(directory: &Directory) -> Result<u64> {
    let path = directory.path.join("host");
    if !path.exists() {
        let id = unique_id();
        let draft = directory.path.join(format!("host.{id:016x}"));
        let written = write_new(directory, &draft, &id.to_le_bytes());
        // Linking fails if another member was quicker, and its id counts.
        let written = written.map(|()| _ = fs::hard_link(&draft, &path));
        let _ = fs::remove_file(&draft);
        written?;
    }
    let id = read(directory, &path)?.and_then(|bytes| bytes.try_into().ok());
    id.map(u64::from_le_bytes).ok_or_else(|| Error::Corrupt {
        channel: path.display().to_string().into(),
        cause: "it must have 8 bytes; stop Link's users and remove it".into(),
    })
}

fn write_new(directory: &Directory, path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = directory.open(path, true)?.expect("a file was created");
    directory.set_access(path, 0o600)?;
    file.write_all(bytes).on_path("write", path)
}

fn read(directory: &Directory, path: &Path) -> Result<Option<Vec<u8>>> {
    let Some(mut file) = directory.open(path, false)? else {
        return Ok(None);
    };
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).on_path("read", path)?;
    Ok(Some(bytes))
}
