//! Builds the nodes that the tests run.

fn main() {
    let declarations = [
        "src/messages.rs",
        "src/twins.rs",
        "src/lib.rs",
        "refused/control.rs",
        "refused/to_cpp.rs",
        "refused/to_python.rs",
    ];
    let warnings = [
        "-Wpedantic",
        "-Wconversion",
        "-Wshadow",
        "-Wold-style-cast",
        "-Werror",
    ];
    let build = roplat_host_build::Build::new(declarations)
        .header("cpp/twins.h")
        .python_path("python");
    warnings
        .into_iter()
        .fold(build, roplat_host_build::Build::flag)
        .run();

    // The tests run this crate's build again, on other files.
    for name in ["DEP_ROPLAT_HOST_CPP_INCLUDE", "TARGET"] {
        println!("cargo::rustc-env={name}={}", std::env::var(name).unwrap());
    }
}
