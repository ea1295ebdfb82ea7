//! Ends pass from Rust to C and back.

use std::ffi::c_void;
use std::ptr;

use roplat::comm::{Consumer, create_ring_buffer};
use roplat_ffi::{EndHandle, RawEnd, from_handle, into_handle};

const OK: i32 = 0;
const INVALID_ARGUMENT: i32 = 13;
const CLOSED: i32 = 18;

unsafe extern "C" {
    fn roplat_try_push(end: *mut c_void, message: *const u8, size: usize) -> i32;
    safe fn roplat_borrow(end: *mut c_void, view: &mut [usize; 5]) -> i32;
    safe fn roplat_release(end: *mut c_void) -> i32;
}

fn push(end: *mut EndHandle, byte: u8) -> i32 {
    // SAFETY: the message has one byte.
    unsafe { roplat_try_push(end.cast(), &byte, 1) }
}

#[test]
fn rust_gets_only_valid_messages_from_c() {
    let (producer, mut consumer) = create_ring_buffer::<bool>(4);
    let handle = into_handle(producer.into_raw()).unwrap();
    assert_eq!([push(handle, 2), push(handle, 1)], [INVALID_ARGUMENT, OK]);
    assert_eq!([consumer.try_pop(), consumer.try_pop()], [Some(true), None]);

    let _writer = from_handle(handle).unwrap();
    assert_eq!(push(handle, 1), CLOSED);
    assert!(from_handle(handle).is_err() && from_handle(ptr::null_mut()).is_err());
}

#[test]
fn an_end_comes_back_only_when_its_borrow_is_over() {
    let (mut producer, consumer) = create_ring_buffer::<u8>(4);
    assert_eq!(producer.try_push_batch(&[1, 2]), 2);
    let handle = into_handle(consumer.into_raw()).unwrap();
    assert_eq!(roplat_borrow(handle.cast(), &mut [0; 5]), OK);
    let refusal = from_handle(handle).err().unwrap();
    assert!(refusal.to_string().contains("open loan or borrow"));

    assert_eq!(roplat_release(handle.cast()), OK);
    let Ok(RawEnd::Reader(reader)) = from_handle(handle) else {
        panic!("a consumer reads")
    };
    assert_eq!(Consumer::<u8>::from_raw(reader).unwrap().try_pop(), Some(2));
}
