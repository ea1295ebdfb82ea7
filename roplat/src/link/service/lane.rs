//! A pair of channels between a client and a server of one host.

use crate::error::Result;
use crate::link::Role;
use crate::link::context::Core;
use crate::transport::wire::Announcement;
use crate::transport::{Channels, Inlet, Outlet, Posting, unique_id};

/// The client's side. A request needs no handshake, since the server's inlet starts at the newest message.
pub struct Lane {
    pub id: u64,
    pub server: u64,
    pub requests: Outlet,
    pub replies: Inlet,
    _posting: Posting,
}

impl Lane {
    pub fn open(context: &Core, client: &Announcement, server: u64) -> Result<Self> {
        let id = unique_id();
        let (requests, replies) = (
            context.channels.outlet(id)?,
            context.channels.inlet(!id, Some(1))?,
        );
        let lane = Announcement {
            id,
            role: Role::Lane.into(),
            server,
            ..client.clone()
        };
        Ok(Self {
            id,
            server,
            requests,
            replies,
            _posting: context.board.post(&lane, |_| {})?,
        })
    }

    /// Opens the server's side: its requests and its replies.
    pub fn accept(channels: &Channels, id: u64) -> Result<(Inlet, Outlet)> {
        Ok((channels.inlet(id, Some(1))?, channels.outlet(!id)?))
    }
}
