//! Timers, counts, arrivals and the user's own rhythms.

use std::time::{Duration, Instant};

use roplat::system::{Beat, Clock, Count, Tick, Timer};
use roplat::{Error, NodeResult, Rhythm, tick};

use crate::support::{Add, Counter, Log, ms, run, simulate};

#[roplat::system]
async fn ticks(rhythm: impl Rhythm, log: Log<Tick>) {
    rhythm >> { tick >> log };
}

#[test]
fn a_node_reads_its_tick() {
    let log = Log::new();
    simulate(ticks(Timer::every(ms(4)), log.clone()), 10).unwrap();
    let seen: Vec<_> = log
        .take()
        .iter()
        .map(|tick| (tick.number, tick.time, tick.dt))
        .collect();
    assert_eq!(
        seen,
        [(0, ms(0), ms(0)), (1, ms(4), ms(4)), (2, ms(8), ms(4))]
    );
}

#[test]
fn a_period_that_is_no_whole_nanosecond_does_not_drift() {
    let log = Log::new();
    simulate(ticks(Timer::hz(3).precise(), log.clone()), 3_600_001).unwrap();
    let last = log.take().pop().unwrap();
    assert_eq!(
        (last.number, last.time),
        (10_800, Duration::from_secs(3600))
    );
}

#[test]
fn no_tick_is_early() {
    #[roplat::system]
    async fn system(timer: Timer, start: Instant, log: Log<bool>) {
        timer.take(30) >> { (|| start.elapsed() >= tick().time + tick().lateness) >> log };
    }

    for timer in [Timer::hz(1000), Timer::hz(1000).precise()] {
        let log = Log::new();
        run(system(timer, Instant::now(), log.clone())).unwrap();
        assert_eq!(log.take(), [true; 30]);
    }
}

#[test]
fn an_overrun_is_skipped_and_counted() {
    #[roplat::system]
    async fn system(log: Log<Tick>) {
        let overrun = || std::thread::sleep(ms(if tick().number == 5 { 200 } else { 0 }));
        Timer::hz(1000).take(50) >> {
            tick >> log;
            overrun;
        };
    }

    let log = Log::new();
    let system = system(log.clone());
    let monitor = system.monitor();
    run(system).unwrap();
    let (ticks, statistics) = (log.take(), monitor.statistics().remove(0));
    assert!(ticks[6].dt >= ms(200));
    assert!(
        ticks[1..]
            .iter()
            .all(|tick| tick.dt >= ms(1) && tick.time.subsec_nanos() % 1_000_000 == 0)
    );
    assert_eq!(
        ms(statistics.ticks + statistics.misses),
        ticks[49].time + ms(1)
    );
    assert_eq!((statistics.ticks, statistics.period_ns), (50, 1_000_000));
    assert!(
        statistics.busy.max_ns >= 200_000_000 && statistics.busy.total_ns > statistics.busy.max_ns
    );
    assert_eq!(
        Duration::from_nanos(statistics.lateness.total_ns),
        ticks.iter().map(|tick| tick.lateness).sum::<Duration>()
    );
}

#[test]
fn a_count_numbers_and_times_every_tick() {
    let log = Log::new();
    let system = ticks(Count::new(5000), log.clone());
    let monitor = system.monitor();
    run(system).unwrap();
    let ticks = log.take();
    assert!(ticks.iter().map(|tick| tick.number).eq(0..5000));
    assert!(
        ticks
            .windows(2)
            .all(|pair| pair[1].time == pair[0].time + pair[1].dt)
    );
    assert_eq!(monitor.statistics()[0].ticks, 5000);
}

#[test]
fn the_system_ends_with_its_last_rhythm() {
    #[roplat::system]
    async fn system() -> roplat::Result<(u64, u64)> {
        let (short, long) = (Counter(0), Counter(0));
        count(2) >> { short };
        Timer::hz(1000).take(20) >> { long };
        Ok((short.0, long.0))
    }

    assert_eq!(run(system()).unwrap(), (2, 20));
    assert_eq!(run(system().simulated()).unwrap(), (2, 20));
}

#[test]
fn a_nodes_values_drive_another_domain() {
    #[roplat::system]
    async fn system(all: Log<u64>, newest: Log<u64>) {
        let (sensor, filter) = (Counter(0), Add(1000));
        count(500) >> { sensor };
        queue(sensor, 500) >> { filter };
        queue(filter, 500).drop_oldest() >> { filter >> all };
        latest(filter) >> { newest };
    }

    let (all, newest) = (Log::new(), Log::new());
    run(system(all.clone(), newest.clone())).unwrap();
    assert!(all.take().into_iter().eq(1000..1500));
    let seen = newest.take();
    assert!(seen.is_sorted_by(|a, b| a < b) && seen.last() == Some(&1499));

    run(system(all.clone(), newest.clone()).simulated()).unwrap();
    assert!(all.take().into_iter().eq(1000..1500));
    assert_eq!(newest.take().last(), Some(&1499));
}

#[test]
fn an_arrival_takes_no_simulated_time() {
    #[roplat::system]
    async fn system(log: Log<Duration>) {
        let sensor = Counter(0);
        latest(sensor) >> { (|| tick().time) >> log };
        timer_100hz >> { sensor };
    }

    let log = Log::new();
    simulate(system(log.clone()), 30).unwrap();
    assert_eq!(log.take(), [ms(0), ms(10), ms(20)]);
}

#[test]
fn a_rhythm_of_ones_own_gives_values_and_errors() {
    struct Script(Vec<(u64, char)>);

    impl Rhythm for Script {
        type Output = char;

        async fn next(&mut self, clock: &Clock) -> NodeResult<Option<Beat<char>>> {
            let (time, value) = self.0.pop().ok_or("the script ran out")?;
            clock.sleep_until(ms(time));
            Ok(Some(Beat::now(value)))
        }
    }

    #[roplat::system]
    async fn system(script: Script, log: Log<(char, Duration)>) {
        script >> { (|key: char| (key, tick().time)) >> log };
    }

    let log = Log::new();
    let error = simulate(system(Script(vec![(70, 'b'), (3, 'a')]), log.clone()), 100).unwrap_err();
    assert_eq!(
        error.to_string(),
        "domain `script` failed: the script ran out"
    );
    assert_eq!(log.take(), [('a', ms(3)), ('b', ms(70))]);
}

#[test]
fn a_rate_that_is_not_one_is_refused_at_the_start() {
    let timers = [0.0, -1.0, f64::NAN, f64::INFINITY, 2e6].map(Timer::hz);
    for timer in timers
        .into_iter()
        .chain([Duration::ZERO, Duration::MAX].map(Timer::every))
    {
        let text = run(ticks(timer, Log::new())).unwrap_err().to_string();
        assert!(
            text.starts_with("domain `rhythm` failed: a timer ticks between"),
            "{text}"
        );
    }
}

/// A field of this thread's `stat` file, counted from one as in proc(5).
fn thread_stat(field: usize) -> usize {
    let stat = std::fs::read_to_string("/proc/thread-self/stat").unwrap();
    stat.rsplit_once(") ")
        .unwrap()
        .1
        .split(' ')
        .nth(field - 3)
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn a_domain_keeps_to_its_core() {
    #[roplat::system]
    async fn system(core: usize, log: Log<String>) {
        count(1).core(core) >> { (|| std::fs::read_to_string("/proc/thread-self/status"))? >> log };
    }

    let (core, log) = (thread_stat(39), Log::new());
    run(system(core, log.clone())).unwrap();
    assert!(log.take()[0].contains(&format!("Cpus_allowed_list:\t{core}\n")));
    for core in [1000, usize::MAX] {
        let text = run(system(core, log.clone())).unwrap_err().to_string();
        assert!(
            text.contains(&format!("cannot run on core {core}")),
            "{text}"
        );
    }
}

#[test]
fn a_domain_gets_its_priority_or_says_why_not() {
    #[roplat::system]
    async fn system(priority: u8, log: Log<(usize, usize)>) {
        timer_1khz.priority(priority).take(1) >> { (|| (thread_stat(40), thread_stat(41))) >> log };
    }

    let log = Log::new();
    match run(system(7, log.clone())) {
        Ok(()) => assert_eq!(log.take(), [(7, 1)], "priority 7 under SCHED_FIFO"),
        Err(error) => assert!(
            error.to_string().contains("raise the `rtprio` limit"),
            "{error}"
        ),
    }
    let error = run(system(100, log)).unwrap_err();
    assert!(matches!(
        error,
        Error::DomainFailed {
            domain: "timer_1khz",
            ..
        }
    ));
    assert!(error.to_string().contains("between 1 and 99"));
}

#[test]
fn a_simulation_interleaves_its_domains_the_same_way_each_time() {
    #[roplat::system]
    async fn system(log: Log<(char, u64)>) {
        let [a, b, c, d] = ['a', 'b', 'c', 'd'].map(|name| {
            let log = log.clone();
            move || log.push((name, tick().number))
        });
        timer_700hz >> { a };
        count(40) >> { b };
        queue(a, 4) >> { c };
        timer_1khz >> { d };
    }

    let trace = || {
        let log = Log::new();
        simulate(system(log.clone()), 100).unwrap();
        log.take()
    };
    let first = trace();
    assert_eq!(first.len(), 70 + 40 + 70 + 100);
    assert!((0..10).all(|_| trace() == first));
}
