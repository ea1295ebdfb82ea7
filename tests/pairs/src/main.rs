//! The Rust peer: `pairs-peer producer|consumer|publisher|subscriber fixed|frame COUNT`.

mod messages;
mod samples;

use std::time::Duration;
use std::{env, thread};

use messages::Sample;
use roplat::comm::{Frame, Shareable};
use roplat::{Error, Result, ipc};
use samples::{checked, sample};

const NAME: &str = "pairs/data";

fn data(number: u32) -> Vec<u32> {
    (number..number + number % 100 * 37).collect()
}

/// Writes as `role`. `$value` is made for each `$number`.
macro_rules! write_all {
    ($payload:ty, $role:expr, $count:expr, |$number:ident| $value:expr) => {
        if $role == "producer" {
            let mut end = ipc::Rendezvous::default()
                .capacity(7)
                .producer::<$payload>(NAME)?;
            (1..=$count).try_for_each(|$number| end.push($value, None).map_err(Error::from))
        } else {
            let mut end = ipc::publisher::<$payload>(NAME)?;
            while end.subscribers() == 0 {
                thread::sleep(Duration::from_millis(1));
            }
            (1..=$count).try_for_each(|$number| end.try_publish($value))
        }
    };
}

/// Prints the number of each payload that `check` accepts, until the writer goes.
fn read_all<T: Shareable + ?Sized>(role: &str, check: impl Fn(&T) -> u32) -> Result<()> {
    let mut next: Box<dyn FnMut() -> Result<u32>> = if role == "consumer" {
        let mut end = ipc::consumer::<T>(NAME)?;
        Box::new(move || {
            end.wait(None)
                .map(|()| check(&end.borrow().expect("a message")))
        })
    } else {
        let mut end = ipc::subscriber::<T>(NAME)?;
        Box::new(move || end.wait_new(None).map(&check))
    };
    loop {
        match next() {
            Err(Error::PeerGone { .. }) => return Ok(()),
            number => println!("{}", number?),
        }
    }
}

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().collect();
    let (role, count): (_, u32) = (&*arguments[1], arguments[3].parse().expect("a count"));
    match (role.starts_with('p'), &*arguments[2]) {
        (true, "fixed") => write_all!(Sample, role, count, |number| sample(number)),
        (true, _) => write_all!(Frame<Sample, u32>, role, count, |n| (sample(n), &data(n))),
        (false, "fixed") => read_all(role, checked),
        (false, _) => read_all(role, |frame: &Frame<Sample, u32>| {
            assert_eq!(frame.data, *data(frame.header.number));
            checked(&frame.header)
        }),
    }
}
