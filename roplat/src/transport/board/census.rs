//! Reading the board without joining it.

use std::collections::HashSet;
use std::fs;

use super::members::{SHELF, probe};
use super::records::{Records, names};
use crate::error::Result;
use crate::ipc::directory::Directory;
use crate::transport::wire::{Announcement, Role};

/// The members of a directory at one moment.
pub struct Census {
    records: Records,
    alive: HashSet<u64>,
    dead: Vec<u64>,
}

impl Census {
    pub fn take(directory: &Directory) -> Result<Self> {
        let mut census = Self {
            records: Records(directory.clone()),
            alive: HashSet::new(),
            dead: Vec::new(),
        };
        // A member makes this shelf after all the others.
        let shelf = directory.path.join(SHELF);
        let members = shelf.exists().then(|| names(&shelf)).transpose()?;
        for name in members.into_iter().flatten() {
            match (u64::from_str_radix(&name, 16), probe(&shelf.join(&name))) {
                (Ok(member), Ok(None)) => census.dead.push(member),
                (Ok(member), _) => _ = census.alive.insert(member),
                (Err(_), _) => {}
            }
        }
        Ok(census)
    }

    /// The living endpoints of a role, of all robots.
    pub fn endpoints(&self, role: Role) -> Result<Vec<Announcement>> {
        if self.alive.is_empty() {
            return Ok(Vec::new());
        }
        let entries = self.records.list(role, |_| true)?.into_iter();
        let living = entries.filter(|entry| self.alive.contains(&entry.member));
        Ok(Vec::from_iter(living.filter_map(|entry| {
            self.records.read(role, &entry).ok()?
        })))
    }

    /// Removes the files of the members that have died, and says how many those were.
    pub fn bury(&self) -> usize {
        let shelf = self.records.0.path.join(SHELF);
        for &member in &self.dead {
            self.records.remove_all(member);
            let _ = fs::remove_file(shelf.join(format!("{member:016x}")));
        }
        self.dead.len()
    }
}
