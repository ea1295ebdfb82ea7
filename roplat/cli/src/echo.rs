//! `roplat echo`.

use std::io::Write;

use crate::format::Style;
use crate::robot::Choice;
use crate::watcher::{Losses, Message, Target, Watcher};
use crate::{Result, terminal};

/// Print the messages of a channel or a topic, taking nothing from its readers
#[derive(clap::Args)]
pub(crate) struct Echo {
    #[command(flatten)]
    target: Target,
    /// Stop after this many messages
    #[arg(long, short = 'n', value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    #[command(flatten)]
    style: Style,
    #[command(flatten)]
    choice: Choice,
}

impl Echo {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        let names_topics = self.target.name.contains('*') && !self.style.json;
        let mut watcher = Watcher::open(self.target, &self.choice)?;
        let printed = print_each(&mut watcher, self.count, out, |message| {
            let line = self.style.line(message.format, message.bytes)?;
            Ok(match names_topics {
                true => [terminal::escaped(message.name).as_bytes(), b" ", &line].concat(),
                false => line,
            })
        })?;
        watcher.verdict(printed > 0, printed, self.count)
    }
}

/// Writes what `line` makes of each message, up to `count` that are not empty, and says how many.
pub(crate) fn print_each(
    watcher: &mut Watcher,
    count: Option<u64>,
    out: &mut impl Write,
    line: impl Fn(Message) -> Result<Vec<u8>>,
) -> Result<u64> {
    let mut printed = 0;
    while Some(printed) != count && !watcher.is_overdue() {
        let line = watcher.source.poll()?.map(&line);
        report(watcher.source.take_losses());
        match line {
            None => watcher.pause(),
            Some(Err(error)) => terminal::note(format_args!("skipped an invalid message: {error}")),
            Some(Ok(line)) => {
                out.write_all(&line)?;
                out.flush()?;
                printed += u64::from(!line.is_empty());
            }
        }
    }
    Ok(printed)
}

fn report(Losses { missed, invalid }: Losses) {
    if missed > 0 {
        terminal::note(format_args!("missed {missed} messages"));
    }
    if invalid > 0 {
        terminal::note(format_args!("skipped {invalid} invalid messages"));
    }
}
