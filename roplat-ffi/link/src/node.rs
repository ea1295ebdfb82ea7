//! Nodes, with their liveliness, timers and diagnostics.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::time::Duration;

use roplat::link::{self, Level};
use roplat::sys::clock::nanos;
use roplat_ffi::support::{Code, guard, text};

use crate::callback::{Callback, Refusal, Release, Verdict};
use crate::handle::{Handle, Object, cloned, create};
use crate::numbers::unknown;
use crate::string::Str;

/// Makes a node. It goes offline when it is closed; what it has made works on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_create_node(
    context: *mut Handle,
    name: *const c_char,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    create(created, || {
        // SAFETY: the caller passes a C string or null.
        let name = unsafe { text(name, "name") }?;
        Ok(Object::Node(cloned!(context, Context).create_node(name)?))
    })
}

/// Declares the token `name`, or with null `/nodes/<node>`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_announce(
    node: *mut Handle,
    name: *const c_char,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    create(created, || {
        let node = cloned!(node, Node);
        let _kept = match name.is_null() {
            true => node.announce_liveliness()?,
            // SAFETY: the caller passes a C string.
            false => node.announce_token(unsafe { text(name, "name") }?)?,
        };
        Ok(Object::Token { _kept })
    })
}

/// A name has got its first token, or lost its last.
#[repr(C)]
pub struct Liveliness {
    pub name: Str,
    pub alive: bool,
}

/// Tells `callback` of the matching tokens that are there, and of each that comes or goes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_watch_liveliness(
    node: *mut Handle,
    pattern: *const c_char,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const Liveliness) -> Verdict>,
    user: *mut c_void,
    release: Release,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    // SAFETY: the caller passes a callback with its pointer.
    let callback = unsafe { Callback::new(callback, user, release) };
    create(created, || {
        // SAFETY: the caller passes a C string or null.
        let (pattern, callback) = (unsafe { text(pattern, "pattern") }?, callback.for_thread()?);
        let watcher = cloned!(node, Node).watch_liveliness(pattern, move |event| {
            let event = Liveliness {
                name: Str::of(&event.name),
                alive: event.alive,
            };
            callback.call(&event).unwrap_or_else(Refusal::report);
        });
        Ok(Object::Watcher(watcher?))
    })
}

/// Calls `callback` after each period, with how many calls came before. After an overrun it skips.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_create_timer(
    node: *mut Handle,
    period_ns: u64,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const u64) -> Verdict>,
    user: *mut c_void,
    release: Release,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    // SAFETY: the caller passes a callback with its pointer.
    let callback = unsafe { Callback::new(callback, user, release) };
    create(created, || {
        let (node, callback) = (cloned!(node, Node), callback.for_thread()?);
        let (context, mut calls) = (node.context(), 0);
        let timer = node.create_timer(Duration::from_nanos(period_ns), move || {
            let outcome = callback.call(&calls);
            calls += 1;
            outcome.unwrap_or_else(|refusal| refusal.report_unless_closed(&context));
        });
        Ok(Object::Timer(timer?))
    })
}

/// One finding of a node.
#[repr(C)]
pub struct Diagnostic {
    /// What it is about, such as `parse_failure` or `custom`.
    pub kind: Str,
    /// A `roplat_level`.
    pub level: u32,
    /// The topic, service, node or address, or the name of a custom diagnostic.
    pub subject: Str,
    /// What happened.
    pub message: Str,
    /// How often this kind has occurred for this subject.
    pub count: u64,
    /// How long ago it was last reported.
    pub age_ns: u64,
}

fn show(found: &link::Diagnostic, callback: &Callback<Diagnostic>) -> Result<(), Refusal> {
    callback.call(&Diagnostic {
        kind: Str::of(&found.kind.to_string()),
        level: found.level as u32,
        subject: Str::of(&found.subject),
        message: Str::of(&found.message),
        count: found.count,
        age_ns: nanos(found.time.elapsed()),
    })
}

/// Shows the latest diagnostic of each kind and subject, the most recent last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_list_diagnostics(
    node: *mut Handle,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const Diagnostic) -> Verdict>,
    user: *mut c_void,
) -> Code {
    guard(|| {
        // SAFETY: the caller passes a callback with its pointer.
        let callback = unsafe { Callback::visitor(callback, user) }?;
        let latest = cloned!(node, Node).diagnostics();
        Ok(latest.iter().try_for_each(|found| show(found, &callback))?)
    })
}

/// Tells `callback` of each diagnostic from now on. A repeat comes once a second at most.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_watch_diagnostics(
    node: *mut Handle,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const Diagnostic) -> Verdict>,
    user: *mut c_void,
    release: Release,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    // SAFETY: the caller passes a callback with its pointer.
    let callback = unsafe { Callback::new(callback, user, release) };
    create(created, || {
        let callback = callback.for_thread()?;
        let watcher = cloned!(node, Node)
            .watch_diagnostics(move |found| show(found, &callback).unwrap_or_else(Refusal::report));
        Ok(Object::Watcher(watcher?))
    })
}

/// Adds a diagnostic of the application's own. Its `roplat_level` stands until the next of that name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_report(
    node: *mut Handle,
    level: u32,
    name: *const c_char,
    message: Str,
) -> Code {
    guard(|| {
        let mut levels = [Level::Ok, Level::Warning, Level::Error].into_iter();
        let known = levels.find(|&known| known as u32 == level);
        let level = known.ok_or_else(|| unknown(level, "level"))?;
        // SAFETY: the caller passes valid strings.
        let (name, message) = unsafe { (text(name, "name")?, message.bytes("message")?) };
        cloned!(node, Node).report(level, name, String::from_utf8_lossy(message));
        Ok(())
    })
}
