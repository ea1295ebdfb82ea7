//! The macro and the generator, held against rustc, the C and C++ compilers, and Python.

// The fixtures have a field with a micro sign.
#![allow(uncommon_codepoints)]

// What the macro's output needs of the library, without building all of it.
extern crate self as roplat;
use roplat_macros::roplat_msg;
use roplat_schema as schema;

mod agreement;
mod bindings;
mod identity;
mod random_types;
mod resolving;
mod workshop;

#[test]
fn what_is_no_message_is_refused_at_its_place() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
