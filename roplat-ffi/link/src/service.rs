//! Answering calls, and making them.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;

use roplat::link::raw::{self, Failure};
use roplat_ffi::support::{Code, guard, null, text, timeout};

use crate::callback::{Callback, Release, Verdict};
use crate::handle::{Handle, Object, cloned, create, share};
use crate::message::{Payload, Shape, Type};
use crate::query::SLICE;
use crate::string::Str;

/// A request where it lies. It has been checked as a `roplat_sample` has.
#[repr(C)]
pub struct Request {
    pub data: *const c_void,
    pub size: usize,
    /// For `roplat_reply`.
    pub reply: *mut c_void,
}

struct Reply<'a> {
    shape: &'a Shape,
    bytes: &'a mut Vec<u8>,
}

pub struct Client {
    pub raw: raw::Client,
    request: Shape,
    reply: Shape,
}

/// Has `callback` answer each call, on a thread of its own. It calls `roplat_reply`, unless the
/// reply is empty. If it fails, so does the call, with its text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_create_service(
    node: *mut Handle,
    name: *const c_char,
    request_type: Option<&Type>,
    reply_type: Option<&Type>,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const Request) -> Verdict>,
    user: *mut c_void,
    release: Release,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    // SAFETY: the caller passes a callback with its pointer.
    let callback = unsafe { Callback::new(callback, user, release) };
    create(created, || {
        // SAFETY: the caller passes valid strings.
        let (name, (asked, request), (shape, reply)) = unsafe {
            (
                text(name, "name")?,
                Shape::with_type(request_type)?,
                Shape::with_type(reply_type)?,
            )
        };
        let callback = callback.for_thread()?;
        let handler = move |request: &[u8], bytes: &mut Vec<u8>| {
            let mut reply = Reply {
                shape: &shape,
                bytes,
            };
            let reply = (&raw mut reply).cast();
            let outcome = asked.show(request, |data, size| {
                callback.call(&Request { data, size, reply })
            });
            outcome.map_err(|refusal| match refusal.is_malformed() {
                true => Failure::Parse(refusal.text.into()),
                false => Failure::Handler(refusal.text),
            })
        };
        let service = cloned!(node, Node).create_service_raw(name, &request, &reply, handler)?;
        Ok(Object::Service(service))
    })
}

/// Sets the reply to the request that a service's callback has got. It is sent when that returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_reply(
    request: Option<&Request>,
    payload: Option<&Payload>,
) -> Code {
    guard(|| {
        // SAFETY: the caller passes the request of a running callback, and a valid payload.
        unsafe {
            let reply = request.and_then(|request| request.reply.cast::<Reply<'_>>().as_mut());
            let reply = reply.ok_or_else(|| null("request"))?;
            reply.shape.outgoing(payload)?.write_to(reply.bytes);
        }
        Ok(())
    })
}

/// Makes a client. Its server may start before or after it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_create_client(
    node: *mut Handle,
    name: *const c_char,
    request_type: Option<&Type>,
    reply_type: Option<&Type>,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    create(created, || {
        // SAFETY: the caller passes valid strings.
        let (name, (request, asks), (reply, expects)) = unsafe {
            (
                text(name, "name")?,
                Shape::with_type(request_type)?,
                Shape::with_type(reply_type)?,
            )
        };
        let raw = cloned!(node, Node).create_client_raw(name, &asks, &expects)?;
        Ok(Object::Client(Arc::new(Client {
            raw,
            request,
            reply,
        })))
    })
}

/// Calls the service once, waits for a server and its reply, and shows that to `callback`. It has
/// been checked as a `roplat_sample` has.
///
/// After `ROPLAT_NO_SERVER` and `ROPLAT_SCHEMA_MISMATCH` the call has not run. After `ROPLAT_TIMEOUT`
/// and `ROPLAT_SERVER_GONE` it may have. `ROPLAT_HANDLER_FAILED` has the server's text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_call(
    client: *mut Handle,
    payload: Option<&Payload>,
    timeout_ns: u64,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const Str) -> Verdict>,
    user: *mut c_void,
) -> Code {
    guard(|| {
        let (
            Client {
                raw,
                request,
                reply,
            },
            mut bytes,
        ) = (&*cloned!(client, Client), Vec::new());
        // SAFETY: the caller passes a valid payload, and a callback with its pointer.
        let (message, callback) = unsafe {
            (
                request.outgoing(payload)?,
                Callback::visitor(callback, user)?,
            )
        };
        message.write_to(&mut bytes);
        let mut call = raw.start(bytes, timeout(timeout_ns));
        let bytes = loop {
            match call.wait(SLICE) {
                Some(outcome) => break outcome?,
                None => drop(share(client)?),
            }
        };
        let outcome = reply.show(&bytes, |data, size| {
            callback.call(&Str {
                data: data.cast(),
                size,
            })
        });
        outcome.map_err(|refusal| match refusal.is_malformed() {
            true => raw.reject_reply(bytes.len(), &refusal.text).into(),
            false => refusal.into(),
        })
    })
}
