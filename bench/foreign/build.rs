//! Builds the nodes of the trials.

fn main() {
    roplat_host_build::Build::new(["src/declared.rs"])
        .header("nodes.h")
        .python_path(".")
        .run();
}
