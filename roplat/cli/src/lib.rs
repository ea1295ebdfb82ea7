//! The `roplat` command, as a library so that both cargo and pip can install it.

// Without Link, nothing makes the types that stand for it.
#![cfg_attr(not(feature = "link"), allow(dead_code))]

mod backlog;
#[cfg(feature = "link")]
mod bridge;
mod channel;
mod clean;
mod cmake_dir;
mod completion;
mod doctor;
mod echo;
mod format;
mod generate;
mod graph;
mod hz;
mod info;
mod json;
mod launch;
#[cfg_attr(not(feature = "link"), path = "link/absent.rs")]
mod link;
mod list;
mod names;
mod new;
mod observer;
mod outlet;
mod play;
mod plot;
mod publish;
mod record;
mod recording;
mod robot;
#[cfg(feature = "link")]
mod router;
mod screen;
mod stop;
mod terminal;
mod top;
mod topic;
mod watcher;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::Parser;

type Result<T = (), E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// Tools for Roplat, a communication runtime for robots.
#[derive(Parser)]
#[command(name = "roplat", bin_name = "roplat", version)]
#[command(
    after_help = "A name that begins with / is a topic or a service of Link, and any other a channel.\nBoth are those of ROPLAT_RUNTIME_DIR, if it is set."
)]
enum Command {
    New(new::New),
    Gen(generate::Gen),
    List(list::List),
    Info(info::Info),
    Echo(echo::Echo),
    Hz(hz::Hz),
    Top(top::Top),
    Plot(plot::Plot),
    Graph(graph::Graph),
    Pub(publish::Pub),
    #[command(flatten)]
    Link(link::Command),
    Record(record::Record),
    Play(play::Play),
    Launch(launch::Launch),
    Doctor(doctor::Doctor),
    Completion(completion::Completion),
    Clean(clean::Clean),
    /// Print the directory of the C and C++ package, for CMake's -Droplat_DIR
    #[command(long_flag = "cmake-dir")]
    CmakeDir,
    #[cfg(feature = "link")]
    Router(router::Router),
    #[cfg(feature = "link")]
    Bridge(bridge::Bridge),
}

/// Runs the command and returns its exit status: 0 for success, 1 for failure and 2 for wrong
/// usage. `args` starts with the program's name, like [`std::env::args_os`] and `sys.argv`.
///
/// Ctrl-C ends it through the default action of `SIGINT`, which an interpreter must restore first.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    let args = Vec::from_iter(args);
    let parsed = completion::answer(&args).and_then(|has_answered| {
        (!has_answered)
            .then(|| Command::try_parse_from(&args))
            .transpose()
    });
    let command = match parsed {
        Ok(Some(command)) => command,
        Ok(None) => return 0,
        Err(usage) => {
            // Where the output is closed, there is nobody to tell.
            let _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    // Each command says in its own words what is amiss, and some draw on the terminal.
    roplat::log_to_stderr(false);
    let out = &mut io::BufWriter::new(io::stdout());
    let result = match command {
        Command::New(command) => command.run(out),
        Command::Gen(command) => command.run(out),
        Command::List(command) => command.run(out),
        Command::Info(command) => command.run(out),
        Command::Echo(command) => command.run(out),
        Command::Hz(command) => command.run(out),
        Command::Top(command) => command.run(out),
        Command::Plot(command) => command.run(),
        Command::Graph(command) => command.run(out),
        Command::Pub(command) => command.run(),
        Command::Link(command) => command.run(out),
        Command::Record(command) => command.run(out),
        Command::Play(command) => command.run(out),
        Command::Launch(command) => command.run(out),
        Command::Doctor(command) => command.run(out),
        Command::Completion(command) => command.run(out),
        Command::Clean(command) => command.run(out),
        Command::CmakeDir => cmake_dir::run(&args[0], out),
        #[cfg(feature = "link")]
        Command::Router(command) => command.run(out),
        #[cfg(feature = "link")]
        Command::Bridge(command) => command.run(out),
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
