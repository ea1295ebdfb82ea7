//! Compiles the example's own message.

fn main() {
    roplat_proto::compile("proto");
}
