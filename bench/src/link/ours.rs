//! Link, with default options.

use std::time::{Duration, Instant};
use std::{fs, mem, thread};

use roplat::RuntimeOptions;
use roplat::link::{Context, MessageType, Options, Profile};
use roplat::node::Node;

use super::scenario::{
    Contestant, FRAME, Load, Route, Side, Words, directory, learn, number, tell,
};
use crate::channels::scenario::{mark, marked};
use crate::trial::processor_time;

const PATIENCE: Duration = Duration::from_secs(10);

pub struct Link(Node);

fn listen(profile: Profile, runtime_dir: Option<std::path::PathBuf>) -> Context {
    let link = Options {
        profile,
        listen: "tcp/127.0.0.1:0".into(),
        runtime_dir,
        ..Options::default()
    };
    let context = roplat::init(RuntimeOptions {
        link,
        .."bench".into()
    })
    .unwrap();
    tell("endpoint", &context.listening()[0]);
    context
}

impl Link {
    pub fn open(route: Route, side: Side) -> Self {
        let context = match (route, side) {
            (Route::Local, _) => roplat::init("bench").unwrap(),
            (Route::Tcp, Side::Pong) => listen(Profile::Peer, Some(directory().join("far"))),
            (Route::Tcp, Side::Ping) => {
                let link = Options {
                    profile: Profile::Peer,
                    connect: learn("endpoint"),
                    ..Options::default()
                };
                roplat::init(RuntimeOptions {
                    link,
                    .."bench".into()
                })
                .unwrap()
            }
        };
        Self(
            context
                .create_node(if side == Side::Ping { "ping" } else { "pong" })
                .unwrap(),
        )
    }
}

impl Contestant for Link {
    fn publisher(&self, topic: &str, load: Load) -> impl FnMut(u64) + Send + 'static {
        let mut frames = (load != Load::Words).then(|| self.0.advertise::<Vec<u8>>(topic).unwrap());
        let words = (load == Load::Words).then(|| self.0.advertise::<Words>(topic).unwrap());
        let raw = frames
            .as_ref()
            .map(|frames| frames.raw())
            .or(words.as_ref().map(|words| words.raw()));
        raw.unwrap().wait_for_subscribers(1, PATIENCE).unwrap();
        let mut own = load.buffer();
        move |number| {
            if let Some(words) = &words {
                words.publish([number; 4]).unwrap();
            } else if let (Some(frames), Some(own)) = (&frames, &mut own) {
                mark(own, number, |byte| byte);
                frames.publish(&*own).unwrap();
            } else if let Some(frames) = &mut frames {
                let mut frame = frames.loan_bytes(FRAME).unwrap();
                mark(&mut frame, number, |byte| byte);
                frame.commit().unwrap();
            }
        }
    }

    fn subscribe(
        &self,
        topic: &str,
        load: Load,
        mut callback: impl FnMut(u64) + Send + Sync + 'static,
    ) {
        let subscription = match load {
            Load::Words => self
                .0
                .subscribe(topic, move |words: &Words| callback(number(words))),
            _ => self
                .0
                .subscriber_raw(topic, &MessageType::BYTES)
                .unwrap()
                .with_callback(move |frame, _| {
                    callback(marked(frame));
                    Ok(())
                }),
        };
        mem::forget(subscription.unwrap());
    }

    fn serve(&self, service: &str) {
        mem::forget(
            self.0
                .create_service(service, |words: &Words| [number(words); 4])
                .unwrap(),
        );
    }

    fn client(&self, service: &str) -> impl FnMut(u64) -> u64 {
        let client = self.0.create_client::<Words, Words>(service).unwrap();
        move |request| number(&client.call([request; 4], PATIENCE).unwrap())
    }
}

/// Times `init`, and then takes the load of a node that does nothing. Over TCP, the other side is its router.
pub fn idle(route: Route, side: Side) {
    if side == Side::Pong {
        let _router = (route == Route::Tcp).then(|| listen(Profile::Router, None));
        learn("done");
        return;
    }
    (route == Route::Tcp).then(|| learn("endpoint"));
    let start = Instant::now();
    roplat::init("bench").unwrap();
    let (init, _node) = (start.elapsed(), roplat::create_node("idle").unwrap());
    let with_node = start.elapsed();
    thread::sleep(Duration::from_millis(100));
    let (start, used) = (Instant::now(), processor_time());
    thread::sleep(Duration::from_secs(2));
    println!(
        "{}\n{}%",
        init.as_nanos(),
        100.0 * (processor_time() - used) / start.elapsed().as_secs_f64()
    );
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let resident = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))
        .unwrap()
        .trim();
    eprintln!("with its node: {with_node:.1?}, {resident} resident");
    tell("done", "");
}
