//! What general code may ask of an instruction, on any processor.

use crate::Registers;

/// Where control goes from an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    Nop,
    /// Marks a place where an indirect branch may land, and does nothing else.
    Landing,
    /// Pads code, or stops for a debugger or a signal handler, which may let the program go on.
    Breakpoint,
    SystemCall,
    /// A system call by the conventions of an older processor.
    LegacySystemCall,
    Call,
    Jump,
    JumpIf,
    /// A conditional jump that has one length only.
    OddJump,
    IndirectJump,
    Return,
    Trap,
    /// A trap in a program. A kernel goes on from it, after an interrupt.
    Halt,
    /// Bytes that are no instruction.
    Invalid,
}

impl Flow {
    /// Whether a program may go on to the next instruction.
    pub fn falls_through(self) -> bool {
        use Flow::{Halt, IndirectJump, Invalid, Jump, Return, Trap};
        !matches!(self, Jump | IndirectJump | Return | Trap | Halt | Invalid)
    }
}

/// What an instruction names by a distance from itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    None,
    /// The target of a jump that reaches only its neighbours.
    ShortBranch,
    /// The target of any other jump, or of a call.
    Branch,
    /// An address that it takes.
    Address,
    /// Memory that it reads or writes.
    Memory,
}

/// What an instruction leaves in the register that it writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Copy(Registers),
    Sum([Registers; 2]),
    /// A signed 32-bit number, such as an entry of a jump table.
    Distance,
    /// A whole pointer, or null, made with no arithmetic.
    Pointer,
    Other,
}

/// What an instruction does to the value that a register had before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Overwritten,
}

/// A processor's `Instruction` implements this.
pub trait Decoded: Copy {
    fn address(&self) -> u64;
    fn end(&self) -> u64;
    fn flow(&self) -> Flow;
    fn is_call(&self) -> bool;
    fn link(&self) -> Link;
    /// What its link names, or 0.
    fn target(&self) -> u64;
    /// The address that an operand spells out, if it may be one.
    fn named_address(&self) -> Option<u64>;
    /// Whether its memory operand has the size of a pointer.
    fn accesses_word(&self) -> bool;
    /// For a branch on equality, whether equal values make it jump.
    fn jumps_if_equal(&self) -> Option<bool>;

    fn size(&self) -> u32 {
        self.end().wrapping_sub(self.address()) as u32
    }

    fn falls_through(&self) -> bool {
        self.flow().falls_through()
    }

    fn is_padding(&self) -> bool {
        matches!(self.flow(), Flow::Nop | Flow::Breakpoint)
    }

    /// Whether it does nothing.
    fn is_idle(&self) -> bool {
        matches!(self.flow(), Flow::Nop | Flow::Landing)
    }

    /// Where a direct call or jump goes.
    fn direct_target(&self) -> Option<u64> {
        matches!(self.link(), Link::ShortBranch | Link::Branch).then(|| self.target())
    }

    /// Where a direct jump goes.
    fn jump_target(&self) -> Option<u64> {
        self.direct_target().filter(|_| !self.is_call())
    }

    /// Where it may go within its function, other than by a computed jump.
    fn successors(&self) -> impl Iterator<Item = u64> {
        let next = self.falls_through().then(|| self.end());
        self.jump_target().into_iter().chain(next)
    }

    /// The data or code that it names by a distance, other than to branch there.
    fn operand_target(&self) -> Option<u64> {
        matches!(self.link(), Link::Address | Link::Memory).then(|| self.target())
    }
}

/// What the tools that rewrite files ask besides.
pub trait Operands: Decoded {
    /// The constant part of a memory operand's address.
    fn displacement(&self) -> Option<u64>;
    /// An immediate that is wide enough to be an address.
    fn wide_immediate(&self) -> Option<u64>;
    /// The general register that it writes or branches through, if it names one.
    fn register(&self) -> Registers;
    /// Whether it only loads or copies, into its [`register`](Self::register).
    fn is_move(&self) -> bool;
    fn value(&self) -> Value;
    /// The highest index that it would let through, were it the bounds check of a `switch`.
    fn bound(&self) -> Option<u64>;
    /// As sets, of which [`crate::STATUS_FLAGS`] is the whole.
    fn flags_read(&self) -> u32;
    fn flags_written(&self) -> u32;
}
