//! Opening and closing contexts.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::{Arc, Once};
use std::time::Duration;

use roplat::link::{self, Context, RuntimeOptions};
use roplat::sys::exit;
use roplat_ffi::support::{Code, Outcome, guard, install_log, null, text};

use crate::callback::{Release, User, await_threads};
use crate::handle::{Handle, Object, cloned, create};
use crate::numbers::choose;
use crate::string::{path, text_or_empty};

/// PEM files for TLS. With these, a context takes `tls/` endpoints and no others.
#[repr(C)]
pub struct Tls {
    /// The authority that signs the other side's certificate.
    pub ca: *const c_char,
    /// This side's certificate. A listener needs one, and so does each side of mutual TLS.
    pub certificate: *const c_char,
    /// The certificate's private key.
    pub private_key: *const c_char,
    /// Whether the dialling side shows a certificate too.
    pub mutual: bool,
}

/// What a context needs to know. Zero gives each its default, but for `robot_id`.
#[repr(C)]
pub struct Options {
    /// Only contexts with the same id see each other.
    pub robot_id: *const c_char,
    /// Goes before every name.
    pub namespace_name: *const c_char,
    /// A `roplat_profile`.
    pub profile: u32,
    /// Endpoints such as `tcp/0.0.0.0:7447`, separated by commas.
    pub listen: *const c_char,
    /// Endpoints to dial, in the same form.
    pub connect: *const c_char,
    /// The time between two attempts to dial.
    pub retry_interval_ns: u64,
    /// Encrypts the links to other hosts.
    pub tls: *const Tls,
    /// Where the processes of this host meet, in place of `ROPLAT_RUNTIME_DIR`.
    pub runtime_dir: *const c_char,
    /// Asked ten times a second while nothing answers. Once it is true, the network is given up.
    /// It must not call Roplat.
    pub exit_condition: Option<unsafe extern "C" fn(user: *mut c_void) -> bool>,
    /// What `exit_condition` gets.
    pub user: *mut c_void,
    /// Frees `user`.
    pub release: Release,
}

impl Options {
    /// # Safety
    ///
    /// The pointers are null, or as their fields describe.
    unsafe fn read(&self, user: User) -> Outcome<RuntimeOptions> {
        use link::Profile::*;
        let mut link = link::Options {
            profile: choose(self.profile, &[Auto, Peer, Router, Client], "profile")?,
            ..link::Options::default()
        };
        if self.retry_interval_ns != 0 {
            link.retry_interval = Duration::from_nanos(self.retry_interval_ns);
        }
        // SAFETY: passed on from the caller.
        unsafe {
            link.listen = text_or_empty(self.listen, "listen")?.into();
            link.connect = text_or_empty(self.connect, "connect")?.into();
            link.runtime_dir = path(self.runtime_dir);
            if let Some(condition) = self.exit_condition {
                link.exit_condition = Some(Arc::new(move || condition(user.pointer())));
            }
            if let Some(tls) = self.tls.as_ref() {
                link.tls = Some(link::Tls {
                    ca: path(tls.ca).ok_or_else(|| null("ca"))?,
                    certificate: path(tls.certificate),
                    private_key: path(tls.private_key),
                    mutual: tls.mutual,
                });
            }
            Ok(RuntimeOptions {
                robot_id: text(self.robot_id, "robot_id")?.into(),
                namespace_name: text_or_empty(self.namespace_name, "namespace_name")?.into(),
                link,
            })
        }
    }
}

/// # Safety
///
/// As for [`Options::read`].
unsafe fn open(
    options: Option<&Options>,
    created: Option<&mut MaybeUninit<*mut Handle>>,
    open: fn(RuntimeOptions) -> roplat::Result<Context>,
) -> Code {
    // SAFETY: passed on from the caller.
    let options =
        options.map(|options| (options, unsafe { User::new(options.user, options.release) }));
    create(created, || {
        install_log();
        // Before the hook that closes the contexts, and so it runs after that.
        static HOOK: Once = Once::new();
        HOOK.call_once(|| exit::at_exit(await_threads));
        let (options, user) = options.ok_or_else(|| null("options"))?;
        // SAFETY: passed on from the caller.
        Ok(Object::Context(open(unsafe { options.read(user) }?)?))
    })
}

/// Opens the global context, which stays open until `roplat_shutdown` or the end of the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_init(
    options: Option<&Options>,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    // SAFETY: the caller passes valid options.
    unsafe { open(options, created, roplat::init) }
}

/// Opens a context beside the global one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_create_context(
    options: Option<&Options>,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    // SAFETY: the caller passes valid options.
    unsafe { open(options, created, Context::new) }
}

/// Stores a new handle of a node's context, or with null of the global one.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_get_context(
    node: *mut Handle,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    create(created, || {
        Ok(Object::Context(match node.is_null() {
            true => roplat::context()?,
            false => cloned!(node, Node).context(),
        }))
    })
}

/// Sends what has been published, withdraws every endpoint, and ends waits and callbacks. Any
/// thread or callback may call it. The handles must still be closed.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_shutdown(context: *mut Handle) -> Code {
    guard(|| {
        cloned!(context, Context).close();
        Ok(())
    })
}

/// Waits for `roplat_shutdown`, or for SIGINT or SIGTERM, which leave the context open. Callbacks
/// run whether or not anybody spins.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_spin(context: *mut Handle) -> Code {
    guard(|| Ok(cloned!(context, Context).spin()?))
}
