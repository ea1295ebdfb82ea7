//! The committed headers are what cbindgen writes.

use std::path::Path;
use std::{env, fs};

fn check(package: &str, header: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (package, mut written) = (root.join(package), Vec::new());
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(package.join("cbindgen.toml")).unwrap())
        .with_src(package.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut written);
    let path = root.join("include").join(header);
    if env::var_os("ROPLAT_WRITE_HEADER").is_some() {
        fs::write(&path, &written).unwrap();
    }
    assert!(
        fs::read(&path).unwrap() == written,
        "{header} is out of date; run `make roplat.h`"
    );
}

#[test]
fn the_header_has_not_drifted() {
    check(".", "roplat.h");
}

#[test]
fn the_header_of_link_has_not_drifted() {
    check("link", "roplat_link.h");
}
