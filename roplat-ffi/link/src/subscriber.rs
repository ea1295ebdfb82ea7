//! Receiving from topics.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::sync::{Arc, Mutex, TryLockError};
use std::time::UNIX_EPOCH;

use roplat::link::{self, ParseError, raw};
use roplat::sys::clock::nanos;
use roplat::sys::fork::Process;
use roplat_ffi::support::{Code, Failed, Outcome, guard, null, output, timeout};

use crate::callback::{Callback, Refusal, Release, Verdict};
use crate::handle::{Handle, Object, cloned, create, is_no, share};
use crate::message::{Shape, Type};
use crate::publisher::Topic;
use crate::string::Str;

/// A message where it lies. A string is UTF-8, and a transparent message is aligned and valid.
#[repr(C)]
pub struct Sample {
    pub data: *const c_void,
    pub size: usize,
    /// For `roplat_get_sample_info`.
    pub origin: *const c_void,
}

/// Where a message comes from, and when. A stock zenoh program tells only the topic.
#[repr(C)]
pub struct SampleInfo {
    /// The topic that it was published on, with no wildcard.
    pub topic: Str,
    /// The publisher's node.
    pub sender: Str,
    /// The name of the type that the publisher announced.
    pub type_name: Str,
    /// The id of the publisher's endpoint, or zero.
    pub publisher: u64,
    /// Its number among its publisher's messages, from 1.
    pub sequence: u64,
    /// When it was published, on its sender's wall clock.
    pub publish_time_unix_ns: u64,
    /// How long ago it was published. For one from another host with no lifespan, how long ago it arrived.
    pub age_ns: u64,
}

/// What has become of a subscriber's messages.
#[repr(C)]
pub struct Statistics {
    /// Handed to the application.
    pub received: u64,
    /// Overtaken while the subscriber was behind, or lost on the network.
    pub lost: u64,
    /// Dropped for their lifespan.
    pub expired: u64,
    /// Dropped for their type, or because they did not parse.
    pub invalid: u64,
    /// How many silences were longer than the deadline.
    pub deadlines_missed: u64,
}

/// A subscriber with no callback. Dropping it ends the wait of whoever still has its `reader`.
pub struct Subscriber {
    reader: Arc<Mutex<(raw::Subscriber, Shape)>>,
    closer: raw::Closer,
    process: Process,
}

impl Drop for Subscriber {
    fn drop(&mut self) {
        if self.process.is_current() {
            self.closer.close();
        }
    }
}

/// Has a subscriber with no callback to itself.
pub fn with_subscriber<R>(
    handle: *mut Handle,
    body: impl FnOnce(&mut raw::Subscriber, &Shape) -> roplat::Result<R>,
) -> Outcome<R> {
    let reader = match &*share(handle)? {
        Object::Subscriber(subscriber) => Arc::clone(&subscriber.reader),
        _ => return Err(is_no("subscriber without a callback")),
    };
    let (raw, shape) = &mut *match reader.try_lock() {
        Ok(reader) => reader,
        Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
        Err(TryLockError::WouldBlock) => {
            let text = "another call is using the subscriber; it is for one thread at a time";
            return Err(Failed::new(Code::RoplatBusy, text));
        }
    };
    Ok(body(raw, shape)?)
}

/// The outer error is for a message that does not parse.
#[inline(always)]
fn deliver(
    shape: &Shape,
    callback: &Callback<Sample>,
    bytes: &[u8],
    info: &link::SampleInfo,
) -> Result<Result<(), Refusal>, ParseError> {
    let origin = (&raw const *info).cast();
    match shape.show(bytes, |data, size| {
        callback.call(&Sample { data, size, origin })
    }) {
        Err(refusal) if refusal.is_malformed() => Err(refusal.text.into()),
        outcome => Ok(outcome),
    }
}

/// # Safety
///
/// The strings are valid.
unsafe fn open(
    node: *mut Handle,
    topic: Option<&Topic>,
    message_type: Option<&Type>,
) -> Outcome<(raw::Subscriber, Shape)> {
    // SAFETY: passed on from the caller.
    let (topic, (shape, message)) =
        unsafe { (Topic::read(topic)?, Shape::with_type(message_type)?) };
    Ok((cloned!(node, Node).subscriber_raw(topic, &message)?, shape))
}

/// Calls `callback` with each message of the matching topics, on a thread of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_subscribe(
    node: *mut Handle,
    topic: Option<&Topic>,
    message_type: Option<&Type>,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const Sample) -> Verdict>,
    user: *mut c_void,
    release: Release,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    // SAFETY: the caller passes a callback with its pointer.
    let callback = unsafe { Callback::new(callback, user, release) };
    create(created, || {
        let (context, callback) = (cloned!(node, Node).context(), callback.for_thread()?);
        // SAFETY: the caller passes valid strings.
        let (subscriber, shape) = unsafe { open(node, topic, message_type) }?;
        let subscription = subscriber.with_callback(move |bytes, info| {
            deliver(&shape, &callback, bytes, info)?
                .unwrap_or_else(|refusal| refusal.report_unless_closed(&context));
            Ok(())
        });
        Ok(Object::Subscription(subscription?))
    })
}

/// Makes a subscriber to read with `roplat_receive`. It is for one thread at a time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_create_subscriber(
    node: *mut Handle,
    topic: Option<&Topic>,
    message_type: Option<&Type>,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    create(created, || {
        // SAFETY: the caller passes valid strings.
        let reader = unsafe { open(node, topic, message_type) }?;
        let closer = reader.0.closer();
        let reader = Arc::new(Mutex::new(reader));
        Ok(Object::Subscriber(Subscriber {
            reader,
            closer,
            process: Process::current(),
        }))
    })
}

/// Waits for the next message, and shows it to `callback`. After `ROPLAT_MALFORMED` it tries the
/// next one. With a timeout of zero it never waits, and gives `ROPLAT_EMPTY` if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_receive(
    subscriber: *mut Handle,
    timeout_ns: u64,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const Sample) -> Verdict>,
    user: *mut c_void,
) -> Code {
    guard(|| {
        // SAFETY: the caller passes a callback with its pointer.
        let callback = unsafe { Callback::visitor(callback, user) }?;
        let outcome = with_subscriber(subscriber, |raw, shape| {
            let read = |bytes: &[u8], info: &_| deliver(shape, &callback, bytes, info);
            match timeout_ns {
                0 => raw.try_recv(read),
                _ => raw.recv(timeout(timeout_ns), read).map(Some),
            }
        })?;
        Ok(outcome.ok_or(Failed(Code::RoplatEmpty))??)
    })
}

/// Prepares one sleep in your own event loop, after `roplat_receive` has given `ROPLAT_EMPTY`.
///
/// It stores a descriptor that turns readable when there may be a message, or -1 if there may be one
/// already. The descriptor is always the same one. Do not read or close it.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_arm(
    subscriber: *mut Handle,
    descriptor: Option<&mut MaybeUninit<c_int>>,
) -> Code {
    guard(|| {
        output(descriptor, "descriptor")?.write(with_subscriber(subscriber, |raw, _| {
            Ok(raw.arm()?.map_or(-1, |armed| armed.as_raw_fd()))
        })?);
        Ok(())
    })
}

/// Stores what is known of the sample that a callback has got. The strings last as long as that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_get_sample_info(
    sample: Option<&Sample>,
    info: Option<&mut MaybeUninit<SampleInfo>>,
) -> Code {
    guard(|| {
        // SAFETY: the caller passes the sample of a running callback, which `deliver` has made.
        let known =
            sample.and_then(|sample| unsafe { sample.origin.cast::<link::SampleInfo>().as_ref() });
        let known = known.ok_or_else(|| null("sample"))?;
        let published = known
            .publish_time()
            .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        output(info, "info")?.write(SampleInfo {
            topic: Str::of(known.topic()),
            sender: Str::of(known.sender().unwrap_or_default()),
            type_name: Str::of(known.type_name().unwrap_or_default()),
            publisher: known.publisher().unwrap_or(0),
            sequence: known.sequence().unwrap_or(0),
            publish_time_unix_ns: published.map_or(0, nanos),
            age_ns: nanos(known.age()),
        });
        Ok(())
    })
}

/// Stores the counts of a subscriber, with a callback or without.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_get_statistics(
    subscriber: *mut Handle,
    statistics: Option<&mut MaybeUninit<Statistics>>,
) -> Code {
    guard(|| {
        let of_subscription = match &*share(subscriber)? {
            Object::Subscription(subscription) => Some(subscription.statistics()),
            _ => None,
        };
        let counts = of_subscription.map_or_else(
            || with_subscriber(subscriber, |raw, _| Ok(raw.statistics())),
            Ok,
        )?;
        output(statistics, "statistics")?.write(Statistics {
            received: counts.received,
            lost: counts.lost,
            expired: counts.expired,
            invalid: counts.invalid,
            deadlines_missed: counts.deadlines_missed,
        });
        Ok(())
    })
}
