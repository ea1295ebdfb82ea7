//! `doctor`, `graph`, `completion`, `new` and suggestions.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::Value;

use crate::lab::{Lab, Order, ROPLAT, Run, words};

/// The status, and each finding as `level check: text → remedy`.
pub fn findings(run: Run) -> (i32, Vec<String>) {
    let (status, out, _) = run.finish();
    let line = |finding: Value| {
        let [level, check, text, remedy] =
            ["level", "check", "text", "remedy"].map(|key| finding[key].as_str());
        assert_eq!(level == Some("ok"), remedy.is_none(), "{finding}");
        format!(
            "{} {}: {} → {}",
            level.unwrap(),
            check.unwrap(),
            text.unwrap(),
            remedy.unwrap_or("")
        )
    };
    let all: Vec<Value> = serde_json::from_str(&out).unwrap();
    (status, all.into_iter().map(line).collect())
}

#[track_caller]
pub fn expect(findings: &[String], start: &str, part: &str) {
    let is_it = |line: &String| line.starts_with(start) && line.contains(part);
    assert!(
        findings.iter().any(is_it),
        "no {start} with {part:?} in {findings:#?}"
    );
}

#[test]
fn doctor_finds_each_trouble_of_channels_and_changes_nothing() {
    let lab = Lab::new();
    let _writer = lab.meet().publisher::<f32>("lab/pose").unwrap();
    let (status, healthy) = findings(lab.start("doctor --json"));
    assert_eq!(status, 0);
    expect(&healthy, "ok channels", "no leftover");

    assert!(lab.meet().subscriber::<f64>("lab/pose").is_err());
    let _mistyped = lab.meet().subscriber::<f32>("lab/psoe").unwrap();
    let _lonely = lab.meet().producer::<u8>("lonely").unwrap();
    let _slow = lab.meet().consumer::<u8>("full").unwrap();
    let mut full = lab.meet().capacity(1).producer::<u8>("full").unwrap();
    assert!(full.try_push(1).is_ok());
    drop(lab.watch("echo", "killed"));
    fs::write(lab.path("newer.channel"), b"ROPLATCH\x63\0\0\0\0\0\0\0").unwrap();

    let (status, found) = findings(lab.start("doctor --json"));
    assert_eq!(status, 1);
    expect(&found, "problem types: a subscriber of 'lab/pose'", "f64");
    expect(&found, "problem format", "format version 99");
    expect(&found, "warning peers", "did you mean 'lab/pose'?");
    expect(&found, "warning peers", "'lonely', which has no consumer");
    expect(&found, "warning backlog", "'full' is full");
    expect(&found, "warning leftovers", "'killed'");
    assert!(lab.path("killed.channel").exists());
    assert!(lab.run("doctor").1.contains("PROBLEM  types"));
}

#[test]
fn doctor_finds_the_troubles_of_a_container() {
    let lab = Lab::new();
    let script = r#"mount -t tmpfs -o size=512k,mode=700 tmpfs "$ROPLAT_RUNTIME_DIR" &&
        ulimit -n 100 && ulimit -r 0 && exec "$0" doctor --json"#;
    let arguments = ["--map-root-user", "--mount", "sh", "-c", script, ROPLAT];
    let (status, found) = findings(lab.spawn(Command::new("unshare").args(arguments)));
    assert_eq!(status, 1);
    expect(&found, "ok directory", "in shared memory");
    expect(
        &found,
        "problem memory: 512.0 KiB of 512.0 KiB",
        "--shm-size",
    );
    expect(&found, "warning real-time", "rtprio");
    expect(&found, "warning files", "100 files");

    fs::set_permissions(lab.0.path(), fs::Permissions::from_mode(0o777)).unwrap();
    let (_, found) = findings(lab.start("doctor --json"));
    expect(&found, "problem directory", "→ run chmod 700");
}

#[test]
fn graph_draws_writers_and_readers() {
    let lab = Lab::new();
    let _ends = (
        lab.meet().producer::<Order>("lab/orders").unwrap(),
        lab.meet().consumer::<Order>("lab/orders").unwrap(),
        lab.meet().publisher::<[u8]>("scan").unwrap(),
        lab.watch("echo", "scan"),
    );
    let mut lines = words(&lab.run("graph").1);
    let process = lines.remove(2);
    assert!(process.starts_with("p0[\"command#45;"), "{process}");
    let expected = [
        "flowchart LR",
        r#"c0[["lab/orders<br>Order"]]"#,
        "p0 --> c0",
        "c0 --> p0",
        r#"c1(["scan<br>#91;u8#93;"])"#,
        "p0 --> c1",
    ];
    assert_eq!(lines, expected);
    let all = lab.run("graph --all -x lab/*").1;
    assert!(
        all.contains("c0 -.-> p1") && !all.contains("orders"),
        "{all}"
    );
}

#[test]
fn a_mistyped_name_gets_a_suggestion() {
    let lab = Lab::new();
    let _writer = lab.meet().publisher::<u8>("lab/pose").unwrap();
    for line in [
        "info lab/psoe",
        "info /lab/pose",
        "echo pose -t 0.01",
        "hz /lab/pose",
    ] {
        lab.refuses(line, "did you mean 'lab/pose'?");
    }
    assert!(lab.run("ehco").2.contains("'echo'"));
}

/// What bash makes of a tab after these words.
pub fn complete(lab: &Lab, typed: &str) -> String {
    let script = r#"PATH=${0%/*}:$PATH; source <(roplat completion bash)
        read -r -a call < <(complete -p roplat)
        COMP_WORDS=(roplat "$@") COMP_CWORD=$# COMP_TYPE=9
        "${call[-2]}" roplat "${!#}" 2>/dev/null; echo "${COMPREPLY[@]}""#;
    let mut bash = Command::new("bash");
    bash.args(["-c", script, ROPLAT]).args(typed.split(' '));
    lab.spawn(&mut bash).finish().1.trim().into()
}

#[test]
fn bash_completes_commands_options_and_live_channels() {
    let lab = Lab::new();
    let _writer = lab.meet().publisher::<u8>("lab/pose").unwrap();
    for (typed, completed) in [
        ("rec", "record"),
        ("play --lo", "--loop"),
        ("echo la", "lab/pose"),
    ] {
        assert_eq!(complete(&lab, typed), completed);
    }
}

#[test]
fn new_overwrites_nothing_and_takes_no_odd_name() {
    let lab = Lab::new();
    assert_eq!(lab.run("new rover").0, 0);
    assert!(
        lab.path("rover/third_party/roplat/roplat/Cargo.toml")
            .is_file()
    );
    assert_eq!(
        lab.json("launch rover/robot.toml --check")[0]["name"],
        "sensor"
    );
    lab.refuses("new rover", "rover exists already");
    lab.refuses("new a\"b", "only ASCII letters");
    lab.refuses("new other --roplat rover", "name them with --roplat");
    assert!(!lab.path("other").exists());
}
