//! Where `play` and `pub` send, and the writer of a channel that they know only by its schema.

use std::time::Duration;

use roplat::comm::Kind;
use roplat::comm::raw::{Reader, Role, Writer};
use roplat::ipc::{ChannelInfo, Rendezvous};
use roplat::schema::{Decoder, Schema};
use roplat::{Error, Result};

/// A channel or a topic.
pub(crate) trait Sink {
    /// Whether a message would reach anyone.
    fn has_reader(&self) -> Result<bool>;

    /// Sends a payload. It waits for room in a ring, but not for a consumer.
    fn send(&mut self, payload: &[u8], patience: Duration) -> crate::Result<Delivery>;
}

pub(crate) struct Outlet {
    name: String,
    schema: Schema,
    decoder: Decoder,
    writer: Writer,
    /// A consumer of our own, without which a ring that is only observed would take nothing.
    drain: Option<Reader>,
}

/// What became of a message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Delivery {
    Sent,
    /// The ring stayed full.
    Full,
    /// The ring has no consumer.
    Unread,
}

impl Outlet {
    pub(crate) fn open(name: &str, kind: Kind, schema: &Schema) -> Result<Self> {
        Ok(Self {
            name: name.into(),
            schema: schema.clone(),
            decoder: Decoder::new(schema),
            writer: Rendezvous::default().open_writer(name, kind, schema)?,
            drain: None,
        })
    }

    /// Becomes the consumer of a ring that has none.
    pub(crate) fn drain(&mut self) -> Result<()> {
        if self.writer.role() == Role::Producer && self.writer.readers() == 0 {
            let rendezvous = Rendezvous::default();
            self.drain = Some(rendezvous.open_reader(&self.name, Role::Consumer, None)?);
        }
        Ok(())
    }
}

impl Sink for Outlet {
    fn has_reader(&self) -> Result<bool> {
        let is_observed =
            |info: ChannelInfo| info.ends.iter().any(|end| end.role == Role::Observer);
        Ok(self.writer.readers() > 0
            || self.writer.role() == Role::Publisher
                && (Rendezvous::default().info(&self.name)?).is_some_and(is_observed))
    }

    fn send(&mut self, payload: &[u8], patience: Duration) -> crate::Result<Delivery> {
        self.decoder.decode(payload)?;
        let elements = (self.schema.element_size())
            .map_or(0, |size| (payload.len() - self.schema.head_size()) / size);
        let claimed = match self.writer.claim(elements) {
            Err(Error::Full) => self.writer.claim_within(elements, Some(patience)),
            other => other,
        };
        let memory = match claimed {
            Err(Error::Timeout) => return Ok(Delivery::Full),
            Err(Error::NotReady { .. } | Error::PeerGone { .. }) => return Ok(Delivery::Unread),
            other => other?,
        };
        // SAFETY: the decoder found the payload to be the head and `elements` elements, which is
        // the size of the memory that has just been claimed.
        unsafe {
            std::ptr::copy_nonoverlapping(payload.as_ptr(), memory.as_ptr(), payload.len());
            self.writer.commit()?;
        }
        if let Some(drain) = &mut self.drain {
            drain.read();
            drain.finish();
        }
        Ok(Delivery::Sent)
    }
}
