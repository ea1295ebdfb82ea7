//! Receiving.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::time::Duration;

use roplat::Error;
use roplat::comm::raw::{Reader, Role, Sample};

use crate::argument::{array, output, timeout};
use crate::end::{ENDS, EndHandle, OpenEnd, RawEnd, View, with_end};
use crate::result::{Code, EMPTY, Failed, Outcome, guard};

const IN_ORDER: &[Role] = &[Role::Consumer, Role::Observer];
const SUBSCRIBER: &[Role] = &[Role::Subscriber];
pub(crate) const READERS: &[Role] = &[Role::Consumer, Role::Subscriber, Role::Observer];

#[inline(always)]
fn read_now(reader: &mut Reader) -> Outcome<Sample> {
    match reader.read() {
        Some(sample) => Ok(sample),
        None if reader.is_inherited() => Err(Error::Forked.into()),
        None => Err(EMPTY),
    }
}

#[inline(always)]
fn read_within(nanos: u64) -> impl FnOnce(&mut Reader) -> Outcome<Sample> {
    move |reader| Ok(reader.read_within(timeout(nanos))?)
}

/// Reads in the given way, and copies the fixed-size message. A failed check leaves it queued.
///
/// # Safety
///
/// `message` is null or has room for `size` bytes.
#[inline(always)]
unsafe fn receive(
    end: &mut OpenEnd,
    roles: &[Role],
    message: *mut c_void,
    size: usize,
    read: impl FnOnce(&mut Reader) -> Outcome<Sample>,
) -> Outcome {
    let message = array(message.cast::<u8>(), size, "message")?;
    end.reader(roles)?;
    end.sizes.map_or(Ok(()), |sizes| sizes.check_fixed(size))?;
    let sample = read(end.reader(roles)?)?;
    // Again, since an end with no type may learn its channel's only as it reads.
    let sizes = end.sizes()?;
    sizes.check_fixed(size)?;
    // SAFETY: the read gave a message, which has no more than `size` bytes.
    unsafe { message.copy_from_nonoverlapping(sample.data, sizes.head) };
    end.reader(roles)?.finish();
    Ok(())
}

/// Takes the next fixed-size message of a consumer or an observer, or gives `ROPLAT_EMPTY`. It never
/// waits. `size` is that of the message.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_try_pop(
    reader: *mut EndHandle,
    message: *mut c_void,
    size: usize,
) -> Code {
    // SAFETY: the caller passes room for `size` bytes.
    with_end(reader, |end| unsafe {
        receive(end, IN_ORDER, message, size, read_now)
    })
}

/// Like `roplat_try_pop`, but waits for a message.
///
/// When a writer has gone and its messages are drained, one call fails with `ROPLAT_PEER_GONE`. The
/// next waits for a new writer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_pop(
    reader: *mut EndHandle,
    message: *mut c_void,
    size: usize,
    timeout_ns: u64,
) -> Code {
    // SAFETY: the caller passes room for `size` bytes.
    with_end(reader, |end| unsafe {
        receive(end, IN_ORDER, message, size, read_within(timeout_ns))
    })
}

/// Takes up to `most` fixed-size messages into an array, and stores how many. It never waits, and
/// taking none is no failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_try_pop_batch(
    reader: *mut EndHandle,
    messages: *mut c_void,
    size: usize,
    most: usize,
    popped: Option<&mut MaybeUninit<usize>>,
) -> Code {
    let popped = popped.map(|popped| popped.write(0));
    with_end(reader, |end| {
        let popped = popped.ok_or_else(|| Failed::invalid("`popped` is null"))?;
        let messages = array(messages, most, "messages")?.as_ptr();
        while *popped < most {
            let message = messages.wrapping_byte_add(*popped * size);
            // SAFETY: the caller passes room for `most` messages.
            match unsafe { receive(end, IN_ORDER, message, size, read_now) } {
                Ok(()) => *popped += 1,
                Err(Failed(Code::RoplatEmpty)) => break,
                failed => return failed,
            }
        }
        Ok(())
    })
}

/// Copies the latest fixed-size value, or gives `ROPLAT_EMPTY` before the first. It never waits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_get_latest(
    subscriber: *mut EndHandle,
    message: *mut c_void,
    size: usize,
) -> Code {
    // SAFETY: the caller passes room for `size` bytes.
    with_end(subscriber, |end| unsafe {
        receive(end, SUBSCRIBER, message, size, read_now)
    })
}

/// Like `roplat_get_latest`, but gives `ROPLAT_EMPTY` if the value is older than `max_age_ns`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_get_fresh(
    subscriber: *mut EndHandle,
    message: *mut c_void,
    size: usize,
    max_age_ns: u64,
) -> Code {
    let read_fresh = |reader: &mut Reader| {
        let sample = read_now(reader)?;
        let is_fresh = |age| age <= Duration::from_nanos(max_age_ns);
        (reader.age().is_some_and(is_fresh).then_some(sample)).ok_or(EMPTY)
    };
    // SAFETY: the caller passes room for `size` bytes.
    with_end(subscriber, |end| unsafe {
        receive(end, SUBSCRIBER, message, size, read_fresh)
    })
}

/// Like `roplat_get_latest`, but waits for a value that the subscriber has not had.
///
/// When a publisher has gone, one call fails with `ROPLAT_PEER_GONE`. The next waits for a new one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_wait_new(
    subscriber: *mut EndHandle,
    message: *mut c_void,
    size: usize,
    timeout_ns: u64,
) -> Code {
    // SAFETY: the caller passes room for `size` bytes.
    with_end(subscriber, |end| unsafe {
        receive(end, SUBSCRIBER, message, size, read_within(timeout_ns))
    })
}

#[inline(always)]
fn borrow(
    reader: *mut EndHandle,
    view: Option<&mut MaybeUninit<View>>,
    read: impl FnOnce(&mut Reader) -> Outcome<Sample>,
) -> Code {
    with_end(reader, |end| {
        let view = output(view, "view")?;
        let reader = end.reader(READERS)?;
        let sample = read(reader)?;
        let is_new = reader.role() != Role::Subscriber || reader.is_new();
        view.write(end.sizes()?.view(sample, is_new));
        end.lend();
        Ok(())
    })
}

/// Shows the next message, or a subscriber's latest value, where it lies, or gives `ROPLAT_EMPTY`.
/// It never waits.
///
/// The memory must not be written. It stays valid and unchanged until `roplat_release`.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_borrow(
    reader: *mut EndHandle,
    view: Option<&mut MaybeUninit<View>>,
) -> Code {
    borrow(reader, view, read_now)
}

/// Like `roplat_borrow`, but waits as `roplat_pop` or `roplat_wait_new` does.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_borrow_within(
    reader: *mut EndHandle,
    timeout_ns: u64,
    view: Option<&mut MaybeUninit<View>>,
) -> Code {
    borrow(reader, view, read_within(timeout_ns))
}

/// Ends the open borrow, which takes its message, or the open loan, which sends nothing.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_release(end: *mut EndHandle) -> Code {
    guard(|| {
        if let RawEnd::Reader(reader) = &mut ENDS.take_back(end)?.raw {
            reader.finish();
        }
        Ok(())
    })
}
