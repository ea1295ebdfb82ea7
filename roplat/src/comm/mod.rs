//! Lock-free channels: a ring for every message, and a triple buffer for the latest value.
//!
//! The four ends are the same types within a process and, through [`ipc`](crate::ipc), across processes.

mod consumer;
pub(crate) mod future;
mod guard;
mod observer;
mod payload;
mod producer;
mod publisher;
pub mod raw;
mod select;
mod subscriber;
mod typed;

pub use consumer::Consumer;
pub use guard::{Borrow, Latest, Loan};
pub use observer::Observer;
pub use payload::{Frame, Payload, Shareable, Source};
pub use producer::{Producer, Refused};
pub use publisher::Publisher;
pub use raw::{End, Interrupter, Kind, Status};
pub use select::{wait_any, wait_any_async};
pub use subscriber::Subscriber;

use raw::{Options, Reader, Writer};

/// Makes a ring that holds exactly `capacity` messages.
///
/// # Panics
///
/// If `capacity` is zero or above [`raw::MAX_CAPACITY`], or there is no memory.
pub fn create_ring_buffer<T: Payload + Send + ?Sized>(
    capacity: usize,
) -> (Producer<T>, Consumer<T>) {
    let options = Options {
        capacity: Some(capacity),
        ..Options::default()
    };
    // The consumer moves each value out, and any type may be moved.
    let (writer, mut readers) = create::<T>(Kind::Ring, true, 1, &options);
    (Producer::new(writer), Consumer::new(readers.remove(0)))
}

/// Makes a latest-value channel with `readers` subscribers.
///
/// # Panics
///
/// If there are more than 65,536 readers, or no memory.
pub fn create_triple_buffer<T: Payload + Send + Sync + ?Sized>(
    readers: usize,
) -> (Publisher<T>, Vec<Subscriber<T>>) {
    triple_buffer(readers)
}

/// Makes a latest-value channel with one subscriber, for a type that need not be `Sync`.
pub fn create_triple_buffer_pair<T: Payload + Send + ?Sized>() -> (Publisher<T>, Subscriber<T>) {
    let (publisher, mut subscribers) = triple_buffer(1);
    (publisher, subscribers.remove(0))
}

fn triple_buffer<T: Payload + ?Sized>(readers: usize) -> (Publisher<T>, Vec<Subscriber<T>>) {
    // One reader's copy is a move. Two copies of, say, a `Mutex<&mut U>` would be unsound.
    let copyable = readers <= 1 && T::DROP.is_none();
    let (writer, readers) = create::<T>(Kind::Latest, copyable, readers, &Options::default());
    (
        Publisher::new(writer),
        readers.into_iter().map(Subscriber::new).collect(),
    )
}

fn create<T: Payload + ?Sized>(
    kind: Kind,
    copyable: bool,
    readers: usize,
    options: &Options,
) -> (Writer, Vec<Reader>) {
    let shape = raw::Shape {
        head: T::HEAD,
        element: T::ELEMENT,
        align: T::ALIGN,
        copyable,
    };
    raw::create_erased(kind, shape, None, T::DROP, readers, options)
        .unwrap_or_else(|error| panic!("cannot create a {kind} channel: {error}"))
}
