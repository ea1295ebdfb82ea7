use roplat_foreign_tests::messages::*;

#[roplat_host::node(cpp = "twins::Viewer", input = PyToken, output = Sighting)]
struct ToCpp;

fn main() {}
