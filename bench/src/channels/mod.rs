//! The cases of channels.

mod cpp;
mod iceoryx;
mod ours;
pub mod scenario;
mod threads;

use crate::trial::{Case, Contestant, Target, worker};
use scenario::{Payload, Scenario, Side};

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Runs one side of a trial: `CONTESTANT SCENARIO BYTES SIDE NAME`.
pub fn work(job: &[String]) {
    let [contestant, scenario, bytes, side, name] = job else {
        panic!("not a job: {job:?}")
    };
    let side = if side == "ping" {
        Side::Ping
    } else {
        Side::Pong
    };
    if scenario == "open" {
        return ours::open(bytes.parse().expect("a size"));
    }
    let run = match bytes.as_str() {
        "8" => run::<1>,
        "32" => run::<4>,
        "256" => run::<32>,
        "4096" => run::<512>,
        "65536" => run::<8192>,
        _ => panic!("no payload has {bytes} bytes"),
    };
    match scenario.strip_prefix("frame-").map(str::parse) {
        Some(Ok(len)) if contestant == "roplat" => ours::frames(len, side, name),
        Some(Ok(len)) => iceoryx::frames(len, side, name),
        _ => run(contestant, Scenario::named(scenario), side, name),
    }
}

fn run<const N: usize>(contestant: &str, scenario: Scenario, side: Side, name: &str) {
    match contestant.split_once(':') {
        Some(("threads", contestant)) => threads::run::<N>(contestant, scenario),
        Some(("iceoryx2", depth)) => {
            iceoryx::run::<N>(depth.parse().expect("a depth"), scenario, side, name)
        }
        Some(("roplat", "ring")) => ours::ring::<Payload<N>>(scenario, side, name),
        Some(("roplat", "latest")) => ours::latest::<Payload<N>>(scenario, side, name),
        _ => panic!("no contestant is called {contestant}"),
    }
}

fn in_threads(name: &'static str, contestant: &str, scenario: &str, bytes: usize) -> Contestant {
    let job = [
        &format!("threads:{contestant}"),
        scenario,
        &bytes.to_string(),
        "ping",
        "-",
    ];
    Contestant {
        name,
        ping: worker(&job),
        pong: None,
    }
}

fn in_processes(name: &'static str, command: impl Fn(&str) -> Vec<String>) -> Contestant {
    Contestant {
        name,
        ping: command("ping"),
        pong: Some(command("pong")),
    }
}

fn rust(name: &'static str, contestant: &str, scenario: &str, bytes: usize) -> Contestant {
    in_processes(name, |side| {
        worker(&[contestant, scenario, &bytes.to_string(), side, "{name}"])
    })
}

fn python(name: &'static str, bytes: usize, options: &[&str]) -> Contestant {
    let (python, script) = (
        format!("{ROOT}/.venv/bin/python"),
        format!("{ROOT}/bench/python/round_trip.py"),
    );
    let (bytes, rounds) = (bytes.to_string(), if bytes < 4096 { "200" } else { "40" });
    in_processes(name, |side| {
        let command = [
            &python, &script, name, side, "{name}", rounds, "--bytes", &bytes,
        ];
        command
            .iter()
            .chain(options)
            .map(|&word| word.into())
            .collect()
    })
}

fn size(bytes: usize) -> String {
    match bytes {
        ..1024 => format!("{bytes} B"),
        1024..1048576 => format!("{} kB", bytes >> 10),
        _ => format!("{} MB", bytes >> 20),
    }
}

/// The rows that have a target come first, then other sizes.
pub fn cases() -> Vec<Case> {
    use Target::{Faster, WithinFloor, WithinPeer};
    let case = |name: &str, ours, peers, target| Case {
        name: name.into(),
        ours,
        peers,
        floor: None,
        target,
        trials: 9,
    };
    let floored = |case| Case {
        floor: Some(in_threads("floor", "floor", "round-trip", 8)),
        ..case
    };
    // iceoryx2 runs with a queue as long as ours and with its shortest, and the faster counts.
    let iceoryx = |scenario, bytes| {
        ["iceoryx2:1024", "iceoryx2:1"]
            .map(|which| rust("iceoryx2", which, scenario, bytes))
            .into()
    };
    let rings = |scenario, bytes| {
        let peers = [
            ("rtrb", "rtrb"),
            ("crossbeam queue", "queue"),
            ("crossbeam channel", "channel"),
        ];
        peers
            .map(|(name, which)| in_threads(name, which, scenario, bytes))
            .into()
    };
    let threads = |name: &str, scenario, bytes, target| {
        case(
            name,
            in_threads("", "ring", scenario, bytes),
            rings(scenario, bytes),
            target,
        )
    };
    let ipc = |name: &str, which, scenario, bytes, target| {
        case(
            name,
            rust("", which, scenario, bytes),
            iceoryx(scenario, bytes),
            target,
        )
    };
    let frames = |len: usize, target| {
        let [ours, peer] =
            ["roplat", "iceoryx2"].map(|name| rust(name, name, &format!("frame-{len}"), 8));
        floored(case(
            &format!("IPC, {} frame by loan", size(len)),
            ours,
            vec![peer],
            target,
        ))
    };
    let in_python = |name: &str, bytes, options: &[&str], target| {
        let [ours, peer] = ["roplat", "iceoryx2"].map(|name| python(name, bytes, options));
        Case {
            trials: 5,
            ..case(name, ours, vec![peer], target)
        }
    };
    let opening = |bytes| {
        let ours = in_threads("", "roplat", "open", bytes);
        let name = format!("open an end of a channel of {}", size(bytes));
        case(&name, ours, vec![], Target::Under(1e6))
    };
    let triple = |which| in_threads("triple_buffer", which, "round-trip", 32);
    let fan_out = |readers| in_threads("1 reader", readers, "fan-out", 32);

    let mut cases = vec![
        floored(threads(
            "ring, threads, round trip",
            "round-trip",
            32,
            WithinFloor(1.15),
        )),
        threads("ring, threads, stream", "stream", 32, Faster(2.0)),
        floored(case(
            "triple buffer, threads, round trip",
            triple("latest"),
            vec![triple("triple")],
            Faster(1.4),
        )),
        floored(ipc(
            "IPC ring, polling, round trip",
            "roplat:ring",
            "round-trip",
            32,
            Faster(5.0),
        )),
        floored(ipc(
            "IPC latest value, polling, round trip",
            "roplat:latest",
            "round-trip",
            32,
            Faster(5.0),
        )),
        ipc(
            "IPC ring, stream",
            "roplat:ring",
            "stream",
            32,
            Faster(30.0),
        ),
        ipc(
            "IPC, waiting calls, back to back",
            "roplat:ring",
            "waiting",
            32,
            Faster(4.0),
        ),
        Case {
            trials: 5,
            ..ipc(
                "IPC, waiting calls, paced at 1 kHz",
                "roplat:ring",
                "paced",
                32,
                Faster(1.5),
            )
        },
        frames(4 << 20, Faster(2.0)),
        in_python("Python IPC, polling, round trip", 32, &[], Faster(8.0)),
        in_python(
            "Python IPC, 4 MB frame by loan",
            4 << 20,
            &["--loan"],
            Faster(2.0),
        ),
        case(
            "publish to 16 readers, threads",
            fan_out("16"),
            vec![fan_out("1")],
            WithinPeer(2.0),
        ),
        case(
            "publish to 16 readers, shared memory",
            fan_out("ipc-16"),
            vec![fan_out("ipc-1")],
            WithinPeer(2.0),
        ),
        floored(case(
            "triple buffer of 3, threads, round trip",
            triple("latest-3"),
            vec![triple("triple")],
            Target::None,
        )),
        opening(64 << 10),
        opening(1 << 20),
        frames(64 << 10, Target::None),
        frames(64 << 20, Target::None),
        in_python(
            "Python IPC, 64 kB frame by loan",
            64 << 10,
            &["--loan"],
            Target::None,
        ),
    ];
    cases.extend(cpp::cases());
    for bytes in [8, 256, 4096, 65536] {
        let name = |name| format!("{name}, {}", size(bytes));
        let others = [
            threads(
                &name("ring, threads, round trip"),
                "round-trip",
                bytes,
                Target::None,
            ),
            threads(
                &name("ring, threads, stream"),
                "stream",
                bytes,
                Target::None,
            ),
            ipc(
                &name("IPC ring, round trip"),
                "roplat:ring",
                "round-trip",
                bytes,
                Target::None,
            ),
            ipc(
                &name("IPC latest value, round trip"),
                "roplat:latest",
                "round-trip",
                bytes,
                Target::None,
            ),
            ipc(
                &name("IPC ring, stream"),
                "roplat:ring",
                "stream",
                bytes,
                Target::None,
            ),
            in_python(&name("Python IPC, round trip"), bytes, &[], Target::None),
        ];
        cases.extend(others.map(|case| Case { trials: 3, ..case }));
    }
    cases
}
