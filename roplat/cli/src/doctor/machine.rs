//! What can be wrong with the machine.

use std::path::Path;

use roplat::Error;
use rustix::fs::{Access, access, statfs};
use rustix::process::{Resource, getrlimit};

use super::Finding;
use super::Level::{Ok, Problem, Warning};
use crate::terminal::bytes;

const ELSEWHERE: &str =
    "unset ROPLAT_RUNTIME_DIR, or set it to a directory of yours under /dev/shm";

/// The runtime directory and its memory, of which its channels have `used` bytes.
pub(super) fn directory(path: &Path, used: u64) -> Vec<Finding> {
    // It is made by the first channel, in the nearest directory that is there.
    let nearest = path.ancestors().find(|it| it.exists()).unwrap_or(path);
    let shown = path.display();
    let system = match access(nearest, Access::WRITE_OK).and_then(|()| statfs(nearest)) {
        Result::Ok(system) => system,
        Err(error) => {
            let text = format!("{shown} cannot be written: {error}");
            return vec![Problem.finding("directory", text).remedy(ELSEWHERE)];
        }
    };
    let place = if system.f_type == libc::TMPFS_MAGIC {
        Ok.finding("directory", format!("{shown} is in shared memory"))
    } else {
        let text = format!("{shown} is not on a tmpfs, so a message may wait for the disk");
        Warning.finding("directory", text).remedy(ELSEWHERE)
    };

    let [free, size] = [system.f_bavail, system.f_blocks].map(|it| it * system.f_bsize as u64);
    let [free_text, size, used] = [free, size, used].map(|it| bytes(it as f64));
    let text = format!("{free_text} of {size} are free, and the channels take {used}");
    let remedy =
        "enlarge it: `mount -o remount,size=2G /dev/shm`, or `--shm-size=2g` for a container";
    let memory = match free >> 20 {
        0 => Problem.finding("memory", text).remedy(remedy),
        // A container's default, which a few camera frames fill.
        1..=64 => Warning.finding("memory", text).remedy(remedy),
        _ => Ok.finding("memory", text),
    };
    vec![place, memory]
}

/// The library's refusals end with their remedy.
pub(super) fn refused_directory(error: &Error) -> Finding {
    let text = error.to_string();
    let (text, remedy) = match (error, text.rsplit_once("): ")) {
        (Error::Permission(_), Some((fault, remedy))) => (format!("{fault})"), remedy),
        _ => (text.clone(), ELSEWHERE),
    };
    Problem.finding("directory", text).remedy(remedy)
}

/// Capabilities, limits and control groups all have a say, so a thread of our own just tries.
pub(super) fn real_time() -> Finding {
    let highest = std::thread::spawn(|| {
        (1..=99).rfind(|priority| roplat::sys::schedule::set_realtime_priority(*priority).is_ok())
    });
    match highest.join().ok().flatten() {
        Some(highest) => Ok.finding(
            "real-time",
            format!("priorities up to {highest} are allowed"),
        ),
        None => Warning
            .finding(
                "real-time",
                "no priority is allowed, so a domain cannot be given one",
            )
            .remedy(
                "add `USER - rtprio 95` to /etc/security/limits.conf, LimitRTPRIO=95 to a systemd \
                 unit, or `--ulimit rtprio=95 --cap-add SYS_NICE` to a container",
            ),
    }
}

pub(super) fn open_files() -> Finding {
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let text = format!("a process may open {limit} files, and each end of a channel takes one");
    match limit {
        1024.. => Ok.finding("files", text),
        _ => Warning
            .finding("files", text)
            .remedy("raise it with `ulimit -n`, or LimitNOFILE= in a systemd unit"),
    }
}
