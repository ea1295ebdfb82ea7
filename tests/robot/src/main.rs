//! The Rust node: `robot-node NAME LIFE TASK…`. `robot.py` says what it must do.

mod journal;
mod system;

use std::time::Duration;
use std::{env, process, thread};

use journal::{Fixed, make, note};
use roplat::comm::{Shareable, Source};
use roplat::ipc::{self, Rendezvous};
use roplat::node::Node;
use roplat::{Error, Result};

const BURST: u64 = 4;
const CAPACITY: usize = 16;
const CALL_TIMEOUT: Duration = Duration::from_secs(3);

/// Tries `step` until it is not told that the peer has gone.
fn persist<T>(mut step: impl FnMut() -> Result<T>) -> Result<T> {
    loop {
        match step() {
            Err(Error::PeerGone { .. }) => {}
            outcome => return outcome,
        }
    }
}

fn typed<'a, T: TryFrom<&'a [u8]>>(message: &'a [u8]) -> T {
    T::try_from(message).ok().expect("the stream's size")
}

struct Task<'a> {
    life: u64,
    verb: &'a str,
    stream: &'a str,
    largest: usize,
    pause: Duration,
}

impl<'a> Task<'a> {
    fn parse(life: u64, text: &'a str) -> Option<Self> {
        let mut parts = text.split(',');
        Some(Self {
            life,
            verb: parts.next()?,
            stream: parts.next()?,
            largest: parts.next()?.parse().ok()?,
            pause: Duration::from_millis(parts.next()?.parse().ok()?),
        })
    }

    fn run(&self, node: &Node) -> Result<()> {
        match (self.stream.starts_with('/'), self.largest) {
            (true, _) => self.on_link(node),
            (false, 0) => self.on_channel::<Fixed>(),
            (false, _) => self.on_channel::<[u8]>(),
        }
    }

    /// Gives each message to `send`, and notes what that returns.
    fn send_all(&self, mut send: impl FnMut(&Vec<u8>) -> Result<&'static str>) -> Result<()> {
        (1..).try_for_each(|number| {
            let message = make(self.life, number, self.largest);
            note(send(&message)?, self.stream, &message, 0);
            if number % BURST == 0 {
                thread::sleep(self.pause);
            }
            Ok(())
        })
    }

    fn on_channel<T>(&self) -> Result<()>
    where
        T: Shareable<Owned: AsRef<[u8]>> + AsRef<[u8]> + ?Sized,
        for<'m> &'m T: Source<T> + TryFrom<&'m [u8]>,
    {
        let stream = self.stream;
        match self.verb {
            "push" => {
                let rendezvous = Rendezvous::default().capacity(CAPACITY);
                let mut end = rendezvous.producer::<T>(stream)?;
                self.send_all(|message| {
                    persist(|| {
                        end.wait_ready(None)?;
                        end.push(typed::<&T>(message), None)?;
                        Ok("sent")
                    })
                })
            }
            "set" => {
                let mut end = ipc::publisher::<T>(stream)?;
                self.send_all(|message| end.try_publish(typed::<&T>(message)).map(|()| "sent"))
            }
            "pop" => {
                let mut end = ipc::consumer::<T>(stream)?;
                loop {
                    note("got", stream, persist(|| end.pop(None))?.as_ref(), 0);
                }
            }
            _ => {
                let mut end = ipc::subscriber::<T>(stream)?;
                loop {
                    let message = persist(|| Ok(end.wait_new(None)?.as_ref().to_vec()))?;
                    note("got", stream, &message, end.skipped());
                }
            }
        }
    }

    fn on_link(&self, node: &Node) -> Result<()> {
        let stream = self.stream;
        match self.verb {
            "publish" => {
                let end = node.advertise::<Vec<u8>>(stream)?;
                self.send_all(|message| end.publish(message).map(|_| "sent"))
            }
            "subscribe" => {
                let mut end = node.subscriber::<Vec<u8>>(stream)?;
                loop {
                    note("got", stream, &end.recv(None)?, end.statistics().lost);
                }
            }
            "call" => {
                let client = node.create_client::<Vec<u8>, Vec<u8>>(stream)?;
                self.send_all(|request| match client.call(request, CALL_TIMEOUT) {
                    Ok(reply) if reply == *request => Ok("answered"),
                    Ok(_) => Ok("torn"),
                    Err(Error::NoServer { .. }) => Ok("unsent"),
                    Err(Error::Timeout | Error::ServerGone { .. }) => Ok("unanswered"),
                    Err(error) => Err(error),
                })
            }
            _ => {
                let name = stream.to_owned();
                let _service = node.create_service(stream, move |request: &Vec<u8>| {
                    note("got", &name, request, 0);
                    request.clone()
                })?;
                loop {
                    thread::park();
                }
            }
        }
    }
}

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().collect();
    let life = arguments[2].parse().expect("a life");
    roplat::init("soak")?;
    let node = &roplat::create_node(&arguments[1])?;
    thread::scope(|scope| {
        for text in &arguments[3..] {
            scope.spawn(move || {
                let outcome = match &**text {
                    "system" => system::run(node, life),
                    _ => Task::parse(life, text).expect("a task").run(node),
                };
                if let Err(error) = outcome {
                    eprintln!("{text}: {error}");
                }
                process::exit(1)
            });
        }
    });
    Ok(())
}
