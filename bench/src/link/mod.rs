//! The cases of Link, beside bare zenoh. Both answer in callbacks.

mod bare;
mod bridge;
pub mod cpp;
mod ours;
mod python;
mod scenario;

use self::scenario::{Route, Side};
use crate::trial::{Case, Contestant, Target, worker};

/// The first word of this module's jobs.
pub const JOB: &str = "link";

/// Runs one side of a trial.
pub fn work(job: &[String]) {
    let job: Vec<_> = job.iter().map(String::as_str).collect();
    let [scenario, who, route, side] = job[..] else {
        panic!("not a job: {job:?}");
    };
    let route = if route == "tcp" {
        Route::Tcp
    } else {
        Route::Local
    };
    let side = if side == "ping" {
        Side::Ping
    } else {
        Side::Pong
    };
    match (scenario, who) {
        ("idle", _) => ours::idle(route, side),
        (_, "bridge") => bridge::play(scenario, side),
        (_, "ours") => scenario::play(&ours::Link::open(route, side), scenario, side),
        _ => scenario::play(
            &bare::Zenoh::open(route, side, who == "express"),
            scenario,
            side,
        ),
    }
}

pub fn cases() -> Vec<Case> {
    let contestant = |name, scenario, who, route| Contestant {
        name,
        ping: worker(&[JOB, scenario, who, route, "ping"]),
        pong: Some(worker(&[JOB, scenario, who, route, "pong"])),
    };
    let case = |name: &str, scenario, route, peers: &[_], target| Case {
        name: name.into(),
        ours: contestant("", scenario, "ours", route),
        peers: peers
            .iter()
            .map(|&(name, who, route)| contestant(name, scenario, who, route))
            .collect(),
        floor: None,
        target,
        trials: 5,
    };
    let bridged = |name, scenario, peers: &[_], target| Case {
        ours: contestant("", scenario, "bridge", "tcp"),
        ..case(name, scenario, "tcp", peers, target)
    };
    let express = [
        ("zenoh, Unix socket", "express", "local"),
        ("zenoh, TCP", "express", "tcp"),
    ];
    let batching = [
        ("zenoh, Unix socket", "batching", "local"),
        ("zenoh, TCP", "batching", "tcp"),
    ];
    let mut cases = vec![
        case(
            "Link topic, round trip",
            "round-trip",
            "local",
            &express,
            Target::Faster(4.0),
        ),
        case(
            "Link service call",
            "call",
            "local",
            &express,
            Target::Faster(4.0),
        ),
        case(
            "Link stream",
            "stream",
            "local",
            &batching,
            Target::Faster(3.0),
        ),
        case(
            "Link 1 MB by loan, round trip",
            "frame",
            "local",
            &express,
            Target::Faster(2.0),
        ),
        python::case(),
        case(
            "Link over TCP, round trip",
            "round-trip",
            "tcp",
            &express[1..],
            Target::WithinPeer(1.15),
        ),
        case(
            "Link over TCP, call",
            "call",
            "tcp",
            &express[1..],
            Target::WithinPeer(1.15),
        ),
        case(
            "Link over TCP, stream",
            "stream",
            "tcp",
            &batching[1..],
            Target::WithinPeer(1.15),
        ),
        bridged(
            "IPC ring over the bridge, round trip",
            "round-trip",
            &express[1..],
            Target::WithinPeer(1.5),
        ),
        bridged(
            "IPC ring over the bridge, stream",
            "stream",
            &batching[1..],
            Target::None,
        ),
        case(
            "Link init, then an idle node",
            "idle",
            "local",
            &[],
            Target::None,
        ),
        case(
            "Link init, then an idle node, by a router",
            "idle",
            "tcp",
            &[],
            Target::None,
        ),
    ];
    for (name, scenario, route) in [
        ("Link round trip, 1,000 B", "bytes-1000", "local"),
        ("Link round trip, 100,003 B", "bytes-100003", "local"),
        ("Link round trip, 16 MB", "bytes-16777216", "local"),
        ("Link round trip, 8 subscribers", "subscribers-8", "local"),
        ("Link round trip, 64 subscribers", "subscribers-64", "local"),
        ("Link round trip, TCP, 1,000 B", "bytes-1000", "tcp"),
        ("Link round trip, TCP, 16 MB", "bytes-16777216", "tcp"),
    ] {
        let peers = &express[usize::from(route == "tcp")..];
        cases.push(Case {
            trials: 3,
            ..case(name, scenario, route, peers, Target::None)
        });
    }
    cases
}
