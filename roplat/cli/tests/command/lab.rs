//! Running the command in a runtime directory of its own.

use std::io::{BufRead, BufReader, Lines, Read};
use std::path::PathBuf;
use std::process::{Child, ChildStderr, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use roplat::comm::raw::Role;
use roplat::ipc::{EndInfo, Rendezvous};
use roplat::schema::BoundedStr;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

pub const ROPLAT: &str = env!("CARGO_BIN_EXE_roplat");
pub const MANUAL: &str = include_str!("../../../../docs/command.md");
/// How long a test waits for something that must happen.
pub const PATIENCE: Duration = Duration::from_secs(60);

#[roplat::roplat_msg(version = 2)]
#[repr(C)]
#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub label: BoundedStr<16>,
    pub steps: [Step; 2],
    pub id: u64,
}

#[roplat::roplat_msg]
#[repr(u8)]
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Stop,
    Move { speed: f32 },
}

/// A runtime directory of a test's own.
pub struct Lab(pub tempfile::TempDir);

/// A run of the command. It is killed if the test ends first.
pub struct Run {
    pub child: Child,
    pub out: Option<Lines<BufReader<ChildStdout>>>,
    pub notes: BufReader<ChildStderr>,
}

/// The exit status, the output and the notes.
pub type Outcome = (i32, String, String);

impl Lab {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn meet(&self) -> Rendezvous {
        Rendezvous::in_dir(self.0.path())
    }

    pub fn start(&self, line: &str) -> Run {
        self.spawn(Command::new(ROPLAT).args(line.split(' ')))
    }

    pub fn spawn(&self, command: &mut Command) -> Run {
        // A developer's shell may name a robot, or the way to one.
        for name in [
            "ROBOT_ID",
            "NAMESPACE",
            "LINK_CONNECT",
            "LINK_PROFILE",
            "LINK_LISTEN",
        ] {
            let name = format!("ROPLAT_{name}");
            if command.get_envs().all(|(set, _)| *set != *name) {
                command.env_remove(name);
            }
        }
        let mut child = command
            .env("ROPLAT_RUNTIME_DIR", self.0.path())
            .current_dir(&self.0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let out = Some(BufReader::new(child.stdout.take().unwrap()).lines());
        Run {
            out,
            notes: BufReader::new(child.stderr.take().unwrap()),
            child,
        }
    }

    /// Starts `echo` or `hz`, and returns once it watches. The timeout only ends a test that fails.
    pub fn watch(&self, verb: &str, channel: &str) -> Run {
        let run = self.start(&format!("{verb} {channel} --timeout 60"));
        self.await_observer(channel, &run);
        run
    }

    pub fn await_observer(&self, channel: &str, run: &Run) {
        let ends = || {
            self.meet()
                .info(channel)
                .unwrap()
                .into_iter()
                .flat_map(|info| info.ends)
        };
        let is_it = |end: EndInfo| end.role == Role::Observer && end.process_id == run.child.id();
        eventually(|| ends().any(is_it));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs a command that must fail with status 1, and checks the reason.
    #[track_caller]
    pub fn refuses(&self, line: &str, reason: &str) {
        let (status, _, notes) = self.run(line);
        assert!(
            status == 1 && notes.contains(reason),
            "{line}: {status} {notes}"
        );
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.start(line).finish()
    }

    pub fn json(&self, line: &str) -> Value {
        let (status, out, notes) = self.run(&format!("{line} --json"));
        assert_eq!(status, 0, "{notes}");
        serde_json::from_str(&out).unwrap()
    }
}

impl Run {
    pub fn line(&mut self) -> String {
        self.out.as_mut().unwrap().next().expect("a line").unwrap()
    }

    pub fn await_note(&mut self, start: &str) {
        assert!(
            (&mut self.notes)
                .lines()
                .any(|note| note.unwrap().starts_with(start))
        );
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Returns once it has stopped.
    pub fn freeze(&self) {
        self.signal(Signal::STOP);
        let state = format!("/proc/{}/status", self.child.id());
        eventually(|| {
            std::fs::read_to_string(&state)
                .unwrap()
                .contains("(stopped)")
        });
    }

    /// Ctrl-C.
    pub fn interrupt(self) -> Outcome {
        self.signal(Signal::INT);
        self.finish()
    }

    pub fn finish(mut self) -> Outcome {
        drop(self.child.stdin.take());
        let out = self
            .out
            .take()
            .into_iter()
            .flatten()
            .map(|line| line.unwrap() + "\n")
            .collect();
        let mut notes = String::new();
        self.notes.read_to_string(&mut notes).unwrap();
        (self.child.wait().unwrap().code().unwrap(), out, notes)
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn words(text: &str) -> Vec<String> {
    text.lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

pub fn order() -> Order {
    let label = "é\"\u{1b}[2J\u{9b}\u{202e}".parse().unwrap();
    Order {
        label,
        steps: [Step::Move { speed: 0.1 }, Step::Stop],
        id: u64::MAX,
    }
}

#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        assert!(Instant::now() < deadline, "the condition never came true");
        std::thread::sleep(Duration::from_millis(1));
    }
}
