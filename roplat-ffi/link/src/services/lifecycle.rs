//! A node's lifecycle.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use roplat::sys::fork::Process;
use roplat_ffi::support::{Code, guard};

use super::variant;
use crate::callback::{Callback, Release, Verdict, is_in_callback};
use crate::handle::{Handle, Object, cloned, create, is_no, share};

/// Dropping it waits for a running handler, which in C may well use what is about to be freed.
pub struct Lifecycle {
    managed: Arc<roplat::node::Lifecycle>,
    gate: Arc<Gate>,
    process: Process,
}

#[derive(Default)]
struct Gate {
    is_closed: AtomicBool,
    running: Mutex<()>,
}

impl Drop for Lifecycle {
    fn drop(&mut self) {
        self.gate.is_closed.store(true, Relaxed);
        if self.process.is_current() && !is_in_callback() {
            drop(self.gate.running.lock());
        }
    }
}

/// Makes a node unconfigured, and has `callback` carry out each `roplat_transition`. If that fails,
/// the state is `ROPLAT_STATE_ERROR`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn roplat_manage_lifecycle(
    node: *mut Handle,
    callback: Option<unsafe extern "C" fn(*mut c_void, *const u32) -> Verdict>,
    user: *mut c_void,
    release: Release,
    created: Option<&mut MaybeUninit<*mut Handle>>,
) -> Code {
    // SAFETY: the caller passes a callback with its pointer.
    let callback = unsafe { Callback::new(callback, user, release) };
    create(created, || {
        let (callback, gate) = (callback.checked()?, Arc::new(Gate::default()));
        let passed = Arc::clone(&gate);
        let managed = cloned!(node, Node).manage_lifecycle(move |transition| {
            let _running = passed.running.lock();
            if passed.is_closed.load(Relaxed) {
                return Err("the lifecycle is not managed any more".into());
            }
            Ok(callback
                .call(&(transition as u32))
                .map_err(|refusal| refusal.text)?)
        });
        let (managed, process) = (Arc::new(managed?), Process::current());
        Ok(Object::Lifecycle(Lifecycle {
            managed,
            gate,
            process,
        }))
    })
}

/// Makes a `roplat_transition` as a command would, on this thread. Unless it is null, `state` gets
/// the new `roplat_state`.
#[unsafe(no_mangle)]
pub extern "C" fn roplat_make_transition(
    lifecycle: *mut Handle,
    transition: u32,
    state: Option<&mut MaybeUninit<u32>>,
) -> Code {
    guard(|| {
        let managed = match &*share(lifecycle)? {
            Object::Lifecycle(lifecycle) => Arc::clone(&lifecycle.managed),
            _ => return Err(is_no("lifecycle")),
        };
        let reached = managed.transition(variant(transition, "transition")?)?;
        if let Some(state) = state {
            state.write(reached as u32);
        }
        Ok(())
    })
}
