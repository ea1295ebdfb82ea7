//! The syntax of a system function, before any name is resolved.

use std::collections::HashSet;

use proc_macro2::Span;
use syn::{Attribute, Expr, ExprClosure, ExprMethodCall, Ident, Signature, Stmt, Visibility};

/// All of the function but its body.
pub struct Header {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    pub signature: Signature,
}

pub struct Body {
    pub statements: Vec<Statement>,
    /// The names that arguments and top-level `let`s bind.
    pub variables: HashSet<Ident>,
}

pub enum Statement {
    Rust(Box<Stmt>),
    /// Consecutive chains outside any domain.
    Once(Vec<Chain>),
    Domain(Box<Rhythm>, Vec<Chain>),
}

/// What stands left of `>> { … }`.
pub struct Rhythm {
    pub kind: RhythmKind,
    /// Trailing calls such as `.priority(80)`, in the order written.
    pub options: Vec<ExprMethodCall>,
    pub label: String,
    pub span: Span,
}

pub enum RhythmKind {
    /// `timer_<n>hz` or `timer_<n>khz`.
    Timer { hertz: u32 },
    /// `count(n)`.
    Count(Expr),
    /// The arrival of values on `latest(…)` or `queue(…)`.
    Edge(Box<Edge>),
    /// Any value that implements `Rhythm`.
    Value(Expr),
}

impl Rhythm {
    /// The name that stands, inside the domain, for the value that arrived.
    pub fn name(&self) -> Option<&Ident> {
        match &self.kind {
            RhythmKind::Edge(edge) => name_of(&edge.source),
            RhythmKind::Value(value) => name_of(value),
            RhythmKind::Timer { .. } | RhythmKind::Count(_) => None,
        }
    }
}

/// Terms joined by `>>`.
pub type Chain = Vec<Term>;

pub struct Term {
    pub kind: TermKind,
    pub label: String,
    pub span: Span,
}

pub enum TermKind {
    /// A name, or an expression that makes a node.
    Value(Expr),
    Closure(ExprClosure),
    /// `tap(name)`.
    Tap(Expr),
    Edge(Box<Edge>),
    /// `(chain, …)`: fan-out, fan-in, or both.
    Group(Vec<Chain>),
    /// `term?`.
    Try(Box<Term>),
}

/// `latest(source)` or `queue(source, capacity)`, with its options.
pub struct Edge {
    pub source: Expr,
    pub kind: EdgeKind,
}

pub enum EdgeKind {
    Latest {
        max_age: Option<Box<Expr>>,
        or: Option<Box<Expr>>,
    },
    Queue {
        capacity: Box<Expr>,
        drop_oldest: bool,
    },
}

/// The identifier, if that is all there is to `expression`.
pub fn name_of(expression: &Expr) -> Option<&Ident> {
    match expression {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}
