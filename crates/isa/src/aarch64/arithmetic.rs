//! Takes apart the instructions that compute in registers. Each function gives `None` for the rest
//! of its group.

use super::fields::{A, D, M, N, Word};
use super::{Condition, Lowering, Operation, Operator, SP, Term, ZERO};

const PAGE_BITS: u32 = 12;

fn width(word: Word) -> u32 {
    if word.is_wide() { u64::BITS } else { u32::BITS }
}

fn ones(count: u32) -> u64 {
    u64::MAX >> (u64::BITS - count)
}

fn add_or_subtract(word: Word) -> Operator {
    [Operator::Add, Operator::Subtract][usize::from(word.has(30))]
}

/// An addition whose left side, and unless it sets the flags its result, may be the stack pointer.
fn addition(word: Word, right: Term) -> Operation {
    let sets_flags = word.has(29);
    Operation::Compute {
        how: add_or_subtract(word),
        to: if sets_flags {
            word.or_zero(D)
        } else {
            word.or_stack(D)
        },
        left: word.or_stack(N),
        right,
        is_wide: word.is_wide(),
        sets_flags,
    }
}

pub fn with_constant(word: Word, address: u64) -> Option<Operation> {
    let (to, is_wide, kind) = (word.or_zero(D), word.is_wide(), word.bits(29, 2));
    Some(match word.bits(23, 3) {
        0b000 | 0b001 => {
            let distance = word.signed(5, 19) << 2 | i64::from(kind);
            let page = (address >> PAGE_BITS).wrapping_add_signed(distance) << PAGE_BITS;
            match word.has(31) {
                true => Operation::Page { to, address: page },
                false => Operation::Locate {
                    to,
                    address: address.wrapping_add_signed(distance),
                },
            }
        }
        0b010 => match word.bits(10, 12) << (PAGE_BITS * word.bits(22, 1)) {
            0 if kind == 0 => Operation::Copy {
                to: word.or_stack(D),
                from: word.or_stack(N),
                is_wide,
            },
            number => addition(word, Term::Constant(number.into())),
        },
        0b100 => {
            let (mask, left, sets_flags) = (bit_mask(word)?, word.or_zero(N), kind == 0b11);
            let to = if sets_flags { to } else { word.or_stack(D) };
            match [Operator::And, Operator::Or, Operator::Xor, Operator::And][kind as usize] {
                Operator::Or if left == ZERO && to != SP => Operation::Set { to, value: mask },
                how => Operation::Compute {
                    how,
                    to,
                    left,
                    right: Term::Constant(mask as i64),
                    is_wide,
                    sets_flags,
                },
            }
        }
        0b101 if is_wide || !word.has(22) => {
            let (bits, shift) = (
                word.bits(5, 16) as u16,
                word.bits(21, 2) as u8 * u16::BITS as u8,
            );
            let value = u64::from(bits) << shift;
            match kind {
                0b00 => Operation::Set {
                    to,
                    value: !value & ones(width(word)),
                },
                0b10 => Operation::Set { to, value },
                0b11 => Operation::Insert {
                    to,
                    shift,
                    bits,
                    is_wide,
                },
                _ => return None,
            }
        }
        0b111
            if word.is(0x6020_0000, 0)
                && word.has(22) == is_wide
                && word.bits(10, 6) < width(word) =>
        {
            Operation::Extract {
                to,
                high: word.or_zero(N),
                low: word.or_zero(M),
                shift: word.bits(10, 6) as u8,
                is_wide,
            }
        }
        0b110 if !word.has(29) && word.has(22) == is_wide => {
            let (rotation, last_bit) = (word.bits(16, 6), word.bits(10, 6));
            (rotation.max(last_bit) < width(word)).then_some(Operation::Field {
                to,
                from: word.or_zero(N),
                rotation: rotation as u8,
                last_bit: last_bit as u8,
                is_signed: kind == 0,
                is_wide,
            })?
        }
        _ => return None,
    })
}

/// The constant of a logical instruction: a rotated run of ones, repeated to fill the register.
fn bit_mask(word: Word) -> Option<u64> {
    let (rotation, last) = (word.bits(16, 6), word.bits(10, 6));
    let period = 1 << (word.bits(22, 1) << 6 | !last & 0b11_1111).checked_ilog2()?;
    let count = last % period + 1;
    if count == period || period > width(word) {
        return None;
    }
    let repeated = ones(count) * (u64::MAX / ones(period));
    Some(repeated.rotate_right(rotation) & ones(width(word)))
}

fn shifted(word: Word) -> Option<Term> {
    let (register, shift) = (word.or_zero(M), word.bits(10, 6) as u8);
    let lowered = |how| Term::Lowered {
        register,
        shift,
        how,
    };
    (u32::from(shift) < width(word)).then(|| match word.bits(22, 2) {
        0b00 => Term::Scaled {
            register,
            bytes: (width(word) / u8::BITS) as u8,
            is_signed: false,
            shift,
        },
        0b01 => lowered(Lowering::Logical),
        0b10 => lowered(Lowering::Arithmetic),
        _ => lowered(Lowering::Rotation),
    })
}

/// The register of an addition or of an address that is extended, as its `option` field says.
pub fn extended(word: Word, shift: u32) -> Term {
    Term::Scaled {
        register: word.or_zero(M),
        bytes: 1 << word.bits(13, 2),
        is_signed: word.has(15),
        shift: shift as u8,
    }
}

pub fn with_registers(word: Word) -> Option<Operation> {
    use Operator::{And, AndNot, Or, OrNot, Xor, XorNot};
    let (to, left, other) = (word.or_zero(D), word.or_zero(N), word.or_zero(M));
    let (is_wide, condition) = (word.is_wide(), Condition::decode(word.bits(12, 4)));
    let compute = |how, sets_flags| {
        Some(Operation::Compute {
            how,
            to,
            left,
            right: shifted(word)?,
            is_wide,
            sets_flags,
        })
    };
    match () {
        _ if word.is(0x7fe0_ffe0, 0x2a00_03e0) => Some(Operation::Copy {
            to,
            from: other,
            is_wide,
        }),
        _ if word.is(0x1f00_0000, 0x0a00_0000) => {
            let kind = word.bits(29, 2) as usize;
            let all = [[And, Or, Xor, And], [AndNot, OrNot, XorNot, AndNot]];
            compute(all[usize::from(word.has(21))][kind], kind == 0b11)
        }
        _ if word.is(0x1f20_0000, 0x0b00_0000) && word.bits(22, 2) != 0b11 => {
            compute(add_or_subtract(word), word.has(29))
        }
        _ if word.is(0x1fe0_0000, 0x0b20_0000) && word.bits(10, 3) <= 4 => {
            Some(addition(word, extended(word, word.bits(10, 3))))
        }
        _ if word.is(0x3fe0_0410, 0x3a40_0000) => Some(Operation::CompareIf {
            condition,
            left,
            right: match word.has(11) {
                true => Term::Constant(word.bits(M, 5).into()),
                false => Term::Scaled {
                    register: other,
                    bytes: (width(word) / u8::BITS) as u8,
                    is_signed: false,
                    shift: 0,
                },
            },
            adds: !word.has(30),
            otherwise: word.bits(0, 4) as u8,
            is_wide,
        }),
        _ if word.is(0x3fe0_0800, 0x1a80_0000) => Some(Operation::Select {
            to,
            first: left,
            second: other,
            condition,
            inverts: word.has(30),
            increments: word.has(10),
            is_wide,
        }),
        _ if word.is(0x7fe0_0000, 0x1b00_0000) => Some(Operation::Multiply {
            to,
            factors: [left, other],
            addend: word.or_zero(A),
            subtracts: word.has(15),
            is_wide,
        }),
        _ => None,
    }
}

/// The moves of a vector's low word.
pub fn with_vectors(word: Word) -> Option<Operation> {
    const BUT_REGISTERS: u32 = 0xffff_fc00;
    let copy = |to, from| {
        Some(Operation::Copy {
            to,
            from,
            is_wide: true,
        })
    };
    match word.0 & BUT_REGISTERS {
        // `fmov x,d` and `mov x,v.d[0]`
        0x9e66_0000 | 0x4e08_3c00 => copy(word.or_zero(D), word.vector(N)),
        // `fmov d,x`
        0x9e67_0000 => copy(word.vector(D), word.or_zero(N)),
        // `fmov d,d`
        0x1e60_4000 => copy(word.vector(D), word.vector(N)),
        // `mov v.8b,v.8b`, or with `16b`
        _ if word.is(0xbfe0_fc00, 0x0ea0_1c00) && word.vector(N) == word.vector(M) => {
            copy(word.vector(D), word.vector(N))
        }
        // `movi d,#0`, or with `v.2d`
        _ if word.is(0xbfff_ffe0, 0x2f00_e400) => Some(Operation::Set {
            to: word.vector(D),
            value: 0,
        }),
        _ => None,
    }
}

/// `addvl` and `addpl`.
pub fn scalable(word: Word) -> Option<Operation> {
    word.is(0xffa0_f800, 0x0420_5000)
        .then(|| Operation::AddScalable {
            to: word.or_stack(D),
            from: word.or_stack(M),
            eighths: word.signed(5, 6) as i16 * if word.has(22) { 1 } else { 8 },
        })
}
