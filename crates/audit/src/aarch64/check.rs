//! What the steps of a check prove: comparing, branching on the result, using the window, and recovering.
//!
//! A function that has pushed and one that has spilled have the same state, `Older` and `Newest`,
//! so the code in between is followed only once.

use super::state::{Flag, NEWEST, OLDER, State, WORD};
use super::step::term;
use super::value::{Doubt, Value};
use crate::callees::Role;
use crate::returns::Clearance;
use crate::rules::Rule;
use hauberk_elf::Record;
use hauberk_elf::abi::{AREA_NEWEST, AREA_OLDER, AREA_SIZE};
use hauberk_isa::aarch64::{
    Condition, FP, LR, Operation, Operator, PRESERVED, Register, Registers, SP, Test,
    VENEER_REGISTERS, each, span, v, x,
};

/// A routine's main operand and result, and its second operand.
const MAIN: Register = x(15);
const SECOND: Register = x(14);
/// What a call changes before it arrives.
const BY_CALL: Registers = VENEER_REGISTERS | LR.bit();
/// What any routine may change, and what one for code pointers may.
const BY_ROUTINE: Registers = BY_CALL | span(SECOND, MAIN) | span(v(30), v(31));
pub const BY_POINTER_ROUTINE: Registers = BY_ROUTINE | x(11).bit() | x(12).bit();

/// What the zero flag will mean after `operation`. A comparison that looks like a check, but is
/// none, is remembered as the likely reason why the path has no clearance.
pub fn comparison(state: &mut State, operation: &Operation) -> Flag {
    let Operation::Compute {
        how: Operator::Subtract,
        left,
        right,
        is_wide: true,
        ..
    } = *operation
    else {
        return Flag::Unknown;
    };
    let (first, second) = (
        (Some(left), state.get(left)),
        (right.plain(), term(state, right)),
    );
    let mut doubt = None;
    for ((register, value), (_, other)) in [(first, second), (second, first)] {
        match (value, other) {
            (Value::SlotCopy, Value::ReturnAddress) => return Flag::Slot,
            (Value::SlotCopy, Value::Newest) => return Flag::Entry,
            (Value::ReturnAddress, Value::ReturnAddress) => return Flag::Copies,
            (_, Value::Constant(0)) => return is_zero(value),
            (Value::Stack(frame), Value::Stack(place))
                if register == Some(FP)
                    && (frame.is_like(place)
                        || state.may_have_popped && frame.eighths == place.eighths) =>
            {
                let popped = frame.offset.wrapping_sub(place.offset);
                match place.doubt {
                    Doubt::None => return Flag::FrameInPlace(popped),
                    // Only a frame that has spilled is shifted. Its tag is no return address, so it will need a fill.
                    Doubt::Shifted if !state.may_lack_tag => return Flag::FrameInPlace(popped),
                    _ => {}
                }
            }
            (Value::InFrame, Value::Stack(place)) if register == Some(SP) => {
                return Flag::StackAt(place);
            }
            (Value::DoubtfulCopy, Value::ReturnAddress | Value::Newest) => {
                doubt = Some(Rule::FrameUnchecked)
            }
            (Value::Unknown, Value::ReturnAddress | Value::Newest) => {
                let is_lost = state.get(SP) == Value::InFrame && state.get(FP).fixed().is_none();
                doubt = Some(if is_lost {
                    Rule::StackLost
                } else {
                    Rule::WrongSlot
                });
            }
            (Value::SlotCopy, _) => doubt = Some(Rule::LostHolder),
            _ => {}
        }
    }
    if let (Some(rule), Clearance::Denied(_)) = (doubt, state.clearance) {
        state.clearance = Clearance::Denied(rule);
    }
    match (left, second.1) {
        (SP, Value::Stack(place)) if second.0 != Some(FP) => Flag::StackAt(place),
        _ => Flag::Unknown,
    }
}

fn is_zero(value: Value) -> Flag {
    match value {
        Value::CallerOlder => Flag::Room,
        Value::Constant(0) => Flag::Is(true),
        Value::ReturnAddress => Flag::Is(false),
        _ => Flag::Unknown,
    }
}

/// Narrows `state` to one side of a branch, if there is such a side.
pub fn suppose(state: &mut State, test: Test, is_taken: bool) -> bool {
    match test {
        Test::Zero {
            register,
            if_zero,
            is_wide: true,
        } => learn(state, is_zero(state.get(register)), if_zero == is_taken),
        Test::Flags(condition @ (Condition::Equal | Condition::NotEqual)) => {
            let (flag, zero) = (state.flag, (condition == Condition::Equal) == is_taken);
            if matches!(flag, Flag::Slot | Flag::Copies | Flag::Filled { .. }) {
                state.flag = Flag::Is(zero);
            } else if !matches!(flag, Flag::Is(_)) {
                state.flag = Flag::Unknown;
            }
            learn(state, flag, zero)
        }
        _ => true,
    }
}

/// Takes in whether `flag` is set, and tells whether that can be.
fn learn(state: &mut State, flag: Flag, is_set: bool) -> bool {
    match (flag, is_set) {
        (Flag::Is(known), _) => return known == is_set,
        (Flag::Slot | Flag::Copies | Flag::Filled { .. }, false) => state.failing = true,
        (Flag::Unknown | Flag::Copies, _) | (_, false) => {}
        (Flag::StackAt(place), true) => state.set(SP, Value::Stack(place)),
        (Flag::Slot, true) => state.trust_slot(),
        (Flag::Room, true) => state.has_room = true,
        (Flag::FrameInPlace(popped), true) => {
            state.set(SP, state.get(SP).displaced(popped));
            trust_frame(state);
            if let Value::Stack(place) = state.get(SP) {
                let is_shifted = place.doubt == Doubt::Shifted;
                state.set(
                    SP,
                    Value::Stack(if is_shifted {
                        place.with(Doubt::None)
                    } else {
                        place
                    }),
                );
            }
        }
        (Flag::Filled { binds }, true) => {
            if binds {
                trust_frame(state);
            }
            state.trust_slot();
            trust_fill(state);
        }
        (Flag::Entry, true) => {
            state.trust_slot();
            // The newest entry has proved to be the function's own, so the older one is its caller's newest.
            if state.get(OLDER) == Value::Older {
                state.set(OLDER, Value::CallerNewest);
                state.has_room = true;
            }
        }
    }
    true
}

fn trust_frame(state: &mut State) {
    if let Value::Stack(frame) = state.get(FP) {
        state.set(FP, Value::Stack(frame.with(Doubt::None)));
        state.doubts_frame = false;
    }
}

/// A fill has accepted the frame, or the function goes on as if it had.
fn trust_fill(state: &mut State) {
    for (register, value) in [(OLDER, Value::CallerOlder), (NEWEST, Value::CallerNewest)] {
        if state.get(register) == Value::Filled {
            state.set(register, value);
        }
    }
}

/// Takes in what an instruction has just done to the window.
pub fn settle(state: &mut State) {
    match (state.window(), state.has_room) {
        ((Value::CallerNewest, Value::ReturnAddress), true) => commit(state),
        ((Value::Older, Value::Tag), _) => {
            state.set(NEWEST, Value::Newest);
            state.may_lack_tag = false;
        }
        ((Value::Constant(0), _), true) => {
            state.set(OLDER, Value::CallerOlder);
            state.has_room = false;
        }
        _ => {}
    }
}

/// An entry or a tag vouches for the frame from now on. What is forgotten here is all that tells a
/// push from a spill.
fn commit(state: &mut State) {
    state.committed = true;
    state.clearance = Clearance::Denied(Rule::UncheckedExit);
    state.has_room = false;
    state.flag = Flag::Unknown;
    state.forget_holders();
    state.set(OLDER, Value::Older);
    state.set(NEWEST, Value::Newest);
}

/// Where the area is, if the prologue has stored the caller's window as one.
pub fn area(state: &State) -> Option<i64> {
    let area = state.saved_window[0]?.wrapping_sub(AREA_OLDER.into());
    (state.saved_window[1]? == area.wrapping_add(AREA_NEWEST.into())).then_some(area)
}

/// How far the address of the area can be trusted that a spill or a fill is given now.
fn given_area(state: &State, record: &Record) -> Result<(i64, Doubt), Rule> {
    match state.get(SECOND) {
        Value::Stack(place)
            if place.fixed().is_some()
                && (place.fixed() == area(state) || !record.keeps_window()) =>
        {
            Ok((place.offset, place.doubt))
        }
        Value::InFrame => Err(Rule::StackLost),
        _ => Err(Rule::WrongSlot),
    }
}

fn spill(state: &mut State, record: &Record) -> Result<(), Rule> {
    let (area, _) = given_area(state, record)?;
    if state.get(MAIN) != Value::ReturnAddress {
        return Err(Rule::SignedUnchecked);
    }
    if record.keeps_window() && !state.has_callers_window() {
        return Err(Rule::WindowLost);
    }
    state.store(area, AREA_SIZE.into(), Value::Unknown);
    state.forget(BY_ROUTINE);
    commit(state);
    state.may_lack_tag = true;
    state.set(MAIN, Value::Tag);
    Ok(())
}

fn fill(state: &mut State, record: &Record) -> Result<(), Rule> {
    let (_, doubt) = given_area(state, record)?;
    // A tag fits only its own area. So one that has stayed in a register shows that x29 leads there.
    let binds = doubt == Doubt::Saved && state.get(NEWEST) == Value::Newest && !state.may_lack_tag;
    let denial = match state.get(MAIN) {
        _ if !state.committed => Some(Rule::NeverSigned),
        Value::SlotCopy if doubt == Doubt::None => None,
        Value::SlotCopy | Value::DoubtfulCopy => (!binds).then_some(Rule::FrameUnchecked),
        _ => Some(Rule::WrongSlot),
    };
    state.forget(BY_ROUTINE);
    state.set(OLDER, Value::Filled);
    state.set(NEWEST, Value::Filled);
    match denial {
        None => state.flag = Flag::Filled { binds },
        Some(rule) => state.clearance = Clearance::Denied(rule),
    }
    Ok(())
}

/// The effect of a call, once it has returned.
pub fn call(state: &mut State, role: Role, record: &Record) -> Result<(), Rule> {
    state.flag = Flag::Unknown;
    match role {
        Role::Spill { .. } => spill(state, record)?,
        Role::Fill { .. } => fill(state, record)?,
        Role::Shift => {
            state.forget(BY_ROUTINE);
            state.set(MAIN, Value::Shift);
        }
        Role::Ticket => {
            if let Some(ticket) = state.get(MAIN).fixed() {
                state.store(ticket, WORD, Value::Unknown);
            }
            state.forget(BY_ROUTINE);
            state.end_quiet();
        }
        Role::Pointer => {
            state.forget(BY_POINTER_ROUTINE);
            state.end_quiet();
        }
        Role::Recover => recover(state),
        Role::Ordinary | Role::Fail | Role::FailPointer => return_from_function(state, record),
    }
    Ok(())
}

fn return_from_function(state: &mut State, record: &Record) {
    state.forget(!PRESERVED);
    for register in each(PRESERVED & !SP.bit()) {
        let value = state.get(register);
        let is_kept = match register {
            OLDER | NEWEST => value.is_window(),
            FP => !record.frame_pointer && matches!(value, Value::Stack(_)),
            _ => false,
        };
        if !is_kept {
            state.set(register, value.exposed());
        }
    }
    state.doubts_frame = record.frame_pointer;
    state.expose_memory();
}

/// After a report in recover mode, the function goes on as if the whole check had passed.
fn recover(state: &mut State) {
    state.forget(BY_CALL);
    let has_failed = std::mem::take(&mut state.failing) || state.doubts_frame;
    trust_frame(state);
    if has_failed {
        state.trust_slot();
        trust_fill(state);
    }
}
