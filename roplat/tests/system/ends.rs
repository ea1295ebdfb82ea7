//! Channel ends, IPC ones too, as sources, sinks and rhythms; taps and statistics for the tools.

use std::thread;

use roplat::comm::{
    Consumer, Producer, Publisher, Subscriber, create_ring_buffer, create_triple_buffer_pair,
};
use roplat::ipc::Rendezvous;
use roplat::system::Statistics;
use roplat::{Error, roplat_msg, tick};

use crate::support::{Add, Counter, Log, ms, run, simulate, wait_until};

#[roplat_msg]
#[repr(C)]
#[derive(Clone, Debug, PartialEq)]
struct Speed {
    value: u64,
}

/// A ring that holds `0..count`, and whose producer has gone.
fn filled(count: u64) -> Consumer<u64> {
    let (mut producer, consumer) = create_ring_buffer(64);
    (0..count).for_each(|value| producer.try_push(value).unwrap());
    consumer
}

#[test]
fn bare_ends_start_and_end_chains() {
    #[roplat::system]
    async fn system(
        commands: Consumer<u64>,
        out: Producer<u64>,
        gain: Subscriber<u64>,
        state: Publisher<u64>,
    ) {
        count(2) >> {
            commands >> Add(10) >> out;
            gain >> (|gain| gain + tick().number) >> state;
        };
    }

    let (out, mut results) = create_ring_buffer(8);
    let ((mut gain, gain_end), (state_end, mut state)) = (
        create_triple_buffer_pair::<u64>(),
        create_triple_buffer_pair(),
    );
    gain.publish(100);
    run(system(filled(3), out, gain_end, state_end)).unwrap();
    assert!(std::iter::from_fn(|| results.try_pop()).eq(10..13));
    assert_eq!(state.get_latest(), Some(&101));
}

#[test]
fn ends_of_slices_carry_vectors() {
    #[roplat::system]
    async fn system(
        packets: Consumer<[u8]>,
        reversed: Publisher<[u8]>,
        latest: Subscriber<[u8]>,
        log: Log<Vec<u8>>,
    ) {
        packets >> (|bytes| bytes.into_iter().rev().collect()) >> reversed;
        latest >> log;
    }

    let ((mut sender, packets), (reversed, latest)) =
        (create_ring_buffer::<[u8]>(2), create_triple_buffer_pair());
    sender.try_push(b"abc").unwrap();
    let log = Log::new();
    run(system(packets, reversed, latest, log.clone())).unwrap();
    assert_eq!(log.take(), [b"cba"]);
}

#[test]
fn explicit_edges_take_ends() {
    #[roplat::system]
    async fn system(all: Log<Vec<u64>>, newest: Log<(Vec<u64>, u64)>, last: Log<u64>) {
        let (a, b, c) = (filled(7), filled(7), filled(7));
        count(2) >> {
            queue(a, 2) >> (|batch| batch.to_vec()) >> all;
            queue(b, 2).drop_oldest() >> (|batch| (batch.to_vec(), batch.dropped())) >> newest;
            latest(c) >> last;
        };
    }

    let (all, newest, last) = (Log::new(), Log::new(), Log::new());
    run(system(all.clone(), newest.clone(), last.clone())).unwrap();
    assert_eq!(all.take(), [vec![0, 1], vec![2, 3], vec![4, 5], vec![6]]);
    assert_eq!(newest.take(), [(vec![5, 6], 5), (vec![], 0)]);
    assert_eq!(last.take(), [6, 6]);
}

#[test]
fn a_value_that_was_old_when_it_was_first_read_is_stale() {
    #[roplat::system]
    async fn reader(end: Subscriber<u64>, log: Log<Option<u64>>) {
        latest(end).max_age(ms(2)) >> log;
        let patient = ms(3_600_000);
        count(1) >> { latest(end).max_age(patient) >> log };
    }

    let ((mut publisher, mut subscriber), log) = (create_triple_buffer_pair::<u64>(), Log::new());
    publisher.publish(7);
    wait_until(|| subscriber.get_fresh(ms(2)).is_none());
    run(reader(subscriber, log.clone())).unwrap();
    assert_eq!(log.take(), [None, Some(7)]);
}

#[test]
fn a_full_sink_stops_the_system_and_one_without_a_reader_does_not() {
    #[roplat::system]
    async fn system(out: Producer<u64>) {
        count(5) >> { Counter(0) >> out };
    }

    let (out, _reader) = create_ring_buffer(4);
    let error = run(system(out)).unwrap_err();
    assert_eq!(
        error.to_string(),
        format!("node `out` failed in process: {}", Error::Full)
    );
    let (out, reader) = create_ring_buffer(4);
    drop(reader);
    run(system(out)).unwrap();
}

#[test]
fn a_channel_drives_a_domain_until_its_writer_has_gone() {
    #[roplat::system]
    async fn system(commands: Consumer<u64>, log: Log<u64>) {
        commands >> { log };
    }

    for simulated in [false, true] {
        let ((mut producer, consumer), log) = (create_ring_buffer(2), Log::new());
        let writer =
            thread::spawn(move || (0..100).for_each(|value| producer.push(value, None).unwrap()));
        let system = system(consumer, log.clone());
        run(if simulated {
            system.simulated()
        } else {
            system
        })
        .unwrap();
        writer.join().unwrap();
        assert!(log.take().into_iter().eq(0..100));
    }
}

#[test]
fn latest_of_an_end_drives_a_domain_with_the_newest_value() {
    #[roplat::system]
    async fn system(commands: Consumer<u64>, log: Log<u64>) {
        latest(commands) >> { commands >> log };
    }

    let log = Log::new();
    simulate(system(filled(5), log.clone()), 10).unwrap();
    assert_eq!(log.take(), [4]);
}

#[test]
fn ipc_ends_outlive_their_peers_and_a_stop_ends_their_waits() {
    #[roplat::system]
    async fn system(rendezvous: Rendezvous) {
        let commands = rendezvous.consumer::<Speed>("test/commands")?;
        let limits = rendezvous.subscriber::<Speed>("test/limits")?;
        let speed = rendezvous.publisher::<Speed>("test/speed")?;
        let limit = rendezvous.publisher::<Speed>("test/limit")?;
        commands >> { commands >> speed };
        limits >> { limit };
    }

    let directory = tempfile::tempdir().unwrap();
    let rendezvous = Rendezvous::in_dir(directory.path().join("run"));
    let system = system(rendezvous.clone()).rendezvous(rendezvous.clone());
    let handle = system.stop_handle();
    let runner = thread::spawn(|| roplat::block_on(system));
    let [mut speed, mut limit] =
        ["test/speed", "test/limit"].map(|name| rendezvous.subscriber::<Speed>(name).unwrap());
    for value in 0..3 {
        rendezvous
            .producer::<Speed>("test/commands")
            .unwrap()
            .push(Speed { value }, ms(30_000))
            .unwrap();
        wait_until(|| speed.get_latest() == Some(&Speed { value }));
        let mut limits = rendezvous.publisher::<Speed>("test/limits").unwrap();
        limits.publish(Speed { value });
        wait_until(|| limit.get_latest() == Some(&Speed { value }));
    }
    handle.stop();
    runner.join().unwrap().unwrap();
}

#[test]
fn the_tools_see_taps_and_statistics() {
    #[roplat::system]
    async fn watched() {
        timer_1khz >> { Counter(0) >> (|value| Speed { value }) >> tap("test/speed") >> drop };
    }

    let directory = tempfile::tempdir().unwrap();
    let rendezvous = Rendezvous::in_dir(directory.path().join("run"));
    let system = watched().rendezvous(rendezvous.clone());
    let (handle, monitor) = (system.stop_handle(), system.monitor());
    let runner = thread::spawn(|| roplat::block_on(system));
    let mut tap = rendezvous.subscriber::<Speed>("test/speed").unwrap();
    let mut statistics = rendezvous
        .subscriber::<Statistics>(&monitor.channel(0))
        .unwrap();
    wait_until(|| tap.get_latest().is_some_and(|speed| speed.value > 5));
    wait_until(|| {
        statistics
            .get_latest()
            .is_some_and(|seen| seen.ticks > 5 && seen.domain == "timer_1khz")
    });
    handle.stop();
    runner.join().unwrap().unwrap();
}

#[test]
fn a_tap_that_cannot_open_is_named() {
    #[roplat::system]
    async fn system() {
        count(1) >> { (|| Speed { value: 0 }) >> tap("test/twice") >> tap("test/twice") };
    }

    let text = run(system()).unwrap_err().to_string();
    assert!(
        text.starts_with("node `tap(\"test/twice\")` failed in on_init"),
        "{text}"
    );
}
