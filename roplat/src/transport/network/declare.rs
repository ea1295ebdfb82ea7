//! What Link can declare and ask in a session, in terms of keys and bytes.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use zenoh::Wait;
use zenoh::bytes::ZBytes;
use zenoh::qos::{self, CongestionControl};
use zenoh::query::{ConsolidationMode, Query, QueryTarget, Reply};
use zenoh::sample::{Locality, Sample, SampleKind};

use super::key::{spell, unspell};
use super::worker::{Command, Declared};
use super::{Bundle, Declaration, Network, Priority};
use crate::transport::{Deadline, lock};

/// A message from the network. It may lie in one of the few buffers of its link.
pub struct Packet<'a> {
    pub key: &'a str,
    pub payload: Cow<'a, [u8]>,
    pub attachment: Cow<'a, [u8]>,
}

impl<'a> Packet<'a> {
    fn new(sample: &'a Sample) -> Self {
        Self {
            key: sample.key_expr(),
            payload: sample.payload().to_bytes(),
            attachment: bytes(sample.attachment()),
        }
    }
}

/// What becomes of a question.
pub enum Answer<'a> {
    Reply(Packet<'a>),
    Refusal(String),
    TimedOut,
    /// Always comes, and always last.
    End,
}

/// A question from the network. Dropping it tells the asker that no more replies will come.
pub struct Request(Query);

impl Request {
    pub fn payload(&self) -> Cow<'_, [u8]> {
        bytes(self.0.payload())
    }

    pub fn attachment(&self) -> Cow<'_, [u8]> {
        bytes(self.0.attachment())
    }

    pub fn reply(&self, key: &str, payload: Vec<u8>, attachment: Option<Vec<u8>>) {
        log(self
            .0
            .reply(&*spell(key), payload)
            .attachment(attachment)
            .wait());
    }

    pub fn refuse(&self, text: String) {
        log(self.0.reply_err(text).wait());
    }
}

/// A publisher's way out.
#[derive(Clone)]
pub struct Uplink(Arc<zenoh::pubsub::Publisher<'static>>);

impl Uplink {
    /// Waits for room on the link. If a message has not gone after ten seconds, zenoh closes the link.
    pub fn put(&self, bundle: &mut Bundle) {
        for [payload, attachment] in bundle.drain() {
            log(self.0.put(payload).attachment(attachment).wait());
        }
    }
}

fn bytes(bytes: Option<&ZBytes>) -> Cow<'_, [u8]> {
    bytes.map(ZBytes::to_bytes).unwrap_or_default()
}

/// What a failed send means, the other side finds out: by a gap, or by a call with no reply.
fn log(sent: zenoh::Result<()>) {
    sent.unwrap_or_else(|error| tracing::debug!("cannot send: {error}"));
}

impl From<Priority> for qos::Priority {
    fn from(priority: Priority) -> Self {
        match priority {
            Priority::Low => Self::DataLow,
            Priority::Normal => Self::Data,
            Priority::High => Self::RealTime,
        }
    }
}

struct Held<T>(T);

impl<T> Declared for Held<T> {}

/// Tells `notify` whether anything matches: at the start, at each change and at the end.
struct Matching<M, N: FnMut(Option<bool>), L> {
    matches: M,
    notify: N,
    told: Option<bool>,
    _listener: L,
}

impl<M: Fn() -> bool, N: FnMut(Option<bool>), L> Declared for Matching<M, N, L> {
    fn refresh(&mut self) {
        let now = Some((self.matches)());
        if std::mem::replace(&mut self.told, now) != now {
            (self.notify)(now);
        }
    }
}

impl<M, N: FnMut(Option<bool>), L> Drop for Matching<M, N, L> {
    fn drop(&mut self) {
        (self.notify)(None);
    }
}

/// The tokens that a watcher has been told of.
struct Tokens<N> {
    alive: Arc<Mutex<HashSet<String>>>,
    notify: Arc<N>,
    _subscriber: zenoh::pubsub::Subscriber<()>,
}

impl<N: Fn(&str, bool)> Declared for Tokens<N> {
    fn lose_session(&mut self) {
        let alive = std::mem::take(&mut *lock(&self.alive));
        alive.iter().for_each(|key| (self.notify)(key, false));
    }
}

impl Network {
    pub(super) fn hold<T: 'static>(
        &self,
        make: impl FnOnce(&zenoh::Session) -> zenoh::Result<T> + Clone + Send + 'static,
    ) -> Declaration {
        self.declare(|session, _| Ok(Box::new(Held(make(session)?))))
    }

    pub fn subscribe(
        &self,
        pattern: String,
        deliver: impl Fn(Packet<'_>) + Clone + Send + Sync + 'static,
    ) -> Declaration {
        let callback = move |sample: Sample| {
            if sample.kind() == SampleKind::Put {
                deliver(Packet::new(&sample));
            }
        };
        self.hold(|session| {
            session
                .declare_subscriber(pattern)
                .allowed_origin(Locality::Remote)
                .callback(callback)
                .wait()
        })
    }

    /// `notify` gets the way out while there is a session, and whether anybody out there listens.
    pub fn publisher(
        &self,
        key: String,
        priority: Priority,
        mut notify: impl FnMut(Option<(&Uplink, bool)>) + Clone + Send + 'static,
    ) -> Declaration {
        let network = self.clone();
        self.declare(move |session, id| {
            let publisher = (session
                .declare_publisher(key)
                .allowed_destination(Locality::Remote))
            .congestion_control(CongestionControl::Block)
            .priority(priority.into())
            .express(priority == Priority::High)
            .wait()?;
            let on_change = move |_| network.send(Command::Refresh(id));
            let _listener = publisher.matching_listener().callback(on_change).wait()?;
            let uplink = Uplink(Arc::new(publisher));
            let publisher = Arc::clone(&uplink.0);
            Ok(Box::new(Matching {
                matches: move || {
                    publisher
                        .matching_status()
                        .wait()
                        .is_ok_and(|status| status.matching())
                },
                notify: move |matched: Option<bool>| {
                    notify(matched.map(|matched| (&uplink, matched)))
                },
                told: None,
                _listener,
            }))
        })
    }

    pub fn serve(
        &self,
        key: String,
        handle: impl Fn(Request) + Clone + Send + Sync + 'static,
    ) -> Declaration {
        self.hold(move |session| {
            // Of several complete servers, zenoh asks one.
            let server = session
                .declare_queryable(spell(&key).into_owned())
                .complete(true)
                .allowed_origin(Locality::Remote);
            server.callback(move |query| handle(Request(query))).wait()
        })
    }

    /// `notify` hears whether a server on the network has the key.
    pub fn watch_servers(
        &self,
        key: String,
        mut notify: impl FnMut(bool) + Clone + Send + 'static,
    ) -> Declaration {
        let network = self.clone();
        self.declare(move |session, id| {
            let querier = session
                .declare_querier(key)
                .allowed_destination(Locality::Remote)
                .wait()?;
            let on_change = move |_| network.send(Command::Refresh(id));
            let _listener = querier.matching_listener().callback(on_change).wait()?;
            Ok(Box::new(Matching {
                matches: move || {
                    querier
                        .matching_status()
                        .wait()
                        .is_ok_and(|status| status.matching())
                },
                notify: move |matched| notify(matched == Some(true)),
                told: None,
                _listener,
            }))
        })
    }

    pub fn token(&self, key: String) -> Declaration {
        self.hold(move |session| {
            session
                .liveliness()
                .declare_token(spell(&key).into_owned())
                .wait()
        })
    }

    /// `notify` hears of the tokens that are there, and of each that comes (`true`) or goes.
    pub fn watch_tokens(
        &self,
        pattern: String,
        notify: impl Fn(&str, bool) + Send + Sync + 'static,
    ) -> Declaration {
        let notify = Arc::new(notify);
        self.declare(move |session, _| {
            let alive = Arc::new(Mutex::new(HashSet::new()));
            let (noted, told) = (Arc::clone(&alive), Arc::clone(&notify));
            let callback = move |sample: Sample| {
                let (key, is_alive) = (
                    &unspell(sample.key_expr()),
                    sample.kind() == SampleKind::Put,
                );
                match is_alive {
                    true => lock(&noted).insert(key.to_owned()),
                    false => lock(&noted).remove(key),
                };
                told(key, is_alive);
            };
            let subscriber = session
                .liveliness()
                .declare_subscriber(spell(&pattern).into_owned());
            Ok(Box::new(Tokens {
                _subscriber: subscriber.history(true).callback(callback).wait()?,
                alive,
                notify,
            }))
        })
    }

    /// Asks one server of the key, or all if it has a wildcard.
    pub fn ask(
        &self,
        key: String,
        (payload, attachment): (Vec<u8>, Option<Vec<u8>>),
        priority: Priority,
        deadline: Deadline,
        hear: impl Fn(Answer<'_>) + Send + Sync + 'static,
    ) {
        struct Hearing<F: Fn(Answer<'_>)>(F);

        impl<F: Fn(Answer<'_>)> Hearing<F> {
            fn hear(&self, reply: &Reply) {
                self.0(
                    match reply.result().map_err(|error| error.payload().to_bytes()) {
                        Ok(sample) => Answer::Reply(Packet::new(sample)),
                        Err(text) if *text == *b"Timeout" => Answer::TimedOut,
                        Err(text) => Answer::Refusal(String::from_utf8_lossy(&text).into()),
                    },
                );
            }
        }

        impl<F: Fn(Answer<'_>)> Drop for Hearing<F> {
            fn drop(&mut self) {
                self.0(Answer::End);
            }
        }

        let hearing = Hearing(hear);
        self.send(Command::Run(Box::new(move |session| {
            if deadline.has_passed() {
                return hearing.0(Answer::TimedOut);
            }
            let question = (session
                .get(spell(&key).into_owned())
                .payload(payload)
                .attachment(attachment))
            .allowed_destination(Locality::Remote)
            .target(if key.contains('*') {
                QueryTarget::All
            } else {
                QueryTarget::BestMatching
            })
            .consolidation(ConsolidationMode::None)
            .priority(priority.into())
            .express(true)
            // Zenoh counts whole milliseconds, and must not give up before the caller does.
            .timeout(deadline.left() + Duration::from_millis(1));
            log(question.callback(move |reply| hearing.hear(&reply)).wait());
        })));
    }
}
