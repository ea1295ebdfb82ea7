//! The Rust side of `roplat/node/bridge.h`.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use cxx::{ExternType, SharedPtr, kind, type_id};
use roplat::opaque::bus;

pub use ffi::Node;
use ffi::Object;

#[allow(clippy::missing_safety_doc, reason = "cxx drops the comments")]
#[cxx::bridge(namespace = "roplat::host")]
mod ffi {
    unsafe extern "C++" {
        include!("roplat/node/bridge.h");
        include!("roplat-host/src/cpp/catch.h");

        type Slot = super::Slot;
        #[namespace = "roplat"]
        type Tick = super::Tick;
        type Object;
        type Node;

        fn describe(self: &Node, text: Pin<&mut CxxString>) -> Result<()>;
        // These four need slots that fit the description, and the last three a `construct` that succeeded.
        unsafe fn construct(self: Pin<&mut Node>, arguments: *const Slot) -> Result<()>;
        unsafe fn on_init(self: Pin<&mut Node>) -> Result<()>;
        unsafe fn process(
            self: Pin<&mut Node>,
            inputs: *const Slot,
            outputs: *mut Slot,
        ) -> Result<()>;
        unsafe fn on_shutdown(self: Pin<&mut Node>) -> Result<()>;
    }

    extern "Rust" {
        fn take_from_bus() -> SharedPtr<Object>;
        fn put_on_bus(object: SharedPtr<Object>);
        fn read_tick(tick: &mut Tick);
        fn stop_system();
    }

    impl UniquePtr<Node> {}
}

// SAFETY: a node is used by one thread at a time. The manual asks that its class may change threads.
unsafe impl Send for Node {}
// SAFETY: the manual asks that an opaque object may be destroyed on any thread.
unsafe impl Send for Object {}
// SAFETY: while it is shared, nodes get it only as `const`.
unsafe impl Sync for Object {}

/// One argument or result.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Slot {
    pub data: *const c_void,
    pub len: usize,
    pub is_none: bool,
}

impl Slot {
    pub const EMPTY: Self = Self::of(ptr::null::<()>(), 0);

    pub const fn of<T>(data: *const T, len: usize) -> Self {
        Self {
            data: data.cast(),
            len,
            is_none: false,
        }
    }
}

// SAFETY: the C++ struct has the same fields.
unsafe impl ExternType for Slot {
    type Id = type_id!("roplat::host::Slot");
    type Kind = kind::Trivial;
}

#[repr(C)]
pub struct Tick {
    number: u64,
    /// `time`, `dt` and `lateness`.
    nanoseconds: [i64; 3],
}

// SAFETY: the C++ struct has the same layout.
unsafe impl ExternType for Tick {
    type Id = type_id!("roplat::Tick");
    type Kind = kind::Trivial;
}

/// The last ticket gives up its own reference, so that C++ can tell when it has the only one.
fn take_from_bus() -> SharedPtr<Object> {
    Arc::unwrap_or_clone(bus::take())
}

fn put_on_bus(object: SharedPtr<Object>) {
    bus::put(object);
}

fn read_tick(tick: &mut Tick) {
    let now = roplat::tick();
    *tick = Tick {
        number: now.number,
        nanoseconds: [now.time, now.dt, now.lateness].map(|time| time.as_nanos() as i64),
    };
}

fn stop_system() {
    roplat::stop();
}
