//! The instructions that the diversifier inserts or re-encodes.

use super::encoding::REX;
use fastrand::Rng;
use iced_x86::{FlowControl, Instruction, Mnemonic};

const NOP: u8 = 0x90;
const LONG_NOP: [u8; 2] = [0x0f, 0x1f];
/// rax, rcx, rdx, rbx and rsi. A `nopl` on rdi is a note to the runtime.
const BASES: [u8; 5] = [0, 1, 2, 3, 6];
const WITH_BYTE: u8 = 0x40;
/// The forms that the makers of processors recommend, by length.
const PADDING: [&[u8]; 8] = [
    b"\x90",
    b"\x66\x90",
    b"\x0f\x1f\x00",
    b"\x0f\x1f\x40\x00",
    b"\x0f\x1f\x44\x00\x00",
    b"\x66\x0f\x1f\x44\x00\x00",
    b"\x0f\x1f\x80\x00\x00\x00\x00",
    b"\x0f\x1f\x84\x00\x00\x00\x00\x00",
];

/// The bits of a REX prefix that extend the two registers of a ModRM byte.
const REX_R: u8 = 4;
const REX_B: u8 = 1;
/// The ModRM byte of two registers.
const DIRECT: u8 = 0xc0;
/// `add`, `or`, `and`, `sub`, `xor`, `cmp` and `mov`, and the bit that swaps their operands.
const REVERSIBLE: [u8; 7] = [0x01, 0x09, 0x21, 0x29, 0x31, 0x39, 0x89];
const DIRECTION: u8 = 2;
/// `cmp` and `test`, of bytes and of 32 bits.
const COMPARISONS: [u8; 6] = [0x38, 0x39, 0x3a, 0x3b, 0x84, 0x85];

/// For each instruction, whether the flags are about to be overwritten unread.
pub fn dead_flags(instructions: &[Instruction]) -> Vec<bool> {
    use Mnemonic::{Add, And, Cmp, Or, Sub, Test, Xor};
    let mut dead = vec![false; instructions.len()];
    let mut is_dead = false;
    for (it, before) in instructions.iter().zip(&mut dead).rev() {
        is_dead = matches!(it.mnemonic(), Add | And | Cmp | Or | Sub | Test | Xor)
            || is_dead && it.flow_control() == FlowControl::Next && it.rflags_read() == 0;
        *before = is_dead;
    }
    dead
}

/// Whether nothing may come between these two.
pub fn are_inseparable(first: &Instruction, second: &Instruction) -> bool {
    // A return address may be a key into a table, or be read from.
    first.mnemonic() == Mnemonic::Call
        // Valgrind knows a request by a run of rotations.
        || first.mnemonic() == Mnemonic::Rol && matches!(second.mnemonic(), Mnemonic::Rol | Mnemonic::Xchg)
        // The processor fuses a comparison with its branch, and the signer erases a call's number.
        || second.flow_control() == FlowControl::ConditionalBranch
        || matches!(second.mnemonic(), Mnemonic::Syscall | Mnemonic::Endbr64)
}

pub fn filler(may_change_flags: bool, random: &mut Rng) -> Vec<u8> {
    match may_change_flags && random.usize(..4) != 0 {
        true => vec![
            COMPARISONS[random.usize(..COMPARISONS.len())],
            random.u8(DIRECT..),
        ],
        false => random_nop(random),
    }
}

/// One instruction.
pub fn random_nop(random: &mut Rng) -> Vec<u8> {
    let base = BASES[random.usize(..BASES.len())];
    match random.u8(..6) {
        0 | 1 => vec![NOP],
        2 => PADDING[1].to_vec(),
        3 | 4 => [&LONG_NOP[..], &[base]].concat(),
        _ => [&LONG_NOP[..], &[WITH_BYTE | base, random.u8(..)]].concat(),
    }
}

/// So many bytes of no-ops.
pub fn nops(size: usize) -> impl Iterator<Item = u8> {
    let whole = std::iter::repeat_n(PADDING[PADDING.len() - 1], size / PADDING.len());
    let rest = (size % PADDING.len())
        .checked_sub(1)
        .map(|index| PADDING[index]);
    whole.chain(rest).flatten().copied()
}

/// Gives an instruction either of its encodings, which have one length.
#[inline]
pub fn vary(instruction: &mut [u8], random: &mut Rng) {
    if random.bool() {
        reencode(instruction);
    }
}

/// Gives an operation on two registers its other encoding. Other instructions stay.
fn reencode(instruction: &mut [u8]) {
    let mut none = REX;
    let (rex, opcode, operands) = match instruction {
        [opcode, operands] => (&mut none, opcode, operands),
        [rex, opcode, operands] if *rex & 0xf0 == REX => (rex, opcode, operands),
        _ => return,
    };
    if *operands >= DIRECT && REVERSIBLE.contains(&(*opcode & !DIRECTION)) {
        *opcode ^= DIRECTION;
        *operands = DIRECT | (*operands & 7) << 3 | *operands >> 3 & 7;
        *rex = *rex & !(REX_R | REX_B) | (*rex & REX_B) << 2 | (*rex & REX_R) >> 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use iced_x86::Decoder;

    #[test]
    fn a_reencoded_instruction_means_the_same() {
        let meaning = |bytes: &[u8]| {
            let it = Decoder::new(64, bytes, 0).decode();
            (it.mnemonic(), it.op0_register(), it.op1_register())
        };
        let mut changed = 0;
        for rex in (REX..REX + 16).map(Some).chain([None]) {
            for pair in 0..=u16::MAX {
                let old: Vec<u8> = rex.into_iter().chain(pair.to_be_bytes()).collect();
                let mut new = old.clone();
                reencode(&mut new);
                if new != old {
                    assert_eq!(meaning(&new), meaning(&old), "{old:x?}");
                    changed += 1;
                }
            }
        }
        assert_eq!(changed, 17 * 2 * REVERSIBLE.len() * 64);
    }
}
