//! The messages of the C and C++ tests.

use roplat::schema::BoundedStr;

#[roplat::roplat_msg]
#[repr(C)]
pub struct Pose {
    pub x: f64,
    pub number: u64,
}

#[roplat::roplat_msg]
#[repr(C)]
pub struct Switch {
    pub on: bool,
    pub label: BoundedStr<8>,
}

#[roplat::roplat_msg]
#[repr(C)]
pub struct Size {
    pub width: u16,
}

#[roplat::roplat_msg]
#[repr(C)]
pub struct Tick {}

#[roplat::roplat_msg]
#[repr(C)]
pub struct Image {
    pub pixels: [u8; 16 << 20],
}
