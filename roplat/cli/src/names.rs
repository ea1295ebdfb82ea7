//! Names that people type: patterns, near misses and completions.

use clap_complete::{ArgValueCandidates, CompletionCandidate};
use roplat::Error;
use roplat::ipc::Rendezvous;

/// The channels on which systems publish their statistics begin with this.
pub(crate) const SYSTEMS: &str = "systems/";

/// Some of all names.
#[derive(clap::Args, Clone)]
pub(crate) struct Selection {
    /// Only these; `*` stands for any text [default: all]
    #[arg(value_name = "NAME", add = channels())]
    pub(crate) names: Vec<String>,
    /// Leave these out; `*` stands for any text
    #[arg(long, short = 'x', value_name = "NAME", add = channels())]
    pub(crate) exclude: Vec<String>,
}

impl Selection {
    pub(crate) fn has(&self, name: &str) -> bool {
        let any = |patterns: &[String]| patterns.iter().any(|pattern| matches(pattern, name));
        (self.names.is_empty() || any(&self.names)) && !any(&self.exclude)
    }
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

/// A [`suggestion`] among the channels that are there.
pub(crate) fn channel_suggestion(typed: &str) -> String {
    suggestion(typed, present())
}

/// An error about the channel `typed`, with a suggestion if that is no valid name.
pub(crate) fn with_suggestion(typed: &str, error: &Error) -> String {
    match error {
        Error::InvalidArgument(_) => format!("{error}{}", channel_suggestion(typed)),
        _ => error.to_string(),
    }
}

/// Lets a shell complete the names of the channels that are there.
pub(crate) fn channels() -> ArgValueCandidates {
    ArgValueCandidates::new(|| present().map(CompletionCandidate::new).collect())
}

fn present() -> impl Iterator<Item = String> {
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
