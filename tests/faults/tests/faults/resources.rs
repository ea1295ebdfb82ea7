//! Too little memory, and the cost of waiting.

use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::stage::*;

#[test]
fn a_full_file_system_gives_errors_and_open_channels_go_on() {
    let stage = Stage::new();
    let mount = r#"mount -t tmpfs -o size=4m,mode=700 tmpfs "$ROPLAT_RUNTIME_DIR" && exec "$@""#;
    let launcher = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        mount,
        "sh",
    ];
    let actor = stage.start_through(&launcher, "outgrow", SMALL);
    for attempt in [
        "too large:",
        "new channel:",
        "new reader:",
        "larger payload:",
    ] {
        let error = actor.says(attempt);
        let (_, figures) = error.split_once(" needs ").expect(&error);
        let figures: Vec<u64> = figures.split(' ').flat_map(str::parse).collect();
        assert!(
            matches!(figures[..], [needed, free] if needed > free),
            "{error}"
        );
    }
    assert_eq!(actor.says("old channels:"), "accepted");
    assert_eq!(actor.says("with room again:"), "accepted");
}

/// The share of a core that an actor takes over a while.
fn load(actor: &Actor) -> f64 {
    let busy = || -> f64 {
        let nanos = |thread: fs::DirEntry| {
            let stat = fs::read_to_string(thread.path().join("schedstat")).unwrap();
            stat.split(' ').next().unwrap().parse::<f64>().unwrap()
        };
        fs::read_dir(actor.proc("task"))
            .unwrap()
            .flatten()
            .map(nanos)
            .sum()
    };
    let (start, before) = (Instant::now(), busy());
    thread::sleep(Duration::from_millis(count(300, 5000)));
    (busy() - before) / start.elapsed().as_nanos() as f64
}

#[test]
fn waiting_on_fifty_quiet_channels_does_not_spin_and_loses_no_wake_up() {
    let stage = Stage::new();
    let reader = stage.open("wait-for-50", SMALL);
    let assert_asleep = |when: &str| {
        let load = eventually(|| Some(load(&reader)).filter(|load| *load < 0.05));
        println!(
            "waiting on 50 channels {when}: {:.2}% of a core",
            100.0 * load
        );
    };
    let writer = stage.open("produce-on-50", SMALL);
    assert_asleep("before a message");
    for number in 0..count(200, 200_000) {
        writer.cue();
        assert_eq!(
            reader.says(&format!("{} has", number % 50)),
            format!("Some({number})")
        );
    }
    assert_asleep("after one");
    drop(writer);
    (0..50).for_each(|_| assert_eq!(reader.says("has"), "None"));
    assert_asleep("after the writer's death");
}
