//! A tick allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::hint::black_box;

use roplat::system::Timer;
use roplat::{Batch, Node, roplat_msg, tick};

use crate::support::{ms, run};

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Counts its thread's allocations between its first tick and its last.
#[derive(Default)]
struct Meter {
    first: Option<u64>,
    since: Option<u64>,
}

impl Node for Meter {
    type Input = ();
    type Output = ();

    async fn process(&mut self, (): ()) {
        self.since = self.first.map(|first| ALLOCATIONS.get() - first);
        self.first.get_or_insert(ALLOCATIONS.get());
    }
}

#[roplat_msg]
#[repr(C)]
#[derive(Clone)]
struct Sample {
    number: u64,
}

#[test]
fn a_tick_allocates_nothing() {
    #[roplat::system]
    async fn system() -> roplat::Result<[Option<u64>; 5]> {
        let [fast, slow, arriving, counted, control]: [Meter; 5] = Default::default();
        let sensor = || {
            Some(Sample {
                number: tick().number,
            })
        };
        Timer::hz(1000).take(60) >> {
            fast;
            sensor? >> tap("test/sample");
        };
        Timer::hz(200).take(12) >> {
            slow;
            |sample: Sample| _ = black_box(sample.number);
            |batch: Batch<Sample>| batch.into_iter().for_each(drop);
            (
                latest(sensor).max_age(ms(5)),
                queue(sensor, 2).drop_oldest(),
            ) >> drop;
            queue(sensor, 64) >> |_: Sample| ();
        };
        queue(sensor, 64) >> { arriving };
        count(10_000) >> { counted };
        count(3) >> { control >> |()| drop(black_box(Box::new(0))) };
        Ok([fast, slow, arriving, counted, control].map(|meter| meter.since))
    }

    assert_eq!(run(system()).unwrap(), [0, 0, 0, 0, 2].map(Some));
}
