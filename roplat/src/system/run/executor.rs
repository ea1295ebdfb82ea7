//! Runs futures on the calling thread.

use std::cell::Cell;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Instant;

thread_local! {
    static IN_BLOCK_ON: Cell<bool> = const { Cell::new(false) };
}

/// Runs a future, usually a system, to its end on this thread.
///
/// While a system's domains run under this call, SIGINT and SIGTERM stop it in order. Before and
/// after, the signals do what they did.
pub fn block_on<F: IntoFuture>(future: F) -> F::Output {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IN_BLOCK_ON.set(self.0);
        }
    }

    let _restore = Restore(IN_BLOCK_ON.replace(true));
    let (executor, mut future) = (Executor::new(), pin!(future.into_future()));
    loop {
        match future.as_mut().poll(&mut executor.context()) {
            Poll::Ready(output) => return output,
            Poll::Pending => while !executor.park(None) {},
        }
    }
}

/// Whether a system that starts now is to heed signals.
pub fn in_block_on() -> bool {
    IN_BLOCK_ON.get()
}

/// A waker for this thread, and the way to wait for it.
pub struct Executor {
    alarm: Arc<Alarm>,
    waker: Waker,
}

struct Alarm {
    thread: Thread,
    /// The thread's own token will not do: a node that blocks may use it up.
    has_rung: AtomicBool,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.has_rung.store(true, Ordering::Release);
        self.thread.unpark();
    }
}

impl Executor {
    pub fn new() -> Self {
        let alarm = Arc::new(Alarm {
            thread: thread::current(),
            has_rung: AtomicBool::new(false),
        });
        Self {
            waker: alarm.clone().into(),
            alarm,
        }
    }

    #[inline]
    pub fn context(&self) -> Context<'_> {
        Context::from_waker(&self.waker)
    }

    /// Parks once, and tells whether the waker was called.
    pub fn park(&self, deadline: Option<Instant>) -> bool {
        if !self.alarm.has_rung.load(Ordering::Relaxed) {
            match deadline {
                Some(deadline) => {
                    thread::park_timeout(deadline.saturating_duration_since(Instant::now()))
                }
                None => thread::park(),
            }
        }
        self.alarm.has_rung.swap(false, Ordering::Acquire)
    }
}
