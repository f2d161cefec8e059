//! What unwind tables say of this processor.

use gimli::{AArch64, Register};

pub const STACK_POINTER: Register = AArch64::SP;
/// How many bytes a call pushes.
pub const ENTRY_DEPTH: i32 = 0;
