//! All that needs the feature `link`. Without it, `absent.rs` stands in for this module.

mod call;
mod logs;
mod monitor;
mod nodes;
mod outlet;
mod param;
mod session;
mod tap;

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use roplat::link::check_pattern;
use roplat::link::{self, Connection, Options, Tls};

use self::session::{Session, side};
use crate::Result;
use crate::robot::{Choice, Host, Place, Robot};
use crate::topic::Side;

/// How long other hosts get to connect, and to answer.
const PATIENCE: Duration = Duration::from_secs(2);

/// The commands that are only for Link.
#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Call(Box<call::Call>),
    Nodes(nodes::Nodes),
    Param(param::Param),
    Logs(logs::Logs),
}

impl Command {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        match self {
            Self::Call(command) => command.run(out),
            Self::Nodes(command) => command.run(out),
            Self::Param(command) => command.run(out),
            Self::Logs(command) => command.run(out),
        }
    }
}

/// Looks at Link without joining a robot.
pub(crate) struct Scout {
    options: Options,
    scout: link::Scout,
}

impl Scout {
    pub(crate) fn new(choice: &Choice) -> Self {
        let options = Options {
            tls: choice.ca.clone().map(|ca| Tls {
                ca,
                certificate: choice.certificate.clone(),
                private_key: choice.key.clone(),
                mutual: choice.certificate.is_some(),
            }),
            ..Options::default()
        };
        let scout = link::Scout::new(options.clone());
        Self { options, scout }
    }

    pub(crate) fn host(&self) -> Result<Host> {
        Ok(Host {
            has_router: self.scout.has_router()?,
            dialled: self.scout.dialled(),
            channels: self.scout.channels()?,
        })
    }

    /// The endpoints of this host, of all robots. A directory that cannot be read has none.
    pub(crate) fn sides_here(&self) -> Vec<Side> {
        let robots = self.scout.robots_here().unwrap_or_default();
        robots
            .iter()
            .flat_map(|it| &it.endpoints)
            .map(side)
            .collect()
    }

    pub(crate) fn robots(&mut self) -> Result<Vec<(Place, Vec<Side>)>> {
        let describe = |robot: link::Robot| {
            let sides = robot.endpoints.iter().map(side).collect();
            let (robot, namespace) = (robot.robot_id, robot.namespace_name);
            (Place { robot, namespace }, sides)
        };
        Ok(self
            .scout
            .robots(PATIENCE)?
            .into_iter()
            .map(describe)
            .collect())
    }

    /// What [`robots`](Self::robots) has dialled in vain.
    pub(crate) fn unanswered(&self) -> Option<String> {
        let dialled = || self.scout.dialled().unwrap_or("this host's router".into());
        (self.scout.connection() == Connection::Connecting).then(dialled)
    }

    pub(crate) fn join(&self, place: Place) -> Result<Arc<dyn Robot>> {
        Ok(Arc::new(self.session(place)?))
    }

    fn session(&self, place: Place) -> Result<Session> {
        let is_within_reach = self.scout.connection() == Connection::Connected;
        Session::open(place, self.options.clone(), is_within_reach)
    }

    pub(crate) fn clean(&self) -> Result<bool> {
        Ok(self.scout.clean()?)
    }
}

/// The robot for a command about its nodes, which are those of one namespace.
fn session_for_nodes(choice: &Choice, name: &str) -> Result<Session> {
    let mut finder = choice.finder();
    let place = finder.require_place(name)?;
    finder.tell_of_namespaces(&place);
    finder.scout.session(place)
}

/// The nodes of the robot's own namespace, by what each has: a topic for its log.
fn node_names(robot: &dyn Robot) -> Result<Vec<String>> {
    let sides = robot.sides("/logs/*")?.into_iter();
    let own = sides.filter(|side| side.role.offers() && !side.is_tool);
    Ok(Vec::from_iter(BTreeSet::from_iter(
        own.map(|side| side.node),
    )))
}
