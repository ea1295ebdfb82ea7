//! C++ beside our own Rust.

use super::{ROOT, in_processes, rust};
use crate::trial::{Case, Target};

pub fn cases() -> [Case; 3] {
    let program = format!("{ROOT}/build/release/bench/cpp/round_trip");
    let case = |name: &str, job, contestant, scenario, target| Case {
        name: name.into(),
        ours: in_processes("", |side| {
            [program.as_str(), job, side, "{name}"]
                .map(String::from)
                .into()
        }),
        peers: vec![rust("Rust", contestant, scenario, 32)],
        floor: None,
        target,
        trials: 15,
    };
    let within = Target::WithinPeer(1.25);
    [
        case(
            "C++ IPC round trip",
            "ring",
            "roplat:ring",
            "round-trip",
            within,
        ),
        case(
            "C++ IPC latest value, round trip",
            "latest",
            "roplat:latest",
            "round-trip",
            within,
        ),
        case(
            "C++ IPC ring, stream",
            "stream",
            "roplat:ring",
            "stream",
            Target::None,
        ),
    ]
}
