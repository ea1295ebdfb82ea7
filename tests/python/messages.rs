//! Types for the Python tests, which generate their classes with `roplat gen`.

use roplat::schema::{BoundedStr, BoundedVec};

#[roplat::roplat_msg]
#[repr(C)]
pub struct Pose {
    pub seq: u64,
    pub x: f64,
    pub q: [f32; 3],
}

#[roplat::roplat_msg]
#[repr(u8)]
pub enum Mode {
    Idle = 1,
    Running,
}

#[roplat::roplat_msg]
#[repr(C)]
pub enum Command {
    Stop,
    Move(f64),
    Turn { radians: f32 },
}

#[roplat::roplat_msg(version = 2)]
#[repr(C, align(32))]
pub struct Report {
    pub ok: bool,
    pub mode: Mode,
    pub from: BoundedStr<8>,
    pub faults: BoundedVec<u16, 4>,
    pub last: Command,
    pub grid: [[i8; 2]; 2],
    pub pose: Pose,
}
