//! Waiting on any executor.

use std::future::poll_fn;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::task::{Context, Poll};

use super::End;
use super::raw::Reader;
use crate::error::{Context as _, Result};
use crate::sys::reactor;

/// A task's interest in one descriptor, which ends when this is dropped.
#[derive(Default)]
pub(crate) struct Interest(Option<RawFd>);

impl Interest {
    pub fn register(&mut self, fd: BorrowedFd<'_>, context: &Context<'_>) -> Result<()> {
        self.0 = Some(fd.as_raw_fd());
        reactor::wake_when_readable(fd, context.waker()).context(|| "wait for a channel".into())
    }
}

impl Drop for Interest {
    fn drop(&mut self) {
        self.0.and_then(reactor::take_waker);
    }
}

/// Calls `attempt` whenever the end has news, until it gives something. Nothing happens between
/// polls, so dropping the future loses nothing.
pub(super) async fn until<E: End, T>(
    end: &mut E,
    mut attempt: impl FnMut(&mut E) -> Result<Option<T>>,
) -> Result<T> {
    let mut interest = Interest::default();
    poll_fn(|context| {
        loop {
            if let Some(done) = attempt(end)? {
                return Poll::Ready(Ok(done));
            }
            if let Some(fd) = end.arm()? {
                interest.register(fd, context)?;
                return Poll::Pending;
            }
        }
    })
    .await
}

/// Waits until the reader has something new, and takes nothing.
pub(super) async fn until_ready(reader: &mut Reader) -> Result<()> {
    until(reader, |reader| Ok(reader.is_ready()?.then_some(()))).await
}
