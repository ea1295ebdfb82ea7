//! Turns the error of a call into the failure of its node.

use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll};

use roplat::system::{NodeError, NodeResult, fail};

/// Runs `call`, and awaits [`fail`] after an error. As an `async fn` it would keep the call's values
/// in its state, and copy them there and back in each tick.
#[inline]
pub fn or_fail<T>(call: impl FnOnce() -> NodeResult<T>) -> impl Future<Output = T> {
    let mut call = Some(call);
    poll_fn(move |context| match call.take().map(|call| call()) {
        Some(Ok(output)) => Poll::Ready(output),
        Some(Err(error)) => {
            raise(error, context);
            Poll::Pending
        }
        None => Poll::Pending,
    })
}

#[cold]
fn raise(error: NodeError, context: &mut Context<'_>) {
    let _ = pin!(fail::<()>(error)).poll(context);
}
