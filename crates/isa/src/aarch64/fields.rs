//! Reads the fields of an instruction's word.

use super::{Register, SP, ZERO, v, x};

/// Where a word names its registers: the one that it writes or transfers, and its operands.
pub const D: u32 = 0;
pub const N: u32 = 5;
pub const A: u32 = 10;
pub const M: u32 = 16;

#[derive(Clone, Copy)]
pub struct Word(pub u32);

impl Word {
    /// Whether it has the `fixed` bits, wherever `mask` has one.
    pub fn is(self, mask: u32, fixed: u32) -> bool {
        self.0 & mask == fixed
    }

    pub fn has(self, bit: u32) -> bool {
        self.0 >> bit & 1 != 0
    }

    pub fn bits(self, first: u32, count: u32) -> u32 {
        self.0 >> first & ((1 << count) - 1)
    }

    pub fn signed(self, first: u32, count: u32) -> i64 {
        ((self.0 << (u32::BITS - first - count)) as i32 >> (u32::BITS - count)).into()
    }

    /// Whether it works on 64 bits, and not on 32.
    pub fn is_wide(self) -> bool {
        self.has(31)
    }

    /// The register in a field where the last number stands for the stack pointer.
    pub fn or_stack(self, field: u32) -> Register {
        x(self.bits(field, 5))
    }

    /// The same where it stands for zero.
    pub fn or_zero(self, field: u32) -> Register {
        match self.or_stack(field) {
            SP => ZERO,
            register => register,
        }
    }

    pub fn vector(self, field: u32) -> Register {
        v(self.bits(field, 5))
    }
}
