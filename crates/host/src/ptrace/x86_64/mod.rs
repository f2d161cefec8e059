//! Where x86-64 keeps the parts of a system call.

use super::{Tid, fetch, give};
use hauberk_isa::calls::ARGUMENTS;
use std::io;

/// `int3`
pub const BREAKPOINT: &[u8] = &[0xcc];

// The crate `libc` has these three only where the host is x86-64.
const PTRACE_GETREGS: libc::c_uint = 12;
const PTRACE_SETREGS: libc::c_uint = 13;

/// `struct user_regs_struct`
#[derive(Clone, Copy)]
#[repr(C)]
struct Saved {
    _callee_saved: [u64; 6],
    r11: u64,
    r10: u64,
    r9: u64,
    r8: u64,
    rax: u64,
    _rcx: u64,
    rdx: u64,
    rsi: u64,
    rdi: u64,
    orig_rax: u64,
    rip: u64,
    _cs_and_flags: [u64; 2],
    rsp: u64,
    _segments: [u64; 7],
}

#[cfg(target_arch = "x86_64")]
const _: () = {
    use libc::user_regs_struct as Libcs;
    use std::mem::offset_of;
    assert!(size_of::<Saved>() == size_of::<Libcs>());
    assert!(offset_of!(Saved, r11) == offset_of!(Libcs, r11));
    assert!(offset_of!(Saved, rsp) == offset_of!(Libcs, rsp));
};

#[derive(Clone, Copy)]
pub struct Registers(Saved);

impl Registers {
    pub fn of(thread: Tid) -> io::Result<Registers> {
        // SAFETY: That is the request's type.
        unsafe { fetch(PTRACE_GETREGS, thread, 0) }.map(Registers)
    }

    pub fn store(&self, thread: Tid) -> io::Result<()> {
        // SAFETY: That is the request's type.
        unsafe { give(PTRACE_SETREGS, thread, 0, &self.0) }
    }

    /// The address after the instruction.
    pub fn address(&self) -> u64 {
        self.0.rip
    }

    /// The address of the breakpoint at which the thread has stopped.
    pub fn breakpoint(&self) -> u64 {
        self.0.rip.wrapping_sub(BREAKPOINT.len() as u64)
    }

    pub fn stack(&self) -> u64 {
        self.0.rsp
    }

    pub fn go_to(&mut self, address: u64) {
        self.0.rip = address;
    }

    /// All of rax, as it was at the instruction.
    pub fn selector(&self) -> u64 {
        self.0.orig_rax
    }

    pub fn arguments(&self) -> [u64; ARGUMENTS] {
        let all = &self.0;
        [all.rdi, all.rsi, all.rdx, all.r10, all.r8, all.r9]
    }

    fn set_arguments(&mut self, arguments: [u64; ARGUMENTS]) {
        let all = &mut self.0;
        [all.rdi, all.rsi, all.rdx, all.r10, all.r8, all.r9] = arguments;
    }

    /// Replaces the call at whose entry the thread stands.
    pub fn set_call(&mut self, number: u32, arguments: [u64; ARGUMENTS]) {
        self.0.orig_rax = (number as i32) as u64;
        self.set_arguments(arguments);
    }

    /// Passes a call, for an instruction that is yet to run.
    pub fn prepare_call(&mut self, number: u32, arguments: [u64; ARGUMENTS]) {
        self.0.rax = number.into();
        self.set_arguments(arguments);
    }

    pub fn result(&self) -> i64 {
        self.0.rax as i64
    }

    pub fn set_result(&mut self, result: i64) {
        self.0.rax = result as u64;
    }

    /// A word that a new child inherits, and that the call has no use for.
    pub fn ticket(&self) -> u64 {
        self.0.r11
    }

    pub fn set_ticket(&mut self, ticket: u64) {
        self.0.r11 = ticket;
    }

    /// Puts back what the site had passed. If the kernel restarts the call, it copies the selector
    /// to rax, so the call comes again with its signature.
    pub fn restore(&mut self, passed: &Registers) {
        self.0.orig_rax = passed.selector();
        self.set_arguments(passed.arguments());
        self.set_ticket(passed.ticket());
    }
}
