//! `roplat pub`.

use std::io;
use std::time::{Duration, Instant};

use roplat::comm::Kind;
use roplat::ipc::Rendezvous;
use roplat::schema::Schema;

use crate::outlet::{Delivery, Outlet};
use crate::watcher::{PAUSE, seconds};
use crate::{Result, compose, names, terminal};

/// Send messages, written as JSON, to a channel that has no writer
#[derive(clap::Args)]
pub(crate) struct Pub {
    /// The channel's name or URI
    #[arg(add = names::channels())]
    channel: String,
    /// The message, as `echo --json` prints it; `-` takes one from each line of standard input
    #[arg(value_name = "JSON", allow_negative_numbers = true)]
    message: String,
    /// The layout, as in `f64` or `[u8]` [default: that of the channel's readers]
    #[arg(long = "type", value_name = "LAYOUT")]
    schema: Option<Schema>,
    /// The kind of channel [default: that of its readers, or else latest-value]
    #[arg(long)]
    kind: Option<KindName>,
    /// Send so many messages a second; one message is repeated until Ctrl-C
    #[arg(long, short, value_name = "HZ", value_parser = period)]
    rate: Option<Duration>,
    /// Stop after this many messages
    #[arg(long, short = 'n', value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// The longest wait for a first reader, and for room in a ring
    #[arg(long, short, value_name = "SECONDS", value_parser = seconds, default_value = "10")]
    timeout: Duration,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum KindName {
    Ring,
    LatestValue,
}

fn period(text: &str) -> Result<Duration, &'static str> {
    match text.parse::<f64>() {
        Ok(hz @ 0.001..=1e6) => Ok(Duration::from_secs_f64(hz.recip())),
        _ => Err("expected a rate from 0.001 to 1000000"),
    }
}

impl Pub {
    pub(crate) fn run(self) -> Result {
        let (kind, schema) = self.channel_type()?;
        let compose = |text: &str| compose::payload(&schema, text);
        let payloads: Box<dyn Iterator<Item = Result<Vec<u8>>>> = if self.message == "-" {
            let lines = (1..).zip(io::stdin().lines());
            Box::new(
                (lines.filter(|(_, line)| !line.as_ref().is_ok_and(|line| line.trim().is_empty())))
                    .map(|(number, line)| {
                        compose(&line?).map_err(|error| format!("line {number}: {error}").into())
                    }),
            )
        } else {
            let is_repeated = self.rate.is_some() || self.count.is_some();
            let times = if is_repeated { usize::MAX } else { 1 };
            Box::new(std::iter::repeat_n(compose(&self.message)?, times).map(Ok))
        };

        let mut outlet = Outlet::open(&self.channel, kind, &schema)?;
        self.await_reader(&outlet)?;
        let mut due = Instant::now();
        for payload in payloads.take(self.count.map_or(usize::MAX, |count| count as usize)) {
            let payload = payload?;
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            match outlet.send(&payload, self.timeout)? {
                Delivery::Sent => {}
                Delivery::Full => return Err(format!("'{}' stayed full", self.channel).into()),
                Delivery::Unread => {
                    return Err(format!("the consumer of '{}' has gone", self.channel).into());
                }
            }
            // After a delay the messages do not come in a burst.
            due = (due + self.rate.unwrap_or_default()).max(Instant::now());
        }
        Ok(())
    }

    fn channel_type(&self) -> Result<(Kind, Schema)> {
        let name = &self.channel;
        let info = Rendezvous::default().info(name);
        let info = info.map_err(|error| names::with_suggestion(name, &error))?;
        let (kind, schema) = info.map_or((None, None), |info| (info.kind, info.schema));
        let kind = match self.kind {
            Some(KindName::Ring) => Kind::Ring,
            Some(KindName::LatestValue) => Kind::Latest,
            None => kind.unwrap_or(Kind::Latest),
        };
        let schema = self.schema.clone().or(schema).ok_or_else(|| {
            let suggestion = names::channel_suggestion(name);
            format!("no reader says what '{name}' carries: start one, or give --type{suggestion}")
        })?;
        Ok((kind, schema))
    }

    fn await_reader(&self, outlet: &Outlet) -> Result {
        let (name, deadline) = (&self.channel, Instant::now() + self.timeout);
        if !outlet.has_reader()? {
            let suggestion = names::channel_suggestion(name);
            terminal::note(format_args!("waiting for a reader of '{name}'{suggestion}"));
        }
        while !outlet.has_reader()? {
            if Instant::now() >= deadline {
                return Err(format!("no reader came to '{name}'").into());
            }
            std::thread::sleep(PAUSE);
        }
        Ok(())
    }
}
