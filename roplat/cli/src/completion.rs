//! `roplat completion`. The shell calls the command back, so the names of a running robot complete too.

use std::ffi::OsString;
use std::io::Write;

use clap::CommandFactory;
use clap::builder::PossibleValuesParser;
use clap_complete::CompleteEnv;
use clap_complete::env::Shells;

use crate::{Command, Result};

/// Set by the shell when it asks for completions.
const VARIABLE: &str = "ROPLAT_COMPLETE";

/// Print the script that makes a shell complete commands, options and live names
#[derive(clap::Args)]
#[command(after_help = "For bash, add to ~/.bashrc: source <(roplat completion bash)")]
pub(crate) struct Completion {
    #[arg(value_parser = PossibleValuesParser::new(Shells::builtins().names()))]
    shell: String,
}

impl Completion {
    pub(crate) fn run(self, out: &mut impl Write) -> Result {
        let shells = Shells::builtins();
        let shell = shells.completer(&self.shell).ok_or("no such shell")?;
        Ok(shell.write_registration(VARIABLE, "roplat", "roplat", "roplat", out)?)
    }
}

/// Answers a shell that asks for completions, and says whether one did.
pub(crate) fn answer(args: &[OsString]) -> Result<bool, clap::Error> {
    let directory = std::env::current_dir().ok();
    (CompleteEnv::with_factory(Command::command).var(VARIABLE))
        .try_complete(args, directory.as_deref())
}
