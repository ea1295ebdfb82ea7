//! The endpoints of one message type each: inlined views of the raw ones.

use std::borrow::Borrow;
use std::fmt::Display;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use roplat_schema::{Message, in_place};

use super::{Codec, Delivery, Loan, Owner, ParseError, SampleInfo, Service, Statistics, raw};
#[cfg(doc)]
use crate::error::Error;
use crate::error::Result;

/// The alignment of a payload in shared memory.
const ALIGN: usize = 64;

/// Sends messages on a topic. Threads may share it.
pub struct Publisher<T> {
    raw: raw::Publisher,
    sends: PhantomData<fn(&T)>,
}

impl<T: Codec> Publisher<T> {
    pub(crate) fn new(raw: raw::Publisher) -> Self {
        Self {
            raw,
            sends: PhantomData,
        }
    }

    /// Sends a message, by value or by reference. It waits up to 100 ms for a reliable subscriber that is full.
    #[inline]
    pub fn publish(&self, message: impl Borrow<T>) -> Result<Delivery> {
        self.send(message.borrow(), true)
    }

    /// Like [`publish`](Self::publish), but passes a full subscriber over at once.
    #[inline]
    pub fn try_publish(&self, message: impl Borrow<T>) -> Result<Delivery> {
        self.send(message.borrow(), false)
    }

    #[inline]
    fn send(&self, message: &T, may_wait: bool) -> Result<Delivery> {
        let fill = |bytes: &mut [u8]| message.write_unscrubbed(bytes);
        self.raw.publish_with(message.size(), may_wait, fill)
    }

    /// How many subscribers get the next message. All other hosts together count as one.
    pub fn subscribers(&self) -> usize {
        self.raw.subscribers()
    }

    /// Waits until there are at least `count` [`subscribers`](Self::subscribers). `None` is for ever.
    pub fn wait_for_subscribers(
        &self,
        count: usize,
        timeout: impl Into<Option<Duration>>,
    ) -> Result<()> {
        self.raw.wait_for_subscribers(count, timeout)
    }

    /// The same publisher without its type.
    pub fn raw(&self) -> &raw::Publisher {
        &self.raw
    }
}

impl<T: Message> Publisher<T> {
    /// Lends the memory of the next message, to fill in place. It waits as [`publish`](Self::publish) does.
    ///
    /// The memory holds an earlier message or a blank one, so set every field.
    pub fn loan(&mut self) -> Result<Loan<'_, T>> {
        const {
            assert!(
                align_of::<T>() <= ALIGN,
                "a loan is aligned to 64 bytes at most"
            )
        };
        // SAFETY: the publisher freezes its memory whenever it shows it as bytes.
        let view: fn(&mut [u8]) -> &mut T = |bytes| unsafe { in_place(bytes) };
        Loan::new(&mut self.raw, size_of::<T>(), view)
    }
}

impl Publisher<Vec<u8>> {
    /// Lends `len` bytes of the next message, to fill in place. They hold old data, so set them all.
    pub fn loan_bytes(&mut self, len: usize) -> Result<Loan<'_, [u8]>> {
        Loan::new(&mut self.raw, len, |bytes| bytes)
    }
}

/// Receives the messages of the topics that match a pattern, when asked.
///
/// As an iterator it waits for each message, and ends when its context closes.
pub struct Subscriber<T> {
    pub(super) raw: raw::Subscriber,
    /// Of the message that a system took last.
    pub(super) taken: Option<SampleInfo>,
    receives: PhantomData<fn() -> T>,
}

impl<T: Codec> Subscriber<T> {
    pub(crate) fn new(raw: raw::Subscriber) -> Self {
        Self {
            raw,
            taken: None,
            receives: PhantomData,
        }
    }

    /// The next message, if there is one. It never waits.
    #[inline]
    pub fn try_recv(&mut self) -> Option<T> {
        self.raw.try_recv(|bytes, _| T::parse(bytes)).ok()?
    }

    /// Waits for the next message. A timeout of `None` is for ever.
    pub fn recv(&mut self, timeout: impl Into<Option<Duration>>) -> Result<T> {
        self.raw.recv(timeout, |bytes, _| T::parse(bytes))
    }

    /// [`recv`](Self::recv) for any executor. Dropping the future loses no message.
    pub async fn recv_async(&mut self) -> Result<T> {
        self.raw.recv_async(|bytes, _| T::parse(bytes)).await
    }

    /// Like [`recv`](Self::recv), but also tells where the message comes from.
    pub fn recv_sample(&mut self, timeout: impl Into<Option<Duration>>) -> Result<(T, SampleInfo)> {
        self.raw.recv(timeout, with_info)
    }

    /// [`try_recv`](Self::try_recv) that also tells where the message comes from.
    pub fn try_recv_sample(&mut self) -> Option<(T, SampleInfo)> {
        self.raw.try_recv(with_info).ok()?
    }

    /// [`recv_sample`](Self::recv_sample) for any executor. Dropping the future loses no message.
    pub async fn recv_sample_async(&mut self) -> Result<(T, SampleInfo)> {
        self.raw.recv_async(with_info).await
    }

    /// How many messages wait. Some may yet be dropped for their age or their type.
    pub fn backlog(&mut self) -> usize {
        self.raw.backlog()
    }

    /// Waits until the [`backlog`](Self::backlog) is not empty, and takes nothing.
    pub fn wait(&mut self, timeout: impl Into<Option<Duration>>) -> Result<()> {
        self.raw.wait(timeout)
    }

    /// Waits for the next message and shows it to `look`. A transparent message is not copied.
    pub fn recv_in_place<R>(
        &mut self,
        timeout: impl Into<Option<Duration>>,
        mut look: impl FnMut(&T, &SampleInfo) -> R,
    ) -> Result<R> {
        self.raw.recv(timeout, |bytes, info| {
            T::view(bytes, |message| look(message, info))
        })
    }

    /// What has become of its messages so far.
    pub fn statistics(&self) -> Statistics {
        self.raw.statistics()
    }

    /// The same subscriber without its type.
    pub fn raw(&mut self) -> &mut raw::Subscriber {
        &mut self.raw
    }
}

pub fn with_info<T: Codec>(bytes: &[u8], info: &SampleInfo) -> Result<(T, SampleInfo), ParseError> {
    Ok((T::parse(bytes)?, info.clone()))
}

impl<T: Codec> Iterator for Subscriber<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.recv(None).ok()
    }
}

/// Calls a service. Threads may share it, and clones are the same client.
pub struct Client<Request, Reply> {
    raw: raw::Client,
    calls: PhantomData<fn(&Request) -> Reply>,
}

impl<Request, Reply> Clone for Client<Request, Reply> {
    fn clone(&self) -> Self {
        Self {
            raw: self.raw.clone(),
            calls: PhantomData,
        }
    }
}

impl<Request: Codec, Reply: Codec> Client<Request, Reply> {
    pub(crate) fn new(raw: raw::Client) -> Self {
        Self {
            raw,
            calls: PhantomData,
        }
    }

    /// Calls the service once, and waits for a server and its reply. A timeout of `None` is for ever.
    ///
    /// # Errors
    /// [`Error::NoServer`] if the request was never sent. [`Error::Timeout`] and [`Error::ServerGone`]
    /// if it may have run. [`Error::HandlerFailed`] and [`Error::SchemaMismatch`] from the server.
    pub fn call(
        &self,
        request: impl Borrow<Request>,
        timeout: impl Into<Option<Duration>>,
    ) -> Result<Reply> {
        parse_reply(
            &self.raw,
            &self.raw.call(to_bytes(request.borrow()), timeout)?,
        )
    }

    /// [`call`](Self::call) for any executor. The time runs from now, and dropping the future gives up.
    pub fn call_async<B: Borrow<Request>, D: Into<Option<Duration>>>(
        &self,
        request: B,
        timeout: D,
    ) -> impl Future<Output = Result<Reply>> + Send + use<Request, Reply, B, D> {
        let (raw, call) = (
            self.raw.clone(),
            self.raw.start(to_bytes(request.borrow()), timeout),
        );
        async move { parse_reply(&raw, &call.await?) }
    }

    /// Whether a server is known, on this host or another.
    pub fn has_server(&self) -> bool {
        self.raw.has_server()
    }

    /// Waits until a server is known, or fails with [`Error::NoServer`]. `None` is for ever.
    pub fn wait_for_server(&self, timeout: impl Into<Option<Duration>>) -> Result<()> {
        self.raw.wait_for_server(timeout)
    }
}

impl Service {
    pub(crate) fn typed<Request: Codec, Reply: Codec, E: Display>(
        owner: &Arc<Owner>,
        name: &str,
        mut handler: impl FnMut(&Request) -> Result<Reply, E> + Send + 'static,
    ) -> Result<Self> {
        let handler = move |request: &[u8], bytes: &mut Vec<u8>| {
            let reply = Request::view(request, &mut handler).map_err(raw::Failure::Parse)?;
            let reply = reply.map_err(|error| raw::Failure::Handler(error.to_string()))?;
            bytes.resize(reply.size(), 0);
            reply.write_unscrubbed(bytes);
            Ok(())
        };
        Self::open(
            owner,
            name,
            [&Request::message_type(), &Reply::message_type()],
            Box::new(handler),
        )
    }
}

fn to_bytes(message: &impl Codec) -> Vec<u8> {
    let mut bytes = vec![0; message.size()];
    message.write_unscrubbed(&mut bytes);
    bytes
}

fn parse_reply<Reply: Codec>(client: &raw::Client, bytes: &[u8]) -> Result<Reply> {
    Reply::parse(bytes).map_err(|cause| client.reject_reply(bytes.len(), &cause))
}
