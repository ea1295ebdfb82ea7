//! What both contestants do, written once.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

pub const FRAME: usize = 1 << 20;

/// A message of 32 bytes. Every word is written, and every word is read.
pub type Words = [u64; 4];

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    /// Measures and prints.
    Ping,
    Pong,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Local,
    Tcp,
}

/// What a message is. The number marks both ends of a frame or of bytes.
#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    Words,
    /// A loan of [`FRAME`] bytes.
    Frame,
    /// So many bytes, copied from the sender's own buffer.
    Bytes(usize),
}

impl Load {
    /// The sender's own buffer.
    pub fn buffer(self) -> Option<Vec<u8>> {
        match self {
            Self::Bytes(len) => Some(vec![1; len]),
            _ => None,
        }
    }
}

/// A middleware. Its handles are leaked, since a trial ends with its process.
pub trait Contestant {
    /// Waits for a subscriber.
    fn publisher(&self, topic: &str, load: Load) -> impl FnMut(u64) + Send + 'static;
    fn subscribe(&self, topic: &str, load: Load, callback: impl FnMut(u64) + Send + Sync + 'static);
    fn serve(&self, service: &str);
    /// Waits for a server, which answers with the request.
    fn client(&self, service: &str) -> impl FnMut(u64) -> u64;
}

pub fn number(words: &Words) -> u64 {
    words.iter().fold(0, |all, word| all | word)
}

pub fn directory() -> PathBuf {
    env::var_os("ROPLAT_RUNTIME_DIR")
        .expect("a runtime directory")
        .into()
}

/// Leaves a note for the other side.
pub fn tell(subject: &str, text: &str) {
    let draft = directory().join("draft").with_extension(subject);
    fs::write(&draft, text)
        .and_then(|()| fs::rename(&draft, directory().join(subject)))
        .expect("a note");
}

pub fn learn(subject: &str) -> String {
    loop {
        match fs::read_to_string(directory().join(subject)) {
            Ok(text) => return text,
            Err(_) => thread::sleep(Duration::from_millis(20)),
        }
    }
}

/// Times batches of steps, after some to warm up.
pub struct Stopwatch {
    batch: u64,
    steps: u64,
    laps: Vec<Instant>,
}

const WARM_UP: usize = 10;
const BATCHES: usize = 60;

impl Stopwatch {
    pub fn new(batch: u64) -> Self {
        Self {
            batch,
            steps: 0,
            laps: Vec::with_capacity(WARM_UP + BATCHES),
        }
    }

    /// Counts a step. After the last, it prints the time of one step for each batch and says so.
    pub fn is_last(&mut self) -> bool {
        self.steps += 1;
        if !self.steps.is_multiple_of(self.batch) {
            return false;
        }
        self.laps.push(Instant::now());
        if self.laps.len() < WARM_UP + BATCHES {
            return false;
        }
        for lap in self.laps[WARM_UP..].windows(2) {
            println!(
                "{}",
                (lap[1] - lap[0]).as_nanos() as f64 / self.batch as f64
            );
        }
        true
    }
}

pub fn play(contestant: &impl Contestant, scenario: &str, side: Side) {
    const STREAM_BATCH: u64 = 8192;
    let count = |prefix| scenario.strip_prefix(prefix)?.parse::<usize>().ok();
    let load = match count("bytes-") {
        Some(len) => Load::Bytes(len),
        None if scenario == "frame" => Load::Frame,
        None => Load::Words,
    };
    let (subscribers, (finish, finished)) = (count("subscribers-").unwrap_or(1), mpsc::channel());
    let batch = (64 / subscribers.max(count("bytes-").unwrap_or(0) >> 14)).max(1) as u64;
    match (scenario, side) {
        ("call", Side::Pong) => contestant.serve("echo"),
        ("call", Side::Ping) => {
            let (mut call, mut stopwatch) = (contestant.client("echo"), Stopwatch::new(64));
            while !stopwatch.is_last() {
                assert_eq!(call(stopwatch.steps), stopwatch.steps);
            }
            finish.send(()).expect("a receiver");
        }
        ("stream", Side::Pong) => {
            (1..=STREAM_BATCH * (WARM_UP + BATCHES) as u64)
                .for_each(contestant.publisher("stream", Load::Words));
        }
        ("stream", Side::Ping) => {
            let mut stopwatch = Stopwatch::new(STREAM_BATCH);
            contestant.subscribe("stream", Load::Words, move |number| {
                check(number, stopwatch.steps + 1);
                stopwatch.is_last().then(|| finish.send(()));
            });
        }
        (_, Side::Pong) => {
            // The last subscriber to get a message answers.
            let send = Arc::new(Mutex::new((contestant.publisher("back", load), 0)));
            for _ in 0..subscribers {
                let send = Arc::clone(&send);
                contestant.subscribe("there", load, move |number| {
                    let (send, heard) = &mut *send.lock().expect("no panic");
                    *heard += 1;
                    (*heard % subscribers == 0).then(|| send(number));
                });
            }
            tell("subscribed", "");
        }
        (_, Side::Ping) => {
            // The answer's subscriber must be there before the other side subscribes in turn.
            let send = Arc::new(Mutex::new(None::<Box<dyn FnMut(u64) + Send>>));
            let (again, mut stopwatch) = (Arc::clone(&send), Stopwatch::new(batch));
            contestant.subscribe("back", load, move |number| {
                check(number, stopwatch.steps + 1);
                match stopwatch.is_last() {
                    true => _ = finish.send(()),
                    false => again
                        .lock()
                        .expect("no panic")
                        .as_mut()
                        .expect("a publisher")(number + 1),
                }
            });
            learn("subscribed");
            let publisher = Box::new(contestant.publisher("there", load));
            send.lock().expect("no panic").insert(publisher)(1);
        }
    }
    match side {
        Side::Ping => {
            finished
                .recv_timeout(Duration::from_secs(30))
                .expect("all messages");
            tell("done", "");
        }
        Side::Pong => _ = learn("done"),
    }
}

/// A panic in a callback would not end the trial.
fn check(number: u64, expected: u64) {
    if number != expected {
        eprintln!("message {number} came in the place of {expected}");
        std::process::exit(1);
    }
}
