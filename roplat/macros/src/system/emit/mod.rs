//! The third pass: writes the function.
//!
//! A step's code carries the span of the user's token wherever it appears, so the compiler reports
//! a mistake there, and only once.

mod plan;
mod tick;
mod wiring;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, Ident, Pat, ReturnType, Signature, Stmt, parse_quote};

use super::ast::{Header, name_of};
use super::graph::{Domain, Graph, Item, Region, StepId, StepKind};

/// `quote!` whose local names cannot meet the user's.
macro_rules! code {
    ($($tokens:tt)*) => {
        quote::quote_spanned!(proc_macro2::Span::mixed_site()=> $($tokens)*)
    };
}

/// [`code!`] whose errors point at `$span`.
macro_rules! code_at {
    ($span:expr => $($tokens:tt)*) => {
        quote::quote_spanned!(proc_macro2::Span::mixed_site().located_at($span)=> $($tokens)*)
    };
}

use {code, code_at};

/// The system function.
pub fn system(header: &Header, graph: &Graph) -> TokenStream {
    let (signature, arguments) = signature(header);
    let Header {
        attributes,
        visibility,
        ..
    } = header;
    let plan = plan::plan(&signature.ident, graph);
    let items = graph.items.iter().map(|item| match item {
        Item::Rust(statement) => statement.to_token_stream(),
        Item::Once(region) => once(graph, &graph.regions[*region]),
        Item::Domains => domains(graph),
    });
    let no_feeds = graph
        .domains()
        .next()
        .is_none()
        .then(|| code!(feeds.are(());));
    let has_tail = matches!(graph.items.last(), Some(Item::Rust(last))
        if matches!(**last, Stmt::Expr(_, None)) || matches!(&**last, Stmt::Macro(m) if m.semi_token.is_none()));
    let output = output(header);
    let result = match (&header.signature.output, has_tail) {
        (ReturnType::Type(..), true) => None,
        (_, true) => Some(code!(; ::core::result::Result::Ok(()))),
        (_, false) => Some(code!(::core::result::Result::Ok(()))),
    };
    code! {
        #(#attributes)*
        #[allow(unused_mut)]
        #visibility #signature {
            use ::roplat::system::__private::{self as __roplat, methods::*};
            __roplat::system::<#output, _, _>(#plan, move |mut wiring, feeds| async move {
                #(#arguments)*
                #no_feeds
                #(#items)*
                #result
            })
        }
    }
}

/// The error, in a function of the right type, so that its callers add no errors of their own.
pub fn placeholder(header: &Header, error: syn::Error) -> TokenStream {
    let (signature, _) = signature(header);
    let (visibility, output, error) = (
        &header.visibility,
        output(header),
        error.into_compile_error(),
    );
    code! {
        #[allow(unused)]
        #visibility #signature {
            let system: ::roplat::System<::core::future::Pending<#output>> = { #error };
            system
        }
    }
}

fn output(header: &Header) -> TokenStream {
    match &header.signature.output {
        ReturnType::Default => quote!(::roplat::Result<()>),
        ReturnType::Type(_, declared) => declared.to_token_stream(),
    }
}

/// The new signature, and the statements that move every argument into the future, as `async fn` does.
fn signature(header: &Header) -> (Signature, Vec<TokenStream>) {
    let (mut signature, output) = (header.signature.clone(), output(header));
    signature.asyncness = None;
    signature.output =
        parse_quote!(-> ::roplat::System<impl ::core::future::Future<Output = #output>>);
    let mut moves = Vec::new();
    for (index, argument) in signature.inputs.iter_mut().enumerate() {
        if let FnArg::Typed(argument) = argument {
            let name = match &*argument.pat {
                Pat::Ident(pattern) => pattern.ident.clone(),
                _ => format_ident!("argument{index}", span = Span::mixed_site()),
            };
            let pattern = std::mem::replace(&mut *argument.pat, parse_quote!(#name));
            moves.push(code!(let mut argument = #name; let #pattern = argument;));
        }
    }
    (signature, moves)
}

/// Chains outside any domain: they run where they stand, on the caller's task.
fn once(graph: &Graph, region: &Region) -> TokenStream {
    let (wiring, tick) = (wiring::once(graph, region), tick::tick(graph, region));
    let (objects, (names, kept)) = (objects(graph, region), handed_back(graph, region));
    let init = for_objects(
        graph,
        &objects,
        |id, at, it| code_at!(at => once.init(#id, &mut #it).await;),
    );
    let shut_down = for_objects(
        graph,
        &objects,
        |id, at, it| code_at!(at => once.shut_down(#id, &mut #it).await;),
    );
    let shut_down = shut_down.iter().rev();
    let values = for_objects(
        graph,
        &kept,
        |_, at, it| code_at!(at => __roplat::Step::into_inner(#it)),
    );
    code! {
        #[allow(unused_variables, clippy::unused_unit)]
        let (#(mut #names,)*) = {
            #wiring
            let mut once = wiring.once();
            #(#init)*
            once.run(async { let draining = false; #tick }).await;
            #(#shut_down)*
            once.finish()?;
            (#(#values,)*)
        };
    }
}

/// Wires all domains, runs each on a thread, and waits for them.
fn domains(graph: &Graph) -> TokenStream {
    let wiring = wiring::domains(graph);
    let (mut names, mut kept, mut threads, mut results, mut returns) =
        (vec![], vec![], vec![], vec![], vec![]);
    for (region, domain) in graph.domains() {
        let result = format_ident!("result{}", domain.index, span = Span::mixed_site());
        let (variables, steps) = handed_back(graph, region);
        let thread = thread(graph, region, domain, &steps);
        let objects = steps.iter().map(|&id| local(graph, "object", id));
        threads.push(code!(let #result = #thread;));
        returns.push(code!(let (#(#objects,)*) = #result.take();));
        results.push(result);
        names.extend(variables);
        kept.extend(steps);
    }
    let values = for_objects(
        graph,
        &kept,
        |_, at, it| code_at!(at => __roplat::Step::into_inner(__roplat::Sendable::into_inner(#it))),
    );
    code! {
        #[allow(unused_variables, clippy::unused_unit)]
        let (#(mut #names,)*) = {
            let (launch, #(#results,)*) = {
                #wiring
                let mut launch = wiring.launch()?;
                #(#threads)*
                (launch, #(#results,)*)
            };
            launch.finish().await?;
            #(#returns)*
            (#(#values,)*)
        };
    }
}

fn thread(graph: &Graph, region: &Region, domain: &Domain, handed_back: &[StepId]) -> TokenStream {
    let objects = objects(graph, region);
    let pack = |_, at, it| code_at!(at => __roplat::Sendable::new(#it));
    let moved = for_objects(graph, &objects, |id, at, it| {
        let packed = pack(id, at, it.clone());
        code_at!(at => let #it = #packed;)
    });
    let unpacked = for_objects(
        graph,
        &objects,
        |_, at, it| code_at!(at => let mut #it = #it.into_inner();),
    );
    let hooks = for_objects(
        graph,
        &objects,
        |id, at, it| code_at!(at => __roplat::hooks(#id, &mut #it)),
    );
    let handed_back = for_objects(graph, handed_back, pack);
    let arrive = for_objects(
        graph,
        domain.arrival.as_slice(),
        |_, at, it| code_at!(at => #it.put(arrival);),
    );
    let (index, rhythm, tick) = (domain.index, rhythm(domain), tick::tick(graph, region));
    code_at! { domain.rhythm.span => {
        #(#moved)*
        launch.spawn(#index, #rhythm, move |domain| {
            #(#unpacked)*
            __roplat::Domain::init(domain, &mut [#(#hooks),*]);
            __roplat::Domain::run(domain, |arrival, waiter| {
                let draining = ::core::option::Option::is_none(&arrival);
                #(#arrive)*
                #tick
            });
            __roplat::Domain::shut_down(domain, &mut [#(#hooks),*]);
            (#(#handed_back,)*)
        })
    }}
}

fn objects(graph: &Graph, region: &Region) -> Vec<StepId> {
    region
        .steps()
        .filter(|&id| graph.steps[id].is_object())
        .collect()
}

/// The user's variables that a region takes and gives back after it has run, and their steps.
fn handed_back<'a>(graph: &'a Graph, region: &Region) -> (Vec<&'a Ident>, Vec<StepId>) {
    let variable = |id: StepId| {
        let name = match &graph.steps[id].kind {
            StepKind::Value(value) => name_of(value)?,
            StepKind::Edge(edge, None) => name_of(&edge.source)?,
            _ => return None,
        };
        graph.variables.contains(name).then_some((name, id))
    };
    region.steps().filter_map(variable).unzip()
}

/// Code for each of `steps`, from its number, its span and the variable that holds its object.
fn for_objects(
    graph: &Graph,
    steps: &[StepId],
    code: impl Fn(StepId, Span, Ident) -> TokenStream,
) -> Vec<TokenStream> {
    steps
        .iter()
        .map(|&id| code(id, graph.steps[id].span, local(graph, "object", id)))
        .collect()
}

/// The variable that holds something of a step: its object, type, outlet or value.
fn local(graph: &Graph, role: &str, id: StepId) -> Ident {
    format_ident!(
        "{role}{id}",
        span = Span::mixed_site().located_at(graph.steps[id].span)
    )
}

/// The variable that holds a domain's rhythm.
fn rhythm(domain: &Domain) -> Ident {
    format_ident!(
        "rhythm{}",
        domain.index,
        span = Span::mixed_site().located_at(domain.rhythm.span)
    )
}

/// Whether a step's values may leave its chain.
fn has_outlet(graph: &Graph, id: StepId) -> bool {
    let is_arrival = matches!(graph.steps[id].kind, StepKind::Arrival);
    graph.explicit_readers(id) > 0
        || graph.is_end(id) && (is_arrival || graph.domains().count() > 1)
}
