//! [`Step`]: the one shape that nodes, closures and channel ends take in a chain.

use std::marker::PhantomData;

use super::{Queued, Type};
use crate::Error;
use crate::system::{Node, NodeResult, Rhythm, Sink, Source, fail};
use crate::warnings::log;

#[allow(async_fn_in_trait, reason = "a domain polls its futures on one thread")]
pub trait Step {
    type Input;
    type Output;
    /// What the user wrote, and gets back after the run.
    type Inner;

    /// Whether it can run its chain several times in a tick.
    const REPEATS: bool = false;

    async fn run(&mut self, input: Self::Input) -> Self::Output;

    fn into_inner(self) -> Self::Inner;

    async fn init(&mut self) -> NodeResult {
        Ok(())
    }

    async fn shut_down(&mut self) -> NodeResult {
        Ok(())
    }

    /// How often the chain that it starts is to run in this tick.
    #[inline]
    fn passes(&mut self, draining: bool) -> usize {
        usize::from(!draining)
    }

    /// Whether it can run now. Always asked before [`run`](Self::run).
    #[inline]
    fn ready(&mut self) -> bool {
        true
    }
}

/// `Kind` keeps the implementations apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a node",
    label = "this cannot stand in a chain",
    note = "a chain takes values that implement `roplat::Node`, closures and functions with one argument or none, and channel ends",
    note = "in a chain, `?` applies to a node's output; if making the node can fail, do that in a `let` above"
)]
pub trait IntoStep<Kind> {
    type Step: Step;

    fn into_step(self) -> Self::Step;
}

pub fn step<T: IntoStep<Kind>, Kind>(value: T) -> T::Step {
    value.into_step()
}

pub struct NodeStep<N>(N);

impl<N: Node> IntoStep<NodeStep<()>> for N {
    type Step = NodeStep<N>;

    fn into_step(self) -> NodeStep<N> {
        NodeStep(self)
    }
}

impl<N: Node> Step for NodeStep<N> {
    type Input = N::Input;
    type Output = N::Output;
    type Inner = N;

    #[inline]
    fn run(&mut self, input: N::Input) -> impl Future<Output = N::Output> {
        self.0.process(input)
    }

    fn into_inner(self) -> N {
        self.0
    }

    fn init(&mut self) -> impl Future<Output = NodeResult> {
        self.0.on_init()
    }

    fn shut_down(&mut self) -> impl Future<Output = NodeResult> {
        self.0.on_shutdown()
    }
}

/// A function as a step. `Signature` tells how it is called.
pub struct Function<F, Signature>(F, PhantomData<fn() -> Signature>);

pub struct Unary<I, O>(I, O);
pub struct Nullary<O>(O);
pub struct Awaited<I, O>(I, O);

pub fn closure<I, O, F: FnMut(I) -> O>(_: Type<I>, closure: F) -> Function<F, Unary<I, O>> {
    Function(closure, PhantomData)
}

pub fn async_closure<I, O, F: AsyncFnMut(I) -> O>(
    _: Type<I>,
    closure: F,
) -> Function<F, Awaited<I, O>> {
    Function(closure, PhantomData)
}

impl<I, O, F: FnMut(I) -> O> IntoStep<Unary<I, O>> for F {
    type Step = Function<F, Unary<I, O>>;

    fn into_step(self) -> Self::Step {
        Function(self, PhantomData)
    }
}

impl<O, F: FnMut() -> O> IntoStep<Nullary<O>> for F {
    type Step = Function<F, Nullary<O>>;

    fn into_step(self) -> Self::Step {
        Function(self, PhantomData)
    }
}

impl<I, O, F: FnMut(I) -> O> Step for Function<F, Unary<I, O>> {
    type Input = I;
    type Output = O;
    type Inner = F;

    #[inline]
    async fn run(&mut self, input: I) -> O {
        self.0(input)
    }

    fn into_inner(self) -> F {
        self.0
    }
}

impl<O, F: FnMut() -> O> Step for Function<F, Nullary<O>> {
    type Input = ();
    type Output = O;
    type Inner = F;

    #[inline]
    async fn run(&mut self, (): ()) -> O {
        self.0()
    }

    fn into_inner(self) -> F {
        self.0
    }
}

impl<I, O, F: AsyncFnMut(I) -> O> Step for Function<F, Awaited<I, O>> {
    type Input = I;
    type Output = O;
    type Inner = F;

    #[inline]
    fn run(&mut self, input: I) -> impl Future<Output = O> {
        self.0(input)
    }

    fn into_inner(self) -> F {
        self.0
    }
}

pub struct IsSource;

impl<S: Source> IntoStep<IsSource> for S {
    type Step = Queued<S, S::Item>;

    fn into_step(self) -> Self::Step {
        Queued::bare(self)
    }
}

pub struct SinkStep<S> {
    sink: S,
    has_warned: bool,
}

impl<S: Sink> IntoStep<SinkStep<()>> for S {
    type Step = SinkStep<S>;

    fn into_step(self) -> SinkStep<S> {
        SinkStep {
            sink: self,
            has_warned: false,
        }
    }
}

impl<S: Sink> Step for SinkStep<S> {
    type Input = S::Item;
    type Output = ();
    type Inner = S;

    async fn run(&mut self, value: S::Item) {
        match self.sink.send(value) {
            Ok(()) => self.has_warned = false,
            Err(error @ (Error::NotReady { .. } | Error::PeerGone { .. })) => {
                if !std::mem::replace(&mut self.has_warned, true) {
                    log!(
                        warn,
                        "a chain's values are discarded until they have a reader: {error}"
                    );
                }
            }
            Err(error) => fail(error).await,
        }
    }

    fn into_inner(self) -> S {
        self.sink
    }
}

/// Gives the value that made the domain tick.
pub struct Arrival<T>(Option<T>);

impl<T> Arrival<T> {
    pub fn of<R: Rhythm<Output = T>>(_: &R) -> Self {
        Self(None)
    }

    pub fn put(&mut self, value: Option<T>) {
        self.0 = value;
    }
}

impl<T> Step for Arrival<T> {
    type Input = ();
    type Output = T;
    type Inner = ();

    async fn run(&mut self, (): ()) -> T {
        self.0.take().expect("it was ready")
    }

    fn into_inner(self) {}

    fn passes(&mut self, _draining: bool) -> usize {
        self.0.is_some().into()
    }

    fn ready(&mut self) -> bool {
        self.0.is_some()
    }
}

/// The head of a chain, with the automatic edge that feeds it.
pub struct Fed<Inlet, S>(pub(super) Inlet, pub(super) S);

impl<Inlet: Step<Input = ()>, S: Step<Input = Inlet::Output>> Step for Fed<Inlet, S> {
    type Input = ();
    type Output = S::Output;
    type Inner = S::Inner;

    async fn run(&mut self, (): ()) -> S::Output {
        self.1.run(self.0.run(()).await).await
    }

    fn into_inner(self) -> S::Inner {
        self.1.into_inner()
    }

    fn init(&mut self) -> impl Future<Output = NodeResult> {
        self.1.init()
    }

    fn shut_down(&mut self) -> impl Future<Output = NodeResult> {
        self.1.shut_down()
    }

    fn passes(&mut self, draining: bool) -> usize {
        self.0.passes(draining)
    }

    fn ready(&mut self) -> bool {
        self.0.ready()
    }
}
