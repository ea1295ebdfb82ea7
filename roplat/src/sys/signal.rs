//! Turns SIGINT and SIGTERM into calls on an ordinary thread, for as long as somebody listens.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::{io, mem, process};

use rustix::thread::futex;

use super::thread::lock;
use super::thread::spawn_background;

const SIGNALS: [libc::c_int; 2] = [libc::SIGINT, libc::SIGTERM];

type Callback = Arc<dyn Fn() + Send + Sync>;

/// Set by the handler. The relay thread sleeps on it.
static RAISED: AtomicU32 = AtomicU32::new(0);
/// The process in which the relay thread runs. A forked child has the handler, but no relay.
static RELAYING: AtomicU32 = AtomicU32::new(0);
static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    callbacks: Vec::new(),
    previous: Vec::new(),
});

struct Registry {
    callbacks: Vec<Callback>,
    /// The actions to restore when the last listener goes.
    previous: Vec<(libc::c_int, libc::sigaction)>,
}

/// Listens until it is dropped.
pub(crate) struct Listener(Callback);

impl Listener {
    pub(crate) fn new(callback: impl Fn() + Send + Sync + 'static) -> io::Result<Self> {
        let callback: Callback = Arc::new(callback);
        let mut registry = registry();
        if RELAYING.load(Ordering::Relaxed) != process::id() {
            spawn_background("roplat-signals", relay)?;
            RELAYING.store(process::id(), Ordering::Relaxed);
        }
        if registry.callbacks.is_empty() {
            // SAFETY: all zeros are a valid `sigaction`, with an empty mask.
            let mut action: libc::sigaction = unsafe { mem::zeroed() };
            action.sa_sigaction = handler as extern "C" fn(libc::c_int) as libc::sighandler_t;
            action.sa_flags = libc::SA_RESTART;
            registry.previous = SIGNALS
                .map(|signal| (signal, replace_action(signal, &action)))
                .into();
        }
        registry.callbacks.push(callback.clone());
        Ok(Self(callback))
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let mut registry = registry();
        registry
            .callbacks
            .retain(|callback| !Arc::ptr_eq(callback, &self.0));
        if registry.callbacks.is_empty() {
            for (signal, action) in registry.previous.drain(..) {
                replace_action(signal, &action);
            }
        }
    }
}

fn registry() -> MutexGuard<'static, Registry> {
    lock(&REGISTRY)
}

fn replace_action(signal: libc::c_int, action: &libc::sigaction) -> libc::sigaction {
    let mut previous = *action;
    // SAFETY: the action is either `handler`, which is async-signal-safe, or the one that was there.
    // The call fails only for a signal that cannot be caught.
    unsafe { libc::sigaction(signal, action, &raw mut previous) };
    previous
}

extern "C" fn handler(signal: libc::c_int) {
    if RELAYING.load(Ordering::Relaxed) != process::id() {
        // SAFETY: both calls are async-signal-safe. The child ends as if there had been no handler.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    RAISED.store(1, Ordering::Relaxed);
    let _ = futex::wake(&RAISED, futex::Flags::PRIVATE, 1);
}

fn relay() {
    loop {
        // Every failure of the wait means "look again".
        let _ = futex::wait(&RAISED, futex::Flags::PRIVATE, 0, None);
        if RAISED.swap(0, Ordering::Relaxed) == 1 {
            registry().callbacks.iter().for_each(|callback| callback());
        }
    }
}
