//! A mistake in a system's graph is one error, at the user's token.

#[test]
fn each_mistake_is_one_error() {
    trybuild::TestCases::new().compile_fail("tests/refused_systems/*.rs");
}
