//! The instructions of a switch to another stack.

use crate::switches::Part;
use iced_x86::Register::{R15, RDI, RSP};
use iced_x86::{Instruction, Mnemonic, OpKind};

pub fn part(it: &Instruction) -> Part {
    let moves_to = |register| it.mnemonic() == Mnemonic::Mov && it.op0_register() == register;
    let reads_buffer = it.op1_kind() == OpKind::Memory && it.memory_base() == RDI;
    let pops = it.mnemonic() == Mnemonic::Pop;
    Part {
        sets_stack: moves_to(RSP),
        restores_window: moves_to(R15) && reads_buffer,
        restores_argument: moves_to(RDI) && reads_buffer || pops && it.op0_register() == RDI,
        parks_return: pops && it.memory_base() == RDI,
    }
}
