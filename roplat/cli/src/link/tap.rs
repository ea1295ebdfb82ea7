//! Follows a topic for the tools, whatever types its publishers have.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use roplat::link::{Encoding, MessageType, SampleInfo, raw};

use super::session::Session;
use crate::format::{self, Format, UNTYPED};
use crate::recording::Content;
use crate::robot::Robot;
use crate::topic::{self, Role, Side};
use crate::watcher::{Losses, Message, Source};
use crate::{Result, names};

/// How long a message, or a look at the endpoints, tells whether there is a publisher.
const FRESH: Duration = Duration::from_secs(2);
/// Past so many publishers that have come and gone, those that still send are met again.
const REMEMBERED: usize = 4096;

pub(super) struct Tap {
    session: Session,
    subscriber: raw::Subscriber,
    /// The topic's ends, and when they were looked up.
    sides: (Vec<Side>, Instant),
    heard: Option<Instant>,
    /// A message's generation is its index here.
    kinds: Vec<(Content, Format)>,
    /// The generation of each publisher. One that does not name itself goes by its topic.
    senders: HashMap<(Option<u64>, String), usize>,
    /// For each publisher that was there first, the last message that has been counted as missed.
    past: HashMap<u64, u64>,
    payload: Vec<u8>,
    sample: Option<SampleInfo>,
    /// How many of the subscriber's own losses have been given out, and the others that have not.
    told: u64,
    losses: Losses,
}

impl Tap {
    pub(super) fn open(session: &Session, pattern: &str) -> Result<Self> {
        Ok(Self {
            sides: (session.sides(pattern)?, Instant::now()),
            subscriber: session.probe.observe(pattern)?,
            session: session.clone(),
            heard: None,
            kinds: Vec::new(),
            senders: HashMap::new(),
            past: HashMap::new(),
            payload: Vec::new(),
            sample: None,
            told: 0,
            losses: Losses::default(),
        })
    }

    fn look_again(&mut self) {
        let sides = self.session.sides(self.subscriber.name());
        self.sides = (sides.unwrap_or_default(), Instant::now());
    }

    fn generation(&mut self, sample: &SampleInfo) -> usize {
        let topic = sample.publisher().map_or(sample.topic(), |_| "");
        let key = (sample.publisher(), topic.to_owned());
        if let Some(&generation) = self.senders.get(&key) {
            return generation;
        }
        let (message, latched) = match sample.announced() {
            Some((message, latched)) => (self.complete(message, sample.publisher()), latched),
            None => (self.expected(sample.topic()), false),
        };
        let format = Format::of(&message);
        let place = self.session.place().clone();
        let content = Content::Topic {
            message,
            latched,
            place,
        };
        let known = self.kinds.iter().position(|(known, _)| *known == content);
        let generation = known.unwrap_or_else(|| {
            self.kinds.push((content, format));
            self.kinds.len() - 1
        });
        if self.senders.len() == REMEMBERED {
            self.senders.clear();
        }
        self.senders.insert(key, generation);
        generation
    }

    /// A type with its schema, for which another host must be asked. If the publisher has gone by
    /// then, any end with a type of that name serves.
    fn complete(&mut self, message: &MessageType, publisher: Option<u64>) -> MessageType {
        let mut message = message.clone();
        let has_schema = matches!(message.encoding, Encoding::Protobuf | Encoding::Transparent);
        if has_schema && message.schema.is_empty() {
            let is_sender = |side: &Side| Some(side.id) == publisher;
            if !self.sides.0.iter().any(is_sender) {
                self.look_again();
            }
            let is_it =
                |it: &MessageType| (it.encoding, &it.name) == (message.encoding, &message.name);
            let sides = (self.sides.0.iter()).filter(|side| side.types.first().is_some_and(is_it));
            if let Some(side) = sides.min_by_key(|side| !is_sender(side)) {
                message = side.types[0].clone();
            }
        }
        if message.encoding == Encoding::Transparent && format::layout(&message).is_none() {
            message.encoding = Encoding::Bytes;
        }
        message
    }

    /// What the topic's own ends take a message with no type for.
    fn expected(&mut self, topic: &str) -> MessageType {
        let sides = self.session.sides(topic).unwrap_or_default();
        let agreed = topic::agreed_type(topic, &sides).ok().flatten();
        (agreed.filter(|it| it.encoding != Encoding::Bytes))
            .map_or(UNTYPED, |it| self.complete(&it, None))
    }

    fn publishers(&self) -> impl Iterator<Item = &Side> {
        (self.sides.0.iter()).filter(|side| side.role == Role::Publisher)
    }
}

impl Source for Tap {
    fn poll(&mut self) -> Result<Option<Message<'_>>> {
        let generation = loop {
            let payload = &mut self.payload;
            let copy = |bytes: &[u8], sample: &SampleInfo| {
                bytes.clone_into(payload);
                Ok(sample.clone())
            };
            let Some(sample) = self.subscriber.try_recv(copy)? else {
                return Ok(None);
            };
            if let Some(counted) = sample.publisher().and_then(|id| self.past.remove(&id)) {
                self.losses.missed += sample.sequence().unwrap_or(0).saturating_sub(counted + 1);
            }
            let generation = self.generation(&sample);
            (self.sample, self.heard) = (Some(sample), Some(Instant::now()));
            match &self.kinds[generation].1 {
                format @ (Format::Layout(..) | Format::Text)
                    if format.decode(&self.payload).is_err() =>
                {
                    self.losses.invalid += 1
                }
                _ => break generation,
            }
        };
        let (content, format) = &self.kinds[generation];
        Ok(Some(Message {
            name: self.sample.as_ref().map_or("", SampleInfo::topic),
            bytes: &self.payload,
            content,
            format,
            generation: generation as u64,
        }))
    }

    fn take_losses(&mut self) -> Losses {
        let lost = self.subscriber.statistics().lost;
        self.losses.missed += lost - std::mem::replace(&mut self.told, lost);
        std::mem::take(&mut self.losses)
    }

    fn unread(&mut self) -> usize {
        self.subscriber.backlog()
    }

    fn format(&self) -> Option<Format> {
        let agreed = topic::agreed_type(self.subscriber.name(), &self.sides.0);
        let typed = agreed.ok()?.filter(|it| it.encoding != Encoding::Bytes);
        typed.as_ref().map(Format::of)
    }

    fn has_writer(&mut self) -> bool {
        if self.heard.is_some_and(|heard| heard.elapsed() < FRESH) {
            return true;
        } else if self.sides.1.elapsed() >= FRESH {
            self.look_again();
        }
        self.publishers().next().is_some()
    }

    fn awaited(&self) -> String {
        format!(
            "a publisher of '{}' in {}",
            self.subscriber.name(),
            self.session.place()
        )
    }

    fn suggestion(&self) -> String {
        names::suggestion_in(&self.session, self.subscriber.name())
    }

    fn count_the_past_as_missed(&mut self) {
        // A latched publisher's last message is still to come.
        let past = |side: &Side| (side.id, side.sent.saturating_sub(side.latched.into()));
        self.past = self.publishers().map(past).collect();
        self.losses.missed += self.past.values().sum::<u64>();
    }
}
