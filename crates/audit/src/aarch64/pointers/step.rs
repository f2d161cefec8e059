//! The effect of one instruction that neither branches nor calls.
//!
//! Copies, loads, choices, sums and the arithmetic of an index are followed exactly. Of any other
//! instruction, the decoder tells which registers it writes, and those lose all trust.

use super::{State, found_equal, low, width};
use crate::pointers::span::highest;
use crate::pointers::state::{Flags, Part};
use crate::pointers::value::{Trust, Value, WORD};
use crate::pointers::{Followed, Machine};
use hauberk_isa::aarch64::{
    Condition, FP, Instruction, Memory, Operation, Operator, Register, Term, ZERO, each, x,
};

/// What a function may find its frame by, other than the stack pointer.
const FRAME_BASES: [Register; 2] = [FP, x(19)];

impl Machine<'_, '_, Instruction> {
    pub fn step(&mut self, state: &mut State, operation: Operation) {
        if operation.sets_flags() {
            state.flags = self.comparison(state, operation).unwrap_or(Flags::Unknown);
        }
        match operation {
            Operation::Load {
                to,
                second,
                memory,
                size,
                is_signed,
                is_wide,
            } => {
                let values = [Some((to, 0)), second.map(|it| (it, size))].map(|it| {
                    let (to, further) = it?;
                    let value = self.load(state, memory, further, size.min(WORD));
                    Some((
                        to,
                        if is_signed {
                            self.tables.extend(value, size)
                        } else {
                            value
                        },
                    ))
                });
                self.advance(state, memory);
                for (to, value) in values.into_iter().flatten() {
                    state.set(to, self.tables.settled(value.cut(width(is_wide))));
                }
            }
            Operation::Store { memory, .. } => self.advance(state, memory),
            Operation::SystemCall => {
                state.flags = Flags::Unknown;
                state.lose(&Register::ROLES.results);
            }
            _ => match self.result(state, operation) {
                Some((to, mut value, size)) => {
                    if finds_frame(state, operation) {
                        value.trust = Trust::Frame;
                    }
                    let value = self.tables.settled(value.cut(size));
                    state.copy(to, value, source(operation));
                }
                None => each(operation.writes()).for_each(|it| state.set(it, Value::COMPUTED)),
            },
        }
    }

    /// The register that it writes, with the value and its size, if that is followed.
    fn result(&mut self, state: &State, operation: Operation) -> Option<(Register, Value, u8)> {
        let (to, value, is_wide) = match operation {
            Operation::Set { to, value }
            | Operation::Page { to, address: value }
            | Operation::Locate { to, address: value } => (to, self.tables.constant(value), true),
            Operation::Insert {
                to,
                shift,
                bits,
                is_wide,
            } => {
                let insert = |it| it & !(u64::from(u16::MAX) << shift) | u64::from(bits) << shift;
                (
                    to,
                    Value::COMPUTED.within(state.get(to).span.map(insert)?),
                    is_wide,
                )
            }
            Operation::Copy { to, from, is_wide } => (to, state.get(from), is_wide),
            Operation::Compute { to: ZERO, .. } => return None,
            Operation::Compute {
                how,
                to,
                left,
                right,
                is_wide,
                ..
            } => (
                to,
                self.compute(state, how, left, right, width(is_wide)),
                is_wide,
            ),
            Operation::Multiply {
                to,
                factors,
                addend,
                subtracts,
                is_wide,
            } => {
                let [left, right] = factors.map(|it| state.get(it));
                let product = [(left, right), (right, left)]
                    .into_iter()
                    .find_map(|(value, factor)| Some(value.times(factor.span.constant()?)));
                let sum = product
                    .filter(|_| !subtracts)
                    .map(|it| self.tables.sum(state.get(addend), it));
                (to, sum.unwrap_or(Value::COMPUTED), is_wide)
            }
            Operation::Field {
                to,
                from,
                rotation,
                last_bit,
                is_signed,
                is_wide,
            } => (
                to,
                self.field(
                    state.get(from),
                    [rotation, last_bit],
                    is_signed,
                    width(is_wide),
                ),
                is_wide,
            ),
            Operation::Select {
                to,
                first,
                second,
                condition,
                inverts,
                increments,
                is_wide,
            } => {
                let side = |register: Register, condition| match found_equal(state, state.flags) {
                    Some((whole, number))
                        if condition == Condition::Equal && register.part() == Some(whole) =>
                    {
                        self.tables.constant(number)
                    }
                    _ => state.get(register),
                };
                let (first, mut second) =
                    (side(first, condition), side(second, condition.opposite()));
                if inverts {
                    second = super::arithmetic::inverse(second);
                }
                if increments {
                    second = self.tables.displaced(second, 1);
                }
                let [first, second] =
                    [first, second].map(|it| self.tables.settled(it.cut(width(is_wide))));
                (to, first.join(second, false), is_wide)
            }
            // A pointer in a packed record arrives in two registers.
            Operation::Extract {
                to,
                high,
                low,
                is_wide: true,
                ..
            } => {
                let either = state.get(high).join(state.get(low), false);
                let joined = Value::new(either.trust.max(Trust::Trusted));
                (
                    to,
                    Value {
                        inside: either.inside,
                        ..joined
                    },
                    true,
                )
            }
            Operation::AddScalable { to, .. } => (to, Value::COMPUTED, true),
            _ => return None,
        };
        Some((to, value, width(is_wide)))
    }

    /// The `size` bytes that lie so many `further` than `memory`, extended with zeros.
    fn load(&mut self, state: &State, memory: Memory, further: u8, size: u8) -> Value {
        let base = state.get(memory.base);
        match memory.offset {
            Term::Constant(offset) => {
                let address = match (offset as u64).wrapping_add(further.into()) {
                    0 => base,
                    distance => self.tables.displaced(base, distance),
                };
                self.tables.load(address, size)
            }
            index => {
                let index = self.term(state, index, WORD);
                let address = self.tables.sum(base, index);
                self.tables.load_indexed(address, Some(base), size)
            }
        }
    }

    fn advance(&mut self, state: &mut State, memory: Memory) {
        if memory.advance != 0 {
            let base = state.get(memory.base);
            state.set(
                memory.base,
                self.tables.displaced(base, memory.advance as u64),
            );
        }
    }

    fn comparison(&mut self, state: &State, operation: Operation) -> Option<Flags> {
        let Operation::Compute {
            how,
            left,
            right,
            is_wide,
            ..
        } = operation
        else {
            return None;
        };
        let size = width(is_wide);
        let limit = match (
            how,
            self.term(state, right, size).span.constant()? & highest(size),
        ) {
            (Operator::Subtract, number) => number,
            // To add 0 sets the carry otherwise than to subtract it.
            (Operator::Add, number @ 1..) => number.wrapping_neg() & highest(size),
            _ => return None,
        };
        Some(Flags::Compared(low(left, size)?, limit))
    }
}

/// A frame's bases find it after a call too. What they find is never trusted.
fn finds_frame(state: &State, operation: Operation) -> bool {
    let base = match (operation, operation.displacement()) {
        (Operation::Copy { to, .. }, _) if to != Register::ROLES.operand => return false,
        (Operation::AddScalable { from, .. }, _) | (_, Some((_, from, _))) => from,
        _ => return false,
    };
    let trust = state.get(base).trust;
    trust == Trust::Frame || trust == Value::EXPOSED.trust && FRAME_BASES.contains(&base)
}

/// What the low bytes of the result are a copy of.
fn source(operation: Operation) -> Option<Part> {
    let bytes = |bits: u32| {
        matches!(bits, u8::BITS | u16::BITS | u32::BITS).then_some((bits / u8::BITS) as u8)
    };
    match operation {
        Operation::Copy { from, is_wide, .. } => low(from, width(is_wide)),
        Operation::Field {
            from,
            rotation: 0,
            last_bit,
            ..
        } => low(from, bytes(u32::from(last_bit) + 1)?),
        _ => None,
    }
}
