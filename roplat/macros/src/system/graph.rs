//! A system with its names resolved: steps, and the regions that run them.

use std::collections::HashSet;

use proc_macro2::Span;
use syn::{Expr, ExprClosure, Ident, Stmt};

use super::ast::{Edge, Rhythm, RhythmKind};

/// An index into [`Graph::steps`].
pub type StepId = usize;

#[derive(Default)]
pub struct Graph {
    pub items: Vec<Item>,
    pub regions: Vec<Region>,
    pub steps: Vec<Step>,
    /// The names that arguments and top-level `let`s bind.
    pub variables: HashSet<Ident>,
}

/// The function's body, in the order in which it runs.
pub enum Item {
    Rust(Box<Stmt>),
    /// The region with this index, which runs once.
    Once(usize),
    /// All domains: they start together, where the last one is written.
    Domains,
}

/// A domain, or consecutive chains outside any domain.
pub struct Region {
    pub domain: Option<Domain>,
    /// Each set of connected steps, with every step after its inputs.
    pub chains: Vec<Vec<StepId>>,
}

pub struct Domain {
    /// Its place among the domains.
    pub index: usize,
    pub rhythm: Rhythm,
    /// The node whose values make the rhythm.
    pub driver: Option<StepId>,
    /// The step that gives the rhythm's value.
    pub arrival: Option<StepId>,
}

pub struct Step {
    pub kind: StepKind,
    pub region: usize,
    pub inputs: Vec<StepId>,
    /// The steps of the same region that take this one's value, once for each use.
    pub users: Vec<StepId>,
    pub label: String,
    pub span: Span,
}

pub enum StepKind {
    /// A node, a named closure or a channel end.
    Value(Expr),
    Closure(ExprClosure),
    Tap(Expr),
    /// An explicit edge, from a node or else from a channel end.
    Edge(Box<Edge>, Option<StepId>),
    /// The value that made the domain tick.
    Arrival,
    /// The tuple of a fan-in.
    Join,
    /// `?`.
    Try,
}

impl Step {
    /// Whether an object stands behind the step, with hooks and a `run`.
    pub fn is_object(&self) -> bool {
        !matches!(self.kind, StepKind::Join | StepKind::Try)
    }

    /// Whether this starts a chain and may need an automatic edge.
    pub fn is_head(&self) -> bool {
        self.inputs.is_empty()
            && matches!(
                self.kind,
                StepKind::Value(_) | StepKind::Closure(_) | StepKind::Tap(_)
            )
    }
}

impl Region {
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = StepId> {
        self.chains.iter().flatten().copied()
    }
}

impl Domain {
    /// The explicit edge that is the rhythm.
    pub fn edge(&self) -> Option<&Edge> {
        match &self.rhythm.kind {
            RhythmKind::Edge(edge) => Some(edge),
            _ => None,
        }
    }
}

impl Graph {
    pub fn domains(&self) -> impl Iterator<Item = (&Region, &Domain)> {
        self.regions
            .iter()
            .filter_map(|region| Some((region, region.domain.as_ref()?)))
    }

    pub fn domain_of(&self, step: StepId) -> Option<&Domain> {
        self.regions[self.steps[step].region].domain.as_ref()
    }

    /// The step that `id` is, or that it unwraps with `?`.
    pub fn origin(&self, id: StepId) -> &Step {
        match &self.steps[id] {
            Step {
                kind: StepKind::Try,
                inputs,
                ..
            } => self.origin(inputs[0]),
            step => step,
        }
    }

    /// Whether `id` ends a chain, and so may feed an automatic edge.
    pub fn is_end(&self, id: StepId) -> bool {
        self.steps[id].users.is_empty() && self.domain_of(id).is_some()
    }

    /// The chain ends in other domains that may feed `head`.
    pub fn candidates(&self, head: StepId) -> Vec<StepId> {
        let Some(domain) = self.domain_of(head) else {
            return Vec::new();
        };
        let is_candidate = |&id: &StepId| {
            let step = &self.steps[id];
            self.is_end(id)
                && step.region != self.steps[head].region
                && !matches!(step.kind, StepKind::Arrival)
                && domain.driver != Some(id)
        };
        (0..self.steps.len()).filter(is_candidate).collect()
    }

    /// How many explicit edges and rhythms read `id`.
    pub fn explicit_readers(&self, id: StepId) -> usize {
        let reads = |step: &&Step| matches!(step.kind, StepKind::Edge(_, from) if from == Some(id));
        let driven = self
            .domains()
            .filter(|(_, domain)| domain.driver == Some(id));
        self.steps.iter().filter(reads).count() + driven.count()
    }
}
