//! What the generator makes of Rust source without the compiler.

use crate::workshop::Workshop;

/// The text of the type `M` in `main.rs`, or the error. `MSG` stands for a message's attributes.
fn generate(files: &[(&str, &str)]) -> Result<String, String> {
    let texts: Vec<_> = files
        .iter()
        .map(|(_, text)| text.replace("MSG", "#[roplat::roplat_msg] #[repr(C)]"))
        .collect();
    let files: Vec<_> = files
        .iter()
        .zip(&texts)
        .map(|((name, _), text)| (*name, text.as_str()))
        .collect();
    let workshop = Workshop::new();
    if let Err(error) = workshop.generate(&files) {
        assert!(
            !workshop.path("main.h").exists(),
            "an error leaves no output"
        );
        return Err(error
            .to_string()
            .replace(workshop.path("").to_str().unwrap(), ""));
    }
    let header = workshop.read("main.h");
    let text = header
        .lines()
        .find_map(|line| line.strip_prefix("#define M_LAYOUT "))
        .unwrap();
    Ok(text.trim_matches('"').to_owned())
}

#[test]
fn lengths_are_computed() {
    let items =
        "const N: usize = 2 * inner::K + 1; mod inner { pub const K: usize = super::B as usize; }
        const B: Byte = 0x1_03_u16 as u8; type Byte = u8; impl M { const OWN: usize = 1 << 3; }
        enum Joint { Hip = 2, Knee, Count } use inner::K as RENAMED;";
    for (length, expected) in [
        ("N", 7),
        ("(N - 1) / 2 % 2", 1),
        ("RENAMED", 3),
        ("Self::OWN | 1", 9),
        ("Joint::Count as usize", 4),
        ("u8::MAX as usize", 255),
        ("{ crate::inner::K }", 3),
    ] {
        let text = generate(&[("main.rs", &format!("{items} MSG struct M([u8; {length}]);"))]);
        assert_eq!(
            text.unwrap(),
            format!("M({expected},1){{_0@0:[u8;{expected}]}}")
        );
    }
}

#[test]
fn paths_are_followed_across_files() {
    let geometry = "pub mod flat { MSG pub struct P(super::Unit); } type Unit = core::ffi::c_float; pub use flat::*;";
    for main in [
        "MSG struct M(geometry::flat::P);",
        "mod geometry; use geometry::P; MSG struct M(P);",
        "use crate::msgs::geometry::{self as g}; MSG struct M(g::P);",
        "use super::*; use other_crate::geometry::*; MSG struct M(P);",
        "mod a { pub use super::b::*; } mod b { pub use super::a::*; pub type Q = crate::geometry::P; } MSG struct M(a::Q);",
        "#[cfg(test)] mod tests { MSG struct M(u8); } struct P; mod real { use crate::geometry::P; MSG struct M(P); }",
    ] {
        for name in ["geometry.rs", "geometry/mod.rs"] {
            let text = generate(&[("main.rs", main), (name, geometry)]);
            assert_eq!(
                text.as_deref(),
                Ok("M(4,4){_0@0:P(4,4){_0@0:f32}}"),
                "{main}"
            );
        }
    }
}

#[test]
fn what_cannot_be_resolved_is_refused_at_its_place() {
    let deep = format!(
        "MSG struct M(\n{}u8{});",
        "[".repeat(100_000),
        "; 1]".repeat(100_000)
    );
    for (source, expected) in [
        (
            "MSG struct M(\n  String);",
            "main.rs:2:3: `String` is not a message",
        ),
        (
            "MSG struct M(\n&'static u8);",
            "main.rs:2:1: this type is not a message",
        ),
        (
            "struct P; MSG struct M(\nP);",
            "main.rs:2:1: `P` is not a message: give it",
        ),
        (
            "MSG struct P(u8); MSG struct M(\nnalgebra::P);",
            "main.rs:2:1: cannot find `nalgebra::P`",
        ),
        (
            "use P as Q; use Q as P; MSG struct M(\nP);",
            "main.rs:2:1: cannot find `P`",
        ),
        (
            "MSG struct M([u8;\nlen()]);",
            "main.rs:2:1: only the compiler can compute this",
        ),
        ("MSG struct M([u8;\n1 / 0]);", "main.rs:2:1: this overflows"),
        (
            "MSG struct M([u8;\n1 - 2]);",
            "main.rs:2:1: -1 is not a length",
        ),
        ("MSG struct M(\n[u64; 1 << 40]);", "at most 1 GiB"),
        (
            "type V<T> = [T; 3]; MSG struct M(\nV<u8>);",
            "main.rs:2:1: only the compiler can resolve the generic alias",
        ),
        (
            "#[cfg(a)] const N: usize = 1; #[cfg(b)] const N: usize = 2; MSG struct M([u8;\nN]);",
            "main.rs:2:1: `N` has several definitions",
        ),
        (
            "#[cfg_attr(a, repr(align(8)))] MSG struct M(u8);",
            "main.rs:1:1: only the compiler knows",
        ),
        (
            "const N: usize = N; MSG struct M([u8; N]);",
            "defined by itself",
        ),
        ("MSG struct M([M; 1]);", "defined by itself"),
        (
            "mod a { MSG struct M(u8); }\nmod b { MSG struct M(i8); }",
            "two different messages are called `M`",
        ),
        (
            "MSG enum M { A } MSG struct M_A(u8);",
            "C needs the name `M_A`",
        ),
        (
            "#[roplat_msg] struct\nM(u8);",
            "main.rs:2:1: a message needs `#[repr(C)]`",
        ),
        ("MSG struct M {\n x: u8", "this is not Rust"),
        ("struct M(u8);", "found no type with `#[roplat_msg]`"),
        (&deep, "brackets nest more than 128 deep"),
    ] {
        let error = generate(&[("main.rs", source)]).unwrap_err();
        assert!(
            error.contains(expected),
            "expected {expected:?} in {error:?}"
        );
    }
    let twice = generate(&[("a/main.rs", "MSG struct M;"), ("b/main.rs", "")]);
    assert_eq!(
        twice.unwrap_err(),
        "a/main.rs and b/main.rs would both be written as `main`"
    );
}

#[test]
fn output_is_written_only_when_it_changes() {
    let clean = include_str!("../fixtures/awkward.rs");
    let workshop = Workshop::new();
    let changed = |awkward: &str| {
        let outputs = workshop.generate(&[
            ("awkward.rs", awkward),
            ("shared.rs", include_str!("../fixtures/shared.rs")),
        ]);
        outputs
            .unwrap()
            .iter()
            .map(|output| output.changed)
            .collect::<Vec<_>>()
    };
    let modified = || {
        workshop
            .path("awkward.h")
            .metadata()
            .unwrap()
            .modified()
            .unwrap()
    };
    assert_eq!(changed(clean), [true; 4]);
    let first = modified();
    let saved_on_windows = format!("\u{feff}\r\n{}\r\n\r\n", clean.replace('\n', "\r\n"));
    assert_eq!(changed(&saved_on_windows), [false; 4]);
    assert_eq!(modified(), first);
    assert_eq!(
        changed(&clean.replace("radius", "diameter")),
        [true, true, false, false]
    );
}
