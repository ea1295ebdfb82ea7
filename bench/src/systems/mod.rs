//! The cases of systems.

mod chain;
mod foreign;
mod timer;

use crate::trial::{Case, Contestant, Target, pin, worker};

/// The first word of this module's jobs.
pub const JOB: &str = "system";

/// Runs one side of a trial.
pub fn work(job: &[String]) {
    let job: Vec<_> = job.iter().map(String::as_str).collect();
    pin(0);
    match job[..] {
        ["chain", "dsl"] => chain::in_a_system(),
        ["chain", "hand"] => chain::by_hand(),
        ["timer", "sleep"] => timer::by_sleeping(),
        ["timer", mode] => timer::in_a_system(mode == "precise"),
        ["visitor"] => timer::visit(),
        _ => panic!("not a job: {job:?}"),
    }
}

pub fn cases() -> Vec<Case> {
    let contestant = |name, job: [&str; 2], has_visitor: bool| Contestant {
        name,
        ping: worker(&[JOB, job[0], job[1]]),
        pong: has_visitor.then(|| worker(&[JOB, "visitor"])),
    };
    let timer = |name: &str, mode, has_visitor, least| Case {
        name: name.into(),
        ours: contestant("", ["timer", mode], has_visitor),
        peers: vec![contestant("sleep", ["timer", "sleep"], has_visitor)],
        floor: None,
        target: Target::Faster(least),
        trials: 7,
    };
    let own = [
        Case {
            name: "DSL chain of 8 nodes".into(),
            ours: contestant("", ["chain", "dsl"], false),
            peers: vec![contestant("by hand", ["chain", "hand"], false)],
            floor: None,
            target: Target::WithinPeer(1.05),
            trials: 15,
        },
        timer("1 kHz timer, lateness", "default", false, 2.0),
        timer("1 kHz timer, readers come and go", "default", true, 2.0),
        timer("1 kHz precise timer, lateness", "precise", false, 20.0),
        timer(
            "1 kHz precise timer, readers come and go",
            "precise",
            true,
            20.0,
        ),
    ];
    own.into_iter().chain(foreign::cases()).collect()
}
