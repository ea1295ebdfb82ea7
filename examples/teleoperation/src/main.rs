//! An operator on another host drives a robot through its router.
//!
//! The robot stops when the commands go stale, and when their sender dies. This program starts the
//! operator as a process with a runtime directory of its own, freezes it, wakes it and kills it.

mod operator;
mod robot;

mod messages {
    roplat::include_protos!();
}

use std::error::Error;
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, thread};

use robot::Motion;
use roplat::RuntimeOptions;
use roplat::link::{Context, Options, Profile};
use rustix::process::{Pid, Signal, kill_process};

type Result<T = ()> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const ROBOT: &str = "rover";

fn main() -> Result {
    if env::args().nth(1).as_deref() == Some("operator") {
        return operator::run();
    }
    let (robot_host, operator_host) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let open = |profile, listen: &str| {
        let runtime_dir = Some(robot_host.path().into());
        let link = Options {
            profile,
            listen: listen.into(),
            runtime_dir,
            ..Options::default()
        };
        Context::new(RuntimeOptions {
            link,
            ..ROBOT.into()
        })
    };
    let router = open(Profile::Router, "tcp/127.0.0.1:0")?;
    let node = open(Profile::Auto, "")?.create_node("base")?;

    let (motor, motions) = mpsc::channel();
    let (commands, operator_is_there, _watcher) = robot::listen(&node)?;
    let system = robot::control(commands, operator_is_there, motor);
    let mut operator = Command::new(env::current_exe()?)
        .arg("operator")
        .env("ROPLAT_RUNTIME_DIR", operator_host.path())
        .env("ROPLAT_LINK_PROFILE", "client")
        .env("ROPLAT_LINK_CONNECT", &router.listening()[0])
        .spawn()?;

    let stop = system.stop_handle();
    let story = thread::spawn(move || {
        let outcome = mistreat(&operator, &motions);
        stop.stop();
        operator.kill()?;
        operator.wait()?;
        outcome
    });
    roplat::block_on(system)?;
    story.join().expect("no panic")
}

/// Does each thing to the operator, and checks that the robot answers as it should.
fn mistreat(operator: &Child, motions: &Receiver<Motion>) -> Result {
    let driving = Motion::Driving {
        forward: 0.5,
        turn: 0.1,
    };
    let steps = [
        ("connects", None, driving),
        (
            "freezes",
            Some(Signal::STOP),
            Motion::StoppedForStaleCommands,
        ),
        ("wakes", Some(Signal::CONT), driving),
        (
            "is killed",
            Some(Signal::KILL),
            Motion::StoppedWithoutOperator,
        ),
    ];
    for (event, signal, expected) in steps {
        signal.map_or(Ok(()), |signal| {
            kill_process(Pid::from_child(operator), signal)
        })?;
        while motions.recv_timeout(Duration::from_secs(60))? != expected {}
        println!("the operator {event}: {expected:?}");
    }
    Ok(())
}
