//! Follows a channel for the tools, through restarts of its writer and changes of its type.

use roplat::Error;
use roplat::comm::raw::{Reader, Role};
use roplat::comm::{End, Status};
use roplat::ipc::Rendezvous;
use roplat::schema::Schema;

use crate::format::Format;
use crate::recording::Content;
use crate::watcher::{Losses, Message, Source};
use crate::{Result, names, terminal};

/// An observer that is only ever polled.
pub(crate) struct Observer {
    channel: String,
    reader: Reader,
    tells_of_departures: bool,
    /// Counts the readers, since each may find another type.
    generation: u64,
    /// What this generation's messages are, once one has come.
    carried: Option<(Content, Format)>,
    /// How much of the observer's counts `take_losses` has given out.
    told: Losses,
    /// Messages that were sent before the observer came, and that `take_losses` has yet to give out.
    too_early: u64,
    /// With a long history, the size of message that it was made for.
    history_for: Option<usize>,
}

impl Observer {
    pub(crate) fn open(channel: &str, tells_of_departures: bool) -> Result<Self> {
        let reader = Rendezvous::default().open_reader(channel, Role::Observer, None);
        Ok(Self {
            channel: channel.into(),
            reader: reader.map_err(|error| names::with_suggestion(channel, &error))?,
            tells_of_departures,
            generation: 0,
            carried: None,
            told: Losses::default(),
            too_early: 0,
            history_for: None,
        })
    }

    fn schema(&self) -> Option<&Schema> {
        self.reader.schema()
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
        self.carried = None;
        self.count_the_past_as_missed();
        if self.history_for.is_some() {
            self.keep_long_history();
        }
        Ok(())
    }
}

impl Source for Observer {
    fn poll(&mut self) -> Result<Option<Message<'_>>> {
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
        let (content, format) = (self.carried).get_or_insert_with(|| {
            (
                Content::Transparent(kind, schema.clone()),
                Format::of_layout(schema),
            )
        });
        Ok(Some(Message {
            name: &self.channel,
            bytes,
            content,
            format,
            generation: self.generation,
        }))
    }

    fn take_losses(&mut self) -> Losses {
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

    fn unread(&mut self) -> usize {
        self.reader.finish();
        self.reader.unread()
    }

    fn format(&self) -> Option<Format> {
        self.schema().map(Format::of_layout)
    }

    fn has_writer(&mut self) -> bool {
        self.reader.status() == Status::Connected
    }

    fn awaited(&self) -> String {
        let directory = Rendezvous::default().directory().unwrap_or_default();
        format!("a writer of '{}' in {}", self.channel, directory.display())
    }

    fn suggestion(&self) -> String {
        names::local_suggestion(&self.channel)
    }

    fn count_the_past_as_missed(&mut self) {
        self.too_early += self.reader.sent_before();
    }

    fn keep_long_history(&mut self) {
        self.history_for = Some(0);
        self.fit_history(self.schema().map_or(0, Schema::head_size));
    }
}
