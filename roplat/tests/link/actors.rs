//! Other processes: this program again, in a role.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{self, Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, SystemTime};
use std::{env, thread};

use roplat::link::{Options, Topic};
use roplat::{Error, RuntimeOptions};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Host, LONG, next, until};

/// Marks an actor's own lines among those of the test harness.
const MARK: &str = "actor: ";

pub struct Actor {
    child: Child,
    lines: Receiver<String>,
}

/// The command of an actor on `host`. `prefix` is a program that runs it, with its arguments.
pub fn command(host: &Host, prefix: &[&str], role: &str) -> Command {
    let program = env::current_exe().unwrap();
    let words = [
        prefix,
        &[
            program.to_str().unwrap(),
            "--exact",
            "actors::act",
            "--ignored",
            "--nocapture",
        ],
    ]
    .concat();
    let mut command = Command::new(words[0]);
    command
        .args(&words[1..])
        .env("LINK_ACTOR", role)
        .env("ROPLAT_RUNTIME_DIR", host.path());
    command
}

impl Actor {
    pub fn new(host: &Host, role: &str) -> Self {
        Self::start(&mut command(host, &[], role))
    }

    pub fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (output, (sender, lines)) = (
            BufReader::new(child.stdout.take().unwrap()),
            mpsc::channel(),
        );
        thread::spawn(move || {
            for line in output.lines().map_while(Result::ok) {
                line.split_once(MARK)
                    .inspect(|(_, said)| _ = sender.send(said.to_string()));
            }
        });
        Self { child, lines }
    }

    #[track_caller]
    pub fn hear(&self) -> String {
        next(&self.lines)
    }

    #[track_caller]
    pub fn ready(self) -> Self {
        assert_eq!(self.hear(), "ready");
        self
    }

    /// Ends the actor's [`pause`].
    pub fn prompt(&mut self) {
        writeln!(self.child.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Ends it, and gives the lines that have not been heard.
    pub fn last_words(mut self) -> Vec<String> {
        // Waiting closes its input, which ends any pause.
        assert!(self.child.wait().unwrap().success());
        self.lines.iter().collect()
    }

    pub fn finish(self) {
        self.last_words();
    }
}

impl Drop for Actor {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn say(line: impl std::fmt::Display) {
    println!("{MARK}{line}");
}

pub fn pause() {
    io::stdin().read_line(&mut String::new()).unwrap();
}

pub fn init() -> roplat::link::Context {
    let link = Options {
        retry_interval: Duration::from_millis(50),
        ..Options::default()
    };
    roplat::init(RuntimeOptions {
        robot_id: "r1".into(),
        namespace_name: "lab".into(),
        link,
    })
    .unwrap()
}

#[test]
#[ignore = "the other tests run this as their child process"]
fn act() {
    let role = env::var("LINK_ACTOR").expect("a role");
    match role.split(' ').collect::<Vec<_>>()[..] {
        ["once", number] => publish_once(number.parse().unwrap()),
        ["count", total] => count(total.parse().unwrap()),
        ["serve", number] => serve_and_call(number.parse().unwrap()),
        ["node", name, topics] => be_a_node(name, topics.parse().unwrap()),
        ["hang"] => hang_in_a_call(),
        ["clock"] => outlive_a_clock_jump(),
        ["fork"] => fork(),
        ["spin"] => spin(),
        ["near"] => crate::network::near_namespace(),
        ["far"] => crate::network::far_namespace(),
        _ => panic!("there is no role {role}"),
    }
}

/// Every other one exits with nothing dropped.
fn publish_once(number: u64) {
    let context = init();
    if env::var_os("ROPLAT_LINK_CONNECT").is_some() {
        context.wait_connected(LONG).unwrap();
    }
    let node = roplat::create_node("once").unwrap();
    let publisher = node.advertise::<u64>("/once").unwrap();
    publisher.publish(number).unwrap();
    if number.is_multiple_of(2) {
        process::exit(0);
    }
}

fn count(total: u64) {
    let mut subscriber = init()
        .create_node("frozen")
        .unwrap()
        .subscriber::<u64>("/load")
        .unwrap();
    say("ready");
    let mut last = None;
    while last != Some(total - 1) {
        let number = Some(subscriber.recv(LONG).unwrap());
        assert!(number > last);
        last = number;
    }
    say(format_args!(
        "{} {}",
        subscriber.statistics().received,
        subscriber.statistics().lost
    ));
}

/// Offers a service that all offer, and calls it with numbers of its own.
fn serve_and_call(number: u64) {
    let node = init().create_node(&format!("n{number}")).unwrap();
    let client = node.create_client::<u64, u64>("/double").unwrap();
    let double = |request: &u64| {
        say(format_args!("ran {request}"));
        request * 2
    };
    let _service = node.create_service("/double", double).unwrap();
    for request in number * 10..number * 10 + 10 {
        assert_eq!(client.call(request, LONG).unwrap(), request * 2);
    }
    say("done");
    pause();
}

fn be_a_node(name: &str, topics: usize) {
    let node = init().create_node(name).unwrap();
    let advertise = |index| {
        node.advertise::<u64>(Topic::new(format!("/{name}/t{index}")).latched())
            .unwrap()
    };
    let publishers: Vec<_> = (0..topics).map(advertise).collect();
    let _token = node.announce_liveliness().unwrap();
    say("ready");
    pause();
    publishers
        .iter()
        .for_each(|publisher| _ = publisher.publish(7).unwrap());
    pause();
}

fn hang_in_a_call() {
    let node = init().create_node("server").unwrap();
    let hang = |_: &u64| -> u64 {
        say("called");
        loop {
            thread::park();
        }
    };
    let _service = node.create_service("/hang", hang).unwrap();
    say("ready");
    pause();
    process::exit(0);
}

fn outlive_a_clock_jump() {
    let node = init().create_node("jumper").unwrap();
    let publisher = node
        .advertise::<u64>(Topic::new("/ticks").lifespan(Duration::from_secs(30)))
        .unwrap();
    let _timer = node
        .create_timer(Duration::from_millis(20), move || _ = publisher.publish(1))
        .unwrap();
    let client = node.create_client::<u64, u64>("/nobody").unwrap();
    let (_token, before) = (node.announce_liveliness().unwrap(), SystemTime::now());
    say("ready");
    let start = std::time::Instant::now();
    let call = thread::spawn(move || client.call(0, Duration::from_secs(2)));
    let jump = || {
        SystemTime::now()
            .duration_since(before)
            .unwrap_or_else(|back| back.duration())
    };
    until(|| jump() > Duration::from_secs(3000));
    assert!(matches!(call.join().unwrap(), Err(Error::NoServer { .. })));
    assert!(start.elapsed() >= Duration::from_secs(2));
    say("jumped");
    pause();
}

/// The child uses what it has inherited and then a context of its own, and stays until the input ends.
fn fork() {
    let node = init().create_node("parent").unwrap();
    let (publisher, token) = (
        node.advertise::<u64>("/forked").unwrap(),
        node.announce_liveliness().unwrap(),
    );
    let (mut subscriber, client) = (
        node.subscriber::<u64>("/x").unwrap(),
        node.create_client::<u64, u64>("/x").unwrap(),
    );
    let timer = node.create_timer(LONG, || {}).unwrap();
    // SAFETY: the child only uses this library, which provides for it, and glibc's allocator, which does too.
    if unsafe { libc::fork() } != 0 {
        pause();
        publisher.publish(1).unwrap();
        loop {
            thread::park();
        }
    }
    assert!(matches!(publisher.publish(0), Err(Error::Forked)));
    assert!(matches!(subscriber.recv(LONG), Err(Error::Forked)));
    assert!(matches!(client.call(0, LONG), Err(Error::Forked)));
    assert!(matches!(node.advertise::<u64>("/y"), Err(Error::Forked)));
    drop((publisher, token, subscriber, client, timer, node));
    let node = init().create_node("child").unwrap();
    let (mut orders, _token) = (
        node.subscriber::<u64>("/end").unwrap(),
        node.announce_liveliness().unwrap(),
    );
    say("ready");
    orders.recv(LONG).unwrap();
    process::exit(0);
}

fn spin() {
    assert!(matches!(
        roplat::create_node("early"),
        Err(Error::InvalidArgument(_))
    ));
    init();
    assert!(matches!(roplat::init("r2"), Err(Error::InUse(_))));
    let node = roplat::create_node("spinner").unwrap();
    node.parameters()
        .declare(roplat::node::Declaration::new("gain", 1.0))
        .unwrap();
    let _orders = node
        .subscribe("/end", |_: &u64| roplat::shutdown())
        .unwrap();
    say(node.parameters().get::<f64>("gain").unwrap());
    roplat::spin().unwrap();
    assert!(node.context().is_closed());
    assert_eq!(roplat::init("r2").unwrap().robot_id(), "r2");
}
