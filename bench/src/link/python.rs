//! Link's Python beside zenoh's.

use crate::channels::ROOT;
use crate::trial::{Case, Contestant, Target};

fn contestant(name: &'static str, who: &str) -> Contestant {
    let command = |side: &str| {
        vec![
            format!("{ROOT}/.venv/bin/python"),
            format!("{ROOT}/bench/python/link_round_trip.py"),
            who.into(),
            side.into(),
        ]
    };
    Contestant {
        name,
        ping: command("ping"),
        pong: Some(command("pong")),
    }
}

pub fn case() -> Case {
    Case {
        name: "Link from Python, round trip".into(),
        ours: contestant("", "roplat"),
        peers: vec![
            contestant("zenoh, Unix socket", "zenoh-unix"),
            contestant("zenoh, TCP", "zenoh-tcp"),
        ],
        floor: None,
        target: Target::Faster(3.0),
        trials: 5,
    }
}
