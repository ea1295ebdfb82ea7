//! The [`Node`] trait.

/// Why a node failed. `?` and `.into()` make one from any error or string.
pub type NodeError = Box<dyn std::error::Error + Send + Sync>;

/// The result of a node's hooks.
pub type NodeResult<T = ()> = Result<T, NodeError>;

/// One step of a chain: it turns an input into an output, at most once in a tick.
///
/// In a domain all three methods run on that domain's thread, so their futures need not be `Send`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a node",
    label = "implement `roplat::Node` for this"
)]
#[allow(async_fn_in_trait, reason = "a domain polls its futures on one thread")]
pub trait Node {
    /// What the node takes: `()` for a source, a tuple for a fan-in, or a [`Batch`](super::Batch).
    type Input;
    /// What the node gives: `()` for a sink.
    type Output;

    /// Handles one input.
    ///
    /// To stop the system with an error, return a `Result` and write `node?` in the chain, or await
    /// [`fail`](super::fail).
    async fn process(&mut self, input: Self::Input) -> Self::Output;

    /// Runs once, before any domain ticks. An error stops the system.
    async fn on_init(&mut self) -> NodeResult {
        Ok(())
    }

    /// Runs once after the last tick, however the system ends, if `on_init` succeeded.
    async fn on_shutdown(&mut self) -> NodeResult {
        Ok(())
    }
}

macro_rules! forward {
    ($pointer:ty) => {
        impl<N: Node + ?Sized> Node for $pointer {
            type Input = N::Input;
            type Output = N::Output;

            fn process(&mut self, input: N::Input) -> impl Future<Output = N::Output> {
                N::process(self, input)
            }

            fn on_init(&mut self) -> impl Future<Output = NodeResult> {
                N::on_init(self)
            }

            fn on_shutdown(&mut self) -> impl Future<Output = NodeResult> {
                N::on_shutdown(self)
            }
        }
    };
}

forward!(&mut N);
forward!(Box<N>);
