//! Hosts, routes between nodes, and patient waiting.

use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use roplat::link::{
    Codec, Context, Diagnostic, DiagnosticKind, Options, Profile, Subscription, Topic,
};
use roplat::node::Node;
use roplat::{RuntimeOptions, roplat_msg};
use tempfile::TempDir;

/// Far more than anything takes on a loaded machine.
pub const LONG: Duration = Duration::from_secs(60);
/// How long a test looks for something that must not come.
pub const SHORT: Duration = Duration::from_millis(200);
pub const ANY_PORT: &str = "tcp/127.0.0.1:0";

#[roplat_msg]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Command {
    pub speed: f32,
    pub brake: bool,
}

pub struct Host(TempDir);

impl Host {
    pub fn new() -> Self {
        Self(tempfile::tempdir_in("/dev/shm").unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn options(&self, profile: Profile, listen: &str, connect: &str) -> RuntimeOptions {
        let link = Options {
            profile,
            listen: listen.into(),
            connect: connect.into(),
            retry_interval: Duration::from_millis(50),
            runtime_dir: Some(self.path().into()),
            ..Options::default()
        };
        RuntimeOptions {
            robot_id: "r1".into(),
            namespace_name: "lab".into(),
            link,
        }
    }

    pub fn open(&self, profile: Profile, listen: &str, connect: &str) -> Context {
        Context::new(self.options(profile, listen, connect)).unwrap()
    }

    /// A node with a context of its own.
    pub fn node(&self, name: &str) -> Node {
        self.open(Profile::Auto, "", "").create_node(name).unwrap()
    }

    /// A router, and its endpoint.
    pub fn router(&self) -> (Context, String) {
        let router = self.open(Profile::Router, ANY_PORT, "");
        let endpoint = router.listening().remove(0);
        (router, endpoint)
    }

    pub fn client(&self, name: &str, endpoint: &str) -> Node {
        let context = self.open(Profile::Client, "", endpoint);
        context.wait_connected(LONG).unwrap();
        context.create_node(name).unwrap()
    }
}

/// The nodes `a` and `b`.
pub struct Pair {
    pub a: Node,
    pub b: Node,
    _router: Option<Context>,
    hosts: [Host; 2],
}

impl Pair {
    pub fn local() -> Self {
        let hosts = [Host::new(), Host::new()];
        Self {
            a: hosts[0].node("a"),
            b: hosts[0].node("b"),
            _router: None,
            hosts,
        }
    }

    /// Another node on the host of `a`.
    pub fn beside_a(&self, name: &str) -> Node {
        self.hosts[0].node(name)
    }

    /// `a` is behind its host's router, and `b` is a client of that.
    pub fn remote() -> Self {
        let hosts = [Host::new(), Host::new()];
        let (router, endpoint) = hosts[0].router();
        let (a, b) = (hosts[0].node("a"), hosts[1].client("b", &endpoint));
        a.context().wait_connected(LONG).unwrap();
        Self {
            a,
            b,
            _router: Some(router),
            hosts,
        }
    }
}

/// Runs each function of a [`Pair`] as two tests: over shared memory and over the network.
macro_rules! on_both_routes {
    ($($test:ident),* $(,)?) => {
        mod local {
            $(#[test] fn $test() { super::$test(&$crate::support::Pair::local()) })*
        }
        mod remote {
            $(#[test] fn $test() { super::$test(&$crate::support::Pair::remote()) })*
        }
    };
}
pub(crate) use on_both_routes;

#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < LONG, "it never came true");
        thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn until(mut holds: impl FnMut() -> bool) {
    eventually(|| holds().then_some(()));
}

#[track_caller]
pub fn diagnostic(node: &Node, kind: DiagnosticKind, subject: &str) -> Diagnostic {
    eventually(|| {
        node.diagnostics()
            .into_iter()
            .find(|found| found.kind == kind && found.subject.contains(subject))
    })
}

/// Waits until the subscribers of `from` are known to `to`: declarations travel in order.
pub fn await_declarations(from: &Node, to: &Node) {
    let topic = format!("/declared/{}", from.name());
    let _last = from.subscriber::<u8>(&topic).unwrap();
    to.advertise::<u8>(&topic)
        .unwrap()
        .wait_for_subscribers(1, LONG)
        .unwrap();
}

/// A callback, and what it has been called with.
pub fn recorder<T: Clone + Send>() -> (impl FnMut(&T) + Send, Receiver<T>) {
    let (sender, receiver) = mpsc::channel();
    (move |value: &T| _ = sender.send(value.clone()), receiver)
}

pub fn collect<T: Codec + Clone>(
    node: &Node,
    topic: impl Into<Topic>,
) -> (Subscription, Receiver<T>) {
    let (callback, received) = recorder();
    (node.subscribe(topic, callback).unwrap(), received)
}

#[track_caller]
pub fn next<T>(received: &Receiver<T>) -> T {
    received.recv_timeout(LONG).unwrap()
}

#[track_caller]
pub fn assert_quiet<T: std::fmt::Debug>(received: &Receiver<T>) {
    let extra = received.recv_timeout(SHORT);
    assert!(extra.is_err(), "one more came: {extra:?}");
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from: {text}");
    }
}

/// Few in the tests, and many in `make soak`.
pub fn rounds(quick: u64, soak: u64) -> u64 {
    if std::env::var_os("ROPLAT_SOAK").is_some() {
        soak
    } else {
        quick
    }
}
