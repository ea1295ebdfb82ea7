//! How names, types, numbers and comments are written so that both C and C++ take them.

use roplat_schema::{Kind, Layout, Primitive};

use crate::names::among;
use crate::unit::emit;

/// Keywords of C23 and C++23, and names that the compiler or the standard headers define.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char
    char8_t char16_t char32_t class co_await co_return co_yield compl concept const const_cast
    consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum
    explicit export extern false float for friend goto if inline int long mutable namespace new
    noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast
    struct switch template this thread_local throw true try typedef typeid typename typeof
    typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq
    int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t size_t std roplat
    assert complex errno linux noreturn offsetof stderr stdin stdout unix
    BIG_ENDIAN BYTE_ORDER EOF INFINITY LITTLE_ENDIAN NAN NULL";

pub(super) fn is_reserved(name: &str) -> bool {
    among(RESERVED, name)
}

/// Moves `name` out of the name spaces of the implementation and of this generator.
pub(super) fn unprefixed(name: &str) -> String {
    let of_implementation = name.strip_prefix('_').is_some_and(|rest| {
        rest.starts_with(|next: char| next == '_' || next.is_ascii_uppercase())
    });
    if of_implementation || name.starts_with("roplat_") || name.starts_with("ROPLAT_") {
        format!("x{name}")
    } else {
        name.to_owned()
    }
}

/// The name of a struct or an enum. It depends on nothing else, so all headers agree on it.
pub(crate) fn type_name(name: &str) -> String {
    if is_reserved(name) {
        format!("{name}_")
    } else {
        unprefixed(name)
    }
}

pub(crate) fn primitive(primitive: Primitive) -> &'static str {
    match primitive {
        Primitive::Bool => "bool",
        Primitive::U8 => "uint8_t",
        Primitive::U16 => "uint16_t",
        Primitive::U32 => "uint32_t",
        Primitive::U64 => "uint64_t",
        Primitive::I8 => "int8_t",
        Primitive::I16 => "int16_t",
        Primitive::I32 => "int32_t",
        Primitive::I64 => "int64_t",
        Primitive::F32 => "float",
        Primitive::F64 => "double",
    }
}

/// What stands before and after the name in a declaration: `float` and `[2][3]`. `qualifier` goes
/// before the names of messages.
pub(super) fn declarator(layout: &Layout, qualifier: &str) -> (String, String) {
    let base = match layout.kind() {
        Kind::Primitive(kind) => primitive(kind).to_owned(),
        Kind::Array { element, len } => {
            let (base, extents) = declarator(element, qualifier);
            return (base, format!("[{len}]{extents}"));
        }
        Kind::Str { capacity } => format!("ROPLAT_BOUNDED_STR({capacity})"),
        Kind::Vec { element, capacity } => {
            let (base, extents) = declarator(element, qualifier);
            format!("ROPLAT_BOUNDED_VEC({base}, {extents}, {capacity})")
        }
        Kind::Struct { name, .. } | Kind::Enum { name, .. } => {
            format!("{qualifier}{}", type_name(name))
        }
    };
    (base, String::new())
}

pub(super) fn integer(value: i128) -> String {
    match i64::try_from(value) {
        // As a literal it would be the negation of a number that is too large.
        Ok(i64::MIN) => "INT64_MIN".to_owned(),
        Ok(_) => value.to_string(),
        Err(_) => format!("{value}U"),
    }
}

/// Writes a doc comment that its text can neither end, nor nest, nor turn into a trigraph.
pub(super) fn comment(out: &mut String, indent: &str, lines: &[String]) {
    let harmless = |line: &str| {
        line.replace("*/", "* /")
            .replace("/*", "/ *")
            .replace("??/", "?? /")
    };
    match lines {
        [] => {}
        [line] => emit!(out, "{indent}/** {} */", harmless(line)),
        lines => {
            emit!(out, "{indent}/**");
            for line in lines {
                emit!(
                    out,
                    "{indent} {}",
                    format!("* {}", harmless(line)).trim_end()
                );
            }
            emit!(out, "{indent} */");
        }
    }
}
