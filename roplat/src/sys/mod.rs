//! What is particular to the operating system and the processor.

pub(crate) mod atomic;
#[doc(hidden)]
pub mod bias;
#[cfg(feature = "link")]
pub(crate) mod biased;
pub mod clock;
pub(crate) mod cpu;
#[cfg(feature = "link")]
pub mod exit;
pub mod fork;
pub(crate) mod futex;
pub(crate) mod lock;
pub(crate) mod mapping;
pub(crate) mod pipe;
pub(crate) mod reactor;
pub(crate) mod robust;
pub mod schedule;
pub(crate) mod signal;
#[doc(hidden)]
pub mod thread;
#[cfg(feature = "link")]
pub(crate) mod unshared;
