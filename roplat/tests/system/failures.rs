//! Errors and panics: each names its node, and every node that started is shut down.

use roplat::{Error, tick};

use crate::support::{Counter, Log, Probe, Unbatch, run, simulate};

#[roplat::system]
async fn robot(log: Log<String>, fault: &'static str) {
    let [first, last, other] = ["first", "last", "other"].map(|name| Probe::new(name, &log));
    let culprit = Probe::faulty("culprit", &log, fault);
    timer_100hz >> { Counter(0) >> other };
    roplat::system::Timer::hz(1000).take(3) >> {
        Counter(0) >> first >> culprit >> last >> |_| roplat::stop()
    };
}

#[roplat::system]
async fn once(log: Log<String>, fault: &'static str) {
    let culprit = Probe::faulty("culprit", &log, fault);
    Counter(0) >> Probe::new("first", &log) >> culprit >> Probe::new("last", &log);
}

#[test]
fn a_fault_names_its_node_and_all_that_started_shut_down_in_reverse() {
    let faults = [
        ("fail in on_init", "failed in on_init"),
        ("panic in on_init", "panicked in on_init"),
        ("fail in process", "failed in process"),
        ("panic in process", "panicked in process"),
        ("fail in on_shutdown", "failed in on_shutdown"),
        ("panic in on_shutdown", "panicked in on_shutdown"),
    ];
    for (fault, expected) in faults {
        for way in 0..3 {
            let log = Log::new();
            let result = match way {
                0 => run(robot(log.clone(), fault)),
                1 => run(robot(log.clone(), fault).simulated()),
                _ => run(once(log.clone(), fault)),
            };
            assert_eq!(
                result.unwrap_err().to_string(),
                format!("node `culprit` {expected}: on purpose")
            );
            assert_eq!(log.has("other up"), log.has("other down"));
            let mut lines = log.take();
            lines.retain(|line| !line.starts_with("other"));
            if fault.ends_with("on_init") {
                assert_eq!(lines, ["first up", "first down"]);
            } else {
                assert_eq!(
                    lines,
                    [
                        "first up",
                        "culprit up",
                        "last up",
                        "last down",
                        "culprit down",
                        "first down"
                    ]
                );
            }
        }
    }
}

#[test]
fn no_domain_ticks_unless_all_have_started() {
    #[roplat::system]
    async fn system(ticks: Log<u64>) {
        count(5) >> { Counter(0) >> ticks };
        count(5) >> { Counter(0) >> Probe::faulty("", &Log::new(), "fail in on_init") };
    }

    let ticks = Log::new();
    run(system(ticks.clone())).unwrap_err();
    assert_eq!(ticks.len(), 0);
}

#[test]
fn an_error_under_a_question_mark_keeps_its_type_and_nothing_is_drained() {
    #[roplat::system]
    async fn system(log: Log<u64>) {
        let parse = || ["1", "2", "x"][tick().number as usize].parse::<u64>();
        timer_1khz >> { parse? };
        timer_10hz >> { Unbatch(log) };
    }

    let log = Log::new();
    let Err(Error::NodeFailed {
        node: "parse",
        cause,
        ..
    }) = simulate(system(log.clone()), 1000)
    else {
        panic!("expected the node's error");
    };
    assert!(cause.is::<std::num::ParseIntError>());
    assert_eq!(log.take(), [1]);
}

#[test]
fn a_closure_is_named_by_its_line() {
    let line = line!() + 3;
    #[roplat::system]
    async fn system() {
        count(2) >> { Counter(0) >> |value| assert_eq!(value, 0, "too much") };
    }

    let text = run(system()).unwrap_err().to_string();
    assert!(
        text.starts_with(&format!("node `closure at line {line}` panicked")),
        "{text}"
    );
}

#[test]
fn a_panic_between_nodes_names_the_domain_and_still_shuts_down() {
    struct Fragile;

    impl Clone for Fragile {
        fn clone(&self) -> Self {
            panic!("cannot clone")
        }
    }

    #[roplat::system]
    async fn system(log: Log<String>) {
        count(1) >> { Counter(0) >> Probe::new("motor", &log) >> (|_| Fragile) >> (drop, drop) };
    }

    let log = Log::new();
    assert_eq!(
        run(system(log.clone())).unwrap_err().to_string(),
        "domain `count(1)` failed: panicked: cannot clone"
    );
    assert!(log.has("motor down"));
}

#[test]
fn an_error_cancels_another_domains_waiting_tick() {
    #[roplat::system]
    async fn system(log: Log<String>) {
        timer_1khz >> { Counter(0) >> Probe::faulty("socket", &log, "wait in process") };
        timer_1khz >> {
            (|| {
                if log.has("socket waits") {
                    Err("now")
                } else {
                    Ok(())
                }
            })?
        };
    }

    let log = Log::new();
    assert!(matches!(
        run(system(log.clone())),
        Err(Error::NodeFailed { .. })
    ));
    assert!(log.has("socket down"));
}

#[test]
fn the_function_may_declare_its_own_error() {
    #[roplat::system]
    async fn system(text: &str) -> Result<(), Box<dyn std::error::Error>> {
        let ticks = text.parse()?;
        count(ticks) >> { (|| Err::<(), _>("broken"))? };
    }

    assert!(
        run(system("many"))
            .unwrap_err()
            .is::<std::num::ParseIntError>()
    );
    assert!(run(system("1")).unwrap_err().is::<Error>());
}
