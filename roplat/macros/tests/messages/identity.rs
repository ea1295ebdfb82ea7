//! What changes a message's identity, and how the change is named.

#![forbid(unsafe_code)]

use crate::roplat_msg;
use crate::schema::{Message, Schema};

/// A module with a `Scan`, of which each part can be replaced.
macro_rules! scan {
    ($module:ident, $version:literal, { $($point:tt)* }, { $($mode:tt)* }, { $($scan:tt)* }) => {
        mod $module {
            #[roplat::roplat_msg(version = $version)]
            #[repr(C)]
            pub struct Point { $($point)* }
            #[roplat::roplat_msg]
            #[repr(u8)]
            pub enum Mode { $($mode)* }
            #[roplat::roplat_msg]
            #[repr(C)]
            pub struct Scan { $($scan)* }
        }
    };
}

type Metres = f32;
const POINTS: usize = 4;

scan!(base, 1, { x: f32, y: f32 }, { Off, On(u8) }, { mode: Mode, points: [Point; 4] });
scan!(same, 1, { x: super::Metres, r#y: f32 }, { Off = 0, On(u8) }, { mode: Mode, points: [Point; super::POINTS] });
scan!(longer, 1, { x: f32, y: f32 }, { Off, On(u8) }, { mode: Mode, points: [Point; 5] });
scan!(retyped, 1, { x: f32, y: i32 }, { Off, On(u8) }, { mode: Mode, points: [Point; 4] });
scan!(reordered, 1, { y: f32, x: f32 }, { Off, On(u8) }, { mode: Mode, points: [Point; 4] });
scan!(extended, 1, { x: f32, y: f32, z: f32 }, { Off, On(u8) }, { mode: Mode, points: [Point; 4] });
scan!(renumbered, 1, { x: f32, y: f32 }, { Off, On(u8) = 7 }, { mode: Mode, points: [Point; 4] });
scan!(signed, 1, { x: f32, y: f32 }, { Off, On(i8) }, { mode: Mode, points: [Point; 4] });
scan!(newer, 2, { x: f32, y: f32 }, { Off, On(u8) }, { mode: Mode, points: [Point; 4] });

fn difference<T: Message>() -> Option<String> {
    Schema::of::<base::Scan>().first_difference(&Schema::of::<T>())
}

#[test]
fn aliases_constants_and_modules_keep_the_id() {
    const { assert!(base::Scan::SCHEMA_ID == same::Scan::SCHEMA_ID) };
    assert_eq!(difference::<same::Scan>(), None);
}

#[test]
fn one_change_gives_another_id_and_is_named() {
    fn check<T: Message>(path: &str, channel: &str, end: &str) {
        assert_ne!(T::SCHEMA_ID, base::Scan::SCHEMA_ID);
        assert_eq!(
            difference::<T>().unwrap(),
            format!("at `{path}`, the channel has {channel}, but this end has {end}")
        );
    }
    check::<longer::Scan>("Scan.points", "`[Point; 4]`", "`[Point; 5]`");
    check::<retyped::Scan>("Scan.points[].y", "`f32`", "`i32`");
    check::<reordered::Scan>("Scan.points[]", "the field `x`", "the field `y`");
    check::<extended::Scan>("Scan.points[]", "no further field", "the field `z`");
    check::<renumbered::Scan>("Scan.mode::On", "the tag 1", "the tag 7");
    check::<signed::Scan>("Scan.mode::On._0", "`u8`", "`i8`");
}

#[test]
fn a_version_keeps_the_id_but_must_match() {
    assert_eq!(newer::Scan::SCHEMA_ID, base::Scan::SCHEMA_ID);
    assert_eq!((newer::Scan::VERSION, newer::Point::VERSION), (1, 2));
    assert_eq!(
        difference::<newer::Scan>().unwrap(),
        "at `Scan.points[]`, the channel has version 1, but this end has version 2"
    );
}

#[test]
fn the_text_and_its_hash_are_fixed() {
    #[roplat_msg]
    #[repr(C)]
    #[derive(Clone, Debug)]
    enum Command {
        MoveForward(f64),
        Stop,
    }
    assert_eq!(
        Command::layout().to_string(),
        "Command(16,8):i32{MoveForward=0{_0@8:f64},Stop=1}"
    );
    assert_eq!(Command::SCHEMA_ID, 0x813f_90b2_6f62_162e);
}
