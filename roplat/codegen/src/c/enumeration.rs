//! Enums: an integer if no variant has data, else a tag and a union.

use roplat_schema::{Kind, Layout, Primitive, Variant};

use super::record::Record;
use super::spelling::{self, comment, declarator, integer};
use crate::names::{among, distinct};
use crate::unit::{Unit, emit};

pub(super) struct Enumeration<'a> {
    unit: &'a Unit,
    layout: &'a Layout,
    rust_name: &'a str,
    name: String,
    tag: Primitive,
    cases: Vec<Case<'a>>,
}

struct Case<'a> {
    name: String,
    variant: &'a Variant,
    record: Record<'a>,
}

impl<'a> Enumeration<'a> {
    pub(super) fn new(
        unit: &'a Unit,
        layout: &'a Layout,
        rust_name: &'a str,
        tag: Primitive,
        variants: &'a [Variant],
    ) -> Self {
        let name = spelling::type_name(rust_name);
        let is_accessor = |word: &str| {
            word.strip_prefix("as_")
                .is_some_and(|rest| variants.iter().any(|variant| variant.name() == rest))
        };
        let names = distinct(
            variants
                .iter()
                .map(|variant| spelling::unprefixed(variant.name())),
            |word| {
                spelling::is_reserved(word)
                    || among("Tag tag data LAYOUT", word)
                    || word == name
                    || is_accessor(word)
            },
        );
        let case = |(name, variant): (String, &'a Variant)| Case {
            name,
            variant,
            record: Record::new(variant.fields()),
        };
        Self {
            unit,
            layout,
            rust_name,
            name,
            tag,
            cases: names.into_iter().zip(variants).map(case).collect(),
        }
    }

    /// The names that this defines at file scope, beside its own.
    pub(super) fn globals(&self) -> Vec<String> {
        let constants = self
            .cases
            .iter()
            .map(|case| format!("{}_{}", self.name, case.name));
        let records = self.with_data().map(|case| self.record_name(case));
        constants
            .chain(records)
            .chain((!self.is_integer()).then(|| self.tag_type()))
            .collect()
    }

    pub(super) fn define(&self, out: &mut String) {
        self.define_tag(out);
        if self.is_integer() {
            return;
        }
        let (name, tag_type) = (&self.name, self.tag_type());
        let union_offset = self.union_offset();
        for case in self.with_data() {
            let record_name = self.record_name(case);
            emit!(out, "typedef struct {record_name} {{");
            if union_offset.is_none() {
                emit!(
                    out,
                    "  {tag_type} roplat_tag; /* Shares its place with the enum's tag. */"
                );
            }
            let start = union_offset.unwrap_or(self.tag.size());
            case.record.declare(
                out,
                self.unit,
                &[self.rust_name, case.variant.name()],
                start,
                1,
            );
            emit!(out, "}} {record_name};");
        }
        comment(out, "", &self.unit.doc(&[self.rust_name]));
        emit!(out, "typedef struct {name} {{");
        self.declare_members(out, union_offset);
        emit!(out, "#ifdef __cplusplus");
        emit!(out, "  using Tag = ::{tag_type};");
        for case in &self.cases {
            self.define_methods(out, case);
        }
        emit!(out, "#endif");
        emit!(out, "}} {name};");
        for case in self.with_data() {
            case.record
                .assert_offsets(out, name, &format!("data.{}.", case.name));
        }
    }

    fn is_integer(&self) -> bool {
        self.layout.size() == self.tag.size()
            && self
                .cases
                .iter()
                .all(|case| case.variant.fields().is_empty())
    }

    fn tag_type(&self) -> String {
        if self.is_integer() {
            self.name.clone()
        } else {
            format!("{}_Tag", self.name)
        }
    }

    fn record_name(&self, case: &Case<'_>) -> String {
        format!("{}_{}_Fields", self.name, case.name)
    }

    fn with_data(&self) -> impl Iterator<Item = &Case<'a>> {
        self.cases
            .iter()
            .filter(|case| case.record.stored().next().is_some())
    }

    /// Where a union can follow the tag. `None` if a field lies before that, as `#[repr(u8)]`
    /// allows: then the union starts at 0, and each of its members repeats the tag.
    fn union_offset(&self) -> Option<usize> {
        let mut fields = self
            .cases
            .iter()
            .flat_map(|case| case.record.stored())
            .map(|(_, field)| field);
        let offset = fields
            .clone()
            .map(|field| field.layout().align())
            .fold(self.tag.size(), usize::max);
        fields
            .all(|field| field.offset() >= offset)
            .then_some(offset)
    }

    fn define_tag(&self, out: &mut String) {
        let (name, tag_type, int) = (&self.name, self.tag_type(), spelling::primitive(self.tag));
        let doc = if self.is_integer() {
            self.unit.doc(&[self.rust_name])
        } else {
            Vec::new()
        };
        emit!(out, "#ifdef __cplusplus");
        // GCC takes `Shape::Circle` to shadow a type `Circle`, although it is scoped.
        emit!(
            out,
            "#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Wshadow\""
        );
        comment(out, "", &doc);
        emit!(out, "enum class {tag_type} : {int} {{");
        for case in &self.cases {
            comment(
                out,
                "  ",
                &self.unit.doc(&[self.rust_name, case.variant.name()]),
            );
            emit!(out, "  {} = {},", case.name, integer(case.variant.tag()));
        }
        emit!(out, "}};");
        emit!(out, "#pragma GCC diagnostic pop\n#else");
        emit!(out, "typedef {int} {tag_type};");
        for case in &self.cases {
            let value = integer(case.variant.tag());
            // An enumerator of C is an `int`.
            if i32::try_from(case.variant.tag()).is_ok() {
                emit!(out, "enum {{ {name}_{} = {value} }};", case.name);
            } else {
                emit!(out, "#define {name}_{} (({tag_type}){value})", case.name);
            }
        }
        emit!(out, "#endif");
    }

    fn declare_members(&self, out: &mut String, union_offset: Option<usize>) {
        let indent = if union_offset.is_some() { "  " } else { "    " };
        if union_offset.is_none() {
            emit!(out, "  union {{");
        }
        emit!(
            out,
            "{indent}alignas({}) {} tag;",
            self.layout.align(),
            self.tag_type()
        );
        if self.with_data().next().is_some() {
            emit!(out, "{indent}union {{");
            for case in self.with_data() {
                emit!(
                    out,
                    "{indent}  struct {} {};",
                    self.record_name(case),
                    case.name
                );
            }
            emit!(out, "{indent}}} data;");
        }
        if union_offset.is_none() {
            emit!(out, "  }};");
        }
    }

    fn define_methods(&self, out: &mut String, case: &Case<'_>) {
        let (name, variant) = (&self.name, &case.name);
        let is_array = |layout: &Layout| matches!(layout.kind(), Kind::Array { .. });
        let parameters: Vec<_> = case
            .record
            .stored()
            .enumerate()
            .map(|(index, (_, field))| {
                let (base, extents) = declarator(field.layout(), "::");
                match field.layout().kind() {
                    Kind::Primitive(_) => format!("{base} roplat_{index}"),
                    Kind::Array { .. } => format!("const {base} (&roplat_{index}){extents}"),
                    _ => format!("const {base}& roplat_{index}"),
                }
            })
            .collect();
        emit!(
            out,
            "  static {name} {variant}({}) noexcept {{",
            parameters.join(", ")
        );
        emit!(out, "    {name} roplat_value;");
        emit!(
            out,
            "    std::memset(static_cast<void*>(&roplat_value), 0, sizeof roplat_value);"
        );
        for (index, (member, field)) in case.record.stored().enumerate() {
            let place = format!("roplat_value.data.{variant}.{member}");
            if is_array(field.layout()) {
                emit!(
                    out,
                    "    std::memcpy({place}, roplat_{index}, sizeof roplat_{index});"
                );
            } else {
                emit!(out, "    {place} = roplat_{index};");
            }
        }
        emit!(out, "    roplat_value.tag = Tag::{variant};");
        emit!(out, "    return roplat_value;");
        emit!(out, "  }}");
        if !parameters.is_empty() {
            for constness in ["", "const "] {
                emit!(
                    out,
                    "  {constness}::{}* as_{variant}() {constness}noexcept {{",
                    self.record_name(case)
                );
                emit!(
                    out,
                    "    return tag == Tag::{variant} ? &data.{variant} : nullptr;"
                );
                emit!(out, "  }}");
            }
        }
    }
}
