//! Where x86-64 keeps the parts of a system call.

use crate::{Tid, sys};
use hauberk_signature::calls::ARGUMENTS;
use std::io;

/// A call as the kernel is to see it.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub number: u32,
    pub arguments: [u64; ARGUMENTS],
}

impl Call {
    /// The kernel does nothing for this number.
    pub const NONE: Call = Call {
        number: u32::MAX,
        arguments: [0; ARGUMENTS],
    };
}

#[derive(Clone, Copy)]
pub struct Registers(libc::user_regs_struct);

impl Registers {
    pub fn of(thread: Tid) -> io::Result<Registers> {
        sys::registers(thread).map(Registers)
    }

    pub fn store(&self, thread: Tid) -> io::Result<()> {
        sys::set_registers(thread, &self.0)
    }

    /// The address after the instruction.
    pub fn address(&self) -> u64 {
        self.0.rip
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

    pub fn set_call(&mut self, call: &Call) {
        self.0.orig_rax = (call.number as i32) as u64;
        self.set_arguments(call.arguments);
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
