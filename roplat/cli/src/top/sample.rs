//! What `top` measures. It reads the channels' counters, and joins only those of statistics.

use std::collections::HashMap;
use std::time::Instant;

use roplat::comm::Subscriber;
use roplat::comm::raw::Role;
use roplat::ipc::{ChannelInfo, ChannelState, Rendezvous};
use roplat::schema::Schema;
use roplat::system::{Spread, Statistics};
use serde::Serialize;

use super::topics::{Meter, Topic};
use crate::doctor::{self, Finding};
use crate::names::SYSTEMS;
use crate::robot::{Choice, Node, Place};
use crate::{Result, channel};

#[derive(Serialize)]
pub(super) struct Sample {
    pub(super) directory: String,
    pub(super) memory: u64,
    pub(super) channels: Vec<Channel>,
    pub(super) robot: Option<Place>,
    pub(super) topics: Vec<Topic>,
    pub(super) nodes: Vec<Node>,
    pub(super) domains: Vec<Domain>,
    pub(super) diagnostics: Vec<Finding>,
}

#[derive(Serialize)]
pub(super) struct Channel {
    pub(super) name: String,
    #[serde(rename = "type")]
    pub(super) type_name: Option<String>,
    pub(super) hz: Option<f64>,
    pub(super) backlog: Option<u64>,
    pub(super) capacity: Option<usize>,
    pub(super) writer: Option<String>,
    /// Without observers.
    pub(super) readers: usize,
}

/// Times are in seconds. A mean is that of the interval, and a worst that of the whole run.
#[derive(Serialize)]
pub(super) struct Domain {
    pub(super) system: String,
    pub(super) domain: String,
    pub(super) hz: Option<f64>,
    pub(super) misses: u64,
    pub(super) new_misses: u64,
    pub(super) lateness: Option<f64>,
    pub(super) worst_lateness: f64,
    pub(super) busy: Option<f64>,
    pub(super) worst_busy: f64,
}

pub(super) struct Sampler {
    link: Meter,
    /// When the last sample was taken, and what each channel had sent by then.
    taken: Option<Instant>,
    sent: HashMap<String, u64>,
    domains: HashMap<String, (Subscriber<Statistics>, Statistics)>,
}

impl Sampler {
    pub(super) fn new(choice: &Choice) -> Self {
        Self {
            link: Meter::new(choice),
            taken: None,
            sent: HashMap::new(),
            domains: HashMap::new(),
        }
    }

    pub(super) fn take(&mut self) -> Result<Sample> {
        let (rendezvous, now) = (Rendezvous::default(), Instant::now());
        let all = rendezvous.list()?;
        let elapsed = self.taken.replace(now).map(|last| now - last);
        let sent = all.iter().map(|info| (info.name.clone(), info.sent));
        let sent_before = std::mem::replace(&mut self.sent, sent.collect());
        let mut followed = std::mem::take(&mut self.domains);
        let rate = |count: Option<u64>| Some(count? as f64 / elapsed?.as_secs_f64());

        let (mut channels, mut domains) = (Vec::new(), Vec::new());
        for info in all
            .iter()
            .filter(|it| matches!(it.state, ChannelState::Live))
        {
            let writer = info.ends.iter().find(|end| end.role.writes());
            if !has_statistics(info) {
                let count = sent_before
                    .get(&info.name)
                    .and_then(|it| info.sent.checked_sub(*it));
                let reads = |role| matches!(role, Role::Consumer | Role::Subscriber);
                channels.push(Channel {
                    name: info.name.clone(),
                    type_name: info.schema.as_ref().map(Schema::name),
                    hz: rate(count),
                    backlog: info.backlog,
                    capacity: info.capacity,
                    writer: writer.map(channel::process),
                    readers: info.ends.iter().filter(|end| reads(end.role)).count(),
                });
            } else if let Some(writer) = writer
                && let Some((now, before)) = self.follow(&info.name, followed.remove(&info.name))
            {
                let ticks = before
                    .as_ref()
                    .and_then(|it| now.ticks.checked_sub(it.ticks));
                let mean = |of: fn(&Statistics) -> Spread| {
                    let total = of(&now)
                        .total_ns
                        .checked_sub(of(before.as_ref()?).total_ns)?;
                    Some(seconds(total.checked_div(ticks?)?))
                };
                domains.push(Domain {
                    system: format!("{}[{}]", system_name(&info.name), writer.process_id),
                    domain: now.domain.to_string(),
                    hz: rate(ticks),
                    misses: now.misses,
                    new_misses: before
                        .as_ref()
                        .map_or(0, |it| now.misses.saturating_sub(it.misses)),
                    lateness: mean(|it| it.lateness),
                    worst_lateness: seconds(now.lateness.max_ns),
                    busy: mean(|it| it.busy),
                    worst_busy: seconds(now.busy.max_ns),
                });
            }
        }
        let link = self.link.read()?;
        let mut diagnostics = doctor::of_channels(&all);
        diagnostics.extend(link.health.diagnostics);
        diagnostics.sort_by_key(|finding| finding.level);
        Ok(Sample {
            directory: rendezvous.directory()?.display().to_string(),
            memory: link.memory + all.iter().map(|info| info.memory).sum::<u64>(),
            channels,
            domains,
            diagnostics,
            robot: link.place,
            topics: link.topics,
            nodes: link.health.nodes,
        })
    }

    /// A domain's statistics now, and at the last sample.
    fn follow(
        &mut self,
        name: &str,
        known: Option<(Subscriber<Statistics>, Statistics)>,
    ) -> Option<(Statistics, Option<Statistics>)> {
        let (mut subscriber, before) = match known {
            Some((subscriber, before)) => (subscriber, Some(before)),
            None => (Rendezvous::default().subscriber(name).ok()?, None),
        };
        let now = subscriber.get_latest()?.clone();
        self.domains.insert(name.into(), (subscriber, now.clone()));
        Some((now, before))
    }
}

fn has_statistics(info: &ChannelInfo) -> bool {
    info.name.starts_with(SYSTEMS) && info.schema == Some(Schema::of::<Statistics>())
}

/// `robot`, of `systems/robot-4021-0/1`.
fn system_name(channel: &str) -> &str {
    let name = &channel[SYSTEMS.len()..];
    name.split_once('-').map_or(name, |(name, _)| name)
}

fn seconds(nanos: u64) -> f64 {
    nanos as f64 / 1e9
}
