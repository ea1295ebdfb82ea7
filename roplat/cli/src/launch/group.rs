//! One run of a process, with all that it starts, in a process group that cannot outlive the launcher.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Pid, Signal, kill_process_group};

use super::plan::{Plan, StopSignal};

/// The leader of the group. It waits for the end of a pipe that only the launcher holds, and then
/// does the launcher's work. The kernel's parent-death signal would reach no grandchild.
const GUARD: &str = r#"trap '' INT TERM HUP; read _; kill -s "$1" 0; sleep "$2"; kill -s KILL 0"#;

/// Dropping it kills whatever is left.
pub(super) struct Group {
    /// While this is not reaped, the group's id cannot pass to another.
    guard: Child,
    child: Option<Child>,
    stop_signal: Signal,
    /// The file that `ROPLAT_PARAMETERS` names. It is in memory, so that no kill leaves it behind.
    parameters: Option<File>,
}

impl Group {
    /// Also gives the pipe that has both of the process's outputs.
    pub(super) fn start(plan: &Plan) -> io::Result<(Self, PipeReader)> {
        let (stop_signal, signal_name) = match plan.stop_signal {
            StopSignal::Interrupt => (Signal::INT, "INT"),
            StopSignal::Terminate => (Signal::TERM, "TERM"),
        };
        let seconds = plan.stop_timeout.as_secs_f64().ceil().to_string();
        let guard = Command::new("/bin/sh")
            .args(["-c", GUARD, "roplat-guard", signal_name, &seconds])
            .env("PATH", "/usr/bin:/bin")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mut group = Self {
            guard,
            child: None,
            stop_signal,
            parameters: None,
        };

        let mut command = match plan.command.contains('/') {
            true => Command::new(plan.cwd.join(&plan.command)),
            false => Command::new(&plan.command),
        };
        command.env("PYTHONUNBUFFERED", "1").envs(&plan.env);
        if let Some(text) = &plan.parameters {
            let file = File::from(memfd_create("parameters.toml", MemfdFlags::CLOEXEC)?);
            let file = group.parameters.insert(file);
            file.write_all(text.as_bytes())?;
            let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
            command.env("ROPLAT_PARAMETERS", path);
        }
        let (output, writer) = io::pipe()?;
        let child = command
            .args(&plan.args)
            .current_dir(&plan.cwd)
            .process_group(group.guard.id() as i32)
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn();
        group.child = Some(child.map_err(|error| explain(plan, error))?);
        Ok((group, output))
    }

    pub(super) fn id(&self) -> u32 {
        self.child.as_ref().map_or(0, Child::id)
    }

    /// How the process itself has ended, if it has.
    pub(super) fn status(&mut self) -> Option<ExitStatus> {
        self.child.as_mut()?.try_wait().ok()?
    }

    pub(super) fn ask_to_stop(&self) {
        self.signal(self.stop_signal);
        // A suspended process would not act on it.
        self.signal(Signal::CONT);
    }

    pub(super) fn kill(&mut self) {
        self.signal(Signal::KILL);
        // It may have left the group.
        let _ = self.child.as_mut().map(Child::kill);
    }

    fn signal(&self, signal: Signal) {
        // It fails only if nobody is left.
        let _ = kill_process_group(Pid::from_child(&self.guard), signal);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        let _ = self.guard.wait();
    }
}

/// The system has one error for a missing directory and a missing program.
fn explain(plan: &Plan, error: io::Error) -> io::Error {
    match error.kind() {
        _ if !plan.cwd.is_dir() => {
            io::Error::other(format!("there is no directory {}", plan.cwd.display()))
        }
        ErrorKind::NotFound if plan.command.contains(' ') => {
            io::Error::other("there is no such program; its arguments belong in `args`")
        }
        _ => error,
    }
}
