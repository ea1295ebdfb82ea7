//! Where the streams of a recording go, and which of them are left to a running robot.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use roplat::ipc::Rendezvous;

use crate::recording::{Content, Stream};
use crate::robot::{Choice, Reach, Robot};
use crate::topic::Role;
use crate::{Result, channel, names, terminal};

pub(super) struct Cast {
    /// By their number in the file, each under the name that it is played to.
    pub(super) streams: BTreeMap<u16, Stream>,
    /// It is there if a name is a topic.
    pub(super) robot: Option<Arc<dyn Robot>>,
}

impl Cast {
    /// Another program's topic becomes a channel if there is one of that name, or there is no robot.
    pub(super) fn new(mut streams: BTreeMap<u16, Stream>, choice: &Choice) -> Result<Self> {
        let to_channels = |streams: &mut BTreeMap<u16, Stream>, is_wanted: fn(&str) -> bool| {
            for Stream { name, content } in streams.values_mut() {
                let channel = name.trim_start_matches('/');
                if matches!(content, Content::Foreign(_)) && is_wanted(channel) {
                    *name = channel.into();
                }
            }
        };
        let topic = |streams: &BTreeMap<u16, Stream>| {
            (streams.values().find(|it| names::is_topic(&it.name))).map(|it| it.name.clone())
        };
        to_channels(
            &mut streams,
            |name| matches!(Rendezvous::default().info(name), Ok(Some(info)) if !info.ends.is_empty()),
        );
        let recorded = streams.values().find_map(|stream| match &stream.content {
            Content::Topic { place, .. } => Some(place),
            _ => None,
        });
        let mut finder = choice.finder();
        let mut robot = topic(&streams)
            .map(|_| finder.find(recorded))
            .transpose()?
            .flatten();
        if robot.is_none() {
            to_channels(&mut streams, |_| true);
            robot = topic(&streams).map(|it| finder.require(&it)).transpose()?;
        }
        if let Some(robot) = &robot {
            terminal::note(format_args!("the topics go to {}", robot.place()));
        }
        Ok(Self { streams, robot })
    }

    /// Fails if a name has a writer already, or with `is_live` leaves those names out.
    pub(super) fn spare_live_writers(&mut self, is_live: bool) -> Result {
        if !is_live && (self.robot.as_ref()).is_some_and(|robot| robot.reach() == Reach::CutOff) {
            return Err(
                "the router does not answer, so a running robot could not be told from none; \
                        give --live to play all the same"
                    .into(),
            );
        }
        let all = BTreeSet::from_iter(self.streams.values().map(|it| it.name.clone()));
        for name in all {
            let writer = (self.writer(&name))
                .map_err(|error| format!("{error}; --remap or --exclude it"))?;
            match writer {
                None => continue,
                Some(writer) if is_live => {
                    terminal::note(format_args!("leaving '{name}' to {writer}"))
                }
                Some(writer) => {
                    let elsewhere = if names::is_topic(&name) {
                        "--robot"
                    } else {
                        "ROPLAT_RUNTIME_DIR"
                    };
                    return Err(format!(
                        "{writer} writes '{name}', so a robot is running; stop it, set another \
                         {elsewhere}, or give --live to play the other names to it"
                    )
                    .into());
                }
            }
            self.streams.retain(|_, stream| stream.name != name);
        }
        Ok(())
    }

    fn writer(&self, name: &str) -> Result<Option<String>> {
        if let Some(robot) = self.robot.as_ref().filter(|_| names::is_topic(name)) {
            let publisher = robot
                .sides(name)?
                .into_iter()
                .find(|it| it.role == Role::Publisher);
            return Ok(publisher.map(|side| format!("node {}", side.node)));
        }
        let ends = Rendezvous::default()
            .info(name)?
            .map_or(Vec::new(), |info| info.ends);
        Ok(ends
            .iter()
            .find(|end| end.role.writes())
            .map(channel::process))
    }
}
