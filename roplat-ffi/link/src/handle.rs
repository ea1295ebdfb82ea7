//! What is behind the handles of Link.
//!
//! Closing a handle waits for the calls that [`share`] its object. So a call that may take long, or
//! that calls back, works on a clone.

use std::mem::MaybeUninit;
use std::ops::Deref;
use std::ptr;
use std::sync::Arc;

use roplat::Error;
use roplat::link::{Context, Service, Subscription, Token, Watcher};
use roplat::node::{Node, Timer};
use roplat::sys::fork::Process;
use roplat_ffi::support::{Code, Failed, Outcome, Shared, Table, guard, output};

use crate::publisher::Publisher;
use crate::service::Client;
use crate::subscriber::Subscriber;

/// A context, a node, or anything that a node makes.
pub struct Handle(());

#[allow(clippy::large_enum_variant, reason = "the table keeps it in a box")]
pub enum Object {
    Context(Context),
    Node(Node),
    Publisher(Publisher),
    Subscriber(Subscriber),
    Subscription(Subscription),
    Service(Service),
    Client(Arc<Client>),
    Token {
        _kept: Token,
    },
    Watcher(Watcher),
    Timer(Timer),
    #[cfg(feature = "msgs")]
    Parameters(crate::services::Parameters),
    #[cfg(feature = "msgs")]
    Registry(Arc<roplat::node::Registry>),
    #[cfg(feature = "msgs")]
    Lifecycle(crate::services::Lifecycle),
}

pub struct Open {
    pub object: Object,
    process: Process,
}

pub(crate) static OBJECTS: Table<Open> = Table::new();

pub struct Lookup(Shared<'static, Open>);

impl Deref for Lookup {
    type Target = Object;

    #[inline(always)]
    fn deref(&self) -> &Object {
        &self.0.object
    }
}

/// The object, for a call that ends soon.
#[inline(always)]
pub fn share(handle: *mut Handle) -> Outcome<Lookup> {
    // SAFETY: only a loan holds an object, through `enter_alone`.
    let open = unsafe { OBJECTS.share(handle) }?;
    match open.process.is_current() {
        true => Ok(Lookup(open)),
        false => Err(Error::Forked.into()),
    }
}

/// A clone of the object, which must be of this kind.
macro_rules! cloned {
    ($handle:expr, $kind:ident) => {{
        let clone = match &*$crate::handle::share($handle)? {
            $crate::handle::Object::$kind(object) => Ok(object.clone()),
            _ => Err($crate::handle::is_no(stringify!($kind))),
        };
        clone?
    }};
}
pub(crate) use cloned;

#[cold]
pub fn is_no(kind: &str) -> Failed {
    let text = format!("the handle is no {}", kind.to_lowercase());
    Failed::new(Code::RoplatInvalidHandle, text)
}

/// Runs the body of an exported function that stores a new handle, or null if it fails.
pub fn create(
    place: Option<&mut MaybeUninit<*mut Handle>>,
    body: impl FnOnce() -> Outcome<Object>,
) -> Code {
    guard(|| {
        let place = output(place, "created")?.write(ptr::null_mut());
        let (object, process) = (body()?, Process::current());
        *place = OBJECTS.insert(Open { object, process }, None)?;
        Ok(())
    })
}

/// Withdraws a handle, from any thread. A call that waits on it fails with `ROPLAT_CLOSED`.
///
/// No callback of it starts afterwards. This also waits for one that is running, unless a callback
/// calls it. A context lasts for as long as anything that it has made.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_link_close(handle: *mut Handle) -> Code {
    guard(|| OBJECTS.close(handle))
}

/// Lets no further callback of a subscription, a service, a watcher or a timer start. It never waits.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_cancel(handle: *mut Handle) -> Code {
    guard(|| {
        match &*share(handle)? {
            Object::Subscription(subscription) => subscription.cancel(),
            Object::Service(service) => service.cancel(),
            Object::Watcher(watcher) => watcher.cancel(),
            Object::Timer(timer) => timer.cancel(),
            _ => return Err(is_no("subscription, service, watcher or timer")),
        }
        Ok(())
    })
}
