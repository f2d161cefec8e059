//! What a personality thunk and a note on a call look like, and whether a frame fits a shape.

use super::check::area;
use super::state::State;
use super::value::Value;
use crate::shapes::Shape;
use hauberk_elf::abi;
use hauberk_isa::aarch64::{FP, Instruction, Operation, Register, SP, ZERO, x};
use hauberk_isa::{Decoded, Flow, Link};

/// Where a thunk passes its shape, and the function's own personality routine.
const SHAPE: Register = x(5);
const ROUTINE: Register = x(6);

pub fn shape_address(steps: &[Instruction]) -> Option<u64> {
    let last_into = |register: Register| {
        steps
            .iter()
            .rfind(|it| it.operation.writes() == register.bit())
    };
    let is_setup = |it: &Instruction| {
        it.flow() == Flow::Next
            && [SHAPE.bit(), ROUTINE.bit()].contains(&it.operation.writes())
            && !matches!(
                it.operation,
                Operation::Store { .. } | Operation::Other { .. }
            )
    };
    last_into(ROUTINE).filter(|_| steps.iter().all(is_setup))?;
    last_into(SHAPE)
        .filter(|it| it.link() == Link::Address)?
        .named_address()
}

/// Whether the runtime would find the slot and the area.
pub fn fits(shape: Shape, state: &State) -> bool {
    let has_frame_pointer = shape.has(abi::SHAPE_FRAME_POINTER);
    let Some(base) = state.get(if has_frame_pointer { FP } else { SP }).fixed() else {
        return false;
    };
    let has_depth = || state.get(SP).displaced(shape.depth).fixed() == Some(base);
    let has_window = state.window() == (Value::Older, Value::Newest);
    state.committed
        && state.slot == Some(base.wrapping_add(shape.slot))
        && (!has_frame_pointer || !shape.has(abi::SHAPE_FIXED) || has_depth())
        && (shape.has(abi::SHAPE_NO_WINDOW)
            || has_window && area(state) == Some(base.wrapping_add(shape.area)))
}

pub fn note_in(instruction: &Instruction) -> Option<i64> {
    let unchecked = Operation::Set {
        to: ZERO,
        value: u64::MAX,
    };
    (instruction.operation == unchecked).then_some(abi::CALL_UNCHECKED.into())
}
