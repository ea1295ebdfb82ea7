//! Finds, at compile time, the one chain end that can feed the head of a chain.
//!
//! The macro writes `search.start().against(end).judge().against(end).judge()…`. Method
//! lookup prefers an inherent method to a trait's, and a trait's on a value to one on a reference,
//! and skips those whose types do not fit. So each `judge` compares two types, and the type of its
//! result says what has been found so far. `connect` compiles only if that is exactly one end, or
//! if the head needs none.

use std::marker::PhantomData;

use super::edge::LatestEnd;
use super::inlet::{Delivery, Repeatable};
use super::step::Fed;
use super::{Channel, Feed, Latest, Queued, Step, Type, Wiring};
use crate::comm::Consumer;
use crate::system::Batch;

/// A type that bears the name of a chain's last step.
pub trait Named {
    const STEP: usize;
}

/// A chain end called `Name` whose output is `O`.
pub type End<O, Name> = Type<(O, Name)>;

/// The search for an input `I`, which has found `F`.
pub struct Search<I, F>(Type<(I, F)>);

impl<I, F> Default for Search<I, F> {
    fn default() -> Self {
        Self(Type::new())
    }
}

/// A search about to look at an end.
pub struct Probe<I, F, O, Name>(Type<(I, F, O, Name)>);

pub struct Unstarted;
/// The head takes `()`.
pub struct Free;
pub struct Nobody;
/// One end gives `T`, which the head takes whole or in batches.
pub struct One<Name, T, const BATCHED: bool>(Name, T);
/// The domain's own rhythm gives `T`. No other end counts then.
pub struct Own<Name, T>(Name, T);
pub struct Several<First, Second>(First, Second);

/// Only the function's type counts. As it is never called, no code is generated for the comparisons.
pub fn search<S: Step, Ends, Verdict: Default>(
    _: &S,
    _: &Ends,
    _: impl FnOnce(Search<S::Input, Unstarted>, &Ends) -> Verdict,
) -> Verdict {
    Verdict::default()
}

pub fn end<O, Name>(_: Type<O>, _: Type<Name>) -> End<O, Name> {
    Type::new()
}

impl Search<(), Unstarted> {
    pub fn start(self) -> Search<(), Free> {
        Search::default()
    }
}

pub trait NeedsInput<I> {
    fn start(&self) -> Search<I, Nobody> {
        Search::default()
    }
}

impl<I> NeedsInput<I> for Search<I, Unstarted> {}

impl<I, F> Search<I, F> {
    pub fn against<O, Name>(self, _: End<O, Name>) -> Probe<I, F, O, Name> {
        Probe(Type::new())
    }

    pub fn at<const HEAD: usize>(self) -> At<F, HEAD> {
        At(PhantomData)
    }
}

impl<T, Name> Probe<T, Nobody, T, Name> {
    pub fn judge(self) -> Search<T, One<Name, T, false>> {
        Search::default()
    }
}

impl<T, U, First, Name, const BATCHED: bool> Probe<T, One<First, U, BATCHED>, T, Name> {
    pub fn judge(self) -> Search<T, Several<First, Name>> {
        Search::default()
    }
}

pub trait JudgeBatch: Sized {
    type Verdict: Default;

    fn judge(self) -> Self::Verdict {
        Default::default()
    }
}

impl<T, Name> JudgeBatch for Probe<Batch<T>, Nobody, T, Name> {
    type Verdict = Search<Batch<T>, One<Name, T, true>>;
}

impl<T, U, First, Name, const BATCHED: bool> JudgeBatch
    for Probe<Batch<T>, One<First, U, BATCHED>, T, Name>
{
    type Verdict = Search<Batch<T>, Several<First, Name>>;
}

pub trait JudgeOther<I, F> {
    fn judge(&self) -> Search<I, F> {
        Search::default()
    }
}

impl<I, F, O, Name> JudgeOther<I, F> for Probe<I, F, O, Name> {}

impl Search<(), Free> {
    pub fn by_rhythm(self) -> Self {
        self
    }

    pub fn connect<S>(&self, head: S, _: usize, _: &mut Wiring) -> S {
        head
    }
}

impl<T, Name: Named> Search<T, One<Name, T, false>> {
    pub fn connect<S>(&self, head: S, _: usize, wiring: &mut Wiring) -> Fed<Latest<LatestEnd<T>>, S>
    where
        T: Repeatable + Send + 'static,
    {
        Fed(Latest::new(wiring.latest(Type::new(), Name::STEP)), head)
    }
}

impl<T, Name: Named> Search<Batch<T>, One<Name, T, true>> {
    pub fn connect<S>(
        &self,
        head: S,
        id: usize,
        wiring: &mut Wiring,
    ) -> Fed<Queued<Consumer<T>, Batch<T>>, S>
    where
        T: Send + 'static,
    {
        Self::default().by_rhythm().connect(head, id, wiring)
    }
}

impl<I, T, Name, const BATCHED: bool> Search<I, One<Name, T, BATCHED>> {
    pub fn by_rhythm(self) -> Search<I, Own<Name, T>> {
        Search::default()
    }
}

impl<I: Delivery<T>, T, Name: Named> Search<I, Own<Name, T>> {
    pub fn connect<S>(
        &self,
        head: S,
        id: usize,
        wiring: &mut Wiring,
    ) -> Fed<Queued<Consumer<T>, I>, S>
    where
        T: Send + 'static,
    {
        let capacity = wiring.automatic_capacity(Name::STEP, id, size_of::<T>());
        Fed(
            Queued::new(
                wiring.queue(Type::new(), Name::STEP, id, capacity),
                capacity,
                false,
            ),
            head,
        )
    }
}

/// Never implemented. It exists for its message.
#[diagnostic::on_unimplemented(
    message = "this node needs an input of type `{Self}`, and no chain in another domain ends with one",
    label = "nothing feeds this",
    note = "in its own domain, put its source before it: `source >> node`",
    note = "from another domain, name the source: `latest(source) >> node` for the newest value, or `queue(source, capacity) >> node` for all"
)]
pub trait HasSource {}

/// Never implemented. It exists for its message.
#[diagnostic::on_unimplemented(
    message = "this node needs an input of type `{Self}`, and both `{First}` and `{Second}` could give it",
    label = "more than one chain could feed this",
    note = "name the source: `latest({First}) >> node` for the newest value, or `queue({First}, capacity) >> node` for all"
)]
pub trait HasOneSource<First, Second> {}

/// What a refused `connect` would return, so that no other error follows.
type Unfed<I, S> = Fed<super::Arrival<I>, S>;

impl<I> Search<I, Nobody> {
    pub fn by_rhythm(self) -> Self {
        self
    }

    pub fn connect<S>(&self, _: S, _: usize, _: &mut Wiring) -> Unfed<I, S>
    where
        I: HasSource,
    {
        unreachable!("no type has this bound")
    }
}

impl<I, First, Second> Search<I, Several<First, Second>> {
    pub fn connect<S>(&self, _: S, _: usize, _: &mut Wiring) -> Unfed<I, S>
    where
        I: HasOneSource<First, Second>,
    {
        unreachable!("no type has this bound")
    }
}

/// What the search for step `HEAD` found.
pub struct At<F, const HEAD: usize>(PhantomData<fn() -> F>);

/// A tree of searches' results.
pub trait Found {
    /// Enters the automatic edges under their readers.
    fn record(_feeds: &mut [Option<Feed>]) {}
}

impl Found for () {}
impl<const HEAD: usize> Found for At<Free, HEAD> {}
impl<const HEAD: usize> Found for At<Nobody, HEAD> {}
impl<First, Second, const HEAD: usize> Found for At<Several<First, Second>, HEAD> {}

impl<Name: Named, T, const BATCHED: bool, const HEAD: usize> Found
    for At<One<Name, T, BATCHED>, HEAD>
{
    fn record(feeds: &mut [Option<Feed>]) {
        let channel = if BATCHED {
            Channel::Queue
        } else {
            Channel::Latest
        };
        feeds[HEAD] = Some(Feed {
            from: Name::STEP,
            channel,
            needed: true,
            drives: false,
        });
    }
}

impl<Name: Named, T, const HEAD: usize> Found for At<Own<Name, T>, HEAD> {
    fn record(feeds: &mut [Option<Feed>]) {
        At::<One<Name, T, true>, HEAD>::record(feeds);
    }
}

impl<Left: Found, Right: Found> Found for (Left, Right) {
    fn record(feeds: &mut [Option<Feed>]) {
        Left::record(feeds);
        Right::record(feeds);
    }
}

/// Carries the type of all searches' results out of a system function's body.
pub type Feeds<G> = Type<[G; 0]>;

impl<G> Feeds<G> {
    pub fn are(self, _: G) {}
}
