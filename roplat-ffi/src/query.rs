//! Asking an end how it stands. These calls are allowed while a loan or a borrow is open.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use roplat::comm::{self, raw::Role};

use crate::argument::{self, ROPLAT_FOREVER, c_text, output};
use crate::end::{ENDS, EndHandle, RawEnd};
use crate::read::READERS;
use crate::result::{Code, Failed, Outcome, guard};

/// How an end stands with the other side.
#[repr(i32)]
#[allow(clippy::enum_variant_names, reason = "C has no other namespace")]
pub enum Status {
    /// The other side is there, or has left messages to read. A quiet channel is merely idle.
    RoplatStatusConnected = 0,
    /// The other side has not opened the channel yet.
    RoplatStatusNotReady = 1,
    /// The other side has closed or died.
    RoplatStatusPeerGone = 2,
    /// There is no other side, and the last one that tried was refused for its schema.
    RoplatStatusSchemaMismatch = 3,
    /// There is no other side, and none can come: the channel's file was deleted.
    RoplatStatusRemoved = 4,
    /// The end was inherited through `fork`, and cannot be used.
    RoplatStatusForked = 5,
}

/// Stores how an end stands with the other side.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_status(
    end: *mut EndHandle,
    status: Option<&mut MaybeUninit<Status>>,
) -> Code {
    guard(|| {
        output(status, "status")?.write(match ENDS.visit(end)?.raw.any().status() {
            comm::Status::Connected => Status::RoplatStatusConnected,
            comm::Status::PeerGone => Status::RoplatStatusPeerGone,
            comm::Status::SchemaMismatch => Status::RoplatStatusSchemaMismatch,
            comm::Status::Removed => Status::RoplatStatusRemoved,
            comm::Status::Forked => Status::RoplatStatusForked,
            _ => Status::RoplatStatusNotReady,
        });
        Ok(())
    })
}

/// The property that is how many messages a producer's ring holds.
pub const ROPLAT_CAPACITY: u32 = 1;
/// How many messages have been sent and not taken.
pub const ROPLAT_UNREAD: u32 = 2;
/// How many subscribers a publisher has.
pub const ROPLAT_SUBSCRIBERS: u32 = 3;
/// How many messages an observer was too slow for.
pub const ROPLAT_MISSED: u32 = 4;
/// How many messages a reader skipped because their bytes were no valid value.
pub const ROPLAT_INVALID: u32 = 5;
/// 1 if a value has been published that a subscriber has not had, else 0.
pub const ROPLAT_HAS_NEW: u32 = 6;
/// 1 if a subscriber's last read gave a value that it had not had before, else 0.
pub const ROPLAT_IS_NEW: u32 = 7;
/// How many values were published between the last one that a subscriber read and the one before.
pub const ROPLAT_SKIPPED: u32 = 8;
/// How many nanoseconds ago a subscriber's last value was published; `ROPLAT_FOREVER` before the first.
pub const ROPLAT_AGE: u32 = 9;
/// 1 if a subscriber's channel has a publisher, else 0.
pub const ROPLAT_PUBLISHER_ALIVE: u32 = 10;

fn property_of(end: &mut RawEnd, property: u32) -> Outcome<u64> {
    const SUBSCRIBER: &[Role] = &[Role::Subscriber];
    Ok(match property {
        ROPLAT_CAPACITY => end.writer(&[Role::Producer])?.capacity() as u64,
        ROPLAT_UNREAD => match end {
            RawEnd::Writer(writer) => writer.unread() as u64,
            RawEnd::Reader(reader) => reader.unread() as u64,
        },
        ROPLAT_SUBSCRIBERS => end.writer(&[Role::Publisher])?.readers() as u64,
        ROPLAT_MISSED => end.reader(&[Role::Observer])?.missed(),
        ROPLAT_INVALID => end.reader(READERS)?.invalid(),
        ROPLAT_HAS_NEW => end.reader(SUBSCRIBER)?.has_new().into(),
        ROPLAT_IS_NEW => end.reader(SUBSCRIBER)?.is_new().into(),
        ROPLAT_SKIPPED => end.reader(SUBSCRIBER)?.skipped(),
        ROPLAT_AGE => {
            let age = end.reader(SUBSCRIBER)?.age();
            age.map_or(ROPLAT_FOREVER, |age| age.as_nanos() as u64)
        }
        ROPLAT_PUBLISHER_ALIVE => end.reader(SUBSCRIBER)?.writer_alive().into(),
        _ => return Err(Failed::invalid(format!("{property} is no property"))),
    })
}

/// Stores a property of an end, from `ROPLAT_CAPACITY` to `ROPLAT_PUBLISHER_ALIVE`.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_get(
    end: *mut EndHandle,
    property: u32,
    value: Option<&mut MaybeUninit<u64>>,
) -> Code {
    guard(|| {
        output(value, "value")?.write(property_of(&mut ENDS.visit(end)?.raw, property)?);
        Ok(())
    })
}

/// Stores the text of what an end's channel carries, which is valid until the end is closed.
///
/// An end that was opened with no type gives `ROPLAT_NOT_READY` until it has met a writer.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_get_layout(
    end: *mut EndHandle,
    layout: Option<&mut MaybeUninit<*const c_char>>,
) -> Code {
    guard(|| {
        let (mut end, layout) = (ENDS.visit(end)?, output(layout, "layout")?);
        let text = end.raw.learn_schema()?.to_string();
        layout.write(end.layout.get_or_insert_with(|| c_text(&text)).as_ptr());
        Ok(())
    })
}

/// Stores the schema id of a layout: the `msg` of a channel's URI.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_schema_id(
    layout: *const c_char,
    id: Option<&mut MaybeUninit<u64>>,
) -> Code {
    guard(|| {
        // SAFETY: the caller passes a C string or null.
        output(id, "id")?.write(unsafe { argument::schema(layout) }?.id());
        Ok(())
    })
}
