//! Channels between processes, on shared memory and with no daemon.
//!
//! Either side may start first, and opening never waits. The ends are those of [`comm`](crate::comm).

pub(crate) mod directory;
mod inspect;
mod keeper;
mod name;
#[cfg(feature = "link")]
mod relay;
mod rendezvous;
mod segment;
mod store;
mod uri;

pub use inspect::{ChannelInfo, ChannelState, EndInfo};
pub use name::MAX_NAME;
#[cfg(feature = "link")]
pub(crate) use relay::{Lookout, Sight};
pub use rendezvous::Rendezvous;
pub use segment::{FORMAT_VERSION, MAX_READERS};
pub use uri::Uri;

use crate::comm::{Consumer, Observer, Producer, Publisher, Shareable, Subscriber};
use crate::error::Result;

/// Which side of a channel to open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The writing side.
    Publisher,
    /// A reading side.
    Subscriber,
}

/// The two sides of a channel, of which only the one that was asked for is there.
pub type Sides<W, R> = (Option<W>, Option<R>);

/// Opens one side of a ring.
pub fn create_ipc_ring_buffer<T: Shareable + ?Sized>(
    uri: &Uri,
    role: Role,
    rendezvous: Rendezvous,
) -> Result<Sides<Producer<T>, Consumer<T>>> {
    let name = uri.name_for(&T::schema())?;
    Ok(match role {
        Role::Publisher => (Some(rendezvous.producer(name)?), None),
        Role::Subscriber => (None, Some(rendezvous.consumer(name)?)),
    })
}

/// Opens one side of a latest-value channel.
pub fn create_ipc_triple_buffer<T: Shareable + ?Sized>(
    uri: &Uri,
    role: Role,
    rendezvous: Rendezvous,
) -> Result<Sides<Publisher<T>, Subscriber<T>>> {
    let name = uri.name_for(&T::schema())?;
    Ok(match role {
        Role::Publisher => (Some(rendezvous.publisher(name)?), None),
        Role::Subscriber => (None, Some(rendezvous.subscriber(name)?)),
    })
}

/// Opens the writing end of a ring, with default settings.
pub fn producer<T: Shareable + ?Sized>(name: &str) -> Result<Producer<T>> {
    Rendezvous::default().producer(name)
}

/// Opens the reading end of a ring, with default settings.
pub fn consumer<T: Shareable + ?Sized>(name: &str) -> Result<Consumer<T>> {
    Rendezvous::default().consumer(name)
}

/// Opens the writing end of a latest-value channel, with default settings.
pub fn publisher<T: Shareable + ?Sized>(name: &str) -> Result<Publisher<T>> {
    Rendezvous::default().publisher(name)
}

/// Opens a reading end of a latest-value channel, with default settings.
pub fn subscriber<T: Shareable + ?Sized>(name: &str) -> Result<Subscriber<T>> {
    Rendezvous::default().subscriber(name)
}

/// Opens an observer of a channel of either kind, with default settings.
pub fn observer<T: Shareable + ?Sized>(name: &str) -> Result<Observer<T>> {
    Rendezvous::default().observer(name)
}
