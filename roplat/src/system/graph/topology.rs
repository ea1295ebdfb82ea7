//! The whole graph, automatic edges included, and what follows from its shape.

use super::{Channel, Feed, Found, Plan};
use crate::{Error, Result};

#[derive(Clone)]
pub struct Topology {
    pub(super) plan: &'static Plan,
    /// For each step, the channel that it reads.
    pub(super) feeds: Vec<Option<Feed>>,
    /// The pairs of domains where the first sends values that the second must not lose.
    queues: Vec<(usize, usize)>,
}

impl Topology {
    pub(in crate::system) fn new<G: Found>(plan: &'static Plan) -> Self {
        let mut feeds: Vec<_> = plan.steps.iter().map(|step| step.feed).collect();
        G::record(&mut feeds);
        let queues = feeds.iter().zip(plan.steps).filter_map(|(feed, step)| {
            let feed = feed.filter(|feed| feed.drives || feed.channel != Channel::Latest)?;
            plan.steps[feed.from]
                .domain
                .zip(step.domain)
                .filter(|(from, to)| from != to)
        });
        Self {
            plan,
            queues: queues.collect(),
            feeds,
        }
    }

    /// The domains with a rhythm of their own. When all those have ended, the system stops.
    pub(in crate::system) fn leaders(&self) -> impl Iterator<Item = usize> {
        (0..self.plan.domains.len()).filter(|&domain| self.driver(domain).is_none())
    }

    /// The domains that must finish before `domain` has drained. In a ring of queues, the domain
    /// written first does not wait.
    pub(in crate::system) fn writers(&self, domain: usize) -> impl Iterator<Item = usize> {
        let waits_for = move |&writer: &usize| {
            writer < domain || self.upstream(writer).all(|other| other != domain)
        };
        self.queues
            .iter()
            .filter(move |(_, to)| *to == domain)
            .map(|(from, _)| *from)
            .filter(waits_for)
    }

    /// The domains whose queued values can reach `domain`.
    pub(in crate::system) fn upstream(&self, domain: usize) -> impl Iterator<Item = usize> {
        let mut found = vec![domain];
        while let Some((from, _)) = self
            .queues
            .iter()
            .find(|(from, to)| found.contains(to) && !found.contains(from))
        {
            found.push(*from);
        }
        found.into_iter().skip(1)
    }

    /// The step whose values make `domain` tick.
    fn driver(&self, domain: usize) -> Option<usize> {
        let steps = self
            .plan
            .steps
            .iter()
            .filter(|step| step.domain == Some(domain));
        steps
            .filter_map(|step| step.feed)
            .find(|feed| feed.drives)
            .map(|feed| feed.from)
    }

    /// Refuses a loop between domains in which everybody waits for somebody else's first value.
    pub(super) fn check_it_can_start(&self) -> Result<()> {
        let steps = self.plan.steps;
        let needs: Vec<Vec<usize>> = (steps.iter().zip(&self.feeds))
            .map(|(step, feed)| {
                let edge = feed.filter(|feed| feed.needed).map(|feed| feed.from);
                let driver = step.domain.and_then(|domain| self.driver(domain));
                step.inputs
                    .iter()
                    .copied()
                    .chain(edge)
                    .chain(driver)
                    .collect()
            })
            .collect();
        let mut runs = vec![false; steps.len()];
        while let Some(step) =
            (0..steps.len()).find(|&step| !runs[step] && needs[step].iter().all(|&need| runs[need]))
        {
            runs[step] = true;
        }
        let Some(mut step) = runs.iter().position(|runs| !runs) else {
            return Ok(());
        };
        let mut path = Vec::new();
        while !path.contains(&step) {
            path.push(step);
            step = needs[step]
                .iter()
                .copied()
                .find(|&need| !runs[need])
                .unwrap_or(step);
        }
        let cycle = path.into_iter().skip_while(|&other| other != step);
        let mut names: Vec<_> = cycle
            .map(|step| format!("`{}`", steps[step].name))
            .collect();
        names.dedup();
        Err(Error::InvalidSystem(format!(
            "this loop can never start, because each of {} waits for a first value from the next; \
             let one edge do without, with `latest(node).or(value)` or `latest(node).max_age(duration)`",
            names.join(", ")
        ).into()))
    }
}
