//! The channels and topics that a recording is played to.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use roplat::comm::{Kind, Shareable};
use roplat::ipc::Rendezvous;
use roplat::schema::MessageType;
use serde_json::json;

use super::cast::Cast;
use crate::outlet::{Delivery, Outlet, Sink};
use crate::recording::{Content, Event, Packing, Stream};
use crate::robot::Robot;
use crate::stop::{GLANCE, Stop};
use crate::{Result, format, json, names, terminal};

pub(super) struct Stage {
    /// By their number in the file, each with what turns its messages back into payloads.
    streams: BTreeMap<u16, (Stream, Packing)>,
    robot: Option<Arc<dyn Robot>>,
    channels: BTreeMap<String, Channel>,
    drains: bool,
    payload: Vec<u8>,
}

#[derive(Default)]
struct Channel {
    /// The writers, each with the stream whose type it has. A channel has one at a time.
    open: Vec<(u16, Box<dyn Sink>)>,
    sent: u64,
    /// Messages of a ring that had no consumer.
    unread: u64,
}

impl Stage {
    /// Opens every name, so that a reader of another type is found before anything is sent.
    pub(super) fn open(Cast { streams, robot }: Cast, drains: bool) -> Result<Self> {
        let mut stage = Self {
            streams: BTreeMap::new(),
            channels: BTreeMap::new(),
            robot,
            drains,
            payload: Vec::new(),
        };
        for (id, stream) in streams {
            let packing = Packing::of(&stream.content);
            let is_first = !stage.channels.contains_key(&stream.name);
            stage.streams.insert(id, (stream, packing));
            if is_first {
                stage.switch_to(id)?;
            }
        }
        Ok(stage)
    }

    pub(super) fn has(&self, stream: u16) -> bool {
        self.streams.contains_key(&stream)
    }

    /// A name on which a message would reach nobody.
    pub(super) fn first_unread(&self) -> Result<Option<&str>> {
        for (name, channel) in &self.channels {
            if let Some((_, outlet)) = channel.open.first()
                && !outlet.has_reader()?
            {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    /// Decodes the message that is to be sent next.
    pub(super) fn prepare(&mut self, event: &Event) -> Result {
        let (Stream { name, .. }, packing) = &self.streams[&event.stream];
        (packing.unpack(event.data, &mut self.payload))
            .map_err(|error| format!("a message of '{name}' is damaged: {error}").into())
    }

    /// Sends the prepared message, and says for how long a full ring held it up.
    pub(super) fn send(&mut self, event: &Event, stop: &Stop) -> Result<Duration> {
        let index = self.switch_to(event.stream)?;
        let (name, payload) = (&self.streams[&event.stream].0.name, &self.payload);
        let channel = self.channels.get_mut(name).expect("it has been opened");
        let (_, outlet) = &mut channel.open[index];
        let mut held_since = None;
        while !stop.is_asked() {
            let patience = held_since.map_or(Duration::ZERO, |_| GLANCE);
            let delivery = (outlet.send(payload, patience))
                .map_err(|error| format!("a message of '{name}' cannot be sent: {error}"))?;
            match delivery {
                Delivery::Sent => channel.sent += 1,
                Delivery::Unread => channel.unread += 1,
                Delivery::Full => {
                    held_since.get_or_insert_with(Instant::now);
                    continue;
                }
            }
            break;
        }
        Ok(held_since.map_or(Duration::ZERO, |since| since.elapsed()))
    }

    /// Finds or opens the writer with a stream's type. A channel changes it, as the restart that was
    /// recorded did, and a topic gets one more publisher.
    fn switch_to(&mut self, id: u16) -> Result<usize> {
        let Stream { name, content } = &self.streams[&id].0;
        let fits = |(open, _): &(u16, _)| *open == id || self.streams[open].0.content == *content;
        if let Some(index) = self
            .channels
            .get(name)
            .and_then(|it| it.open.iter().position(fits))
        {
            return Ok(index);
        }
        let open = &mut self.channels.entry(name.clone()).or_default().open;
        let sink = match self.robot.as_ref().filter(|_| names::is_topic(name)) {
            Some(robot) => open_topic(&**robot, name, content)?,
            None => {
                open.clear();
                open_channel(name, content, self.drains)?
            }
        };
        open.push((id, sink));
        Ok(open.len() - 1)
    }

    pub(super) fn report(&self, as_json: bool, out: &mut impl Write) -> Result {
        if self.channels.values().any(|channel| channel.unread > 0) {
            terminal::note("a ring with no consumer takes no messages; see --wait and --drain");
        }
        let channels = self.channels.iter();
        if as_json {
            let counts = channels
                .map(|(name, it)| json!({"name": name, "messages": it.sent, "unread": it.unread}));
            return Ok(json::line(out, &Vec::from_iter(counts))?);
        }
        let mut rows = vec![["NAME", "MESSAGES", "UNREAD"].map(String::from)];
        rows.extend(
            channels.map(|(name, it)| [name.clone(), it.sent.to_string(), it.unread.to_string()]),
        );
        Ok(terminal::table(out, &rows)?)
    }
}

fn open_topic(robot: &dyn Robot, name: &str, content: &Content) -> Result<Box<dyn Sink>> {
    match content {
        Content::Topic {
            message, latched, ..
        } => robot.advertise(name, message, *latched),
        Content::Foreign(message) => robot.advertise(name, message, false),
        Content::Transparent(_, schema) if *schema == <[u8]>::schema() => {
            robot.advertise(name, &MessageType::BYTES, false)
        }
        Content::Transparent(_, schema) => {
            robot.advertise(name, &MessageType::transparent(schema), false)
        }
    }
}

fn open_channel(name: &str, content: &Content, drains: bool) -> Result<Box<dyn Sink>> {
    let mut outlet = match content {
        Content::Transparent(kind, schema) => Outlet::open(name, *kind, schema)?,
        // A topic has no kind, so a reader that waits decides.
        Content::Topic { message, .. } | Content::Foreign(message) => {
            let kind = Rendezvous::default().info(name)?.and_then(|info| info.kind);
            let schema = format::layout(message).unwrap_or_else(<[u8]>::schema);
            Outlet::open(name, kind.unwrap_or(Kind::Latest), &schema)?
        }
    };
    if drains {
        outlet.drain()?;
    }
    Ok(Box::new(outlet))
}
