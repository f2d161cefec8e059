//! Takes apart the branches, the traps and the hints.

use super::fields::{D, M, N, Word};
use super::{Condition, INSTRUCTION_SIZE, LR, Operation, Test, VENEER_REGISTERS};

/// The numbers of `brk` that `__builtin_debugtrap` and its like use.
const FOR_DEBUGGERS: [u32; 2] = [0, 0xf000];

pub fn branch(word: Word, address: u64) -> Option<Operation> {
    let target = |first, count| {
        address.wrapping_add_signed(word.signed(first, count) * INSTRUCTION_SIZE as i64)
    };
    let (register, if_zero) = (word.or_zero(D), !word.has(24));
    Some(match () {
        _ if word.is(0xfc00_0000, 0x1400_0000) => Operation::Jump(target(0, 26)),
        _ if word.is(0xfc00_0000, 0x9400_0000) => Operation::Call(target(0, 26)),
        _ if word.is(0xff00_0000, 0x5400_0000) => match Condition::decode(word.bits(0, 4)) {
            Condition::Always => Operation::Jump(target(5, 19)),
            condition => Operation::JumpIf(Test::Flags(condition), target(5, 19)),
        },
        _ if word.is(0x7e00_0000, 0x3400_0000) => Operation::JumpIf(
            Test::Zero {
                register,
                if_zero,
                is_wide: word.is_wide(),
            },
            target(5, 19),
        ),
        _ if word.is(0x7e00_0000, 0x3600_0000) => {
            let bit = (word.bits(31, 1) << 5 | word.bits(19, 5)) as u8;
            Operation::JumpIf(
                Test::Bit {
                    register,
                    bit,
                    if_zero,
                },
                target(5, 14),
            )
        }
        _ if word.is(0xffc0_c000, 0xf4c0_0000) => {
            let (registers, if_equal) = ([register, word.or_zero(M)], !word.has(21));
            Operation::JumpIf(
                Test::Equal {
                    registers,
                    if_equal,
                },
                target(5, 9),
            )
        }
        _ if word.is(0x7e00_0000, 0x7400_0000) => Operation::JumpIf(Test::Other, target(5, 9)),
        _ if word.is(0xfe1f_f000, 0xd61f_0000) => return through_register(word),
        // `retaasppc` and `retabsppc`
        _ if word.is(0xffc0_001f, 0x5500_001f) => Operation::Return {
            through: LR,
            authenticates: true,
        },
        _ if word.is(0xffff_f01f, 0xd503_201f) => hint(word.bits(5, 7)),
        // `dsb`, `dmb`, `isb` and `sb`
        _ if word.is(0xffff_f09f, 0xd503_309f) => Operation::Barrier,
        _ if word.is(0xffe0_001f, 0xd400_0001) => Operation::SystemCall,
        _ if word.is(0xffe0_001f, 0xd420_0000) && FOR_DEBUGGERS.contains(&word.bits(5, 16)) => {
            Operation::Breakpoint
        }
        // `brk` and `hlt`
        _ if word.is(0xffe0_001f, 0xd420_0000) || word.is(0xffe0_001f, 0xd440_0000) => {
            Operation::Trap
        }
        _ => return None,
    })
}

fn through_register(word: Word) -> Option<Operation> {
    let (register, authenticates) = (word.or_zero(N), word.has(11));
    if !authenticates && !word.is(0x0100_041f, 0) {
        return None;
    }
    Some(match word.bits(21, 3) {
        0b000 => Operation::JumpTo(register),
        0b001 => Operation::CallTo(register),
        0b010 => Operation::Return {
            through: if authenticates { LR } else { register },
            authenticates,
        },
        // `eret` and `drps`, which trap in a program.
        0b100 | 0b101 => Operation::Trap,
        _ => return None,
    })
}

fn hint(number: u32) -> Operation {
    match number {
        7 => Operation::Strip,
        // `pacia1716` and its like, and `chkfeat`
        8 | 10 | 12 | 14 | 40 => Operation::Other {
            writes: VENEER_REGISTERS,
            stores: None,
            reads_memory: false,
            sets_flags: false,
        },
        24..=27 => Operation::Sign {
            lands: number % 2 == 1,
        },
        28..=31 => Operation::Authenticate,
        34 | 36 | 38 => Operation::Landing {
            calls: number != 36,
            jumps: number != 34,
        },
        _ => Operation::Nop,
    }
}

/// The forms of signing x30 and of authenticating it that are no hints, and so lie in other groups.
pub fn authentication(word: Word) -> Option<Operation> {
    match word.0 {
        // `pacia x30,sp`, `pacib x30,sp`
        0xdac1_03fe | 0xdac1_07fe => Some(Operation::Sign { lands: false }),
        // `paciasppc`, `pacibsppc`
        0xdac1_a3fe | 0xdac1_a7fe => Some(Operation::Sign { lands: true }),
        // `autia x30,sp`, `autib x30,sp`
        0xdac1_13fe | 0xdac1_17fe => Some(Operation::Authenticate),
        // `autiasppc`, `autibsppc`
        _ => word
            .is(0xffc0_001f, 0xf380_001f)
            .then_some(Operation::Authenticate),
    }
}
