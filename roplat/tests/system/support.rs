//! Nodes and helpers that the tests share.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use roplat::ipc::Rendezvous;
use roplat::{Batch, Node, NodeResult, System};

pub const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// Runs a system with a runtime directory of its own.
pub fn run<F: Future>(system: System<F>) -> F::Output {
    let directory = tempfile::tempdir().unwrap();
    roplat::block_on(system.rendezvous(Rendezvous::in_dir(directory.path().join("run"))))
}

/// Runs a system on the simulated clock.
pub fn simulate<F: Future>(system: System<F>, milliseconds: u64) -> F::Output {
    run(system.simulated().stop_after(ms(milliseconds)))
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(30), "waited in vain");
        std::thread::sleep(ms(1));
    }
}

/// A sink whose clones share what it was given.
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T> Log<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn push(&self, value: T) {
        self.0.lock().unwrap().push(value);
    }

    pub fn len(&self) -> usize {
        self.0.lock().unwrap().len()
    }

    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl Log<String> {
    pub fn has(&self, line: &str) -> bool {
        self.0.lock().unwrap().iter().any(|other| other == line)
    }
}

impl<T> Clone for Log<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Node for Log<T> {
    type Input = T;
    type Output = ();

    async fn process(&mut self, value: T) {
        self.push(value);
    }
}

/// Logs the values of each batch.
pub struct Unbatch<T>(pub Log<T>);

impl<T> Node for Unbatch<T> {
    type Input = Batch<T>;
    type Output = ();

    async fn process(&mut self, batch: Batch<T>) {
        batch.into_iter().for_each(|value| self.0.push(value));
    }
}

/// Gives 0, 1, 2, …
pub struct Counter(pub u64);

impl Node for Counter {
    type Input = ();
    type Output = u64;

    async fn process(&mut self, (): ()) -> u64 {
        self.0 += 1;
        self.0 - 1
    }
}

pub struct Add(pub u64);

impl Node for Add {
    type Input = u64;
    type Output = u64;

    async fn process(&mut self, value: u64) -> u64 {
        value + self.0
    }
}

/// Passes values on, and logs its hooks. It misbehaves where it is told to.
pub struct Probe {
    name: &'static str,
    log: Log<String>,
    fault: &'static str,
}

impl Probe {
    pub fn new(name: &'static str, log: &Log<String>) -> Self {
        Self::faulty(name, log, "")
    }

    /// `fault` is `panic in <method>`, `fail in <method>` or `wait in <method>`.
    pub fn faulty(name: &'static str, log: &Log<String>, fault: &'static str) -> Self {
        Self {
            name,
            log: log.clone(),
            fault,
        }
    }

    async fn enter(&self, method: &str) -> NodeResult {
        match self.fault.strip_suffix(method) {
            Some("panic in ") => panic!("on purpose"),
            Some("fail in ") => Err("on purpose".into()),
            Some("wait in ") => {
                self.log.push(format!("{} waits", self.name));
                std::future::pending().await
            }
            _ => Ok(()),
        }
    }
}

impl Node for Probe {
    type Input = u64;
    type Output = u64;

    async fn on_init(&mut self) -> NodeResult {
        self.enter("on_init").await?;
        self.log.push(format!("{} up", self.name));
        Ok(())
    }

    async fn process(&mut self, value: u64) -> u64 {
        match self.enter("process").await {
            Ok(()) => value,
            Err(error) => roplat::system::fail(error).await,
        }
    }

    async fn on_shutdown(&mut self) -> NodeResult {
        self.log.push(format!("{} down", self.name));
        self.enter("on_shutdown").await
    }
}

/// A value that cannot be cloned, and counts as alive in its `Arc` until it is dropped.
pub struct Token(pub u64, #[allow(dead_code)] pub Arc<()>);
