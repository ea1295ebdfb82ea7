//! Topics, and sending on them.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::time::Duration;

use roplat::link::{self, Delivery, raw};
use roplat_ffi::support::{Code, Outcome, guard, null, output, text};

use crate::handle::{Handle, OBJECTS, Object, cloned, create, is_no, share};
use crate::message::{Payload, Shape, Type};
use crate::numbers::choose;

/// A topic's name with its quality of service. Zero gives each its default: reliable delivery.
#[repr(C)]
pub struct Topic {
    /// For a subscriber, `*` stands for one part of the name and `**` for any number.
    pub name: *const c_char,
    /// On either side: the publisher never waits, and a subscriber that is behind gets the newest so many.
    pub keep_last: usize,
    /// On a publisher: a subscriber that joins later gets its last message.
    pub latched: bool,
    /// On either side: an older message is dropped.
    pub lifespan_ns: u64,
    /// On a subscriber: a longer silence is counted and reported.
    pub deadline_ns: u64,
    /// On a publisher: a `roplat_priority`.
    pub priority: u32,
}

impl Topic {
    /// # Safety
    ///
    /// The name is null or a C string.
    pub unsafe fn read(given: Option<&Self>) -> Outcome<link::Topic> {
        use link::Priority::*;
        let given = given.ok_or_else(|| null("topic"))?;
        // SAFETY: passed on from the caller.
        let mut topic = link::Topic::new(unsafe { text(given.name, "name") }?).priority(choose(
            given.priority,
            &[Normal, Low, High],
            "priority",
        )?);
        if given.keep_last != 0 {
            topic = topic.keep_last(given.keep_last);
        }
        if given.latched {
            topic = topic.latched();
        }
        if given.lifespan_ns != 0 {
            topic = topic.lifespan(Duration::from_nanos(given.lifespan_ns));
        }
        if given.deadline_ns != 0 {
            topic = topic.deadline(Duration::from_nanos(given.deadline_ns));
        }
        Ok(topic)
    }
}

pub struct Publisher {
    pub raw: raw::Publisher,
    shape: Shape,
}

#[inline(always)]
fn tell(delivery: Delivery, passed_over: Option<&mut MaybeUninit<usize>>) {
    if let Some(passed_over) = passed_over {
        passed_over.write(delivery.passed_over);
    }
}

/// Makes a publisher. A subscriber that is there before this returns gets its first message.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_advertise(
    node: *mut Handle,
    topic: Option<&Topic>,
    message_type: Option<&Type>,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    create(created, || {
        // SAFETY: the caller passes valid strings.
        let (topic, (shape, message)) =
            unsafe { (Topic::read(topic)?, Shape::with_type(message_type)?) };
        let raw = cloned!(node, Node).advertise_raw(topic, &message)?;
        Ok(Object::Publisher(Publisher { raw, shape }))
    })
}

/// Sends a message. If `may_wait`, a reliable subscriber that is full gets up to 100 ms.
///
/// Unless it is null, `passed_over` gets how many of those were full and not waited for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_send(
    publisher: *mut Handle,
    payload: Option<&Payload>,
    may_wait: bool,
    passed_over: Option<&mut MaybeUninit<usize>>,
) -> Code {
    guard(|| {
        let Object::Publisher(Publisher { raw, shape }) = &*share(publisher)? else {
            return Err(is_no("publisher"));
        };
        // SAFETY: the caller passes a valid payload.
        let message = unsafe { shape.outgoing(payload) }?;
        tell(
            raw.publish_with(message.size, may_wait, |bytes| message.write(bytes))?,
            passed_over,
        );
        Ok(())
    })
}

/// Lends `size` bytes of the next message, aligned to 64, to fill where subscribers read them. They
/// hold old data. It waits as `roplat_send` may.
///
/// Until `roplat_end_loan`, the memory stays valid even if the publisher is closed, and other calls
/// on it give `ROPLAT_BUSY`.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_begin_loan(
    publisher: *mut Handle,
    size: usize,
    bytes: Option<&mut MaybeUninit<*mut c_void>>,
) -> Code {
    guard(|| {
        let bytes = output(bytes, "bytes")?;
        // Before the object is taken, which would shut other threads out of one of another kind.
        if !matches!(*share(publisher)?, Object::Publisher(_)) {
            return Err(is_no("publisher"));
        }
        let mut held = OBJECTS.enter_alone(publisher)?;
        let Publisher { raw, shape } = as_publisher(&mut held.object)?;
        let memory = raw.claim(shape.size_to_send(size)?)?;
        shape.prepare(memory)?;
        bytes.write(memory.as_mut_ptr().cast());
        held.lend();
        Ok(())
    })
}

/// Ends the open loan, and if `send`, sends it. The loan is over even if this fails.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_end_loan(
    publisher: *mut Handle,
    send: bool,
    passed_over: Option<&mut MaybeUninit<usize>>,
) -> Code {
    guard(|| {
        let mut held = OBJECTS.take_back(publisher)?;
        if send {
            tell(as_publisher(&mut held.object)?.raw.commit()?, passed_over);
        }
        Ok(())
    })
}

#[inline]
fn as_publisher(object: &mut Object) -> Outcome<&mut Publisher> {
    match object {
        Object::Publisher(publisher) => Ok(publisher),
        _ => Err(is_no("publisher")),
    }
}
