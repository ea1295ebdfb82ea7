//! What a node can ask of the system that is running it.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use super::{Control, StopHandle};
use crate::ipc::Rendezvous;
use crate::warnings::log;

thread_local! {
    static PLACE: RefCell<Option<Place>> = const { RefCell::new(None) };
    /// The last tick whose time is known.
    static TIMED: Cell<Tick> = const { Cell::new(Tick::ZERO) };
    static NUMBER: Cell<u64> = const { Cell::new(0) };
}

pub struct Place {
    pub control: Arc<Control>,
    /// `None` in the system function itself.
    pub domain: Option<usize>,
}

/// One tick of a domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tick {
    /// How many ticks the domain ran before this one.
    pub number: u64,
    /// The time since the domains began to tick. For a timer it is the tick's deadline, so it has no jitter.
    pub time: Duration,
    /// The time since the last tick, skipped periods included; zero in the first.
    pub dt: Duration,
    /// How long after its deadline the tick began.
    pub lateness: Duration,
}

impl Tick {
    const ZERO: Self = Self {
        number: 0,
        time: Duration::ZERO,
        dt: Duration::ZERO,
        lateness: Duration::ZERO,
    };
}

/// The tick that the calling node is in. All is zero outside a domain.
pub fn tick() -> Tick {
    if TIMED.get().number != NUMBER.get() {
        begin_tick(NUMBER.get(), now(), Duration::ZERO);
    }
    TIMED.get()
}

/// Ends the calling node's system in order: each domain finishes its tick, drains its queues and
/// shuts its nodes down. Another thread needs a [`StopHandle`].
pub fn stop() {
    match stop_handle() {
        Some(handle) => handle.stop(),
        None => {
            log!(
                warn,
                "`roplat::stop()` does nothing outside a system: use a `StopHandle`"
            )
        }
    }
}

/// A handle that stops the calling node's or system function's system; `None` outside one.
pub fn stop_handle() -> Option<StopHandle> {
    control().map(StopHandle)
}

pub fn begin_tick(number: u64, time: Duration, lateness: Duration) {
    let dt = if number == 0 {
        Duration::ZERO
    } else {
        time.saturating_sub(TIMED.get().time)
    };
    TIMED.set(Tick {
        number,
        time,
        dt,
        lateness,
    });
    NUMBER.set(number);
}

/// Begins a tick whose time is read only if a node asks.
#[inline]
pub fn begin_untimed_tick(number: u64) {
    NUMBER.with(|current| current.set(number));
}

#[inline]
pub fn tick_number() -> u64 {
    NUMBER.with(Cell::get)
}

/// Whether the calling thread is a domain's.
pub fn in_domain() -> bool {
    let is_domain = |place: &Place| place.domain.is_some();
    PLACE.try_with(|place| place.borrow().as_ref().is_some_and(is_domain)) == Ok(true)
}

pub fn control() -> Option<Arc<Control>> {
    PLACE.with_borrow(|place| place.as_ref().map(|place| place.control.clone()))
}

/// The time on the current system's clock.
pub fn now() -> Duration {
    PLACE.with_borrow(|place| {
        place
            .as_ref()
            .map_or(Duration::ZERO, |place| place.control.now())
    })
}

/// Shows that the current domain is not stuck, though its tick goes on.
pub fn progress() {
    PLACE.with_borrow(|place| {
        if let Some(Place {
            control,
            domain: Some(domain),
        }) = place
        {
            control.advance(*domain);
        }
    });
}

/// Where the current system opens its IPC channels.
pub fn rendezvous() -> Rendezvous {
    control().map_or_else(Rendezvous::default, |control| {
        control.shared().options.rendezvous.clone()
    })
}

/// Makes `place` the current one until the guard is dropped.
pub fn enter(place: Place) -> impl Drop {
    struct Restore(Option<Place>);

    impl Drop for Restore {
        fn drop(&mut self) {
            PLACE.set(self.0.take());
        }
    }

    Restore(PLACE.replace(Some(place)))
}
