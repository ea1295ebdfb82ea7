//! The writing end of a triple buffer.

use super::producer::send;
use super::raw::Writer;
use super::typed::{loans, typed_end};
use super::{Frame, Payload, Source};
use crate::error::{Error, Result};
use crate::schema::Message;
use crate::warnings::log;

typed_end! {
    /// Writes a latest-value channel. It never waits, and writes each value once for all subscribers.
    Publisher(Writer)
}
loans!(Publisher);

impl<T: Payload + ?Sized> Publisher<T> {
    /// Makes `value` the latest, or says why it cannot.
    #[inline(always)]
    pub fn try_publish(&mut self, value: impl Source<T>) -> Result<()> {
        send(
            &mut self.raw,
            value,
            #[inline(always)]
            |writer, elements| writer.claim(elements),
        )
        .map_err(Error::from)
    }

    /// How many subscribers are there.
    pub fn subscribers(&self) -> usize {
        self.raw.readers()
    }
}

impl<T> Publisher<T> {
    /// Makes `value` the latest.
    ///
    /// The memory for it is already reserved, so only an end that was inherited through `fork` fails.
    /// That is logged; [`try_publish`](Self::try_publish) returns it.
    #[inline(always)]
    pub fn publish(&mut self, value: impl Source<T>) {
        if let Err(error) = self.try_publish(value) {
            report(&error);
        }
    }
}

#[cold]
fn report(error: &Error) {
    log!(error, "a value was not published: {error}");
}

impl<T: Message> Publisher<[T]> {
    /// Makes `data` the latest value. It fails above the size limit, or when memory runs out.
    pub fn publish(&mut self, data: impl Source<[T]>) -> Result<()> {
        self.try_publish(data)
    }
}

impl<H: Message, T: Message> Publisher<Frame<H, T>> {
    /// Makes `(header, &data)` the latest value. It fails above the size limit, or when memory runs out.
    pub fn publish(&mut self, frame: impl Source<Frame<H, T>>) -> Result<()> {
        self.try_publish(frame)
    }
}
