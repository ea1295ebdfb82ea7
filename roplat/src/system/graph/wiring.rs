//! Makes the channels between domains, and brings their two sides together.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use super::edge::{self, LatestEnd, Outlet, Port};
use super::lossy::{self, LossyEnd};
use super::types::Cloner;
use super::{Step, Topology, Type};
use crate::comm::raw::MAX_CAPACITY;
use crate::comm::{Consumer, create_ring_buffer};
use crate::system::run::{Control, DONE, Halt, Launch, Once, Phase};
use crate::system::{Rhythm, Sink};
use crate::{Error, Result};

/// How far behind the reader of an automatic queue may fall, beyond its own period.
const AUTOMATIC_SPAN: Duration = Duration::from_secs(2);
/// The size of an automatic queue whose writer has no period: this many values, if they fit in these bytes.
const IRREGULAR: (usize, usize) = (1 << 16, 64 << 20);
const SMALLEST_AUTOMATIC: usize = 64;

pub struct Wiring {
    control: Arc<Control>,
    topology: Topology,
    periods: Vec<Option<Duration>>,
    /// The domains that may run a chain several times in a tick.
    repeating: Vec<usize>,
    /// The `Port`s that wait for their step's outlet.
    ports: Vec<(usize, Box<dyn Any + Send>)>,
}

impl Wiring {
    pub(in crate::system) fn new(control: Arc<Control>, topology: Topology) -> Self {
        let periods = vec![None; control.plan.domains.len()];
        Self {
            control,
            topology,
            periods,
            repeating: Vec::new(),
            ports: Vec::new(),
        }
    }

    pub fn rhythm<R: Rhythm>(&mut self, domain: usize, rhythm: &R) {
        self.periods[domain] = rhythm.period();
    }

    /// Takes note of a step that starts a chain.
    pub fn root<S: Step>(&mut self, id: usize, _: &S) {
        self.repeating
            .extend(self.control.plan.steps[id].domain.filter(|_| S::REPEATS));
    }

    /// Checks the capacity that the user gave the queue `id`.
    pub fn capacity(&self, id: usize, capacity: usize) -> Result<usize> {
        let queue = self.control.plan.steps[id].name;
        let refusal = || {
            format!(
                "`{queue}` has a capacity of {capacity}; a queue holds from 1 to {MAX_CAPACITY} values"
            )
        };
        (1..=MAX_CAPACITY)
            .contains(&capacity)
            .then_some(capacity)
            .ok_or_else(|| Error::InvalidSystem(refusal().into()))
    }

    pub(super) fn automatic_capacity(&self, from: usize, to: usize, value_size: usize) -> usize {
        let [writer, reader] = [from, to].map(|step| self.control.plan.steps[step].domain);
        let period = |domain: Option<usize>| self.periods[domain?];
        let span = AUTOMATIC_SPAN.saturating_add(period(reader).unwrap_or_default());
        let regular = period(writer).map(|period| span.div_duration_f64(period).ceil() as usize);
        let irregular = IRREGULAR.0.min(IRREGULAR.1 / value_size.max(1));
        let capacity = match regular {
            _ if writer == reader => 0,
            Some(regular) if writer.is_some_and(|writer| self.repeating.contains(&writer)) => {
                regular.max(irregular)
            }
            Some(regular) => regular,
            None => irregular,
        };
        capacity
            .saturating_add(1)
            .clamp(SMALLEST_AUTOMATIC, MAX_CAPACITY)
    }

    pub fn latest<T: Send + 'static>(&mut self, _: Type<T>, from: usize) -> LatestEnd<T> {
        self.attach(from, edge::latest())
    }

    pub fn drop_oldest<T: Send + 'static>(
        &mut self,
        _: Type<T>,
        from: usize,
        capacity: usize,
    ) -> LossyEnd<T> {
        self.attach(from, lossy::drop_oldest(capacity))
    }

    pub fn queue<T: Send + 'static>(
        &mut self,
        _: Type<T>,
        from: usize,
        to: usize,
        capacity: usize,
    ) -> Consumer<T> {
        let (mut producer, consumer) = create_ring_buffer::<T>(capacity);
        let control = self.control.clone();
        let port = move |value| {
            Sink::send(&mut producer, value).or_else(|_| overflow(&control, from, to, capacity))
        };
        self.attach(from, (Box::new(port), consumer))
    }

    fn attach<T: 'static, E>(&mut self, from: usize, (port, end): (Port<T>, E)) -> E {
        self.ports.push((from, Box::new(port)));
        end
    }

    /// Collects the edges that leave step `id`.
    pub fn outlet<T: 'static>(&mut self, id: usize, cloner: Cloner<T>) -> Result<Outlet<T>> {
        let ports = self.ports.extract_if(.., |(from, _)| *from == id);
        let ports: Vec<_> = ports
            .map(|(_, port)| *port.downcast().expect("an edge has its source's type"))
            .collect();
        if ports.len() > 1 && cloner.is_none() {
            let (node, output) = (self.control.plan.steps[id].name, std::any::type_name::<T>());
            return Err(Error::InvalidSystem(
                format!(
                    "`{node}` feeds {} queues, so its output `{output}` must be `Clone`",
                    ports.len()
                )
                .into(),
            ));
        }
        Ok(Outlet { ports, cloner })
    }

    pub fn once(&self) -> Once {
        Once::new(self.control.clone())
    }

    pub fn launch(&self) -> Result<Launch> {
        self.topology.check_it_can_start()?;
        Launch::new(self.control.clone(), self.topology.clone())
    }
}

/// A queue refused a value. That is an error unless its reader has already shut down.
#[cold]
fn overflow(control: &Control, from: usize, to: usize, capacity: usize) -> Result<(), Halt> {
    let steps = control.plan.steps;
    if steps[to]
        .domain
        .is_some_and(|reader| control.phase(reader) >= Phase::ShuttingDown)
    {
        return DONE;
    }
    // An explicit edge is a step of its own; the user knows it by the node that follows.
    let follower = steps
        .iter()
        .find(|step| steps[to].feed.is_some() && step.inputs.contains(&to));
    control.fail(Error::QueueFull {
        from: steps[from].name,
        to: follower.unwrap_or(&steps[to]).name,
        capacity,
    });
    Err(Halt)
}
