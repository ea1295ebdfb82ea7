#[roplat::roplat_msg(lang = "java")]
struct Unknown;

#[roplat::roplat_msg(lang = "cpp")]
struct Filled(u8);

#[roplat::roplat_msg(lang = "py", version = 2)]
struct Versioned;

#[roplat_macros::node(input = f64)]
struct Classless;

#[roplat_macros::node(cpp = "Filter>(); //")]
struct Injected;

#[roplat_macros::node(py = "Detector")]
struct Moduleless;

#[roplat_macros::node(cpp = "Filter", py = "nodes.Filter")]
struct Twice;

#[roplat_macros::node(cpp = "Filter", input = Vec<Vec<f64>>)]
struct Nested;

#[roplat_macros::node(cpp = "Filter")]
struct Borrowing {
    name: &'static str,
}

fn main() {}
