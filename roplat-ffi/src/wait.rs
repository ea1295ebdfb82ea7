//! Waiting without sending or taking anything.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;

use roplat::comm::raw::Role;
use roplat::comm::wait_any;

use crate::argument::{array, output, timeout};
use crate::end::{ENDS, EndHandle, with_end};
use crate::read::READERS;
use crate::result::{Code, Outcome, guard};

/// Waits until a producer has a consumer and room. After `ROPLAT_PEER_GONE`, this waits for the
/// consumer's successor.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_wait_ready(producer: *mut EndHandle, timeout_ns: u64) -> Code {
    with_end(producer, |end| {
        let producer = end.raw.writer(&[Role::Producer])?;
        Ok(producer.wait_ready(timeout(timeout_ns))?)
    })
}

/// Waits as `roplat_pop` or `roplat_wait_new` does, but takes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_wait(reader: *mut EndHandle, timeout_ns: u64) -> Code {
    with_end(reader, |end| {
        let reader = end.raw.reader(READERS)?;
        Ok(match reader.role() {
            Role::Subscriber => reader.wait(timeout(timeout_ns)),
            // Reading passes over invalid messages, so that the next borrow is sure to find one.
            _ => reader.read_within(timeout(timeout_ns)).map(drop),
        }?)
    })
}

/// Waits until one of `count` ends has a message, a new value or room, or its peer has gone, and
/// stores the lowest such index. A departure is reported once; `roplat_status` tells it from the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_wait_any(
    ends: *const *mut EndHandle,
    count: usize,
    timeout_ns: u64,
    index: Option<&mut MaybeUninit<usize>>,
) -> Code {
    guard(|| {
        let (ends, index) = (array(ends, count, "ends")?, output(index, "index")?);
        // SAFETY: the caller passes `count` handles.
        let ends = unsafe { std::slice::from_raw_parts(ends.as_ptr(), count) };
        let held = ends.iter().map(|&end| ENDS.enter(end));
        let mut held = held.collect::<Outcome<Vec<_>>>()?;
        let mut ends: Vec<_> = held.iter_mut().map(|end| end.raw.any()).collect();
        index.write(
            wait_any(&mut ends, timeout(timeout_ns))
                .map_err(|error| held.iter().fold(error.into(), |why, end| end.explain(why)))?,
        );
        Ok(())
    })
}

/// Stores a descriptor for your own event loop, which is readable when the end has a message, room,
/// or news of its peer's departure. It is the same until the end is closed.
///
/// Do not read or close it. Call the end until it has nothing more (for a subscriber, once): that
/// call resets the descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_descriptor(
    end: *mut EndHandle,
    descriptor: Option<&mut MaybeUninit<c_int>>,
) -> Code {
    with_end(end, |end| {
        output(descriptor, "descriptor")?.write(end.raw.any().descriptor()?.as_raw_fd());
        Ok(())
    })
}

/// From now on, a call on the end that would wait fails with `ROPLAT_INTERRUPTED`, as does one that
/// is waiting. Returns whether the handle is open. Any thread and any signal handler may call it.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_interrupt(end: *mut EndHandle) -> bool {
    let mut is_open = false;
    guard(|| {
        is_open = ENDS.interrupt(end);
        Ok(())
    });
    is_open
}
