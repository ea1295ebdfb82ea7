//! `launch`.

use std::fs;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::lab::{Lab, Run, eventually, words};

fn launch(lab: &Lab, file: &str) -> Run {
    fs::write(lab.path("robot.toml"), file).unwrap();
    lab.start("launch robot.toml")
}

/// A process that is a shell script, with more keys.
fn script(name: &str, script: &str, keys: &str) -> String {
    format!("[process.{name}]\ncommand = 'sh'\nargs = ['-c', '''{script} ''']\n{keys}\n")
}

/// A script that runs until it is asked to stop.
const SERVE: &str = "trap 'echo bye; exit' INT; echo up; while sleep 0.01; do :; done";

/// What follows `start` in the next line that has it.
fn await_line(run: &mut Run, start: &str) -> String {
    loop {
        if let Some(rest) = words(&run.line())[0].strip_prefix(start) {
            return rest.into();
        }
    }
}

fn of_processes(out: &str) -> Vec<String> {
    let mut lines = words(out);
    lines.retain(|line| !line.starts_with("roplat |"));
    lines
}

fn is_running(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/status")).is_ok_and(|it| !it.contains("(zombie)"))
}

#[test]
fn a_process_gets_its_arguments_environment_directory_and_parameters() {
    let lab = Lab::new();
    fs::create_dir_all(lab.path("robot/work")).unwrap();
    let file = r#"
        env = { A = "all", B = "all" }
        [process.arm]
        command = "sh"
        args = ["-c", 'printf "%s\n" "$@" $A $B ${PWD##*/}; cat $ROPLAT_PARAMETERS >&2', "sh", "$HOME; *", 1.10]
        cwd = "work"
        env.B = 7
        parameters = { gain = 2.5 }
    "#;
    fs::write(lab.path("robot/robot.toml"), file).unwrap();
    let (status, out, notes) = lab.run("launch robot/robot.toml");
    assert_eq!(status, 0, "{notes}");
    let lines = [
        "$HOME; *",
        "1.10",
        "all",
        "7",
        "work",
        "[arm]",
        "gain = 2.5",
    ];
    assert_eq!(
        of_processes(&out),
        lines.map(|line| format!("arm | {line}"))
    );
}

#[test]
fn logs_are_inert_and_lose_no_last_line() {
    let lab = Lab::new();
    let file = script("a", r"printf '\033[31mred\033[0m\033[2J\377\r\nlast'", "");
    let lines = of_processes(&launch(&lab, &file).finish().1);
    assert_eq!(lines, ["a | red\\u{1b}[2J\u{fffd}", "a | last"]);
}

#[test]
fn an_unread_log_holds_no_process_up_and_counts_what_it_drops() {
    let lab = Lab::new();
    let flood = "head -c 50000000 /dev/zero | tr '\\0' x | fold -w 50000; touch done";
    let run = launch(&lab, &script("a", flood, ""));
    eventually(|| lab.path("done").exists());
    let out = run.finish().1;
    let count = |rest: &str| rest.split(' ').next().unwrap().parse::<usize>().unwrap();
    let dropped: usize = out.split("dropped ").skip(1).map(count).sum();
    assert!(dropped > 0);
    assert_eq!(out.matches("| x").count() + dropped, 1000);
}

#[test]
fn processes_start_in_order_and_stop_in_reverse() {
    let lab = Lab::new();
    let file = [
        script("third", SERVE, "after = ['step']"),
        script("step", "true", "after = ['second']\nready = 'finished'"),
        script("second", SERVE, "after = ['first']\nready.channel = 'go'"),
        script("first", SERVE, "after = ['build']\nready.output = 'up'"),
        script("build", "sleep 0.1; echo built", "ready = 'finished'"),
    ];
    let mut run = launch(&lab, &file.concat());
    for line in ["build | built", "first | up", "second | up"] {
        await_line(&mut run, line);
    }
    let _writer = lab.meet().publisher::<u8>("go").unwrap();
    await_line(&mut run, "third | up");
    let (status, out, _) = run.interrupt();
    assert_eq!(status, 0);
    assert_eq!(
        of_processes(&out),
        ["third | bye", "second | bye", "first | bye"]
    );
}

#[test]
fn a_failure_is_restarted_with_back_off_and_then_stops_all() {
    let lab = Lab::new();
    let keys = "after = ['b']\nrestart = 'on-failure'\nmax_restarts = 3\nbackoff = 0.05\nmax_backoff = 0.15";
    let file = script("a", "exit 3", keys) + &script("b", SERVE, "ready.output = 'up'");
    let began = Instant::now();
    let (status, out, notes) = launch(&lab, &file).finish();
    assert!(began.elapsed() >= Duration::from_millis(300));
    let pauses = out
        .lines()
        .filter_map(|line| line.split_once("starts again in "));
    assert!(
        pauses
            .map(|(_, pause)| pause)
            .eq(["50ms", "100ms", "150ms"])
    );
    assert_eq!(of_processes(&out), ["b | up", "b | bye"]);
    assert_eq!(
        (status, notes.as_str()),
        (1, "error: a exited with status 3\n")
    );
}

#[test]
fn the_policies_say_what_an_end_does() {
    let lab = Lab::new();
    let file = [
        script("optional", "kill -KILL $$", "stop_all = 'never'"),
        script(
            "again",
            "echo run",
            "restart = 'always'\nbackoff = 0.001\nmax_restarts = 2",
        ),
        script(
            "main",
            "until [ -e end ]; do sleep 0.01; done",
            "stop_all = 'always'",
        ),
        script("server", SERVE, "restart = 'always'"),
    ];
    let mut run = launch(&lab, &file.concat());
    let mut awaited = vec![
        "optional was ended by SIGKILL",
        "| up",
        "| run",
        "| run",
        "| run",
    ];
    while !awaited.is_empty() {
        let line = run.line();
        if let Some(index) = awaited.iter().position(|end| line.ends_with(end)) {
            awaited.remove(index);
        }
    }
    fs::write(lab.path("end"), "").unwrap();
    let (status, out, _) = run.finish();
    assert_eq!(
        (status, of_processes(&out)),
        (0, vec!["server | bye".into()])
    );
}

#[test]
fn nothing_starts_after_a_process_that_is_never_ready() {
    for (first, keys, reason) in [
        ("exit 1", "ready = 'finished'", "a exited with status 1"),
        (
            "true",
            "ready.output = 'up'",
            "b cannot start, since a was never ready",
        ),
        (
            "exec sleep 60",
            "ready.channel = 'x'\nready_timeout = 0.05",
            "a was not ready within 50ms",
        ),
    ] {
        let lab = Lab::new();
        let file = script("a", first, keys) + &script("b", "echo ran", "after = ['a']");
        let (status, out, notes) = launch(&lab, &file).finish();
        assert!(
            status == 1 && notes.contains(reason) && !out.contains("b started"),
            "{out}{notes}"
        );
    }
}

/// A process and a grandchild that both ignore the request to stop, and their ids.
fn stubborn(lab: &Lab, stop_timeout: f64) -> (Run, String) {
    let family = "trap '' INT; sleep 600 & echo pids $$ $!; wait";
    let mut run = launch(
        lab,
        &script("a", family, &format!("stop_timeout = {stop_timeout}")),
    );
    let pids = await_line(&mut run, "a | pids ");
    assert!(pids.split(' ').all(is_running));
    (run, pids)
}

#[test]
fn what_ignores_the_stop_is_killed_after_its_time_or_a_second_ctrl_c() {
    let lab = Lab::new();
    for stop_timeout in [0.05, 600.0] {
        let (mut run, pids) = stubborn(&lab, stop_timeout);
        run.signal(Signal::TERM);
        await_line(&mut run, "roplat | stopping");
        if stop_timeout > 1.0 {
            run.signal(Signal::INT);
        }
        assert!(run.finish().1.contains("a was ended by SIGKILL"));
        eventually(|| !pids.split(' ').any(is_running));
    }
}

#[test]
fn a_killed_launcher_leaves_no_orphans() {
    let lab = Lab::new();
    let (run, pids) = stubborn(&lab, 0.05);
    drop(run);
    eventually(|| !pids.split(' ').any(is_running));

    let braking =
        "trap 'touch braked; exit' TERM; echo up; exec 2>&-; while sleep 0.01; do :; done";
    let mut run = launch(&lab, &script("a", braking, "stop_signal = 'SIGTERM'"));
    await_line(&mut run, "a | up");
    drop(run);
    eventually(|| lab.path("braked").exists());
}

#[test]
fn what_a_process_leaves_behind_ends_with_it() {
    let lab = Lab::new();
    let mut run = launch(
        &lab,
        &script("a", "sleep 600 & echo $!", "stop_timeout = 0.05"),
    );
    let pid = await_line(&mut run, "a | ");
    assert_eq!(run.finish().0, 0);
    eventually(|| !is_running(&pid));
}

#[test]
fn a_mistake_gets_its_line_and_cause() {
    let lab = Lab::new();
    for (lines, reason) in [
        ("restart = 'on_failure'", "did you mean 'on-failure'?"),
        ("arg = []", "did you mean 'args'?"),
        ("args = 'x'", "expected a sequence"),
        ("args = [[1]]", "expected text, a number or a boolean"),
        ("args = [1", "unclosed array"),
        ("args =\u{a0}[]", r"the line has \u{a0}"),
        ("backoff = -1", "expected a number of seconds"),
        (
            "after = ['armm']",
            "there is no process 'armm'; did you mean 'arm'?",
        ),
        ("after = ['arm']", "the order is a circle: arm after arm"),
        ("ready.channel = 'a b'", "is no channel name"),
        ("env.'A=B' = 1", "no name of a variable"),
        ("[process.arm]", "duplicate key"),
        ("[process.leg]", "missing field `command`"),
        ("[process.'a b']\ncommand = 'true'", "has letters, digits"),
    ] {
        let file = format!("[process.arm]\ncommand = 'true'\n{lines}");
        let (status, out, notes) = launch(&lab, &file).finish();
        let is_told = notes.starts_with("error: robot.toml:3: ") && notes.contains(reason);
        assert!(status == 1 && out.is_empty() && is_told, "{lines}: {notes}");
    }
    for (file, reason) in [
        ("", "robot.toml:1: there is no table such as"),
        ("[[process]]\ncommand = 'true'", "write [process.NAME]"),
        (
            "[process]\ncommand = 'true'",
            "a table such as [process.camera]",
        ),
        (
            "[process.a]\ncommand = './absent'",
            "robot.toml:2: './absent': No such file",
        ),
        ("[process.a]\ncommand = 'echo hi'", "belong in `args`"),
        (
            "[process.a]\ncommand = 'true'\ncwd = 'gone'",
            "there is no directory /",
        ),
    ] {
        fs::write(lab.path("robot.toml"), file).unwrap();
        lab.refuses("launch robot.toml", reason);
    }
}

#[test]
fn the_manual_s_file_is_read_as_it_says() {
    let lab = Lab::new();
    let manual = include_str!("../../../../docs/launch.md");
    let block = |start| {
        manual
            .split(start)
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap()
    };
    let expected = block("$ roplat launch robot.toml --check\n");
    let file = block("```toml\n");
    for file in [
        file.into(),
        format!("\u{feff}{}", file.replace('\n', "\r\n")),
    ] {
        fs::write(lab.path("robot.toml"), file).unwrap();
        assert_eq!(lab.run("launch robot.toml --check").1, expected);
    }
}
