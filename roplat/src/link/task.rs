//! The threads on which users' callbacks run: one for each handle, so that none holds up another.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use super::context::Close;
use super::{Guard, Mailbox, Owner};
use crate::error::{Context, Result};
use crate::sys::fork::Process;
use crate::sys::schedule::set_short_turns;
use crate::transport::Deadline;

thread_local! {
    static IS_TASK: Cell<bool> = const { Cell::new(false) };
}

/// Dropping a task stops it, and waits for a callback that is running.
pub struct Task {
    stop: Arc<dyn Close>,
    thread: Option<JoinHandle<()>>,
    process: Process,
}

impl Task {
    /// `work` must return once `stop` is closed.
    pub fn spawn(
        name: &str,
        stop: Arc<dyn Close>,
        work: impl FnOnce() + Send + 'static,
    ) -> Result<Self> {
        let thread = thread::Builder::new().name(name.into()).spawn(|| {
            IS_TASK.set(true);
            set_short_turns(true);
            work();
        });
        let thread = Some(thread.context(|| format!("start the thread {name}"))?);
        Ok(Self {
            stop,
            thread,
            process: Process::current(),
        })
    }

    pub fn cancel(&self) {
        if self.process.is_current() {
            self.stop.close();
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.cancel();
        match self.thread.take() {
            Some(thread) if !self.process.is_current() => std::mem::forget(thread),
            // Two callbacks may drop each other's handles, so none waits for another.
            Some(thread) if !IS_TASK.get() => _ = thread.join(),
            _ => {}
        }
    }
}

/// The unwinding of [`fail_callback`].
struct Failed(String);

/// Ends a callback as a panic would, but quietly. The diagnostic is "the callback `what`".
pub fn fail_callback(what: String) -> ! {
    resume_unwind(Box::new(Failed(what)))
}

/// Runs a user's code, and gives the text of its panic.
#[inline]
pub fn contain<R>(callback: impl FnOnce() -> R) -> Result<R, String> {
    catch_unwind(AssertUnwindSafe(callback)).map_err(|panic| {
        let panic = match panic.downcast::<Failed>() {
            Ok(failed) => return failed.0,
            Err(panic) => panic,
        };
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        format!("panicked: {}", text.unwrap_or("with no message"))
    })
}

/// Calls a callback until it is dropped. No call starts after that.
#[must_use = "the callback ends when this is dropped"]
pub struct Watcher {
    task: Task,
    _source: Box<dyn Any + Send + Sync>,
}

impl Watcher {
    /// Hands each event of `mailbox` to `callback`, and keeps `source`, which fills it.
    pub(crate) fn spawn<T: Send + 'static>(
        owner: &Arc<Owner>,
        subject: String,
        mailbox: Arc<Mailbox<T>>,
        source: impl Any + Send + Sync,
        mut callback: impl FnMut(&T) + Send + 'static,
    ) -> Result<Self> {
        owner.context.close_with(&mailbox)?;
        let (guard, source) = (Guard::new(owner, &subject), (source, Arc::clone(owner)));
        let task = Task::spawn("roplat-events", mailbox.clone(), move || {
            while let Ok(event) = mailbox.receive(Deadline::NEVER) {
                event.inspect(|event| guard.run(&subject, || callback(event)));
            }
        })?;
        Ok(Self {
            task,
            _source: Box::new(source),
        })
    }

    /// Lets no further call start, and does not wait for a running one as dropping does.
    pub fn cancel(&self) {
        self.task.cancel();
    }
}
