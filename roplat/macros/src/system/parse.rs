//! The first pass: from tokens to syntax.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{BinOp, Block, Error, Expr, ExprMethodCall, Ident, ItemFn, PatIdent, Result, Stmt};

use super::ast::{
    Body, Chain, Edge, EdgeKind, Header, Rhythm, RhythmKind, Statement, Term, TermKind, name_of,
};

const FASTEST_TIMER_HZ: u32 = 1_000_000;

/// Splits the function into its header and its body.
pub fn function(arguments: TokenStream, item: TokenStream) -> Result<(Header, Block)> {
    if !arguments.is_empty() {
        return Err(Error::new_spanned(
            arguments,
            "`#[roplat::system]` takes no arguments",
        ));
    }
    let function: ItemFn = syn::parse2(item)?;
    let header = Header {
        attributes: function.attrs,
        visibility: function.vis,
        signature: function.sig,
    };
    Ok((header, *function.block))
}

/// Tells the chains and the domains from the plain Rust between them.
pub fn body(header: &Header, block: Block) -> Result<Body> {
    if header.signature.asyncness.is_none() {
        return Err(Error::new_spanned(
            header.signature.fn_token,
            "a system is an `async fn`",
        ));
    }
    let mut variables = Variables::default();
    variables.visit_signature(&header.signature);
    let mut statements = Vec::new();
    for statement in block.stmts {
        if let Stmt::Local(local) = &statement {
            variables.visit_pat(&local.pat);
        }
        let operands = match &statement {
            Stmt::Expr(expression, _) => operands(expression.clone()),
            _ => Vec::new(),
        };
        match (operands.as_slice(), statements.last_mut()) {
            ([] | [_], _) => statements.push(Statement::Rust(Box::new(statement))),
            ([head, Expr::Block(domain)], _) => statements.push(Statement::Domain(
                Box::new(rhythm(head.clone(), &variables.0)?),
                chains(&domain.block)?,
            )),
            (_, Some(Statement::Once(chains))) => chains.push(terms(operands)?),
            _ => statements.push(Statement::Once(vec![terms(operands)?])),
        }
    }
    Ok(Body {
        statements,
        variables: variables.0,
    })
}

#[derive(Default)]
struct Variables(HashSet<Ident>);

impl Visit<'_> for Variables {
    fn visit_pat_ident(&mut self, pattern: &PatIdent) {
        self.0.insert(pattern.ident.clone());
    }
}

/// The expressions that `>>` joins. Rust reads `|x| f(x) >> b` as one closure; here it is two terms.
fn operands(expression: Expr) -> Vec<Expr> {
    match expression {
        Expr::Binary(binary) if matches!(binary.op, BinOp::Shr(_)) => {
            let mut all = operands(*binary.left);
            all.extend(operands(*binary.right));
            all
        }
        Expr::Closure(mut closure) => {
            let mut all = operands(*closure.body);
            closure.body = Box::new(all.remove(0));
            all.insert(0, Expr::Closure(closure));
            all
        }
        Expr::Group(group) => operands(*group.expr),
        other => vec![other],
    }
}

fn chains(block: &Block) -> Result<Vec<Chain>> {
    let chain = |statement: &Stmt| match statement {
        Stmt::Expr(expression, _) => terms(operands(expression.clone())),
        other => Err(Error::new_spanned(
            other,
            "a domain holds only chains, such as `a >> b;`: move this above the domain, or into a closure",
        )),
    };
    block.stmts.iter().map(chain).collect()
}

fn terms(operands: Vec<Expr>) -> Result<Chain> {
    operands.into_iter().map(term).collect()
}

fn term(expression: Expr) -> Result<Term> {
    let (mut span, label) = (expression.span(), label(&expression));
    let refuse = |message| Err(Error::new_spanned(&expression, message));
    let branch = |branch: &Expr| terms(operands(branch.clone()));
    let kind = match &expression {
        Expr::Try(attempt) => {
            span = attempt.question_token.span;
            TermKind::Try(Box::new(term((*attempt.expr).clone())?))
        }
        Expr::Paren(inner) => TermKind::Group(vec![branch(&inner.expr)?]),
        Expr::Tuple(tuple) if tuple.elems.is_empty() => return refuse("`()` is not a node"),
        Expr::Tuple(tuple) => {
            TermKind::Group(tuple.elems.iter().map(branch).collect::<Result<_>>()?)
        }
        Expr::Closure(closure) if closure.inputs.len() > 1 => {
            return refuse("a node has one input: after a fan-in, write `|(a, b)|`");
        }
        Expr::Closure(closure) => TermKind::Closure(closure.clone()),
        Expr::Block(_) => {
            return refuse(
                "a domain is a statement of its own, `rhythm >> { … };`, and cannot be nested or chained",
            );
        }
        Expr::Lit(_) => {
            return refuse(
                "a literal is not a node: write `(|| value)` for a source, or `{ x >> n }` for a shift in a closure",
            );
        }
        _ => match (call(&expression, "tap"), method_calls(expression.clone())) {
            (Some(arguments), _) => {
                let [name] = exactly(arguments, &expression, "`tap(\"name\")`")?;
                TermKind::Tap(name)
            }
            (None, (receiver, mut options)) => match edge(&receiver, &mut options)? {
                Some(edge) if options.is_empty() => TermKind::Edge(Box::new(edge)),
                Some(_) => return Err(unknown_option(&options[0].method)),
                None => TermKind::Value(expression),
            },
        },
    };
    Ok(Term { kind, label, span })
}

fn unknown_option(method: &Ident) -> Error {
    Error::new_spanned(
        method,
        format!(
            "this edge has no option `{method}`: `latest` takes `.max_age(duration)` or `.or(value)`, \
             and `queue` takes `.drop_oldest()`"
        ),
    )
}

/// Reads `latest(…)` or `queue(…)`, and removes from `options` those that are the edge's own.
fn edge(receiver: &Expr, options: &mut Vec<ExprMethodCall>) -> Result<Option<Edge>> {
    let mut option = |name: &str| {
        let call = options.remove(options.iter().position(|call| call.method == name)?);
        Some((call.args.into_iter().collect::<Vec<_>>(), call.method))
    };
    if let Some(arguments) = call(receiver, "latest") {
        let [source] = exactly(arguments, receiver, "`latest(node)`")?;
        let mut argument = |name, form| match option(name) {
            Some((arguments, method)) => {
                exactly(arguments, &method, form).map(|[only]| Some(Box::new(only)))
            }
            None => Ok(None),
        };
        let max_age = argument("max_age", "`.max_age(duration)`")?;
        let or = argument("or", "`.or(value)`")?;
        return Ok(Some(Edge {
            source,
            kind: EdgeKind::Latest { max_age, or },
        }));
    }
    if let Some(arguments) = call(receiver, "queue") {
        let [source, capacity] = exactly(arguments, receiver, "`queue(node, capacity)`")?;
        if capacity.to_token_stream().to_string() == "0" {
            return Err(Error::new_spanned(
                capacity,
                "a queue holds at least one value",
            ));
        }
        let drop_oldest = option("drop_oldest")
            .map(|(arguments, method)| exactly::<0>(arguments, &method, "`.drop_oldest()`"))
            .transpose()?
            .is_some();
        return Ok(Some(Edge {
            source,
            kind: EdgeKind::Queue {
                capacity: Box::new(capacity),
                drop_oldest,
            },
        }));
    }
    Ok(None)
}

fn rhythm(expression: Expr, variables: &HashSet<Ident>) -> Result<Rhythm> {
    let (receiver, mut options) = method_calls(expression);
    let (span, label) = (receiver.span(), label(&receiver));
    let undeclared = name_of(&receiver).filter(|name| !variables.contains(name));
    let kind = if let Some(hertz) = undeclared.and_then(timer_rate) {
        RhythmKind::Timer { hertz: hertz? }
    } else if let Some(arguments) = call(&receiver, "count") {
        let [ticks] = exactly(arguments, &receiver, "`count(ticks)`")?;
        RhythmKind::Count(ticks)
    } else if let Some(edge) = edge(&receiver, &mut options)? {
        if let EdgeKind::Latest { max_age, or } = &edge.kind
            && let Some(option) = max_age.as_ref().or(or.as_ref())
        {
            return Err(Error::new_spanned(
                option,
                "this domain ticks only when a value arrives, so none is ever old or missing: \
                 drive it with a timer, and put this edge in a chain",
            ));
        }
        RhythmKind::Edge(Box::new(edge))
    } else {
        RhythmKind::Value(receiver)
    };
    Ok(Rhythm {
        kind,
        options,
        label,
        span,
    })
}

/// The rate in a name that begins with `timer_` and a digit.
fn timer_rate(name: &Ident) -> Option<Result<u32>> {
    let text = name.to_string();
    let rate = text.strip_prefix("timer_")?;
    let (digits, unit) = rate.split_at(
        rate.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(rate.len()),
    );
    let refuse = |message| Some(Err(Error::new_spanned(name, message)));
    let scale = match unit {
        _ if digits.is_empty() => return None,
        "hz" => 1,
        "khz" => 1000,
        _ => {
            return refuse(
                "a timer is named `timer_<n>hz` or `timer_<n>khz`; for other rates write \
                 `Timer::hz(0.5)` or `Timer::every(period)`",
            );
        }
    };
    match digits.parse().unwrap_or(u32::MAX).saturating_mul(scale) {
        0 => refuse("a timer with a rate of zero never ticks: give it a rate, as in `timer_100hz`"),
        hertz @ ..=FASTEST_TIMER_HZ => Some(Ok(hertz)),
        _ => refuse("the fastest timer is `timer_1000khz`; `count(n)` runs as fast as it can"),
    }
}

/// The arguments, if `expression` calls the plain name `function`.
fn call(expression: &Expr, function: &str) -> Option<Vec<Expr>> {
    match expression {
        Expr::Call(call) if name_of(&call.func)? == function => {
            Some(call.args.iter().cloned().collect())
        }
        _ => None,
    }
}

fn exactly<const N: usize>(
    arguments: Vec<Expr>,
    place: &dyn ToTokens,
    form: &str,
) -> Result<[Expr; N]> {
    arguments
        .try_into()
        .map_err(|_| Error::new_spanned(place, format!("expected {form}")))
}

/// Splits `a.b().c()` into `a` and the calls.
fn method_calls(expression: Expr) -> (Expr, Vec<ExprMethodCall>) {
    match expression {
        Expr::MethodCall(call) => {
            let (receiver, mut calls) = method_calls((*call.receiver).clone());
            calls.push(call);
            (receiver, calls)
        }
        other => (other, Vec::new()),
    }
}

/// A short name for errors and drawings.
fn label(expression: &Expr) -> String {
    match expression {
        Expr::Closure(closure) => format!("closure at line {}", closure.span().unwrap().line()),
        Expr::Lit(literal) => literal.to_token_stream().to_string(),
        Expr::MethodCall(call) => label(&call.receiver),
        Expr::Struct(value) => label(&Expr::Verbatim(value.path.to_token_stream())),
        Expr::Call(call) => {
            let argument = |argument: &Expr| match argument {
                Expr::Lit(_) | Expr::Path(_) => label(argument),
                _ => "…".to_owned(),
            };
            let arguments: Vec<_> = call.args.iter().map(argument).collect();
            format!("{}({})", label(&call.func), arguments.join(", "))
        }
        other => other
            .to_token_stream()
            .to_string()
            .replace(char::is_whitespace, ""),
    }
}
