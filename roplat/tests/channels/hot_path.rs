//! Sending and receiving allocate nothing, and take no page fault.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::mem::MaybeUninit;

use crate::support::*;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: passed on from the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: passed on from the caller.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn page_faults() -> i64 {
    let mut usage = MaybeUninit::uninit();
    // SAFETY: the call fills `usage`.
    unsafe {
        assert_eq!(libc::getrusage(libc::RUSAGE_THREAD, usage.as_mut_ptr()), 0);
        usage.assume_init().ru_minflt
    }
}

/// Only the first step, which finds the peers, is not counted. The rest go through megabytes of memory.
#[track_caller]
fn assert_hot(mut step: impl FnMut(u64)) {
    step(0);
    let (allocations, faults) = (ALLOCATIONS.get(), page_faults());
    (1..10_000).for_each(step);
    assert_eq!(ALLOCATIONS.get(), allocations);
    // The program's own code, stack and heap may still fault a few times.
    assert!(
        page_faults() - faults < 20,
        "{} page faults",
        page_faults() - faults
    );
}

on_heap_and_shared_memory![ring<N>, full_ring, latest_value<N>, variable_size];

fn ring<const N: usize>(memory: &Memory) {
    let (mut producer, mut consumer) = memory.ring::<[u64; N]>(8192);
    assert_hot(|n| {
        producer.try_push([n; N]).unwrap();
        producer.push([n; N], LONG).unwrap();
        producer.loan().unwrap().commit();
        assert_eq!(consumer.try_pop(), Some([n; N]));
        assert_eq!(consumer.pop(LONG).unwrap(), [n; N]);
        assert!(consumer.borrow().is_some() && consumer.try_pop().is_none());
    });
}

fn full_ring(memory: &Memory) {
    let (mut producer, _consumer) = memory.ring::<u64>(1);
    let (mut deserted, _) = memory.ring::<u64>(1);
    producer.try_push(0).unwrap();
    assert_hot(|n| assert!(producer.try_push(n).is_err() && deserted.try_push(n).is_err()));
}

fn latest_value<const N: usize>(memory: &Memory) {
    let (mut publisher, mut subscribers) = memory.latest::<[u64; N]>(3);
    assert_hot(|n| {
        publisher.publish([n; N]);
        assert_eq!(subscribers[0].get_latest(), Some(&[n; N]));
        assert_eq!(subscribers[1].wait_new(LONG).unwrap(), &[n; N]);
        assert!(n % 7 != 0 || subscribers[2].get_fresh(LONG).is_some());
    });
}

fn variable_size(memory: &Memory) {
    let (mut producer, mut consumer) = memory.ring::<[u8]>(256);
    assert_hot(|n| {
        let len = 20_000 - n as usize;
        let mut loan = producer.loan(len).unwrap();
        loan[len - 1] = 1;
        loan.commit();
        assert_eq!(consumer.borrow().unwrap().last(), Some(&1));
    });
}
