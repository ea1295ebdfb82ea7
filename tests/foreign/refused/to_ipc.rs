use roplat_foreign_tests::messages::*;

fn main() {
    let _ = roplat::ipc::producer::<CppToken>("tokens");
}
