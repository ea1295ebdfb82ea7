//! The messages of the tests.

use roplat::roplat_msg;

#[roplat_msg]
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    pub number: u64,
    pub value: f32,
    pub is_good: bool,
}

/// Too large for a slot, so a channel keeps it in a block.
#[roplat_msg]
#[repr(C)]
#[derive(Clone)]
pub struct Grid {
    pub cells: [u64; 512],
}

/// What a node has seen of an object.
#[roplat_msg]
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sighting {
    pub id: u64,
    pub address: u64,
}

#[roplat_msg(lang = "cpp")]
pub struct CppToken;

#[roplat_msg(lang = "py")]
pub struct PyToken;
