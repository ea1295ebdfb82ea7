//! A pair of keys on which two ends exchange bare bytes, with no thread in between.

use std::sync::{Arc, Mutex, Weak};

use zenoh::Wait;
use zenoh::pubsub::Publisher;
use zenoh::qos::CongestionControl;
use zenoh::sample::{Locality, Sample};

use super::{Declaration, Network, Priority};
use crate::transport::lock;

/// One end. Its owner sends from a thread of its own, since that may block for ten seconds.
pub struct Conduit {
    /// The network thread owns the publisher, once there is a session.
    publisher: Arc<Mutex<Weak<Publisher<'static>>>>,
    declaration: Option<Declaration>,
    network: Network,
    outward: String,
    inward: String,
    priority: Priority,
    deliver: Arc<Deliver>,
}

type Deliver = dyn Fn(&[u8]) + Send + Sync;

impl Conduit {
    /// Waits for room on the link. With no link, or nobody at the other end, the bytes are lost.
    pub fn send(&self, bytes: Vec<u8>) {
        let publisher = lock(&self.publisher).upgrade();
        if let Some(publisher) = publisher
            && let Err(error) = publisher.put(bytes).wait()
        {
            tracing::debug!("cannot send: {error}");
        }
    }

    /// Declares both keys anew, so that a neighbour that has lost track of them hears of them again.
    pub fn renew(&mut self) {
        // Zenoh tells nobody of a second subscriber with the same key, so the old one goes first.
        (self.declaration, self.publisher) = (None, Arc::default());
        let (outward, inward) = (self.outward.clone(), self.inward.clone());
        let (deliver, made) = (Arc::clone(&self.deliver), Arc::clone(&self.publisher));
        let priority = self.priority;
        self.declaration = Some(self.network.hold(move |session| {
            let subscriber = (session.declare_subscriber(inward))
                .allowed_origin(Locality::Remote)
                .callback(move |sample: Sample| deliver(&sample.payload().to_bytes()))
                .wait()?;
            let publisher = (session.declare_publisher(outward))
                .allowed_destination(Locality::Remote)
                .congestion_control(CongestionControl::Block)
                .priority(priority.into())
                .express(true)
                .wait()?;
            let publisher = Arc::new(publisher);
            *lock(&made) = Arc::downgrade(&publisher);
            Ok((subscriber, publisher))
        }));
    }
}

impl Network {
    /// `deliver` gets what comes on the key `inward`, on zenoh's receive thread.
    pub fn conduit(
        &self,
        outward: String,
        inward: String,
        priority: Priority,
        deliver: impl Fn(&[u8]) + Send + Sync + 'static,
    ) -> Conduit {
        let mut conduit = Conduit {
            publisher: Arc::default(),
            declaration: None,
            network: self.clone(),
            outward,
            inward,
            priority,
            deliver: Arc::new(deliver),
        };
        conduit.renew();
        conduit
    }
}
