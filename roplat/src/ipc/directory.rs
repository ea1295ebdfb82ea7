//! The runtime directory, and who may be in it.

use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, lchown};
use std::path::{Path, PathBuf};

use rustix::process::geteuid;

use super::name;
use crate::error::{Context, Error, Result};

/// A runtime directory that has been checked.
#[derive(Clone)]
pub struct Directory {
    pub path: PathBuf,
    /// The group that shares it, if any does.
    group: Option<u32>,
}

impl Directory {
    /// The same for a user under systemd and under ssh, which `XDG_RUNTIME_DIR` is not.
    pub fn default_path() -> PathBuf {
        format!("/dev/shm/roplat-{}", geteuid().as_raw()).into()
    }

    /// Checks the directory, and makes it first if it is missing.
    pub fn create(path: &Path, group: Option<u32>) -> Result<Self> {
        if let Some(directory) = Self::existing(path, group)? {
            return Ok(directory);
        }
        let directory = Self {
            path: path.into(),
            group,
        };
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .on_path("create the parent of", path)?;
        directory.make_directory(path)?;
        directory.check(&fs::symlink_metadata(path).on_path("inspect", path)?)?;
        Ok(directory)
    }

    /// Checks the directory, if there is one.
    pub fn existing(path: &Path, group: Option<u32>) -> Result<Option<Self>> {
        let metadata = match fs::symlink_metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.on_path("inspect", path)?,
        };
        let directory = Self {
            path: path.into(),
            group,
        };
        directory.check(&metadata)?;
        Ok(Some(directory))
    }

    fn check(&self, metadata: &Metadata) -> Result<()> {
        const ELSEWHERE: &str = "remove it, or set ROPLAT_RUNTIME_DIR to a directory of your own";
        let refuse = |fault: &str, remedy: &str| Err(distrust(&self.path, metadata, fault, remedy));
        let (mine, mode) = (metadata.uid() == geteuid().as_raw(), metadata.mode());
        if metadata.is_symlink() {
            return refuse("is a symbolic link", ELSEWHERE);
        } else if !metadata.is_dir() {
            return refuse("is not a directory", ELSEWHERE);
        } else if !self.trusts(metadata) {
            return refuse(
                "belongs to another user",
                &format!("{ELSEWHERE}, or share it through ROPLAT_RUNTIME_GROUP"),
            );
        }
        let others_write = mode & if self.group.is_some() { 0o002 } else { 0o022 } != 0;
        // In a sticky directory others can add files, which are refused, but cannot touch ours.
        if others_write && mode & 0o1000 == 0 {
            return refuse(
                "can be written by other users",
                if self.group.is_some() {
                    "run chmod 770 on it"
                } else {
                    "run chmod 700 on it"
                },
            );
        }
        if mine
            && self
                .group
                .is_some_and(|group| group != metadata.gid() || mode & 0o070 != 0o070)
        {
            self.set_access(&self.path, 0o700)?;
        }
        Ok(())
    }

    fn trusts(&self, metadata: &Metadata) -> bool {
        metadata.uid() == geteuid().as_raw() || self.group == Some(metadata.gid())
    }

    /// Gives the owner's `mode` to the group too, if there is one, whatever the umask took away.
    pub fn set_access(&self, path: &Path, mode: u32) -> Result<()> {
        if self.group.is_some() {
            lchown(path, None, self.group).on_path("give the group", path)?;
        }
        let mode = if self.group.is_some() {
            mode | mode >> 3
        } else {
            mode
        };
        fs::set_permissions(path, Permissions::from_mode(mode)).on_path("set the mode of", path)
    }

    pub fn make_directory(&self, path: &Path) -> Result<()> {
        match DirBuilder::new().mode(0o700).create(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            other => other
                .on_path("create", path)
                .and_then(|()| self.set_access(path, 0o700)),
        }
    }

    /// Opens a file or FIFO of this directory, if it is there and its owner is trusted.
    pub fn open(&self, path: &Path, create: bool) -> Result<Option<File>> {
        let mut options = File::options();
        options
            .read(true)
            .write(true)
            .create(create)
            .mode(0o600)
            .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
        let untrusted = |metadata| distrust(path, &metadata, "is no file of yours", "remove it");
        let file = match options.open(path) {
            Ok(file) => file,
            Err(error) if !create && error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => match fs::symlink_metadata(path) {
                Ok(metadata) if metadata.is_symlink() || !self.trusts(&metadata) => {
                    return Err(untrusted(metadata));
                }
                _ => return Err(error).on_path("open", path),
            },
        };
        let metadata = file.metadata().on_path("inspect", path)?;
        if self.trusts(&metadata) {
            Ok(Some(file))
        } else {
            Err(untrusted(metadata))
        }
    }

    /// The names of the directory's entries.
    pub fn entries(&self) -> Result<impl Iterator<Item = String> + use<>> {
        let entries = fs::read_dir(&self.path).on_path("read", &self.path)?;
        Ok(entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()))
    }

    /// The names of the channels that have a file, in order.
    pub fn channels(&self) -> Result<Vec<String>> {
        let mut names: Vec<String> = self
            .entries()?
            .filter_map(|file| name::from_file(&file))
            .collect();
        names.sort();
        Ok(names)
    }
}

fn distrust(path: &Path, metadata: &Metadata, fault: &str, remedy: &str) -> Error {
    let (path, owner, mode, me) = (
        path.display(),
        metadata.uid(),
        metadata.mode() & 0o7777,
        geteuid().as_raw(),
    );
    Error::Permission(
        format!("{path} {fault} (owner: uid {owner}, mode {mode:o}; you are uid {me}): {remedy}")
            .into(),
    )
}
