//! The instructions of a switch to another stack.

use crate::switches::Part;
use hauberk_isa::aarch64::{LR, Operation, Register, SP, x};

pub fn part(it: Operation) -> Part {
    let restores = |register: Register| {
        matches!(it, Operation::Load { memory, .. } if memory.base == x(0) && memory.advance == 0)
            && it.writes() & register.bit() != 0
    };
    Part {
        sets_stack: matches!(it, Operation::Copy { to: SP, .. }),
        restores_window: restores(x(28)),
        restores_argument: restores(x(0)),
        parks_return: matches!(it, Operation::Store { from: LR, memory, .. } if memory.base == x(0)),
    }
}
