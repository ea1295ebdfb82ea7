//! Compiles the glue and the user's C++.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use roplat_codegen::opaque::Language;

use crate::scan::Found;
use crate::{Build, Result, cargo, glue};

pub fn build(build: &Build, found: &Found, out: &Path) -> Result {
    let generated = found
        .modules
        .iter()
        .map(|name| out.join(format!("{name}.h")));
    let headers: Vec<_> = generated.chain(build.headers.iter().cloned()).collect();
    let glue = out.join("roplat_glue.cpp");
    fs::write(&glue, glue::source(found, &headers)?)?;

    let mut compiler = cc::Build::new();
    compiler.cpp(true).std("c++17").out_dir(out).flag("-MMD");
    for flag in &build.flags {
        compiler.flag(flag);
    }
    let objects = compiler
        .includes(&build.includes)
        .includes(env::split_paths(&cargo::from_host("CPP_INCLUDE", "cpp")?))
        .include(out)
        .file(glue)
        .files(&build.sources)
        .try_compile_intermediates()?;

    let mut read = BTreeSet::new();
    for object in &objects {
        read.extend(prerequisites(&fs::read_to_string(
            object.with_extension("d"),
        )?));
    }
    let mut read = read
        .iter()
        .map(Path::new)
        .filter(|file| !file.starts_with(out));
    read.try_for_each(cargo::watch)?;

    // Each crate's archive has a name of its own, since a program may link several.
    let archive = format!(
        "roplat_nodes_{}",
        env::var("CARGO_PKG_NAME")?.replace('-', "_")
    );
    cc::Build::new()
        .cpp(true)
        .out_dir(out)
        .objects(objects)
        .try_compile(&archive)?;
    found
        .nodes_of(Language::Cpp)
        .try_for_each(|node| cargo::tell("rustc-env", &format!("{}=built", node.symbol)))
}

/// The files that a compiler's rule for make depends on.
fn prerequisites(rule: &str) -> Vec<String> {
    let rule = rule.replace("\\\n", " ").replace("\\ ", "\0");
    let words = rule
        .split_ascii_whitespace()
        .skip_while(|word| !word.ends_with(':'));
    let unescape = |word: &str| {
        word.replace('\0', " ")
            .replace("\\#", "#")
            .replace("$$", "$")
    };
    words.skip(1).map(unescape).collect()
}
