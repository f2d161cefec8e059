//! Reads an instruction, and sorts it into the neutral kinds.

use super::fields::Word;
use super::{Condition, Operation, Term, Test, ZERO, arithmetic, branches, memory, others};
use crate::{Decoded, Flow, Link};

pub const INSTRUCTION_SIZE: u64 = 4;
/// What linkers fill gaps with: zeros, or in LLD's case this.
const FILLERS: [u32; 2] = [0, 0xd4d4_d4d4];

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub address: u64,
    pub operation: Operation,
    /// What it names. An address takes two instructions or more, and a reader that follows them may put
    /// it into the last. That is a guide, and no proof: it holds on some path.
    pub named: (Link, u64),
}

impl Instruction {
    #[inline]
    pub fn decode(word: u32, address: u64) -> Self {
        Self::new(operation(Word(word), address), address)
    }

    #[inline]
    pub fn new(operation: Operation, address: u64) -> Self {
        let named = match operation {
            Operation::Jump(to) | Operation::Call(to) | Operation::JumpIf(_, to) => {
                (Link::Branch, to)
            }
            Operation::Locate { address, .. } => (Link::Address, address),
            Operation::Load { memory, .. } => match (memory.base, memory.offset) {
                (ZERO, Term::Constant(literal)) => (Link::Memory, literal as u64),
                _ => (Link::None, 0),
            },
            _ => (Link::None, 0),
        };
        Self {
            address,
            operation,
            named,
        }
    }
}

fn operation(word: Word, address: u64) -> Operation {
    let exact = match word.bits(25, 4) {
        _ if FILLERS.contains(&word.0) => Some(Operation::Filler),
        // `udf`
        0b0000 => word.is(0xffff_0000, 0).then_some(Operation::Trap),
        0b0010 => arithmetic::scalable(word),
        0b1000 | 0b1001 => arithmetic::with_constant(word, address),
        0b1010 | 0b1011 => branches::branch(word, address),
        0b0101 | 0b1101 => arithmetic::with_registers(word),
        0b0111 | 0b1111 => arithmetic::with_vectors(word),
        0b0100 | 0b0110 | 0b1100 | 0b1110 => memory::access(word, address),
        _ => None,
    };
    (exact.or_else(|| branches::authentication(word))).unwrap_or_else(|| others::describe(word))
}

impl Decoded for Instruction {
    #[inline]
    fn address(&self) -> u64 {
        self.address
    }

    #[inline]
    fn end(&self) -> u64 {
        self.address.wrapping_add(INSTRUCTION_SIZE)
    }

    #[inline]
    fn flow(&self) -> Flow {
        match self.operation {
            Operation::Nop
            | Operation::Barrier
            | Operation::Set { to: ZERO, .. }
            | Operation::Compute {
                to: ZERO,
                sets_flags: false,
                ..
            } => Flow::Nop,
            Operation::Landing { .. } => Flow::Landing,
            Operation::Jump(_) => Flow::Jump,
            Operation::JumpIf(..) => Flow::JumpIf,
            Operation::JumpTo(_) => Flow::IndirectJump,
            Operation::Call(_) | Operation::CallTo(_) => Flow::Call,
            Operation::Return { .. } => Flow::Return,
            Operation::SystemCall => Flow::SystemCall,
            Operation::Breakpoint => Flow::Breakpoint,
            Operation::Trap | Operation::Filler => Flow::Trap,
            Operation::Invalid => Flow::Invalid,
            _ => Flow::Next,
        }
    }

    #[inline]
    fn is_call(&self) -> bool {
        matches!(self.operation, Operation::Call(_) | Operation::CallTo(_))
    }

    #[inline]
    fn link(&self) -> Link {
        self.named.0
    }

    #[inline]
    fn target(&self) -> u64 {
        self.named.1
    }

    #[inline]
    fn named_address(&self) -> Option<u64> {
        self.operand_target()
    }

    fn accesses_word(&self) -> bool {
        matches!(
            self.operation,
            Operation::Load { size: 8, .. } | Operation::Store { size: 8, .. }
        )
    }

    #[inline]
    fn jumps_if_equal(&self) -> Option<bool> {
        match self.operation {
            Operation::JumpIf(Test::Flags(Condition::Equal), _) => Some(true),
            Operation::JumpIf(Test::Flags(Condition::NotEqual), _) => Some(false),
            _ => None,
        }
    }

    fn is_padding(&self) -> bool {
        self.flow() == Flow::Nop || self.operation == Operation::Filler
    }
}
