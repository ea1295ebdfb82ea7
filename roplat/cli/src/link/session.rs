//! A probe in one robot.

use roplat::RuntimeOptions;
use roplat::link::{self, Connection, Endpoint, MessageType, Options};
use roplat::node::Probe;

use super::PATIENCE;
use super::monitor::Monitor;
use super::outlet::Outlet;
use super::tap::Tap;
use crate::Result;
use crate::outlet::Sink;
use crate::robot::{Health, Place, Reach, Robot};
use crate::topic::{Role, Side, Topic};
use crate::watcher::Source;

#[derive(Clone)]
pub(super) struct Session {
    pub(super) probe: Probe,
    place: Place,
}

impl Session {
    /// With `is_within_reach`, it waits for its way to other hosts.
    pub(super) fn open(place: Place, link: Options, is_within_reach: bool) -> Result<Self> {
        let options = RuntimeOptions {
            robot_id: place.robot.clone(),
            namespace_name: place.namespace.clone(),
            link,
        };
        let probe = Probe::open(options, &format!("roplat-{}", std::process::id()))?;
        if is_within_reach {
            // `reach` tells of a failure.
            let _ = probe.context().wait_connected(PATIENCE);
        }
        Ok(Self { probe, place })
    }
}

impl Robot for Session {
    fn place(&self) -> &Place {
        &self.place
    }

    fn reach(&self) -> Reach {
        match self.probe.context().connection() {
            Connection::Local => Reach::ThisHost,
            Connection::Connected => Reach::Network,
            _ => Reach::CutOff,
        }
    }

    fn survey(&self) -> Result<Vec<Topic>> {
        Ok(gather(&self.probe.survey(PATIENCE)?))
    }

    fn survey_in_full(&self) -> Result<Vec<Topic>> {
        Ok(gather(&self.probe.context().endpoints("/**", PATIENCE)?))
    }

    fn sides(&self, pattern: &str) -> Result<Vec<Side>> {
        let endpoints = self.probe.context().endpoints(pattern, PATIENCE)?;
        Ok(endpoints.iter().map(side).collect())
    }

    fn watch(&self, pattern: &str) -> Result<Box<dyn Source>> {
        Ok(Box::new(Tap::open(self, pattern)?))
    }

    fn advertise(&self, name: &str, message: &MessageType, latched: bool) -> Result<Box<dyn Sink>> {
        Ok(Box::new(Outlet::open(self, name, message, latched)?))
    }

    fn monitor(&self) -> Result<Box<dyn FnMut() -> Health>> {
        let mut monitor = Monitor::start(&self.probe)?;
        Ok(Box::new(move || monitor.health()))
    }
}

fn gather(endpoints: &[Endpoint]) -> Vec<Topic> {
    let sides = Vec::from_iter(endpoints.iter().map(side));
    Topic::gather(&sides, |a, b| endpoints[a].meets(&endpoints[b]))
}

pub(super) fn side(endpoint: &Endpoint) -> Side {
    let role = match endpoint.role {
        link::Role::Publisher => Role::Publisher,
        link::Role::Subscriber if endpoint.is_probe => Role::Observer,
        link::Role::Subscriber => Role::Subscriber,
        link::Role::Server => Role::Server,
        _ => Role::Client,
    };
    let observes = role == Role::Observer;
    Side {
        id: endpoint.id,
        name: endpoint.name.clone(),
        role,
        node: endpoint.node.clone(),
        is_tool: endpoint.is_probe,
        types: if observes {
            Vec::new()
        } else {
            endpoint.types.clone()
        },
        sent: endpoint.sent,
        latched: endpoint.latched && role == Role::Publisher,
        keep_last: endpoint.keep_last.filter(|_| !observes),
        lifespan: endpoint.lifespan,
        deadline: endpoint.deadline,
    }
}
