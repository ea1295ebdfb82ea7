//! Generated code at work.

use roplat_codegen::python_source;

use crate::schema::{Layout, Message, Schema};
use crate::workshop::Workshop;

#[allow(
    dead_code,
    non_snake_case,
    non_camel_case_types,
    clippy::enum_variant_names
)]
#[path = "../fixtures/awkward.rs"]
mod awkward;
#[allow(dead_code)]
#[path = "../fixtures/shared.rs"]
mod shared;

use awkward::{Circle, Extremes, Keywords, Mixed, Shape};

fn awkward_types() -> Workshop {
    let workshop = Workshop::new();
    let files = [
        ("awkward.rs", include_str!("../fixtures/awkward.rs")),
        ("shared.rs", include_str!("../fixtures/shared.rs")),
    ];
    workshop.generate(&files).unwrap();
    workshop
}

/// Checks the value that the programs among the fixtures write.
fn assert_is_the_mixed_value(bytes: &[u8]) {
    assert_eq!(bytes.len(), size_of::<Mixed>());
    let checker = Schema::of::<Mixed>().checker().unwrap();
    // SAFETY: the bytes have the size of a `Mixed`, and are read as one only once they are valid.
    let mixed = unsafe {
        checker.check(bytes.as_ptr(), 0).unwrap();
        bytes.as_ptr().cast::<Mixed>().read_unaligned()
    };
    assert_eq!((mixed.first, mixed.line.0), (1, 2));
    assert!(matches!(
        mixed.shapes[0],
        Shape::Shape {
            tag: 3,
            data: 4,
            cls: Circle { radius: 0.5 }
        }
    ));
    let Shape::Named(name, circles) = &mixed.shapes[1] else {
        panic!("another variant")
    };
    assert!(name == "hi" && matches!(circles[..], [Circle { radius: 1.5 }]));
    assert_eq!(mixed.names, ["ab", "naï"]);
    assert_eq!(mixed.rows, [[1.0, 2.0]]);
    assert_eq!(mixed.words[..], ["a", "b"]);
}

#[test]
fn rust_reads_what_cpp_wrote() {
    let workshop = awkward_types();
    for standard in [17, 20] {
        assert_is_the_mixed_value(&workshop.cpp(standard, include_str!("../fixtures/awkward.cpp")));
    }
}

#[test]
fn rust_reads_what_python_wrote() {
    assert_is_the_mixed_value(&awkward_types().python(include_str!("../fixtures/use_awkward.py")));
}

#[test]
fn renamed_fields_leave_the_text_alone() {
    let printed = awkward_types().c(r#"
        #include <errno.h>
        #include <stdio.h>
        #include "shared.h"
        #include "awkward.h"
        int main(void) {
          Extremes least = Extremes_Least;
          list all = list_All;
          printf("%s %s", Keywords_LAYOUT, Extremes_LAYOUT);
          return least == INT64_MIN && all == UINT64_MAX ? 0 : 1;
        }
    "#);
    let expected = format!("{} {}", Schema::of::<Keywords>(), Schema::of::<Extremes>());
    assert_eq!(String::from_utf8(printed).unwrap(), expected);
}

#[test]
fn python_modules_pass_ruff_and_mypy() {
    let workshop = awkward_types();
    workshop.write("main.py", include_str!("../fixtures/use_awkward.py"));
    workshop
        .run("ruff check --isolated --output-format concise --target-version py310 --extend-select B,E,F,I,N,RUF,SIM,UP,W awkward.py shared.py");
    workshop.run("mypy --strict awkward.py shared.py main.py");
}

#[test]
fn foreign_names_stay_names_in_python() {
    let inner = |field: &str| format!("len(1,1){{{field}@0:u8}}");
    let texts = [
        format!(
            "ctypes(4,1){{ｉｆ@0:{},if@1:{},__init__@2:u8,_Message@3:bool}}",
            inner("a"),
            inner("b")
        ),
        "_Enum(2,1):u8{tag=1{self@1:u8},fields=2,_make_=3,from_buffer_copy=4,as_tag=5,None=6}"
            .into(),
        "[BoundedVec<ValueError(4,4){_0@0:f32},2>;3]".into(),
        "u16".into(),
    ];
    let layouts: Vec<Layout> = texts
        .iter()
        .map(|text| text.parse().unwrap())
        .chain([Mixed::layout()])
        .collect();
    let workshop = Workshop::new();
    workshop.write(
        "source.txt",
        &python_source(&layouts.iter().collect::<Vec<_>>()),
    );
    let printed = workshop.python(
        r#"
import ctypes, pathlib
module = {}
exec(pathlib.Path("source.txt").read_text(encoding="utf-8"), module)
for kind in module["_roplat_classes_"]:
    assert repr(kind.from_buffer_copy(bytes(kind())))
    print(ctypes.sizeof(kind))
"#,
    );
    let sizes: String = layouts
        .iter()
        .map(|layout| format!("{}\n", layout.size()))
        .collect();
    assert_eq!(String::from_utf8(printed).unwrap(), sizes);
}
