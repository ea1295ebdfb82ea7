use roplat_foreign_tests::messages::*;

#[roplat_host::node(cpp = "twins::Viewer", input = CppToken, output = Sighting)]
struct ToCpp;

#[roplat_host::node(py = "twins.Viewer", input = PyToken, output = Sighting)]
struct ToPython;

fn main() {
    let _ = roplat::ipc::producer::<Sample>("tokens");
}
