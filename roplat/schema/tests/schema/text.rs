use roplat_schema::{Decoder, Field, Layout, MAX_DEPTH, MAX_TEXT, Message, Schema};

use crate::RICH;

fn schema(text: &str) -> Schema {
    text.parse().unwrap()
}

#[test]
fn a_schema_parses_back_from_its_text() {
    for (text, name, head_size, element_size, align, version) in [
        ("f32", "f32", 4, None, 4, 1),
        ("[[u16;2];3]", "[[u16; 2]; 3]", 12, None, 2, 1),
        ("[u8]", "[u8]", 0, Some(1), 1, 1),
        ("[[f32;3]]", "[[f32; 3]]", 0, Some(12), 4, 1),
        ("[P(1,1,v3){x@0:u8}]", "[P]", 0, Some(1), 1, 3),
        (
            "Frame<Info(2,2,v4){w@0:u16},f64>",
            "Frame<Info, f64>",
            8,
            Some(8),
            8,
            4,
        ),
        ("Frame(0,1){}", "Frame", 0, None, 1, 1),
        (RICH, "Rich", 48, None, 8, 2),
    ] {
        let schema = schema(text);
        assert_eq!(
            (schema.to_string().as_str(), schema.name().as_str()),
            (text, name)
        );
        assert_eq!(
            (schema.head_size(), schema.element_size()),
            (head_size, element_size)
        );
        assert_eq!((schema.align(), schema.version()), (align, version));
    }
}

#[test]
fn inconsistent_text_is_refused() {
    for (text, expected) in [
        ("", "at byte 0: expected a type, found the end"),
        ("usize", "expected a type"),
        ("u8 ", "expected the end"),
        ("P(5,1){a@0:u8,b@1:u32}", "C would not put `b` at offset 1"),
        ("P(4,4){a@0:u32,b@0:u32}", "C would not put `b` at offset 0"),
        ("P(1,1){a@18446744073709551615:u8}", "C would not put `a`"),
        ("P(2,4){a@0:u32}", "its fields need 4 and 4"),
        ("P(4,1){a@0:u32}", "its fields need 4 and 4"),
        ("P(0,0){}", "its fields need 0 and 1"),
        ("P(3,3){a@0:u8}", "a power of two"),
        ("P(2,1){a@0:u8,a@1:u8}", "`a` is used twice"),
        ("P(1,1){1a@0:u8}", "not an identifier"),
        ("P(1,1){\u{1b}@0:u8}", "found \"\\u{1b}@0:u8}\""),
        ("E(1,1):u8{}", "must have a variant"),
        ("E(1,1):u8{A=256}", "must fit"),
        ("E(1,1):u8{A=1,B=1}", "two variants have the tag 1"),
        ("E(4,4):f32{A=0}", "must be an integer"),
        ("E(1,1):u8{A=0{x@0:u8}}", "where C puts them"),
        ("[[u64;4294967296];4294967296]", "at most 1 GiB"),
        ("BoundedStr<18446744073709551615>", "at most 1 GiB"),
        ("BoundedStr<0>", "at least 1"),
        ("[u8;99999999999999999999]", "a number in range"),
        ("[E(0,1){};9]", "size of zero"),
        ("[E(0,1){}]", "size of zero"),
        ("Frame<u8,[u8;0]>", "size of zero"),
        (&"[".repeat(MAX_TEXT), "at most 64 deep"),
        (&"x".repeat(MAX_TEXT + 1), "longer than the limit"),
        (
            &format!("{}(0,1){{}}", "x".repeat(256)),
            "longer than the limit of 255",
        ),
    ] {
        let error = text.parse::<Schema>().unwrap_err().to_string();
        assert!(
            error.contains(expected),
            "expected {expected:?} in {error:?}"
        );
    }
}

#[test]
fn whatever_can_be_built_can_be_parsed() {
    let grow = |step: fn(&Layout) -> Option<Layout>| {
        let largest = std::iter::successors(Some(u8::layout()), step)
            .last()
            .unwrap();
        assert_eq!(largest.to_string().parse(), Ok(largest.clone()));
        largest
    };
    let deepest = grow(|inner| Layout::array(inner.clone(), 1).ok());
    assert_eq!(deepest.to_string().matches('[').count(), MAX_DEPTH - 1);
    let longest = grow(|inner| {
        Layout::place_struct(
            "Pair",
            1,
            ["a", "b"]
                .map(|name| Field::new(name, 0, inner.clone()))
                .into(),
        )
        .ok()
    });
    assert!(longest.to_string().len() > MAX_TEXT / 2);
    assert!(Schema::slice(Some(longest.clone()), longest).is_err());
}

#[test]
fn differences_of_form_are_named() {
    for (channel, end, expected) in [
        (
            "[u8]",
            "u8",
            "the channel has `[u8]`, but this end has `u8`",
        ),
        (
            "Frame<H(1,1){a@0:u8},u8>",
            "Frame<H(1,1){a@0:i8},u8>",
            "at `H.a`, the channel has `u8`, but this end has `i8`",
        ),
        (
            "A(1,1){a@0:u8}",
            "A(1,1):u8{B=0}",
            "the channel has a struct, but this end has an enum",
        ),
        (
            "A(1,1){a@0:u8}",
            "A(8,8){a@0:u8}",
            "the channel has alignment 1, but this end has alignment 8",
        ),
        ("A(1,1):u8{B=0}", "A(1,1):i8{B=0}", "a tag of type u8"),
        (
            "A(8,4):u8{B=0{x@1:u8},C=1{y@4:u32}}",
            "A(8,4):u8{B=0{x@4:u8},C=1{y@4:u32}}",
            "at `A::B.x`, the channel has offset 1",
        ),
    ] {
        let difference = schema(channel).first_difference(&schema(end)).unwrap();
        assert!(
            difference.contains(expected),
            "expected {expected:?} in {difference:?}"
        );
    }
}

#[test]
fn damaged_text_is_refused_or_means_something_consistent() {
    let pieces = [
        "",
        "0",
        "1",
        "8",
        "-",
        "[",
        "]",
        ";2]",
        "{",
        "}",
        ",",
        ",v9",
        "@",
        ":",
        "<",
        ">",
        "é",
        "bool",
        "u8",
        "4294967296",
    ];
    let originals = [
        RICH.to_owned(),
        format!("Frame<{RICH},[bool;2]>"),
        "[E(4,2):u16{A=0{x@2:bool},B=1}]".into(),
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..30_000 {
        let original = rng.choice(&originals).unwrap();
        let mut text: Vec<_> = original.chars().collect();
        for _ in 0..rng.usize(1..3) {
            let start = rng.usize(..text.len());
            let end = text.len().min(start + rng.usize(..3));
            text.splice(start..end, rng.choice(pieces).unwrap().chars());
        }
        let Ok(parsed) = String::from_iter(text).parse::<Schema>() else {
            continue;
        };
        accepted += 1;
        assert_eq!(schema(&parsed.to_string()), parsed);
        assert_eq!(
            parsed.first_difference(&schema(original)).is_none(),
            parsed == schema(original)
        );
        let mut payload = vec![0; parsed.head_size() + parsed.element_size().unwrap_or(0)];
        if let Some(checker) = parsed.checker() {
            // SAFETY: the payload has room for the head and, if there are elements, for one.
            unsafe { checker.reset(payload.as_mut_ptr(), parsed.element().iter().count()) };
        }
        Decoder::new(&parsed).decode(&payload).unwrap();
    }
    assert!(accepted > 1000, "only {accepted} texts reached the checks");
}
