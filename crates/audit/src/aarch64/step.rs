//! The effect of one instruction that neither branches nor calls.
//!
//! The few that the checks, frames and jump tables are made of are followed exactly. Of any other,
//! the decoder tells which registers and memory it writes, and those are forgotten.

use super::check::{comparison, settle};
use super::state::{Flag, State, WORD};
use super::value::{Doubt, Place, Value};
use crate::returns::Clearance;
use hauberk_code::Function;
use hauberk_isa::Decoded;
use hauberk_isa::aarch64::{
    FP, Instruction, LR, Memory, Operation, Operator, PRESERVED, Reach, Register, SP, Term, x,
};

/// Tells whether it has loaded the return address on the strength of a quiet path.
pub fn step(state: &mut State, instruction: &Instruction, body: &Function<Instruction>) -> bool {
    let operation = instruction.operation;
    let flag = operation
        .sets_flags()
        .then(|| comparison(state, &operation));
    let mut relies_on_quiet = false;
    let mut results = [None; 3];
    match operation {
        Operation::Load {
            to,
            second,
            memory,
            size,
            ..
        } => {
            let mut load = |further: i64| match address(state, memory, further) {
                _ if i64::from(size) < WORD => Value::Unknown,
                Value::Stack(place) if place.fixed().is_some() && place.fixed() == state.slot => {
                    relies_on_quiet |= state.clearance == Clearance::Quiet;
                    from_slot(state, place)
                }
                place => place.fixed().map_or(Value::Unknown, |it| state.load(it)),
            };
            results = [
                Some((to, load(0))),
                second.map(|to| (to, load(size.into()))),
                advanced(state, memory),
            ];
        }
        Operation::Store {
            from,
            second,
            memory,
            size,
        } => {
            let size = i64::from(size);
            for (from, further) in [(from, 0)].into_iter().chain(second.zip(Some(size))) {
                let is_saved = from.bit() & (PRESERVED | LR.bit()) != 0 && memory.base == SP;
                if !is_saved {
                    state.end_quiet();
                }
                store(
                    state,
                    address(state, memory, further),
                    size,
                    state.get(from),
                );
            }
            results[0] = advanced(state, memory);
        }
        Operation::Other {
            stores: Some(reach),
            ..
        } => {
            state.end_quiet();
            match reach {
                Reach::Bytes(base, size) => {
                    store(state, state.get(base), size.into(), Value::Unknown)
                }
                // Scalable objects lie below the saved registers.
                Reach::Scalable(base)
                    if matches!(state.get(base), Value::Stack(_) | Value::InFrame) => {}
                _ => state.expose_memory(),
            }
        }
        Operation::SystemCall => {
            state.expose_memory();
            results[0] = Some((x(0), Value::Unknown));
        }
        Operation::Sign { .. } | Operation::Authenticate | Operation::Strip => {
            results[0] =
                (state.get(LR) == Value::ReturnAddress).then_some((LR, Value::ReturnAddress));
        }
        _ => results[0] = result(state, instruction, body),
    }
    let written = operation.writes();
    state.forget(written);
    for (register, value) in results.into_iter().flatten() {
        state.set(register, value);
    }
    state.flag = match (flag, state.flag) {
        (Some(flag), _) => flag,
        (_, Flag::StackAt(_) | Flag::FrameInPlace(_)) if written & (SP.bit() | FP.bit()) != 0 => {
            Flag::Unknown
        }
        (_, flag) => flag,
    };
    settle(state);
    relies_on_quiet
}

fn from_slot(state: &State, place: Place) -> Value {
    match (place.doubt, state.clearance) {
        (Doubt::None, Clearance::Checked | Clearance::Quiet) => Value::ReturnAddress,
        (Doubt::None, _) => Value::SlotCopy,
        _ => Value::DoubtfulCopy,
    }
}

fn address(state: &State, memory: Memory, further: i64) -> Value {
    match term(state, memory.offset) {
        Value::Constant(offset) => state
            .get(memory.base)
            .displaced((offset as i64).wrapping_add(further)),
        _ => Value::Unknown,
    }
}

fn advanced(state: &State, memory: Memory) -> Option<(Register, Value)> {
    (memory.advance != 0).then(|| {
        (
            memory.base,
            state.get(memory.base).displaced(memory.advance.into()),
        )
    })
}

fn store(state: &mut State, address: Value, size: i64, value: Value) {
    match address {
        Value::Stack(place) => place
            .fixed()
            .map_or((), |offset| state.store(offset, size, value)),
        // A global, or the function's own frame: not the return slot.
        Value::InFrame | Value::Global => {}
        _ => state.expose_memory(),
    }
}

pub fn term(state: &State, term: Term) -> Value {
    match (term, term.plain()) {
        (Term::Constant(number), _) => Value::Constant(number as u64),
        (_, Some(register)) => state.get(register),
        _ => Value::Unknown,
    }
}

/// The register whose new value is known.
fn result(
    state: &State,
    instruction: &Instruction,
    body: &Function<Instruction>,
) -> Option<(Register, Value)> {
    Some(match instruction.operation {
        Operation::Set { to, value } => (to, Value::Constant(value)),
        Operation::Page { to, .. } | Operation::Locate { to, .. } => (to, Value::Global),
        Operation::Insert {
            to,
            shift,
            bits,
            is_wide,
        } => match state.get(to) {
            Value::Constant(number) if is_wide || number <= u32::MAX.into() => (
                to,
                Value::Constant(
                    number & !(u64::from(u16::MAX) << shift) | u64::from(bits) << shift,
                ),
            ),
            _ => return None,
        },
        Operation::Copy { to, from, is_wide } => match state.get(from) {
            value if is_wide || value == Value::Constant(0) => (to, value),
            _ => return None,
        },
        Operation::AddScalable { to, from, eighths } => match state.get(from) {
            Value::Stack(place) => (
                to,
                Value::Stack(Place {
                    eighths: place.eighths.checked_add(eighths)?,
                    ..place
                }),
            ),
            Value::InFrame => (to, Value::InFrame),
            _ => return None,
        },
        Operation::Compute {
            how,
            to,
            left,
            right,
            is_wide: true,
            ..
        } => {
            let table = instruction
                .named_address()
                .filter(|it| body.tables.contains_key(it));
            let value = match (how, state.get(left), term(state, right)) {
                (Operator::Add, ..) if table.is_some() && right.register().is_some() => {
                    Value::Case(table)
                }
                (Operator::Add, base, Value::Constant(size)) => base.displaced(size as i64),
                (Operator::Subtract, base, Value::Constant(size)) => {
                    base.displaced(size.wrapping_neg() as i64)
                }
                (Operator::Subtract, Value::Stack(place), Value::Shift)
                    if place.doubt != Doubt::Saved =>
                {
                    Value::Stack(place.with(Doubt::Shifted))
                }
                _ => return None,
            };
            (to, value)
        }
        _ => return None,
    })
}
