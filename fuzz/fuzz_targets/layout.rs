//! The input is the text of a schema, then optionally a null byte and a payload or a second text.

#![no_main]

use roplat::schema::{Decoder, Schema, Value};

/// Larger payloads would only slow the search down.
const MAX_PAYLOAD: usize = 1 << 16;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |byte| *byte == 0);
    let (text, rest) = (
        parts.next().unwrap_or_default(),
        parts.next().unwrap_or_default(),
    );
    let Some(schema) = parse(text) else { return };
    assert_eq!(schema.to_string().parse(), Ok(schema.clone()));
    if let Some(other) = parse(rest) {
        assert_eq!(schema.first_difference(&other).is_none(), schema == other);
    }
    let layouts: Vec<_> = schema.head().into_iter().chain(schema.element()).collect();
    assert!(!roplat_codegen::python_source(&layouts).contains('\\'));

    let elements = schema.element().map_or(0, |_| 2);
    let size = schema.head_size() + elements * schema.element_size().unwrap_or(0);
    if size <= MAX_PAYLOAD {
        let (decoder, mut payload) = (Decoder::new(&schema), rest.to_vec());
        payload.resize(size, 0);
        decoder.decode(&payload).into_iter().for_each(visit);
        if let Some(checker) = schema.checker() {
            // SAFETY: the payload has the size of the head and of so many elements.
            unsafe { checker.reset(payload.as_mut_ptr(), elements) };
        }
        visit(decoder.decode(&payload).expect("a blank value is valid"));
    }
});

fn parse(text: &[u8]) -> Option<Schema> {
    str::from_utf8(text).ok()?.parse().ok()
}

fn visit(value: Value<'_>) {
    match value {
        Value::List(items) => items.for_each(visit),
        Value::Struct(fields) | Value::Variant(_, fields) => {
            fields.for_each(|(_, value)| visit(value))
        }
        Value::Frame(header, items) => items.chain([*header]).for_each(visit),
        _ => {}
    }
}
