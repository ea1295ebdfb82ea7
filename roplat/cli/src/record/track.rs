//! One name that is being recorded.

use std::collections::HashMap;

use super::scribe::Scribe;
use crate::recording::Stream;
use crate::watcher::Source;
use crate::{Result, terminal};

pub(super) struct Track {
    name: String,
    source: Box<dyn Source>,
    /// For each generation of the source, the scribe's number for its stream.
    streams: HashMap<u64, usize>,
    has_failed: bool,
    pub(super) recorded: u64,
    /// Overtaken, invalid, sent before the name was found, or too many for the disk.
    pub(super) missed: u64,
}

impl Track {
    pub(super) fn new(name: &str, mut source: Box<dyn Source>) -> Self {
        source.keep_long_history();
        Self {
            name: name.into(),
            source,
            streams: HashMap::new(),
            has_failed: false,
            recorded: 0,
            missed: 0,
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn has_failed(&self) -> bool {
        self.has_failed
    }

    pub(super) fn unread(&mut self) -> usize {
        self.source.unread()
    }

    /// Hands at most so many messages to the scribe, and says how many there were.
    ///
    /// A source that fails is reported once and tried again, and the others go on.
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
        let Some(message) = self.source.poll()? else {
            self.missed += self.source.take_losses().total();
            return Ok(false);
        };
        let stream = *self.streams.entry(message.generation).or_insert_with(|| {
            scribe.add(Stream {
                name: message.name.into(),
                content: message.content.clone(),
            })
        });
        let copy = scribe
            .has_room(message.bytes)
            .then(|| message.bytes.to_vec());
        self.missed += self.source.take_losses().total();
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
