//! Opaque values reach the right node, are never copied, and are destroyed once.

use std::sync::mpsc::{Sender, channel};

use roplat::comm::{Consumer, create_ring_buffer};
use roplat::system::Timer;
use roplat::tick;
use roplat_foreign_tests::messages::Sighting;

use super::Token;
use super::nodes::{Maker, Reverse, Subtract, Viewer};
use crate::support::{drain, once, run};

fn maker() -> (Maker, Consumer<u64>) {
    let (producer, destroyed) = create_ring_buffer(1024);
    (Maker::new(producer), destroyed)
}

#[track_caller]
fn assert_destroyed_once(destroyed: &mut Consumer<u64>, made: u64) {
    let mut ids = drain(destroyed);
    ids.sort_unstable();
    assert_eq!(ids, Vec::from_iter(0..made));
}

#[test]
fn a_ticket_owns_its_own_object() {
    let (mut maker, mut destroyed) = maker();
    let [(three, _), (ten, made)] = [3, 10].map(|id| once(&mut maker, id).unwrap());
    assert_eq!(once(Subtract::new(), (ten.clone(), three)).unwrap(), 7);
    assert_eq!(drain(&mut destroyed), [3]);

    drop(maker);
    assert_eq!(once(Viewer::new(), ten.clone()).unwrap(), made);
    assert_eq!(destroyed.try_pop(), None);
    drop(ten);
    assert_eq!(drain(&mut destroyed), [10]);
}

#[test]
fn lists_and_options_of_tickets_keep_their_order() {
    let (mut maker, mut destroyed) = maker();
    let (mut tokens, mut made): (Vec<_>, Vec<_>) = (0..4).map(|id| once(&mut maker, id).unwrap()).unzip();
    let last = tokens.pop();
    let reversed = once(Reverse::new(), (tokens, last)).unwrap();
    let seen: Vec<_> = reversed.into_iter().map(|token| once(Viewer::new(), token).unwrap()).collect();
    made.reverse();
    assert_eq!(seen, made);
    assert_eq!(drain(&mut destroyed), [3, 2, 1, 0]);
}

#[test]
fn a_fan_out_and_each_kind_of_edge_deliver_the_same_object() {
    #[roplat::system]
    async fn system(maker: Maker, agree: Sender<bool>) {
        let compare = move |(seen, made): (Sighting, Sighting)| agree.send(seen == made).unwrap();
        let [left, right, queued, newest] = std::array::from_fn(|_| compare.clone());
        let token = |(token, _): (Token, Sighting)| token;
        let made = |(_, made): (Token, Sighting)| made;
        let [token1, token2, token3] = [token; 3];
        let [made1, made2, made3] = [made; 3];
        Timer::hz(1000).take(50) >> {
            (|| tick().number) >> maker >> (token1, made1);
            (token1 >> Viewer::new(), made1) >> left;
            (token1 >> Viewer::new(), made1) >> right;
        };
        queue(maker, 64) >> {
            maker >> (token2 >> Viewer::new(), made2) >> queued;
        };
        Timer::hz(500).take(25) >> {
            latest(maker) >> (token3 >> Viewer::new(), made3) >> newest;
        };
    }

    for is_simulated in [true, false] {
        let ((maker, mut destroyed), (agree, verdicts)) = (maker(), channel());
        let system = system(maker, agree);
        run(if is_simulated { system.simulated() } else { system }).unwrap();
        let verdicts: Vec<_> = verdicts.try_iter().collect();
        assert!(verdicts.iter().all(|&agrees| agrees));
        assert!(verdicts.len() >= if is_simulated { 175 } else { 150 });
        assert_destroyed_once(&mut destroyed, 50);
    }
}

#[test]
fn a_stop_in_mid_flight_destroys_each_object_once() {
    /// At the end there are tickets in a queue, in a latest-value edge, in a Rust node and in a tick.
    #[roplat::system]
    async fn system(maker: Maker, is_orderly: bool) {
        let gate = move |(token, made): (Token, Sighting)| match made.id {
            29 if is_orderly => { roplat::stop(); Ok(token) }
            29 => Err("on purpose"),
            _ => Ok(token),
        };
        let mut kept = Vec::new();
        timer_1khz >> { (|| tick().number) >> maker >> gate? >> Viewer::new() };
        timer_10hz >> { queue(gate, 64) >> Viewer::new() };
        timer_200hz >> { latest(gate) >> |token| kept.push(token) };
    }

    for is_orderly in [true, false] {
        let (maker, mut destroyed) = maker();
        assert_eq!(run(system(maker, is_orderly).simulated()).is_ok(), is_orderly);
        assert_destroyed_once(&mut destroyed, 30);
    }
}
