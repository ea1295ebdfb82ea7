//! Generates the messages and the glue, and compiles the C++.

fn main() {
    roplat_host_build::Build::new(["src/messages.rs", "src/nodes.rs"])
        .header("cpp/navigation.h")
        .source("cpp/navigation.cpp")
        .python_path("python")
        .run();
}
