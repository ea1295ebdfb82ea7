//! `roplat record`. One thread finds channels and topics, one copies their messages, and one writes the file,
//! so that neither a slow disk nor a large directory makes the copying late.

mod discovery;
mod scribe;
mod track;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use mcap::Compression;
use rustix::process::{Resource, getrlimit, setrlimit};
use serde_json::json;

use self::discovery::Discovery;
use self::scribe::Scribe;
use self::track::Track;
use crate::names::Selection;
use crate::robot::Choice;
use crate::stop::Stop;
use crate::watcher::{PAUSE, seconds};
use crate::{Result, json, recording, terminal};

/// How often the counts of missed messages are written, if they have changed.
const COUNT_EVERY: Duration = Duration::from_millis(250);
/// The most messages taken from one channel before the others get their turn.
const BATCH: usize = 1024;

/// Record channels and topics to an MCAP file until Ctrl-C, taking nothing from their readers
#[derive(clap::Args)]
pub(crate) struct Record {
    /// The file to write
    #[arg(long, short, value_name = "FILE.mcap")]
    output: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// Overwrite the file if it exists
    #[arg(long, short)]
    force: bool,
    /// Stop after this time
    #[arg(long, short, value_name = "SECONDS", value_parser = seconds)]
    duration: Option<Duration>,
    /// Trade processor time for space
    #[arg(long, short)]
    compression: Option<Method>,
    /// The most memory for messages that wait for the disk
    #[arg(long, value_name = "MiB", default_value = "256", value_parser = clap::value_parser!(u16).range(1..))]
    buffer: u16,
    /// Print the counts as a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    choice: Choice,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    Lz4,
    Zstd,
}

impl Record {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        let stop = Stop::on_signal()?;
        // Each channel takes a descriptor, and the usual soft limit is 1,024.
        let mut files = getrlimit(Resource::Nofile);
        files.current = files.maximum;
        setrlimit(Resource::Nofile, files)?;
        let (discovery, mut tracks) = Discovery::start(self.selection.clone(), &self.choice)?;
        let compression = self.compression.map(|method| match method {
            Method::Lz4 => Compression::Lz4,
            Method::Zstd => Compression::Zstd,
        });
        let mut scribe = Scribe::start(self.create()?, compression, usize::from(self.buffer) << 20);
        let path = self.output.display();
        terminal::note(format_args!("recording to {path}; Ctrl-C ends it"));

        let began = Instant::now();
        let (mut counted, mut counted_at) = (BTreeMap::new(), began);
        let mut is_last = false;
        while !is_last && scribe.is_writing() {
            is_last =
                stop.is_asked() || self.duration.is_some_and(|limit| began.elapsed() >= limit);
            tracks.extend(discovery.found());
            let mut is_busy = false;
            for track in &mut tracks {
                let most = if is_last { track.unread() } else { BATCH };
                is_busy |= track.copy(most, &mut scribe) == BATCH;
            }
            if is_last || counted_at.elapsed() >= COUNT_EVERY {
                let missed = missed(&tracks);
                if missed != counted {
                    warn_of_first_losses(&missed, &counted);
                    scribe.count_missed(missed.clone());
                }
                (counted, counted_at) = (missed, Instant::now());
            }
            if !is_busy {
                thread::sleep(PAUSE);
            }
        }
        scribe.finish().map_err(recording::cause).map_err(|error| {
            format!("cannot write {path}: {error}; what it holds so far can be played")
        })?;
        tracks.sort_by(|a, b| a.name().cmp(b.name()));
        self.report(&tracks, out)?;
        match tracks.iter().filter(|track| track.has_failed()).count() + discovery.failures() {
            0 => Ok(()),
            failed => Err(format!("{failed} of the names could not be followed").into()),
        }
    }

    fn create(&self) -> Result<File> {
        let path = &self.output;
        let created = match self.force {
            true => File::create(path),
            false => File::create_new(path),
        };
        Ok(created.map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => format!("{} exists; --force overwrites it", path.display()),
            _ => format!("cannot create {}: {error}", path.display()),
        })?)
    }

    fn report(&self, tracks: &[Track], out: &mut impl Write) -> Result {
        if self.json {
            let counts = |track: &Track| json!({"name": track.name(), "messages": track.recorded, "missed": track.missed});
            return Ok(json::line(out, &Vec::from_iter(tracks.iter().map(counts)))?);
        }
        let mut rows = vec![["NAME", "MESSAGES", "MISSED"].map(String::from)];
        rows.extend(tracks.iter().map(|track| {
            let [recorded, missed] = [track.recorded, track.missed].map(|count| count.to_string());
            [track.name().into(), recorded, missed]
        }));
        Ok(terminal::table(out, &rows)?)
    }
}

fn missed(tracks: &[Track]) -> BTreeMap<String, u64> {
    let lossy = tracks.iter().filter(|track| track.missed > 0);
    (lossy.map(|track| (track.name().into(), track.missed))).collect()
}

fn warn_of_first_losses(missed: &BTreeMap<String, u64>, before: &BTreeMap<String, u64>) {
    for (name, count) in missed {
        if !before.contains_key(name) {
            terminal::note(format_args!("missed {count} messages of '{name}' so far"));
        }
    }
}
