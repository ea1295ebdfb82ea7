//! `roplat echo`.

use std::io::{self, Write};

use roplat::schema::{Decoder, Elements, Members, Value};

use crate::watcher::{Losses, Target, Watcher};
use crate::{Result, json, terminal};

/// How many elements of a list are shown without `--full`.
const SHOWN: usize = 16;

/// Print a channel's messages, taking nothing from its readers
#[derive(clap::Args)]
pub(crate) struct Echo {
    #[command(flatten)]
    target: Target,
    /// Stop after this many messages
    #[arg(long, short = 'n', value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Print long arrays in full
    #[arg(long)]
    full: bool,
    /// Print each message in full, as a line of JSON
    #[arg(long)]
    json: bool,
}

impl Echo {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        let mut watcher = Watcher::open(self.target)?;
        let (mut decoder, mut printed) = (None, 0);
        while Some(printed) != self.count && !watcher.is_overdue() {
            let mut line = Vec::new();
            if let Some(message) = watcher.poll()? {
                decoder.take_if(|(generation, _)| *generation != message.generation);
                let (_, decoder) = decoder
                    .get_or_insert_with(|| (message.generation, Decoder::new(message.schema)));
                let value = decoder.decode(message.bytes)?;
                if self.json {
                    json::line(&mut line, &json::Payload(value))?;
                } else {
                    Printer {
                        out: &mut line,
                        shown: if self.full { usize::MAX } else { SHOWN },
                    }
                    .value(value)?;
                    line.push(b'\n');
                }
            }
            report(watcher.take_losses());
            if line.is_empty() {
                watcher.pause();
            } else {
                out.write_all(&line)?;
                out.flush()?;
                printed += 1;
            }
        }
        watcher.verdict(printed > 0, printed, self.count)
    }
}

fn report(Losses { missed, invalid }: Losses) {
    if missed > 0 {
        terminal::note(format_args!("missed {missed} messages"));
    }
    if invalid > 0 {
        terminal::note(format_args!("skipped {invalid} invalid messages"));
    }
}

/// Writes a value on one line, much as Rust would.
struct Printer<W> {
    out: W,
    shown: usize,
}

impl<W: Write> Printer<W> {
    fn value(&mut self, value: Value<'_>) -> io::Result<()> {
        match value {
            Value::Bool(value) => write!(self.out, "{value}"),
            Value::Int(value) => write!(self.out, "{value}"),
            Value::F32(value) => write!(self.out, "{value:?}"),
            Value::F64(value) => write!(self.out, "{value:?}"),
            Value::Str(text) => write!(self.out, "{}", terminal::escaped(format_args!("{text:?}"))),
            Value::List(items) => self.list(items),
            Value::Struct(fields) => self.fields(fields),
            Value::Variant(name, fields) if fields.len() == 0 => write!(self.out, "{name}"),
            Value::Variant(name, fields) => {
                write!(self.out, "{name} ").and_then(|()| self.fields(fields))
            }
            Value::Frame(header, data) => {
                self.value(*header)?;
                write!(self.out, " ")?;
                self.list(data)
            }
        }
    }

    fn list(&mut self, items: Elements<'_>) -> io::Result<()> {
        let hidden = items.len().saturating_sub(self.shown);
        write!(self.out, "[")?;
        for (index, item) in items.take(self.shown).enumerate() {
            write!(self.out, "{}", separator(index))?;
            self.value(item)?;
        }
        if hidden > 0 {
            write!(self.out, ", … {hidden} more")?;
        }
        write!(self.out, "]")
    }

    fn fields(&mut self, fields: Members<'_>) -> io::Result<()> {
        write!(self.out, "{{")?;
        for (index, (name, value)) in fields.enumerate() {
            write!(self.out, "{}{name}: ", separator(index))?;
            self.value(value)?;
        }
        write!(self.out, "}}")
    }
}

fn separator(index: usize) -> &'static str {
    if index == 0 { "" } else { ", " }
}
