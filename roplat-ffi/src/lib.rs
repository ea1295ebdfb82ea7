//! The C ABI of Roplat. cbindgen writes `include/roplat.h` from this crate.
//!
//! A Rust program uses it to hand an end to C or C++ in the same process, and to take it back:
//!
//! ```
//! use roplat::comm::{Producer, create_ring_buffer};
//! use roplat_ffi::{RawEnd, from_handle, into_handle};
//!
//! let (producer, _consumer) = create_ring_buffer::<u32>(8);
//! let handle = into_handle(producer.into_raw())?;
//! // In C++: auto producer = roplat::comm::Producer<std::uint32_t>::from_handle(handle);
//! let RawEnd::Writer(writer) = from_handle(handle)? else { unreachable!() };
//! Producer::<u32>::from_raw(writer)?.try_push(7)?;
//! # Ok::<(), roplat::Error>(())
//! ```

mod argument;
mod end;
mod handle;
mod log;
mod open;
mod payload;
mod query;
mod read;
mod result;
mod wait;
mod write;

pub use end::{EndHandle, RawEnd, from_handle, into_handle};

/// What `roplat-ffi-link` builds on.
#[doc(hidden)]
pub mod support {
    pub use crate::argument::{array, null, optional_text, output, text, timeout};
    pub use crate::handle::{Held, Shared, Table};
    pub use crate::log::install as install_log;
    pub use crate::payload::copy;
    pub use crate::result::{Code, Failed, Outcome, guard};
}
