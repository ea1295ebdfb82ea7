//! The `roplat` command, as a library so that both cargo and pip can install it.

mod generate;
mod terminal;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::Parser;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Tools for Roplat, a communication runtime for robots.
#[derive(Parser)]
#[command(name = "roplat", bin_name = "roplat", version)]
enum Command {
    Gen(generate::Gen),
}

/// Runs the command and returns its exit status: 0 for success, 1 for failure and 2 for wrong
/// usage. `args` starts with the program's name, like [`std::env::args_os`] and `sys.argv`.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    let command = match Command::try_parse_from(args) {
        Ok(command) => command,
        Err(usage) => {
            // Where the output is closed, there is nobody to tell.
            let _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    let out = &mut io::BufWriter::new(io::stdout().lock());
    let result = match command {
        Command::Gen(command) => command.run(out),
    };
    let flushed = out.flush();
    match result.and(flushed.map_err(Into::into)) {
        Ok(()) => 0,
        Err(error) if error.downcast_ref().is_some_and(is_closed_pipe) => 0,
        Err(error) => {
            terminal::note(format_args!("error: {error}"));
            1
        }
    }
}

/// The reader has seen enough, as in `roplat echo lab/pose | head`.
fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}
