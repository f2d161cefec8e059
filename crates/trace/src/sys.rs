//! The system calls of a tracer.
#![allow(unsafe_code)]

use crate::Tid;
use libc::{c_int, c_uint, user_regs_struct};
use std::{io, mem, ptr};

/// `AUDIT_ARCH_X86_64`
const NATIVE: u32 = 0xc000_003e;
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

pub enum Phase {
    Entry { native: bool },
    Exit,
}

fn checked(result: impl Into<i64>) -> io::Result<()> {
    match result.into() {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// A request that takes a plain number.
fn order(request: c_uint, thread: Tid, number: c_int) -> io::Result<()> {
    // SAFETY: None of the callers' requests takes a pointer.
    checked(unsafe { libc::ptrace(request, thread, 0usize, number as usize) })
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
        checked(libc::syscall(
            call,
            i64::from(request),
            i64::from(thread),
            address,
            result,
        ))?;
        Ok(value)
    }
}

/// Traces a thread and all that descend from it, for as long as they or the tracer live.
pub fn seize(thread: Tid) -> io::Result<()> {
    let options = libc::PTRACE_O_EXITKILL
        | libc::PTRACE_O_TRACESYSGOOD
        | libc::PTRACE_O_TRACESECCOMP
        | libc::PTRACE_O_TRACEEXEC
        | libc::PTRACE_O_TRACECLONE
        | libc::PTRACE_O_TRACEFORK
        | libc::PTRACE_O_TRACEVFORK;
    order(libc::PTRACE_SEIZE, thread, options)?;
    order(libc::PTRACE_INTERRUPT, thread, 0)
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
            Ok(()) if thread == 0 => return Ok(stops),
            Ok(()) => {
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
    order(libc::PTRACE_SYSCALL, thread, signal)
}

/// Leaves a thread stopped until `SIGCONT`.
pub fn listen(thread: Tid) -> io::Result<()> {
    order(libc::PTRACE_LISTEN, thread, 0)
}

/// Ends a thread's whole process. Its id cannot have been reused before the tracer saw it go.
pub fn kill(thread: Tid) -> io::Result<()> {
    // SAFETY: No pointers.
    checked(unsafe { libc::kill(thread, libc::SIGKILL) })
}

pub fn phase(thread: Tid) -> io::Result<Phase> {
    let size = size_of::<libc::ptrace_syscall_info>();
    // SAFETY: That is the request's type.
    let info: libc::ptrace_syscall_info =
        unsafe { fetch(libc::PTRACE_GET_SYSCALL_INFO, thread, size) }?;
    let native = info.arch == NATIVE;
    Ok(match info.op {
        libc::PTRACE_SYSCALL_INFO_EXIT => Phase::Exit,
        _ => Phase::Entry { native },
    })
}

pub fn peek(thread: Tid, address: u64) -> io::Result<[u8; 8]> {
    // SAFETY: The request gives a word.
    unsafe { fetch(libc::PTRACE_PEEKDATA, thread, address as usize) }
}

pub fn registers(thread: Tid) -> io::Result<user_regs_struct> {
    // SAFETY: That is the request's type.
    unsafe { fetch(libc::PTRACE_GETREGS, thread, 0) }
}

pub fn set_registers(thread: Tid, registers: &user_regs_struct) -> io::Result<()> {
    let registers = ptr::from_ref(registers);
    // SAFETY: That is the request's type, and it is only read.
    checked(unsafe { libc::ptrace(libc::PTRACE_SETREGS, thread, 0usize, registers) })
}

/// From now on, each call of this thread and its descendants fails with `ENOSYS` unless they are
/// traced. The flags are those of `seccomp`. Needs `no_new_privs` or `CAP_SYS_ADMIN`.
pub fn require_tracer(flags: libc::c_ulong) -> io::Result<()> {
    let mut filter = [libc::sock_filter {
        code: (libc::BPF_RET | libc::BPF_K) as u16,
        jt: 0,
        jf: 0,
        k: libc::SECCOMP_RET_TRACE,
    }];
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_mut_ptr(),
    };
    let mode = libc::c_ulong::from(libc::SECCOMP_SET_MODE_FILTER);
    // SAFETY: The program outlives the call, which copies it.
    checked(unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program) })
}
