extern crate self as roplat;
use roplat_macros::roplat_msg;
use roplat_schema as schema;

struct Plain;

#[roplat_msg]
#[repr(C)]
struct Log {
    level: u8,
    text: String,
    count: usize,
    parts: [Plain; 2],
}

#[roplat_msg]
#[repr(u8)]
enum Command {
    Stop,
    Follow(Vec<f32>),
}

fn main() {}
