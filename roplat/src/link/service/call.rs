//! One call, from the search for a server to the reply.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker, ready};
use std::thread;
use std::time::Duration;

use super::client::{Route, thread_waker};
use super::lane::Lane;
use super::{Client, Refusal};
use crate::comm::End;
use crate::comm::future::Interest;
use crate::error::{Error, Result};
use crate::link::alarm::Alarm;
use crate::link::{DiagnosticKind, Priority};
use crate::transport::network::Answer;
use crate::transport::{Deadline, check_size, lock};

/// A call that has not ended: [`wait`](Self::wait) for it, or await it on any executor.
///
/// Dropping it gives up. A server of this host then skips the request, unless it has begun.
#[must_use = "a call is sent when it is waited for"]
pub struct Call {
    client: Client,
    deadline: Deadline,
    stage: Stage,
    /// Under which it waits for a server or a lane.
    ticket: Option<u64>,
    interest: Interest,
    alarm: Alarm,
}

enum Stage {
    Unsent(Vec<u8>),
    Local(Box<Lane>),
    Remote(Arc<Mutex<Slot>>),
    Ended,
}

/// Where the answer of another host is left.
#[derive(Default)]
struct Slot {
    outcome: Option<Result<Vec<u8>>>,
    waker: Option<Waker>,
}

impl Call {
    pub(super) fn new(client: Client, request: Vec<u8>, deadline: Deadline) -> Self {
        Self {
            client,
            deadline,
            stage: Stage::Unsent(request),
            ticket: None,
            interest: Interest::default(),
            alarm: Alarm::default(),
        }
    }

    /// Waits for the outcome, or gives `None` after `slice`, so that the caller can heed a signal.
    pub fn wait(&mut self, slice: impl Into<Option<Duration>>) -> Option<Result<Vec<u8>>> {
        let (pause, waker) = (Deadline::after(slice), thread_waker());
        loop {
            if let Poll::Ready(outcome) = self.advance(&waker) {
                return Some(outcome);
            } else if pause.has_passed() {
                return None;
            }
            let left = pause.min(self.deadline).left();
            match &mut self.stage {
                Stage::Local(lane) => {
                    if let Err(error @ (Error::PeerGone { .. } | Error::Interrupted)) =
                        lane.replies.0.wait(Some(left))
                    {
                        return Some(self.end(Err(error), false));
                    }
                }
                _ => thread::park_timeout(left),
            }
        }
    }

    /// Does what can be done now. Only the wait for a lane's reply is left to the caller to arrange.
    fn advance(&mut self, waker: &Waker) -> Poll<Result<Vec<u8>>> {
        self.client.0.listing.owner.context.check_open()?;
        match self.look(waker) {
            Poll::Ready(Ok(outcome)) => Poll::Ready(self.end(outcome, true)),
            Poll::Ready(Err(error)) => Poll::Ready(self.end(Err(error), false)),
            Poll::Pending if self.deadline.has_passed() => {
                Poll::Ready(self.end(Err(Error::Timeout), false))
            }
            Poll::Pending => Poll::Pending,
        }
    }

    /// The inner result is what the server has answered.
    fn look(&mut self, waker: &Waker) -> Poll<Result<Result<Vec<u8>>>> {
        if let Stage::Unsent(request) = &mut self.stage {
            check_size(request.len())?;
            let route = ready!(self.client.route(&mut self.ticket, waker))?;
            let request = std::mem::take(request);
            match route {
                Route::Local(mut lane) => {
                    let sent = lane.requests.send(&request, 0);
                    self.stage = Stage::Local(lane);
                    sent?;
                }
                Route::Remote => self.stage = Stage::Remote(self.ask(request)),
            }
        }
        match &mut self.stage {
            Stage::Local(lane) => {
                let Some(reply) = lane
                    .replies
                    .0
                    .is_ready()?
                    .then(|| lane.replies.peek())
                    .flatten()
                else {
                    return Poll::Pending;
                };
                let outcome = match reply.word {
                    Refusal::MARK => Err(Refusal::into_error(
                        &String::from_utf8_lossy(reply.payload),
                        self.client.name(),
                    )),
                    _ => Ok(reply.payload.to_vec()),
                };
                lane.replies.0.finish();
                Poll::Ready(Ok(outcome))
            }
            Stage::Remote(slot) => {
                let mut slot = lock(slot);
                let outcome = slot.outcome.take();
                // The end of the question comes after its reply, and must wake nobody.
                slot.waker = outcome.is_none().then(|| waker.clone());
                outcome.map_or(Poll::Pending, |outcome| Poll::Ready(Ok(outcome)))
            }
            Stage::Unsent(_) | Stage::Ended => {
                Poll::Ready(Err(Error::invalid("the call has ended already")))
            }
        }
    }

    fn ask(&self, mut request: Vec<u8>) -> Arc<Mutex<Slot>> {
        let (client, slot) = (&self.client.0, Arc::new(Mutex::new(Slot::default())));
        let (service, filled) = (client.name.clone(), Arc::clone(&slot));
        let hear = move |answer: Answer<'_>| {
            let mut slot = lock(&filled);
            slot.outcome.get_or_insert_with(|| match answer {
                Answer::Reply(reply) => Ok(reply.payload.into_owned()),
                Answer::Refusal(text) => Err(Refusal::into_error(&text, &service)),
                Answer::TimedOut => Err(Error::Timeout),
                Answer::End => Err(Error::ServerGone {
                    service: service.clone(),
                }),
            });
            let waker = slot.waker.take();
            drop(slot);
            waker.into_iter().for_each(Waker::wake);
        };
        if let Some(scrubber) = &client.scrubber {
            scrubber.scrub(&mut request);
        }
        let (key, question) = (
            client.announcement.key.clone(),
            (request, Some(client.attachment.clone())),
        );
        client.listing.owner.context.network.ask(
            key,
            question,
            Priority::Normal,
            self.deadline,
            hear,
        );
        slot
    }

    /// Gives the outcome as the caller knows it, and reports a timeout.
    fn end(&mut self, outcome: Result<Vec<u8>>, was_answered: bool) -> Result<Vec<u8>> {
        let was_sent = !matches!(self.stage, Stage::Unsent(_));
        self.leave(was_answered);
        let (client, owner) = (&self.client.0, &self.client.0.listing.owner);
        let error = match outcome {
            Err(Error::PeerGone { .. } | Error::Interrupted | Error::ServerGone { .. }) => {
                owner.context.check_open()?;
                return Err(Error::ServerGone {
                    service: client.name.clone(),
                });
            }
            Err(Error::Timeout) if !was_sent && !client.routes.has_server() => Error::NoServer {
                service: client.name.clone(),
            },
            Err(Error::Timeout) => Error::Timeout,
            other => return other,
        };
        owner
            .reporter
            .report(DiagnosticKind::ServiceTimeout, &client.name, || {
                format!("a call got no reply: {error}")
            });
        Err(error)
    }

    fn leave(&mut self, is_lane_reusable: bool) {
        let routes = &self.client.0.routes;
        // Before the lane, whose descriptor it names, serves another call.
        self.interest = Interest::default();
        self.ticket
            .take()
            .inspect(|&ticket| routes.stop_waiting(ticket));
        if let Stage::Local(lane) = std::mem::replace(&mut self.stage, Stage::Ended) {
            routes.release(lane, is_lane_reusable);
        }
    }
}

impl Future for Call {
    type Output = Result<Vec<u8>>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.get_mut();
        loop {
            if let Poll::Ready(outcome) = this.advance(context.waker()) {
                return Poll::Ready(outcome);
            }
            if let Stage::Local(lane) = &mut this.stage {
                match lane.replies.0.arm() {
                    Ok(Some(descriptor)) => this.interest.register(descriptor, context)?,
                    Ok(None) => continue,
                    Err(error) => return Poll::Ready(this.end(Err(error), false)),
                }
            }
            this.alarm.set(this.deadline, context)?;
            return Poll::Pending;
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        if !self.client.0.listing.owner.context.is_inherited() {
            self.leave(false);
        }
    }
}
