//! The constant that describes the graph to the run time.

use proc_macro2::TokenStream;
use syn::Ident;
use syn::ext::IdentExt;

use super::code;
use crate::system::ast::{Edge, EdgeKind};
use crate::system::graph::{Graph, StepId, StepKind};

pub fn plan(name: &Ident, graph: &Graph) -> TokenStream {
    let name = name.unraw().to_string();
    let domains = graph.domains().map(|(_, domain)| &domain.rhythm.label);
    let steps = (0..graph.steps.len()).map(|id| step(graph, id));
    code!(&__roplat::Plan { name: #name, domains: &[#(#domains),*], steps: &[#(#steps),*] })
}

fn step(graph: &Graph, id: StepId) -> TokenStream {
    let step = &graph.steps[id];
    let (name, inputs) = (&step.label, &step.inputs);
    let domain = graph.domain_of(id);
    let role = match &step.kind {
        StepKind::Arrival => code!(Arrival),
        StepKind::Join => code!(Join),
        StepKind::Try => code!(Try),
        _ => code!(Node),
    };
    let feed = match &step.kind {
        StepKind::Edge(edge, Some(from)) => Some(feed(edge, *from, is_in_fan_in(graph, id), false)),
        StepKind::Arrival => {
            domain.and_then(|domain| Some(feed(domain.edge()?, domain.driver?, false, true)))
        }
        _ => None,
    };
    let (domain, feed) = (option(domain.map(|domain| domain.index)), option(feed));
    code! {
        __roplat::StepPlan {
            name: #name,
            role: __roplat::Role::#role,
            domain: #domain,
            inputs: &[#(#inputs),*],
            feed: #feed,
        }
    }
}

fn feed(edge: &Edge, from: StepId, in_fan_in: bool, drives: bool) -> TokenStream {
    let (channel, needed) = match &edge.kind {
        EdgeKind::Latest { max_age, or } => (code!(Latest), max_age.is_none() && or.is_none()),
        EdgeKind::Queue {
            drop_oldest: false, ..
        } => (code!(Queue), !in_fan_in),
        EdgeKind::Queue {
            drop_oldest: true, ..
        } => (code!(DropOldest), !in_fan_in),
    };
    code!(__roplat::Feed { from: #from, channel: __roplat::Channel::#channel, needed: #needed, drives: #drives })
}

/// Whether a fan-in takes the step's value.
pub fn is_in_fan_in(graph: &Graph, id: StepId) -> bool {
    graph.steps[id]
        .users
        .iter()
        .any(|&user| matches!(graph.steps[user].kind, StepKind::Join))
}

fn option(value: Option<impl quote::ToTokens>) -> TokenStream {
    match value {
        Some(value) => code!(::core::option::Option::Some(#value)),
        None => code!(::core::option::Option::None),
    }
}
