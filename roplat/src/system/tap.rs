//! [`Tap`]: shows an edge to the tools.

use super::run::rendezvous;
use super::{Node, NodeResult};
use crate::comm::Publisher;
use crate::schema::Message;

/// What `tap("name")` makes: a node that passes each value on, and publishes it on the latest-value
/// IPC channel of that name. Readers never hold it back.
pub struct Tap<T> {
    name: String,
    publisher: Option<Publisher<T>>,
}

impl<T: Message + Clone> Tap<T> {
    /// A tap that opens its channel when the system starts.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            publisher: None,
        }
    }
}

impl<T: Message + Clone> Node for Tap<T> {
    type Input = T;
    type Output = T;

    async fn on_init(&mut self) -> NodeResult {
        self.publisher = Some(rendezvous().publisher(&self.name)?);
        Ok(())
    }

    async fn process(&mut self, value: T) -> T {
        if let Some(publisher) = &mut self.publisher {
            publisher.publish(&value);
        }
        value
    }

    async fn on_shutdown(&mut self) -> NodeResult {
        self.publisher = None;
        Ok(())
    }
}
