//! What an instruction does with an address, on any processor.

use crate::Register;

/// `size` bytes at the sum of `base`, `index` and `offset`.
///
/// A vector register counts as memory too, with itself as the base, since it holds several words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    pub base: Option<Register>,
    pub index: Option<Register>,
    /// Whether the index is multiplied first.
    pub is_scaled: bool,
    pub offset: i64,
    pub size: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Memory(Memory),
    Constant(u64),
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Copy,
    /// Copies under some condition.
    Choose,
    /// Takes the address of memory, and does not touch it.
    Locate,
    Add,
    Subtract,
    /// Sets or clears some bits.
    Mask,
    Compare,
    /// Leaves nothing that is still an address.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Effect {
    pub action: Action,
    pub to: Operand,
    pub from: Operand,
    /// Whether it writes less of a register than an address has.
    pub is_narrow: bool,
    /// What it then adds to the stack pointer, as a push does.
    pub stack_change: i64,
}
