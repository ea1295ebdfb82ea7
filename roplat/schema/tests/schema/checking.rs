use roplat_schema::{DecodeError, Decoder, Schema, Value};

use crate::RICH;

fn decoder(text: &str) -> Decoder {
    Decoder::new(&text.parse().unwrap())
}

/// A valid `Rich` whose padding and unused tails hold what would be invalid anywhere else.
pub fn rich() -> Vec<u8> {
    let mut bytes = vec![0xff; 48];
    let parts: [(usize, &[u8]); 7] = [
        (0, &[1]),
        (4, b"\x03\0\0\0a\xc3\xa9"),
        (12, &[2, 0, 0, 0, 0, 1]),
        (22, &300_i16.to_ne_bytes()),
        (24, &[5, 0]),
        (32, &1.5_f64.to_ne_bytes()),
        (40, &(-7_i32).to_ne_bytes()),
    ];
    for (offset, part) in parts {
        bytes[offset..][..part.len()].copy_from_slice(part);
    }
    bytes
}

fn show(value: Value<'_>) -> String {
    let list =
        |items: &mut dyn Iterator<Item = Value<'_>>| items.map(show).collect::<Vec<_>>().join(" ");
    match value {
        Value::Bool(value) => value.to_string(),
        Value::Int(value) => value.to_string(),
        Value::F32(value) => value.to_string(),
        Value::F64(value) => value.to_string(),
        Value::Str(text) => text.to_owned(),
        Value::List(mut items) => format!("[{}]", list(&mut items)),
        Value::Struct(fields) => list(&mut fields.map(|(_, value)| value)),
        Value::Variant(name, fields) => {
            format!("{name}({})", list(&mut fields.map(|(_, value)| value)))
        }
        Value::Frame(header, mut data) => format!("{} + {}", show(*header), list(&mut data)),
    }
}

#[test]
fn padding_and_unused_tails_do_not_count() {
    assert_eq!(
        show(decoder(RICH).decode(&rich()).unwrap()),
        "true aé [false true] [A() B()] Go(false 1.5) -7"
    );
}

#[test]
fn each_kind_of_invalid_byte_is_found() {
    for (offset, byte, expected) in [
        (0, 2, "at byte 0, a bool is 2, not 0 or 1"),
        (4, 5, "at byte 4, a length of 5 is past the capacity of 4"),
        (4, 2, "at byte 4, a string is not UTF-8"),
        (
            15,
            1,
            "at byte 12, a length of 16777218 is past the capacity of 3",
        ),
        (12, 3, "at byte 18, a bool is 255, not 0 or 1"),
        (23, 0, "at byte 22, an enum has no variant with the tag 44"),
        (25, 9, "at byte 25, a bool is 9, not 0 or 1"),
    ] {
        let mut bytes = rich();
        bytes[offset] = byte;
        assert_eq!(
            decoder(RICH).decode(&bytes).unwrap_err().to_string(),
            expected
        );
    }
}

#[test]
fn only_the_fields_of_the_current_variant_count() {
    let mut bytes = rich();
    bytes[24..26].copy_from_slice(&[0, 9]);
    assert!(show(decoder(RICH).decode(&bytes).unwrap()).contains("Stop()"));
}

#[test]
fn the_header_and_every_element_are_checked() {
    let decoder = decoder("Frame<bool,E(2,2):u16{A=1}>");
    assert_eq!(
        show(decoder.decode(&[1, 9, 1, 0, 1, 0]).unwrap()),
        "true + A() A()"
    );
    let offset = |bytes| match decoder.decode(bytes) {
        Err(DecodeError::Invalid(invalid)) => invalid.offset(),
        other => panic!("{other:?}"),
    };
    assert_eq!((offset(&[2, 0]), offset(&[1, 0, 1, 0, 2, 0])), (0, 4));
    assert_eq!(decoder.decode(&[1]).unwrap_err(), DecodeError::Size(1));
    assert_eq!(
        decoder.decode(&[1, 0, 1]).unwrap_err(),
        DecodeError::Size(3)
    );
}

#[test]
fn numbers_need_no_checker() {
    for text in ["u8", "[f32]", "Frame<P(8,4){a@0:[i32;2]},u8>", "[bool;0]"] {
        assert!(text.parse::<Schema>().unwrap().checker().is_none());
    }
}

#[test]
fn a_large_array_beside_a_bool_is_not_read() {
    let schema: Schema = "Image(8000001,1){ok@0:bool,pixels@1:[u8;8000000]}"
        .parse()
        .unwrap();
    let mut image = Box::<[u8; 8_000_001]>::new_uninit();
    let start = image.as_mut_ptr().cast::<u8>();
    let before = page_faults();
    // SAFETY: the memory is large enough, and the one field that is checked is initialised.
    unsafe {
        start.write(1);
        assert_eq!(schema.checker().unwrap().check(start, 0), Ok(()));
    }
    assert!(page_faults() - before < 100);
}

/// The page faults of this thread so far. Reading fresh memory causes one for each page.
fn page_faults() -> u64 {
    let stat = std::fs::read_to_string("/proc/thread-self/stat").unwrap();
    stat.rsplit_once(") ")
        .unwrap()
        .1
        .split(' ')
        .nth(7)
        .unwrap()
        .parse()
        .unwrap()
}

#[test]
fn reset_writes_zeros_and_first_variants() {
    let schema: Schema = format!("Frame<{RICH},E(1,1):i8{{A=7,B=-1}}>")
        .parse()
        .unwrap();
    let mut bytes = [0xff; 51];
    // SAFETY: the head has 48 bytes, and each of the two elements one.
    unsafe { schema.checker().unwrap().reset(bytes.as_mut_ptr(), 2) };
    assert_eq!(bytes[50], 0xff);
    assert_eq!(
        show(Decoder::new(&schema).decode(&bytes[..50]).unwrap()),
        "false  [] [A() A()] Go(false 0) 0 + A() A()"
    );
}
