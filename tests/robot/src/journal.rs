//! The payloads that `payload.py` describes, and the lines that a node writes about them.

use std::io::{Write, stdout};

const STAMP: usize = 24;
const FIXED_STAMPS: usize = 4;

pub type Fixed = [u8; FIXED_STAMPS * STAMP];

fn stamped(life: u64, number: u64, stamps: usize) -> Vec<u8> {
    let mixed = (life << 48).wrapping_add(number << 20);
    let checksum = (mixed.wrapping_add(stamps as u64)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let stamp = [life, number, checksum].map(u64::to_ne_bytes);
    stamp.as_flattened().repeat(stamps)
}

pub fn make(life: u64, number: u64, largest: usize) -> Vec<u8> {
    let stamps = match largest {
        0 => FIXED_STAMPS,
        _ => ((largest / STAMP) >> (number % 12)) + 1,
    };
    stamped(life, number, stamps)
}

/// Its life and number, unless it is torn.
fn read(payload: &[u8]) -> Option<(u64, u64)> {
    let [life, number, ..] = payload.as_chunks().0 else {
        return None;
    };
    let (life, number) = (u64::from_ne_bytes(*life), u64::from_ne_bytes(*number));
    (payload == stamped(life, number, payload.len() / STAMP)).then_some((life, number))
}

pub fn note(word: &str, stream: &str, payload: &[u8], count: u64) {
    let (word, (life, number)) = read(payload).map_or(("torn", (0, 0)), |stamp| (word, stamp));
    let line = format!("{word} {stream} {life} {number} {count}\n");
    stdout().write_all(line.as_bytes()).expect("a journal");
}
