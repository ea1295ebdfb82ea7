//! The code that runs before the first tick: it makes each step's object and the channels.
//!
//! Beside its object, each step gets an empty value that stands for the type of its output. Those
//! give closures their argument types and let the compiler find the automatic edges.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident};
use syn::{ExprClosure, ExprMethodCall, Ident, Index, Pat};

use super::plan::is_in_fan_in;
use super::{code, code_at, has_outlet, local, rhythm};
use crate::system::ast::{Edge, EdgeKind, RhythmKind, name_of};
use crate::system::graph::{Domain, Graph, Region, StepId, StepKind};

/// Wires chains that run once.
pub fn once(graph: &Graph, region: &Region) -> TokenStream {
    let steps: Vec<_> = region.steps().collect();
    let mut code = objects(graph, &steps, TokenStream::new());
    code.extend(code!(let ends = ();));
    code.extend(
        steps
            .iter()
            .filter(|&&id| graph.steps[id].is_head())
            .map(|&id| search(graph, id)),
    );
    code
}

/// Wires all domains.
pub fn domains(graph: &Graph) -> TokenStream {
    let steps: Vec<_> = graph
        .domains()
        .flat_map(|(region, _)| region.steps())
        .collect();
    let heads: Vec<_> = steps
        .iter()
        .copied()
        .filter(|&id| graph.steps[id].is_head())
        .collect();
    let rhythms = graph
        .domains()
        .map(|(_, domain)| make_rhythm(graph, domain))
        .collect();
    let mut code = objects(graph, &steps, rhythms);
    let ends = (0..graph.steps.len())
        .filter(|&id| graph.is_end(id))
        .map(|id| end(graph, id));
    code.extend(code!(let ends = (#(#ends,)*);));
    code.extend(heads.iter().map(|&id| search(graph, id)));
    code.extend(
        steps
            .iter()
            .filter(|&&id| has_outlet(graph, id))
            .map(|&id| outlet(graph, id)),
    );
    let verdicts: Vec<_> = heads
        .iter()
        .map(|&id| (id, local(graph, "verdict", id)))
        .collect();
    let verdicts = tree(&verdicts);
    code!(#code feeds.are(#verdicts);)
}

/// Nested pairs, as shallow as can be, so that no number of chains meets the recursion limit.
fn tree(verdicts: &[(StepId, Ident)]) -> TokenStream {
    match verdicts {
        [] => code!(()),
        [(id, verdict)] => code_at!(verdict.span() => #verdict.at::<#id>()),
        _ => {
            let (left, right) = verdicts.split_at(verdicts.len() / 2);
            let (left, right) = (tree(left), tree(right));
            code!((#left, #right))
        }
    }
}

/// Named nodes come first: edges and rhythms in any domain need their types.
fn objects(graph: &Graph, steps: &[StepId], rhythms: TokenStream) -> TokenStream {
    let (early, late): (Vec<_>, Vec<_>) = steps
        .iter()
        .partition(|&&id| matches!(graph.origin(id).kind, StepKind::Value(_)));
    let mut code: TokenStream = early.iter().map(|&id| object(graph, id)).collect();
    code.extend(rhythms);
    for &id in steps {
        if late.contains(&id) {
            code.extend(object(graph, id));
        }
        let (step, object) = (&graph.steps[id], local(graph, "object", id));
        match step.inputs[..] {
            [input] if step.is_object() => {
                let input = local(graph, "output", input);
                code.extend(code_at!(step.span => let joint = __roplat::joint(#input, #object); let mut #object = __roplat::fit(joint);));
            }
            [] if graph.domain_of(id).is_some() => {
                code.extend(code_at!(step.span => wiring.root(#id, &#object);));
            }
            _ => {}
        }
    }
    code
}

fn object(graph: &Graph, id: StepId) -> TokenStream {
    let step = &graph.steps[id];
    let (object, output) = (local(graph, "object", id), local(graph, "output", id));
    let inputs: Vec<_> = step
        .inputs
        .iter()
        .map(|&input| local(graph, "output", input))
        .collect();
    let value = match &step.kind {
        StepKind::Join => {
            return code_at!(step.span => let #output = __roplat::Type::of(|| (#(#inputs.value(),)*)););
        }
        StepKind::Try => {
            return code_at!(step.span => let input = #(#inputs)*; let #output = __roplat::unwrapped(input););
        }
        StepKind::Value(value) => code_at!(step.span => __roplat::step(#value)),
        StepKind::Tap(name) => {
            code_at!(step.span => __roplat::step(::roplat::system::Tap::new(#name)))
        }
        StepKind::Closure(closure) => self::closure(graph, id, closure.clone()),
        StepKind::Edge(edge, from) => inlet(graph, id, edge, *from),
        StepKind::Arrival => {
            let rhythm = graph.domain_of(id).map(rhythm);
            code_at!(step.span => __roplat::Arrival::of(&#rhythm))
        }
    };
    code_at!(step.span => let mut #object = #value; let #output = __roplat::output(&#object);)
}

fn closure(graph: &Graph, id: StepId, mut closure: ExprClosure) -> TokenStream {
    let step = &graph.steps[id];
    if graph.domain_of(id).is_some() {
        closure.capture = Some(Default::default());
    }
    if closure.inputs.is_empty() {
        closure
            .inputs
            .push(Pat::Type(syn::parse_quote_spanned!(step.span=> (): ())));
    }
    let input = match step.inputs[..] {
        [input] => local(graph, "output", input).into_token_stream(),
        _ => code!(__roplat::Type::new()),
    };
    let make = if closure.asyncness.is_some() {
        "async_closure"
    } else {
        "closure"
    };
    let make = Ident::new(make, step.span);
    code_at!(step.span => __roplat::#make(#input, #closure))
}

/// The reading end of an explicit edge: a new channel from a node, or the user's own end.
fn channel(graph: &Graph, edge: &Edge, from: Option<StepId>, to: StepId) -> TokenStream {
    let (span, source) = (graph.steps[to].span, &edge.source);
    let Some(from) = from else {
        return code_at!(span => __roplat::source(#source));
    };
    let output = local(graph, "output", from);
    match &edge.kind {
        EdgeKind::Latest { .. } => code_at!(span => wiring.latest(#output, #from)),
        EdgeKind::Queue {
            drop_oldest: false, ..
        } => code_at!(span => wiring.queue(#output, #from, #to, capacity)),
        EdgeKind::Queue {
            drop_oldest: true, ..
        } => code_at!(span => wiring.drop_oldest(#output, #from, capacity)),
    }
}

/// The `capacity` that [`channel`] and [`inlet`] use.
fn capacity(edge: &Edge, to: StepId, span: Span) -> Option<TokenStream> {
    match &edge.kind {
        EdgeKind::Queue { capacity, .. } => {
            Some(code_at!(span => let capacity = wiring.capacity(#to, #capacity)?;))
        }
        EdgeKind::Latest { .. } => None,
    }
}

fn inlet(graph: &Graph, id: StepId, edge: &Edge, from: Option<StepId>) -> TokenStream {
    let span = graph.steps[id].span;
    let (capacity, channel) = (capacity(edge, id, span), channel(graph, edge, from, id));
    let inlet = match &edge.kind {
        EdgeKind::Latest { max_age, or } => {
            let (max_age, or) = (max_age.iter(), or.iter());
            code_at!(span => __roplat::Latest::new(#channel) #(.max_age(#max_age))* #(.or(#or))*)
        }
        EdgeKind::Queue { drop_oldest, .. } => {
            let delivery = if is_in_fan_in(graph, id) {
                Some(code_at!(span => .batched().even_if_empty()))
            } else {
                (!user_names_its_input(graph, id)).then(|| code_at!(span => .batched()))
            };
            code_at!(span => __roplat::Queued::new(#channel, capacity, #drop_oldest) #delivery)
        }
    };
    code_at!(span => { #capacity #inlet })
}

/// Whether the type of the next step's input can choose between a batch and single values.
fn user_names_its_input(graph: &Graph, id: StepId) -> bool {
    graph.steps[id]
        .users
        .iter()
        .any(|&user| match &graph.steps[user].kind {
            StepKind::Value(_) => true,
            StepKind::Closure(closure) => matches!(closure.inputs.first(), Some(Pat::Type(_))),
            StepKind::Tap(_) => user_names_its_input(graph, user),
            _ => false,
        })
}

fn make_rhythm(graph: &Graph, domain: &Domain) -> TokenStream {
    let (span, index, name) = (domain.rhythm.span, domain.index, rhythm(domain));
    let value = match &domain.rhythm.kind {
        RhythmKind::Timer { hertz } => code_at!(span => ::roplat::system::Timer::hz(#hertz)),
        RhythmKind::Count(ticks) => code_at!(span => ::roplat::system::Count::new(#ticks)),
        RhythmKind::Value(value) => value.to_token_stream(),
        RhythmKind::Edge(edge) => {
            let arrival = domain.arrival.expect("an edge carries values");
            let (capacity, channel) = (
                capacity(edge, arrival, span),
                channel(graph, edge, domain.driver, arrival),
            );
            let end = match (&edge.kind, domain.driver) {
                (EdgeKind::Latest { .. }, None) => {
                    code_at!(span => __roplat::Newest::new(#channel, 1))
                }
                (
                    EdgeKind::Queue {
                        drop_oldest: true, ..
                    },
                    None,
                ) => {
                    code_at!(span => __roplat::Newest::new(#channel, capacity))
                }
                _ => channel,
            };
            code_at!(span => { #capacity #end })
        }
    };
    let options = domain.rhythm.options.iter().map(|option| {
        let ExprMethodCall {
            method,
            turbofish,
            args,
            ..
        } = option;
        code_at!(span => .#method #turbofish(#args))
    });
    code_at!(span => let #name = #value #(#options)*; wiring.rhythm(#index, &#name);)
}

/// Pairs a chain end's type with a type that bears its name, for the compiler's messages.
fn end(graph: &Graph, id: StepId) -> TokenStream {
    let output = local(graph, "output", id);
    let name = match &graph.origin(id).kind {
        StepKind::Value(value) => name_of(value).cloned(),
        _ => None,
    };
    let name =
        name.unwrap_or_else(|| format_ident!("line_{}", graph.steps[id].span.unwrap().line()));
    let name = Ident::new_raw(
        name.to_string().trim_start_matches("r#"),
        Span::mixed_site(),
    );
    code! {
        __roplat::end(#output, {
            #[allow(non_camel_case_types)]
            enum #name {}
            impl __roplat::Named for #name {
                const STEP: usize = #id;
            }
            __roplat::Type::<#name>::new()
        })
    }
}

/// Holds a head's input type against every end that could feed it, and connects the one that fits.
fn search(graph: &Graph, id: StepId) -> TokenStream {
    let (object, verdict) = (local(graph, "object", id), local(graph, "verdict", id));
    let arrival = graph.domain_of(id).and_then(|domain| domain.arrival);
    let place = |end| Index::from((0..end).filter(|&id| graph.is_end(id)).count());
    let arrival = arrival
        .filter(|&arrival| graph.is_end(arrival))
        .map(place)
        .into_iter();
    let ends = graph.candidates(id).into_iter().map(place);
    code_at! { graph.steps[id].span =>
        let #verdict = __roplat::search(&#object, &ends, |search, _ends| {
            search.start() #(.against(_ends.#arrival).judge().by_rhythm())* #(.against(_ends.#ends).judge())*
        });
        let mut #object = #verdict.connect(#object, #id, &mut wiring);
    }
}

fn outlet(graph: &Graph, id: StepId) -> TokenStream {
    let (outlet, output) = (local(graph, "outlet", id), local(graph, "output", id));
    let span = graph.steps[id].span;
    let cloner = match graph.explicit_readers(id) {
        0 | 1 => code_at!(span => #output.cloner()),
        _ => code_at!(span => __roplat::cloner(#output)),
    };
    code_at!(span => let mut #outlet = wiring.outlet(#id, #cloner)?;)
}
