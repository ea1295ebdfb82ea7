//! What lies between the fields of a message never reaches another host.

use std::sync::mpsc;

use roplat::link::{Codec, MessageType, Topic};
use roplat::roplat_msg;
use roplat::schema::BoundedStr;

use crate::support::*;

#[roplat_msg]
#[derive(Clone)]
#[repr(C, u8)]
pub enum Order {
    Go(u32),
    Stop,
}

#[roplat_msg]
#[derive(Clone)]
#[repr(C)]
pub struct Loose {
    on: bool,
    name: BoundedStr<4>,
    order: Order,
}

/// The bytes of a `Loose`, with `x` in those that belong to no field.
pub const fn loose(x: u8) -> [u8; 20] {
    [
        1, x, x, x, 1, 0, 0, 0, b'a', x, x, x, 1, x, x, x, x, x, x, x,
    ]
}

pub const DIRTY: [u8; 20] = loose(0xee);
pub const CLEAN: [u8; 20] = loose(0);

#[test]
fn a_topic_carries_zeros_however_it_is_written() {
    let Pair { a, b, .. } = &Pair::remote();
    let mut heard = b.subscriber::<Vec<u8>>("/loose").unwrap();
    let mut out = a.advertise::<Loose>("/loose").unwrap();
    out.wait_for_subscribers(1, LONG).unwrap();

    out.publish(Loose::parse(&DIRTY).unwrap()).unwrap();
    out.raw().publish(&DIRTY).unwrap();
    let mut loan = out.loan().unwrap();
    *loan = Loose::parse(&DIRTY).unwrap();
    loan.commit().unwrap();
    for _ in 0..3 {
        assert_eq!(heard.recv(LONG).unwrap(), CLEAN);
    }
}

#[test]
fn a_late_joiner_gets_zeros() {
    let Pair { a, b, .. } = &Pair::remote();
    let out = (a.advertise::<Loose>(Topic::new("/loose").latched())).unwrap();
    out.raw().publish(&DIRTY).unwrap();
    let mut heard = b.subscriber::<Vec<u8>>("/loose").unwrap();
    assert_eq!(heard.recv(LONG).unwrap(), CLEAN);
}

#[test]
fn requests_and_replies_carry_zeros() {
    let Pair { a, b, .. } = &Pair::remote();
    let (loose, bytes) = (Loose::message_type(), MessageType::BYTES);
    let (asked, requests) = mpsc::channel();
    let answer = move |request: &[u8], reply: &mut Vec<u8>| {
        asked.send(request.to_vec()).unwrap();
        reply.extend(DIRTY);
        Ok(())
    };
    let _service = (a.create_service_raw("/loose", &bytes, &loose, answer)).unwrap();
    let client = b.create_client_raw("/loose", &loose, &bytes).unwrap();
    assert_eq!(client.call(DIRTY.into(), LONG).unwrap(), CLEAN);
    assert_eq!(next(&requests), CLEAN);
}
