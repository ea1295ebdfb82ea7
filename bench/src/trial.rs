//! Running contestants: pinned, in fresh processes, and in turns.

use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use rustix::time::{ClockId, clock_gettime};

/// The first argument with which this program is one side of a trial.
pub const WORKER: &str = "--worker";

/// One way of doing a case's job.
pub struct Contestant {
    pub name: &'static str,
    /// The command of the side that measures, and that of the other side if it is a process.
    pub ping: Vec<String>,
    pub pong: Option<Vec<String>>,
}

/// What the ratio of a case must be.
#[derive(Clone, Copy)]
pub enum Target {
    /// The peer's time over ours is at least this.
    Faster(f64),
    /// Our time over the peer's is at most this.
    WithinPeer(f64),
    /// Our time over the floor's is at most this.
    WithinFloor(f64),
    /// Our time is under so many nanoseconds.
    Under(f64),
    /// Our time less the peer's is at most this.
    AddsNanos(f64),
    None,
}

pub struct Case {
    pub name: String,
    pub ours: Contestant,
    /// The fastest of these counts.
    pub peers: Vec<Contestant>,
    pub floor: Option<Contestant>,
    pub target: Target,
    pub trials: usize,
}

/// What one contestant measured over all trials.
#[derive(Default)]
pub struct Samples {
    pub name: &'static str,
    pub nanos: Vec<f64>,
    /// Shares of a core, from lines that end in `%`.
    pub load: Vec<f64>,
}

pub struct Outcome {
    pub ours: Samples,
    pub peer: Option<Samples>,
    pub floor: Option<Samples>,
}

pub fn percentile(values: &[f64], percent: usize) -> f64 {
    permille(values, 10 * percent)
}

pub fn permille(values: &[f64], rank: usize) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) * rank / 1000]
}

impl Case {
    pub fn run(&self) -> Outcome {
        let contestants: Vec<_> = [&self.ours]
            .into_iter()
            .chain(&self.peers)
            .chain(&self.floor)
            .collect();
        let mut all: Vec<_> = contestants
            .iter()
            .map(|c| Samples {
                name: c.name,
                ..Samples::default()
            })
            .collect();
        for _ in 0..self.trials {
            contestants
                .iter()
                .zip(&mut all)
                .for_each(|(contestant, samples)| contestant.run(samples));
        }
        let floor = self.floor.as_ref().and_then(|_| all.pop());
        let ours = all.remove(0);
        let peer = all
            .into_iter()
            .min_by(|a, b| percentile(&a.nanos, 50).total_cmp(&percentile(&b.nanos, 50)));
        Outcome { ours, peer, floor }
    }
}

impl Contestant {
    fn run(&self, samples: &mut Samples) {
        let directory = tempfile::tempdir_in("/dev/shm").expect("a runtime directory");
        let pong = self
            .pong
            .as_ref()
            .map(|command| start(command, Some(1), directory.path()));
        // A contestant with two threads pins them itself.
        let mut ping = start(&self.ping, self.pong.as_ref().map(|_| 0), directory.path());
        let mut lines = String::new();
        ping.stdout
            .take()
            .expect("piped")
            .read_to_string(&mut lines)
            .expect("text");
        let succeeded = ping.wait().expect("a child").success();
        if let Some(mut pong) = pong {
            if !succeeded {
                let _ = pong.kill();
            }
            // A peer can lose the farewell of a side that exits, and then waits for ever.
            let ended = (0..1000).find_map(|_| {
                thread::sleep(Duration::from_millis(10));
                pong.try_wait().expect("a child")
            });
            let _ = pong.kill().and_then(|()| pong.wait());
            let has_failed = ended.is_some_and(|status| !status.success());
            assert!(!has_failed, "{:?} failed", self.pong);
        }
        assert!(succeeded, "{:?} failed", self.ping);
        for line in lines.lines() {
            match line.strip_suffix('%') {
                Some(load) => samples.load.push(load.parse().expect("a percentage")),
                None => samples.nanos.push(line.parse().expect("nanoseconds")),
            }
        }
    }
}

fn start(command: &[String], core: Option<usize>, directory: &Path) -> Child {
    // A child inherits the affinity of the thread that starts it.
    let spawn = || {
        core.into_iter().for_each(pin);
        let mut child = Command::new(&command[0]);
        // The name is unique, for peers that do not keep their channels in the directory.
        let name = format!(
            "bench{}",
            directory
                .file_name()
                .expect("a name")
                .to_string_lossy()
                .replace('.', "_")
        );
        child.args(
            command[1..]
                .iter()
                .map(|word| word.replace("{name}", &name)),
        );
        child
            .env("ROPLAT_RUNTIME_DIR", directory)
            .stdout(Stdio::piped())
            .spawn()
    };
    let child = thread::scope(|scope| scope.spawn(spawn).join().expect("no panic"));
    child.unwrap_or_else(|error| panic!("cannot start {}: {error}; run `make bench`", command[0]))
}

/// Pins the calling thread to the first or the second of the cores that it may use.
pub fn pin(core: usize) {
    let allowed = sched_getaffinity(None).expect("an affinity");
    let mut only = CpuSet::new();
    only.set(
        (0..CpuSet::MAX_CPU)
            .filter(|&cpu| allowed.is_set(cpu))
            .nth(core)
            .expect("two cores"),
    );
    sched_setaffinity(None, &only).expect("an allowed core");
}

/// A command that runs this program as a worker.
pub fn worker(job: &[&str]) -> Vec<String> {
    let program = env::current_exe()
        .expect("a path")
        .to_string_lossy()
        .into_owned();
    [program.as_str(), WORKER]
        .iter()
        .chain(job)
        .map(|&word| word.into())
        .collect()
}

/// The seconds that this process has spent on a core.
pub fn processor_time() -> f64 {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
