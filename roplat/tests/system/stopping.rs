//! Orderly stops, draining, and domains that do not come back.

use std::sync::mpsc;
use std::thread;

use roplat::{Batch, Error, tick};

use crate::support::{Add, Counter, Log, Probe, Unbatch, ms, run, simulate, wait_until};

#[test]
fn stop_lets_the_tick_finish_and_drains_a_whole_pipeline() {
    #[roplat::system]
    async fn system(log: Log<u64>) {
        let (relay, stopper) = (Add(0), |value: u64| {
            if value == 49 {
                roplat::stop();
            }
            value
        });
        timer_1hz >> { queue(relay, 64) >> Unbatch(log) };
        timer_1hz >> { queue(stopper, 64) >> relay };
        timer_1khz >> { Counter(0) >> stopper };
    }

    let log = Log::new();
    run(system(log.clone())).unwrap();
    assert!(log.take().into_iter().eq(0..50));
    run(system(log.clone()).simulated()).unwrap();
    assert!(log.take().into_iter().eq(0..50));
}

#[test]
fn draining_runs_only_the_chains_with_a_queue() {
    #[roplat::system]
    async fn system(motor: Log<u64>, log: Log<u64>) {
        timer_1khz >> { Counter(0) };
        timer_100hz >> {
            motor;
            Unbatch(log);
        };
    }

    let (motor, log) = (Log::new(), Log::new());
    simulate(system(motor.clone(), log.clone()), 15).unwrap();
    assert_eq!((motor.take(), log.len()), (vec![0, 10], 15));
}

#[test]
fn a_ring_of_queues_comes_to_an_end() {
    #[roplat::system]
    async fn system() {
        let (ping, pong) = (
            |(_, batch): (u64, Batch<u8>)| batch.len(),
            |_: Batch<usize>| 0_u8,
        );
        timer_1khz >> { (Counter(0), queue(pong, 4096)) >> ping };
        timer_1khz >> { pong };
    }

    run(system().stop_after(ms(20))).unwrap();
    simulate(system(), 20).unwrap();
}

#[roplat::system]
async fn slow(log: Log<String>) {
    roplat::system::Timer::every(ms(3_600_000)) >> {
        Counter(0) >> Probe::new("motor", &log) >> |_| log.push("tick".into())
    };
}

#[test]
fn a_handle_wakes_a_sleeping_domain() {
    let log = Log::new();
    let system = slow(log.clone());
    let handle = system.stop_handle();
    let runner = thread::spawn(|| run(system));
    wait_until(|| log.has("tick"));
    assert!(!handle.is_stopping());
    handle.stop();
    runner.join().unwrap().unwrap();
    assert_eq!(log.take(), ["motor up", "tick", "motor down"]);
}

#[test]
fn a_system_that_was_stopped_beforehand_starts_nothing() {
    let log = Log::new();
    let system = slow(log.clone());
    system.stop_handle().stop();
    run(system).unwrap();
    assert_eq!(log.len(), 0);
}

#[test]
fn a_motor_brakes_while_the_planner_that_feeds_it_is_stuck() {
    #[roplat::system]
    async fn system(log: Log<String>, release: mpsc::Receiver<()>) {
        let planner = move || {
            roplat::stop();
            release.recv().map_or(0, |()| 1)
        };
        timer_10hz >> { planner >> Probe::new("planner", &log) };
        timer_1khz >> { queue(planner, 8) >> Probe::new("motor", &log) };
    }

    let (log, (release, stuck)) = (Log::new(), mpsc::channel());
    let system = system(log.clone(), stuck).shutdown_timeout(ms(60_000));
    let runner = thread::spawn(|| run(system));
    wait_until(|| log.has("motor down"));
    assert!(!log.has("planner down"));
    release.send(()).unwrap();
    runner.join().unwrap().unwrap();
    assert!(log.has("planner down"));
}

#[test]
fn a_domain_that_stays_stuck_is_named_and_left_behind() {
    #[roplat::system]
    async fn system(log: Log<String>, release: mpsc::Receiver<()>) {
        timer_1khz >> { Counter(0) >> Probe::new("motor", &log) };
        timer_10hz >> { roplat::stop >> |()| release.recv().is_ok() };
    }

    for simulated in [false, true] {
        let (log, (_release, stuck)) = (Log::new(), mpsc::channel());
        let system = system(log.clone(), stuck).shutdown_timeout(ms(400));
        let error = run(if simulated {
            system.simulated()
        } else {
            system
        })
        .unwrap_err();
        assert!(
            matches!(
                error,
                Error::Stuck {
                    domain: "timer_10hz",
                    during: "a tick",
                    ..
                }
            ),
            "{error}"
        );
        wait_until(|| log.has("motor down"));
    }
}

#[test]
fn a_tick_that_waits_for_ever_is_dropped() {
    #[roplat::system]
    async fn system(log: Log<String>) {
        timer_1khz >> {
            roplat::stop >> (|()| tick().number) >> Probe::faulty("socket", &log, "wait in process")
        };
    }

    let log = Log::new();
    run(system(log.clone())).unwrap();
    assert_eq!(log.take(), ["socket up", "socket waits", "socket down"]);
}

#[test]
fn a_shutdown_that_waits_for_ever_does_not_hold_back_the_next() {
    #[roplat::system]
    async fn system(log: Log<String>) {
        count(1) >> {
            Counter(0)
                >> Probe::new("motor", &log)
                >> Probe::faulty("logger", &log, "wait in on_shutdown")
        };
    }

    let log = Log::new();
    let error = run(system(log.clone()).shutdown_timeout(ms(700))).unwrap_err();
    assert!(
        matches!(
            error,
            Error::Stuck {
                during: "on_shutdown",
                ..
            }
        ),
        "{error}"
    );
    assert_eq!(
        log.take()[2..],
        ["logger down", "logger waits", "motor down"]
    );
}
