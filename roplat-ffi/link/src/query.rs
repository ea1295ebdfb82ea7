//! Asking a handle how it stands, and waiting for that to change.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::time::{Duration, Instant};

use roplat::Error;
use roplat::link::Connection as Linked;
use roplat::sys::clock::nanos;
use roplat_ffi::support::{Code, Failed, guard, output, text, timeout};

use crate::callback::{Callback, Verdict};
use crate::handle::{Handle, Object, cloned, is_no, share};
use crate::message::Type;
use crate::numbers::{Connection, choose};
use crate::string::Str;
use crate::subscriber::with_subscriber;

/// A wait looks this often whether its handle has been closed.
pub(crate) const SLICE: Duration = Duration::from_millis(20);

/// A number that a handle can tell.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum Property {
    /// A context's `roplat_connection`.
    Connection,
    /// 1 if a context has been shut down, else 0.
    IsShutDown,
    /// How many subscribers get a publisher's next message. All other hosts together count as one.
    Subscribers,
    /// How many messages wait for a subscriber without a callback.
    Backlog,
    /// 1 if a client knows of a server, else 0.
    HasServer,
    /// A node's `roplat_state`.
    State,
}

/// A text that a handle can tell.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum TextProperty {
    /// A context's robot.
    RobotId,
    /// A context's namespace.
    Namespace,
    /// Each endpoint on which a context listens, with the port that the system chose for a port of 0.
    Listening,
    /// A node's name.
    Name,
    /// What tells a node from others of its name.
    InstanceId,
}

fn lacks(property: impl std::fmt::Debug) -> Failed {
    let text = format!("the handle is of a kind that has no {property:?}");
    Failed::new(Code::RoplatInvalidHandle, text)
}

/// Stores a `roplat_property` of a handle.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_link_get(
    handle: *mut Handle,
    property: u32,
    value: Option<&mut MaybeUninit<u64>>,
) -> Code {
    use Property::{Backlog, HasServer, IsShutDown, State, Subscribers};
    guard(|| {
        let all = [
            Property::Connection,
            IsShutDown,
            Subscribers,
            Backlog,
            HasServer,
            State,
        ];
        let property = choose(property, &all, "property")?;
        output(value, "value")?.write(match (property, &*share(handle)?) {
            (Property::Connection, Object::Context(context)) => {
                (match context.connection() {
                    Linked::Local => Connection::Local,
                    Linked::Connecting => Connection::Connecting,
                    Linked::Connected => Connection::Connected,
                    _ => Connection::Stopped,
                }) as u64
            }
            (IsShutDown, Object::Context(context)) => context.is_closed().into(),
            (Subscribers, Object::Publisher(publisher)) => publisher.raw.subscribers() as u64,
            (Backlog, _) => with_subscriber(handle, |raw, _| Ok(raw.backlog() as u64))?,
            (HasServer, Object::Client(client)) => client.raw.has_server().into(),
            #[cfg(feature = "msgs")]
            (State, Object::Node(node)) => node.lifecycle_state() as u64,
            _ => return Err(lacks(property)),
        });
        Ok(())
    })
}

/// Shows a `roplat_text` of a handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_link_get_text(
    handle: *mut Handle,
    property: u32,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const Str) -> Verdict>,
    user: *mut c_void,
) -> Code {
    use TextProperty::*;
    guard(|| {
        // SAFETY: the caller passes a callback with its pointer.
        let callback = unsafe { Callback::visitor(callback, user) }?;
        let property = choose(
            property,
            &[RobotId, Namespace, Listening, Name, InstanceId],
            "text",
        )?;
        let texts = match (property, &*share(handle)?) {
            (RobotId, Object::Context(context)) => vec![context.robot_id().into()],
            (Namespace, Object::Context(context)) => vec![context.namespace_name().into()],
            (Listening, Object::Context(context)) => context.listening(),
            (Name, Object::Node(node)) => vec![node.name().into()],
            (InstanceId, Object::Node(node)) => vec![node.instance_id()],
            _ => return Err(lacks(property)),
        };
        Ok(texts
            .iter()
            .try_for_each(|text| callback.call(&Str::of(text)))?)
    })
}

/// Waits until a context is connected, a publisher has `subscribers` subscribers, a client knows of
/// a server, or a subscriber without a callback has a backlog.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_link_wait(
    handle: *mut Handle,
    subscribers: usize,
    timeout_ns: u64,
) -> Code {
    guard(|| {
        if matches!(*share(handle)?, Object::Subscriber(_)) {
            return with_subscriber(handle, |raw, _| raw.wait(timeout(timeout_ns)));
        }
        let start = Instant::now();
        loop {
            let left = Duration::from_nanos(timeout_ns).saturating_sub(start.elapsed());
            let slice = left.min(SLICE);
            let outcome = match &*share(handle)? {
                Object::Context(context) => context.wait_connected(slice),
                Object::Publisher(publisher) => {
                    publisher.raw.wait_for_subscribers(subscribers, slice)
                }
                Object::Client(client) => client.raw.wait_for_server(slice),
                _ => {
                    return Err(is_no(
                        "context, publisher, client or subscriber without a callback",
                    ));
                }
            };
            if left == slice || !matches!(outcome, Err(Error::Timeout | Error::NoServer { .. })) {
                return Ok(outcome?);
            }
        }
    })
}

/// A publisher, a subscriber, a server or a client. An option that it has not set is zero.
#[repr(C)]
pub struct Endpoint {
    /// Unique among all endpoints.
    pub id: u64,
    /// A `roplat_role`.
    pub role: u32,
    /// The topic or service, or a subscriber's pattern.
    pub name: Str,
    /// The node that made it.
    pub node: Str,
    /// The message's type, or the request's and the reply's.
    pub types: *const Type,
    pub type_count: usize,
    pub keep_last: usize,
    pub latched: bool,
    pub lifespan_ns: u64,
    pub deadline_ns: u64,
}

/// Shows the endpoints that match `pattern` for a context, where other hosts get `timeout_ns` to
/// answer. With a null pattern, it shows those of a node.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_list_endpoints(
    handle: *mut Handle,
    pattern: *const c_char,
    timeout_ns: u64,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const Endpoint) -> Verdict>,
    user: *mut c_void,
) -> Code {
    guard(|| {
        // SAFETY: the caller passes a callback with its pointer.
        let callback = unsafe { Callback::visitor(callback, user) }?;
        let endpoints = if pattern.is_null() {
            cloned!(handle, Node).endpoints()
        } else {
            // SAFETY: the caller passes a C string.
            let pattern = unsafe { text(pattern, "pattern") }?;
            cloned!(handle, Context).endpoints(pattern, Duration::from_nanos(timeout_ns))?
        };
        for endpoint in endpoints {
            let types: Vec<_> = endpoint.types.iter().map(Type::of).collect();
            callback.call(&Endpoint {
                id: endpoint.id,
                role: endpoint.role as u32,
                name: Str::of(&endpoint.name),
                node: Str::of(&endpoint.node),
                types: types.as_ptr(),
                type_count: types.len(),
                keep_last: endpoint.keep_last.unwrap_or(0) as usize,
                latched: endpoint.latched,
                lifespan_ns: endpoint.lifespan.map_or(0, nanos),
                deadline_ns: endpoint.deadline.map_or(0, nanos),
            })?;
        }
        Ok(())
    })
}
