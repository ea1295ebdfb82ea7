//! `roplat pub`.

use std::io;
use std::time::{Duration, Instant};

use roplat::comm::Kind;
use roplat::ipc::Rendezvous;
use roplat::schema::{MessageType, Schema};

use crate::format::{Format, TypeName};
use crate::outlet::{Delivery, Outlet, Sink};
use crate::robot::{Choice, Robot};
use crate::stop::Stop;
use crate::watcher::{PAUSE, seconds};
use crate::{Result, names, terminal, topic};

/// Send messages, written as JSON, to a topic, or to a channel that has no writer
#[derive(clap::Args)]
pub(crate) struct Pub {
    /// A channel's name or URI, or a /topic
    #[arg(add = names::streams())]
    name: String,
    /// The message, as `echo --json` prints it; `-` takes one from each line of standard input
    #[arg(value_name = "JSON", allow_negative_numbers = true)]
    message: String,
    /// A layout such as `f64`; for a topic also `string`, `bytes` or a type's name [default: that of the readers]
    #[arg(long = "type", value_name = "TYPE")]
    type_name: Option<TypeName>,
    /// The kind of channel [default: that of its readers, or else latest-value]
    #[arg(long)]
    kind: Option<KindName>,
    /// Keep a topic's last message for later subscribers, until Ctrl-C
    #[arg(long, conflicts_with = "kind")]
    latched: bool,
    /// Send so many messages a second; one message is repeated until Ctrl-C
    #[arg(long, short, value_name = "HZ", value_parser = period)]
    rate: Option<Duration>,
    /// Stop after this many messages
    #[arg(long, short = 'n', value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// The longest wait for a first reader, and for room in a ring
    #[arg(long, short, value_name = "SECONDS", value_parser = seconds, default_value = "10")]
    timeout: Duration,
    #[command(flatten)]
    choice: Choice,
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
        if names::is_topic(&self.name) {
            let robot = self.choice.finder().require(&self.name)?;
            let message = self.topic_type(&*robot)?;
            let open = || robot.advertise(&self.name, &message, self.latched);
            self.send(&Format::of(&message), open, || {
                names::suggestion_in(&*robot, &self.name)
            })
        } else {
            let (kind, schema) = self.channel_type()?;
            let open = || Ok(Box::new(Outlet::open(&self.name, kind, &schema)?) as _);
            self.send(&Format::of_layout(&schema), open, || {
                names::local_suggestion(&self.name)
            })
        }
    }

    /// Opens the sink only once a single message has been found valid.
    fn send(
        &self,
        format: &Format,
        open: impl FnOnce() -> Result<Box<dyn Sink>>,
        suggest: impl Fn() -> String,
    ) -> Result {
        let compose = |text: &str| format.compose(text);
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

        let mut outlet = open()?;
        if !self.latched {
            self.await_reader(&*outlet, suggest)?;
        }
        let mut due = Instant::now();
        for payload in payloads.take(self.count.map_or(usize::MAX, |count| count as usize)) {
            let payload = payload?;
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            match outlet.send(&payload, self.timeout)? {
                Delivery::Sent => {}
                Delivery::Full => return Err(format!("'{}' stayed full", self.name).into()),
                Delivery::Unread => {
                    return Err(format!("the consumer of '{}' has gone", self.name).into());
                }
            }
            // After a delay the messages do not come in a burst.
            due = (due + self.rate.unwrap_or_default()).max(Instant::now());
        }
        if self.latched {
            let stop = Stop::on_signal()?;
            terminal::note("the last message is latched; Ctrl-C ends that");
            while stop.sleep_until(Instant::now() + self.timeout) {}
        }
        Ok(())
    }

    fn topic_type(&self, robot: &dyn Robot) -> Result<MessageType> {
        let name = &self.name;
        if self.kind.is_some() {
            return Err(format!("--kind is for channels, and '{name}' is a topic").into());
        } else if let Some(type_name) = &self.type_name {
            return type_name.resolve(robot);
        }
        let agreed = topic::agreed_type(name, &robot.sides(name)?);
        (agreed.map_err(|error| format!("{error}; give --type"))?)
            .ok_or_else(|| untyped(name, &names::suggestion_in(robot, name)).into())
    }

    fn channel_type(&self) -> Result<(Kind, Schema)> {
        let name = &self.name;
        let given = match &self.type_name {
            _ if self.latched => {
                return Err(format!("--latched is for topics, and '{name}' is a channel").into());
            }
            Some(TypeName::Named(text)) => {
                return Err(
                    format!("'{text}' is no layout, which is what a channel carries").into(),
                );
            }
            Some(TypeName::Layout(schema)) => Some(schema.clone()),
            None => None,
        };
        let info = Rendezvous::default().info(name);
        let info = info.map_err(|error| names::with_suggestion(name, &error))?;
        let (kind, schema) = info.map_or((None, None), |info| (info.kind, info.schema));
        let kind = match self.kind {
            Some(KindName::Ring) => Kind::Ring,
            Some(KindName::LatestValue) => Kind::Latest,
            None => kind.unwrap_or(Kind::Latest),
        };
        let schema =
            (given.or(schema)).ok_or_else(|| untyped(name, &names::local_suggestion(name)))?;
        Ok((kind, schema))
    }

    fn await_reader(&self, outlet: &dyn Sink, suggest: impl Fn() -> String) -> Result {
        let (name, deadline) = (&self.name, Instant::now() + self.timeout);
        if !outlet.has_reader()? {
            let suggestion = suggest();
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

fn untyped(name: &str, suggestion: &str) -> String {
    format!("no reader says what '{name}' carries: start one, or give --type{suggestion}")
}
