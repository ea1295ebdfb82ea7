//! `roplat play`.

mod cast;
mod progress;
mod stage;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;

use self::cast::Cast;
use self::progress::Progress;
use self::stage::Stage;
use crate::names::{self, Selection};
use crate::recording::{Content, Contents, Reader, Stream};
use crate::robot::Choice;
use crate::stop::{GLANCE, Stop};
use crate::{Result, json, terminal};

/// Play an MCAP recording to its channels and topics
#[derive(clap::Args)]
pub(crate) struct Play {
    /// The recording
    #[arg(value_name = "FILE.mcap")]
    file: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// Play a name under another
    #[arg(long, short = 'm', value_name = "FROM=TO", value_parser = remapping)]
    remap: Vec<(String, String)>,
    /// The speed, as a factor; `inf` is as fast as rings' consumers and reliable subscribers take it
    #[arg(long, short, value_name = "FACTOR", default_value = "1", value_parser = factor)]
    rate: f64,
    /// Start again at the end, until Ctrl-C
    #[arg(long = "loop", short = 'l')]
    repeat: bool,
    /// Begin once every name has a reader
    #[arg(long, short)]
    wait: bool,
    /// Consume the rings that have no consumer, so that `echo` and `plot` see them
    #[arg(long)]
    drain: bool,
    /// Play beside a running robot, leaving out the names that it writes
    #[arg(long)]
    live: bool,
    /// Say what the recording holds, and play nothing
    #[arg(long)]
    list: bool,
    /// Print the counts as a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    choice: Choice,
}

fn remapping(text: &str) -> Result<(String, String), &'static str> {
    let (from, to) = text.split_once('=').ok_or("expected FROM=TO")?;
    Ok((from.into(), to.into()))
}

fn factor(text: &str) -> Result<f64, &'static str> {
    let factor = text.parse().ok().filter(|factor| *factor >= 0.001);
    factor.ok_or("expected a number from 0.001 up, or inf")
}

impl Play {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        let in_file = |error| format!("cannot play {}: {error}", self.file.display());
        let file = File::open(&self.file).map_err(|error| in_file(error.into()))?;
        let mut reader = Reader::new(file);
        let contents = reader.contents().map_err(in_file)?;
        if contents.is_cut {
            terminal::note("the recording was cut short, and ends with its last whole chunk");
        }
        let streams = self.choose(&contents)?;
        if self.list {
            return self.describe(&contents, out);
        }
        for (name, count) in &contents.missed {
            if self.selection.has(name) {
                terminal::note(format_args!(
                    "the recorder missed {count} messages of '{name}'"
                ));
            }
        }
        let mut cast = Cast::new(streams, &self.choice)?;
        cast.spare_live_writers(self.live)?;
        let span = contents.span.filter(|_| !cast.streams.is_empty());
        let span = span.ok_or("there is nothing to play")?;

        let stop = Stop::on_signal()?;
        let mut stage = Stage::open(cast, self.drain)?;
        if self.wait
            && let Some(name) = stage.first_unread()?
        {
            terminal::note(format_args!("waiting for a reader of '{name}'"));
            while stage.first_unread()?.is_some() && stop.sleep_until(Instant::now() + GLANCE) {}
        }
        let length = Duration::from_nanos(span.end().saturating_sub(*span.start()));
        let mut progress = Progress::new(length);
        loop {
            let mut began = Instant::now();
            let played = reader.messages(|event| {
                if !stage.has(event.stream) {
                    return Ok(!stop.is_asked());
                }
                let offset = Duration::from_nanos(event.time.saturating_sub(*span.start()));
                let due = began + offset.div_f64(self.rate);
                // A message is decoded first, so that it leaves on time.
                stage.prepare(&event)?;
                while Instant::now() < due {
                    progress.show(began.elapsed().mul_f64(self.rate));
                    if !stop.sleep_until(due.min(Instant::now() + GLANCE)) {
                        return Ok(false);
                    }
                }
                progress.show(offset);
                // Time stands still while a ring is full, so that no burst follows.
                began += stage.send(&event, &stop)?;
                Ok(!stop.is_asked())
            });
            played.map_err(in_file)?;
            // A recording of one instant must not spin.
            if !self.repeat || !stop.sleep_until(began + GLANCE) {
                break;
            }
        }
        drop(progress);
        stage.report(self.json, out)
    }

    /// The selected streams that have messages, under the names that they are played to.
    fn choose(&self, contents: &Contents) -> Result<BTreeMap<u16, Stream>> {
        let known = || contents.streams.values().map(|stream| &stream.name);
        // A mistyped --exclude or --remap would play to a name that was to be spared.
        let patterns = self.selection.names.iter().chain(&self.selection.exclude);
        let mut unknown = (patterns.filter(|it| !known().any(|name| names::matches(it, name))))
            .chain(
                (self.remap.iter().map(|(from, _)| from))
                    .filter(|it| known().all(|name| name != *it)),
            );
        if let Some(name) = unknown.next() {
            let suggestion = names::suggestion(name, known());
            return Err(format!("the recording has no '{name}'{suggestion}").into());
        }

        let (mut streams, mut origins) = (BTreeMap::new(), BTreeMap::new());
        for (id, Stream { name, content }) in &contents.streams {
            if !self.selection.has(name) || contents.counts.get(id).is_none_or(|count| *count == 0)
            {
                continue;
            }
            let remapped = self.remap.iter().rfind(|(from, _)| from == name);
            let to = match (remapped, content) {
                (Some((_, to)), _) => to.clone(),
                // Another program's topic may or may not begin with a slash.
                (None, Content::Foreign(_)) => format!("/{}", name.trim_start_matches('/')),
                (None, _) => name.clone(),
            };
            if let Some(other) = origins
                .insert(to.clone(), name)
                .filter(|other| *other != name)
            {
                return Err(format!("both '{other}' and '{name}' would play to '{to}'").into());
            }
            let (name, content) = (to, content.clone());
            streams.insert(*id, Stream { name, content });
        }
        Ok(streams)
    }

    fn describe(&self, contents: &Contents, out: &mut impl Write) -> Result {
        let nanos =
            (contents.span.as_ref()).map_or(0, |span| span.end().saturating_sub(*span.start()));
        let seconds = Duration::from_nanos(nanos).as_secs_f64();
        let mut streams = Vec::new();
        // What was missed is counted by name, and shown with that name's first stream.
        let mut missed = contents.missed.clone();
        for (id, Stream { name, content }) in &contents.streams {
            if self.selection.has(name) {
                let messages = contents.counts.get(id).copied().unwrap_or(0);
                streams.push((
                    name,
                    content.type_name(),
                    messages,
                    missed.remove(name).unwrap_or(0),
                ));
            }
        }
        streams.sort_by_key(|(name, ..)| *name);
        let streams = streams.into_iter();
        if self.json {
            let streams = streams.map(|(name, type_name, messages, missed)| {
                json!({"name": name, "type": type_name, "messages": messages, "missed": missed})
            });
            let all = json!({"seconds": seconds, "cut": contents.is_cut, "names": Vec::from_iter(streams)});
            return Ok(json::line(out, &all)?);
        }
        let mut rows = vec![["NAME", "TYPE", "MESSAGES", "MISSED"].map(String::from)];
        rows.extend(streams.map(|(name, type_name, messages, missed)| {
            [
                name.clone(),
                type_name,
                messages.to_string(),
                missed.to_string(),
            ]
        }));
        terminal::table(out, &rows)?;
        Ok(writeln!(out, "{seconds:.3} seconds")?)
    }
}
