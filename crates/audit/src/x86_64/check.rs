//! What the steps of a check prove: comparing, branching on the result and recovering.

use super::state::{Flag, FramePointer, RETURN_SLOT, State, Value};
use super::step::{cell, operand};
use super::window::{rely_on_frame_pointer, trust_entry, trust_fill};
use crate::callees::Role;
use crate::returns::Clearance;
use crate::rules::Rule;
use iced_x86::Register::{RBP, RSP};
use iced_x86::{Instruction, Mnemonic, OpKind, Register};

/// What the zero flag will mean after `instruction`. A comparison that looks like a check, but is
/// none, is remembered as the likely reason why the path has no clearance.
pub fn comparison(state: &mut State, instruction: &Instruction) -> Flag {
    let value = |index| operand(state, instruction, index);
    let side = |index| (value(index), cell(state, instruction, index), index);
    let (first, second) = match instruction.mnemonic() {
        Mnemonic::Cmp => (side(0), side(1)),
        Mnemonic::Test
            if instruction.op1_kind() == OpKind::Register
                && instruction.op0_register() == instruction.op1_register() =>
        {
            (side(0), (Value::Constant(0), None, 1))
        }
        _ => return Flag::Unknown,
    };
    let mut doubt = None;
    for ((value, _, _), (other, cell, index)) in [(first, second), (second, first)] {
        let in_memory = instruction.op_kind(index) == OpKind::Memory;
        let register = instruction.op_register(index);
        match (value, other, cell) {
            (Value::ReturnAddress, _, Some(RETURN_SLOT)) => return Flag::Slot,
            (Value::ReturnAddress, Value::SlotCopy, _) => return Flag::Slot,
            (Value::CallerFrame, _, Some(offset)) => return Flag::SavedFrame(offset),
            (Value::CallerFrame, ..) if register == RBP => return Flag::FrameRegister,
            (Value::Newest, _, Some(RETURN_SLOT)) if state.committed == Some(None) => {
                return Flag::EntryAddress;
            }
            (Value::EntryAddress, _, Some(RETURN_SLOT)) => return Flag::EntryAddress,
            (Value::EntryFrame, _, Some(_)) if cell == state.committed.flatten() => {
                return Flag::EntryFrame;
            }
            (Value::Constant(0), Value::CallerOlder, _) => return Flag::Room,
            (Value::Constant(0), Value::Constant(0), _) => return Flag::Is(true),
            (Value::Constant(0), Value::ReturnAddress, _) => return Flag::Is(false),
            (Value::Stack(offset), ..) if register == RSP => return Flag::StackAt(offset),
            (Value::Stack(offset), ..)
                if register == RBP && value == other && state.committed == Some(Some(offset)) =>
            {
                return Flag::FrameInPlace;
            }
            (Value::ReturnAddress | Value::Newest | Value::EntryAddress, ..) if in_memory => {
                doubt = Some(if state.get(RSP) == Value::InFrame {
                    Rule::StackLost
                } else {
                    Rule::WrongSlot
                });
            }
            (_, _, Some(RETURN_SLOT)) => doubt = Some(Rule::LostHolder),
            _ => {}
        }
    }
    if let (Some(rule), Clearance::Denied(_)) = (doubt, state.clearance) {
        state.clearance = Clearance::Denied(rule);
    }
    Flag::Unknown
}

/// Narrows `state` to the side of a branch where the zero flag is `zero`, if there is such a side.
pub fn suppose(state: &mut State, zero: bool) -> bool {
    match (std::mem::replace(&mut state.flag, Flag::Is(zero)), zero) {
        (Flag::Is(known), _) => return known == zero,
        (Flag::Unknown, _)
        | (
            Flag::StackAt(_)
            | Flag::Room
            | Flag::EntryAddress
            | Flag::EntryFrame
            | Flag::FrameInPlace,
            false,
        ) => state.flag = Flag::Unknown,
        (Flag::StackAt(offset), true) => state.set(RSP, Value::Stack(offset)),
        (_, false) => state.failing = true,
        (Flag::Slot, true) => state.trust_slot(),
        (Flag::Room, true) => state.has_room = true,
        (Flag::Filled, true) => {
            state.trust_slot();
            trust_saved_frame(state);
            trust_fill(state);
        }
        (Flag::EntryAddress, true) => {
            state.trust_slot();
            rely_on_frame_pointer(state);
            if state.committed == Some(None) {
                trust_entry(state);
            }
        }
        (Flag::EntryFrame, true) => {
            trust_saved_frame(state);
            trust_entry(state);
        }
        (Flag::SavedFrame(offset), true) => state.learn(offset, Value::CallerFrame),
        (Flag::FrameInPlace, true) => state.frame_pointer = FramePointer::Sound,
        (Flag::FrameRegister, true) => state.set(RBP, Value::CallerFrame),
    }
    true
}

fn trust_saved_frame(state: &mut State) {
    if let Some(offset) = state.committed.flatten() {
        state.learn(offset, Value::CallerFrame);
    }
}

/// The effect of a call, once it has returned.
pub fn return_from(callee: Role, state: &mut State) {
    state.clobber(
        |register| callee.exposes(register),
        |register| callee.restores(register),
    );
    state.forget_red_zone();
    if callee == Role::Ordinary {
        state.expose_memory();
        state.frame_pointer = FramePointer::Doubtful;
    }
}

/// Follows an epilogue, which must find the frame in the way that the check did.
pub fn leave_frame(state: &mut State, instruction: &Instruction) -> Result<(), Rule> {
    let (to, from) = (instruction.op0_register(), instruction.op1_register());
    match instruction.mnemonic() {
        Mnemonic::Leave => {}
        Mnemonic::Mov if to == RSP && from == RBP => {}
        Mnemonic::Lea if to == RSP && instruction.memory_base() == RBP => {}
        Mnemonic::Pop if to == RBP && state.frame_pointer == FramePointer::ReliedOn => {
            return Err(Rule::WrongSlot);
        }
        _ => return Ok(()),
    }
    state.frame_pointer = FramePointer::Sound;
    Ok(())
}

/// After a report in recover mode, the function goes on as if the whole check had passed.
pub fn recover(state: &mut State) {
    return_from(Role::Recover, state);
    state.frame_pointer = FramePointer::Sound;
    if std::mem::take(&mut state.failing) {
        state.trust_slot();
        trust_fill(state);
        match state.get(RBP) {
            Value::Stack(offset) => state.learn(offset, Value::CallerFrame),
            _ => state.set(RBP, Value::CallerFrame),
        }
    }
}

impl Role {
    /// Whether the callee may change `register`, or save it where an intruder can.
    pub fn exposes(self, register: Register) -> bool {
        match self {
            Self::Spill { .. } | Self::Fill { .. } | Self::Shift | Self::Ticket => {
                matches!(register, Register::R10 | Register::R11 | Register::ZMM15)
            }
            Self::Pointer => {
                matches!(register, Register::RAX | Register::R9) || Self::Ticket.exposes(register)
            }
            Self::Recover => false,
            Self::Fail | Self::FailPointer | Self::Ordinary => true,
        }
    }

    /// Whether the callee gives `register` back as it was, if nobody interferes.
    pub fn restores(self, register: Register) -> bool {
        use Register::{R12, R13, R14, R15, RBP, RBX, RSP};
        !self.exposes(register) || matches!(register, RBX | RBP | RSP | R12 | R13 | R14 | R15)
    }
}
