//! Link from C++, beside our own Rust.

use super::JOB;
use crate::channels::ROOT;
use crate::trial::{Case, Contestant, Target, worker};

pub fn cases() -> [Case; 3] {
    let program = format!("{ROOT}/build/release/bench/cpp/link_trip");
    let case = |name: &str, scenario: &str, target| {
        let cpp = |side: &str| vec![program.clone(), scenario.into(), side.into()];
        let rust = |side: &str| worker(&[JOB, scenario, "ours", "local", side]);
        Case {
            name: name.into(),
            ours: Contestant {
                name: "",
                ping: cpp("ping"),
                pong: Some(cpp("pong")),
            },
            peers: vec![Contestant {
                name: "Rust",
                ping: rust("ping"),
                pong: Some(rust("pong")),
            }],
            floor: None,
            target,
            trials: 9,
        }
    };
    let within = Target::WithinPeer(1.25);
    [
        case("C++ Link topic, round trip", "round-trip", within),
        case("C++ Link service call", "call", within),
        case("C++ Link stream", "stream", Target::None),
    ]
}
