//! The answering end of a service.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::*;
use std::sync::{Arc, Mutex};

use prost::Message;
use roplat_schema::{MessageType, ParseError, Scrubber};

use super::Refusal;
use super::lane::Lane;
use crate::error::Result;
use crate::link::context::Close;
use crate::link::owner::Listing;
use crate::link::{DiagnosticKind, Guard, Owner, Role, Task};
use crate::transport::network::{Declaration, Request};
use crate::transport::wire::{Envelope, Stamp, Terms, TypeRecord};
use crate::transport::{Change, Deadline, Door, Inbox, Outlet, check_size, lock};

/// Beyond this many waiting calls from other hosts, more are refused.
const BACKLOG: usize = 1024;

/// Answers calls one by one, on a thread of its own, until it is dropped.
///
/// No call starts after that. Dropping also waits for a running call, unless a callback does it.
#[must_use = "the service ends when this is dropped"]
pub struct Service(Task);

/// Why a type-erased handler gives no reply.
#[derive(Debug)]
pub enum Failure {
    /// The request is no value of its type.
    Parse(ParseError),
    /// The handler has failed. The caller gets the text.
    Handler(String),
}

/// The server's side of a lane.
struct Caller {
    replies: Outlet,
    mismatch: Option<String>,
}

struct Desk {
    /// The calls from other hosts.
    waiting: Mutex<VecDeque<Request>>,
    is_closed: AtomicBool,
    door: Arc<Door<Caller>>,
}

impl Close for Desk {
    fn close(&self) {
        self.is_closed.store(true, Release);
        self.door.knock();
    }
}

struct Server {
    _declaration: Declaration,
    inbox: Inbox<Caller>,
    desk: Arc<Desk>,
    clerk: Clerk,
    /// The attachment of the last call from another host, and how its types differ.
    caller: (Vec<u8>, Option<String>),
    /// For the replies to other hosts.
    scrubber: Option<Scrubber>,
    listing: Listing,
}

type Handler = dyn FnMut(&[u8], &mut Vec<u8>) -> Result<(), Failure> + Send;

/// Runs the handler.
struct Clerk {
    handler: Box<Handler>,
    guard: Guard,
    reply: Vec<u8>,
    name: String,
    key: String,
    types: Vec<TypeRecord>,
}

impl Service {
    pub(crate) fn open(
        owner: &Arc<Owner>,
        name: &str,
        types: [&MessageType; 2],
        handler: Box<Handler>,
    ) -> Result<Self> {
        let context = &owner.context;
        let server = owner.describe(
            Role::Server,
            context.scope.key(name)?,
            &types,
            Terms::default(),
        )?;
        let (name, inbox) = (context.scope.name(&server.key), Inbox::new()?);
        let desk = Arc::new(Desk {
            waiting: Mutex::default(),
            is_closed: false.into(),
            door: Arc::clone(inbox.door()),
        });
        context.close_with(&desk)?;
        let scrubber = types[1].scrubber();
        let types: Vec<_> = server.types.iter().map(TypeRecord::brief).collect();

        let (channels, door, reporter) = (
            context.channels.clone(),
            Arc::clone(inbox.door()),
            Arc::clone(&owner.reporter),
        );
        let (id, own_types, subject) = (server.id, types.clone(), name.clone());
        let listing = owner.list(&server, move |change| match change {
            Change::Came { endpoint: lane, .. } if lane.server == id => {
                match Lane::accept(&channels, lane.id) {
                    Ok((requests, replies)) => door.admit(
                        requests,
                        Caller {
                            replies,
                            mismatch: mismatch(&own_types, &lane.types),
                        },
                        |_, _| {},
                    ),
                    Err(error) => reporter.report(DiagnosticKind::MessagesLost, &subject, || {
                        format!("cannot take the calls of node {}: {error}", lane.node)
                    }),
                }
            }
            _ => {}
        })?;
        let asked = Arc::clone(&desk);
        let _declaration = context
            .network
            .serve(server.key.clone(), move |request| asked.queue(request));
        let clerk = Clerk {
            handler,
            guard: Guard::new(owner, &name),
            reply: Vec::new(),
            name,
            key: server.key,
            types,
        };
        let server = Server {
            _declaration,
            inbox,
            desk: Arc::clone(&desk),
            clerk,
            caller: Default::default(),
            scrubber,
            listing,
        };
        Task::spawn("roplat-service", desk, || server.run()).map(Self)
    }

    /// Lets no further call start, and does not wait for a running one as dropping does.
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

impl Desk {
    fn queue(&self, request: Request) {
        let mut waiting = lock(&self.waiting);
        if waiting.len() < BACKLOG {
            waiting.push_back(request);
            drop(waiting);
            self.door.knock();
        } else {
            drop(waiting);
            request.refuse(
                Refusal::Failed(format!("the server has {BACKLOG} calls waiting")).to_text(),
            );
        }
    }

    fn next(&self) -> Option<Request> {
        lock(&self.waiting)
            .pop_front()
            .filter(|_| !self.is_closed.load(Acquire))
    }
}

impl Server {
    fn run(mut self) {
        let mut was_remote = false;
        while !self.desk.is_closed.load(Acquire) {
            let (near, far) = (self.serve_local(), self.serve_remote());
            if near || far {
                was_remote = far;
            } else if let Err(error) = self.inbox.wait(Deadline::NEVER, was_remote) {
                self.listing.owner.ride_out(&self.clerk.name, &error);
            }
        }
    }

    fn serve_local(&mut self) -> bool {
        let Some(source) = self.inbox.next() else {
            return false;
        };
        // A caller that has given up has closed its lane, and does not want the call to run any more.
        if source.inlet.0.writer_alive()
            && let Some(request) = source.inlet.peek()
        {
            let Caller { replies, mismatch } = &mut source.state;
            let sent =
                match self
                    .clerk
                    .answer(&self.listing.owner, request.payload, mismatch.as_deref())
                {
                    Ok(reply) => replies
                        .send(reply, 0)
                        .map_err(|error| Refusal::Failed(error.to_string())),
                    Err(refusal) => Err(refusal),
                };
            if let Err(refusal) = sent {
                let _ = replies.send(refusal.to_text().as_bytes(), Refusal::MARK);
            }
            source.inlet.0.finish();
        } else {
            source.inlet.0.skip_to_newest(0);
        }
        true
    }

    fn serve_remote(&mut self) -> bool {
        let Some(request) = self.desk.next() else {
            return false;
        };
        let (attachment, (known, mismatch_of_known)) = (request.attachment(), &mut self.caller);
        if *attachment != **known {
            *known = attachment.to_vec();
            *mismatch_of_known = Stamp::detach(known)
                .and_then(|(_, envelope)| Envelope::decode(envelope).ok())
                .and_then(|envelope| mismatch(&self.clerk.types, &envelope.types));
        }
        let mismatch = &*mismatch_of_known;
        match self
            .clerk
            .answer(&self.listing.owner, &request.payload(), mismatch.as_deref())
            .map(<[u8]>::to_vec)
        {
            Ok(mut reply) => {
                if let Some(scrubber) = &self.scrubber {
                    scrubber.scrub(&mut reply);
                }
                request.reply(&self.clerk.key, reply, None);
            }
            Err(refusal) => request.refuse(refusal.to_text()),
        }
        true
    }
}

impl Clerk {
    fn answer(
        &mut self,
        owner: &Owner,
        request: &[u8],
        mismatch: Option<&str>,
    ) -> Result<&[u8], Refusal> {
        use DiagnosticKind::*;
        let size = request.len();
        if let Some(mismatch) = mismatch {
            owner.reporter.report(TypeMismatch, &self.name, || {
                format!("refused a request of {size} bytes: {mismatch}")
            });
            return Err(Refusal::Mismatch(mismatch.into()));
        }
        self.reply.clear();
        let (kind, cause) = match self
            .guard
            .try_run(|| (self.handler)(request, &mut self.reply))
        {
            Ok(Ok(())) => match check_size(self.reply.len()) {
                Ok(()) => return Ok(&self.reply),
                Err(error) => (CallbackFailure, error.to_string()),
            },
            Ok(Err(Failure::Parse(cause))) => (
                ParseFailure,
                format!(
                    "the request's {size} bytes are no {}: {cause}",
                    self.types[0].name
                ),
            ),
            Ok(Err(Failure::Handler(cause))) => (CallbackFailure, cause),
            Err(panic) => (CallbackFailure, format!("the handler {panic}")),
        };
        owner.reporter.report(kind, &self.name, || cause.clone());
        Err(Refusal::Failed(cause))
    }
}

fn mismatch(ours: &[TypeRecord], theirs: &[TypeRecord]) -> Option<String> {
    let mut pairs = ["request", "reply"]
        .into_iter()
        .zip(ours.iter().zip(theirs));
    pairs.find_map(|(part, (ours, theirs))| {
        Some(format!(
            "as the {part}, the server {}",
            ours.mismatch(theirs)?
        ))
    })
}
