//! The steps that start a chain from a channel: `latest(…)`, `queue(…)` and a bare end.

use std::marker::PhantomData;
use std::time::Duration;

use super::Step;
use crate::Result;
use crate::system::batch::Batches;
use crate::system::run::{now, progress};
use crate::system::{Batch, Source};

/// How many bytes a batch reserves at the start. A larger one grows when it is first needed.
const RESERVED_BYTES: usize = 64 << 20;

/// [`Clone`], with a message of its own.
#[diagnostic::on_unimplemented(
    message = "a latest-value edge gives the same value again until there is a new one, so `{Self}` must be `Clone`",
    label = "this reads the latest `{Self}`",
    note = "derive `Clone` for `{Self}`, or move each value over once with `queue(node, capacity)`"
)]
pub trait Repeatable {
    fn repeat(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Repeatable for T {
    fn repeat(&self) -> T {
        self.clone()
    }
}

/// `latest(source)`: the newest value, or else the fallback. With neither, the chain is skipped.
pub struct Latest<S: Source> {
    source: S,
    newest: Option<S::Item>,
    repeat: fn(&S::Item) -> S::Item,
    fallback: Option<S::Item>,
    max_age: Option<Duration>,
    /// When `newest` becomes too old.
    expires: Option<Duration>,
}

impl<S: Source> Latest<S> {
    pub fn new(source: S) -> Self
    where
        S::Item: Repeatable,
    {
        Self {
            source,
            newest: None,
            repeat: Repeatable::repeat,
            fallback: None,
            max_age: None,
            expires: None,
        }
    }

    pub fn max_age(self, max_age: Duration) -> Fresh<S> {
        Fresh(Self {
            max_age: Some(max_age),
            ..self
        })
    }

    pub fn or(self, fallback: S::Item) -> Self {
        Self {
            fallback: Some(fallback),
            ..self
        }
    }

    fn refresh(&mut self) {
        // A source that repeats may hold a value that its owner has already seen.
        let unseen = self
            .source
            .backlog()
            .max(usize::from(S::REPEATS && self.newest.is_none()));
        if let Some(value) = (0..unseen).map_while(|_| self.source.take()).last() {
            self.newest = Some(value);
            self.expires = self.max_age.and_then(|limit| {
                Some(now().saturating_add(limit.checked_sub(self.source.age())?))
            });
        }
    }

    fn current(&self) -> Option<S::Item> {
        let is_fresh =
            self.max_age.is_none() || self.expires.is_some_and(|expires| now() <= expires);
        self.newest
            .as_ref()
            .filter(|_| is_fresh)
            .or(self.fallback.as_ref())
            .map(self.repeat)
    }
}

impl<S: Source> Step for Latest<S> {
    type Input = ();
    type Output = S::Item;
    type Inner = S;

    async fn run(&mut self, (): ()) -> S::Item {
        self.current().expect("it was ready")
    }

    fn into_inner(self) -> S {
        self.source
    }

    fn ready(&mut self) -> bool {
        self.refresh();
        self.newest.is_some() || self.fallback.is_some()
    }
}

/// `latest(source).max_age(…)`: an `Option`, in every tick.
pub struct Fresh<S: Source>(Latest<S>);

impl<S: Source> Fresh<S> {
    pub fn or(self, fallback: S::Item) -> Latest<S> {
        self.0.or(fallback)
    }
}

impl<S: Source> Step for Fresh<S> {
    type Input = ();
    type Output = Option<S::Item>;
    type Inner = S;

    async fn run(&mut self, (): ()) -> Option<S::Item> {
        self.0.refresh();
        self.0.current()
    }

    fn into_inner(self) -> S {
        self.0.source
    }
}

/// `queue(source, capacity)`, or a bare end. `D` is a batch, or a single value.
pub struct Queued<S: Source, D> {
    queue: Queue<S>,
    delivery: PhantomData<fn() -> D>,
}

pub struct Queue<S: Source> {
    source: S,
    /// The most values that one tick takes.
    capacity: usize,
    drop_oldest: bool,
    /// A bare latest-value end, which runs its chain in every tick.
    repeats: bool,
    /// Taken to find out whether there is one, and not yet delivered.
    next: Option<S::Item>,
    /// Whether an empty batch is delivered.
    is_flowing: bool,
    batches: Batches<S::Item>,
    trimmed: u64,
    reported: u64,
}

/// How a queue of `T` hands over its values.
#[diagnostic::on_unimplemented(
    message = "this queue gives a `Batch<{T}>`, or each `{T}` by itself, but the next node takes `{Self}`",
    label = "a queue of `{T}`"
)]
pub trait Delivery<T> {
    const IS_BATCH: bool;

    fn take<S: Source<Item = T>>(queue: &mut Queue<S>) -> Self;
}

impl<T> Delivery<T> for T {
    const IS_BATCH: bool = false;

    fn take<S: Source<Item = T>>(queue: &mut Queue<S>) -> T {
        progress();
        queue.next.take().expect("it was ready")
    }
}

impl<T> Delivery<T> for Batch<T> {
    const IS_BATCH: bool = true;

    fn take<S: Source<Item = T>>(queue: &mut Queue<S>) -> Self {
        let first = queue.next.take();
        let more = queue
            .source
            .backlog()
            .min(queue.capacity - usize::from(first.is_some()));
        let dropped = queue.trimmed + queue.source.dropped();
        let values = first
            .into_iter()
            .chain((0..more).map_while(|_| queue.source.take()));
        queue.batches.collect(
            values,
            dropped.saturating_sub(std::mem::replace(&mut queue.reported, dropped)),
        )
    }
}

impl<S: Source, D: Delivery<S::Item>> Queued<S, D> {
    pub fn new(source: S, capacity: usize, drop_oldest: bool) -> Self {
        let reserved = if D::IS_BATCH {
            capacity.min(RESERVED_BYTES / size_of::<S::Item>().max(1))
        } else {
            0
        };
        let queue = Queue {
            source,
            capacity,
            drop_oldest,
            repeats: false,
            next: None,
            is_flowing: false,
            batches: Batches::with_capacity(reserved),
            trimmed: 0,
            reported: 0,
        };
        Self {
            queue,
            delivery: PhantomData,
        }
    }
}

impl<S: Source> Queued<S, S::Item> {
    pub(super) fn bare(source: S) -> Self {
        let mut bare = Self::new(source, usize::MAX, false);
        bare.queue.repeats = S::REPEATS;
        bare
    }
}

impl<S: Source, D> Queued<S, D> {
    /// Chooses batches, where the next step's type does not.
    pub fn batched(self) -> Self
    where
        Self: Step<Output = Batch<S::Item>>,
    {
        self
    }

    /// In a fan-in, a quiet queue must not hold back the other members.
    pub fn even_if_empty(mut self) -> Self {
        self.queue.is_flowing = true;
        self
    }
}

impl<S: Source, D: Delivery<S::Item>> Step for Queued<S, D> {
    type Input = ();
    type Output = D;
    type Inner = S;

    const REPEATS: bool = !D::IS_BATCH && !S::REPEATS;

    async fn run(&mut self, (): ()) -> D {
        D::take(&mut self.queue)
    }

    fn into_inner(self) -> S {
        self.queue.source
    }

    fn passes(&mut self, draining: bool) -> usize {
        let queue = &mut self.queue;
        if queue.repeats {
            return usize::from(!draining);
        }
        if queue.drop_oldest {
            queue.trimmed += trim(&mut queue.source, queue.capacity);
        }
        let backlog = queue.source.backlog() + usize::from(queue.next.is_some());
        match (D::IS_BATCH, draining) {
            (true, true) => backlog.div_ceil(queue.capacity),
            (true, false) => 1,
            (false, true) => backlog,
            (false, false) => backlog.min(queue.capacity),
        }
    }

    fn ready(&mut self) -> bool {
        let queue = &mut self.queue;
        if queue.repeats || queue.next.is_none() && queue.source.backlog() > 0 {
            queue.next = queue.source.take();
        }
        queue.is_flowing |= D::IS_BATCH && queue.next.is_some();
        queue.is_flowing || queue.next.is_some()
    }
}

/// Discards all but the newest `keep` values, and counts them.
fn trim(source: &mut impl Source, keep: usize) -> u64 {
    (keep..source.backlog())
        .map_while(|_| source.take())
        .count() as u64
}

/// A source that is never more than `keep` values behind.
pub struct Newest<S> {
    source: S,
    keep: usize,
}

impl<S: Source> Newest<S> {
    pub fn new(source: S, keep: usize) -> Self {
        Self { source, keep }
    }
}

impl<S: Source> Source for Newest<S> {
    type Item = S::Item;

    fn backlog(&mut self) -> usize {
        self.source.backlog().min(self.keep)
    }

    fn take(&mut self) -> Option<S::Item> {
        trim(&mut self.source, self.keep);
        self.source.take()
    }

    fn wait(&mut self, timeout: Option<Duration>) -> Result<bool> {
        self.source.wait(timeout)
    }

    fn interrupter(&mut self) -> Box<dyn FnOnce() + Send> {
        self.source.interrupter()
    }
}
