//! What the launcher inherited and had to change, so that the program gets it back.
//!
//! Before `main`, Rust ignores SIGPIPE and opens /dev/null for closed standard streams.
#![allow(unsafe_code)]

use crate::process::close_on_exec;
use hauberk_host::ending::{is_ignored, set_ignored};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const SIGNALS: [libc::c_int; 2] = [libc::SIGPIPE, libc::SIGCHLD];
static IGNORED: [AtomicBool; 2] = [const { AtomicBool::new(false) }; 2];
static CLOSED: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];

#[used]
#[unsafe(link_section = ".init_array")]
static RECORD: extern "C" fn() = record;

extern "C" fn record() {
    for (signal, ignored) in SIGNALS.into_iter().zip(&IGNORED) {
        ignored.store(is_ignored(signal), Relaxed);
    }
    for (fd, closed) in (0..).zip(&CLOSED) {
        // SAFETY: the call only answers a question.
        closed.store(unsafe { libc::fcntl(fd, libc::F_GETFD) } < 0, Relaxed);
    }
}

/// The last step before the program is executed.
pub fn restore() {
    // This also discards the SIGCHLD of our own children, if it is blocked and pending.
    set_ignored(libc::SIGCHLD, true);
    for (signal, ignored) in SIGNALS.into_iter().zip(&IGNORED) {
        set_ignored(signal, ignored.load(Relaxed));
    }
    for (fd, closed) in (0..).zip(&CLOSED) {
        if closed.load(Relaxed) {
            close_on_exec(fd);
        }
    }
}
