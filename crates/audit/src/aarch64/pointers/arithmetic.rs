//! The results of sums, masks and shifts. The caller cuts each to the instruction's `size`.

use super::State;
use crate::pointers::Machine;
use crate::pointers::span::Span;
use crate::pointers::value::{Value, WORD};
use hauberk_isa::aarch64::{Instruction, Lowering, Operator, Register, Term};

/// A number of which only the `span` is known.
fn number(span: Option<Span>) -> Value {
    Value::COMPUTED.within(span.unwrap_or(Span::ALL))
}

pub fn inverse(value: Value) -> Value {
    number(value.span.map(|it| !it))
}

/// So many bits of `value` from the `first` on, extended to a word.
fn bits(value: Value, first: u8, count: u8, is_signed: bool) -> Value {
    let unused = u64::BITS - u32::from(count);
    let lowered = value.span.map(|it| it >> first);
    let field =
        (lowered.unwrap_or(value.span.shifted_right(first.into()))).masked(u64::MAX >> unused);
    let extend = |it: u64| ((it << unused) as i64 >> unused) as u64;
    number(match is_signed && field.last >> (count - 1) != 0 {
        true => field.map(extend),
        false => Some(field),
    })
}

impl Machine<'_, '_, Instruction> {
    pub fn compute(
        &mut self,
        state: &State,
        how: Operator,
        left: Register,
        right: Term,
        size: u8,
    ) -> Value {
        let left = state.get(left).cut(size);
        if let (
            Operator::Add,
            Term::Scaled {
                register,
                bytes,
                is_signed,
                shift,
            },
            WORD,
        ) = (how, right, size)
        {
            let right = self.extended(state.get(register), bytes, is_signed);
            return self.tables.scaled_sum(left, right, shift);
        }
        let mut right = self.term(state, right, size);
        if matches!(how, Operator::AndNot | Operator::OrNot | Operator::XorNot) {
            right = inverse(right);
        }
        let combined = |change: fn(u64, u64) -> u64| number(left.span.combine(right.span, change));
        match (how, right.span.constant()) {
            (Operator::Add, _) => self.tables.sum(left, right),
            (Operator::Subtract, Some(distance)) => {
                self.tables.displaced(left, distance.wrapping_neg())
            }
            (Operator::Subtract, None) => combined(u64::wrapping_sub),
            (Operator::Xor | Operator::XorNot, _) => combined(|left, right| left ^ right),
            (Operator::Or | Operator::OrNot, _) => (self.tables.blend([left, right], u64::MAX))
                .unwrap_or_else(|| combined(|left, right| left | right)),
            (Operator::And | Operator::AndNot, mask) => {
                self.tables.blend([left, right], 0).unwrap_or_else(|| {
                    number(Some(match (mask, left.span.constant()) {
                        (Some(mask), _) => left.span.masked(mask),
                        (_, Some(mask)) => right.span.masked(mask),
                        _ => Span::up_to(left.span.last.min(right.span.last)),
                    }))
                })
            }
        }
    }

    pub fn term(&mut self, state: &State, term: Term, size: u8) -> Value {
        match term {
            Term::Constant(number) => Value::offset(number as u64),
            Term::Scaled {
                register,
                bytes,
                is_signed,
                shift,
            } => self
                .extended(state.get(register), bytes, is_signed)
                .times(1 << shift),
            Term::Lowered {
                how: Lowering::Rotation,
                ..
            } => Value::COMPUTED,
            Term::Lowered {
                register,
                shift,
                how,
            } => {
                let count = size * u8::BITS as u8 - shift;
                bits(
                    state.get(register),
                    shift,
                    count,
                    how == Lowering::Arithmetic,
                )
            }
        }
    }

    /// What `ubfm` or `sbfm` makes of `value`.
    pub fn field(
        &mut self,
        value: Value,
        [rotation, last_bit]: [u8; 2],
        is_signed: bool,
        size: u8,
    ) -> Value {
        let (first, count, shift) = match last_bit.checked_sub(rotation) {
            Some(last) => (rotation, last + 1, 0),
            None => (0, last_bit + 1, size * u8::BITS as u8 - rotation),
        };
        let field = match (first, u32::from(count)) {
            (0, u8::BITS | u16::BITS | u32::BITS) => {
                self.extended(value, count / u8::BITS as u8, is_signed)
            }
            _ => bits(value, first, count, is_signed),
        };
        field.times(1 << shift)
    }

    /// So many low `bytes` of `value`, extended to a word.
    fn extended(&mut self, value: Value, bytes: u8, is_signed: bool) -> Value {
        match is_signed && bytes < WORD {
            true => self.tables.extend(value.cut(bytes), bytes),
            false => value.cut(bytes),
        }
    }
}
