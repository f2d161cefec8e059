//! Where a detached process writes its reports.

use crate::violation::Violation;
use hauberk_host::maps;
use rustix::fs::FileType;
use rustix::process::{self as kernel, Pid, PidfdFlags, PidfdGetfdFlags};
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};

pub const KILLED: &str = "killed";

/// The launcher's standard error, and once that is released, the reported process's own.
#[derive(Default)]
pub struct Stream {
    is_released: bool,
    seen: HashSet<Violation>,
}

impl Stream {
    /// Whoever reads a pipe waits for its end, which a daemon's reporter must not put off.
    pub fn release_pipe(&mut self) {
        let kind = rustix::fs::fstat(io::stderr()).map(|s| FileType::from_raw_mode(s.st_mode));
        if let (Ok(FileType::Fifo | FileType::Socket), Ok(null)) = (kind, File::open("/dev/null")) {
            self.is_released = rustix::stdio::dup2_stderr(null.as_fd()).is_ok();
        }
    }

    /// Tells of a violation: each that kills, and each other one once.
    pub fn tell(&mut self, thread: u32, violation: Violation, outcome: &str) {
        if outcome == KILLED || self.seen.insert(violation.clone()) {
            self.report(thread, &violation.line(thread, outcome));
        }
    }

    pub fn report(&self, thread: u32, line: &str) {
        let its_own = || {
            let flags = PidfdGetfdFlags::empty();
            kernel::pidfd_getfd(process_of(thread)?, libc::STDERR_FILENO, flags).ok()
        };
        if !self.is_released {
            let _ = io::stderr().write_all(line.as_bytes());
        } else if let Some(stream) = its_own() {
            let _ = File::from(stream).write_all(line.as_bytes());
        }
    }
}

pub fn process_of(thread: u32) -> Option<OwnedFd> {
    let id = Pid::from_raw(maps::status(thread, "Tgid")?.parse().ok()?)?;
    kernel::pidfd_open(id, PidfdFlags::empty()).ok()
}
