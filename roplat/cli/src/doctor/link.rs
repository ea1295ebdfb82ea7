//! What can be wrong with Link.

use roplat::ipc::ChannelState;

use super::Finding;
use super::Level::{self, Problem, Warning};
use crate::link::Scout;
use crate::robot::{Choice, Host, Place};
use crate::topic::{self, Role, Side, Topic};
use crate::{Result, names, terminal};

/// The findings on the host, on the way to others, and on each robot or the one that is named.
pub(super) fn examine(host: Result<Host>, scout: &mut Scout, choice: &Choice) -> Vec<Finding> {
    let mut findings = Vec::new();
    let outcome = host.and_then(|host| {
        findings.extend(leftovers(&host));
        let mut places = Vec::from_iter(scout.robots()?.into_iter().map(|(place, _)| place));
        findings.extend(router(&host, scout.unanswered(), !places.is_empty()));
        if let Some(named) = choice.robot_id() {
            let suggestion = names::suggestion(&named, places.iter().map(|it| &it.robot));
            places.retain(|place| place.robot == named);
            if places.is_empty() {
                let remedy = format!("start it with the same ROPLAT_RUNTIME_DIR, or set ROPLAT_LINK_CONNECT{suggestion}");
                findings.push(Warning.finding("link", format!("robot {named} does not run")).remedy(remedy));
            }
        }
        // Namespaces meet where their keys do, so a robot with several is looked at as a whole.
        for own in places.chunk_by(|a, b| a.robot == b.robot) {
            let mut place = own[0].clone();
            if own.len() > 1 {
                place.namespace.clear();
            }
            findings.extend(of_robot(&place, &scout.join(place.clone())?.survey_in_full()?));
        }
        Ok(())
    });
    findings.extend(outcome.err().map(|error| {
        (Problem.finding("link", error.to_string()))
            .remedy("mend that, or the ROPLAT_LINK_ variables")
    }));
    findings
}

fn leftovers(host: &Host) -> Option<Finding> {
    let stale = (host.channels.iter()).filter(|it| !matches!(it.state, ChannelState::Live));
    let memory = terminal::bytes(stale.map(|it| it.memory as f64).reduce(|a, b| a + b)?);
    let finding = Warning.finding("leftovers", format!("killed Link nodes left {memory}"));
    Some(finding.remedy("the next node reclaims that by itself; `roplat clean` does so now"))
}

fn router(host: &Host, unanswered: Option<String>, has_robots: bool) -> Option<Finding> {
    let text = match (unanswered, &host.dialled) {
        (Some(silent), _) => {
            let remedy = "run `roplat router --listen tcp/0.0.0.0:7447` there; check the address, the firewall, and that both or neither use TLS";
            return Some(
                Problem
                    .finding("router", format!("{silent} does not answer"))
                    .remedy(remedy),
            );
        }
        (None, Some(dialled)) => format!("{dialled} answers"),
        (None, None) if host.has_router => "this host's router answers".into(),
        (None, None) if has_robots => "none runs here, so Link stays on this host".into(),
        (None, None) => return None,
    };
    Some(Level::Ok.finding("router", text))
}

fn of_robot(place: &Place, topics: &[Topic]) -> Vec<Finding> {
    let mut findings = Vec::from_iter(topics.iter().filter_map(|it| trouble(it, topics)));
    findings.sort_by_key(|finding| finding.level);
    for finding in &mut findings {
        finding.text += &format!(" ({place})");
    }
    if findings.is_empty() {
        let count = topics.iter().filter(|topic| !topic.is_built_in()).count();
        let text = format!("{place} has {count} topics and services, with no mismatch");
        findings.push(Level::Ok.finding("link", text));
    }
    findings
}

fn trouble(topic: &Topic, all: &[Topic]) -> Option<Finding> {
    let name = &topic.name;
    let offered = || topic.sides.iter().filter(|side| side.role.offers());
    let uses = |side: &&Side| matches!(side.role, Role::Subscriber | Role::Client) && !side.is_tool;
    let mut users = topic.sides.iter().filter(uses);
    for (user, offer) in users
        .clone()
        .flat_map(|user| offered().map(move |offer| (user, offer)))
    {
        let mut pairs = user.types.iter().zip(&offer.types);
        if let Some((wanted, sent)) = pairs.find(|(wanted, sent)| topic::clash(wanted, sent)) {
            let remedy = format!(
                "build it and node {} from one definition of the message; `roplat info {name}` shows both",
                offer.node
            );
            return Some(
                Problem
                    .finding("types", topic::mismatch(name, user, wanted, sent))
                    .remedy(remedy),
            );
        }
    }
    if topic.is_built_in() {
        let twin = offered().nth(1).filter(|_| name.ends_with("/heartbeat"))?;
        let text = format!(
            "several nodes have the name {}, and share its services",
            twin.node
        );
        return Some(
            Problem
                .finding("nodes", text)
                .remedy("stop or rename all but one"),
        );
    }
    let user = users
        .find(|user| user.name == *name && !name.contains('*') && offered().next().is_none())?;
    let served = all
        .iter()
        .filter(|it| it.sides.iter().any(|side| side.role.offers()));
    let suggestion = names::suggestion(name, served.map(|it| &it.name));
    let what = if topic.is_service() {
        "server"
    } else {
        "publisher"
    };
    let text = format!("node {} waits for a {what} of '{name}'", user.node);
    let remedy = format!(
        "start one, unless it is a stock zenoh program, which is not seen here{suggestion}"
    );
    Some(Warning.finding("peers", text).remedy(remedy))
}
