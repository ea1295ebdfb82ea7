//! Sending.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use roplat::comm::raw::{Role, Sample, Writer};

use crate::argument::{array, output, timeout};
use crate::end::{ENDS, EndHandle, OpenEnd, with_end};
use crate::payload::{View, copy};
use crate::result::{Code, Failed, Outcome, guard};

const PRODUCER: &[Role] = &[Role::Producer];
const WRITERS: &[Role] = &[Role::Producer, Role::Publisher];

/// Claims memory, and waits for it only if there is a timeout.
#[inline(always)]
fn claim(writer: &mut Writer, elements: usize, timeout_ns: Option<u64>) -> Outcome<NonNull<u8>> {
    Ok(match timeout_ns {
        None => writer.claim(elements)?,
        Some(nanos) => writer.claim_within(elements, timeout(nanos))?,
    })
}

/// # Safety
///
/// `message` is null or has `size` bytes.
#[inline(always)]
unsafe fn send(
    end: &mut OpenEnd,
    roles: &[Role],
    message: *const c_void,
    size: usize,
    timeout_ns: Option<u64>,
) -> Outcome {
    let writer = end.raw.writer(roles)?;
    let message = array(message.cast::<u8>(), size, "message")?;
    let elements = end.sizes.elements(size)?;
    let memory = claim(writer, elements, timeout_ns)?;
    // SAFETY: the memory is claimed for that many elements, which are no more than `size` bytes.
    unsafe {
        copy(message, memory, end.sizes.bytes(elements));
        Ok(writer.commit()?)
    }
}

/// Queues a copy of a message, or fails with `ROPLAT_FULL`, `ROPLAT_NOT_READY` or `ROPLAT_PEER_GONE`.
/// It never waits.
///
/// `size` is that of the message, or of a variable-size payload's header and elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_try_push(
    producer: *mut EndHandle,
    message: *const c_void,
    size: usize,
) -> Code {
    // SAFETY: the caller passes `size` bytes.
    with_end(producer, |end| unsafe {
        send(end, PRODUCER, message, size, None)
    })
}

/// Like `roplat_try_push`, but waits for a first consumer and for room.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_push(
    producer: *mut EndHandle,
    message: *const c_void,
    size: usize,
    timeout_ns: u64,
) -> Code {
    // SAFETY: the caller passes `size` bytes.
    with_end(producer, |end| unsafe {
        send(end, PRODUCER, message, size, Some(timeout_ns))
    })
}

/// Makes a copy of a value the latest. It never waits. `size` is as for `roplat_try_push`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_publish(
    publisher: *mut EndHandle,
    message: *const c_void,
    size: usize,
) -> Code {
    // SAFETY: the caller passes `size` bytes.
    with_end(publisher, |end| unsafe {
        send(end, &[Role::Publisher], message, size, None)
    })
}

/// Queues up to `count` fixed-size messages of an array, and stores how many. It never waits.
///
/// If that is fewer than `count`, the result says why the next was refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_try_push_batch(
    producer: *mut EndHandle,
    messages: *const c_void,
    size: usize,
    count: usize,
    pushed: Option<&mut MaybeUninit<usize>>,
) -> Code {
    let pushed = pushed.map(|pushed| pushed.write(0));
    with_end(producer, |end| {
        let pushed = pushed.ok_or_else(|| Failed::invalid("`pushed` is null"))?;
        end.raw.writer(PRODUCER)?;
        if !end.sizes.is_exactly(size) {
            return Err(end.sizes.refuse(size));
        }
        let messages = array(messages, count, "messages")?.as_ptr();
        while *pushed < count {
            let message = messages.wrapping_byte_add(*pushed * size);
            // SAFETY: the caller passes `count` messages.
            unsafe { send(end, PRODUCER, message, size, None) }?;
            *pushed += 1;
        }
        Ok(())
    })
}

#[inline(always)]
fn loan(
    writer: *mut EndHandle,
    elements: usize,
    timeout_ns: Option<u64>,
    view: Option<&mut MaybeUninit<View>>,
) -> Code {
    with_end(
        writer,
        #[inline(always)]
        |held| {
            let (view, end) = (output(view, "view")?, &mut **held);
            let writer = end.raw.writer(WRITERS)?;
            if end.sizes.is_fixed() && elements != 0 {
                return Err(Failed::invalid("`len` must be 0 for a fixed-size message"));
            }
            let data = claim(writer, elements, timeout_ns)?;
            // SAFETY: the claim above stands.
            unsafe { writer.make_valid() };
            view.write(end.sizes.view(Sample { data, elements }, true));
            held.lend();
            Ok(())
        },
    )
}

/// Lends the memory of a producer's or a publisher's next message, to fill in place. It never waits,
/// and is refused as `roplat_try_push` is. `len` counts elements, and is 0 for a fixed-size message.
///
/// The memory holds an earlier message or a blank one. Each loan ends with `roplat_commit`, or with
/// `roplat_release`, which sends nothing.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_loan(
    writer: *mut EndHandle,
    len: usize,
    view: Option<&mut MaybeUninit<View>>,
) -> Code {
    loan(writer, len, None, view)
}

/// Like `roplat_loan`, but waits as `roplat_push` does.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_loan_within(
    writer: *mut EndHandle,
    len: usize,
    timeout_ns: u64,
    view: Option<&mut MaybeUninit<View>>,
) -> Code {
    loan(writer, len, Some(timeout_ns), view)
}

/// Sends the open loan. The loan is over even if this fails.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_commit(writer: *mut EndHandle) -> Code {
    guard(|| {
        let mut end = ENDS.take_back_often(writer)?;
        match end.raw.writer(WRITERS) {
            // SAFETY: a writer lends only what it has claimed, and nothing has disturbed it since.
            Ok(writer) => Ok(unsafe { writer.commit() }?),
            Err(failed) => {
                end.lend();
                Err(failed)
            }
        }
    })
}

/// Keeps what a departed consumer left unread from its successor, and stores how many messages that
/// was. It discards nothing while a consumer is there.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_discard_unread(
    producer: *mut EndHandle,
    discarded: Option<&mut MaybeUninit<usize>>,
) -> Code {
    with_end(producer, |end| {
        output(discarded, "discarded")?.write(end.raw.writer(PRODUCER)?.discard_unread()?);
        Ok(())
    })
}
