//! Many channels in one process.

use std::time::Instant;

use roplat::comm::{self, End};
use roplat::ipc;
use rustix::process::{Resource, getrlimit, setrlimit};

use crate::channels::scenario::{Payload, Words};

pub fn allow_descriptors() {
    let mut limit = getrlimit(Resource::Nofile);
    limit.current = limit.maximum;
    setrlimit(Resource::Nofile, limit).expect("the hard limit");
}

/// Times each of `count` openings, with the earlier ones still open.
pub fn open(count: usize) {
    allow_descriptors();
    let open = |index| {
        let start = Instant::now();
        let end = ipc::producer::<Payload<4>>(&format!("many/{index}")).expect("a producer");
        (end, start.elapsed())
    };
    let ends: Vec<_> = (0..count).map(open).collect();
    ends.iter()
        .for_each(|(_, time)| println!("{}", time.as_nanos()));
}

/// One side writes `count` rings in turn. The other waits on them all, and answers on one.
pub fn wait_any(count: usize, is_ping: bool) {
    const ROUNDS: usize = 2000;
    allow_descriptors();
    let names = (0..count).map(|index| format!("many/{index}"));
    if is_ping {
        let mut back = ipc::consumer::<Payload<4>>("back").expect("a consumer");
        let open = |name: String| ipc::producer::<Payload<4>>(&name).expect("a producer");
        let mut rings: Vec<_> = names.map(open).collect();
        let mut times = Vec::with_capacity(ROUNDS);
        for round in 0..ROUNDS {
            let (start, message) = (Instant::now(), Payload::of(round as u64));
            assert!(rings[round * 7 % count].push(message, None).is_ok());
            assert_eq!(back.pop(None).expect("an answer").number(), round as u64);
            times.push(start.elapsed().as_nanos());
        }
        times[ROUNDS / 4..]
            .iter()
            .for_each(|time| println!("{time}"));
    } else {
        let mut back = ipc::producer::<Payload<4>>("back").expect("a producer");
        let open = |name: String| ipc::consumer::<Payload<4>>(&name).expect("a consumer");
        let mut rings: Vec<_> = names.map(open).collect();
        for _ in 0..ROUNDS {
            let mut ends: Vec<_> = rings.iter_mut().map(|ring| ring as &mut dyn End).collect();
            let ready = comm::wait_any(&mut ends, None).expect("a message");
            let message = rings[ready].try_pop().expect("a message");
            assert!(back.push(message, None).is_ok());
        }
    }
}
