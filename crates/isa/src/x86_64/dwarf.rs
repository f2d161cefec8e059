//! What unwind tables say of this processor, with registers by their DWARF numbers.

use gimli::{Register, X86_64 as X};

pub const STACK_POINTER: Register = X::RSP;
/// The column of the return address.
pub const RETURN_ADDRESS: Register = X::RA;
/// What an expression reads to learn where its own code is.
pub const PROGRAM_COUNTER: Register = X::RA;
/// How many bytes a call pushes.
pub const ENTRY_DEPTH: i32 = 8;
/// What a call saves, with its distance from the caller's stack pointer.
pub const SAVED_AT_ENTRY: [(Register, i32); 1] = [(X::RA, -8)];

/// `mov $15, %rax; syscall`, the bytes by which unwinders know the way back from a signal handler.
pub const SIGNAL_RETURN: &[u8] = b"\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05";

/// The registers of the kernel's `ucontext_t`, with their distances from the stack pointer at that
/// way back.
pub fn signal_context() -> impl Iterator<Item = (Register, i64)> {
    const FIRST: i64 = 40;
    let numbered = (X::R8.0..=X::R15.0).map(Register);
    let named = [X::RDI, X::RSI, X::RBP, X::RBX, X::RDX, X::RAX, X::RCX];
    let order = numbered.chain(named).chain([X::RSP, X::RA]);
    order.zip((FIRST..).step_by(size_of::<u64>()))
}
