//! A message with each kind of field.

use roplat::schema::{BoundedStr, BoundedVec};

#[roplat::roplat_msg]
#[repr(C)]
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub odd: bool,
    pub number: u32,
    pub corners: [[f64; 2]; 2],
    pub name: BoundedStr<16>,
    pub countdown: BoundedVec<i16, 4>,
    pub motion: Motion,
}

#[roplat::roplat_msg]
#[repr(C)]
#[derive(Clone, Debug, PartialEq)]
pub enum Motion {
    Stop,
    Turn { radians: f32 },
}
