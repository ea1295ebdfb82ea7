//! Roplat's part in the scenarios.

use std::time::Instant;

use roplat::comm::{Consumer, Producer, Publisher, Subscriber};
use roplat::ipc::{self, Rendezvous};

use super::scenario::{CAPACITY, Payload, Scenario, Side, Words, mark, marked};

pub fn play_ring<T: Words>(
    scenario: Scenario,
    side: Side,
    mut out: Producer<T>,
    mut back: Consumer<T>,
) {
    let bytes = size_of::<T>();
    if scenario.waits() {
        scenario.play(
            side,
            bytes,
            |number| out.push(T::of(number), None).is_ok(),
            || Some(back.pop(None).ok()?.number()),
        );
    } else if T::IN_PLACE {
        let send = |number| {
            let Ok(mut loan) = out.loan() else {
                return false;
            };
            loan.set(number);
            loan.commit();
            true
        };
        scenario.play(side, bytes, send, || Some(back.borrow()?.number()));
    } else {
        scenario.play(
            side,
            bytes,
            #[inline(always)]
            |number| out.try_push(T::of(number)).is_ok(),
            #[inline(always)]
            || Some(back.try_pop()?.number()),
        );
    }
}

pub fn play_latest<T: Words>(
    scenario: Scenario,
    side: Side,
    mut out: Publisher<T>,
    mut back: Subscriber<T>,
) {
    scenario.play(
        side,
        size_of::<T>(),
        #[inline(always)]
        |number| {
            if T::IN_PLACE {
                let mut loan = out.loan().expect("a loan");
                loan.set(number);
                loan.commit();
            } else {
                out.publish(T::of(number));
            }
            true
        },
        #[inline(always)]
        || {
            back.borrow()
                .filter(|latest| latest.is_new())
                .map(|latest| latest.number())
        },
    );
}

pub fn ring<T: Words>(scenario: Scenario, side: Side, name: &str) {
    let (out, back) = side.channels(name);
    let back = ipc::consumer(&back).expect("a consumer");
    let mut out = Rendezvous::default()
        .capacity(CAPACITY)
        .producer(&out)
        .expect("a producer");
    out.wait_ready(None).expect("a peer");
    play_ring::<T>(scenario, side, out, back);
}

pub fn latest<T: Words>(scenario: Scenario, side: Side, name: &str) {
    let (out, back) = side.channels(name);
    play_latest::<T>(
        scenario,
        side,
        ipc::publisher(&out).expect("a publisher"),
        ipc::subscriber(&back).expect("a subscriber"),
    );
}

pub fn frames(len: usize, side: Side, name: &str) {
    let (out, back) = side.channels(name);
    let mut back = ipc::consumer::<[u8]>(&back).expect("a consumer");
    let mut out = ipc::producer::<[u8]>(&out).expect("a producer");
    let send = |number| {
        let Ok(mut loan) = out.loan(len) else {
            return false;
        };
        mark(&mut loan, number, |byte| byte);
        loan.commit();
        true
    };
    Scenario::RoundTrip.play(side, 128, send, || Some(marked(&back.borrow()?)));
}

/// Times the slower end's opening of new rings whose slots take `bytes`.
pub fn open(bytes: usize) {
    let meet = Rendezvous::default().capacity(bytes / 64);
    for _ in 0..50 {
        let start = Instant::now();
        let _producer = meet.producer::<Payload<4>>("fresh").expect("a producer");
        let first = start.elapsed();
        let _consumer = meet.consumer::<Payload<4>>("fresh").expect("a consumer");
        println!("{}", first.max(start.elapsed() - first).as_nanos());
    }
}
