//! The committed header is what cbindgen writes.

use std::path::Path;
use std::{env, fs};

#[test]
fn the_header_has_not_drifted() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut written = Vec::new();
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap())
        .with_src(root.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut written);
    let path = root.join("include/roplat.h");
    if env::var_os("ROPLAT_WRITE_HEADER").is_some() {
        fs::write(&path, &written).unwrap();
    }
    assert!(
        fs::read(&path).unwrap() == written,
        "roplat.h is out of date; run `make roplat.h`"
    );
}
