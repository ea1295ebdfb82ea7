//! Turns a node's error or panic into an error that names the node.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::future::{pending, poll_fn};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::task::Poll;

use super::{Control, context};
use crate::Error;
use crate::system::{NodeError, NodeResult};

thread_local! {
    static BLAMED: Cell<Option<usize>> = const { Cell::new(None) };
    static FAILURE: RefCell<Option<NodeError>> = const { RefCell::new(None) };
}

/// Stops the system with an error that names the calling node, and never returns.
///
/// This is for a `process` whose output has no room for an error. Its future is dropped where it
/// stands, as is the rest of the tick.
///
/// # Panics
/// Outside a system, with the error's text.
pub async fn fail<T>(error: impl Into<NodeError>) -> T {
    let error = error.into();
    assert!(context::control().is_some(), "{error}");
    FAILURE.set(Some(error));
    pending().await
}

/// Lives while the step with this number runs. It costs nothing unless the step unwinds or is cancelled.
pub struct Blame(pub usize);

impl Blame {
    /// The step has finished.
    #[inline]
    pub fn clear(self) {
        std::mem::forget(self);
    }
}

impl Drop for Blame {
    fn drop(&mut self) {
        BLAMED.set(Some(self.0));
    }
}

/// The step that did not finish its last call.
pub fn blamed() -> Option<usize> {
    BLAMED.take()
}

/// Ends a tick early. If there was an error, it has been reported.
pub struct Halt;

/// The value of a tick that ran to its end.
pub const DONE: Result<(), Halt> = Ok(());

/// An output that `?` can unwrap.
#[diagnostic::on_unimplemented(
    message = "`?` needs an output that is a `Result` or an `Option`, not `{Self}`",
    label = "remove this `?`"
)]
pub trait Fallible {
    type Value;

    fn split(self) -> NodeResult<Option<Self::Value>>;
}

impl<T> Fallible for Option<T> {
    type Value = T;

    fn split(self) -> NodeResult<Option<T>> {
        Ok(self)
    }
}

impl<T, E: Into<NodeError>> Fallible for Result<T, E> {
    type Value = T;

    fn split(self) -> NodeResult<Option<T>> {
        self.map(Some).map_err(Into::into)
    }
}

/// `?` on the output of `step`.
#[inline]
pub fn check<F: Fallible>(output: F, step: usize) -> Result<Option<F::Value>, Halt> {
    output.split().map_err(|error| {
        if let Some(control) = context::control() {
            Fault::Error(error).report_node(&control, step, "process");
        }
        Halt
    })
}

pub enum Fault {
    Error(NodeError),
    Panic(String),
}

impl Fault {
    /// Whether the future that has just returned `Pending` did so in [`fail`].
    pub fn is_raised() -> bool {
        FAILURE.with_borrow(Option::is_some)
    }

    /// The error of a future that is pending in [`fail`].
    pub fn raised() -> Option<Self> {
        FAILURE.take().map(Self::Error)
    }

    pub fn panic(payload: Box<dyn Any + Send>) -> Self {
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref().copied());
        Self::Panic(text.unwrap_or("no message").to_owned())
    }

    /// Stops the system because of what `step` did in its method `during`.
    pub fn report_node(self, control: &Control, step: usize, during: &'static str) {
        let node = control.plan.steps[step].name;
        control.fail(match self {
            Self::Error(cause) => Error::NodeFailed {
                node,
                during,
                cause: cause.into(),
            },
            Self::Panic(message) => Error::NodePanicked {
                node,
                during,
                message: message.into(),
            },
        });
    }

    /// Stops the system because of what happened in `domain`, outside any node.
    pub fn report_domain(self, control: &Control, domain: &'static str) {
        let cause = match self {
            Self::Error(cause) => cause,
            Self::Panic(message) => format!("panicked: {message}").into(),
        };
        control.fail(Error::DomainFailed {
            domain,
            cause: cause.into(),
        });
    }

    /// Stops the system because of what happened in a tick.
    pub fn report_tick(self, control: &Control, domain: &'static str) {
        match blamed() {
            Some(step) => self.report_node(control, step, "process"),
            None => self.report_domain(control, domain),
        }
    }
}

/// Awaits `future`, unless it panics or calls [`fail`].
pub async fn attempt<T>(future: impl Future<Output = T>) -> Result<T, Fault> {
    let mut future = pin!(future);
    poll_fn(
        |context| match catch_unwind(AssertUnwindSafe(|| future.as_mut().poll(context))) {
            Ok(Poll::Ready(output)) => Poll::Ready(Ok(output)),
            Ok(Poll::Pending) => {
                Fault::raised().map_or(Poll::Pending, |fault| Poll::Ready(Err(fault)))
            }
            Err(payload) => Poll::Ready(Err(Fault::panic(payload))),
        },
    )
    .await
}

/// Awaits a hook of `step`, and tells whether it succeeded. If not, the system is stopping.
pub async fn hook(
    control: &Control,
    step: usize,
    name: &'static str,
    call: impl Future<Output = NodeResult>,
) -> bool {
    let outcome = attempt(call)
        .await
        .and_then(|result| result.map_err(Fault::Error));
    outcome
        .map_err(|fault| fault.report_node(control, step, name))
        .is_ok()
}
