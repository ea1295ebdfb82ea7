//! Follows a channel for `echo` and `hz`, through restarts of its writer and changes of its type.

use std::time::{Duration, Instant};

use roplat::Error;
use roplat::comm::End;
use roplat::comm::Status;
use roplat::comm::raw::{Reader, Role};
use roplat::ipc::Rendezvous;
use roplat::schema::Schema;

use crate::{Result, terminal};

/// The pause between looks. A sleeper on the channel would cost its writer a system call.
const PAUSE: Duration = Duration::from_millis(1);

/// What to watch, and for how long.
#[derive(clap::Args)]
pub(crate) struct Target {
    /// The channel's name or URI; it need not exist yet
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
    /// Counts the observers, since each may find another type.
    generation: u64,
    /// How much of the observer's counts `take_losses` has given out.
    told: Losses,
}

/// Messages that were sent, but not seen.
#[derive(Clone, Copy, Default)]
pub(crate) struct Losses {
    /// Overwritten before this process came to them.
    pub(crate) missed: u64,
    /// Not valid values of their type.
    pub(crate) invalid: u64,
}

/// A message, until the next poll.
pub(crate) struct Message<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) schema: &'a Schema,
    /// Changes whenever the schema may have.
    pub(crate) generation: u64,
}

impl Watcher {
    pub(crate) fn open(Target { channel, timeout }: Target) -> Result<Self> {
        let rendezvous = Rendezvous::default();
        let mut reader = rendezvous.open_reader(&channel, Role::Observer, None)?;
        if reader.status() != Status::Connected {
            terminal::note(format_args!(
                "waiting for a writer of '{channel}' in {}",
                rendezvous.directory()?.display()
            ));
        }
        let deadline = timeout.map(|timeout| Instant::now() + timeout);
        Ok(Self {
            channel,
            reader,
            deadline,
            generation: 0,
            told: Losses::default(),
        })
    }

    pub(crate) fn is_overdue(&self) -> bool {
        self.deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// The next message, if there is one now.
    pub(crate) fn poll(&mut self) -> Result<Option<Message<'_>>> {
        self.reader.finish();
        let sample = match self.reader.read_if_ready() {
            Ok(Some(sample)) => sample,
            Ok(None) => return Ok(None),
            Err(Error::PeerGone { .. }) => {
                terminal::note("the writer has gone; waiting for another");
                return Ok(None);
            }
            Err(Error::Removed { .. }) => {
                self.reader =
                    Rendezvous::default().open_reader(&self.channel, Role::Observer, None)?;
                (self.generation, self.told) = (self.generation + 1, Losses::default());
                return Ok(None);
            }
            Err(error) => return Err(error.into()),
        };
        let schema = self
            .reader
            .schema()
            .ok_or("the channel has messages but no type")?;
        let len = schema.head_size() + sample.elements * schema.element_size().unwrap_or(0);
        // SAFETY: the payload has this size, and stays as it is while the reader is borrowed. It is
        // shared memory or a copy of it, in which even padding has a value.
        let bytes = unsafe { std::slice::from_raw_parts(sample.data.as_ptr(), len) };
        Ok(Some(Message {
            bytes,
            schema,
            generation: self.generation,
        }))
    }

    /// What has been lost since the last call.
    pub(crate) fn take_losses(&mut self) -> Losses {
        let all = Losses {
            missed: self.reader.missed(),
            invalid: self.reader.invalid(),
        };
        let told = std::mem::replace(&mut self.told, all);
        Losses {
            missed: all.missed - told.missed,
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
