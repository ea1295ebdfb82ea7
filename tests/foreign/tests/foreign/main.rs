//! C++ and Python nodes in Rust systems.

mod building;
mod cpp_only;
mod python_only;
mod support;
mod together;

/// The same tests, on each language's nodes.
macro_rules! in_each_language {
    ($($language:ident: $token:ident),*) => {$(
        #[path = "."]
        #[allow(clippy::duplicate_mod, reason = "each copy runs another language's nodes")]
        mod $language {
            use roplat_foreign_tests::messages::$token as Token;
            use roplat_foreign_tests::twins::$language as nodes;

            const LANGUAGE: &str = stringify!($language);

            mod ends;
            mod failures;
            mod opaque;
            mod values;
        }
    )*};
}

in_each_language!(cpp: CppToken, python: PyToken);
