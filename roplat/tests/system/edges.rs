//! The channels that a system inserts between its domains.

use std::sync::Arc;

use roplat::{Batch, Error, Node, tick};

use crate::support::{Add, Counter, Log, Token, Unbatch, ms, run, simulate};

#[test]
fn an_input_is_fed_with_the_latest_value_of_its_type() {
    #[roplat::system]
    async fn robot(mut ctrl: Log<u64>) {
        let mut sensor = Counter(0);
        timer_1khz >> {
            sensor;
            || "another type";
        };
        timer_100hz >> {
            ctrl;
        };
    }

    let ctrl = Log::new();
    simulate(robot(ctrl.clone()), 40).unwrap();
    assert_eq!(ctrl.take(), [0, 10, 20, 30]);
}

#[test]
fn a_fast_reader_is_skipped_until_the_first_value_and_then_sees_each_again() {
    #[roplat::system]
    async fn system(log: Log<(u64, u64)>) {
        timer_200hz >> { (|value: u64| (tick().number, value)) >> log };
        timer_100hz >> { Counter(0) };
    }

    let log = Log::new();
    simulate(system(log.clone()), 25).unwrap();
    assert_eq!(log.take(), [(1, 0), (2, 0), (3, 1), (4, 1)]);
}

#[test]
fn a_batch_input_gets_all_values_since_the_last_tick_and_the_rest_at_the_end() {
    #[roplat::system]
    async fn system(log: Log<Vec<u64>>, latest: Log<u64>) {
        timer_1khz >> { Counter(0) };
        timer_250hz >> {
            (|batch: Batch<u64>| batch.to_vec()) >> log;
            latest;
        };
    }

    let (log, latest) = (Log::new(), Log::new());
    simulate(system(log.clone(), latest.clone()), 11).unwrap();
    assert_eq!(
        log.take(),
        [vec![0], vec![1, 2, 3, 4], vec![5, 6, 7, 8], vec![9, 10]]
    );
    assert_eq!(latest.take(), [0, 4, 8]);
}

#[test]
fn an_automatic_queue_outlasts_a_slow_readers_period() {
    #[roplat::system]
    async fn system(log: Log<u64>) {
        timer_1khz >> { Counter(0) };
        roplat::system::Timer::hz(0.2) >> { Unbatch(log) };
    }

    let log = Log::new();
    simulate(system(log.clone()), 6000).unwrap();
    assert!(log.take().into_iter().eq(0..6000));
}

#[test]
fn an_automatic_queue_holds_two_seconds_and_then_names_its_edge() {
    #[roplat::system]
    async fn system(sent: Log<u64>) {
        let (sensor, logger) = (Counter(0), |_: Batch<u64>| ());
        let note = move |value| {
            sent.push(value);
            value
        };
        timer_1khz >> { sensor >> note };
        count(0) >> { logger };
    }

    let sent = Log::new();
    let error = simulate(system(sent.clone()), 10_000).unwrap_err();
    assert!(
        matches!(
            error,
            Error::QueueFull {
                from: "note",
                to: "logger",
                ..
            }
        ),
        "{error}"
    );
    assert!(sent.len() > 2000);
}

#[test]
fn explicit_edges_read_any_node_and_work_in_a_fan_in() {
    #[roplat::system]
    async fn system(log: Log<(u64, Vec<u64>)>) {
        let (sensor, filter) = (Counter(0), Add(100));
        timer_1khz >> { sensor >> filter };
        timer_500hz >> { (latest(filter), queue(sensor, 8)) >> (|(a, b)| (a, b.to_vec())) >> log };
    }

    let log = Log::new();
    simulate(system(log.clone()), 5).unwrap();
    assert_eq!(
        log.take(),
        [(100, vec![0]), (102, vec![1, 2]), (104, vec![3, 4])]
    );
}

#[test]
fn a_fan_in_takes_nothing_from_a_queue_while_another_member_is_missing() {
    #[roplat::system]
    async fn system(log: Log<u64>) {
        let (sensor, late) = (Counter(0), || (tick().number >= 3).then_some(()));
        timer_1khz >> {
            sensor;
            late?;
        };
        timer_1khz >> { (queue(sensor, 8), latest(late)) >> (|(batch, ())| batch) >> Unbatch(log) };
    }

    let log = Log::new();
    simulate(system(log.clone()), 5).unwrap();
    assert_eq!(log.take(), [0, 1, 2, 3, 4]);
}

#[test]
fn a_quiet_queue_skips_its_chain_but_not_a_fan_in() {
    #[roplat::system]
    async fn system(alone: Log<usize>, joined: Log<usize>) {
        let events = || (tick().number == 2).then_some('!');
        timer_1khz >> { events? };
        timer_1khz >> {
            queue(events, 4) >> (|batch| batch.len()) >> alone;
            (Counter(0), queue(events, 4)) >> (|(_, batch)| batch.len()) >> joined;
        };
    }

    let (alone, joined) = (Log::new(), Log::new());
    simulate(system(alone.clone(), joined.clone()), 4).unwrap();
    assert_eq!(
        (alone.take(), joined.take()),
        (vec![1, 0], vec![0, 0, 1, 0])
    );
}

#[test]
fn a_queue_runs_a_chain_of_single_values_once_for_each() {
    #[roplat::system]
    async fn system(log: Log<u64>) {
        let sensor = Counter(0);
        timer_1khz >> { sensor };
        timer_100hz >> { queue(sensor, 16) >> Add(1) >> log };
    }

    let log = Log::new();
    simulate(system(log.clone()), 25).unwrap();
    assert!(log.take().into_iter().eq(1..=25));
}

#[test]
fn a_full_queue_stops_the_system() {
    #[roplat::system]
    async fn system(logger: Unbatch<u64>, capacity: usize) {
        let sensor = Counter(0);
        timer_1khz >> { sensor };
        timer_100hz >> { queue(sensor, capacity) >> logger };
    }

    let log = Log::new();
    let error = simulate(system(Unbatch(log.clone()), 9), 100).unwrap_err();
    assert!(
        matches!(
            error,
            Error::QueueFull {
                from: "sensor",
                to: "logger",
                capacity: 9
            }
        ),
        "{error}"
    );
    assert_eq!(log.take(), [0], "nothing is drained after an error");
    simulate(system(Unbatch(log.clone()), 10), 100).unwrap();
    for capacity in [0, usize::MAX] {
        let error = simulate(system(Unbatch(log.clone()), capacity), 100).unwrap_err();
        assert!(
            error
                .to_string()
                .contains("`queue(sensor, capacity)` has a capacity of"),
            "{error}"
        );
    }
}

#[test]
fn drop_oldest_keeps_the_newest_and_counts_the_rest() {
    #[roplat::system]
    async fn system(log: Log<(Vec<u64>, u64)>) {
        let sensor = Counter(0);
        timer_1khz >> { sensor };
        timer_100hz >> {
            queue(sensor, 3).drop_oldest() >> (|batch| (batch.to_vec(), batch.dropped())) >> log
        };
    }

    let log = Log::new();
    simulate(system(log.clone()), 23).unwrap();
    assert_eq!(
        log.take(),
        [
            (vec![0], 0),
            (vec![8, 9, 10], 7),
            (vec![18, 19, 20], 7),
            (vec![21, 22], 0)
        ]
    );
}

#[test]
fn drop_oldest_keeps_order_and_drops_each_value_once_in_a_race() {
    const TOTAL: u64 = 200_000;

    #[roplat::system]
    async fn system(alive: Arc<()>, log: Log<(Vec<u64>, u64)>) {
        let source = move || Token(tick().number, alive.clone());
        count(TOTAL) >> { source };
        count(TOTAL / 4) >> {
            queue(source, 3).drop_oldest()
                >> (|batch| (batch.iter().map(|token| token.0).collect(), batch.dropped()))
                >> log;
        };
    }

    let (alive, log) = (Arc::new(()), Log::new());
    run(system(alive.clone(), log.clone())).unwrap();
    let (batches, dropped): (Vec<_>, Vec<_>) = log.take().into_iter().unzip();
    let values = batches.concat();
    assert!(values.is_sorted_by(|a, b| a < b));
    assert_eq!(values.last(), Some(&(TOTAL - 1)));
    assert_eq!(values.len() as u64 + dropped.iter().sum::<u64>(), TOTAL);
    assert_eq!(Arc::strong_count(&alive), 1);
}

#[test]
fn max_age_is_a_dead_mans_switch() {
    #[roplat::system]
    async fn system(log: Log<(Option<u64>, u64)>) {
        let planner = || matches!(tick().number, 1 | 2).then(|| tick().number);
        timer_100hz >> { planner? };
        timer_100hz >> {
            (
                latest(planner).max_age(ms(15)),
                latest(planner).max_age(ms(25)).or(99),
            ) >> log
        };
    }

    let log = Log::new();
    simulate(system(log.clone()), 60).unwrap();
    assert_eq!(
        log.take(),
        [
            (None, 99),
            (Some(1), 1),
            (Some(2), 2),
            (Some(2), 2),
            (None, 2),
            (None, 99)
        ]
    );
}

#[test]
fn a_loop_closes_across_two_domains() {
    struct Tank(f64);

    impl Node for Tank {
        type Input = Option<f32>;
        type Output = f64;

        async fn process(&mut self, flow: Option<f32>) -> f64 {
            self.0 += f64::from(flow.unwrap_or(0.0)) * tick().dt.as_secs_f64();
            self.0
        }
    }

    #[roplat::system]
    async fn system() -> roplat::Result<f64> {
        let (tank, valve) = (Tank(0.0), |level: f64| (10.0 * (1.0 - level)) as f32);
        timer_1khz >> { latest(valve).max_age(ms(50)) >> tank };
        timer_100hz >> { valve };
        Ok(tank.0)
    }

    assert!((simulate(system(), 2000).unwrap() - 1.0).abs() < 1e-6);
}

#[test]
fn latest_within_one_domain_is_the_last_ticks_value() {
    #[roplat::system]
    async fn system(log: Log<u64>) {
        let sum = Add(2);
        count(3) >> { latest(sum).or(10) >> sum >> log };
    }

    let log = Log::new();
    run(system(log.clone())).unwrap();
    assert_eq!(log.take(), [12, 14, 16]);
}

#[test]
fn a_loop_in_which_everybody_waits_is_refused() {
    #[roplat::system]
    async fn system() {
        let (plant, controller) = (|_: f32| 0_u8, |_: u8| 0_f32);
        timer_1khz >> { plant };
        timer_100hz >> { controller };
    }

    let text = run(system()).unwrap_err().to_string();
    assert!(
        text.contains("`plant`, `controller`") && text.contains(".or(value)"),
        "{text}"
    );
}

#[test]
fn values_that_cannot_be_cloned_cross_in_a_queue_and_are_dropped_once() {
    #[roplat::system]
    async fn system(alive: Arc<()>, log: Log<Token>, fail_at: u64) {
        timer_1khz >> { (|| Token(tick().number, alive.clone())) };
        timer_100hz >> {
            Unbatch(log);
            (|| {
                if tick().number == fail_at {
                    Err("in mid-flight")
                } else {
                    Ok(())
                }
            })?;
        };
        timer_1khz >> {
            (|| {
                if tick().number == fail_at {
                    Err("in mid-flight")
                } else {
                    Ok(())
                }
            })?
        };
    }

    let (alive, log) = (Arc::new(()), Log::new());
    simulate(system(alive.clone(), log.clone(), u64::MAX), 25).unwrap();
    assert!(log.take().iter().map(|token| token.0).eq(0..25));
    simulate(system(alive.clone(), log.clone(), 7), 25).unwrap_err();
    assert_eq!(log.take().len(), 1);
    assert_eq!(Arc::strong_count(&alive), 1);
}

#[test]
fn two_automatic_queues_from_a_value_that_cannot_be_cloned_are_refused() {
    #[roplat::system]
    async fn system() {
        let source = || Token(0, Arc::new(()));
        timer_1khz >> { source };
        timer_100hz >> {
            Unbatch::<Token>(Log::new());
            Unbatch::<Token>(Log::new());
        };
    }

    let text = run(system()).unwrap_err().to_string();
    assert!(
        text.contains("`source` feeds 2 queues") && text.contains("Token` must be `Clone`"),
        "{text}"
    );
}

#[test]
fn a_kept_batch_keeps_its_values() {
    #[roplat::system]
    async fn system(log: Log<Batch<u64>>) {
        timer_1khz >> { Counter(0) };
        timer_500hz >> { log };
    }

    let log = Log::new();
    simulate(system(log.clone()), 5).unwrap();
    assert_eq!(format!("{:?}", log.take()), "[[0], [1, 2], [3, 4]]");
}
