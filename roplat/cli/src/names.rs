//! Names that people type: patterns, near misses and completions.

use std::collections::BTreeSet;

use clap_complete::{ArgValueCandidates, CompletionCandidate};
use roplat::Error;
use roplat::ipc::Rendezvous;

use crate::link::Scout;
use crate::robot::{Choice, Place, Robot};
use crate::topic::Side;

/// The channels on which systems publish their statistics begin with this.
pub(crate) const SYSTEMS: &str = "systems/";

/// Some of all names.
#[derive(clap::Args, Clone)]
pub(crate) struct Selection {
    /// Only these; `*` stands for any text [default: all]
    #[arg(value_name = "NAME", add = streams())]
    pub(crate) names: Vec<String>,
    /// Leave these out; `*` stands for any text
    #[arg(long, short = 'x', value_name = "NAME", add = streams())]
    pub(crate) exclude: Vec<String>,
}

impl Selection {
    pub(crate) fn has(&self, name: &str) -> bool {
        let any = |patterns: &[String]| patterns.iter().any(|pattern| matches(pattern, name));
        (self.names.is_empty() || any(&self.names)) && !any(&self.exclude)
    }

    /// Whether a name of Link may be among them.
    pub(crate) fn may_have_topics(&self) -> bool {
        (self.names.is_empty() || self.names.iter().any(|name| name.starts_with(['/', '*'])))
            && !self.exclude.iter().any(|name| name == "/*")
    }
}

/// Whether a name is one of Link. No channel's begins with a slash.
pub(crate) fn is_topic(name: &str) -> bool {
    name.starts_with('/')
}

/// Whether `name` is `pattern`, in which `*` stands for any text.
pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(rest) = name.strip_prefix(parts.next().unwrap_or_default()) else {
        return false;
    };
    let Some(last) = parts.next_back() else {
        return rest.is_empty();
    };
    let rest = parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1));
    rest.is_some_and(|rest| rest.ends_with(last))
}

/// `; did you mean 'lab/pose'?`, or nothing if no other name is close to `typed`.
pub(crate) fn suggestion(typed: &str, known: impl IntoIterator<Item: AsRef<str>>) -> String {
    let lower = typed.to_lowercase();
    let distance = |name: &str| {
        let name = name.to_lowercase();
        let tail = name.rsplit('/').next().unwrap_or_default();
        strsim::osa_distance(&lower, &name).min(strsim::osa_distance(&lower, tail) + 1)
    };
    let others = known.into_iter().filter(|name| name.as_ref() != typed);
    (others.map(|name| (distance(name.as_ref()), name.as_ref().to_owned())))
        .filter(|(distance, _)| *distance <= (typed.chars().count() / 3).min(3))
        .min()
        .map_or_else(String::new, |(_, name)| format!("; did you mean '{name}'?"))
}

/// A [`suggestion`] among the channels and the topics of this host. It joins nothing.
pub(crate) fn local_suggestion(typed: &str) -> String {
    let sides = Scout::new(&Choice::default()).sides_here();
    let topics = sides.into_iter().filter(|side| !side.types.is_empty());
    suggestion(typed, channels().chain(topics.map(|side| side.name)))
}

/// A [`suggestion`] among the channels and what a robot has, on any host.
pub(crate) fn suggestion_in(robot: &dyn Robot, typed: &str) -> String {
    let topics = robot.survey().unwrap_or_default().into_iter();
    let typed_ones = topics.filter(|topic| !topic.types().is_empty());
    suggestion(typed, channels().chain(typed_ones.map(|topic| topic.name)))
}

/// An error about the channel `typed`, with a suggestion if that is no valid name.
pub(crate) fn with_suggestion(typed: &str, error: &Error) -> String {
    match error {
        Error::InvalidArgument(_) => format!("{error}{}", local_suggestion(typed)),
        _ => error.to_string(),
    }
}

/// Lets a shell complete the names of the channels and topics that are there.
pub(crate) fn streams() -> ArgValueCandidates {
    completing(true, |_, side| {
        (!side.role.is_of_service()).then_some(side.name)
    })
}

/// The same, with the services.
pub(crate) fn all() -> ArgValueCandidates {
    completing(true, |_, side| Some(side.name))
}

pub(crate) fn services() -> ArgValueCandidates {
    completing(false, |_, side| {
        side.role.is_of_service().then_some(side.name)
    })
}

pub(crate) fn nodes() -> ArgValueCandidates {
    completing(false, |_, side| (!side.is_tool).then_some(side.node))
}

pub(crate) fn robots() -> ArgValueCandidates {
    completing(false, |place, _| Some(place.robot.clone()))
}

/// Completes what `word` makes of each endpoint within reach.
fn completing(with_channels: bool, word: fn(&Place, Side) -> Option<String>) -> ArgValueCandidates {
    ArgValueCandidates::new(move || {
        let mut words = BTreeSet::from_iter(with_channels.then(channels).into_iter().flatten());
        for (place, sides) in Scout::new(&Choice::default()).robots().unwrap_or_default() {
            words.extend(sides.into_iter().filter_map(|side| word(&place, side)));
        }
        let plain = words.into_iter().filter(|word| !word.contains('*'));
        plain.map(CompletionCandidate::new).collect()
    })
}

fn channels() -> impl Iterator<Item = String> {
    let channels = Rendezvous::default().list().unwrap_or_default();
    channels.into_iter().map(|channel| channel.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text() {
        for pattern in ["lab/pose", "*", "lab/*", "*pose", "l*b*e", "lab/pose*"] {
            assert!(matches(pattern, "lab/pose"), "{pattern}");
        }
        for pattern in ["", "lab", "pose*", "*lab", "lab/pose*e", "*e*e"] {
            assert!(!matches(pattern, "lab/pose"), "{pattern}");
        }
    }

    #[test]
    fn only_close_names_are_suggested() {
        let known = ["lab/pose", "lab/imu", "x"];
        for typed in ["lab/psoe", "/lab/pose", "pose", "Lab/Pose"] {
            assert_eq!(suggestion(typed, known), "; did you mean 'lab/pose'?");
        }
        for typed in ["camera", "y", "lab/imu"] {
            assert_eq!(suggestion(typed, known), "");
        }
    }
}
