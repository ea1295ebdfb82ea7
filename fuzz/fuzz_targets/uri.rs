//! The input is the text of a URI.

#![no_main]

use roplat::ipc::{MAX_NAME, Uri};

libfuzzer_sys::fuzz_target!(|text: &str| {
    match text.parse::<Uri>() {
        Ok(uri) => {
            assert_eq!(uri.to_string().parse::<Uri>().as_ref().ok(), Some(&uri));
            let name = uri.name();
            assert!(name.len() <= MAX_NAME && !name.contains(char::is_control));
            assert!(name.split('/').all(|part| !matches!(part, "" | "." | "..")));
        }
        Err(error) => assert!(!error.to_string().contains(char::is_control)),
    }
});
