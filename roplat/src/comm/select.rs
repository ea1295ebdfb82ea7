//! One wait over many ends.

use std::future::poll_fn;
use std::task::Poll;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::End;
use super::future::Interest;
use super::raw::Inside;
use crate::error::{Context, Error, Result};

/// Waits until one of `ends` has a message, a new value or room, or its peer has gone, and gives the
/// lowest such index. A departure, or the removal of the channel's file, is reported once; the end's
/// `status` tells it from the rest.
///
/// A timeout of `None` is for ever.
pub fn wait_any(ends: &mut [&mut dyn End], timeout: impl Into<Option<Duration>>) -> Result<usize> {
    let deadline = timeout
        .into()
        .and_then(|timeout| Instant::now().checked_add(timeout));
    loop {
        if let Some(index) = first_ready(ends)? {
            return Ok(index);
        }
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        if left == Some(Duration::ZERO) {
            return Err(Error::Timeout);
        }
        let mut fds = Vec::with_capacity(ends.len());
        for (index, end) in ends.iter_mut().enumerate() {
            match end.arm()? {
                Some(fd) => fds.push(PollFd::from_borrowed_fd(fd, PollFlags::IN)),
                None => return Ok(index),
            }
        }
        match poll(
            &mut fds,
            left.and_then(|left| Timespec::try_from(left).ok()).as_ref(),
        ) {
            Err(Errno::INTR) => {}
            other => _ = other.context(|| "wait for channels".into())?,
        }
    }
}

/// [`wait_any`] for any executor.
pub async fn wait_any_async(ends: &mut [&mut (dyn End + Send)]) -> Result<usize> {
    let mut interests: Vec<Interest> = ends.iter().map(|_| Interest::default()).collect();
    poll_fn(|context| {
        if let Some(index) = first_ready(ends)? {
            return Poll::Ready(Ok(index));
        }
        for (index, (end, interest)) in ends.iter_mut().zip(&mut interests).enumerate() {
            match end.arm()? {
                Some(fd) => interest.register(fd, context)?,
                None => return Poll::Ready(Ok(index)),
            }
        }
        Poll::Pending
    })
    .await
}

fn first_ready<E: End + ?Sized>(ends: &mut [&mut E]) -> Result<Option<usize>> {
    if ends.is_empty() {
        return Err(Error::invalid("there is no end to wait for"));
    }
    for (index, end) in ends.iter_mut().enumerate() {
        let end = end.waitable(Inside);
        end.place().check_process()?;
        if end.has_event() {
            return Ok(Some(index));
        }
    }
    Ok(None)
}
