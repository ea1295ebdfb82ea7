//! `roplat clean`.

use std::io::Write;

use roplat::ipc::Rendezvous;

use crate::link::Scout;
use crate::robot::Choice;
use crate::{Result, channel, json, terminal};

/// Remove the channels that no process has open, damaged ones too, and what killed Link nodes left
#[derive(clap::Args)]
pub(crate) struct Clean {
    /// Print the removed names as a JSON array
    #[arg(long)]
    json: bool,
}

impl Clean {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        let rendezvous = Rendezvous::default();
        let mut removed = rendezvous.clean()?;
        if Scout::new(&Choice::default()).clean()? {
            removed.push("(leftovers of Link)".into());
        }
        for problem in rendezvous.list()?.iter().filter_map(channel::problem) {
            terminal::note(format_args!("not removed: {problem}"));
        }
        if self.json {
            json::line(out, &removed)?;
        } else if removed.is_empty() {
            terminal::note(format_args!(
                "nothing to remove in {}",
                rendezvous.directory()?.display()
            ));
        } else {
            removed
                .iter()
                .try_for_each(|name| writeln!(out, "removed {}", terminal::escaped(name)))?;
        }
        Ok(())
    }
}
