//! What the build script refuses, what it watches, and the manual.

use std::fs;
use std::path::Path;

use roplat_host_build::Build;

use crate::support::{assert_has, in_child};

/// Builds these files as cargo would, in a directory whose name needs quoting.
fn build(files: &[(&str, &str)], plan: impl FnOnce() -> Build) -> (bool, String) {
    let scratch = tempfile::Builder::new()
        .prefix("a #crate $")
        .tempdir()
        .unwrap();
    in_child(
        |child| {
            for (name, text) in files {
                let path = scratch.path().join(name);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, text).unwrap();
            }
            let cargo = [
                ("TARGET", env!("TARGET")),
                ("HOST", env!("TARGET")),
                ("OPT_LEVEL", "0"),
                ("CARGO_PKG_NAME", "robot"),
                (
                    "DEP_ROPLAT_HOST_CPP_INCLUDE",
                    env!("DEP_ROPLAT_HOST_CPP_INCLUDE"),
                ),
            ];
            child
                .current_dir(&scratch)
                .envs(cargo)
                .env("OUT_DIR", scratch.path().join("out"))
        },
        || plan().run(),
    )
}

#[test]
fn a_class_that_disagrees_with_its_declaration_fails_the_build_there() {
    const TAKES: &str = "::process must take what Rust declares as its input: f64";
    const GIVES: &str = "::process must return what Rust declares as its output: u32";
    const CONSTRUCTS: &str = " needs a public constructor that takes (f64)";
    const HAS_PROCESS: &str = " needs one public method `process`";
    const HOOKS: &str = " must be `void on_init()` and `void on_shutdown()`";
    let cases = [
        ("double gain; unsigned process(float);", TAKES),
        ("double gain; unsigned process(double&);", TAKES),
        ("double gain; unsigned process(double, double);", TAKES),
        ("double gain; int process(double);", GIVES),
        ("double gain; void process(double);", GIVES),
        ("float gain; unsigned process(double);", CONSTRUCTS),
        ("unsigned process(double);", CONSTRUCTS),
        ("double gain; unsigned proces(double);", HAS_PROCESS),
        (
            "double gain; unsigned process(double); void on_init(int);",
            HOOKS,
        ),
        (
            "double gain; unsigned process(double); bool on_shutdown();",
            HOOKS,
        ),
    ];
    let (mut rust, mut cpp) = (String::new(), String::new());
    for (line, (members, _)) in (1..).zip(cases) {
        rust += &format!(
            "#[node(cpp = \"N{line}\", input = f64, output = u32)] struct N{line} {{ gain: f64 }}\n"
        );
        cpp += &format!("struct N{line} {{ {members} }};\n");
    }
    let files = [("nodes.rs", &*rust), ("nodes.h", &*cpp)];
    let (succeeded, output) = build(&files, || Build::new(["nodes.rs"]).header("nodes.h"));

    assert!(!succeeded);
    let errors: Vec<_> = output
        .lines()
        .filter(|line| line.contains(": error: "))
        .collect();
    assert_eq!(errors.len(), cases.len(), "{output}");
    for ((line, (_, problem)), error) in (1..).zip(cases).zip(errors) {
        assert_has(error, &format!("nodes.rs:{line}:"));
        assert_has(error, &format!("N{line}{problem}"));
    }
}

#[test]
fn cargo_is_told_of_every_file_that_was_read_and_of_none_that_was_written() {
    let files = [
        (
            "messages.rs",
            "#[roplat_msg] #[repr(C)] struct Pose { x: f64 }",
        ),
        (
            "nodes.rs",
            "#[node(cpp = \"Sink\", input = Pose)] struct Sink;",
        ),
        (
            "sink.h",
            "#include \"messages.h\"\nstruct Sink { void process(Pose); };",
        ),
        (
            "sink.cpp",
            "#include <deep.h>\n#include \"sink.h\"\nvoid Sink::process(Pose) { DEEP; }",
        ),
        ("vendor/deep.h", "#define DEEP static_assert(FLAG == 2)"),
    ];
    let (succeeded, output) = build(&files, || {
        let build = Build::new(["messages.rs", "nodes.rs"])
            .header("sink.h")
            .source("sink.cpp");
        build
            .include("vendor")
            .flag("-DFLAG=2")
            .library("m")
            .library_path("/opt/a,b")
    });
    assert!(succeeded, "{output}");
    let watched = output
        .lines()
        .filter_map(|line| line.split_once("cargo::rerun-if-changed="));
    let mut watched: Vec<_> = watched
        .filter_map(|(_, path)| Some(path.split_once("/a #crate $")?.1.split_once('/')?.1))
        .collect();
    watched.sort_unstable();
    watched.dedup();
    assert_eq!(
        watched,
        [
            "messages.rs",
            "nodes.rs",
            "sink.cpp",
            "sink.h",
            "vendor/deep.h"
        ]
    );
    assert_has(&output, "cargo::rustc-link-lib=m\n");
    assert_has(&output, "cargo::rustc-link-arg=-rpath=/opt/a,b\n");
}

#[test]
fn a_missing_feature_is_named() {
    let files = [("nodes.rs", "#[node(py = \"nodes.Sink\")] struct Sink;")];
    let (succeeded, output) = build(&files, || Build::new(["nodes.rs"]));
    assert!(!succeeded);
    assert_has(
        &output,
        "must depend on roplat-host, with the feature `python`",
    );
}

#[test]
fn the_manuals_code_is_that_of_the_example() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let manual = fs::read_to_string(root.join("docs/foreign-nodes.md")).unwrap();
    let pieces: Vec<_> = manual.split("```").collect();
    assert!(pieces.len() > 10);
    for pair in pieces.chunks_exact(2) {
        // The last link before a block names its file.
        let (_, link) = pair[0].rsplit_once("](../").expect("a link");
        let source = fs::read_to_string(root.join(link.split_once(')').unwrap().0)).unwrap();
        let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        for paragraph in pair[1].split_once('\n').unwrap().1.split("\n\n") {
            assert_has(&words(&source), &words(paragraph));
        }
    }
}
