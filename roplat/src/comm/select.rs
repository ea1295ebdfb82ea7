//! One wait over many ends.

use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::End;
use super::future::Interest;
use super::raw::{Inside, arm};
use crate::error::{Context, Error, Result};
use crate::sys::clock;

/// Waits until one of `ends` has a message, a new value or room, or its peer has gone, and gives the
/// lowest such index. A departure, or the removal of the channel's file, is reported once; the end's
/// `status` tells it from the rest.
///
/// A timeout of `None` is for ever.
pub fn wait_any(ends: &mut [&mut dyn End], timeout: impl Into<Option<Duration>>) -> Result<usize> {
    if let Some(index) = first_ready(ends)? {
        return Ok(index);
    }
    let patience = timeout.into().map_or(u64::MAX, clock::nanos);
    if patience == 0 {
        return Err(Error::Timeout);
    }
    // The first end keeps what these waits have learned.
    let mut vigil = ends[0].waitable(Inside).parts().1.vigil;
    let outcome = vigil.wait(patience, |until| match until {
        None => first_ready(ends).transpose(),
        Some(until) => sleep(ends, until).transpose(),
    });
    ends[0].waitable(Inside).parts().1.vigil = vigil;
    outcome.unwrap_or(Err(Error::Timeout))
}

fn sleep(ends: &mut [&mut dyn End], until: u64) -> Result<Option<usize>> {
    let (mut fired, mut is_first) = (vec![false; ends.len()], true);
    let mut grace_ends = None;
    while clock::now() < until {
        let (mut fds, mut asked) = (Vec::with_capacity(ends.len()), None);
        for (index, (end, &fired)) in ends.iter_mut().zip(&fired).enumerate() {
            // Asking again while a request stands does not make it less certain.
            let grace = if is_first || fired {
                &mut grace_ends
            } else {
                &mut asked
            };
            match arm(end.waitable(Inside), fired, grace)? {
                Some(fd) => fds.push(PollFd::from_borrowed_fd(fd, PollFlags::IN)),
                None => return Ok(Some(index)),
            }
        }
        let left = grace_ends
            .unwrap_or(until)
            .min(until)
            .saturating_sub(clock::now());
        match poll(
            &mut fds,
            Timespec::try_from(Duration::from_nanos(left)).ok().as_ref(),
        ) {
            Err(Errno::INTR) => {}
            other => _ = other.context(|| "wait for channels".into())?,
        }
        grace_ends.take_if(|ends| clock::now() >= *ends);
        (fired, is_first) = (
            fds.iter().map(|fd| !fd.revents().is_empty()).collect(),
            false,
        );
    }
    first_ready(ends)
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
