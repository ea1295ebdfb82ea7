//! Plain C and Python's other calls beside our own Rust, and the command.

use crate::channels::ROOT;
use crate::link;
use crate::trial::{Case, Contestant, Target, worker};

const COMMANDS: [&str; 10] = [
    "list",
    "info lab/pose7",
    "graph",
    "doctor",
    "echo lab/pose7 -n 1",
    "echo /node7/pose7 -n 1",
    "pub /node7/say hello",
    "call /node7/shout hello",
    "param node7 gain",
    "nodes",
];

pub fn cases() -> Vec<Case> {
    let python = |script: &str| {
        let script = format!("{ROOT}/bench/python/{script}.py");
        vec![format!("{ROOT}/.venv/bin/python"), script]
    };
    let features = python("features");
    let plain = vec![format!("{ROOT}/build/release/bench/cpp/plain_trip")];
    let channel = |who, scenario, bytes| vec![who, scenario, bytes, "{side}", "{name}"];
    let ring = |scenario| channel("roplat:ring", scenario, "32");
    let link = |scenario| vec![link::JOB, scenario, "ours", "local", "{side}"];
    let beside_rust = [
        ("C IPC round trip", &plain, "message", ring("round-trip")),
        (
            "C IPC, 4 MB frame by loan",
            &plain,
            "frame",
            channel("roplat", "frame-4194304", "8"),
        ),
        (
            "Python IPC latest value, round trip",
            &features,
            "latest",
            channel("roplat:latest", "round-trip", "32"),
        ),
        (
            "Python IPC ring, stream",
            &features,
            "stream",
            ring("stream"),
        ),
        (
            "Python IPC ring, stream in batches",
            &features,
            "batches",
            ring("stream"),
        ),
        (
            "Python Link service call",
            &features,
            "link_call",
            link("call"),
        ),
        (
            "Python Link stream",
            &features,
            "link_stream",
            link("stream"),
        ),
    ];
    let mut cases = Vec::from(beside_rust.map(|(name, program, job, rust)| {
        let ours = [program.clone(), vec![job.into(), "{side}".into()]].concat();
        case(
            name.into(),
            pair("", &ours),
            vec![pair("Rust", &worker(&rust))],
        )
    }));

    let command = |name: String, arguments: &str| {
        let mut ping = python("command");
        ping.push(format!("{ROOT}/target/release/roplat"));
        ping.extend(arguments.split(' ').map(String::from));
        case(
            name,
            Contestant {
                name: "",
                ping,
                pong: None,
            },
            Vec::new(),
        )
    };
    cases.extend(COMMANDS.map(|line| command(format!("`roplat {line}`"), line)));
    cases.extend(["pub", "echo", "record", "play"].map(|tool| {
        command(
            format!("`roplat {tool}`, one message of many"),
            &format!("flood {tool}"),
        )
    }));
    cases
}

fn pair(name: &'static str, command: &[String]) -> Contestant {
    let side = |side| {
        command
            .iter()
            .map(|word| word.replace("{side}", side))
            .collect()
    };
    Contestant {
        name,
        ping: side("ping"),
        pong: Some(side("pong")),
    }
}

fn case(name: String, ours: Contestant, peers: Vec<Contestant>) -> Case {
    Case {
        name,
        ours,
        peers,
        floor: None,
        target: Target::None,
        trials: 3,
    }
}
