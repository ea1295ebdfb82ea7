//! A runtime directory, and the actors that play in it.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use roplat::ipc::Rendezvous;
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use tempfile::TempDir;

/// The channel that actors use.
pub const NAME: &str = "test";
/// Longer than anything takes, on any machine.
pub const LONG: Duration = Duration::from_secs(60);

/// The words of a message that lies in its slot, and of one that lies in a block.
pub const SMALL: usize = 4;
pub const LARGE: usize = 1024;

/// Picks the count of `make test` or that of `make soak`.
pub fn count(quick: u64, soak: u64) -> u64 {
    if env::var_os("ROPLAT_SOAK").is_some() {
        soak
    } else {
        quick
    }
}

#[track_caller]
pub fn untorn(words: &[u64]) -> u64 {
    assert!(words.iter().all(|word| *word == words[0]), "torn");
    words[0]
}

/// Tries until `attempt` gives something.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + LONG;
    loop {
        if let Some(done) = attempt() {
            return done;
        }
        assert!(Instant::now() < deadline, "it never happened");
        thread::yield_now();
    }
}

pub struct Stage(TempDir);

impl Stage {
    pub fn new() -> Self {
        Self(tempfile::tempdir_in("/dev/shm").unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn meet(&self) -> Rendezvous {
        Rendezvous::in_dir(self.path())
    }

    pub fn files(&self) -> usize {
        fs::read_dir(self.path()).unwrap().count()
    }

    pub fn start(&self, act: &str, words: usize) -> Actor {
        self.start_through(&["env"], act, words)
    }

    /// `launcher` is a command that takes the actor's command as its last arguments.
    pub fn start_through(&self, launcher: &[&str], act: &str, words: usize) -> Actor {
        let mut child = Command::new(launcher[0])
            .args(&launcher[1..])
            .args([env!("CARGO_BIN_EXE_actor"), act, &words.to_string()])
            .env("ROPLAT_RUNTIME_DIR", self.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (output, (sender, lines)) = (child.stdout.take().unwrap(), mpsc::channel());
        thread::spawn(move || {
            BufReader::new(output)
                .lines()
                .try_for_each(|line| sender.send(line.unwrap()))
        });
        Actor { child, lines }
    }

    /// Starts an actor, and waits until its end is open.
    pub fn open(&self, act: &str, words: usize) -> Actor {
        let actor = self.start(act, words);
        actor.says("open");
        actor
    }
}

/// A running actor. Dropping it is `kill -9`.
pub struct Actor {
    child: Child,
    lines: Receiver<String>,
}

impl Actor {
    /// Waits for a line with `words` in it, and gives what follows them.
    #[track_caller]
    pub fn says(&self, words: &str) -> String {
        let mut others = Vec::new();
        while let Ok(line) = self.lines.recv_timeout(LONG) {
            match line.split_once(words) {
                Some((_, rest)) => return rest.trim().into(),
                None => others.push(line),
            }
        }
        panic!("the actor did not say {words:?}, but {others:?}")
    }

    /// Waits for the actor to die without another word.
    #[track_caller]
    pub fn dies(&self) {
        assert_eq!(
            self.lines.recv_timeout(LONG),
            Err(mpsc::RecvTimeoutError::Disconnected)
        );
    }

    pub fn cue(&self) {
        writeln!(self.child.stdin.as_ref().unwrap()).unwrap();
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Stops the actor, and waits until all its threads stand still.
    pub fn stop(&self) {
        self.signal(Signal::STOP);
        waitpid(Some(Pid::from_child(&self.child)), WaitOptions::UNTRACED).unwrap();
    }

    /// A path in the actor's part of `/proc`.
    pub fn proc(&self, entry: &str) -> String {
        format!("/proc/{}/{entry}", self.child.id())
    }

    /// How many descriptors, threads and mappings of channels it has.
    pub fn holdings(&self) -> [usize; 3] {
        let entries = |entry| fs::read_dir(self.proc(entry)).unwrap().count();
        let maps = fs::read_to_string(self.proc("maps")).unwrap();
        [
            entries("fd"),
            entries("task"),
            maps.matches(".channel").count(),
        ]
    }
}

impl Drop for Actor {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        let status = self.child.wait().unwrap();
        assert!(
            status.code() != Some(101) || thread::panicking(),
            "the actor panicked"
        );
    }
}
