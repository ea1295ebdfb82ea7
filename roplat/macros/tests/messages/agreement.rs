//! Rust, C, C++ and Python each report what their own compiler made of the same random types.

use std::fmt::Write;

use crate::random_types::{Definition, Field, Record, definitions, join};
use crate::schema::Schema;
use crate::workshop::Workshop;

const TYPES: usize = 150;

/// A line of the report.
enum Fact<'a> {
    /// The text of the layout.
    Text,
    Size,
    Tag(&'a Record),
    Offset(&'a Record, &'a Field),
}

/// A program's statements that print the report; `statement` gives the one for a labelled fact.
fn probes(
    definitions: &[Definition],
    statement: impl Fn(&str, &str, Fact<'_>) -> String,
) -> String {
    let mut out = String::new();
    for Definition { ty, records, .. } in definitions {
        let mut add = |label: &str, fact| {
            writeln!(
                out,
                "{}",
                statement(&format!("{} {label}", ty.text), &ty.text, fact)
            )
            .unwrap()
        };
        add("text", Fact::Text);
        if !ty.empty {
            add("size", Fact::Size);
        }
        for record in records {
            let variant = record.variant.as_deref().unwrap_or("");
            if record.variant.is_some() {
                add(variant, Fact::Tag(record));
            }
            for field in record.fields.iter().filter(|field| !field.ty.empty) {
                add(
                    &format!("{variant}.{}", field.name),
                    Fact::Offset(record, field),
                );
            }
        }
    }
    out
}

fn rust_report(workshop: &Workshop, definitions: &[Definition]) -> String {
    let statements = probes(definitions, |label, ty, fact| {
        let make = |record: &Record| {
            format!(
                "{ty}::{} {{ {} }}",
                record.variant.as_ref().unwrap(),
                join(&record.fields, |field| format!("{}: blank()", field.rust))
            )
        };
        let value = match fact {
            Fact::Text => format!("text::<{ty}>()"),
            Fact::Size => format!("size_of::<{ty}>()"),
            Fact::Tag(record) => format!("tag(&{})", make(record)),
            Fact::Offset(Record { variant: None, .. }, field) => {
                format!("std::mem::offset_of!({ty}, {})", field.rust)
            }
            Fact::Offset(
                record @ Record {
                    variant: Some(variant),
                    ..
                },
                field,
            ) => format!(
                "match &({}) {{ whole @ {ty}::{variant} {{ {}: part, .. }} => distance(whole, part), _ => unreachable!() }}",
                make(record),
                field.rust
            ),
        };
        format!("add(&mut report, {label:?}, {value});")
    });
    let program = format!(
        "{}\ninclude!({:?});\nfn main() {{\nlet mut report = String::new();\n{statements}std::fs::write({:?}, report).unwrap();\n}}",
        include_str!("../fixtures/probe.rs"),
        workshop.path("generated.rs"),
        workshop.path("report.txt"),
    );
    trybuild::TestCases::new().pass(workshop.write("probe.rs", &program));
    workshop.read("report.txt")
}

fn c_program(definitions: &[Definition], cpp: bool) -> String {
    let statements = probes(definitions, |label, ty, fact| {
        let (format, value) = match fact {
            Fact::Text if cpp => ("s", format!("roplat_layout(static_cast<{ty}*>(nullptr))")),
            Fact::Text => ("s", format!("{ty}_LAYOUT")),
            Fact::Size => ("zu", format!("sizeof({ty})")),
            Fact::Tag(Record { variant, .. }) if cpp => (
                "d",
                format!(
                    "static_cast<int>(TagOf<{ty}>::Tag::{})",
                    variant.as_ref().unwrap()
                ),
            ),
            Fact::Tag(Record { variant, .. }) => {
                ("d", format!("{ty}_{}", variant.as_ref().unwrap()))
            }
            Fact::Offset(Record { variant, .. }, field) => {
                let access = variant
                    .as_ref()
                    .map(|variant| format!("data.{variant}."))
                    .unwrap_or_default();
                ("zu", format!("offsetof({ty}, {access}{})", field.name))
            }
        };
        format!("printf(\"{label} %{format}\\n\", {value});")
    });
    let tag_of = "#include <type_traits>
        template <typename T> struct Itself { using Tag = T; };
        template <typename T> using TagOf = std::conditional_t<std::is_enum_v<T>, Itself<T>, T>;";
    format!(
        "#include \"generated.h\"\n#include <stdio.h>\n{}\nint main(void) {{\n{statements}}}\n",
        if cpp { tag_of } else { "" }
    )
}

fn python_program(definitions: &[Definition]) -> String {
    let statements = probes(definitions, |label, ty, fact| {
        let value = match fact {
            Fact::Text => format!("{ty}._roplat_layout_"),
            Fact::Size => format!("ctypes.sizeof({ty})"),
            Fact::Tag(Record { variant, fields }) => {
                let variant = variant.as_ref().unwrap();
                let arguments = join(fields, |field| {
                    format!("{ty}_{variant}_Fields().{}", field.name)
                });
                if fields.is_empty() {
                    format!("{ty}.{variant}.tag")
                } else {
                    format!("{ty}.{variant}({arguments}).tag")
                }
            }
            Fact::Offset(Record { variant: None, .. }, field) => {
                format!("{ty}.{}.offset", field.name)
            }
            Fact::Offset(
                Record {
                    variant: Some(variant),
                    ..
                },
                field,
            ) => format!("{ty}_{variant}_Fields.{}.offset", field.name),
        };
        format!("print({label:?}, {value})")
    });
    format!("import ctypes\nfrom generated import *\n{statements}")
}

fn assert_same(language: &str, report: Vec<u8>, rust: &str) {
    let report = String::from_utf8(report).unwrap();
    for (line, expected) in report.lines().zip(rust.lines()) {
        assert_eq!(line, expected, "{language} disagrees with Rust");
    }
    assert_eq!(report.len(), rust.len());
}

/// `LAYOUT_SEED` picks other types.
#[test]
fn all_languages_agree_on_random_types() {
    let seed = std::env::var("LAYOUT_SEED").map_or(1, |seed| seed.parse().unwrap());
    let definitions = definitions(seed, TYPES);
    let workshop = Workshop::new();
    let source: String = definitions
        .iter()
        .map(|definition| definition.source.as_str())
        .collect();
    workshop.generate(&[("generated.rs", &source)]).unwrap();

    let rust = rust_report(&workshop, &definitions);
    assert!(rust.lines().count() > 4 * TYPES);
    assert_same("C", workshop.c(&c_program(&definitions, false)), &rust);
    assert_same(
        "C++",
        workshop.cpp(17, &c_program(&definitions, true)),
        &rust,
    );
    assert_same(
        "Python",
        workshop.python(&python_program(&definitions)),
        &rust,
    );

    // The Rust program has checked that each text hashes to the type's `SCHEMA_ID`.
    let texts = rust
        .lines()
        .filter_map(|line| line.split_once(" text "))
        .map(|(_, text)| text);
    let (mut program, mut ids) = (
        include_str!("../fixtures/plain_id.py").to_owned(),
        String::new(),
    );
    for (Definition { ty, .. }, text) in definitions
        .iter()
        .zip(texts)
        .filter(|(definition, _)| definition.ty.plain)
    {
        writeln!(
            program,
            "print(plain_id(__import__('generated').{}))",
            ty.text
        )
        .unwrap();
        writeln!(ids, "{}", text.parse::<Schema>().unwrap().id()).unwrap();
    }
    assert!(ids.lines().count() > 10);
    assert_same("A plain ctypes class", workshop.python(&program), &ids);
}
