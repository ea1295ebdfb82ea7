//! The second pass: resolves names, refuses graphs that cannot run, and orders the steps.

use std::collections::HashMap;

use proc_macro2::Span;
use syn::{Error, Expr, Ident, Result};

use super::ast::{Body, Chain, Rhythm, RhythmKind, Statement, Term, TermKind, name_of};
use super::graph::{Domain, Graph, Item, Region, Step, StepId, StepKind};

/// Builds the graph of a function's body.
pub fn resolve(body: Body) -> Result<Graph> {
    let mut resolver = Resolver::default();
    resolver.graph.variables = body.variables;
    for statement in body.statements {
        let item = match statement {
            Statement::Rust(statement) => Item::Rust(statement),
            Statement::Once(chains) => Item::Once(resolver.region(None, chains)?),
            Statement::Domain(rhythm, chains) => {
                resolver.region(Some(*rhythm), chains)?;
                resolver
                    .graph
                    .items
                    .retain(|item| !matches!(item, Item::Domains));
                Item::Domains
            }
        };
        resolver.graph.items.push(item);
    }
    resolver.connect_edges();
    Ok(resolver.graph)
}

#[derive(Default)]
struct Resolver {
    graph: Graph,
    /// The names of the region being read.
    local: HashMap<Ident, StepId>,
    /// The names of all domains' nodes.
    placed: HashMap<Ident, StepId>,
}

/// What a term hands to the next one.
enum Output {
    Step(StepId),
    /// Becomes a step only if something takes it: otherwise each member ends a chain.
    Tuple(Vec<Output>, Span),
}

impl Resolver {
    fn region(&mut self, rhythm: Option<Rhythm>, chains: Vec<Chain>) -> Result<usize> {
        let (index, first) = (self.graph.regions.len(), self.graph.steps.len());
        self.local.clear();
        self.graph.regions.push(Region {
            domain: None,
            chains: Vec::new(),
        });
        self.graph.regions[index].domain = rhythm.map(|rhythm| self.domain(rhythm));
        for chain in chains {
            self.chain(chain, None)?;
        }
        self.graph.regions[index].chains = order(&self.graph.steps, first);
        Ok(index)
    }

    fn domain(&mut self, rhythm: Rhythm) -> Domain {
        let carries_values = matches!(rhythm.kind, RhythmKind::Edge(_) | RhythmKind::Value(_));
        let arrival =
            carries_values.then(|| self.add(StepKind::Arrival, rhythm.label.clone(), rhythm.span));
        self.local.extend(rhythm.name().cloned().zip(arrival));
        Domain {
            index: self.graph.domains().count(),
            rhythm,
            driver: None,
            arrival,
        }
    }

    fn add(&mut self, kind: StepKind, label: String, span: Span) -> StepId {
        let region = self.graph.regions.len() - 1;
        self.graph.steps.push(Step {
            kind,
            region,
            inputs: Vec::new(),
            users: Vec::new(),
            label,
            span,
        });
        self.graph.steps.len() - 1
    }

    fn chain(&mut self, chain: Chain, mut input: Option<StepId>) -> Result<Output> {
        let mut output = None;
        for term in chain {
            if let Some(previous) = output {
                input = Some(self.step_for(previous));
            }
            output = Some(self.term(term, input)?);
        }
        Ok(output.expect("a chain has a term"))
    }

    fn term(&mut self, term: Term, input: Option<StepId>) -> Result<Output> {
        let Term { kind, label, span } = term;
        let step = match kind {
            TermKind::Group(branches) => {
                let branches = branches.into_iter().map(|branch| self.chain(branch, input));
                let mut outputs = branches.collect::<Result<Vec<_>>>()?;
                return Ok(if outputs.len() == 1 {
                    outputs.remove(0)
                } else {
                    Output::Tuple(outputs, span)
                });
            }
            TermKind::Try(inner) => {
                let inner = self.term(*inner, input)?;
                let inner = self.step_for(inner);
                return Ok(Output::Step(self.unwrapped(inner, span)));
            }
            TermKind::Value(value) => self.value(value, label, span, input.is_some())?,
            TermKind::Closure(closure) => self.add(StepKind::Closure(closure), label, span),
            TermKind::Tap(name) => self.add(StepKind::Tap(name), label, span),
            TermKind::Edge(edge) => self.add(StepKind::Edge(edge, None), label, span),
        };
        if let Some(input) = input {
            self.check_link(input, step, span)?;
            self.link(input, step);
        }
        Ok(Output::Step(step))
    }

    /// A variable is one node wherever it is named. A function or a unit struct may be fed again,
    /// and is a new node each time.
    fn value(&mut self, value: Expr, label: String, span: Span, is_fed: bool) -> Result<StepId> {
        let Some(name) = name_of(&value).cloned() else {
            return Ok(self.add(StepKind::Value(value), label, span));
        };
        let is_variable = self.graph.variables.contains(&name);
        if let Some(&known) = self.local.get(&name)
            && (is_variable || !is_fed)
        {
            return Ok(known);
        }
        let step = self.add(StepKind::Value(value), label, span);
        if self.graph.domain_of(step).is_some() {
            let first = *self.placed.entry(name.clone()).or_insert(step);
            if let Some(home) = self
                .graph
                .domain_of(first)
                .filter(|_| is_variable && first != step)
            {
                return Err(Error::new(
                    span,
                    format!(
                        "`{name}` already runs in the domain `{}`, and a node has one domain: \
                         to read its output here, write `latest({name})` or `queue({name}, capacity)`",
                        home.rhythm.label
                    ),
                ));
            }
        }
        self.local.insert(name, step);
        Ok(step)
    }

    /// The one `?` step of `inner`.
    fn unwrapped(&mut self, inner: StepId, span: Span) -> StepId {
        let steps = &self.graph.steps;
        let is_try = |&&user: &&StepId| matches!(steps[user].kind, StepKind::Try);
        if let Some(&known) = steps[inner].users.iter().find(is_try) {
            return known;
        }
        let step = self.add(StepKind::Try, steps[inner].label.clone(), span);
        self.link(inner, step);
        step
    }

    fn step_for(&mut self, output: Output) -> StepId {
        match output {
            Output::Step(step) => step,
            Output::Tuple(members, span) => {
                let members: Vec<_> = members
                    .into_iter()
                    .map(|member| self.step_for(member))
                    .collect();
                let join = self.add(StepKind::Join, "fan-in".to_owned(), span);
                members
                    .into_iter()
                    .for_each(|member| self.link(member, join));
                join
            }
        }
    }

    fn check_link(&self, from: StepId, to: StepId, span: Span) -> Result<()> {
        let steps = &self.graph.steps;
        let (source, target) = (&steps[from].label, &steps[to].label);
        let problem = if matches!(steps[to].kind, StepKind::Edge(..) | StepKind::Arrival) {
            format!("`{target}` takes no input: it can only start a chain")
        } else if reach(to, |step| steps[step].users.clone()).contains(&from) {
            format!(
                "this closes a cycle: `{target}` would need its own output within one tick. \
                 Read the last tick's value instead, as in `latest({source}).or(first_value) >> {target}`"
            )
        } else if let [earlier] = steps[to].inputs[..] {
            let earlier = &steps[earlier].label;
            format!(
                "`{target}` already takes its input from `{earlier}`, and a node runs once in a tick: \
                 to give it both, write `({earlier}, {source}) >> {target}`"
            )
        } else {
            return Ok(());
        };
        Err(Error::new(span, problem))
    }

    fn link(&mut self, from: StepId, to: StepId) {
        self.graph.steps[from].users.push(to);
        self.graph.steps[to].inputs.push(from);
    }

    /// Points the explicit edges at their nodes. What names no node is taken for a channel end.
    fn connect_edges(&mut self) {
        for id in 0..self.graph.steps.len() {
            if let StepKind::Edge(edge, _) = &self.graph.steps[id].kind
                && self.graph.domain_of(id).is_some()
            {
                let node = self.node_named(&edge.source);
                if let StepKind::Edge(_, from) = &mut self.graph.steps[id].kind {
                    *from = node;
                }
            }
        }
        for index in 0..self.graph.regions.len() {
            let edge = self.graph.regions[index]
                .domain
                .as_ref()
                .and_then(Domain::edge);
            let driver = edge.and_then(|edge| self.node_named(&edge.source));
            if let Some(domain) = &mut self.graph.regions[index].domain {
                domain.driver = driver;
            }
        }
    }

    /// The step whose values an edge carries: those of `node?`, if that is the only way it is used.
    fn node_named(&self, source: &Expr) -> Option<StepId> {
        let steps = &self.graph.steps;
        let mut step = *self.placed.get(name_of(source)?)?;
        while let [user] = steps[step].users[..]
            && matches!(steps[user].kind, StepKind::Try)
        {
            step = user;
        }
        Some(step)
    }
}

/// `start`, and all that `next` leads to from there.
fn reach(start: StepId, next: impl Fn(StepId) -> Vec<StepId>) -> Vec<StepId> {
    let (mut found, mut open) = (Vec::new(), vec![start]);
    while let Some(step) = open.pop() {
        if !found.contains(&step) {
            found.push(step);
            open.extend(next(step));
        }
    }
    found
}

/// Groups the steps from `first` on into connected sets. Each is in the order written, except that
/// a step follows its inputs.
fn order(steps: &[Step], first: StepId) -> Vec<Vec<StepId>> {
    fn place(steps: &[Step], step: StepId, chain: &mut Vec<StepId>) {
        if !chain.contains(&step) {
            steps[step]
                .inputs
                .iter()
                .for_each(|&input| place(steps, input, chain));
            chain.push(step);
        }
    }

    let mut chains: Vec<Vec<StepId>> = Vec::new();
    for start in first..steps.len() {
        if chains.iter().all(|chain| !chain.contains(&start)) {
            let mut members = reach(start, |step| {
                [&steps[step].inputs[..], &steps[step].users].concat()
            });
            members.sort_unstable();
            let mut chain = Vec::new();
            members
                .into_iter()
                .for_each(|step| place(steps, step, &mut chain));
            chains.push(chain);
        }
    }
    chains
}
