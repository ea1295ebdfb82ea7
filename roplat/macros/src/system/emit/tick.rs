//! The code of one tick.
//!
//! Steps that hand a value straight on form a *run*, and become plain consecutive calls. A run's
//! last value is kept as an `Option`, which is `None` if the run was skipped.

use proc_macro2::TokenStream;

use super::{code, code_at, has_outlet, local};
use crate::system::graph::{Graph, Region, StepId, StepKind};

/// An expression of type `Result<(), Halt>`. It needs `draining: bool` in scope, and in a
/// domain a `waiter`.
pub fn tick(graph: &Graph, region: &Region) -> TokenStream {
    let chains = region.chains.iter().map(|chain| self::chain(graph, chain));
    code!(#(#chains)* __roplat::DONE)
}

fn chain(graph: &Graph, steps: &[StepId]) -> TokenStream {
    let roots = steps
        .iter()
        .filter(|&&id| graph.steps[id].inputs.is_empty())
        .map(|&id| {
            let object = local(graph, "object", id);
            code_at!(graph.steps[id].span => __roplat::Step::passes(&mut #object, draining))
        });
    let order: Vec<_> = steps
        .iter()
        .copied()
        .filter(|&id| !is_run_by_fan_in(graph, id))
        .collect();
    let continues = |&before: &StepId, &after: &StepId| {
        graph.steps[before].users == [after] && graph.steps[after].inputs == [before]
    };
    let mut uses = Uses(graph.steps.iter().map(|step| step.users.len()).collect());
    let runs = order
        .chunk_by(continues)
        .map(|steps| run(graph, steps, &mut uses));
    code! {
        for _ in 0..0usize #(.max(#roots))* {
            #(#runs)*
        }
    }
}

/// A source that only a fan-in reads runs when all the other members are there, so that nothing is
/// taken from a queue and then thrown away.
fn is_run_by_fan_in(graph: &Graph, id: StepId) -> bool {
    let step = &graph.steps[id];
    step.inputs.is_empty()
        && !has_outlet(graph, id)
        && matches!(step.users[..], [user] if matches!(graph.steps[user].kind, StepKind::Join))
}

/// How many steps have yet to take each value. The last one moves it; the others get clones.
struct Uses(Vec<usize>);

impl Uses {
    fn take(&mut self, graph: &Graph, id: StepId) -> TokenStream {
        let value = local(graph, "value", id);
        self.0[id] -= 1;
        match self.0[id] {
            0 => code!(#value),
            _ => {
                code_at!(graph.steps[id].span => #value.as_ref().map(|value| __roplat::share(value)))
            }
        }
    }
}

fn run(graph: &Graph, steps: &[StepId], uses: &mut Uses) -> TokenStream {
    let last = steps[steps.len() - 1];
    let start = start(graph, steps[0], uses);
    let calls = steps.iter().map(|&id| {
        let (step, outlet) = (&graph.steps[id], local(graph, "outlet", id));
        let call = match step.kind {
            StepKind::Join => None,
            StepKind::Try => Some(code_at! { step.span =>
                let ::core::option::Option::Some(value) = __roplat::check(value, #id)? else {
                    break 'run ::core::option::Option::None;
                };
            }),
            _ => {
                let (require, call) = (require_ready(graph, id), call(graph, id, code!(value)));
                Some(code!(#require let value = #call;))
            }
        };
        let send = has_outlet(graph, id).then(|| match step.users[..] {
            [] => code_at!(step.span => #outlet.send(value)?; let value = ();),
            _ => code_at!(step.span => #outlet.send(__roplat::share(&value))?;),
        });
        code!(#call #send)
    });
    let value = local(graph, "value", last);
    let keep = if graph.steps[last].users.is_empty() {
        code!(_)
    } else {
        code!(#value)
    };
    code! {
        let #keep = 'run: {
            #start
            #(#calls)*
            ::core::option::Option::Some(value)
        };
    }
}

/// Binds `value` to the input of a run's first step, or leaves the run.
fn start(graph: &Graph, id: StepId, uses: &mut Uses) -> TokenStream {
    let step = &graph.steps[id];
    let (mut checks, mut members) = (TokenStream::new(), Vec::new());
    for (position, &input) in step.inputs.iter().enumerate() {
        if is_run_by_fan_in(graph, input) {
            checks.extend(require_ready(graph, input));
            members.push(call(graph, input, code!(())));
        } else {
            let (member, value) = (
                local(graph, &format!("member{position}_"), id),
                uses.take(graph, input),
            );
            checks.extend(code! {
                let ::core::option::Option::Some(#member) = #value else {
                    break 'run ::core::option::Option::None;
                };
            });
            members.push(code!(#member));
        }
    }
    code!(#checks let value = (#(#members),*);)
}

/// Leaves the run if a step has nothing to give yet.
fn require_ready(graph: &Graph, id: StepId) -> TokenStream {
    let object = local(graph, "object", id);
    code_at! { graph.steps[id].span =>
        if !__roplat::Step::ready(&mut #object) {
            break 'run ::core::option::Option::None;
        }
    }
}

/// Runs a step. If it panics or fails, the dropped `Blame` tells which one it was.
fn call(graph: &Graph, id: StepId, input: TokenStream) -> TokenStream {
    let object = local(graph, "object", id);
    let span = graph.steps[id].span;
    let future = code_at!(span => __roplat::Step::run(&mut #object, #input));
    let output = match graph.domain_of(id) {
        Some(_) => code_at!(span => waiter.wait(#future)?),
        None => code_at!(span => #future.await),
    };
    code_at! { span => {
        let blame = __roplat::Blame(#id);
        let value = #output;
        blame.clear();
        value
    }}
}
