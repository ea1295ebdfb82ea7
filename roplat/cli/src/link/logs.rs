//! `roplat logs`.

use std::io::Write;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use roplat::link::Codec;
use roplat::msgs::log::v1::LogRecord;

use super::monitor::word;
use crate::echo::print_each;
use crate::robot::Choice;
use crate::watcher::{Message, Watcher, seconds};
use crate::{Result, json, names, terminal};

/// Print what nodes log from now on
#[derive(clap::Args)]
pub(crate) struct Logs {
    /// Only these; `*` stands for any text [default: all]
    #[arg(value_name = "NODE", add = names::nodes())]
    nodes: Vec<String>,
    /// Leave out what is less grave
    #[arg(long, short, ignore_case = true)]
    level: Option<Level>,
    /// Stop after this many records
    #[arg(long, short = 'n', value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Stop after this time; a failure if less than --count came
    #[arg(long, short, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Print each record as a line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    choice: Choice,
}

/// With the numbers of `LogLevel`.
#[derive(Clone, Copy, ValueEnum)]
enum Level {
    Trace = 1,
    Debug,
    Info,
    Warning,
    Error,
    Fatal,
}

impl Logs {
    pub(super) fn run(self, out: &mut impl Write) -> Result {
        const NAME: &str = "/logs/*";
        let deadline = self.timeout.map(|it| Instant::now() + it);
        let mut finder = self.choice.finder();
        let robot = finder.await_robot(NAME, deadline)?;
        finder.tell_of_namespaces(robot.place());
        let mut watcher = Watcher::new(robot.watch(NAME)?, NAME.into(), deadline);
        let known = super::node_names(&*robot)?;
        for name in &self.nodes {
            if !known.iter().any(|node| names::matches(name, node)) {
                let suggestion = names::suggestion(name, &known);
                terminal::note(format_args!("waiting for a node '{name}'{suggestion}"));
            }
        }
        let printed = print_each(&mut watcher, self.count, out, |it| self.line(it))?;
        // A quiet robot is no failure.
        watcher.verdict(true, printed, self.count)
    }

    fn line(&self, message: Message) -> Result<Vec<u8>> {
        let record = LogRecord::parse(message.bytes).map_err(|error| error.to_string())?;
        let node = message.name.trim_start_matches("/logs/");
        let is_named =
            self.nodes.is_empty() || self.nodes.iter().any(|it| names::matches(it, node));
        let mut line = Vec::new();
        if !is_named || self.level.is_some_and(|least| record.level < least as i32) {
            return Ok(line);
        }
        let nanos = record.header.as_ref().map_or(0, |it| it.timestamp_unix_ns);
        let level = word(record.level());
        if self.json {
            let fields = record
                .fields
                .into_iter()
                .map(|it| (it.key, it.value.into()));
            let object = serde_json::json!({
                "time_ns": nanos, "level": level, "node": node, "logger": record.logger_name,
                "message": record.message, "file": record.file, "line": record.line,
                "fields": serde_json::Map::from_iter(fields),
            });
            json::line(&mut line, &object)?;
        } else {
            let fields = record
                .fields
                .iter()
                .map(|it| format!(" {}={}", it.key, it.value));
            let text = terminal::escaped(record.message.clone() + &String::from_iter(fields));
            writeln!(
                line,
                "{} {level:7} {}: {text}",
                time_of_day(nanos),
                terminal::escaped(node)
            )?;
        }
        Ok(line)
    }
}

fn time_of_day(unix_nanos: u64) -> String {
    let (seconds, millis) = (unix_nanos / 1_000_000_000, unix_nanos / 1_000_000 % 1000);
    let (hours, minutes) = (seconds / 3600 % 24, seconds / 60 % 60);
    format!("{hours:02}:{minutes:02}:{:02}.{millis:03}Z", seconds % 60)
}
