//! The cases of C++ and Python nodes. Their trials are the program in `bench/foreign`.

use crate::trial::{Case, Contestant, Target};

pub fn cases() -> [Case; 5] {
    let program = std::env::current_exe()
        .expect("a path")
        .with_file_name("roplat-bench-foreign");
    let contestant = |name, job: [&str; 2]| Contestant {
        name,
        ping: [&program.to_string_lossy(), job[0], job[1]]
            .map(String::from)
            .into(),
        pong: None,
    };
    let case = |name: &str, ours, peer, target| Case {
        name: name.into(),
        ours: contestant("", ours),
        peers: vec![peer],
        floor: None,
        target,
        trials: 9,
    };
    let opaque = |name, language| {
        let small = contestant("64 B", [language, "64"]);
        case(name, [language, "67108864"], small, Target::WithinPeer(1.1))
    };
    let rust = contestant("Rust node", ["chain", "rust"]);
    let python = contestant("Python alone", ["chain", "python alone"]);
    let free = contestant("GIL free", ["gil", "free"]);
    [
        case(
            "C++ node, tick",
            ["chain", "cpp"],
            rust,
            Target::AddsNanos(10.0),
        ),
        case(
            "Python node, tick",
            ["chain", "py"],
            python,
            Target::WithinPeer(2.0),
        ),
        opaque("C++ node, opaque 64 MB", "cpp"),
        opaque("Python node, opaque 64 MB", "py"),
        Case {
            trials: 3,
            ..case(
                "Python node holds the GIL, Rust lateness",
                ["gil", "held"],
                free,
                Target::None,
            )
        },
    ]
}
