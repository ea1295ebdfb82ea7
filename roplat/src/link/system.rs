//! Link's endpoints as the sources, sinks and rhythms of a system.

use std::time::Duration;

use super::typed::with_info;
use super::{Codec, Publisher, SampleInfo, Subscriber};
use crate::error::{Error, Result};
use crate::system::{Sink, Source};

impl<T: Codec> Source for Subscriber<T> {
    type Item = T;

    fn backlog(&mut self) -> usize {
        self.raw.backlog()
    }

    fn take(&mut self) -> Option<T> {
        let (message, info) = self.raw.try_recv(with_info).ok()??;
        self.taken = Some(info);
        Some(message)
    }

    fn age(&mut self) -> Duration {
        self.taken.as_ref().map(SampleInfo::age).unwrap_or_default()
    }

    fn dropped(&mut self) -> u64 {
        self.statistics().lost
    }

    fn wait(&mut self, timeout: Option<Duration>) -> Result<bool> {
        match self.raw.wait(timeout) {
            Err(Error::Closed) => Ok(false),
            other => other.map(|()| true),
        }
    }

    fn interrupter(&mut self) -> Box<dyn FnOnce() + Send> {
        let closer = self.raw.closer();
        Box::new(move || closer.interrupt())
    }
}

impl<T: Codec> Sink for Publisher<T> {
    type Item = T;

    fn send(&mut self, message: T) -> Result<()> {
        self.try_publish(message).map(drop)
    }
}
