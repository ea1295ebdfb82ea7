//! Making publishers, subscribers, servers and clients.

use std::convert::Infallible;
use std::fmt::Display;

use super::Node;
use crate::error::Result;
use crate::link::raw::{self, Failure};
use crate::link::{
    Client, Codec, MessageType, Publisher, SampleInfo, Service, Subscriber, Subscription, Topic,
};

impl Node {
    /// Makes a publisher. A subscriber that is there before this returns gets its first message.
    pub fn advertise<T: Codec>(&self, topic: impl Into<Topic>) -> Result<Publisher<T>> {
        self.advertise_raw(topic, &T::message_type())
            .map(Publisher::new)
    }

    /// Calls `callback` with each message of the matching topics.
    pub fn subscribe<T: Codec>(
        &self,
        topic: impl Into<Topic>,
        mut callback: impl FnMut(&T) + Send + 'static,
    ) -> Result<Subscription> {
        self.subscribe_samples(topic, move |message, _| callback(message))
    }

    /// Like [`subscribe`](Self::subscribe), but also tells where each message comes from.
    pub fn subscribe_samples<T: Codec>(
        &self,
        topic: impl Into<Topic>,
        mut callback: impl FnMut(&T, &SampleInfo) + Send + 'static,
    ) -> Result<Subscription> {
        let subscriber = self.subscriber_raw(topic, &T::message_type())?;
        subscriber
            .with_callback(move |bytes, info| T::view(bytes, |message| callback(message, info)))
    }

    /// Makes a subscriber with no callback, to read with `recv`, as an iterator, or in a system.
    pub fn subscriber<T: Codec>(&self, topic: impl Into<Topic>) -> Result<Subscriber<T>> {
        self.subscriber_raw(topic, &T::message_type())
            .map(Subscriber::new)
    }

    /// Answers each call of a service with what `handler` returns.
    pub fn create_service<Request: Codec, Reply: Codec>(
        &self,
        name: &str,
        mut handler: impl FnMut(&Request) -> Reply + Send + 'static,
    ) -> Result<Service> {
        self.create_fallible_service(name, move |request| Ok::<_, Infallible>(handler(request)))
    }

    /// Like [`create_service`](Self::create_service), but the handler's error fails the call.
    pub fn create_fallible_service<Request: Codec, Reply: Codec, E: Display>(
        &self,
        name: &str,
        handler: impl FnMut(&Request) -> Result<Reply, E> + Send + 'static,
    ) -> Result<Service> {
        Service::typed(&self.0.owner, name, handler)
    }

    /// Makes a client. Its server may start before or after it.
    pub fn create_client<Request: Codec, Reply: Codec>(
        &self,
        name: &str,
    ) -> Result<Client<Request, Reply>> {
        self.create_client_raw(name, &Request::message_type(), &Reply::message_type())
            .map(Client::new)
    }

    /// [`advertise`](Self::advertise) for a type that is known only at run time.
    pub fn advertise_raw(
        &self,
        topic: impl Into<Topic>,
        message: &MessageType,
    ) -> Result<raw::Publisher> {
        let publisher = raw::Publisher::open(&self.0.owner, &topic.into(), message)?;
        raw::Publisher::settle(&[&publisher]);
        Ok(publisher)
    }

    /// [`subscriber`](Self::subscriber) for a type that is known only at run time.
    pub fn subscriber_raw(
        &self,
        topic: impl Into<Topic>,
        message: &MessageType,
    ) -> Result<raw::Subscriber> {
        raw::Subscriber::open(&self.0.owner, &topic.into(), message)
    }

    /// [`create_service`](Self::create_service) for types that are known only at run time. The
    /// handler writes its reply into an empty vector.
    pub fn create_service_raw(
        &self,
        name: &str,
        request: &MessageType,
        reply: &MessageType,
        handler: impl FnMut(&[u8], &mut Vec<u8>) -> Result<(), Failure> + Send + 'static,
    ) -> Result<Service> {
        Service::open(&self.0.owner, name, [request, reply], Box::new(handler))
    }

    /// [`create_client`](Self::create_client) for types that are known only at run time.
    pub fn create_client_raw(
        &self,
        name: &str,
        request: &MessageType,
        reply: &MessageType,
    ) -> Result<raw::Client> {
        raw::Client::open(&self.0.owner, name, [request, reply])
    }
}
