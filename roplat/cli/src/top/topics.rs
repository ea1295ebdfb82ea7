//! What `top` measures of Link. It reads the publishers' counts, and joins only the nodes' reports.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;

use crate::Result;
use crate::doctor::Level;
use crate::robot::{Choice, Finder, Health, Node, Place, Reach, Robot};
use crate::topic::Role;

#[derive(Serialize)]
pub(super) struct Topic {
    pub(super) name: String,
    #[serde(rename = "type")]
    pub(super) type_name: Option<String>,
    pub(super) publishers: Vec<String>,
    /// Without observers.
    pub(super) subscribers: usize,
    pub(super) hz: Option<f64>,
    /// The messages that its subscribers did not get.
    pub(super) lost: u64,
    pub(super) newly_lost: u64,
}

#[derive(Default)]
pub(super) struct Reading {
    pub(super) place: Option<Place>,
    pub(super) topics: Vec<Topic>,
    pub(super) health: Health,
    /// What Link's channels take on this host.
    pub(super) memory: u64,
}

type Followed = (Arc<dyn Robot>, Box<dyn FnMut() -> Health>);

pub(super) struct Meter {
    finder: Finder,
    robot: Option<Followed>,
    /// What there was to say of the choice of that robot.
    lasting: Vec<String>,
    /// When the last reading was taken, what each publisher had sent, and each topic lost.
    taken: Option<Instant>,
    sent: HashMap<u64, u64>,
    lost: HashMap<String, u64>,
}

impl Meter {
    pub(super) fn new(choice: &Choice) -> Self {
        Self {
            finder: choice.finder().quiet(),
            robot: None,
            lasting: Vec::new(),
            taken: None,
            sent: HashMap::new(),
            lost: HashMap::new(),
        }
    }

    pub(super) fn read(&mut self) -> Result<Reading> {
        if self.robot.is_none()
            && let Some(robot) = self.finder.if_any()?
        {
            self.finder.take_notes();
            self.finder.tell_of_namespaces(robot.place());
            self.lasting = self.finder.take_notes();
            self.robot = Some((Arc::clone(&robot), robot.monitor()?));
        }
        let mut reading = Reading::default();
        let mut notes = [self.finder.take_notes(), self.lasting.clone()].concat();
        if let Some((robot, monitor)) = &mut self.robot {
            let (topics, reach) = (robot.survey()?, robot.reach());
            (reading.place, reading.health) = (Some(robot.place().clone()), monitor());
            reading.topics = self.measure(topics, &reading.health.nodes);
            let channels = self.finder.scout.host()?.channels;
            reading.memory = channels.iter().map(|channel| channel.memory).sum();
            notes.extend((reach == Reach::CutOff).then(|| "the router does not answer".into()));
        }
        let notes = notes
            .into_iter()
            .map(|it| Level::Warning.finding("link", it));
        reading.health.diagnostics.extend(notes);
        Ok(reading)
    }

    fn measure(&mut self, mut topics: Vec<crate::topic::Topic>, nodes: &[Node]) -> Vec<Topic> {
        topics.retain(|topic| !topic.is_built_in() && !topic.is_service());
        let now = Instant::now();
        let elapsed = self.taken.replace(now).map(|last| now - last);
        let sides = topics.iter().flat_map(|topic| topic.with(Role::Publisher));
        let sent = std::mem::replace(&mut self.sent, sides.map(|it| (it.id, it.sent)).collect());
        let lost_before = std::mem::take(&mut self.lost);
        let measure = |topic: &crate::topic::Topic| {
            let publishers = topic.with(Role::Publisher);
            // One that has only just been seen may have been sending for long.
            let counts =
                (publishers.clone()).filter_map(|it| it.sent.checked_sub(*sent.get(&it.id)?));
            let count = counts.reduce(u64::saturating_add);
            let losses = nodes.iter().filter_map(|node| node.lost.get(&topic.name));
            let lost = losses.copied().fold(0, u64::saturating_add);
            self.lost.insert(topic.name.clone(), lost);
            Topic {
                name: topic.name.clone(),
                type_name: topic.type_name(),
                publishers: publishers.map(|side| side.node.clone()).collect(),
                subscribers: topic.with(Role::Subscriber).count(),
                hz: count
                    .zip(elapsed)
                    .map(|(count, time)| count as f64 / time.as_secs_f64()),
                lost,
                newly_lost: lost_before
                    .get(&topic.name)
                    .map_or(0, |it| lost.saturating_sub(*it)),
            }
        };
        topics.iter().map(measure).collect()
    }
}
