//! Processes that exit, freeze, die or fork, and callbacks that do their worst.

use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};

use roplat::Error;
use roplat::link::{DiagnosticKind, Level, LivelinessEvent, Topic};
use roplat::node::{Declaration, Node, NodeState};
use rustix::process::Signal;

use crate::actors::{Actor, command};
use crate::support::*;

fn files(directory: &Path) -> usize {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries
        .map(|entry| {
            if entry.path().is_dir() {
                files(&entry.path())
            } else {
                1
            }
        })
        .sum()
}

fn client_of(host: &Host, endpoint: &str, role: &str) -> Actor {
    Actor::start(
        command(host, &[], role)
            .env("ROPLAT_LINK_PROFILE", "client")
            .env("ROPLAT_LINK_CONNECT", endpoint),
    )
}

#[test]
fn a_publisher_that_sends_once_and_exits_is_heard() {
    let host = Host::new();
    let (_subscription, received) = collect::<u64>(&host.node("listener"), "/once");
    for number in 0..rounds(40, 500) {
        Actor::new(&host, &format!("once {number}")).finish();
        assert_eq!(next(&received), number);
    }
    assert_quiet(&received);
    // Each run clears away what the one before it has left.
    until(|| files(host.path()) < 10);
}

#[test]
fn a_publisher_on_another_host_that_sends_once_and_exits_is_heard() {
    let (near, far) = (Host::new(), Host::new());
    let (router, endpoint) = near.router();
    let listener = near.node("listener");
    let (_subscription, received) = collect::<u64>(&listener, "/once");
    await_declarations(&listener, &far.client("probe", &endpoint));
    for number in 0..rounds(10, 500) {
        client_of(&far, &endpoint, &format!("once {number}")).finish();
        assert_eq!(next(&received), number);
    }
    assert_quiet(&received);
    drop(router);
}

#[test]
fn a_frozen_subscriber_costs_one_wait_and_counts_what_it_lost() {
    const TOTAL: u64 = 30_000;
    let host = Host::new();
    let (sender, others) = (host.node("sender"), host.node("others"));
    let frozen = Actor::new(&host, &format!("count {TOTAL}")).ready();
    let mut others = [(); 2].map(|()| others.subscriber::<u64>("/load").unwrap());
    let publisher = sender.advertise::<u64>("/load").unwrap();
    let (mut incomplete, mut waits) = (0, 0);
    for number in 0..TOTAL {
        match number {
            5_000 => frozen.signal(Signal::STOP),
            20_000 => frozen.signal(Signal::CONT),
            _ => {}
        }
        let start = Instant::now();
        let passed_over = publisher.publish(number).unwrap().passed_over;
        assert!(passed_over == 1 || !(7_000..20_000).contains(&number));
        incomplete += passed_over as u64;
        waits += u32::from(start.elapsed() >= Duration::from_millis(100));
        others
            .iter_mut()
            .for_each(|other| assert_eq!(other.try_recv(), Some(number)));
    }
    // A loaded machine adds pauses of its own, but not one for each message.
    assert!((1..500).contains(&waits), "{waits} waits");
    let counts: Vec<u64> = frozen
        .hear()
        .split(' ')
        .map(|count| count.parse().unwrap())
        .collect();
    assert_eq!(counts[0] + counts[1], TOTAL);
    assert!(
        (10_000..=incomplete).contains(&counts[1]),
        "{counts:?} of {incomplete}"
    );
    assert_mentions(
        diagnostic(&sender, DiagnosticKind::SlowSubscriber, "/load"),
        &["node frozen"],
    );
}

#[test]
fn a_slow_reader_with_keep_last_sees_fresh_data() {
    let Pair { a, b, .. } = &Pair::local();
    let mut slow = b
        .subscriber::<u64>(Topic::new("/camera").keep_last(1))
        .unwrap();
    let publisher = a.advertise::<u64>("/camera").unwrap();
    for frame in 1..=3000 {
        assert!(publisher.publish(frame).unwrap().is_complete());
        if frame % 3 == 0 {
            assert_eq!((slow.try_recv(), slow.try_recv()), (Some(frame), None));
        }
    }
    assert_eq!(
        (slow.statistics().received, slow.statistics().lost),
        (1000, 2000)
    );
}

#[test]
fn clients_and_servers_that_start_at_once_run_each_call_once() {
    let (host, count) = (Host::new(), 50);
    let actors: Vec<_> = (0..count)
        .map(|number| Actor::new(&host, &format!("serve {number}")))
        .collect();
    let mut runs = Vec::new();
    for actor in &actors {
        runs.extend(std::iter::repeat_with(|| actor.hear()).take_while(|line| line != "done"));
    }
    runs.extend(actors.into_iter().flat_map(Actor::last_words));
    let mut requests: Vec<u64> = runs
        .iter()
        .map(|line| line["ran ".len()..].parse().unwrap())
        .collect();
    requests.sort();
    assert_eq!(requests, (0..count * 10).collect::<Vec<_>>());
}

#[test]
fn a_server_that_is_killed_during_a_call_fails_it_at_once() {
    let (near, far) = (Host::new(), Host::new());
    let (_router, endpoint) = near.router();
    for caller in [near.node("local"), far.client("remote", &endpoint)] {
        let client = caller.create_client::<u64, u64>("/hang").unwrap();
        until(|| !client.has_server());
        let server = Actor::new(&near, "hang").ready();
        thread::scope(|scope| {
            let call = scope.spawn(|| client.call(1, LONG));
            assert_eq!(server.hear(), "called");
            server.signal(Signal::KILL);
            assert!(matches!(
                call.join().unwrap(),
                Err(Error::ServerGone { .. })
            ));
        });
    }
}

type Handle = Box<dyn Send>;

/// Makes one handle of each kind. Each callback runs `work` when `node` provokes it.
fn callbacks(node: &Node, work: impl Fn(usize) + Clone + Send + 'static) -> Vec<Handle> {
    let at = |kind| {
        let work = work.clone();
        move || work(kind)
    };
    let [topic, service, token, timer, finding, parameter] = [0, 1, 2, 3, 4, 5].map(at);
    vec![
        Box::new(node.subscribe("/poke", move |_: &u8| topic()).unwrap()),
        Box::new(
            node.create_service("/poke", move |_: &u8| (service(), 0u8).1)
                .unwrap(),
        ),
        Box::new(node.watch_liveliness("/poke", move |_| token()).unwrap()),
        Box::new(node.create_timer(Duration::from_millis(5), timer).unwrap()),
        Box::new(node.watch_diagnostics(move |_| finding()).unwrap()),
        Box::new(node.parameters().watch(move |_| parameter()).unwrap()),
    ]
}

on_both_routes!(
    every_kind_of_callback_can_call_and_drop_any_handle,
    a_panic_in_any_callback_is_a_diagnostic
);

/// Provokes each of the [`callbacks`] of `b`, and gives what must be kept meanwhile.
fn poke(a: &Node, b: &Node) -> impl Sized {
    await_declarations(b, a);
    b.parameters().set("poke", 1).unwrap();
    b.report(Level::Ok, "poke", "now");
    let (publisher, client) = (
        a.advertise::<u8>("/poke").unwrap(),
        a.create_client::<u8, u8>("/poke").unwrap(),
    );
    let token = a.announce_token("/poke").unwrap();
    publisher.publish(0).unwrap();
    (client.call(0, LONG), publisher, token)
}

fn every_kind_of_callback_can_call_and_drop_any_handle(Pair { a, b, .. }: &Pair) {
    b.parameters().declare(Declaration::new("poke", 0)).unwrap();
    let _echo = a.create_service("/echo", |&number: &u64| number).unwrap();
    let client = b.create_client::<u64, u64>("/echo").unwrap();
    let (handles, (done, finished)) = (
        Arc::new(Mutex::new(Vec::<Option<Handle>>::new())),
        mpsc::channel(),
    );
    let (held, together) = (Arc::clone(&handles), Arc::new(Barrier::new(6)));
    let all = callbacks(b, move |kind| {
        assert_eq!(client.call(kind as u64, LONG).unwrap(), kind as u64);
        together.wait();
        // While all six run, half drop their own handles, and the others drop each other's.
        let handle = held.lock().unwrap()[[0, 1, 2, 4, 5, 3][kind]].take();
        drop(handle);
        together.wait();
        done.send(kind).unwrap();
    });
    *handles.lock().unwrap() = all.into_iter().map(Some).collect();
    let _kept = poke(a, b);
    let mut kinds: Vec<_> = (0..6).map(|_| next(&finished)).collect();
    kinds.sort();
    assert_eq!(kinds, [0, 1, 2, 3, 4, 5]);
    assert_eq!(
        finished.recv_timeout(LONG),
        Err(mpsc::RecvTimeoutError::Disconnected)
    );
}

fn a_panic_in_any_callback_is_a_diagnostic(Pair { a, b, .. }: &Pair) {
    b.parameters().declare(Declaration::new("poke", 0)).unwrap();
    let calls = Arc::new(Mutex::new([0; 6]));
    let counted = Arc::clone(&calls);
    let _handles = callbacks(b, move |kind| {
        counted.lock().unwrap()[kind] += 1;
        std::panic::resume_unwind(Box::new("on purpose"));
    });
    for round in 1..=2 {
        let _kept = poke(a, b);
        until(|| calls.lock().unwrap().iter().all(|&count| count >= round));
    }
    for subject in ["/poke", "the timer", "the diagnostics", "the parameters"] {
        assert_mentions(
            diagnostic(b, DiagnosticKind::CallbackFailure, subject),
            &["panicked: on purpose"],
        );
    }
}

#[test]
fn fifty_processes_form_one_graph_and_survive_the_death_of_the_first() {
    let host = Host::new();
    let mut actors: Vec<_> = (0..50)
        .map(|number| Actor::new(&host, &format!("node n{number} 20")))
        .collect();
    let watcher = host.node("watcher");
    let registry = watcher.registry().unwrap();
    let (callback, events) = recorder();
    let _watch = registry.watch(callback).unwrap();
    let (_subscription, values) = collect::<u64>(&watcher, "/*/t19");
    let has_all_topics = |info: &roplat::msgs::node::v1::NodeInfo| {
        info.topics
            .iter()
            .filter(|topic| topic.r#type == "u64")
            .count()
            == 20
    };
    until(|| {
        registry
            .nodes()
            .iter()
            .filter_map(|node| node.info.as_ref())
            .filter(|info| has_all_topics(info))
            .count()
            == 50
    });

    drop(actors.remove(0));
    let offline =
        std::iter::repeat_with(|| next(&events)).find(|event| event.state == NodeState::Offline);
    assert_eq!(offline.unwrap().name, "n0");
    actors.iter_mut().for_each(Actor::prompt);
    (0..49).for_each(|_| assert_eq!(next(&values), 7));
    assert!(
        events
            .try_iter()
            .all(|event| event.state != NodeState::Offline)
    );
    assert_eq!(
        diagnostic(&watcher, DiagnosticKind::NodeOffline, "n0").count,
        1
    );
    assert_eq!(registry.nodes().len(), 50);
}

#[test]
fn a_jump_of_the_wall_clock_moves_no_timer_timeout_lifespan_or_token() {
    let (near, far, scratch) = (Host::new(), Host::new(), tempfile::tempdir().unwrap());
    let (library, switch) = (scratch.path().join("jump.so"), scratch.path().join("jump"));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/link/clock_jump.c");
    assert!(
        Command::new("cc")
            .args(["-shared", "-fPIC", source, "-o"])
            .arg(&library)
            .status()
            .unwrap()
            .success()
    );
    let (_router, endpoint) = near.router();
    for seconds in ["3600", "-3600"] {
        let watchers = [near.node("local"), far.client("remote", &endpoint)].map(|node| {
            let (callback, tokens) = recorder::<LivelinessEvent>();
            (
                node.watch_liveliness("/nodes/jumper", callback).unwrap(),
                tokens,
                collect::<u64>(&node, "/ticks"),
            )
        });
        let mut jumper = command(&near, &[], "clock");
        let jumper = Actor::start(
            jumper
                .env("LD_PRELOAD", &library)
                .env("JUMP_FILE", &switch)
                .env("JUMP_SECONDS", seconds),
        )
        .ready();
        watchers
            .iter()
            .for_each(|(_, tokens, (_, ticks))| assert!(next(tokens).alive && next(ticks) == 1));
        let start = Instant::now();
        watchers
            .iter()
            .for_each(|(.., (_, ticks))| _ = ticks.try_iter().count());
        fs::write(&switch, "").unwrap();
        assert_eq!(jumper.hear(), "jumped");
        for (_, tokens, (subscription, ticks)) in &watchers {
            assert!(
                ticks.try_iter().count() as u128 <= start.elapsed().as_millis() / 20 + 200,
                "the timer has burst"
            );
            assert_eq!((next(ticks), subscription.statistics().expired), (1, 0));
            assert!(tokens.try_recv().is_err());
        }
        jumper.finish();
        watchers
            .iter()
            .for_each(|(_, tokens, _)| assert!(!next(tokens).alive));
        fs::remove_file(&switch).unwrap();
    }
}

#[test]
fn a_forked_child_harms_nothing_and_does_not_keep_its_parent_alive() {
    let host = Host::new();
    let node = host.node("watcher");
    let (_subscription, received) = collect::<u64>(&node, "/forked");
    let mut parent = Actor::new(&host, "fork").ready();
    let (callback, tokens) = recorder::<LivelinessEvent>();
    let _watcher = node.watch_liveliness("/nodes/*", callback).unwrap();
    assert!(next(&tokens).alive && next(&tokens).alive);
    parent.prompt();
    assert_eq!(next(&received), 1);
    parent.signal(Signal::KILL);
    let gone = |name: &str| {
        let event = next(&tokens);
        assert_eq!((&*event.name, event.alive), (name, false));
    };
    gone("/nodes/parent");
    node.advertise::<u64>("/end").unwrap().publish(0).unwrap();
    gone("/nodes/child");
}

#[test]
fn a_process_exits_though_its_handler_hangs() {
    let host = Host::new();
    let server = Actor::new(&host, "hang").ready();
    let client = host
        .node("caller")
        .create_client::<u64, u64>("/hang")
        .unwrap();
    let call = thread::spawn(move || client.call(1, LONG));
    assert_eq!(server.hear(), "called");
    server.finish();
    assert!(matches!(
        call.join().unwrap(),
        Err(Error::ServerGone { .. })
    ));
}
