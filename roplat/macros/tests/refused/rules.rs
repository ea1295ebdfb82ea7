extern crate self as roplat;
use roplat_macros::roplat_msg;
use roplat_schema as schema;

#[roplat_msg]
#[repr(C)]
struct Handle(i32);

impl Drop for Handle {
    fn drop(&mut self) {}
}

#[roplat_msg]
#[repr(C, align(8192))]
struct Aligned(u8);

fn main() {}
