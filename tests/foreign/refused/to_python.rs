use roplat_foreign_tests::messages::*;

#[roplat_host::node(py = "twins.Viewer", input = CppToken, output = Sighting)]
struct ToPython;

fn main() {}
