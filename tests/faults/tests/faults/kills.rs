//! Processes that are killed or stopped at any moment.

use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use roplat::Error;
use roplat::comm::Status;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::Signal;

use crate::stage::*;

/// The moment of a kill: within the actor's opening of the channel, or a little after it.
fn moment(rng: &mut Rng, actor: &Actor) -> Instant {
    actor.says(if rng.bool() { "started" } else { "open" });
    Instant::now() + Duration::from_micros(rng.u64(..1500))
}

/// Kills `act` again and again, and prints how soon the survivor knew.
///
/// Each `step` uses the survivor once, waiting or not as it is told, and says whether it has no peer.
fn kill_repeatedly(stage: &Stage, act: &str, words: usize, mut step: impl FnMut(Turn) -> bool) {
    let (mut rng, mut delays, mut most_memory) = (Rng::with_seed(7), Vec::new(), 0);
    for round in 0..count(12, 500) {
        let actor = stage.start(act, words);
        let deadline = moment(&mut rng, &actor);
        while Instant::now() < deadline {
            step(Turn::Poll);
        }
        let killed = Instant::now();
        actor.signal(Signal::KILL);
        let turn = if round % 2 == 0 {
            Turn::Poll
        } else {
            Turn::Wait
        };
        eventually(|| step(turn).then_some(()));
        delays.push(killed.elapsed());
        drop(actor);
        // The actor may have opened its end only after the last step.
        eventually(|| step(Turn::Poll).then_some(()));
        step(Turn::NextPeer);
        most_memory = most_memory.max(stage.meet().info(NAME).unwrap().unwrap().memory);
    }
    assert_eq!(stage.files(), 1);
    assert!(most_memory < 16 << 20, "{most_memory} bytes");
    delays.sort();
    let (median, worst) = (delays[delays.len() / 2], delays[delays.len() - 1]);
    println!(
        "{} kills of `{act} {words}`: known after {median:.1?}, at worst {worst:.1?}",
        delays.len()
    );
}

#[derive(Clone, Copy, PartialEq)]
enum Turn {
    Poll,
    Wait,
    NextPeer,
}

fn survive_producers<const N: usize>() {
    let stage = Stage::new();
    let (mut consumer, mut last) = (stage.meet().consumer::<[u64; N]>(NAME).unwrap(), 0);
    kill_repeatedly(&stage, "produce", N, |turn| {
        let waits = turn == Turn::Wait && consumer.status() == Status::Connected;
        match consumer.pop(if waits { LONG } else { Duration::ZERO }) {
            Ok(words) => assert_eq!(std::mem::replace(&mut last, untorn(&words)) + 1, last),
            Err(Error::Timeout) => assert!(!waits),
            Err(Error::PeerGone { .. } | Error::NotReady { .. }) => {}
            Err(error) => panic!("{error}"),
        }
        last = if turn == Turn::NextPeer { 0 } else { last };
        consumer.status() != Status::Connected
    });
}

fn survive_consumers<const N: usize>() {
    let stage = Stage::new();
    let (mut producer, mut sent) = (stage.meet().producer::<[u64; N]>(NAME).unwrap(), 0);
    kill_repeatedly(&stage, "consume", N, |turn| {
        let waits = turn == Turn::Wait && producer.status() == Status::Connected;
        match producer
            .push([sent + 1; N], if waits { LONG } else { Duration::ZERO })
            .map_err(Error::from)
        {
            Ok(()) => sent += 1,
            Err(Error::Timeout) => assert!(!waits),
            Err(Error::PeerGone { .. } | Error::NotReady { .. }) => return true,
            Err(error) => panic!("{error}"),
        }
        false
    });
    let mut heir = stage.meet().consumer::<[u64; N]>(NAME).unwrap();
    let first = sent + 1 - producer.unread() as u64;
    assert!(
        std::iter::from_fn(|| heir.try_pop())
            .map(|words| untorn(&words))
            .eq(first..=sent)
    );
}

fn survive_publishers<const N: usize>() {
    let stage = Stage::new();
    let (mut subscriber, mut last) = (stage.meet().subscriber::<[u64; N]>(NAME).unwrap(), 0);
    kill_repeatedly(&stage, "publish", N, |turn| {
        let alive = subscriber.publisher_alive();
        let waits = turn == Turn::Wait && alive;
        match subscriber.wait_new(if waits { LONG } else { Duration::ZERO }) {
            Ok(words) => assert!(std::mem::replace(&mut last, untorn(words)) < last),
            Err(Error::Timeout) => assert!(!waits),
            Err(Error::PeerGone { .. } | Error::NotReady { .. }) => {}
            Err(error) => panic!("{error}"),
        }
        last = if turn == Turn::NextPeer { 0 } else { last };
        !alive
    });
}

fn survive_subscribers<const N: usize>() {
    let stage = Stage::new();
    let (mut publisher, mut sent) = (stage.meet().publisher::<[u64; N]>(NAME).unwrap(), 0);
    let mut witness = stage.meet().subscriber::<[u64; N]>(NAME).unwrap();
    kill_repeatedly(&stage, "subscribe", N, |_| {
        sent += 1;
        publisher.try_publish([sent; N]).unwrap();
        assert_eq!(witness.get_latest(), Some(&[sent; N]));
        publisher.subscribers() == 1
    });
}

#[test]
fn a_consumer_survives_its_producers() {
    survive_producers::<SMALL>();
    survive_producers::<LARGE>();
}

#[test]
fn a_producer_survives_its_consumers() {
    survive_consumers::<SMALL>();
    survive_consumers::<LARGE>();
}

#[test]
fn a_subscriber_survives_its_publishers() {
    survive_publishers::<SMALL>();
    survive_publishers::<LARGE>();
}

#[test]
fn a_publisher_survives_its_subscribers() {
    survive_subscribers::<SMALL>();
    survive_subscribers::<LARGE>();
}

#[test]
fn a_writer_that_dies_while_it_opens_leaves_no_sleeper_deaf() {
    let stage = Stage::new();
    let mut consumer = stage.meet().consumer::<[u64; SMALL]>(NAME).unwrap();
    consumer.descriptor().unwrap();
    let victim = stage.start("die-while-waking", SMALL);
    victim.says("started");
    victim.dies();
    drop(victim);

    let mut producer = stage.meet().producer::<[u64; SMALL]>(NAME).unwrap();
    producer.try_push([1; SMALL]).unwrap();
    let news = PollFd::from_borrowed_fd(consumer.descriptor().unwrap(), PollFlags::IN);
    assert_eq!(poll(&mut [news], Some(&LONG.try_into().unwrap())), Ok(1));
    assert_eq!(consumer.try_pop(), Some([1; SMALL]));
}

#[test]
fn a_survivor_gathers_no_descriptors_threads_or_mappings() {
    for (survivor, victim) in [
        ("consume", "produce"),
        ("subscribe", "publish"),
        ("produce", "consume"),
    ] {
        let stage = Stage::new();
        let survivor = stage.open(survivor, LARGE);
        let round = || {
            let victim = stage.open(victim, LARGE);
            survivor.says("got");
            drop(victim);
            survivor.says("peer gone");
            survivor.holdings()
        };
        let first = round();
        (0..count(5, 500)).for_each(|_| assert_eq!(round(), first));
    }
}

#[test]
fn after_all_were_killed_the_name_opens_with_another_type() {
    let (stage, mut rng) = (Stage::new(), Rng::with_seed(3));
    for _ in 0..count(12, 500) {
        let actors = ["produce", "consume"].map(|act| stage.start(act, LARGE));
        let watched = &actors[rng.usize(..2)];
        let deadline = moment(&mut rng, watched);
        eventually(|| (Instant::now() >= deadline).then_some(()));
        drop(actors);

        let mut consumer = stage.meet().consumer::<f32>(NAME).unwrap();
        let mut producer = stage.meet().capacity(3).producer::<f32>(NAME).unwrap();
        assert_eq!((consumer.try_pop(), producer.capacity()), (None, 3));
        producer.try_push(1.5).unwrap();
        assert_eq!(consumer.try_pop(), Some(1.5));
    }
    assert_eq!(stage.files(), 0);
}

#[test]
fn the_next_run_reclaims_channels_that_it_does_not_open() {
    let stage = Stage::new();
    drop(stage.open("wait-for-50", SMALL));
    assert!(stage.files() >= 50);
    let _next_run = stage.open("consume", SMALL);
    assert_eq!(stage.files(), 1);
}

#[test]
fn sixteen_processes_land_on_one_channel_while_clean_up_runs() {
    let stage = Stage::new();
    let round = |actors: &[Actor], number| {
        actors.iter().for_each(Actor::cue);
        let mut publisher = stage.meet().publisher::<[u64; SMALL]>(NAME).unwrap();
        actors.iter().for_each(|actor| _ = actor.says("open"));
        assert_eq!(publisher.subscribers(), 16);
        publisher.publish([number; SMALL]);
        actors
            .iter()
            .for_each(|actor| assert_eq!(actor.says("got"), number.to_string()));
        eventually(|| (publisher.subscribers() == 0).then_some(()));
    };
    thread::scope(|scope| {
        let rounds = scope.spawn(|| {
            let actors = [(); 16].map(|()| stage.start("join", SMALL));
            (0..count(5, 500)).for_each(|number| round(&actors, number))
        });
        while !rounds.is_finished() {
            stage.meet().clean().unwrap();
            thread::yield_now();
        }
    });
    assert_eq!(stage.files(), 0);
}

fn stop_a_reader<const N: usize>() {
    let stage = Stage::new();
    let mut publisher = stage.meet().publisher::<[u64; N]>(NAME).unwrap();
    publisher.publish([1; N]);
    let reader = stage.start("hold", N);
    assert_eq!(reader.says("holding"), "1");
    reader.stop();
    (2..count(20_000, 5_000_000)).for_each(|number| publisher.try_publish([number; N]).unwrap());
    assert_eq!(
        (publisher.subscribers(), stage.meet().clean().unwrap().len()),
        (1, 0)
    );
    reader.signal(Signal::CONT);
    reader.cue();
    assert_eq!(reader.says("holding"), "1");
}

#[test]
fn a_stopped_reader_keeps_its_value_and_holds_nobody_back() {
    stop_a_reader::<SMALL>();
    stop_a_reader::<LARGE>();
}

#[test]
fn death_is_detected_between_two_processes_number_one() {
    let stage = Stage::new();
    let start = |act| {
        let container = ["unshare", "--map-root-user", "--pid", "--kill-child"];
        let actor = stage.start_through(&container, act, SMALL);
        assert_eq!(actor.says("started as"), "1");
        actor
    };
    let consumer = start("consume");
    let producer = start("produce");
    assert_eq!(consumer.says("got"), "1");
    drop(producer);
    consumer.says("peer gone");

    let producer = start("produce");
    assert_eq!(consumer.says("got"), "1");
    producer.says("got");
    drop(consumer);
    producer.says("peer gone");
}
