//! The channels that a recording is played to.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::{Duration, Instant};

use roplat::comm::{Kind, Shareable};
use roplat::ipc::Rendezvous;
use serde_json::json;

use crate::outlet::{Delivery, Outlet};
use crate::recording::{Content, Event, Mapping, Stream};
use crate::stop::{GLANCE, Stop};
use crate::{Result, json, terminal};

pub(super) struct Stage {
    /// By their number in the file, each with what turns its messages back into payloads.
    streams: BTreeMap<u16, (Stream, Option<Mapping>)>,
    channels: BTreeMap<String, Channel>,
    drains: bool,
    payload: Vec<u8>,
}

#[derive(Default)]
struct Channel {
    /// The stream whose type the channel has now, and its writer.
    open: Option<(u16, Outlet)>,
    sent: u64,
    /// Messages of a ring that had no consumer.
    unread: u64,
}

impl Stage {
    /// Opens every channel, so that a reader of another type is found before anything is sent.
    pub(super) fn open(streams: BTreeMap<u16, Stream>, drains: bool) -> Result<Self> {
        let mut stage = Self {
            streams: BTreeMap::new(),
            channels: BTreeMap::new(),
            drains,
            payload: Vec::new(),
        };
        for (id, stream) in streams {
            let mapping = match &stream.content {
                Content::Transparent(_, schema) => Some(Mapping::of(schema)),
                Content::Encoded(_) => None,
            };
            let is_first = !stage.channels.contains_key(&stream.name);
            stage.streams.insert(id, (stream, mapping));
            if is_first {
                stage.switch_to(id)?;
            }
        }
        Ok(stage)
    }

    pub(super) fn has(&self, stream: u16) -> bool {
        self.streams.contains_key(&stream)
    }

    /// The name of a channel on which a message would reach nobody.
    pub(super) fn first_unread(&self) -> Result<Option<&str>> {
        for (name, channel) in &self.channels {
            if let Some((_, outlet)) = &channel.open
                && !outlet.has_reader()?
            {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    /// Decodes the message that is to be sent next.
    pub(super) fn prepare(&mut self, event: &Event) -> Result {
        match &self.streams[&event.stream] {
            (Stream { name, .. }, Some(mapping)) => (mapping.decode(event.data, &mut self.payload))
                .map_err(|error| format!("a message of '{name}' is damaged: {error}").into()),
            (_, None) => Ok(()),
        }
    }

    /// Sends the prepared message, and says for how long a full ring held it up.
    pub(super) fn send(&mut self, event: &Event, stop: &Stop) -> Result<Duration> {
        self.switch_to(event.stream)?;
        let (Stream { name, .. }, mapping) = &self.streams[&event.stream];
        let payload = mapping.as_ref().map_or(event.data, |_| &self.payload);
        let channel = self.channels.get_mut(name).expect("it has been opened");
        let (_, outlet) = channel.open.as_mut().expect("it has been opened");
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

    /// Gives a stream's channel that stream's type, as the restart that was recorded did.
    fn switch_to(&mut self, id: u16) -> Result {
        let Stream { name, content } = &self.streams[&id].0;
        let open = self.channels.get(name).and_then(|it| it.open.as_ref());
        if open.is_some_and(|(open, _)| *open == id || self.streams[open].0.content == *content) {
            return Ok(());
        }
        let channel = self.channels.entry(name.clone()).or_default();
        channel.open = None;
        let mut outlet = match content {
            Content::Transparent(kind, schema) => Outlet::open(name, *kind, schema)?,
            // Another program's file names no kind, so a reader that waits decides.
            Content::Encoded(_) => {
                let kind = Rendezvous::default().info(name)?.and_then(|info| info.kind);
                Outlet::open(name, kind.unwrap_or(Kind::Latest), &<[u8]>::schema())?
            }
        };
        if self.drains {
            outlet.drain()?;
        }
        channel.open = Some((id, outlet));
        Ok(())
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
