//! Watching a channel or a topic, which takes nothing from the robot and never holds it back.

use std::time::{Duration, Instant};

use crate::format::Format;
use crate::observer::Observer;
use crate::recording::Content;
use crate::robot::Choice;
use crate::{Result, names, terminal};

/// The pause between looks. A sleeper on the channel would cost its writer a system call.
pub(crate) const PAUSE: Duration = Duration::from_millis(1);

/// What to watch, and for how long.
#[derive(clap::Args)]
pub(crate) struct Target {
    /// A channel's name or URI, or a /topic; it need not exist yet
    #[arg(add = names::streams())]
    pub(crate) name: String,
    /// Stop after this time; a failure if nothing came, or less than --count
    #[arg(long, short, value_name = "SECONDS", value_parser = seconds)]
    pub(crate) timeout: Option<Duration>,
}

pub(crate) fn seconds(text: &str) -> Result<Duration, String> {
    const YEAR: f64 = 365.0 * 86_400.0;
    match text.parse() {
        Ok(seconds @ 0.001..=YEAR) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("expected a number of seconds, from 0.001 up to a year".into()),
    }
}

/// Where messages come from. It is only ever polled.
pub(crate) trait Source: Send {
    /// The next message, if there is one now.
    fn poll(&mut self) -> Result<Option<Message<'_>>>;

    /// What has been lost since the last call.
    fn take_losses(&mut self) -> Losses;

    /// How many messages have been sent that were not polled yet.
    fn unread(&mut self) -> usize;

    /// The type, if some end has said it already.
    fn format(&self) -> Option<Format>;

    fn has_writer(&mut self) -> bool;

    /// `a writer of 'lab/pose' in /dev/shm/roplat-1000`.
    fn awaited(&self) -> String;

    /// Of another name, for one that has no writer.
    fn suggestion(&self) -> String;

    /// For a name that should have been watched from its first message on.
    fn count_the_past_as_missed(&mut self);

    /// Has seconds of small messages kept for this source, or some frames, where that can be chosen.
    fn keep_long_history(&mut self) {}

    fn tell_if_waiting(&mut self) {
        if !self.has_writer() {
            terminal::note(format_args!(
                "waiting for {}{}",
                self.awaited(),
                self.suggestion()
            ));
        }
    }
}

/// Messages that were sent, but not seen.
#[derive(Clone, Copy, Default)]
pub(crate) struct Losses {
    /// Overwritten before this process came to them.
    pub(crate) missed: u64,
    /// Not valid values of their type.
    pub(crate) invalid: u64,
}

impl Losses {
    pub(crate) fn total(self) -> u64 {
        self.missed + self.invalid
    }
}

/// A message, until the next poll. Only protobuf has not been checked.
pub(crate) struct Message<'a> {
    pub(crate) name: &'a str,
    pub(crate) bytes: &'a [u8],
    pub(crate) content: &'a Content,
    pub(crate) format: &'a Format,
    /// Messages of one generation have the same content and format.
    pub(crate) generation: u64,
}

/// A source with a deadline, that says when it has no writer.
pub(crate) struct Watcher {
    pub(crate) source: Box<dyn Source>,
    name: String,
    deadline: Option<Instant>,
}

impl Watcher {
    pub(crate) fn open(Target { name, timeout }: Target, choice: &Choice) -> Result<Self> {
        let deadline = timeout.map(|timeout| Instant::now() + timeout);
        let mut source = match names::is_topic(&name) {
            true => choice.finder().await_robot(&name, deadline)?.watch(&name)?,
            false => Box::new(Observer::open(&name, true)?),
        };
        source.tell_if_waiting();
        Ok(Self::new(source, name, deadline))
    }

    pub(crate) fn new(source: Box<dyn Source>, name: String, deadline: Option<Instant>) -> Self {
        Self {
            source,
            name,
            deadline,
        }
    }

    pub(crate) fn is_overdue(&self) -> bool {
        self.deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub(crate) fn pause(&self) {
        std::thread::sleep(PAUSE);
    }

    /// How a watch that ran out of time has gone, having printed `done` of `wanted` things.
    pub(crate) fn verdict(&self, any_message: bool, done: u64, wanted: Option<u64>) -> Result {
        match wanted {
            _ if !any_message => Err(format!("no message came on '{}'", self.name).into()),
            Some(wanted) if done < wanted => {
                Err(format!("timed out after {done} of {wanted}").into())
            }
            _ => Ok(()),
        }
    }
}
