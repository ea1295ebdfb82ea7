//! Receiving.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::time::Duration;

use roplat::Error;
use roplat::comm::raw::{Reader, Role, Sample};

use crate::argument::{array, output, timeout};
use crate::end::{ENDS, EndHandle, OpenEnd, RawEnd, with_end};
use crate::payload::{View, copy};
use crate::result::{Code, EMPTY, Failed, Outcome, guard};

const IN_ORDER: &[Role] = &[Role::Consumer, Role::Observer];
const SUBSCRIBER: &[Role] = &[Role::Subscriber];
pub(crate) const READERS: &[Role] = &[Role::Consumer, Role::Subscriber, Role::Observer];

/// How a call reads. The times are in nanoseconds.
#[derive(Clone, Copy)]
enum How {
    Now,
    NoOlderThan(u64),
    Within(u64),
}

#[inline(always)]
fn read(reader: &mut Reader, how: How) -> Outcome<Sample> {
    if let How::Within(nanos) = how {
        return Ok(reader.read_within(timeout(nanos))?);
    }
    match (reader.read(), how) {
        (None, _) if reader.is_inherited() => Err(Error::Forked.into()),
        (_, How::NoOlderThan(nanos))
            if (reader.age()).is_none_or(|age| age > Duration::from_nanos(nanos)) =>
        {
            Err(EMPTY)
        }
        (sample, _) => sample.ok_or(EMPTY),
    }
}

/// Copies a fixed-size message. A failed check leaves it queued.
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
    how: How,
) -> Outcome {
    // Here the compiler knows the role, and so leaves out the code for the others.
    if let RawEnd::Reader(reader) = &mut end.raw
        && let Some(message) = NonNull::new(message.cast())
        && end.sizes.is_exactly(size)
        && reader.role() == roles[0]
    {
        let sample = read(reader, how)?;
        // SAFETY: the read gave a message, which has no more than `size` bytes.
        unsafe { copy(sample.data, message, end.sizes.bytes(0)) };
        reader.finish();
        return Ok(());
    }
    // SAFETY: passed on from the caller.
    unsafe { receive_checked(end, roles, message, size, how) }
}

/// # Safety
///
/// As for [`receive`].
#[inline(never)]
unsafe fn receive_checked(
    end: &mut OpenEnd,
    roles: &[Role],
    message: *mut c_void,
    size: usize,
    how: How,
) -> Outcome {
    let (reader, sizes) = (end.raw.reader(roles)?, &mut end.sizes);
    let message = array(message.cast::<u8>(), size, "message")?;
    let mut check_size = |reader: &Reader| match sizes.learn(reader) && !sizes.is_exactly(size) {
        true => Err(sizes.refuse(size)),
        false => Ok(()),
    };
    check_size(reader)?;
    let sample = read(reader, how)?;
    // Again, since an end with no type may learn its channel's only as it reads.
    check_size(reader)?;
    // SAFETY: the read gave a message, which has no more than `size` bytes.
    unsafe { copy(sample.data, message, sizes.bytes(0)) };
    reader.finish();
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
        receive(end, IN_ORDER, message, size, How::Now)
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
        receive(end, IN_ORDER, message, size, How::Within(timeout_ns))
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
            match unsafe { receive(end, IN_ORDER, message, size, How::Now) } {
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
        receive(end, SUBSCRIBER, message, size, How::Now)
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
    // SAFETY: the caller passes room for `size` bytes.
    with_end(subscriber, |end| unsafe {
        receive(end, SUBSCRIBER, message, size, How::NoOlderThan(max_age_ns))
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
        receive(end, SUBSCRIBER, message, size, How::Within(timeout_ns))
    })
}

#[inline(always)]
fn borrow(reader: *mut EndHandle, view: Option<&mut MaybeUninit<View>>, how: How) -> Code {
    with_end(
        reader,
        #[inline(always)]
        |held| {
            let (view, end) = (output(view, "view")?, &mut **held);
            let reader = end.raw.reader(READERS)?;
            let sample = read(reader, how)?;
            let is_new = reader.role() != Role::Subscriber || reader.is_new();
            end.sizes.learn(reader);
            view.write(end.sizes.view(sample, is_new));
            held.lend();
            Ok(())
        },
    )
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
    borrow(reader, view, How::Now)
}

/// Like `roplat_borrow`, but waits as `roplat_pop` or `roplat_wait_new` does.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_borrow_within(
    reader: *mut EndHandle,
    timeout_ns: u64,
    view: Option<&mut MaybeUninit<View>>,
) -> Code {
    borrow(reader, view, How::Within(timeout_ns))
}

/// Ends the open borrow, which takes its message, or the open loan, which sends nothing.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_release(end: *mut EndHandle) -> Code {
    guard(|| {
        if let RawEnd::Reader(reader) = &mut ENDS.take_back_often(end)?.raw {
            reader.finish();
        }
        Ok(())
    })
}
