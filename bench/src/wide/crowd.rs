//! The usual cases again where spinning hurts: beside busy processes, and with both sides on one core.

use std::process::{self, Command};

use rustix::process::getppid;
use rustix::thread::{sched_getaffinity, sched_setaffinity};

use super::JOB;
use crate::trial::{Case, Target, pin, worker};

const NAMES: [&str; 6] = [
    "IPC, waiting calls, back to back",
    "IPC, waiting calls, paced at 1 kHz",
    "Link topic, round trip",
    "Link service call",
    "Link stream",
    "Link over TCP, round trip",
];

/// Runs a contestant's command in a crowd: `busy COMMAND…` or `one-core COMMAND…`.
pub fn work(job: &[String]) {
    let spinner = worker(&[JOB, "spin"]);
    let mut busy = None;
    match job[0].as_str() {
        "spin" => {
            let parent = getppid();
            while getppid() == parent {
                (0..1_000_000).for_each(|count| _ = std::hint::black_box(count));
            }
            return;
        }
        "busy" => {
            let started = Command::new(&spinner[0]).args(&spinner[1..]).spawn();
            busy = Some(started.expect("a busy process"));
        }
        _ => {
            let allowed = sched_getaffinity(getppid()).expect("an affinity");
            sched_setaffinity(None, &allowed).expect("the allowed cores");
            pin(0);
        }
    }
    // The contestant must not outlive this process, which may be killed.
    let mut side = Command::new("setpriv");
    let status = side.args(["--pdeathsig", "KILL"]).args(&job[1..]).status();
    busy.map(|mut busy| busy.kill().and_then(|()| busy.wait()));
    process::exit(status.expect("a contestant").code().unwrap_or(1));
}

pub fn cases() -> Vec<Case> {
    let crowded = |(how, what): (&'static str, &'static str)| {
        let chosen = crate::usual_cases().filter(|case| NAMES.contains(&&*case.name));
        chosen.map(move |mut case| {
            for contestant in case.peers.iter_mut().chain([&mut case.ours]) {
                for command in contestant.pong.iter_mut().chain([&mut contestant.ping]) {
                    command.splice(..0, worker(&[JOB, how]));
                }
            }
            Case {
                name: format!("{}, {what}", case.name),
                target: Target::None,
                trials: 3,
                ..case
            }
        })
    };
    let crowds = [("busy", "busy cores"), ("one-core", "one core")];
    crowds.into_iter().flat_map(crowded).collect()
}
