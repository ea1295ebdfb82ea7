//! What the tests have in common.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{fs, thread};

use roplat::comm::{self, Consumer, Producer, Publisher, Shareable, Subscriber};
use roplat::ipc::Rendezvous;
use tempfile::TempDir;

/// Longer than anything takes, on any machine.
pub const LONG: Duration = Duration::from_secs(60);
/// For a wait that is meant to run out.
pub const SHORT: Duration = Duration::from_millis(5);

/// A payload that lies in its slot, and one that lies in a block.
pub const SMALL: usize = 4;
pub const LARGE: usize = 128;

/// The number that all words of a payload hold.
#[track_caller]
pub fn untorn(words: &[u64]) -> u64 {
    assert!(words.iter().all(|word| *word == words[0]), "{words:?}");
    words[0]
}

/// Tries until `attempt` gives something.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + LONG;
    loop {
        if let Some(done) = attempt() {
            return done;
        }
        assert!(Instant::now() < deadline, "it never happened");
        thread::yield_now();
    }
}

/// Runs `sleeper` on a thread, and `waker` once that thread sleeps in the kernel.
pub fn once_asleep<T: Send>(sleeper: impl FnOnce() -> T + Send, waker: impl FnOnce()) -> T {
    let id = AtomicU32::new(0);
    thread::scope(|scope| {
        let sleeper = scope.spawn(|| {
            id.store(rustix::thread::gettid().as_raw_pid() as u32, Relaxed);
            sleeper()
        });
        eventually(|| {
            assert!(!sleeper.is_finished(), "the call did not wait");
            let stat = fs::read_to_string(format!("/proc/self/task/{}/stat", id.load(Relaxed)));
            stat.ok().filter(|stat| stat.contains(") S "))
        });
        waker();
        sleeper.join().unwrap()
    })
}

/// A runtime directory of a test's own.
pub struct Lab(TempDir);

impl Lab {
    pub fn new() -> Self {
        Self(tempfile::tempdir_in("/dev/shm").unwrap())
    }

    pub fn meet(&self) -> Rendezvous {
        Rendezvous::in_dir(self.0.path())
    }

    pub fn files(&self) -> usize {
        fs::read_dir(self.0.path()).unwrap().count()
    }

    /// The bytes of shared memory that a channel takes.
    pub fn memory(&self, name: &str) -> u64 {
        self.meet().info(name).unwrap().unwrap().memory
    }
}

/// Where a test's channels lie.
pub enum Memory {
    Heap,
    Shared(Lab),
}

impl Memory {
    pub fn ring<T: Shareable + ?Sized>(&self, capacity: usize) -> (Producer<T>, Consumer<T>) {
        let Self::Shared(lab) = self else {
            return comm::create_ring_buffer(capacity);
        };
        let (meet, name) = (lab.meet().capacity(capacity), fresh_name());
        (meet.producer(&name).unwrap(), meet.consumer(&name).unwrap())
    }

    pub fn latest<T: Shareable + ?Sized>(
        &self,
        readers: usize,
    ) -> (Publisher<T>, Vec<Subscriber<T>>) {
        let Self::Shared(lab) = self else {
            return comm::create_triple_buffer(readers);
        };
        let (meet, name) = (lab.meet(), fresh_name());
        let subscribers = (0..readers).map(|_| meet.subscriber(&name).unwrap());
        (meet.publisher(&name).unwrap(), subscribers.collect())
    }

    pub fn pair<T: Shareable + ?Sized>(&self) -> (Publisher<T>, Subscriber<T>) {
        let (publisher, mut subscribers) = self.latest(1);
        (publisher, subscribers.remove(0))
    }
}

fn fresh_name() -> String {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    format!("lab/{}", COUNT.fetch_add(1, Relaxed))
}

/// Makes a test of each function for each kind of memory. One with `<N>` runs on both sizes of payload.
macro_rules! on_heap_and_shared_memory {
    ($($test:ident $(<$size:ident>)?),* $(,)?) => {
        on_heap_and_shared_memory!(@on heap, Memory::Heap; $($test $($size)?),*);
        on_heap_and_shared_memory!(@on shared, Memory::Shared(Lab::new()); $($test $($size)?),*);
    };
    (@on $module:ident, $memory:expr; $($test:ident $($size:ident)?),*) => {
        mod $module {
            use $crate::support::*;
            $(#[test] fn $test() { on_heap_and_shared_memory!(@call $memory, $test $($size)?); })*
        }
    };
    (@call $memory:expr, $test:ident) => { super::$test(&$memory) };
    (@call $memory:expr, $test:ident N) => {
        super::$test::<SMALL>(&$memory);
        super::$test::<LARGE>(&$memory)
    };
}

macro_rules! assert_matches {
    ($value:expr, $pattern:pat) => {
        match $value {
            $pattern => {}
            other => panic!("{other:?} is not {}", stringify!($pattern)),
        }
    };
}

pub(crate) use {assert_matches, on_heap_and_shared_memory};
