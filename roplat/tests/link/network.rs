//! Profiles, and links that come late, break and stall.

use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use roplat::Error;
use roplat::link::{
    Connection, Context, DiagnosticKind, LivelinessEvent, Priority, Profile, Statistics, Topic,
};
use roplat::node::Node;
use roplat::sys::clock;

use crate::actors::{self, Actor, command, pause, say};
use crate::proxy::Proxy;
use crate::support::*;

/// Sends a message and makes a call, in each direction.
fn assert_talk(a: &Node, b: &Node) {
    for (from, to) in [(a, b), (b, a)] {
        let name = format!("/talk/{}/{}", from.name(), to.name());
        let (_subscription, received) = collect::<u32>(to, &name);
        let _service = to.create_service(&name, |number: &u32| number + 1).unwrap();
        let publisher = from.advertise::<u32>(&name).unwrap();
        assert_eq!(
            from.create_client::<u32, u32>(&name)
                .unwrap()
                .call(1, LONG)
                .unwrap(),
            2,
            "{name}"
        );
        publisher.wait_for_subscribers(1, LONG).unwrap();
        (1..=2).for_each(|number| _ = publisher.publish(number).unwrap());
        assert_eq!([next(&received), next(&received)], [1, 2], "{name}");
    }
}

#[test]
fn every_profile_reaches_a_node_behind_a_router() {
    let near = Host::new();
    let (router, endpoint) = near.router();
    let behind = near.node("behind");
    for profile in [Profile::Client, Profile::Peer, Profile::Auto] {
        let far = Host::new();
        let node = far
            .open(profile, "", &endpoint)
            .create_node(&format!("{profile:?}"))
            .unwrap();
        assert_talk(&behind, &node);
        assert_talk(&router.create_node("router").unwrap(), &node);
    }
    let far = Host::new();
    let _far_router = far.open(Profile::Router, ANY_PORT, &endpoint);
    let beyond = far.node("beyond");
    // Routers pass on declarations at once, but work out their routes 100 ms after they meet.
    for (from, to) in [(&behind, &beyond), (&beyond, &behind)] {
        let topic = format!("/routed/{}", from.name());
        let mut probes = to.subscriber::<u8>(&topic).unwrap();
        let publisher = from.advertise::<u8>(&topic).unwrap();
        until(|| publisher.publish(0).is_ok() && probes.recv(Duration::ZERO).is_ok());
    }
    assert_talk(&behind, &beyond);
}

#[test]
fn two_peers_need_no_router() {
    let (near, far) = (Host::new(), Host::new());
    let listener = near.open(Profile::Peer, ANY_PORT, "");
    assert_eq!(listener.connection(), Connection::Local);
    let dialler = far.open(Profile::Peer, "", &listener.listening()[0]);
    assert_talk(
        &listener.create_node("a").unwrap(),
        &dialler.create_node("b").unwrap(),
    );
    assert_eq!(
        [listener.connection(), dialler.connection()],
        [Connection::Connected; 2]
    );
}

#[test]
fn two_clients_of_one_host_get_each_message_once() {
    let (near, far) = (Host::new(), Host::new());
    let (_router, endpoint) = near.router();
    let (a, b) = (far.client("a", &endpoint), far.client("b", &endpoint));
    let (_subscription, received) = collect::<u32>(&b, "/twice");
    let publisher = a.advertise::<u32>(Topic::new("/twice").latched()).unwrap();
    publisher.wait_for_subscribers(2, LONG).unwrap();
    publisher.publish(1).unwrap();
    assert_eq!(next(&received), 1);
    assert_quiet(&received);
}

#[test]
fn a_local_and_a_remote_subscriber_each_get_all_of_a_stream_in_order() {
    const TOTAL: u64 = 100_000;
    let pair = Pair::remote();
    let readers = [&pair.beside_a("c"), &pair.b].map(|node| collect::<u64>(node, "/stream"));
    let publisher = pair.a.advertise::<u64>("/stream").unwrap();
    publisher.wait_for_subscribers(2, LONG).unwrap();
    for number in 0..TOTAL {
        // On a loaded machine a subscriber may stand still for 100 ms, and would rightly be passed over.
        if number % 500 == 0 {
            until(|| {
                readers
                    .iter()
                    .all(|(reader, _)| reader.statistics().received + 500 >= number)
            });
        }
        assert!(publisher.publish(number).unwrap().is_complete());
    }
    for (_, received) in &readers {
        (0..TOTAL).for_each(|number| assert_eq!(next(received), number));
        assert_quiet(received);
    }
}

#[test]
fn the_network_holds_a_publisher_back_or_counts_what_is_lost() {
    const TOTAL: u64 = 30_000;
    let Pair { a, b, .. } = &Pair::remote();
    let (subscription, received) = collect::<u64>(b, "/flood");
    let publisher = a.advertise::<u64>("/flood").unwrap();
    publisher.wait_for_subscribers(1, LONG).unwrap();
    publisher.publish(0).unwrap();
    assert_eq!(next(&received), 0);
    (1..TOTAL).for_each(|number| _ = publisher.publish(number).unwrap());
    until(|| subscription.statistics().received + subscription.statistics().lost == TOTAL);
    assert!(
        received
            .try_iter()
            .is_sorted_by(|before, after| before < after)
    );
}

#[test]
fn nodes_join_a_router_that_starts_late_and_restarts() {
    let (near, far) = (Host::new(), Host::new());
    let behind = near.node("behind");
    let latched = behind
        .advertise::<u32>(Topic::new("/map").latched())
        .unwrap();
    latched.publish(7).unwrap();
    let proxy = Proxy::to("");
    let client = far
        .open(Profile::Client, "", &proxy.endpoint)
        .create_node("client")
        .unwrap();
    let (_subscription, maps) = collect::<u32>(&client, "/map");
    assert_eq!(
        [&behind, &client].map(|node| node.context().connection()),
        [Connection::Local, Connection::Connecting]
    );
    for round in 0..3 {
        let (router, endpoint) = near.router();
        proxy.mend(&endpoint);
        assert_talk(&behind, &client);
        for node in [&behind, &client].into_iter().filter(|_| round > 0) {
            until(|| diagnostic(node, DiagnosticKind::ConnectionRegained, "").count == round);
        }
        proxy.mend("");
        drop(router);
        for node in [&behind, &client] {
            until(|| diagnostic(node, DiagnosticKind::ConnectionLost, "").count == round + 1);
            until(|| node.context().connection() == Connection::Connecting);
        }
    }
    assert_eq!(maps.try_iter().collect::<Vec<_>>(), [7]);
}

#[test]
fn traffic_and_tokens_come_back_after_a_cut() {
    let (near, far) = (Host::new(), Host::new());
    let (_router, endpoint) = near.router();
    let proxy = Proxy::to(&endpoint);
    let (robot, operator) = (near.node("robot"), far.client("operator", &proxy.endpoint));
    let (_token, publisher) = (
        robot.announce_liveliness().unwrap(),
        robot.advertise::<u32>("/state").unwrap(),
    );
    let (callback, tokens) = recorder::<LivelinessEvent>();
    let _watcher = operator.watch_liveliness("/nodes/**", callback).unwrap();
    let (subscription, received) = collect::<u32>(&operator, "/state");
    for number in [0, 2, 4] {
        assert!(next(&tokens).alive);
        publisher.wait_for_subscribers(1, LONG).unwrap();
        publisher.publish(number).unwrap();
        assert_eq!(
            (next(&received), subscription.statistics().lost),
            (number, u64::from(number / 2))
        );
        proxy.cut();
        assert!(!next(&tokens).alive);
        until(|| publisher.subscribers() == 0);
        publisher.publish(number + 1).unwrap();
        proxy.mend(&endpoint);
    }
    diagnostic(&operator, DiagnosticKind::ConnectionLost, &proxy.endpoint);
    diagnostic(
        &operator,
        DiagnosticKind::ConnectionRegained,
        &proxy.endpoint,
    );
    diagnostic(&operator, DiagnosticKind::MessagesLost, "/state");
    diagnostic(&robot, DiagnosticKind::NodeOffline, "operator");
}

#[test]
fn what_a_publisher_sent_without_a_link_is_lost_to_those_who_were_there_first() {
    let (operator, robot, proxy, _hosts) = &across_a_proxy();
    let mut older = robot.subscriber::<u32>("/goal").unwrap();
    proxy.cut();
    until(|| operator.context().connection() != Connection::Connected);
    let publisher = operator.advertise::<u32>("/goal").unwrap();
    (1..=3).for_each(|number| _ = publisher.publish(number).unwrap());
    // Ages are compared across hosts, so they must differ by more than a message takes to come.
    let born = Instant::now();
    until(|| born.elapsed() > Duration::from_secs(1));
    let mut younger = robot.subscriber::<u32>("/goal").unwrap();
    proxy.mend(&robot.context().listening()[0]);
    publisher.wait_for_subscribers(1, LONG).unwrap();
    publisher.publish(4).unwrap();
    assert_eq!(
        [older.recv(LONG).unwrap(), younger.recv(LONG).unwrap()],
        [4; 2]
    );
    assert_eq!([older.statistics().lost, younger.statistics().lost], [3, 0]);
}

#[test]
fn each_message_of_a_burst_comes_once_with_its_sender_number_and_time() {
    const TOTAL: u64 = 500;
    let (near, far) = (Host::new(), Host::new());
    let (router, endpoint) = near.router();
    let (a, beside) = (far.client("a", &endpoint), far.client("beside", &endpoint));
    let readers = [beside, router.create_node("beyond").unwrap()].map(|node| {
        let (samples, received) = mpsc::channel();
        let note = move |number: &u64, info: &roplat::link::SampleInfo| {
            _ = samples.send((*number, info.clone()));
        };
        let subscription = node.subscribe_samples("/burst", note).unwrap();
        await_declarations(&node, &a);
        (subscription, received, node)
    });
    let publisher = a.advertise::<u64>("/burst").unwrap();
    publisher.wait_for_subscribers(2, LONG).unwrap();
    let began = SystemTime::now() - Duration::from_secs(1);
    (1..=TOTAL).for_each(|number| _ = publisher.publish(number).unwrap());
    let times = began..SystemTime::now() + Duration::from_secs(1);
    for (_, received, _) in &readers {
        for expected in 1..=TOTAL {
            let (number, info) = next(received);
            assert_eq!((number, info.sequence()), (expected, Some(expected)));
            assert_eq!((info.topic(), info.sender()), ("/burst", Some("a")));
            assert!(times.contains(&info.publish_time().unwrap()));
        }
        assert_quiet(received);
    }
}

#[test]
fn the_exit_condition_ends_the_retries() {
    let (host, closed) = (Host::new(), Proxy::to(""));
    for profile in [Profile::Client, Profile::Peer] {
        let (mut options, is_over) = (
            host.options(profile, "", &closed.endpoint),
            Arc::new(AtomicBool::new(false)),
        );
        let asked = Arc::clone(&is_over);
        options.link.exit_condition = Some(Arc::new(move || asked.load(Relaxed)));
        let context = Context::new(options).unwrap();
        assert!(matches!(context.wait_connected(SHORT), Err(Error::Timeout)));
        is_over.store(true, Relaxed);
        assert!(matches!(context.wait_connected(LONG), Err(Error::Closed)));
        assert_eq!(context.connection(), Connection::Stopped);
        assert_talk(&context.create_node("a").unwrap(), &host.node("b"));
    }
}

#[test]
fn link_works_inside_a_single_threaded_executor_and_a_long_directory() {
    let (near, far) = (Host::new(), Host::new());
    let deep = |profile, listen| {
        let mut options = near.options(profile, listen, "");
        options.link.runtime_dir = Some(near.path().join("a #long? name".repeat(12)));
        Context::new(options).unwrap()
    };
    tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap()
        .block_on(async {
            let router = deep(Profile::Router, ANY_PORT);
            assert_talk(
                &deep(Profile::Auto, "").create_node("a").unwrap(),
                &far.client("b", &router.listening()[0]),
            );
        });
}

/// Two hosts, with the proxy between them.
fn across_a_proxy() -> (Node, Node, Proxy, [Host; 2]) {
    let hosts = [Host::new(), Host::new()];
    let robot = hosts[0].open(Profile::Router, ANY_PORT, "");
    let proxy = Proxy::to(&robot.listening()[0]);
    (
        hosts[1].client("operator", &proxy.endpoint),
        robot.create_node("robot").unwrap(),
        proxy,
        hosts,
    )
}

fn accounted(counts: Statistics) -> u64 {
    counts.received + counts.lost + counts.expired
}

#[test]
fn no_expired_command_comes_through_a_stalled_link() {
    const LIFESPAN: Duration = Duration::from_millis(500);
    let (operator, robot, proxy, _hosts) = &across_a_proxy();
    let (ages, delivered) = mpsc::channel();
    let on_command = move |sent: &u64, info: &roplat::link::SampleInfo| {
        // The subscriber's own account of the age shows a pause between its check and this line.
        _ = ages.send((Duration::from_nanos(clock::now() - sent), info.age()));
    };
    let commands = robot.subscribe_samples("/command", on_command).unwrap();
    let bulk = robot.subscribe("/bulk", |_: &Vec<u8>| {}).unwrap();
    await_declarations(robot, operator);
    let command = operator
        .advertise::<u64>(
            Topic::new("/command")
                .lifespan(LIFESPAN)
                .priority(Priority::High),
        )
        .unwrap();
    let chunk = operator
        .advertise::<Vec<u8>>(Topic::new("/bulk").priority(Priority::Low))
        .unwrap();

    proxy.throttle(Some(4 << 20));
    let (mut orders, mut chunks) = (0, 0);
    let mut order = || {
        command.publish(clock::now()).unwrap();
        orders += 1;
    };
    // First before the robot knows the operator's clock, and then with it.
    for _ in 0..2 {
        proxy.stall(true);
        let start = Instant::now();
        while start.elapsed() < Duration::from_secs(3) {
            order();
            chunk.try_publish(vec![0; 32 << 10]).unwrap();
            chunks += 1;
            thread::sleep(Duration::from_millis(10));
        }
        proxy.stall(false);
        let before = commands.statistics().received;
        until(|| {
            order();
            commands.statistics().received > before + 50 && accounted(bulk.statistics()) == chunks
        });
    }
    until(|| accounted(commands.statistics()) == orders);
    assert!(commands.statistics().expired + commands.statistics().lost > 0);
    for (age, believed) in delivered.try_iter() {
        assert!(
            age <= believed && age < LIFESPAN * 3,
            "a command of {age:?} was taken for {believed:?}"
        );
    }
}

#[test]
fn a_high_priority_overtakes_bulk_data() {
    let (operator, robot, proxy, _hosts) = &across_a_proxy();
    let (_subscription, arrivals) = collect::<Vec<u8>>(robot, "/link/*");
    await_declarations(robot, operator);
    let bulk = operator
        .advertise::<Vec<u8>>(Topic::new("/link/bulk").priority(Priority::Low))
        .unwrap();
    let stop = operator
        .advertise::<Vec<u8>>(Topic::new("/link/stop").priority(Priority::High))
        .unwrap();
    proxy.throttle(Some(4 << 20));
    // One message, far larger than what the sockets hold, which at an equal priority would go whole.
    bulk.publish(vec![0; 16 << 20]).unwrap();
    until(|| proxy.relayed() > 1 << 20);
    stop.publish(vec![1]).unwrap();
    assert_eq!(next(&arrivals).len(), 1);
    proxy.throttle(None);
    assert_eq!(next(&arrivals).len(), 16 << 20);
}

#[test]
fn traffic_resumes_between_two_network_namespaces() {
    let isolated = ["unshare", "--user", "--map-root-user", "--net"];
    let probe = Command::new(isolated[0])
        .args(&isolated[1..])
        .args(["true"])
        .output();
    if !probe.as_ref().is_ok_and(|probe| probe.status.success()) {
        return eprintln!(
            "this user may not make network namespaces, so only the proxy cuts links: {probe:?}"
        );
    }
    assert_eq!(
        Actor::start(&mut command(&Host::new(), &isolated, "near")).last_words(),
        ["resumed"]
    );
}

fn ip(arguments: &str) {
    assert!(
        Command::new("ip")
            .args(arguments.split(' '))
            .status()
            .unwrap()
            .success(),
        "ip {arguments}"
    );
}

/// Runs in a network namespace of its own, and joins a second one to it.
pub fn near_namespace() {
    let (near, far) = (Host::new(), Host::new());
    let mut remote = command(&far, &["unshare", "--net"], "far");
    remote
        .env("ROPLAT_LINK_PROFILE", "router")
        .env("ROPLAT_LINK_LISTEN", "tcp/192.0.2.2:7000");
    let mut remote = Actor::start(&mut remote).ready();
    ip(&format!(
        "link add near type veth peer name far netns {}",
        remote.id()
    ));
    ip("address add 192.0.2.1/24 dev near");
    ip("link set near up");
    remote.prompt();
    let node = near.client("near", "tcp/192.0.2.2:7000");
    let (_subscription, received) = collect::<u64>(&node, "/pulse");
    next(&received);
    ip("link set near down");
    diagnostic(&node, DiagnosticKind::ConnectionLost, "192.0.2.2");
    received.try_iter().count();
    ip("link set near up");
    diagnostic(&node, DiagnosticKind::ConnectionRegained, "192.0.2.2");
    next(&received);
    say("resumed");
}

pub fn far_namespace() {
    say("ready");
    pause();
    ip("address add 192.0.2.2/24 dev far");
    ip("link set far up");
    let node = actors::init().create_node("far").unwrap();
    let publisher = node.advertise::<u64>("/pulse").unwrap();
    let _timer = node
        .create_timer(Duration::from_millis(20), move || _ = publisher.publish(1))
        .unwrap();
    pause();
}
