//! A robot on Link, as the commands see it. All that needs the feature `link` is behind [`Robot`].

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use roplat::ipc::{ChannelInfo, Rendezvous};
use roplat::schema::MessageType;
use serde::Serialize;

use crate::doctor::Finding;
use crate::link::{self, Scout};
use crate::outlet::Sink;
use crate::topic::{Side, Topic};
use crate::watcher::Source;
use crate::{Result, names, terminal};

const LOOK_EVERY: Duration = Duration::from_millis(50);

/// The way into one robot and namespace.
pub(crate) trait Robot: Send + Sync {
    fn place(&self) -> &Place;

    fn reach(&self) -> Reach;

    /// Its topics and services by name. Their types may lack the schemas.
    fn survey(&self) -> Result<Vec<Topic>>;

    /// The same with the schemas, which costs other hosts far more.
    fn survey_in_full(&self) -> Result<Vec<Topic>>;

    /// The ends that have a topic or a service in common with `pattern`, with their whole types.
    fn sides(&self, pattern: &str) -> Result<Vec<Side>>;

    fn watch(&self, pattern: &str) -> Result<Box<dyn Source>>;

    fn advertise(&self, name: &str, message: &MessageType, latched: bool) -> Result<Box<dyn Sink>>;

    /// Starts to follow its nodes, and gives the function that says how they stand.
    fn monitor(&self) -> Result<Box<dyn FnMut() -> Health>>;
}

/// Which hosts a tool sees.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    ThisHost,
    Network,
    /// What it dials does not answer.
    CutOff,
}

/// Link on this host, whatever the robot.
#[derive(Default)]
pub(crate) struct Host {
    pub(crate) has_router: bool,
    /// The endpoints that the environment has a tool dial.
    pub(crate) dialled: Option<String>,
    /// The channels that carry Link's messages.
    pub(crate) channels: Vec<ChannelInfo>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Place {
    pub(crate) robot: String,
    pub(crate) namespace: String,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "robot {}", self.robot),
            namespace => write!(f, "robot {}, namespace {namespace}", self.robot),
        }
    }
}

/// What the nodes say of themselves.
#[derive(Default)]
pub(crate) struct Health {
    pub(crate) nodes: Vec<Node>,
    pub(crate) diagnostics: Vec<Finding>,
}

/// What is `None` has not arrived.
#[derive(Serialize)]
pub(crate) struct Node {
    pub(crate) name: String,
    pub(crate) instance: String,
    pub(crate) process: Option<String>,
    pub(crate) pid: Option<u32>,
    pub(crate) state: Option<String>,
    pub(crate) health: Option<String>,
    pub(crate) status: Option<String>,
    /// In seconds.
    pub(crate) uptime: Option<f64>,
    pub(crate) errors: Option<u32>,
    /// For each topic, how many messages its subscribers did not get.
    pub(crate) lost: BTreeMap<String, u64>,
}

impl Node {
    /// Its name, process, state, health and uptime.
    pub(crate) fn cells(&self) -> [String; 5] {
        let process = self.process.as_ref().zip(self.pid);
        let clock = |seconds: u64| {
            format!(
                "{}:{:02}:{:02}",
                seconds / 3600,
                seconds / 60 % 60,
                seconds % 60
            )
        };
        let cells = [
            Some(self.name.clone()),
            process.map(|(name, pid)| format!("{name}[{pid}]")),
            self.state.clone(),
            self.health.clone(),
            self.uptime.map(|seconds| clock(seconds as u64)),
        ];
        cells.map(terminal::or_dash)
    }
}

/// Which robot is meant.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Link")]
pub(crate) struct Choice {
    /// The robot [default: ROPLAT_ROBOT_ID, or else the one that runs]
    #[arg(long, value_name = "ID", add = names::robots())]
    robot: Option<String>,
    /// The namespace [default: ROPLAT_NAMESPACE, or else the robot's only one, or none]
    #[arg(long)]
    namespace: Option<String>,
    /// Dial with TLS, and trust this authority
    #[arg(long, value_name = "PEM")]
    pub(crate) ca: Option<PathBuf>,
    /// The certificate to show, for mutual TLS
    #[arg(long, value_name = "PEM", requires_all = ["ca", "key"])]
    pub(crate) certificate: Option<PathBuf>,
    /// Its private key
    #[arg(long, value_name = "PEM", requires = "certificate")]
    pub(crate) key: Option<PathBuf>,
}

impl Choice {
    pub(crate) fn robot_id(&self) -> Option<String> {
        self.robot.clone().or_else(|| variable("ROPLAT_ROBOT_ID"))
    }

    fn namespace(&self) -> Option<String> {
        let given = (self.namespace.clone()).or_else(|| variable("ROPLAT_NAMESPACE"))?;
        Some(given.trim_start_matches('/').into())
    }

    /// The place that is meant among those that run. `usual` counts where it runs, or none does.
    fn pick(&self, running: &[Place], usual: Option<&Place>) -> Result<Option<Place>> {
        let ids = BTreeSet::from_iter(running.iter().map(|place| place.robot.as_str()));
        let fits = usual.filter(|usual| ids.is_empty() || ids.contains(usual.robot.as_str()));
        let named = self.robot_id().or(fits.map(|place| place.robot.clone()));
        let robot = match (named, &Vec::from_iter(ids)[..]) {
            (Some(robot), _) => robot,
            (None, []) => return Ok(None),
            (None, [only]) => only.to_string(),
            (None, several) => {
                let several = several.join(", ");
                return Err(
                    format!("several robots run: {several}; choose one with --robot").into(),
                );
            }
        };
        let own = Vec::from_iter(running.iter().filter(|place| place.robot == robot));
        let named = self.namespace().or(usual.map(|it| it.namespace.clone()));
        let namespace = named.unwrap_or_else(|| match &own[..] {
            [only] => only.namespace.clone(),
            _ => String::new(),
        });
        Ok(Some(Place { robot, namespace }))
    }

    pub(crate) fn finder(&self) -> Finder {
        Finder {
            scout: Scout::new(self),
            choice: self.clone(),
            running: Vec::new(),
            told: BTreeSet::new(),
            is_quiet: false,
        }
    }
}

pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|text| !text.is_empty())
}

/// Looks for the robot that is meant.
pub(crate) struct Finder {
    choice: Choice,
    pub(crate) scout: Scout,
    running: Vec<Place>,
    /// Each note is given once.
    told: BTreeSet<String>,
    is_quiet: bool,
}

impl Finder {
    /// Keeps its notes for [`take_notes`](Self::take_notes), since they would spoil a screen.
    pub(crate) fn quiet(self) -> Self {
        let is_quiet = true;
        Self { is_quiet, ..self }
    }

    pub(crate) fn take_notes(&mut self) -> Vec<String> {
        Vec::from_iter(std::mem::take(&mut self.told))
    }

    /// The robot that is named or runs, or else `usual`.
    pub(crate) fn find(&mut self, usual: Option<&Place>) -> Result<Option<Arc<dyn Robot>>> {
        self.place(usual)?.map(|it| self.scout.join(it)).transpose()
    }

    fn place(&mut self, usual: Option<&Place>) -> Result<Option<Place>> {
        self.running = Vec::from_iter(self.scout.robots()?.into_iter().map(|(place, _)| place));
        if let Some(silent) = self.scout.unanswered() {
            self.tell(format!("{silent} does not answer"));
        }
        let Some(place) = self.choice.pick(&self.running, usual)? else {
            return Ok(None);
        };
        let ids = self.running.iter().map(|it| &it.robot);
        if ids.clone().all(|id| *id != place.robot) {
            let suggestion = names::suggestion(&place.robot, ids);
            if !suggestion.is_empty() {
                self.tell(format!("robot {} does not run{suggestion}", place.robot));
            }
        }
        Ok(Some(place))
    }

    /// For a command that also works on channels: without `--robot`, a failure is only noted.
    pub(crate) fn if_any(&mut self) -> Result<Option<Arc<dyn Robot>>> {
        match self.find(None) {
            Err(error) if self.choice.robot.is_none() => {
                self.tell(format!("leaving Link out: {error}"));
                Ok(None)
            }
            other => other,
        }
    }

    /// The robot that `name` needs now.
    pub(crate) fn require(&mut self, name: &str) -> Result<Arc<dyn Robot>> {
        link::check_pattern(name)?;
        let place = self.require_place(name)?;
        self.scout.join(place)
    }

    pub(crate) fn require_place(&mut self, name: &str) -> Result<Place> {
        self.place(None)?.ok_or_else(|| {
            let (absence, suggestion) = (absence(), names::local_suggestion(name));
            format!("{absence}; start one, or name it with --robot{suggestion}").into()
        })
    }

    /// The robot that the topic `name` needs, once one runs.
    pub(crate) fn await_robot(
        &mut self,
        name: &str,
        deadline: Option<Instant>,
    ) -> Result<Arc<dyn Robot>> {
        loop {
            if let Some(robot) = self.find(None)? {
                return Ok(robot);
            }
            self.announce_wait(name)?;
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(absence().into());
            }
            std::thread::sleep(LOOK_EVERY);
        }
    }

    /// Says that the topic `name` has no robot yet. It fails if a channel has most likely been meant.
    pub(crate) fn announce_wait(&mut self, name: &str) -> Result {
        link::check_pattern(name)?;
        let (absence, channel) = (absence(), name.trim_start_matches('/'));
        if let Ok(Some(_)) = Rendezvous::default().info(channel) {
            return Err(
                format!("'{name}' is a topic, and {absence}; did you mean '{channel}'?").into(),
            );
        }
        self.tell(format!("waiting for a robot: {absence}"));
        Ok(())
    }

    /// Says so if the robot has nodes in other namespaces than the one that was taken for want of a choice.
    pub(crate) fn tell_of_namespaces(&mut self, place: &Place) {
        let others = (self.running.iter()).filter(|it| it.robot == place.robot && *it != place);
        let others = Vec::from_iter(others.map(|it| it.namespace.as_str())).join(", ");
        if !others.is_empty() && self.choice.namespace().is_none() {
            self.tell(format!(
                "{place} has nodes in the namespaces {others}; see --namespace"
            ));
        }
    }

    fn tell(&mut self, note: String) {
        if self.told.insert(note.clone()) && !self.is_quiet {
            terminal::note(note);
        }
    }
}

fn absence() -> String {
    let directory = Rendezvous::default().directory().unwrap_or_default();
    format!("no robot runs in {}", directory.display())
}
