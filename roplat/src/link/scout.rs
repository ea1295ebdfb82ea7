//! Which robots run, for a tool that has not been told.

use std::collections::BTreeMap;
use std::time::Duration;

use super::context::SUBDIRECTORY;
use super::graph::{self, Detail, ROLES};
use super::name::Scope;
use super::{Connection, Context, Endpoint, Options, Role, RuntimeOptions};
use crate::error::Result;
use crate::ipc::directory::Directory;
use crate::ipc::{ChannelInfo, Rendezvous};
use crate::transport::network::Settings;
use crate::transport::wire::Announcement;
use crate::transport::{Census, Deadline};

/// A robot that runs, or one namespace of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Robot {
    /// Its id.
    pub robot_id: String,
    /// The namespace, which may be empty.
    pub namespace_name: String,
    /// Its endpoints, with no count of messages. Those of other hosts lack their schemas.
    pub endpoints: Vec<Endpoint>,
}

/// Looks at all of Link, on this host and on those within reach.
///
/// Unless there is a router or something to dial, it only reads files: it makes none and starts no thread.
#[derive(Debug)]
pub struct Scout {
    options: Options,
    /// Opened once other hosts may be within reach.
    context: Option<Context>,
}

impl Scout {
    /// A scout that goes where a context with these options would.
    pub fn new(options: Options) -> Self {
        let context = None;
        Self { options, context }
    }

    /// The robots of this host, by id and namespace.
    pub fn robots_here(&self) -> Result<Vec<Robot>> {
        Ok(gather(self.announcements()?))
    }

    /// The robots of all hosts. Others get `timeout` to answer, and at the first call as long to connect.
    pub fn robots(&mut self, timeout: Duration) -> Result<Vec<Robot>> {
        let mut found = self.announcements()?;
        if self.context.is_none() && (self.dialled().is_some() || self.has_router()?) {
            let options = RuntimeOptions {
                link: self.options.clone(),
                .."scout".into()
            };
            let context = self.context.insert(Context::open(options, true)?);
            if context.connection() == Connection::Connecting {
                // `connection` tells of a failure.
                let _ = context.wait_connected(timeout);
            }
        }
        if let Some(Context(core)) = &self.context {
            let deadline = Deadline::after(timeout);
            found.extend(graph::ask(core, "*", "**".into(), Detail::Brief, deadline));
        }
        Ok(gather(found))
    }

    /// How it has stood with other hosts since [`robots`](Self::robots).
    pub fn connection(&self) -> Connection {
        (self.context.as_ref()).map_or(Connection::Local, Context::connection)
    }

    /// The endpoints that the options or the environment have it dial.
    pub fn dialled(&self) -> Option<String> {
        Settings::dialled(&self.options)
    }

    /// Whether a router runs on this host.
    pub fn has_router(&self) -> Result<bool> {
        Ok(self.directory()?.as_ref().is_some_and(Settings::has_router))
    }

    /// The channels that carry Link's messages on this host, which are apart from all others.
    pub fn channels(&self) -> Result<Vec<ChannelInfo>> {
        let list = |directory: Directory| Rendezvous::in_dir(directory.path).list();
        self.directory()?.map_or(Ok(Vec::new()), list)
    }

    /// Removes what killed processes left, as the next context would. Says whether there was any.
    pub fn clean(&self) -> Result<bool> {
        let Some(directory) = self.directory()? else {
            return Ok(false);
        };
        let buried = Census::take(&directory)?.bury();
        Ok(buried + Rendezvous::in_dir(directory.path).clean()?.len() > 0)
    }

    fn directory(&self) -> Result<Option<Directory>> {
        let named = self.options.runtime_dir.clone();
        let rendezvous = named.map(Rendezvous::in_dir).unwrap_or_default();
        let group = rendezvous.shared_group()?;
        match Directory::existing(&rendezvous.directory()?, group)? {
            Some(runtime) => Directory::existing(&runtime.path.join(SUBDIRECTORY), group),
            None => Ok(None),
        }
    }

    fn announcements(&self) -> Result<Vec<Announcement>> {
        let mut found = Vec::new();
        if let Some(directory) = self.directory()? {
            let census = Census::take(&directory)?;
            for role in ROLES {
                found.extend(census.endpoints(role)?);
            }
        }
        Ok(found)
    }
}

fn gather(announcements: Vec<Announcement>) -> Vec<Robot> {
    let mut scopes = BTreeMap::<_, Vec<_>>::new();
    for announced in &announcements {
        if let Some((scope, robot_id, namespace)) = Scope::parse(&announced.scope) {
            let endpoint = Endpoint::new(&scope, announced);
            (scopes.entry((robot_id, namespace)).or_default()).push(endpoint);
        }
    }
    // A tool that only listens makes no robot, but a replay does.
    let acts = |endpoint: &Endpoint| !endpoint.is_probe || endpoint.role == Role::Publisher;
    (scopes.into_iter())
        .filter(|(_, endpoints)| endpoints.iter().any(acts))
        .map(|((robot_id, namespace), endpoints)| Robot {
            robot_id: robot_id.into(),
            namespace_name: namespace.into(),
            endpoints: graph::sorted(endpoints),
        })
        .collect()
}
