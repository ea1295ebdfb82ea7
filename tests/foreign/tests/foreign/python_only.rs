//! What only Python nodes do, and the interpreter that they run in.

use std::io::{PipeWriter, Read, Write, pipe};
use std::os::fd::AsRawFd;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Waker};
use std::time::Duration;

use roplat::system::Timer;
use roplat::{Batch, Node};
use roplat_foreign_tests::messages::PyToken;
use roplat_foreign_tests::*;

use crate::support::{assert_has, failure, in_child, once, run};

fn evaluate(expression: &str) -> String {
    once(EvaluateText::new(expression.into()), ()).unwrap()
}

#[test]
fn a_class_that_disagrees_with_its_declaration_fails_as_it_starts() {
    for (error, cause) in [
        (
            failure(NoModule::new(), ()),
            "ModuleNotFoundError: No module named 'nowhere'",
        ),
        (
            failure(TooManyArguments::new(1.0), 1),
            "TypeError: Odd() takes no arguments",
        ),
        (
            failure(TooManyInputs::new(), (1, 2)),
            "Odd.process(value) is called with 2 argument(s)",
        ),
        (failure(Waiting::new(), ()), "Waiting.process is async"),
    ] {
        assert_has(&error, "node `node` failed in on_init: ");
        assert_has(&error, cause);
    }
}

#[test]
fn a_result_of_the_wrong_type_is_an_error() {
    let sample = |expression: &str| failure(EvaluateSample::new(expression.into()), ());
    let tokens = |expression: &str| failure(EvaluateTokens::new(expression.into()), ());
    for (error, cause) in [
        (sample("None"), "expected a Sample, not a NoneType"),
        (
            sample("messages.Sighting()"),
            "expected a Sample, not a Sighting",
        ),
        (tokens("(1, 2, 3)"), "expected a tuple of 2"),
        (tokens("(1, None)"), "declare `Option<PyToken>`"),
    ] {
        assert_has(&error, "node `node` failed in process: TypeError: ");
        assert_has(&error, cause);
    }
}

/// It has a process of its own, since it takes the GIL from everybody.
#[test]
fn a_rust_domain_ticks_and_drops_tickets_while_python_holds_the_gil() {
    /// Python lets go of the GIL only after a second's worth of Rust's ticks.
    #[roplat::system]
    async fn system(hog: Hog, has_the_gil: Arc<AtomicBool>, mut release: PipeWriter) {
        let (mut kept, mut ticks) = (Vec::new(), 0);
        let control = move |(tokens, ()): (Batch<PyToken>, ())| {
            kept.extend(tokens);
            ticks += u32::from(has_the_gil.load(Ordering::Relaxed));
            if ticks == 500 {
                drop(kept.pop().expect("the only ticket of an object"));
            } else if ticks == 1000 {
                release.write_all(b"!").unwrap();
                roplat::stop();
            }
        };
        Timer::hz(100).take(2) >> { hog? };
        timer_1khz >> { (queue(hog, 1), || ()) >> control };
    }

    let (succeeded, output) = in_child(
        |child| child,
        || {
            let ((mut entered, enter), (wait, release)) = (pipe().unwrap(), pipe().unwrap());
            let has_the_gil = Arc::new(AtomicBool::new(false));
            let hog = Hog::new(enter.as_raw_fd(), wait.as_raw_fd());
            let system = system(hog, has_the_gil.clone(), release);
            std::thread::spawn(move || {
                has_the_gil.store(entered.read_exact(&mut [0]).is_ok(), Ordering::Relaxed)
            });
            run(system.stop_after(Duration::from_secs(60))).unwrap();
        },
    );
    assert!(succeeded, "{output}");
}

#[test]
fn a_node_that_starts_under_the_gil_leaves_it_with_its_caller() {
    unsafe extern "C" {
        fn PyGILState_Ensure() -> i32;
        fn PyGILState_Release(before: i32);
        safe fn PyGILState_Check() -> i32;
    }

    #[roplat::system]
    async fn system(mut wrapped: EvaluateText) {
        let wrapper = move || {
            // SAFETY: making the node has started Python.
            let before = unsafe { PyGILState_Ensure() };
            let started =
                std::pin::pin!(wrapped.on_init()).poll(&mut Context::from_waker(Waker::noop()));
            assert!(started.is_ready());
            assert_eq!(PyGILState_Check(), 1);
            // SAFETY: this undoes the call above.
            unsafe { PyGILState_Release(before) };
        };
        Timer::hz(100).take(1) >> { wrapper };
    }

    run(system(EvaluateText::new("''".into()))).unwrap();
}

#[test]
fn python_runs_in_the_active_environment_on_the_hosts_kernel_and_leaves_signals_alone() {
    let scratch = tempfile::tempdir().unwrap();
    let environment = scratch.path().join("an environment");
    let (succeeded, output) = in_child(
        |child| {
            let create = ["-m", "venv", "--without-pip"];
            let made = Command::new(evaluate("sys.executable"))
                .args(create)
                .arg(&environment)
                .status();
            assert!(made.unwrap().success());
            let packages = environment.join(evaluate(
                "'lib/python%d.%d/site-packages' % sys.version_info[:2]",
            ));
            std::fs::write(packages.join("installed.py"), "print('found')").unwrap();
            std::fs::write(packages.join("roplat.py"), "raise ImportError").unwrap();
            child
                .env("VIRTUAL_ENV", &environment)
                .env_remove("PYTHONUNBUFFERED")
        },
        || {
            let caught = || {
                let status = std::fs::read_to_string("/proc/self/status").unwrap();
                let mask = status
                    .lines()
                    .find_map(|line| line.strip_prefix("SigCgt:\t"));
                // The standard signals. The C library takes others when a thread starts.
                u64::from_str_radix(mask.unwrap(), 16).unwrap() & 0x7fff_ffff
            };
            let before = caught();
            assert_eq!(evaluate("__import__('installed').__name__"), "installed");
            assert_eq!(caught(), before);
        },
    );
    assert!(succeeded, "{output}");
    assert_has(&output, "found\n");
}

#[test]
fn an_environment_of_another_version_is_refused() {
    let scratch = tempfile::tempdir().unwrap();
    let (_, output) = in_child(
        |child| child.env("VIRTUAL_ENV", scratch.path()),
        || println!("{}", failure(Waiting::new(), ())),
    );
    assert_has(
        &output,
        "failed in on_init: cannot start Python: this program was built with Python 3.",
    );
}
