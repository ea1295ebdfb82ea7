//! Cases that have no target: a crowded machine, many channels and nodes, and the other interfaces.

mod channels;
mod crowd;
#[cfg(feature = "link")]
mod interfaces;
#[cfg(feature = "link")]
mod nodes;

use crate::trial::{Case, Contestant, Target, worker};

/// The first word of this module's jobs.
pub const JOB: &str = "wide";

/// Runs one side of a trial.
pub fn work(job: &[String]) {
    let count = || job[1].parse().expect("a count");
    match job[0].as_str() {
        "open" => channels::open(count()),
        "any" => channels::wait_any(count(), job[2] == "ping"),
        #[cfg(feature = "link")]
        "graph" | "member" | "advertise" => nodes::work(&job[0], count()),
        _ => crowd::work(job),
    }
}

pub fn cases() -> Vec<Case> {
    let alone = |name: String, job: &str, count: usize, has_pong: bool| {
        let side = |side| worker(&[JOB, job, &count.to_string(), side]);
        Case {
            name,
            ours: Contestant {
                name: "",
                ping: side("ping"),
                pong: has_pong.then(|| side("pong")),
            },
            peers: Vec::new(),
            floor: None,
            target: Target::None,
            trials: 3,
        }
    };
    let mut cases = crowd::cases();
    for count in [10, 100, 1000] {
        cases.extend([
            alone(
                format!("open one of {count} channels"),
                "open",
                count,
                false,
            ),
            alone(
                format!("wait_any on {count} rings, round trip"),
                "any",
                count,
                true,
            ),
            #[cfg(feature = "link")]
            alone(
                format!("Link, advertise one of {count} topics"),
                "advertise",
                count,
                false,
            ),
        ]);
    }
    #[cfg(feature = "link")]
    cases.extend([5, 50].map(|count| {
        let name = format!("Link, {count} processes with 20 topics start and are seen");
        alone(name, "graph", count, false)
    }));
    #[cfg(feature = "link")]
    cases.extend(interfaces::cases());
    cases
}
