//! Names, options, and what stays apart.

use std::collections::HashSet;
use std::fs;
use std::time::Duration;

use roplat::link::{Connection, Context, Profile, Topic};
use roplat::{Error, RuntimeOptions};

use crate::actors::Actor;
use crate::support::*;

#[test]
fn nothing_crosses_between_robots_or_namespaces() {
    let (near, far) = (Host::new(), Host::new());
    let (_router, endpoint) = near.router();
    let open = |host: &Host, profile, connect: &str, robot: &str, namespace: &str| {
        let options = RuntimeOptions {
            robot_id: robot.into(),
            namespace_name: namespace.into(),
            ..host.options(profile, "", connect)
        };
        let context = Context::new(options).unwrap();
        context.wait_connected(LONG).unwrap();
        context.create_node("n").unwrap()
    };
    let listener = open(&near, Profile::Auto, "", "r1", "lab");
    let mut everything = listener.subscriber::<Vec<u8>>("/x/**").unwrap();
    let (callback, tokens) = recorder();
    let _watcher = listener.watch_liveliness("/**", callback).unwrap();
    for (robot, namespace) in [("r10", "lab"), ("r", "lab"), ("r1", "lab2"), ("r1", "")] {
        for stranger in [
            open(&near, Profile::Auto, "", robot, namespace),
            open(&far, Profile::Client, &endpoint, robot, namespace),
        ] {
            let (publisher, _token) = (
                stranger.advertise::<u8>("/x/y").unwrap(),
                stranger.announce_liveliness().unwrap(),
            );
            publisher.publish(1).unwrap();
            assert_eq!(publisher.subscribers(), 0);
        }
    }
    // An empty namespace drops out of the key, so from there a namespace is a part of the name.
    open(&near, Profile::Auto, "", "r1", "")
        .advertise::<u8>("/lab/x/y")
        .unwrap()
        .publish(2)
        .unwrap();
    assert_eq!(everything.recv(LONG).unwrap(), [2]);
    assert_quiet(&tokens);
    assert!(everything.try_recv().is_none() && listener.diagnostics().is_empty());
}

#[test]
fn a_bad_name_is_refused_with_its_character() {
    let host = Host::new();
    for (robot, namespace, fault) in [
        ("r*", "", "'*'"),
        ("a/b", "", "'/'"),
        ("", "", "empty"),
        ("r1", "a/**", "'*'"),
        ("r1", "a b", "' '"),
    ] {
        let options = RuntimeOptions {
            robot_id: robot.into(),
            namespace_name: namespace.into(),
            ..host.options(Profile::Auto, "", "")
        };
        assert_mentions(Context::new(options).unwrap_err(), &[fault]);
    }
    let (node, long) = (host.node("n"), "x".repeat(1000));
    let names = [
        ("/a/*", "'*'"),
        ("/a#b", "'#'"),
        ("/@nodes", "'@'"),
        ("/a\x1b", "\\u{1b}"),
        ("/a//b", "two in a row"),
        ("", "empty"),
        (&long, "200 bytes"),
    ];
    for (name, fault) in names {
        assert_mentions(node.advertise::<u8>(name).unwrap_err(), &[fault]);
        assert_mentions(node.create_client::<u8, u8>(name).unwrap_err(), &[fault]);
        assert_mentions(node.announce_token(name).unwrap_err(), &[fault]);
    }
    assert_mentions(node.subscriber::<u8>("/a*").unwrap_err(), &["whole parts"]);
    assert_mentions(node.context().create_node("a/b").unwrap_err(), &["'/'"]);
    for topic in [
        Topic::new("/t").keep_last(0),
        Topic::new("/t").lifespan(Duration::ZERO),
    ] {
        assert!(matches!(
            node.subscriber::<u8>(topic),
            Err(Error::InvalidArgument(_))
        ));
    }
    for name in ["/../../机器人/.", &long[..200 - "openember/r1/lab/".len()]] {
        let mut subscriber = node.subscriber::<u8>(name).unwrap();
        node.advertise::<u8>(name).unwrap().publish(1).unwrap();
        assert_eq!(subscriber.recv(LONG).unwrap(), 1);
    }
}

#[test]
fn bad_options_are_refused() {
    let host = Host::new();
    let refusal = |profile, listen: &str, connect: &str| {
        Context::new(host.options(profile, listen, connect)).unwrap_err()
    };
    for endpoint in [
        "127.0.0.1:1",
        "udp/127.0.0.1:1",
        "tls/127.0.0.1:1",
        "tcp/127.0.0.1",
        "tcp/127.0.0.1:1#iface=lo",
    ] {
        assert_mentions(
            refusal(Profile::Peer, "", endpoint),
            &[endpoint, "tcp/HOST:PORT"],
        );
    }
    assert_mentions(
        refusal(Profile::Client, ANY_PORT, "tcp/127.0.0.1:1"),
        &["does not listen"],
    );
    assert_mentions(
        "bridge".parse::<Profile>().unwrap_err(),
        &["auto, peer, router or client"],
    );
    let (_router, taken) = host.router();
    assert_mentions(
        refusal(Profile::Router, ANY_PORT, ""),
        &["already has a router"],
    );
    assert_mentions(refusal(Profile::Peer, &taken, ""), &[&taken, "in use"]);
}

#[test]
fn by_default_no_network_socket_is_open() {
    let host = Host::new();
    assert_eq!(host.node("n").context().connection(), Connection::Local);
    let alone = Actor::new(&host, "node alone 1").ready();
    let _router = host.router();
    let joined = Actor::new(&host, "node joined 1").ready();
    for actor in [alone, joined] {
        let process = format!("/proc/{}", actor.id());
        let targets = fs::read_dir(format!("{process}/fd"))
            .unwrap()
            .filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
        let inode = |target: std::path::PathBuf| {
            Some(target.to_str()?.strip_prefix("socket:[")?.replace(']', ""))
        };
        let sockets: HashSet<_> = targets.filter_map(inode).collect();
        for table in ["tcp", "tcp6", "udp", "udp6"] {
            let lines = fs::read_to_string(format!("{process}/net/{table}")).unwrap_or_default();
            assert!(
                !lines
                    .lines()
                    .any(|line| sockets.contains(line.split_whitespace().nth(9).unwrap())),
                "{table}"
            );
        }
    }
}
