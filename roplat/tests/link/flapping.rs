//! A link that comes and goes faster than zenoh can settle, as Wi-Fi does at the edge of its range.

use std::thread;
use std::time::Duration;

use roplat::link::{Context, LivelinessEvent, Profile, Topic};

use crate::proxy::Proxy;
use crate::support::*;

fn traffic_resumes(listener: Profile, dialler: Profile, listen: &str) {
    let (near, far) = (Host::new(), Host::new());
    let listening = near.open(listener, ANY_PORT, "");
    let endpoint = listening.listening().remove(0);
    let proxy = Proxy::to(&endpoint);
    let mut options = far.options(dialler, listen, &proxy.endpoint);
    options.link.retry_interval = Duration::from_millis(2);
    let dialling = Context::new(options).unwrap();
    let ports = dialling.listening();
    let (a, b) = (listening.create_node("a"), dialling.create_node("b"));
    let (a, b) = (a.unwrap(), b.unwrap());
    let mut ways = [(&a, &b, "/there"), (&b, &a, "/back")].map(|(from, to, topic)| {
        let subscriber = to.subscriber::<u64>(Topic::new(topic).keep_last(1));
        (from.advertise::<u64>(topic).unwrap(), subscriber.unwrap())
    });
    let (callback, tokens) = recorder::<LivelinessEvent>();
    let _watcher = b.watch_liveliness("/token", callback).unwrap();

    let mut random = fastrand::Rng::with_seed(8);
    for round in 0..rounds(8, 200) {
        let token = a.announce_token("/token").unwrap();
        assert!(next(&tokens).alive);
        proxy.cut();
        assert!(!next(&tokens).alive);
        drop(token);
        for _ in 0..5 {
            proxy.mend(&endpoint);
            thread::sleep(Duration::from_micros(random.u64(..20_000)));
            proxy.cut();
        }
        proxy.mend(&endpoint);
        for (publisher, subscriber) in &mut ways {
            until(|| {
                publisher.publish(round).unwrap();
                subscriber.recv(Duration::from_millis(5)).ok() == Some(round)
            });
        }
        // The token may have been seen again before it was dropped, but it is not left standing.
        let mut is_alive = false;
        until(|| {
            tokens.try_iter().for_each(|event| is_alive = event.alive);
            !is_alive
        });
    }
    assert_eq!(dialling.listening(), ports);
}

#[test]
fn traffic_resumes_between_peers() {
    traffic_resumes(Profile::Peer, Profile::Peer, "");
}

#[test]
fn traffic_resumes_between_a_router_and_a_client() {
    traffic_resumes(Profile::Router, Profile::Client, "");
}

#[test]
fn traffic_resumes_between_routers() {
    traffic_resumes(Profile::Router, Profile::Router, ANY_PORT);
}
