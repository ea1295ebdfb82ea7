//! The calling end of a service, and what it knows of the servers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use prost::Message;
use roplat_schema::{MessageType, Scrubber};

use super::Call;
use super::lane::Lane;
use crate::comm::{End, Interrupter};
use crate::error::{Error, Result};
use crate::link::context::Close;
use crate::link::owner::Listing;
use crate::link::{DiagnosticKind, Owner, Role};
use crate::transport::network::Declaration;
use crate::transport::wire::{Announcement, Terms, TypeRecord};
use crate::transport::{Change, Deadline, lock, unique_id};

/// The most calls that a client has running on its own host. Further ones wait their turn.
const LANES: usize = 64;
/// How many lanes are kept for later calls.
const IDLE_LANES: usize = 8;

/// Calls a service with bytes. Threads may share it, and clones are the same client.
#[derive(Clone)]
pub struct Client(pub(super) Arc<Inner>);

pub struct Inner {
    pub name: Arc<str>,
    pub announcement: Announcement,
    /// Goes with each request to another host.
    pub attachment: Vec<u8>,
    pub scrubber: Option<Scrubber>,
    pub routes: Arc<Routes>,
    _declaration: Declaration,
    pub listing: Listing,
}

#[derive(Default)]
pub struct Routes(Mutex<Table>);

#[derive(Default)]
struct Table {
    /// Those of this host. The one that was known first gets the calls.
    servers: Vec<u64>,
    has_remote: bool,
    idle: Lanes,
    /// Every open lane, with its server.
    lanes: HashMap<u64, (u64, Interrupter)>,
    /// How many are being opened.
    opening: usize,
    waiting: HashMap<u64, Waker>,
    is_closed: bool,
}

/// Boxed, since a lane is large and moves with every call.
type Lanes = Vec<Box<Lane>>;

pub enum Route {
    Local(Box<Lane>),
    Remote,
}

impl Routes {
    /// Changes the table, and lets all who wait look again.
    fn change(&self, change: impl FnOnce(&mut Table) -> Lanes) {
        let mut table = lock(&self.0);
        let (unused, waiting) = (change(&mut table), std::mem::take(&mut table.waiting));
        drop((table, unused));
        waiting.into_values().for_each(Waker::wake);
    }

    /// Takes back a lane, which must be closed unless its call ended with a reply.
    pub fn release(&self, lane: Box<Lane>, is_reusable: bool) {
        self.change(|table| {
            if is_reusable && table.idle.len() < IDLE_LANES && table.servers.contains(&lane.server)
            {
                table.idle.push(lane);
                return Vec::new();
            }
            table.lanes.remove(&lane.id);
            vec![lane]
        });
    }

    pub fn stop_waiting(&self, ticket: u64) {
        let waker = lock(&self.0).waiting.remove(&ticket);
        drop(waker);
    }

    pub fn has_server(&self) -> bool {
        let table = lock(&self.0);
        !table.servers.is_empty() || table.has_remote
    }
}

impl Table {
    /// Ends the calls of the servers that have gone, and gives their idle lanes.
    fn forget(&mut self, has_gone: impl Fn(u64) -> bool) -> Lanes {
        self.servers.retain(|&server| !has_gone(server));
        self.lanes
            .extract_if(|_, (server, _)| has_gone(*server))
            .for_each(|(_, (_, call))| call.interrupt());
        self.idle
            .extract_if(.., |lane| has_gone(lane.server))
            .collect()
    }
}

impl Close for Routes {
    fn close(&self) {
        self.change(|table| {
            table.is_closed = true;
            table.forget(|_| true)
        });
    }
}

impl Client {
    pub(crate) fn open(owner: &Arc<Owner>, name: &str, types: [&MessageType; 2]) -> Result<Self> {
        let context = &owner.context;
        let mut announcement = owner.describe(
            Role::Client,
            context.scope.key(name)?,
            &types,
            Terms::default(),
        )?;
        let routes = Arc::new(Routes::default());
        context.close_with(&routes)?;
        let (local, remote) = (Arc::clone(&routes), Arc::clone(&routes));
        let listing = owner.list(&announcement, move |change| {
            local.change(|table| match change {
                Change::Came { endpoint, .. } => {
                    table.servers.push(endpoint.id);
                    Vec::new()
                }
                Change::Went { id, .. } => table.forget(|server| server == id),
            });
        })?;
        let _declaration =
            context
                .network
                .watch_servers(announcement.key.clone(), move |has_remote| {
                    remote.change(|table| {
                        table.has_remote = has_remote;
                        Vec::new()
                    });
                });
        announcement.types = announcement.types.iter().map(TypeRecord::brief).collect();
        let (stamp, envelope) = owner.envelope(&announcement);
        let name = context.scope.name(&announcement.key).into();
        Ok(Self(Arc::new(Inner {
            name,
            announcement,
            attachment: [&stamp.encode()[..], &envelope.encode_to_vec()].concat(),
            scrubber: types[0].scrubber(),
            routes,
            _declaration,
            listing,
        })))
    }

    /// The service.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Prepares a call, which is sent when it is first waited for or polled. `None` is for ever.
    pub fn start(&self, request: Vec<u8>, timeout: impl Into<Option<Duration>>) -> Call {
        Call::new(self.clone(), request, Deadline::after(timeout))
    }

    /// Calls the service and waits for the reply.
    pub fn call(&self, request: Vec<u8>, timeout: impl Into<Option<Duration>>) -> Result<Vec<u8>> {
        let mut call = self.start(request, timeout);
        loop {
            if let Some(outcome) = call.wait(None) {
                return outcome;
            }
        }
    }

    /// Whether a server is known, on this host or another.
    pub fn has_server(&self) -> bool {
        self.0.listing.owner.context.check_open().is_ok() && self.0.routes.has_server()
    }

    /// Waits until a server is known, or fails with [`Error::NoServer`]. `None` is for ever.
    pub fn wait_for_server(&self, timeout: impl Into<Option<Duration>>) -> Result<()> {
        let (deadline, ticket, routes) = (Deadline::after(timeout), unique_id(), &self.0.routes);
        let outcome = loop {
            self.0.listing.owner.context.check_open()?;
            lock(&routes.0).waiting.insert(ticket, thread_waker());
            if routes.has_server() || self.0.listing.owner.context.check_open().is_err() {
                break self.0.listing.owner.context.check_open();
            } else if deadline.has_passed() {
                break Err(Error::NoServer {
                    service: self.0.name.clone(),
                });
            }
            thread::park_timeout(deadline.left());
        };
        routes.stop_waiting(ticket);
        outcome
    }

    /// Reports a reply that does not parse, and gives the caller's error.
    pub fn reject_reply(&self, size: usize, cause: &dyn std::fmt::Display) -> Error {
        let cause = format!(
            "the reply's {size} bytes are no {}: {cause}",
            self.0.announcement.types[1].name
        );
        self.0
            .listing
            .owner
            .reporter
            .report(DiagnosticKind::ParseFailure, &self.0.name, || cause.clone());
        Error::HandlerFailed {
            service: self.0.name.clone(),
            cause: cause.into(),
        }
    }

    /// Finds the way for one call, or has `waker` called under a ticket when there may be one.
    pub(super) fn route(&self, ticket: &mut Option<u64>, waker: &Waker) -> Poll<Result<Route>> {
        let routes = &self.0.routes;
        let mut table = lock(&routes.0);
        if let Some(lane) = table.idle.pop() {
            return Poll::Ready(Ok(Route::Local(lane)));
        }
        let server = match table.servers.first() {
            _ if table.is_closed => return Poll::Ready(Err(Error::Closed)),
            Some(&server) if table.lanes.len() + table.opening < LANES => server,
            None if table.has_remote => return Poll::Ready(Ok(Route::Remote)),
            _ => {
                let replaced = table
                    .waiting
                    .insert(*ticket.get_or_insert_with(unique_id), waker.clone());
                drop((table, replaced));
                return Poll::Pending;
            }
        };
        table.opening += 1;
        drop(table);
        let opened = Lane::open(&self.0.listing.owner.context, &self.0.announcement, server);
        let mut table = lock(&routes.0);
        table.opening -= 1;
        let mut lane = Box::new(opened?);
        if !table.servers.contains(&server) {
            drop((table, lane));
            return self.route(ticket, waker);
        }
        table
            .lanes
            .insert(lane.id, (server, lane.replies.0.interrupter()));
        Poll::Ready(Ok(Route::Local(lane)))
    }
}

/// A waker that unparks this thread.
pub fn thread_waker() -> Waker {
    struct Unpark(Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    Arc::new(Unpark(thread::current())).into()
}
