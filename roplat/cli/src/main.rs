//! The `roplat` command.

fn main() -> std::process::ExitCode {
    roplat_cli::run(std::env::args_os()).into()
}
