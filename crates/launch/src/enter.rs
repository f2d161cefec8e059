//! Installs the filter and becomes the program.
//!
//! From the filter on, the launcher's own libc is unsigned. Its last few calls go through one site
//! of its own, with tags that it computes itself, and it must not allocate.
#![allow(unsafe_code)]

use crate::program::Command;
use crate::site::{hauberk_tagged_call, tagged_site};
use crate::{inherited, process, sandbox};
use anyhow::{Result, anyhow};
use hauberk_host::ending;
use hauberk_signature::Key;
use hauberk_signature::compact::Claim;
use libc::{c_long, c_ulong, sock_filter};
use std::convert::Infallible;
use std::ffi::CStr;
use std::io::Error;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

/// Those that the launcher makes under the filter.
pub const OWN_CALLS: [c_long; 4] = [
    libc::SYS_sendmsg,
    libc::SYS_execve,
    libc::SYS_write,
    libc::SYS_exit_group,
];

/// A call of up to three arguments that the filter will let through.
struct Tagged(c_long, u64);

impl Tagged {
    fn new(key: &Key, number: c_long) -> Tagged {
        let claim = Claim::new(number as u32, tagged_site(), Default::default());
        Tagged(number, claim.expect("the site is aligned").tag(key))
    }

    /// # Safety
    /// The arguments must be valid for the call.
    unsafe fn call(&self, [a, b, c]: [usize; 3]) -> isize {
        // SAFETY: passed on to the caller.
        unsafe { hauberk_tagged_call(a, b, c, self.0, self.1) }
    }
}

/// The flags for a filter, with or without a listener.
pub fn filter_flags(listener: bool) -> c_ulong {
    // Without this, some kernels turn on a costly mitigation that the program did not ask for.
    let always = libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    always | (c_ulong::from(listener) * libc::SECCOMP_FILTER_FLAG_NEW_LISTENER)
}

pub fn explain_refused_filter(error: Error) -> anyhow::Error {
    let remedy = match error.raw_os_error() {
        Some(libc::EBUSY) => {
            "a supervisor, such as another 'hauberk run' or a container's, already listens to \
             this process; under a container's, use --on-violation silent"
        }
        _ => "see 'hauberk doctor'",
    };
    anyhow!("cannot install the seccomp filter: {error}; {remedy}")
}

/// Returns only if the filter was refused. The filter's listener goes to `reporter`, if given.
pub fn enter(
    command: &Command,
    key: &Key,
    filter: &[sock_filter],
    reporter: Option<&UnixStream>,
) -> Result<Infallible> {
    let [sendmsg, execve, write, exit] = OWN_CALLS.map(|number| Tagged::new(key, number));
    let arguments = command.argument_pointers();
    let complaint = format!("hauberk: cannot run {command}: ");
    inherited::restore();
    let listener =
        sandbox::install_filter(filter, reporter.is_some()).map_err(explain_refused_filter)?;

    // SAFETY: every pointer is to a local that is still alive, or to libc's own data.
    unsafe {
        let mut result = reporter.map_or(0, |socket| {
            process::send_descriptor(listener as _, |message| {
                let (socket, message) = (socket.as_raw_fd() as usize, &raw const *message as usize);
                sendmsg.call([socket, message, libc::MSG_NOSIGNAL as usize])
            })
        });
        if result >= 0 {
            let (path, arguments) = (command.path.as_ptr() as usize, arguments.as_ptr() as usize);
            result = execve.call([path, arguments, environ as usize]);
        }
        let cause = CStr::from_ptr(libc::strerror(-result as _)).to_bytes();
        for text in [complaint.as_bytes(), cause, b"\n"] {
            write.call([
                libc::STDERR_FILENO as usize,
                text.as_ptr() as usize,
                text.len(),
            ]);
        }
        loop {
            exit.call([ending::FAILED.into(), 0, 0]);
        }
    }
}

unsafe extern "C" {
    static environ: *const *const libc::c_char;
}
