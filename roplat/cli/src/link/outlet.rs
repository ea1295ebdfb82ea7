//! Publishing for `play` and `pub`.

use std::time::Duration;

use roplat::link::{MessageType, Topic, raw};

use super::session::Session;
use crate::outlet::{Delivery, Sink};
use crate::robot::Robot;
use crate::topic::{Role, clash};
use crate::{Result, terminal};

pub(super) struct Outlet {
    publisher: raw::Publisher,
    has_overtaken: bool,
}

impl Outlet {
    /// It fails, as a channel would, if all subscribers have another type.
    pub(super) fn open(
        session: &Session,
        name: &str,
        message: &MessageType,
        latched: bool,
    ) -> Result<Self> {
        let sides = session.sides(name)?;
        let subscribers = sides
            .iter()
            .filter(|it| it.role == Role::Subscriber && it.name == name);
        let mut types = subscribers.flat_map(|side| side.types.iter().map(move |it| (side, it)));
        if let Some((side, wanted)) = types.clone().find(|(_, wanted)| clash(wanted, message)) {
            let mismatch = crate::topic::mismatch(name, side, wanted, message);
            match types.all(|(_, wanted)| clash(wanted, message)) {
                true => return Err(mismatch.into()),
                false => terminal::note(mismatch),
            }
        }
        let topic = Topic::new(name);
        let topic = if latched { topic.latched() } else { topic };
        Ok(Self {
            publisher: session.probe.advertise(topic, message)?,
            has_overtaken: false,
        })
    }
}

impl Sink for Outlet {
    fn has_reader(&self) -> roplat::Result<bool> {
        Ok(self.publisher.subscribers() > 0)
    }

    /// It waits for a subscriber as any reliable publisher does.
    fn send(&mut self, payload: &[u8], _: Duration) -> Result<Delivery> {
        let is_complete = self.publisher.publish(payload)?.is_complete();
        if !is_complete && !std::mem::replace(&mut self.has_overtaken, true) {
            let name = self.publisher.name();
            terminal::note(format_args!(
                "a subscriber of '{name}' stays full, and loses messages"
            ));
        }
        Ok(Delivery::Sent)
    }
}
