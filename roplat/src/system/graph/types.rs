//! Types as values, and the checks that the compiler makes on a chain.

use std::marker::PhantomData;

use super::Step;
use crate::system::Source;
use crate::system::run::Fallible;

/// Stands for `T`, and holds none.
pub struct Type<T>(PhantomData<fn() -> T>);

impl<T> Clone for Type<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Type<T> {}

impl<T> Default for Type<T> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<T> Type<T> {
    pub fn new() -> Self {
        Self::default()
    }

    /// The type that a function would return. It is not called.
    pub fn of(_: impl FnOnce() -> T) -> Self {
        Self::new()
    }

    /// For the functions given to [`Type::of`].
    pub fn value(self) -> T {
        unreachable!("a type has no value")
    }
}

pub fn output<S: Step>(_: &S) -> Type<S::Output> {
    Type::new()
}

pub fn unwrapped<F: Fallible>(_: Type<F>) -> Type<F::Value> {
    Type::new()
}

/// Holds for equal types only. It exists for its message.
#[diagnostic::on_unimplemented(
    message = "this node takes `{Input}`, but the chain gives it `{Output}`",
    label = "expected an input of type `{Input}`",
    note = "convert the value with a closure, as in `a >> (|x| …) >> b`, or unwrap a `Result` or an `Option` with `a? >> b`"
)]
pub trait Fits<Output, Input> {
    /// `S` again. After a mismatch it is no type at all, so no second error follows.
    type Checked<S>;

    fn checked<S>(step: S) -> Self::Checked<S>;
}

/// With a fixed `Self`, either type can be inferred from the other.
pub enum Chain {}

macro_rules! fits {
    (impl<$($parameter:ident)?> $output:ty => $input:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($parameter)?> Fits<$output, $input> for Chain {
            type Checked<S> = S;

            fn checked<S>(step: S) -> S {
                step
            }
        }
    };
}

fits!(impl<T> T => T);
// A second choice keeps the compiler from taking the first before it knows the types.
fits!(impl<> Chain => Type<Chain>);

/// The two types that meet at a `>>`, and the step after it.
pub fn joint<O, S: Step>(_: Type<O>, step: S) -> (Type<(O, S::Input)>, S) {
    (Type::new(), step)
}

pub fn fit<O, I, S>((_, step): (Type<(O, I)>, S)) -> <Chain as Fits<O, I>>::Checked<S>
where
    Chain: Fits<O, I>,
{
    Chain::checked(step)
}

/// [`Source`], with a message of its own. As with [`Fits`], a second choice makes that the only error.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a channel end nor a node that runs in a domain",
    label = "an edge cannot read from this",
    note = "`latest(…)` and `queue(…)` take a `Subscriber`, a `Consumer`, or the name of a node that stands in some domain's chain"
)]
pub trait Readable<Choice> {
    type Checked;

    fn readable(self) -> Self::Checked;
}

#[diagnostic::do_not_recommend]
impl<S: Source> Readable<()> for S {
    type Checked = S;

    fn readable(self) -> S {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<S> Readable<Chain> for S
where
    Chain: Fits<S, Type<Chain>>,
{
    type Checked = ();

    fn readable(self) {}
}

pub fn source<S: Readable<Choice>, Choice>(source: S) -> S::Checked {
    source.readable()
}

/// [`Clone`], with a message of its own.
#[diagnostic::on_unimplemented(
    message = "this output goes to more than one place, so `{Self}` must be `Clone`",
    label = "its output is used more than once",
    note = "derive `Clone` for `{Self}`, or put the value in an `Arc`"
)]
pub trait Shared {
    fn share(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Shared for T {
    #[inline]
    fn share(&self) -> T {
        self.clone()
    }
}

#[inline]
pub fn share<T: Shared>(value: &T) -> T {
    value.share()
}

/// How to clone a `T`, if it can be.
pub type Cloner<T> = Option<fn(&T) -> T>;

pub fn cloner<T: Shared>(_: Type<T>) -> Cloner<T> {
    Some(T::share)
}

impl<T: Clone> Type<T> {
    pub fn cloner(self) -> Cloner<T> {
        cloner(self)
    }
}

/// What `.cloner()` falls back to.
pub trait NoCloner<T> {
    fn cloner(&self) -> Cloner<T> {
        None
    }
}

impl<T> NoCloner<T> for Type<T> {}
