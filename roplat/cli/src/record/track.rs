//! One name that is being recorded.

use super::scribe::Scribe;
use crate::recording::{Content, Stream};
use crate::watcher::Watcher;
use crate::{Result, terminal};

pub(super) struct Track {
    watcher: Watcher,
    /// The watcher's generation, and the scribe's number for that generation's stream.
    stream: Option<(u64, usize)>,
    has_failed: bool,
    pub(super) recorded: u64,
    /// Overtaken, invalid, sent before the channel was found, or too many for the disk.
    pub(super) missed: u64,
}

impl Track {
    pub(super) fn new(mut watcher: Watcher) -> Self {
        watcher.keep_long_history();
        Self {
            watcher,
            stream: None,
            has_failed: false,
            recorded: 0,
            missed: 0,
        }
    }

    pub(super) fn name(&self) -> &str {
        self.watcher.name()
    }

    pub(super) fn has_failed(&self) -> bool {
        self.has_failed
    }

    pub(super) fn unread(&mut self) -> usize {
        self.watcher.unread()
    }

    /// Hands at most so many messages to the scribe, and says how many there were.
    ///
    /// A channel that fails is reported once and tried again, and the others go on.
    pub(super) fn copy(&mut self, most: usize, scribe: &mut Scribe) -> usize {
        let mut copy_one = |_: &usize| {
            self.copy_one(scribe).unwrap_or_else(|error| {
                if !std::mem::replace(&mut self.has_failed, true) {
                    terminal::note(format_args!("cannot record '{}': {error}", self.name()));
                }
                false
            })
        };
        (0..most).take_while(&mut copy_one).count()
    }

    fn copy_one(&mut self, scribe: &mut Scribe) -> Result<bool> {
        let Some(message) = self.watcher.poll()? else {
            self.missed += self.watcher.take_losses().total();
            return Ok(false);
        };
        let stream = match self.stream {
            Some((generation, stream)) if generation == message.generation => stream,
            _ => {
                let stream = scribe.add(Stream {
                    name: message.name.into(),
                    content: Content::Transparent(message.kind, message.schema.clone()),
                });
                self.stream.insert((message.generation, stream)).1
            }
        };
        let copy = scribe
            .has_room(message.bytes)
            .then(|| message.bytes.to_vec());
        self.missed += self.watcher.take_losses().total();
        match copy {
            Some(copy) => {
                self.recorded += 1;
                scribe.write(stream, self.recorded + self.missed, copy);
            }
            None => self.missed += 1,
        }
        Ok(true)
    }
}
