//! Compiles the built-in messages, if they are wanted.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "msgs")]
    roplat_proto::compile_built_in();
}
