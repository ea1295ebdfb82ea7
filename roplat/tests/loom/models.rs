//! The races that the protocol must win.

use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use loom::thread;
use rustix::event::{PollFd, PollFlags, poll};

use crate::comm::raw::{End, Kind, Options, Reader, Sample, Shape, Writer, create_erased};
use crate::error::Error;
use crate::sys::atomic::{self, AtomicU64};

const IN_SLOTS: Shape = Shape {
    head: 16,
    element: 0,
    align: 8,
    copyable: true,
};
/// So large that a publisher has no spare block.
const IN_BLOCKS: Shape = Shape {
    head: 8192,
    ..IN_SLOTS
};
const VARIABLE: Shape = Shape {
    element: 1,
    ..IN_SLOTS
};

/// Runs `write` and `read` on two threads, after `prepare`. The ends close when both are done,
/// unless one of them takes its end.
fn race<R>(
    (kind, shape, capacity): (Kind, Shape, usize),
    prepare: fn(&mut Writer, &mut Reader),
    write: fn(Writer) -> Option<Writer>,
    read: fn(&mut Reader) -> R,
    afterwards: fn(&mut Reader, R),
) where
    R: 'static,
{
    let mut model = loom::model::Builder::new();
    model.max_branches = 20_000;
    // Loads may also give stale values, so one preemption finds much. `make soak` allows more.
    model.preemption_bound = model.preemption_bound.or(Some(1));
    model.check(move || {
        atomic::reset();
        let options = Options {
            capacity: Some(capacity),
            kept_views: usize::from(kind == Kind::Ring),
            ..Options::default()
        };
        let (mut writer, mut readers) =
            create_erased(kind, shape, None, None, 1, &options).unwrap();
        prepare(&mut writer, &mut readers[0]);
        atomic::start();
        let writing = thread::spawn(move || write(writer));
        let seen = read(&mut readers[0]);
        let _writer = writing.join().unwrap();
        afterwards(&mut readers[0], seen);
    });
}

/// A payload's first two words, which are written and read as relaxed atomics for loom to see.
fn words<'a>(payload: NonNull<u8>) -> &'a [AtomicU64; 2] {
    // SAFETY: every shape has two aligned words, and only their addresses are used.
    unsafe { payload.cast().as_ref() }
}

fn send_sized(writer: &mut Writer, number: u64, elements: usize) {
    let payload = writer.claim_within(elements, None).unwrap();
    words(payload)
        .iter()
        .for_each(|word| word.store(number, Relaxed));
    // SAFETY: the claim stands.
    unsafe { writer.commit() }.unwrap();
}

fn send(mut writer: Writer, numbers: impl IntoIterator<Item = u64>) -> Option<Writer> {
    numbers
        .into_iter()
        .for_each(|number| send_sized(&mut writer, number, 0));
    Some(writer)
}

fn untorn(sample: Sample) -> u64 {
    let [first, second] = words(sample.data).each_ref().map(|word| word.load(Relaxed));
    assert_eq!(first, second, "torn");
    first
}

fn pop(reader: &mut Reader) -> Result<u64, Error> {
    let number = untorn(reader.read_within(None)?);
    reader.finish();
    Ok(number)
}

fn try_pop(reader: &mut Reader) -> Option<u64> {
    reader.read().map(untorn).inspect(|_| reader.finish())
}

fn nothing(_: &mut Writer, _: &mut Reader) {}

fn drained(reader: &mut Reader, (): ()) {
    assert!(reader.read().is_none());
}

#[test]
fn a_ring_of_one_hands_over_and_wakes_both_ways() {
    for shape in [IN_SLOTS, IN_BLOCKS] {
        let read = |reader: &mut Reader| (1..=2).for_each(|n| assert_eq!(pop(reader).unwrap(), n));
        race(
            (Kind::Ring, shape, 1),
            nothing,
            |writer| send(writer, 1..=2),
            read,
            drained,
        );
    }
}

#[test]
fn a_slot_is_not_reused_while_it_is_read() {
    race(
        (Kind::Ring, IN_SLOTS, 16),
        |writer, _| (1..=16).for_each(|number| send_sized(writer, number, 0)),
        |writer| send(writer, [17]),
        |reader| assert_eq!(pop(reader).unwrap(), 1),
        |reader, ()| (2..=17).for_each(|n| assert_eq!(pop(reader).unwrap(), n)),
    );
}

#[test]
fn a_last_message_comes_before_the_departure() {
    let read = |reader: &mut Reader| {
        assert_eq!(pop(reader).unwrap(), 1);
        assert!(matches!(pop(reader), Err(Error::PeerGone { .. })));
    };
    race(
        (Kind::Ring, IN_SLOTS, 1),
        nothing,
        |writer| send(writer, [1]).and(None),
        read,
        drained,
    );
}

#[test]
fn a_reader_follows_the_writer_to_larger_blocks() {
    let write = |mut writer: Writer| {
        send_sized(&mut writer, 1, 0);
        send_sized(&mut writer, 2, 1000);
        Some(writer)
    };
    race(
        (Kind::Ring, VARIABLE, 2),
        nothing,
        write,
        |reader| [(); 2].map(|()| try_pop(reader)),
        |reader, early| {
            let late = std::iter::from_fn(|| try_pop(reader));
            assert!(early.into_iter().flatten().chain(late).eq(1..=2));
        },
    );
}

#[test]
fn a_leased_block_is_not_reused() {
    let read = |reader: &mut Reader| {
        reader.read().unwrap();
        let lease = reader.lease().unwrap();
        reader.finish();
        assert_eq!(pop(reader).unwrap(), 2);
        lease
    };
    race(
        (Kind::Ring, IN_BLOCKS, 1),
        |writer, _| send_sized(writer, 1, 0),
        |writer| send(writer, 2..=3),
        read,
        |_, lease| assert_eq!(untorn(lease.sample()), 1),
    );
}

fn latest(reader: &mut Reader) -> u64 {
    untorn(reader.read().unwrap())
}

#[test]
fn a_copied_value_never_tears_when_the_writer_laps_the_reader() {
    race(
        (Kind::Latest, IN_SLOTS, 1),
        |writer, _| send_sized(writer, 1, 0),
        |writer| send(writer, 2..=17),
        latest,
        |reader, _| assert_eq!(latest(reader), 17),
    );
}

#[test]
fn a_pinned_value_is_not_overwritten() {
    race(
        (Kind::Latest, IN_BLOCKS, 1),
        |writer, _| (1..=3).for_each(|number| send_sized(writer, number, 0)),
        |writer| send(writer, 4..=8),
        |reader| {
            reader
                .read()
                .map(|sample| (sample, untorn(sample)))
                .unwrap()
        },
        |reader, (sample, number)| {
            assert!(number >= 3 && untorn(sample) == number);
            assert_eq!(latest(reader), 8);
        },
    );
}

#[test]
fn a_waiting_subscriber_is_woken_and_never_goes_backwards() {
    let read = |reader: &mut Reader| {
        let first = pop(reader).unwrap();
        assert!(first == 2 || pop(reader).unwrap() == 2);
    };
    let last = |reader: &mut Reader, ()| assert_eq!(latest(reader), 2);
    race(
        (Kind::Latest, IN_SLOTS, 1),
        nothing,
        |writer| send(writer, 1..=2),
        read,
        last,
    );
}

#[test]
fn an_armed_descriptor_turns_readable() {
    race(
        (Kind::Ring, IN_SLOTS, 1),
        |writer, reader| {
            reader.arm().unwrap();
            send_sized(writer, 1, 0);
            pop(reader).unwrap();
        },
        |writer| send(writer, [2]),
        |reader| {
            reader
                .arm()
                .unwrap()
                .map(|fd| fd.try_clone_to_owned().unwrap())
        },
        |reader, armed| {
            let is_readable = |fd| {
                poll(
                    &mut [PollFd::new(&fd, PollFlags::IN)],
                    Some(&Default::default()),
                ) == Ok(1)
            };
            assert!(armed.is_none_or(is_readable));
            assert_eq!(pop(reader).unwrap(), 2);
        },
    );
}
