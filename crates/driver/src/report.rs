//! Where a program's reports go (docs/reports.md).

use anyhow::{Result, ensure};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// As in `struct sockaddr_un`, with the final zero.
const LONGEST_SOCKET: usize = 108;

/// The value of `-fhauberk-report=`, if the runtime can use it.
pub fn destination(value: &OsStr) -> Result<OsString> {
    let (path, room) = match value.as_bytes() {
        b"stderr" | b"syslog" => return Ok(value.into()),
        text => match text.strip_prefix(b"syslog:") {
            Some(socket) => (socket, LONGEST_SOCKET),
            None => (text, hauberk_elf::abi::LONGEST_PATH as usize),
        },
    };
    ensure!(
        path.starts_with(b"/") && !path.ends_with(b"/"),
        "unknown destination in '-fhauberk-report={}'; choose from stderr, syslog, \
         syslog:/SOCKET, or a file's absolute path",
        value.to_string_lossy()
    );
    ensure!(
        path.len() < room,
        "the path in -fhauberk-report has more than {} bytes; choose a shorter one",
        room - 1
    );
    Ok(value.into())
}
