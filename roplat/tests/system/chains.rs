//! What `>>` does within one domain, and outside any.

use std::rc::Rc;

use roplat::{Node, Result};

use crate::support::{Add, Counter, Log, Probe, run};

#[test]
fn a_chain_outside_any_domain_runs_once_and_gives_its_nodes_back() {
    #[roplat::system]
    async fn system(mut motor: Log<u64>) -> Result<u64> {
        let mut sensor = Counter(5);
        let mut filter = Add(10);
        let mut controller = Add(100);
        sensor >> filter >> controller >> motor;
        motor.push(0);
        sensor >> motor;
        Ok(sensor.0)
    }

    let motor = Log::new();
    assert_eq!(run(system(motor.clone())).unwrap(), 7);
    assert_eq!(motor.take(), [115, 0, 6]);
}

#[test]
fn a_chain_outside_any_domain_may_borrow_and_need_not_be_send() {
    #[roplat::system]
    async fn system(sensor: &mut Counter, (scale, seen): (Rc<u64>, &mut Vec<u64>)) {
        sensor >> |value| seen.push(value * *scale);
    }

    let (mut sensor, mut seen) = (Counter(4), Vec::new());
    run(system(&mut sensor, (Rc::new(3), &mut seen))).unwrap();
    assert_eq!((sensor.0, seen), (5, vec![12]));
}

#[test]
fn hooks_surround_a_chain_that_runs_once() {
    #[roplat::system]
    async fn system(log: Log<String>) {
        Counter(0) >> Probe::new("a", &log) >> Probe::new("b", &log) >> |_| log.push("tick".into());
    }

    let log = Log::new();
    run(system(log.clone())).unwrap();
    assert_eq!(log.take(), ["a up", "b up", "tick", "b down", "a down"]);
}

#[test]
fn the_source_of_a_fan_out_runs_once() {
    #[roplat::system]
    async fn system(left: Log<u64>, right: Log<u64>, named: Log<u64>) -> Result<u64> {
        let sensor = Counter(0);
        count(3) >> {
            sensor >> (left, Add(10) >> right);
            sensor >> named;
        };
        Ok(sensor.0)
    }

    let logs = [Log::new(), Log::new(), Log::new()];
    assert_eq!(
        run(system(logs[0].clone(), logs[1].clone(), logs[2].clone())).unwrap(),
        3
    );
    assert_eq!(
        logs.map(|log| log.take()),
        [[0, 1, 2], [10, 11, 12], [0, 1, 2]]
    );
}

#[test]
fn a_fan_in_gives_a_tuple_whatever_the_order_of_the_chains() {
    #[roplat::system]
    async fn system(log: Log<(u64, (u64, u64))>) {
        let (a, b, c) = (Counter(0), Counter(100), Add(1));
        count(2) >> {
            (c, b >> (Add(10), Add(20))) >> log;
            a >> c;
        };
    }

    let log = Log::new();
    run(system(log.clone())).unwrap();
    assert_eq!(log.take(), [(1, (110, 120)), (2, (111, 121))]);
}

#[test]
fn closures_and_functions_are_nodes() {
    fn double(value: u64) -> u64 {
        value * 2
    }

    #[roplat::system]
    async fn system(log: Log<String>) {
        let mut total = 0;
        let next = move || {
            total += 1;
            total
        };
        let (offset, describe) = (100, |(a, b)| format!("{a} {b}"));
        count(2) >> {
            next >> double
                >> double
                >> (|x| x.pow(2), async |x| x + offset)
                >> describe
                >> |text| text.replace(' ', "/") >> log;
        };
    }

    let log = Log::new();
    run(system(log.clone())).unwrap();
    assert_eq!(log.take(), ["16/104", "64/108"]);
}

#[test]
fn none_ends_only_its_own_chain() {
    #[roplat::system]
    async fn system(even: Log<(u64, u64)>, all: Log<u64>) {
        let (sensor, keep) = (Counter(0), |value: u64| {
            value.is_multiple_of(2).then_some(value)
        });
        count(5) >> {
            (sensor >> keep?, sensor) >> even;
            sensor >> all;
        };
    }

    let (even, all) = (Log::new(), Log::new());
    run(system(even.clone(), all.clone())).unwrap();
    assert_eq!(even.take(), [(0, 0), (2, 2), (4, 4)]);
    assert_eq!(all.take(), [0, 1, 2, 3, 4]);
}

#[test]
fn values_within_a_domain_need_be_neither_clone_nor_send() {
    struct Local(Rc<u64>);

    #[roplat::system]
    async fn system(log: Log<u64>) {
        count(2) >> { Counter(7) >> (|value| Local(Rc::new(value))) >> (|local| *local.0) >> log };
        count(1) >> { || Local(Rc::new(0)) };
    }

    let log = Log::new();
    run(system(log.clone())).unwrap();
    assert_eq!(log.take(), [7, 8]);
}

#[test]
fn a_system_may_be_generic_or_a_method() {
    struct Robot(Log<u64>);

    impl Robot {
        #[roplat::system]
        async fn drive<N>(&self, sensor: N)
        where
            N: Node<Input = (), Output = u64> + Send + 'static,
        {
            timer_1khz >> { sensor };
            timer_1khz >> { self.0.clone() };
        }
    }

    let robot = Robot(Log::new());
    crate::support::simulate(robot.drive(Box::new(Counter(3))), 2).unwrap();
    assert_eq!(robot.0.take(), [3, 4]);
}

#[test]
fn the_users_names_do_not_meet_the_macros() {
    #[roplat::system]
    async fn system(wiring: Log<u64>, value: u64, capacity: usize) {
        let (domain, launch, timer_5hz) = (Counter(value), Add(1), roplat::system::Count::new(2));
        timer_5hz >> { domain >> launch >> |object1| object1 + value };
        queue(launch, capacity) >> { launch >> wiring };
    }

    let log = Log::new();
    run(system(log.clone(), 10, 4)).unwrap();
    assert_eq!(log.take(), [11, 12]);
}
