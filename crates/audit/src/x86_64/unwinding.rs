//! What a personality thunk and a note on a call look like, and whether a frame fits a shape.

use super::state::{RETURN_SLOT, State, Value};
use super::step::displaced;
use crate::shapes::Shape;
use hauberk_elf::abi;
use iced_x86::Instruction;
use iced_x86::Mnemonic::{Lea, Mov, Nop, Xor};
use iced_x86::Register::{R9, R14, R15, RAX, RBP, RDI, RSP};

pub fn shape_address(steps: &[Instruction]) -> Option<u64> {
    let [shape, real] = steps else {
        return None;
    };
    let is_thunk = (shape.mnemonic(), shape.op0_register()) == (Lea, RAX)
        && shape.is_ip_rel_memory_operand()
        && matches!(real.mnemonic(), Mov | Lea | Xor)
        && real.op0_register().full_register() == R9;
    is_thunk.then(|| shape.ip_rel_memory_address())
}

pub fn fits(shape: Shape, state: &State, pushed: i64) -> bool {
    let shift = |base| if base == RSP { pushed } else { 0 };
    let at = |base, offset| displaced(state.get(base), shift(base) + offset);
    let finds_slot = match (shape.has(abi::SHAPE_FRAME_POINTER), state.committed) {
        (false, Some(None)) => at(RSP, shape.slot) == Value::Stack(RETURN_SLOT),
        (true, Some(Some(frame))) => {
            state.get(RBP) == Value::Stack(frame)
                && at(RBP, shape.slot) == Value::Stack(RETURN_SLOT)
                && (!shape.has(abi::SHAPE_FIXED) || at(RSP, shape.depth) == Value::Stack(frame))
        }
        _ => false,
    };
    let has_window = (state.get(R14), state.get(R15)) == (Value::Older, Value::Newest);
    finds_slot
        && state.area == Some(RETURN_SLOT + shape.area - shape.slot)
        && (has_window || shape.has(abi::SHAPE_NO_WINDOW))
}

pub fn note_in(instruction: &Instruction) -> Option<i64> {
    (instruction.mnemonic() == Nop && instruction.memory_base() == RDI)
        .then(|| instruction.memory_displacement64() as i64)
}
