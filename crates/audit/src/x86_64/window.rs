//! What the steps of the window prove: pushing, spilling, popping and filling.
//!
//! A function that has pushed and one that has spilled have the same state, `Older` and `Newest`,
//! so the code in between is followed only once.

use super::state::{Flag, FramePointer, RETURN_SLOT, State, Value};
use super::step::operand;
use crate::returns::Clearance;
use crate::rules::Rule;
use hauberk_elf::abi::{AREA_NEWEST, ENTRY_DISTANCE_BITS};
use iced_x86::Register::{R10, R11, R14, R15, R15W, RBP, RSP, ZMM15};
use iced_x86::{Instruction, Mnemonic};

/// Whether the window is as the caller left it.
pub fn is_callers(state: &State) -> bool {
    (state.get(R14), state.get(R15)) == (Value::CallerOlder, Value::CallerNewest)
}

/// The result of an instruction that packs or unpacks the entry of a frame with a frame pointer.
pub fn entry_part(state: &State, instruction: &Instruction) -> Option<Value> {
    let value = |index| operand(state, instruction, index);
    let bits = u64::from(ENTRY_DISTANCE_BITS);
    let frame = state.committed.flatten();
    Some(match (instruction.mnemonic(), value(0), value(1)) {
        (Mnemonic::Sub, Value::CallerFrame, Value::Stack(offset)) => Value::PackedFrame(offset),
        (Mnemonic::Imul, _, Value::ReturnAddress)
            if instruction.op_count() == 3 && value(2) == Value::Constant(1 << bits) =>
        {
            Value::PackedAddress
        }
        (Mnemonic::Lea, ..)
            if instruction.memory_index_scale() == 1
                && instruction.memory_displacement64() == 0 =>
        {
            let parts = [instruction.memory_base(), instruction.memory_index()];
            match parts.map(|it| it.is_gpr64().then(|| state.get(it))) {
                [Some(Value::PackedAddress), Some(Value::PackedFrame(at))] => Value::Entry(at),
                _ => return None,
            }
        }
        (Mnemonic::Sar, Value::Newest, Value::Constant(count)) if count == bits => {
            frame.map(|_| Value::EntryAddress)?
        }
        (Mnemonic::Movzx, ..)
            if instruction.op1_register() == R15W && state.get(R15) == Value::Newest =>
        {
            Value::EntryDistance
        }
        (Mnemonic::Add, Value::EntryDistance, Value::Stack(offset)) if frame == Some(offset) => {
            Value::EntryFrame
        }
        _ => return None,
    })
}

/// Takes in what `instruction` has just done to the window.
pub fn settle(state: &mut State, instruction: &Instruction) {
    if let (Mnemonic::Push, R15, Value::Stack(top)) = (
        instruction.mnemonic(),
        instruction.op0_register(),
        state.get(RSP),
    ) {
        state.area.get_or_insert(top - i64::from(AREA_NEWEST));
    }
    match (state.get(R14), state.get(R15), state.has_room) {
        (Value::CallerNewest, Value::ReturnAddress, true) => commit(state, None),
        (Value::CallerNewest, Value::Entry(frame), true) => commit(state, Some(frame)),
        (Value::Older, Value::Tag, _) => state.set(R15, Value::Newest),
        (Value::Constant(0), _, true) => {
            state.set(R14, Value::CallerOlder);
            state.has_room = false;
        }
        _ => {}
    }
}

/// An entry or a tag vouches for the frame from now on. What is forgotten here is all that tells a
/// push from a spill.
fn commit(state: &mut State, frame: Option<i64>) {
    state.committed = Some(frame);
    state.clearance = Clearance::Denied(Rule::UncheckedExit);
    state.has_room = false;
    state.flag = Flag::Unknown;
    state.forget_holders();
    for register in [R10, R11, ZMM15] {
        state.set(register, Value::Unknown);
    }
    state.set(R14, Value::Older);
    state.set(R15, Value::Newest);
}

/// Where the saved frame pointer is that a routine covers when it is called now. It also writes or
/// reads the area that r10 points to.
pub fn frame_covered(state: &State, with_frame: bool) -> Result<Option<i64>, Rule> {
    if matches!(state.get(R11), Value::Stack(_))
        && Some(state.get(R10)) != state.area.map(Value::Stack)
    {
        return Err(Rule::WrongSlot);
    }
    match (state.get(R11), state.get(RBP)) {
        (Value::Stack(RETURN_SLOT), _) if !with_frame => Ok(None),
        (Value::Stack(RETURN_SLOT), Value::Stack(offset)) => Ok(Some(offset)),
        (Value::Stack(RETURN_SLOT), _) => Err(Rule::FrameUnchecked),
        (Value::Unknown, _) if state.get(RSP) == Value::InFrame => Err(Rule::StackLost),
        _ => Err(Rule::WrongSlot),
    }
}

/// The effect of a spill, in a function whose caller expects its window back or does not.
pub fn spill(state: &mut State, frame: Option<i64>, keeps_window: bool) -> Result<(), Rule> {
    if state.load(RETURN_SLOT) != Value::ReturnAddress
        || frame.is_some_and(|offset| state.load(offset) != Value::CallerFrame)
    {
        return Err(Rule::SignedUnchecked);
    }
    if keeps_window && !is_callers(state) {
        return Err(Rule::WindowLost);
    }
    commit(state, frame);
    state.set(R11, Value::Tag);
    Ok(())
}

pub fn fill(state: &mut State, frame: Option<i64>) {
    state.set(R14, Value::Filled);
    state.set(R15, Value::Filled);
    if state.committed == Some(frame) {
        state.flag = Flag::Filled;
        rely_on_frame_pointer(state);
    } else {
        state.clearance = Clearance::Denied(Rule::NeverSigned);
    }
}

/// A fill has accepted the frame, or the function goes on as if it had.
pub fn trust_fill(state: &mut State) {
    for (register, value) in [(R14, Value::CallerOlder), (R15, Value::CallerNewest)] {
        if state.get(register) == Value::Filled {
            state.set(register, value);
        }
    }
}

/// The newest entry has proved to be the function's own, so the older one is its caller's newest.
pub fn trust_entry(state: &mut State) {
    if state.get(R14) == Value::Older {
        state.set(R14, Value::CallerNewest);
        state.has_room = true;
    }
}

pub fn rely_on_frame_pointer(state: &mut State) {
    if state.committed.flatten().is_some() && state.frame_pointer == FramePointer::Doubtful {
        state.frame_pointer = FramePointer::ReliedOn;
    }
}
