//! Takes apart the plain loads and stores, of one register or of a pair.

use super::arithmetic::extended;
use super::fields::{A, D, N, Word};
use super::{Memory, Operation, Register, Term, ZERO};

/// `None` for a prefetch, an atomic or exclusive access, and one of several vectors.
pub fn access(word: Word, address: u64) -> Option<Operation> {
    match word.bits(28, 2) {
        0b00 => ordered(word),
        0b01 if !word.has(24) => literal(word, address),
        0b10 => pair(word),
        0b11 => single(word),
        _ => None,
    }
}

fn is_of_vector(word: Word) -> bool {
    word.has(26)
}

fn register(word: Word, field: u32) -> Register {
    match is_of_vector(word) {
        true => word.vector(field),
        false => word.or_zero(field),
    }
}

fn at(word: Word, offset: i64, advance: i64) -> Memory {
    Memory {
        base: word.or_stack(N),
        offset: Term::Constant(offset),
        advance: advance as i16,
    }
}

/// Of `1 << scale` bytes for each register. A load may be `signed`, to 64 bits or not.
fn transfer(
    word: Word,
    loads: bool,
    second: Option<Register>,
    memory: Memory,
    scale: u32,
    signed: Option<bool>,
) -> Operation {
    let (first, size) = (register(word, D), 1 << scale);
    match loads {
        true => Operation::Load {
            to: first,
            second,
            memory,
            size,
            is_signed: signed.is_some(),
            is_wide: signed.unwrap_or(usize::from(size) >= size_of::<u64>()),
        },
        false => Operation::Store {
            from: first,
            second,
            memory,
            size,
        },
    }
}

/// `ldar`, `stlr` and `ldxr`.
fn ordered(word: Word) -> Option<Operation> {
    (word.is(0x3fbf_fc00, 0x089f_fc00) || word.is(0x3fff_7c00, 0x085f_7c00)).then(|| {
        transfer(
            word,
            word.has(22),
            None,
            at(word, 0, 0),
            word.bits(30, 2),
            None,
        )
    })
}

/// The scale of a literal or a pair, and whether it is a signed word.
fn wide_scale(word: Word) -> Option<(u32, Option<bool>)> {
    match (word.bits(30, 2), is_of_vector(word)) {
        (0b11, _) => None,
        (kind, true) => Some((kind + 2, None)),
        (0b00, _) => Some((2, None)),
        // The two forms have swapped these.
        (kind, _) if (kind == 0b01) == word.has(29) => Some((2, Some(true))),
        _ => Some((3, None)),
    }
}

fn literal(word: Word, address: u64) -> Option<Operation> {
    let (scale, signed) = wide_scale(word)?;
    let offset = Term::Constant((address as i64).wrapping_add(word.signed(5, 19) << 2));
    let memory = Memory {
        base: ZERO,
        offset,
        advance: 0,
    };
    Some(transfer(word, true, None, memory, scale, signed))
}

fn pair(word: Word) -> Option<Operation> {
    let ((scale, signed), loads) = (wide_scale(word)?, word.has(22));
    let distance = word.signed(15, 7) << scale;
    let memory = match word.bits(23, 2) {
        _ if signed.is_some() && !loads => return None,
        0b00 if signed.is_some() => return None,
        0b01 => at(word, 0, distance),
        0b11 => at(word, distance, distance),
        _ => at(word, distance, 0),
    };
    Some(transfer(
        word,
        loads,
        Some(register(word, A)),
        memory,
        scale,
        signed,
    ))
}

fn single(word: Word) -> Option<Operation> {
    let (scale, loads, signed) = match (word.bits(30, 2), word.bits(22, 2), is_of_vector(word)) {
        (scale, kind @ (0b00 | 0b01), _) => (scale, kind == 0b01, None),
        (0, _, true) => (4, word.has(22), None),
        (scale @ 0..=2, 0b10, false) => (scale, true, Some(true)),
        (scale @ 0..=1, 0b11, false) => (scale, true, Some(false)),
        _ => return None,
    };
    let distance = word.signed(12, 9);
    let memory = match (word.has(21), word.bits(10, 2)) {
        _ if word.has(24) => at(word, i64::from(word.bits(10, 12)) << scale, 0),
        (false, 0b00) => at(word, distance, 0),
        (false, 0b01) => at(word, 0, distance),
        (false, 0b11) => at(word, distance, distance),
        (true, 0b10) if word.has(14) => Memory {
            offset: extended(word, scale * word.bits(12, 1)),
            ..at(word, 0, 0)
        },
        _ => return None,
    };
    Some(transfer(word, loads, None, memory, scale, signed))
}
