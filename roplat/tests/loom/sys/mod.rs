//! The operating system, as loom models it.

pub mod atomic;
pub mod futex;

#[allow(dead_code)]
#[path = "../../../src/sys/fork.rs"]
pub mod fork;
#[allow(dead_code)]
#[path = "../../../src/sys/mapping.rs"]
pub mod mapping;
#[path = "../../../src/sys/pipe.rs"]
pub mod pipe;
#[allow(dead_code)]
#[path = "../../../src/sys/robust.rs"]
pub mod robust;

#[allow(dead_code)]
#[path = "../../../src/sys/thread.rs"]
pub mod thread;

pub mod clock {
    use std::cell::Cell;

    thread_local!(pub(super) static NOW: Cell<u64> = const { Cell::new(1) });

    /// Time passes only in a sleep that runs out.
    pub fn now() -> u64 {
        NOW.get()
    }

    pub fn nanos(duration: std::time::Duration) -> u64 {
        duration.as_nanos() as u64
    }
}

pub mod cpu {
    pub fn prefetch_write(_: *const u8) {}

    pub fn give_way() -> bool {
        false
    }

    /// Spinning only repeats a look that the model has made already.
    pub fn spin(_: u64, _: impl FnMut() -> bool) -> bool {
        false
    }
}
