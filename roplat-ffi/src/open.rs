//! Opening and closing ends.

use std::ffi::{OsStr, c_char};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;

use roplat::Error;
use roplat::comm::raw::{self, Kind, Role};
use roplat::ipc::Rendezvous;

use crate::argument::{self, array, output};
use crate::end::{ENDS, EndHandle, RawEnd, check_role, register};
use crate::log;
use crate::result::{Code, Failed, Outcome, guard};

/// The role that writes a ring.
pub const ROPLAT_PRODUCER: u32 = 1;
/// The role that reads a ring: every message, once, in order.
pub const ROPLAT_CONSUMER: u32 = 2;
/// The role that writes a latest-value channel.
pub const ROPLAT_PUBLISHER: u32 = 3;
/// The role that reads the latest value.
pub const ROPLAT_SUBSCRIBER: u32 = 4;
/// The role that watches either kind of channel, and takes nothing away.
pub const ROPLAT_OBSERVER: u32 = 5;

fn role_of(number: u32) -> Outcome<Role> {
    match number {
        ROPLAT_PRODUCER => Ok(Role::Producer),
        ROPLAT_CONSUMER => Ok(Role::Consumer),
        ROPLAT_PUBLISHER => Ok(Role::Publisher),
        ROPLAT_SUBSCRIBER => Ok(Role::Subscriber),
        ROPLAT_OBSERVER => Ok(Role::Observer),
        _ => Err(Failed::invalid(format!("{number} is no role"))),
    }
}

/// The settings of an end between processes. Zero gives each its default.
#[repr(C)]
pub struct Options {
    /// Where ends meet, in place of `ROPLAT_RUNTIME_DIR` or `/dev/shm/roplat-<uid>`.
    pub directory: *const c_char,
    /// How many messages a ring holds. Only the producer's setting counts.
    pub capacity: usize,
    /// The size of variable payloads to make room for at once. Only the writer's setting counts.
    pub payload_bytes: usize,
    /// How many past messages are kept for an observer.
    pub history: usize,
    /// Whether the directory is shared with the users of `group`.
    pub share_with_group: bool,
    /// The number of that group.
    pub group: u32,
}

impl Options {
    /// # Safety
    ///
    /// `directory` is null or a C string.
    unsafe fn rendezvous(&self) -> Rendezvous {
        // SAFETY: passed on from the caller.
        let rendezvous = match unsafe { argument::optional_text(self.directory) } {
            Some(directory) => Rendezvous::in_dir(OsStr::from_bytes(directory.to_bytes())),
            None => Rendezvous::default(),
        };
        let given = |setting: usize| (setting != 0).then_some(setting);
        let rendezvous = rendezvous.options(raw::Options {
            capacity: given(self.capacity),
            payload_bytes: self.payload_bytes,
            history: given(self.history),
            ..raw::Options::default()
        });
        match self.share_with_group {
            true => rendezvous.group(self.group),
            false => rendezvous,
        }
    }
}

/// Opens an end of the channel between processes that has this name or URI. It never waits.
///
/// `layout` is the text of what the channel carries, such as `Pose_LAYOUT` or `"[u8]"`. A reader
/// may pass null, and gets whatever the channel has. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_open(
    name: *const c_char,
    role: u32,
    layout: *const c_char,
    options: Option<&Options>,
    end: Option<&mut MaybeUninit<*mut EndHandle>>,
) -> Code {
    guard(|| {
        log::install();
        let end = output(end, "end")?.write(std::ptr::null_mut());
        let role = role_of(role)?;
        // SAFETY: the caller passes C strings or null.
        let (name, schema, rendezvous) = unsafe {
            (
                argument::text(name, "name")?,
                (role.writes() || !layout.is_null()).then(|| argument::schema(layout)),
                options.map_or_else(Rendezvous::default, |options| options.rendezvous()),
            )
        };
        *end = register(match (role.kind(), schema.transpose()?) {
            (Some(kind), Some(schema)) if role.writes() => {
                rendezvous.open_writer(name, kind, &schema)?.into()
            }
            (_, schema) => rendezvous.open_reader(name, role, schema.as_ref())?.into(),
        })?;
        Ok(())
    })
}

/// Makes a ring within this process that holds exactly `capacity` messages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_create_ring_buffer(
    layout: *const c_char,
    capacity: usize,
    producer: Option<&mut MaybeUninit<*mut EndHandle>>,
    consumer: Option<&mut MaybeUninit<*mut EndHandle>>,
) -> Code {
    guard(|| {
        let (producer, consumer) = (output(producer, "producer")?, output(consumer, "consumer")?);
        // SAFETY: the caller passes a C string or null.
        let ends = unsafe { create(Kind::Ring, layout, 1, Some(capacity)) }?;
        producer.write(ends[0]);
        consumer.write(ends[1]);
        Ok(())
    })
}

/// Makes a latest-value channel within this process. `subscribers` has room for `readers` handles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_create_triple_buffer(
    layout: *const c_char,
    readers: usize,
    publisher: Option<&mut MaybeUninit<*mut EndHandle>>,
    subscribers: *mut *mut EndHandle,
) -> Code {
    guard(|| {
        let publisher = output(publisher, "publisher")?;
        let subscribers = array(subscribers, readers, "subscribers")?.as_ptr();
        // SAFETY: the caller passes a C string or null, and room for the handles.
        unsafe {
            let ends = create(Kind::Latest, layout, readers, None)?;
            publisher.write(ends[0]);
            subscribers.copy_from_nonoverlapping(ends[1..].as_ptr(), readers);
        }
        Ok(())
    })
}

/// Gives the writer's handle and then the readers', or none.
///
/// # Safety
///
/// `layout` is null or a C string.
unsafe fn create(
    kind: Kind,
    layout: *const c_char,
    readers: usize,
    capacity: Option<usize>,
) -> Outcome<Vec<*mut EndHandle>> {
    log::install();
    // SAFETY: passed on from the caller.
    let schema = unsafe { argument::schema(layout) }?;
    let options = raw::Options {
        capacity,
        ..raw::Options::default()
    };
    let (writer, readers) = raw::create(kind, &schema, readers, &options)?;
    let mut handles = vec![register(writer.into())?];
    for reader in readers {
        let handle = register(RawEnd::Reader(reader));
        let close_all = |_: &Failed| handles.iter().for_each(|&end| _ = ENDS.close(end));
        handles.push(handle.inspect_err(close_all)?);
    }
    Ok(handles)
}

/// Checks that an end that was handed over has this role and, unless that is null, this layout.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_check(
    end: *mut EndHandle,
    role: u32,
    layout: *const c_char,
) -> Code {
    guard(|| {
        let (mut end, role) = (ENDS.visit(end)?, role_of(role)?);
        check_role(end.raw.role(), &[role])?;
        if layout.is_null() {
            return Ok(());
        }
        // SAFETY: the caller passes a C string.
        let wanted = unsafe { argument::schema(layout) }?;
        match end.raw.learn_schema()?.first_difference(&wanted) {
            None => Ok(()),
            Some(difference) => Err(Failed::from(Error::SchemaMismatch {
                channel: "an end that was handed over".into(),
                difference: difference.into(),
            })),
        }
    })
}

/// Closes an end, from any thread. A call that waits on it fails with `ROPLAT_CLOSED`.
///
/// An open loan or borrow stays valid, and the end leaves its channel when that is released.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_close(end: *mut EndHandle) -> Code {
    guard(|| ENDS.close(end))
}
