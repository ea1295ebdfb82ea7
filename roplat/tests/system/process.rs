//! Systems in a process of their own, under real signals.

use std::io::{BufRead, BufReader, Lines};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use roplat::system::Tick;
use roplat::{Node, NodeResult, tick};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, setrlimit};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

use crate::support::{Log, ms, run};

const CHILD: &str = "ROPLAT_TEST_CHILD";

/// The calling test, run again in another process.
struct Subject {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Subject {
    /// In the child, runs `body` and exits.
    fn spawn(body: fn()) -> Self {
        if std::env::var_os(CHILD).is_some() {
            body();
            std::process::exit(0);
        }
        let mut child = Command::new(std::env::current_exe().unwrap())
            .args([
                std::thread::current().name().unwrap(),
                "--exact",
                "--nocapture",
            ])
            .env(CHILD, "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            lines: BufReader::new(child.stdout.take().unwrap()).lines(),
            child,
        }
    }

    #[track_caller]
    fn expect(&mut self, text: &str) {
        assert!(
            self.lines.any(|line| line.unwrap().ends_with(text)),
            "the child never said {text:?}"
        );
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }
}

impl Drop for Subject {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

struct Motor;

impl Node for Motor {
    type Input = ();
    type Output = ();

    async fn process(&mut self, (): ()) {
        if tick().number == 10 {
            println!("running");
        }
    }

    async fn on_shutdown(&mut self) -> NodeResult {
        println!("braked");
        Ok(())
    }
}

#[test]
fn signals_stop_a_system_in_order_and_are_left_alone_afterwards() {
    #[roplat::system]
    async fn system() {
        timer_1khz >> { Motor };
    }

    let mut subject = Subject::spawn(|| {
        run(system()).unwrap();
        run(system()).unwrap();
        println!("returned");
        std::io::stdin().lines().for_each(drop);
    });
    for signal in [Signal::INT, Signal::TERM] {
        subject.expect("running");
        subject.signal(signal);
        subject.expect("braked");
    }
    subject.expect("returned");
    subject.signal(Signal::TERM);
    assert_eq!(
        subject.child.wait().unwrap().signal(),
        Some(Signal::TERM.as_raw())
    );
}

#[test]
fn two_seconds_of_sigstop_bring_no_burst_and_no_drift() {
    #[roplat::system]
    async fn system(log: Log<(Tick, Instant)>) {
        let mut since_the_gap = 0;
        timer_1khz >> {
            Motor;
            (|| (tick(), Instant::now())) >> log;
            || {
                since_the_gap += u32::from(since_the_gap > 0 || tick().dt > ms(1900));
                (since_the_gap == 100).then(roplat::stop)
            };
        };
    }

    let mut subject = Subject::spawn(|| {
        let log = Log::new();
        let system = system(log.clone());
        let monitor = system.monitor();
        run(system).unwrap();
        let (ticks, statistics) = (log.take(), monitor.statistics().remove(0));
        assert!(
            ticks[1..].iter().all(|(tick, _)| tick.dt >= ms(1)),
            "two ticks in one period"
        );
        assert!(statistics.misses >= 1900);
        assert_eq!(
            ms(statistics.ticks + statistics.misses),
            ticks.last().unwrap().0.time + ms(1)
        );
        // The most punctual tick on each side of the gap tells where the grid lies in real time.
        let origin = |ticks: &[(Tick, Instant)]| {
            ticks
                .iter()
                .map(|(tick, seen)| *seen - tick.time - tick.lateness)
                .min()
                .unwrap()
        };
        let (before, after) = ticks.split_at(ticks.len() - 100);
        let (before, after) = (origin(before), origin(after));
        assert!(
            before.max(after) - before.min(after) < ms(1),
            "the grid has moved"
        );
    });
    subject.expect("running");
    subject.signal(Signal::STOP);
    std::thread::sleep(ms(2000));
    subject.signal(Signal::CONT);
    assert!(subject.child.wait().unwrap().success());
}

#[test]
fn a_refused_priority_is_an_error_with_a_remedy() {
    #[roplat::system]
    async fn system() {
        timer_1khz.priority(80) >> { Motor };
    }

    let mut subject = Subject::spawn(|| {
        setrlimit(
            Resource::Rtprio,
            Rlimit {
                current: Some(0),
                maximum: Some(0),
            },
        )
        .unwrap();
        let mut held = capabilities(None).unwrap();
        held.effective.remove(CapabilitySet::SYS_NICE);
        set_capabilities(None, held).unwrap();
        println!("{}", run(system()).unwrap_err());
    });
    subject.expect(
        "raise the `rtprio` limit (`ulimit -r`, /etc/security/limits.conf) or grant CAP_SYS_NICE",
    );
}
