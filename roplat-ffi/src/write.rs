//! Sending.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use roplat::comm::raw::{Role, Sample, Writer};

use crate::argument::{array, output, timeout};
use crate::end::{ENDS, EndHandle, OpenEnd, View, with_end};
use crate::result::{Code, Failed, Outcome, guard};

const PRODUCER: &[Role] = &[Role::Producer];
const WRITERS: &[Role] = &[Role::Producer, Role::Publisher];

/// Claims memory in the given way, and sends a copy of `message` in it.
///
/// # Safety
///
/// `message` is null or has `size` bytes.
#[inline(always)]
unsafe fn send(
    end: &mut OpenEnd,
    roles: &[Role],
    message: *const c_void,
    size: usize,
    claim: impl FnOnce(&mut Writer, usize) -> roplat::Result<NonNull<u8>>,
) -> Outcome {
    let (sizes, writer) = (end.sizes(), end.writer(roles)?);
    let (sizes, message) = (sizes?, array(message.cast::<u8>(), size, "message")?);
    let elements = sizes.elements(size)?;
    // SAFETY: the memory is claimed for that many elements, which are no more than `size` bytes.
    unsafe {
        claim(writer, elements)?.copy_from_nonoverlapping(message, sizes.bytes(elements));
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
        send(end, PRODUCER, message, size, Writer::claim)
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
        send(end, PRODUCER, message, size, |writer, elements| {
            writer.claim_within(elements, timeout(timeout_ns))
        })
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
        send(end, &[Role::Publisher], message, size, Writer::claim)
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
        end.writer(PRODUCER)?;
        end.sizes()?.check_fixed(size)?;
        let messages = array(messages, count, "messages")?.as_ptr();
        while *pushed < count {
            let message = messages.wrapping_byte_add(*pushed * size);
            // SAFETY: the caller passes `count` messages.
            unsafe { send(end, PRODUCER, message, size, Writer::claim) }?;
            *pushed += 1;
        }
        Ok(())
    })
}

#[inline(always)]
fn loan(
    writer: *mut EndHandle,
    len: usize,
    view: Option<&mut MaybeUninit<View>>,
    claim: impl FnOnce(&mut Writer) -> roplat::Result<NonNull<u8>>,
) -> Code {
    with_end(writer, |end| {
        let view = output(view, "view")?;
        let (sizes, writer) = (end.sizes(), end.writer(WRITERS)?);
        let sizes = sizes?;
        if sizes.element == 0 && len != 0 {
            return Err(Failed::invalid("`len` must be 0 for a fixed-size message"));
        }
        let data = claim(writer)?;
        // SAFETY: the claim above stands.
        unsafe { writer.make_valid() };
        let elements = len;
        view.write(sizes.view(Sample { data, elements }, true));
        end.lend();
        Ok(())
    })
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
    loan(writer, len, view, |writer| writer.claim(len))
}

/// Like `roplat_loan`, but waits as `roplat_push` does.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_loan_within(
    writer: *mut EndHandle,
    len: usize,
    timeout_ns: u64,
    view: Option<&mut MaybeUninit<View>>,
) -> Code {
    loan(writer, len, view, |writer| {
        writer.claim_within(len, timeout(timeout_ns))
    })
}

/// Sends the open loan. The loan is over even if this fails.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_commit(writer: *mut EndHandle) -> Code {
    guard(|| {
        let mut end = ENDS.take_back(writer)?;
        match end.writer(WRITERS) {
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
        output(discarded, "discarded")?.write(end.writer(PRODUCER)?.discard_unread()?);
        Ok(())
    })
}
