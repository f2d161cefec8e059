//! The registers, and their roles in the ABI.

/// A general register, the stack pointer, a vector register, or the one that reads as zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(u8);

/// A set of registers, with a bit for each.
pub type Registers = u64;

pub const fn x(number: u32) -> Register {
    Register(number as u8)
}

/// With the scalable register of which it is the low part.
pub const fn v(number: u32) -> Register {
    Register(SP.0 + 1 + number as u8)
}

pub const FP: Register = x(29);
pub const LR: Register = x(30);
pub const SP: Register = x(31);
pub const ZERO: Register = Register(Register::COUNT as u8);

pub const GENERAL: Registers = span(x(0), LR);
pub const VECTORS: Registers = span(v(0), v(31));
/// With the one for the address of a large result.
pub const PARAMETERS: Registers = span(x(0), x(8));
/// What a linker's veneer may change on the way to a callee.
pub const VENEER_REGISTERS: Registers = span(x(16), x(17));
/// What every function leaves as it was. Of the vectors, that is only the low word.
pub const PRESERVED: Registers = span(x(19), FP) | SP.bit() | span(v(8), v(15));

/// From `first` to `last`, with both.
pub const fn span(first: Register, last: Register) -> Registers {
    (last.bit() - first.bit()) | last.bit()
}

pub fn each(mut set: Registers) -> impl Iterator<Item = Register> {
    std::iter::from_fn(move || {
        let first = (set != 0).then(|| Register(set.trailing_zeros() as u8));
        set &= set.wrapping_sub(1);
        first
    })
}

impl Register {
    /// Without [`ZERO`].
    pub const COUNT: usize = 64;

    /// Below [`Self::COUNT`], but for [`ZERO`].
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// [`ZERO`] is in no set.
    pub const fn bit(self) -> Registers {
        match self.index() < Self::COUNT {
            true => 1 << self.0,
            false => 0,
        }
    }

    pub const fn is_vector(self) -> bool {
        self.bit() & VECTORS != 0
    }
}
