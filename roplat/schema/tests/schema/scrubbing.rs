use std::cell::Cell;
use std::sync::mpsc::{self, Sender};
use std::thread;

use roplat_schema::{BoundedStr, Codec, Decoder, MessageType, Schema};

use crate::RICH;
use crate::checking::rich;

const X: u8 = 0xff;

fn schema(text: &str) -> Schema {
    text.parse().unwrap()
}

fn scrubbed(text: &str, bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    schema(text).scrubber().unwrap().scrub(&mut bytes);
    bytes
}

#[test]
fn all_but_the_fields_is_zeroed() {
    let mut expected = rich();
    for spare in [1..4, 11..12, 18..20, 26..32, 44..48] {
        expected[spare].fill(0);
    }
    assert_eq!(scrubbed(RICH, &rich()), expected);
}

#[test]
fn an_enum_keeps_only_its_own_variant() {
    let text = "E(4,2):u8{Wide=7{_0@2:u16},Narrow=1{_0@1:u8},Bare=3}";
    assert_eq!(scrubbed(text, &[7, X, X, X]), [7, 0, X, X]);
    assert_eq!(scrubbed(text, &[1, X, X, X]), [1, X, 0, 0]);
    assert_eq!(scrubbed(text, &[3, X, X, X]), [3, 0, 0, 0]);
}

#[test]
fn each_element_is_scrubbed() {
    let pair = "P(4,2){a@0:u8,b@2:u16}";
    let two = [X, 0, X, X, X, 0, X, X];
    assert_eq!(scrubbed(&format!("[{pair};2]"), &[X; 8]), two);
    assert_eq!(scrubbed(&format!("[{pair}]"), &[X; 8]), two);
    assert_eq!(
        scrubbed(&format!("Frame<u8,{pair}>"), &[X; 6]),
        [X, 0, X, 0, X, X]
    );

    let vector = |len, rest: &[u8]| [&[len, 0, 0, 0], rest].concat();
    assert_eq!(
        scrubbed(&format!("BoundedVec<{pair},2>"), &vector(1, &[X; 8])),
        vector(1, &[X, 0, X, X, 0, 0, 0, 0])
    );
    assert_eq!(
        scrubbed("BoundedVec<u64,1>", &vector(1, &[X; 12])),
        vector(1, &[0, 0, 0, 0, X, X, X, X, X, X, X, X])
    );
}

#[test]
fn an_invalid_payload_stays_invalid() {
    let decoder = Decoder::new(&schema(RICH));
    for (offset, byte) in [(0, 2), (4, 5), (7, X), (12, 4), (15, X), (24, 9)] {
        let mut bytes = rich();
        bytes[offset] = byte;
        assert!(decoder.decode(&scrubbed(RICH, &bytes)).is_err(), "{offset}");
    }
    assert_eq!(scrubbed(RICH, &[X; 3]), [X; 3]);
}

#[test]
fn a_type_without_spare_bytes_has_no_scrubber() {
    for text in ["[u8]", "P(8,4){x@0:[bool;4],y@4:f32}", "E(1,1):u8{A=0,B=1}"] {
        assert!(schema(text).scrubber().is_none(), "{text}");
    }
    assert!(MessageType::BYTES.scrubber().is_none());
}

#[test]
fn a_codec_writes_zeros_between_the_fields() {
    let text = BoundedStr::<3>::parse(&[1, 0, 0, 0, b'a', X, X, X]).unwrap();
    let mut bytes = [X; 8];
    text.write(&mut bytes);
    assert_eq!(bytes, [1, 0, 0, 0, b'a', 0, 0, 0]);
}

#[test]
fn a_codec_works_while_its_thread_ends() {
    struct Last(Sender<[bool; 2]>);

    impl Drop for Last {
        fn drop(&mut self) {
            let _ = self.0.send([1, 2].map(|byte| bool::parse(&[byte]).is_ok()));
        }
    }

    thread_local!(static LAST: Cell<Option<Last>> = const { Cell::new(None) });
    let (sender, parsed) = mpsc::channel();
    thread::spawn(|| {
        // The one that is used first is destroyed last.
        LAST.set(Some(Last(sender)));
        bool::parse(&[0]).unwrap();
    });
    assert_eq!(parsed.recv().unwrap(), [true, false]);
}
