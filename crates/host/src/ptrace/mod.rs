//! The system calls of a tracer.
#![allow(unsafe_code)]

mod x86_64;

pub use x86_64::{BREAKPOINT, Registers};

use crate::process::checked;
use libc::{c_int, c_uint};
use std::{io, mem, ptr};

/// The id of a thread.
pub type Tid = libc::pid_t;

/// How `PTRACE_O_TRACESYSGOOD` marks the stops of a call.
const CALL_TRAP: c_int = libc::SIGTRAP | 0x80;

/// What a thread has come to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Gone,
    Call,
    Exec,
    /// Job control has stopped its process.
    Group,
    /// This signal is about to be delivered.
    Signal(c_int),
    /// It is new, has made a child, has met the filter, or was continued.
    Other,
}

/// A request that takes a plain number.
fn order(request: c_uint, thread: Tid, number: c_int) -> io::Result<()> {
    // SAFETY: None of the callers' requests takes a pointer.
    checked(unsafe { libc::ptrace(request, thread, 0usize, number as usize) }).map(drop)
}

/// A request that fills in a `T`.
///
/// # Safety
/// `T` must be that request's type, and be made of integers only.
unsafe fn fetch<T>(request: c_uint, thread: Tid, address: usize) -> io::Result<T> {
    // SAFETY: By the caller's promise. The wrapper of libc would move the result of a peek.
    unsafe {
        let mut value: T = mem::zeroed();
        let (call, result) = (libc::SYS_ptrace, &raw mut value);
        let (request, thread) = (i64::from(request), i64::from(thread));
        checked(libc::syscall(call, request, thread, address, result))?;
        Ok(value)
    }
}

/// A request that reads a `T`.
///
/// # Safety
/// `T` must be that request's type.
unsafe fn give<T>(request: c_uint, thread: Tid, address: usize, value: &T) -> io::Result<()> {
    // SAFETY: By the caller's promise.
    checked(unsafe { libc::ptrace(request, thread, address, ptr::from_ref(value)) }).map(drop)
}

/// Traces a thread, which stops at `exec` and dies with the tracer. `options` are further ones.
pub fn seize(thread: Tid, options: c_int) -> io::Result<()> {
    let always = libc::PTRACE_O_EXITKILL | libc::PTRACE_O_TRACEEXEC;
    order(libc::PTRACE_SEIZE, thread, always | options)
}

pub fn interrupt(thread: Tid) -> io::Result<()> {
    order(libc::PTRACE_INTERRUPT, thread, 0)
}

pub fn detach(thread: Tid) -> io::Result<()> {
    order(libc::PTRACE_DETACH, thread, 0)
}

/// The stops of all threads that have come to one, after waiting for the first. Taken singly they
/// come youngest first, and busy threads would starve the others. Empty when no thread is left.
pub fn wait() -> io::Result<Vec<(Tid, Stop)>> {
    let mut stops: Vec<(Tid, Stop)> = Vec::new();
    loop {
        let (mut status, patience) = (0, if stops.is_empty() { 0 } else { libc::WNOHANG });
        // SAFETY: `status` outlives the call.
        let thread = unsafe { libc::waitpid(-1, &mut status, libc::__WALL | patience) };
        match checked(thread) {
            Ok(0) => return Ok(stops),
            Ok(_) => {
                // If it had stopped before, it has been killed since, and exec may have given its
                // id to another thread.
                stops.retain(|&(other, stop)| other != thread || stop == Stop::Gone);
                stops.push((thread, classify(status)));
            }
            Err(error) if error.raw_os_error() == Some(libc::ECHILD) => return Ok(stops),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

fn classify(status: c_int) -> Stop {
    if !libc::WIFSTOPPED(status) {
        return Stop::Gone;
    }
    match (status >> 16, libc::WSTOPSIG(status)) {
        (0, CALL_TRAP) => Stop::Call,
        (0, signal) => Stop::Signal(signal),
        (libc::PTRACE_EVENT_EXEC, _) => Stop::Exec,
        (libc::PTRACE_EVENT_STOP, signal) if signal != libc::SIGTRAP => Stop::Group,
        _ => Stop::Other,
    }
}

/// Lets a thread run to its next stop, with a signal unless that is 0.
pub fn resume(thread: Tid, signal: c_int) -> io::Result<()> {
    order(libc::PTRACE_CONT, thread, signal)
}

/// The same, with a stop at the entry and the exit of each call.
pub fn step(thread: Tid, signal: c_int) -> io::Result<()> {
    order(libc::PTRACE_SYSCALL, thread, signal)
}

/// Leaves a thread stopped until `SIGCONT`.
pub fn listen(thread: Tid) -> io::Result<()> {
    order(libc::PTRACE_LISTEN, thread, 0)
}

/// Ends a thread's whole process. Its id cannot have been reused before the tracer saw it go.
pub fn kill(thread: Tid) -> io::Result<()> {
    // SAFETY: No pointers.
    checked(unsafe { libc::kill(thread, libc::SIGKILL) }).map(drop)
}

/// At a call's entry, its architecture as seccomp gives it. `None` at the exit.
pub fn entry(thread: Tid) -> io::Result<Option<u32>> {
    let size = size_of::<libc::ptrace_syscall_info>();
    // SAFETY: That is the request's type.
    let info: libc::ptrace_syscall_info =
        unsafe { fetch(libc::PTRACE_GET_SYSCALL_INFO, thread, size) }?;
    Ok((info.op != libc::PTRACE_SYSCALL_INFO_EXIT).then_some(info.arch))
}

pub fn peek(thread: Tid, address: u64) -> io::Result<[u8; 8]> {
    // SAFETY: The request gives a word.
    unsafe { fetch(libc::PTRACE_PEEKDATA, thread, address as usize) }
}

/// Gives the signals that were blocked before. Bit 0 is for signal 1.
pub fn swap_blocked_signals(thread: Tid, new: u64) -> io::Result<u64> {
    // SAFETY: Each request takes a size, and a set of that size.
    unsafe {
        let old = fetch(libc::PTRACE_GETSIGMASK, thread, size_of::<u64>())?;
        give(libc::PTRACE_SETSIGMASK, thread, size_of::<u64>(), &new).map(|()| old)
    }
}
