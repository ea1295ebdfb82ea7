//! Follows a channel for the tools, through restarts of its writer and changes of its type.

use std::time::{Duration, Instant};

use roplat::Error;
use roplat::comm::raw::{Reader, Role};
use roplat::comm::{End, Kind, Status};
use roplat::ipc::Rendezvous;
use roplat::schema::Schema;

use crate::{Result, names, terminal};

/// The pause between looks. A sleeper on the channel would cost its writer a system call.
pub(crate) const PAUSE: Duration = Duration::from_millis(1);

/// What to watch, and for how long.
#[derive(clap::Args)]
pub(crate) struct Target {
    /// The channel's name or URI; it need not exist yet
    #[arg(add = names::channels())]
    channel: String,
    /// Stop after this time; a failure if nothing came, or less than --count
    #[arg(long, short, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

pub(crate) fn seconds(text: &str) -> Result<Duration, String> {
    const YEAR: f64 = 365.0 * 86_400.0;
    match text.parse() {
        Ok(seconds @ 0.001..=YEAR) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("expected a number of seconds, from 0.001 up to a year".into()),
    }
}

/// An observer that is only ever polled.
pub(crate) struct Watcher {
    channel: String,
    reader: Reader,
    deadline: Option<Instant>,
    tells_of_departures: bool,
    /// Counts the observers, since each may find another type.
    generation: u64,
    /// How much of the observer's counts `take_losses` has given out.
    told: Losses,
    /// Messages that were sent before the observer came, and that `take_losses` has yet to give out.
    too_early: u64,
    /// With a long history, the size of message that it was made for.
    history_for: Option<usize>,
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

/// A message, until the next poll.
pub(crate) struct Message<'a> {
    pub(crate) name: &'a str,
    pub(crate) bytes: &'a [u8],
    pub(crate) kind: Kind,
    pub(crate) schema: &'a Schema,
    /// Changes whenever the kind or the schema may have.
    pub(crate) generation: u64,
}

impl Watcher {
    /// A watcher that prints nothing and has no deadline.
    pub(crate) fn new(channel: &str) -> Result<Self> {
        let reader = Rendezvous::default().open_reader(channel, Role::Observer, None);
        Ok(Self {
            channel: channel.into(),
            reader: reader.map_err(|error| names::with_suggestion(channel, &error))?,
            deadline: None,
            tells_of_departures: false,
            generation: 0,
            told: Losses::default(),
            too_early: 0,
            history_for: None,
        })
    }

    /// A watcher that says when its channel has no writer.
    pub(crate) fn open(Target { channel, timeout }: Target) -> Result<Self> {
        let mut watcher = Self::new(&channel)?;
        watcher.tell_if_waiting()?;
        watcher.tells_of_departures = true;
        watcher.deadline = timeout.map(|timeout| Instant::now() + timeout);
        Ok(watcher)
    }

    pub(crate) fn name(&self) -> &str {
        &self.channel
    }

    /// The channel's type, once one of its ends has said it.
    pub(crate) fn schema(&self) -> Option<&Schema> {
        self.reader.schema()
    }

    pub(crate) fn has_writer(&mut self) -> bool {
        self.reader.status() == Status::Connected
    }

    pub(crate) fn tell_if_waiting(&mut self) -> Result {
        if !self.has_writer() {
            terminal::note(format_args!(
                "waiting for a writer of '{}' in {}{}",
                self.channel,
                Rendezvous::default().directory()?.display(),
                names::channel_suggestion(&self.channel)
            ));
        }
        Ok(())
    }

    /// For a channel that should have been watched from its first message on.
    pub(crate) fn count_the_past_as_missed(&mut self) {
        self.too_early += self.reader.sent_before();
    }

    /// Has the channel keep seconds of small messages for this watcher, or some frames.
    pub(crate) fn keep_long_history(&mut self) {
        self.history_for = Some(0);
        self.fit_history(self.schema().map_or(0, Schema::head_size));
    }

    fn fit_history(&mut self, size: usize) {
        const BUDGET: u64 = 64 << 20;
        // It is fitted again only when the largest message has grown by a quarter.
        if self
            .history_for
            .is_none_or(|fitted| size <= fitted + fitted / 4)
        {
            return;
        }
        self.history_for = Some(size);
        // Most of the free memory is left to the robot.
        let system = (Rendezvous::default().directory().ok())
            .and_then(|directory| rustix::fs::statvfs(directory).ok());
        let free = system.map_or(0, |system| system.f_bavail * system.f_frsize);
        let is_variable = self.schema().is_some_and(|it| it.element().is_some());
        // One less than a power of two, so that no slot lies unused.
        let most = if is_variable { 1023 } else { 8191 };
        let messages = (BUDGET.min(free / 16) / (size as u64 + 64)).clamp(4, most);
        // Without the memory, the history stays as it is, and what that costs is counted.
        let _ = self.reader.keep_history(messages as usize);
    }

    pub(crate) fn is_overdue(&self) -> bool {
        self.deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// How many messages have been sent that were not polled yet.
    pub(crate) fn unread(&mut self) -> usize {
        self.reader.finish();
        self.reader.unread()
    }

    /// The next message, if there is one now.
    pub(crate) fn poll(&mut self) -> Result<Option<Message<'_>>> {
        self.reader.finish();
        let len = self.advance()?;
        self.fit_history(len.or(self.schema().map(Schema::head_size)).unwrap_or(0));
        let Some(len) = len else {
            return Ok(None);
        };
        let (Some(sample), Some(kind), Some(schema)) =
            (self.reader.read(), self.reader.kind(), self.reader.schema())
        else {
            return Err("the channel has messages but no type".into());
        };
        // SAFETY: the payload has this size, and stays as it is while the reader is borrowed. It is
        // shared memory or a copy of it, in which even padding has a value.
        let bytes = unsafe { std::slice::from_raw_parts(sample.data.as_ptr(), len) };
        Ok(Some(Message {
            name: &self.channel,
            bytes,
            kind,
            schema,
            generation: self.generation,
        }))
    }

    /// Takes the next message in hand, and gives its size.
    fn advance(&mut self) -> Result<Option<usize>> {
        loop {
            match self.reader.read_if_ready() {
                Ok(sample) => {
                    return Ok(sample.map(|sample| {
                        let size = |it: &Schema| {
                            it.head_size() + sample.elements * it.element_size().unwrap_or(0)
                        };
                        self.schema().map_or(0, size)
                    }));
                }
                Err(Error::PeerGone { .. }) if self.tells_of_departures => {
                    terminal::note("the writer has gone; waiting for another")
                }
                Err(Error::PeerGone { .. }) => {}
                Err(Error::Removed { .. }) => self.reopen()?,
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn reopen(&mut self) -> Result {
        self.reader = Rendezvous::default().open_reader(&self.channel, Role::Observer, None)?;
        (self.generation, self.told) = (self.generation + 1, Losses::default());
        self.count_the_past_as_missed();
        if self.history_for.is_some() {
            self.keep_long_history();
        }
        Ok(())
    }

    /// What has been lost since the last call.
    pub(crate) fn take_losses(&mut self) -> Losses {
        let all = Losses {
            missed: self.reader.missed(),
            invalid: self.reader.invalid(),
        };
        let told = std::mem::replace(&mut self.told, all);
        Losses {
            missed: all.missed - told.missed + std::mem::take(&mut self.too_early),
            invalid: all.invalid - told.invalid,
        }
    }

    pub(crate) fn pause(&self) {
        std::thread::sleep(PAUSE);
    }

    /// How a watch that ran out of time has gone, having printed `done` of `wanted` things.
    pub(crate) fn verdict(&self, any_message: bool, done: u64, wanted: Option<u64>) -> Result {
        match wanted {
            _ if !any_message => Err(format!("no message came on '{}'", self.channel).into()),
            Some(wanted) if done < wanted => {
                Err(format!("timed out after {done} of {wanted}").into())
            }
            _ => Ok(()),
        }
    }
}
