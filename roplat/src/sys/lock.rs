//! Marks on a file that the kernel removes when their holder is gone.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

/// Marks `file` as in use for as long as it, a copy of it or a mapping of it is open.
pub fn hold(file: &File) -> io::Result<()> {
    whole_file_lock(file, libc::F_OFD_SETLK, libc::F_RDLCK).map(drop)
}

/// Whether another opening of the file holds it.
pub fn is_held(file: &File) -> io::Result<bool> {
    Ok(whole_file_lock(file, libc::F_OFD_GETLK, libc::F_WRLCK)? != libc::F_UNLCK)
}

fn whole_file_lock(
    file: &File,
    command: libc::c_int,
    kind: libc::c_int,
) -> io::Result<libc::c_int> {
    let mut lock = libc::flock {
        l_type: kind as _,
        l_whence: libc::SEEK_SET as _,
        l_start: 0,
        l_len: 0,
        l_pid: 0,
    };
    // SAFETY: both commands take a pointer to an `flock`.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, &mut lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(lock.l_type.into()),
    }
}
