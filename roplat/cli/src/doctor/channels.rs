//! What can be wrong with channels.

use roplat::Error;
use roplat::comm::raw::Role;
use roplat::ipc::{ChannelInfo, ChannelState};

use super::Finding;
use super::Level::{Problem, Warning};
use crate::{channel, names, terminal};

/// The troubles of a directory's channels, the worst first.
pub(crate) fn examine(all: &[ChannelInfo]) -> Vec<Finding> {
    let mut findings = Vec::from_iter(all.iter().filter_map(|info| trouble(info, all)));
    let stale = Vec::from_iter(
        all.iter()
            .filter(|it| matches!(it.state, ChannelState::Stale)),
    );
    if let [first, rest @ ..] = &stale[..] {
        let memory = terminal::bytes(stale.iter().map(|info| info.memory as f64).sum());
        let more = if rest.is_empty() {
            String::new()
        } else {
            format!(" and {} more", rest.len())
        };
        let text = format!(
            "killed processes left '{}'{more}, with {memory}",
            first.name
        );
        let remedy = "the next run reclaims that by itself; `roplat clean` does so now";
        findings.push(Warning.finding("leftovers", text).remedy(remedy));
    }
    findings.sort_by_key(|finding| finding.level);
    findings
}

fn trouble(info: &ChannelInfo, all: &[ChannelInfo]) -> Option<Finding> {
    let name = &info.name;
    let holder = |is_it: fn(Role) -> bool| info.ends.iter().find(|end| is_it(end.role));
    let writer = holder(Role::writes).map(channel::process);
    let reader =
        holder(|role| matches!(role, Role::Consumer | Role::Subscriber)).map(channel::process);

    if let ChannelState::Unusable(error) = &info.state {
        let cause = match error {
            Error::Corrupt { cause, .. } => cause.split("; ").next()?.into(),
            other => other.to_string(),
        };
        let remedy =
            "build all programs with one release of Roplat; stop its users and run `roplat clean`";
        return Some(
            Problem
                .finding("format", format!("'{name}' is unusable: {cause}"))
                .remedy(remedy),
        );
    }
    if let Some((role, difference)) = &info.refusal {
        let text = format!("a {role} of '{name}' was refused: {difference}");
        let remedy = format!(
            "build both sides from one definition of the message; `roplat info {name}` shows the one in use"
        );
        return Some(Problem.finding("types", text).remedy(remedy));
    }
    let is_full = (info.backlog.zip(info.capacity)).is_some_and(|(len, room)| len >= room as u64);
    match (writer, reader) {
        // That is `top`, just after a system has ended.
        (None, Some(_)) if name.starts_with(names::SYSTEMS) => None,
        (None, Some(reader)) => {
            let written = all
                .iter()
                .filter(|it| it.ends.iter().any(|end| end.role.writes()));
            let suggestion = names::suggestion(name, written.map(|info| &info.name));
            let remedy = format!("start it with the same ROPLAT_RUNTIME_DIR{suggestion}");
            Some(
                Warning
                    .finding("peers", format!("{reader} waits for a writer of '{name}'"))
                    .remedy(remedy),
            )
        }
        (Some(writer), None) if info.backlog.is_some() => {
            let text = format!("{writer} cannot push to '{name}', which has no consumer");
            Some(
                Warning
                    .finding("peers", text)
                    .remedy("start one with the same ROPLAT_RUNTIME_DIR"),
            )
        }
        (Some(writer), Some(reader)) if is_full => {
            let text = format!("'{name}' is full, so {reader} holds {writer} back");
            let remedy = "speed the consumer up, raise the capacity, or use a latest-value channel";
            Some(Warning.finding("backlog", text).remedy(remedy))
        }
        _ => None,
    }
}
