//! Knows what compilers and linkers write for some purpose.

use super::decoding::fields;
use crate::Decoded;
use iced_x86::Register::{EAX, R11D, RAX, RBP, RSP};
use iced_x86::{Code, FlowControl, Instruction, Mnemonic, OpKind, Register};

/// What a PLT entry may have before it reads its slot. mold's loads the entry's number.
pub fn leads_into_slot(instruction: &Instruction) -> bool {
    instruction.is_idle()
        || instruction.code() == Code::Mov_r32_imm32 && instruction.op0_register() == R11D
}

/// If it loads the number of a system call, where that starts in its `bytes`.
pub fn number_field(load: &Instruction, bytes: &[u8]) -> Option<usize> {
    let is_load = load.mnemonic() == Mnemonic::Mov && matches!(load.op0_register(), EAX | RAX);
    let fields = fields(bytes);
    (is_load && fields.has_immediate()).then(|| fields.immediate_offset())
}

/// The 64-bit constant that it loads, as code for the large model does for each distance.
pub fn far_constant(load: &Instruction) -> Option<u64> {
    (load.code() == Code::Mov_r64_imm64).then(|| load.immediate64())
}

/// The constant that `test` compares `register` with: all of it, or if that will do, its lower half.
pub fn compared_with(test: &Instruction, register: Register, half_will_do: bool) -> Option<u64> {
    let tested = test.op0_register();
    let is_wide = tested.is_gpr64() || tested.is_gpr32() && half_will_do;
    match test.mnemonic() {
        _ if !is_wide || tested.full_register() != register => None,
        Mnemonic::Test if test.op1_register() == tested => Some(0),
        Mnemonic::Cmp => test.try_immediate(1).ok(),
        // These compare their result with zero.
        Mnemonic::Add | Mnemonic::Adc | Mnemonic::Sub | Mnemonic::Sbb => Some(0),
        Mnemonic::And | Mnemonic::Or | Mnemonic::Inc | Mnemonic::Dec => Some(0),
        _ => None,
    }
}

/// Whether this may stand between a comparison of `register` and its jump, since it changes neither.
pub fn keeps_comparison(step: &Instruction, register: Register) -> bool {
    matches!(step.mnemonic(), Mnemonic::Mov | Mnemonic::Lea)
        && step.op0_register().full_register() != register
}

/// Whether the stack that a function reaches from `base` may have other names too.
pub fn has_aliases(function: impl Iterator<Item = Instruction>, base: Register) -> bool {
    let is_stack = |register| matches!(register, RSP | RBP);
    let (mut has_frame, mut lends) = (false, false);
    for step in function {
        let from = match step.mnemonic() {
            Mnemonic::Lea => step.memory_base(),
            Mnemonic::Mov => step.op1_register(),
            _ => continue,
        };
        has_frame |= from == RSP && step.op0_register() == RBP;
        let is_saved = step.op0_kind() == OpKind::Memory && from == RBP;
        lends |= is_stack(from) && !is_stack(step.op0_register()) && !is_saved;
    }
    // With no frame, rbp is a pointer like any other.
    lends || (base == RBP && !has_frame)
}

/// Whether programs have such an instruction. About a quarter of those that random bytes decode to
/// are not such.
pub fn is_plausible(instruction: &Instruction, bytes: &[u8]) -> bool {
    use Mnemonic::*;
    let is_far = instruction.is_call_far_indirect() || instruction.is_jmp_far_indirect();
    let pops = instruction.flow_control() == FlowControl::Return && instruction.op_count() != 0;
    let is_odd = matches!(
        instruction.mnemonic(),
        INVALID | Enter | Int1 | Iretd | Lahf | Lodsb | Lodsd | Retf | Sahf | Xlatb
    );
    let is_privileged = instruction.is_privileged() && instruction.mnemonic() != Hlt;
    !(bytes.starts_with(&[0, 0]) || is_far || pops || is_odd || is_privileged)
}
