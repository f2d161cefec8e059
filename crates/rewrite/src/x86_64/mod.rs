//! What the signer must know of single x86-64 instructions.

mod transfer;

pub use transfer::Transfer;

use hauberk_isa::x86_64::{fields, writes};
use hauberk_isa::{ARGUMENT_REGISTERS, Decoded, Flow};
use iced_x86::Register::{EIP, R11, RAX, RCX};
use iced_x86::{FlowControl, Instruction, InstructionInfoFactory, Mnemonic};

/// Whether it does the same at another address, once its distances are mended.
pub fn is_movable(instruction: &Instruction) -> bool {
    match instruction.flow_control() {
        // An indirect branch must find its landing where it was.
        FlowControl::Next => {
            !matches!(instruction.flow(), Flow::Landing | Flow::Halt)
                && instruction.memory_base() != EIP
        }
        FlowControl::ConditionalBranch => instruction.is_jcc_short_or_near(),
        FlowControl::UnconditionalBranch => instruction.is_jmp_short_or_near(),
        _ => matches!(instruction.mnemonic(), Mnemonic::Ret | Mnemonic::Ud2),
    }
}

/// Whether the unwind rules before it also hold after it.
pub fn keeps_frame(instruction: &Instruction) -> bool {
    let is_scratch = |it| matches!(it, RAX | RCX | R11) || ARGUMENT_REGISTERS.contains(&it);
    let mut factory = InstructionInfoFactory::new();
    let info = factory.info(instruction);
    let mut written = (info.used_registers().iter()).filter(|used| writes(used.access()));
    instruction.falls_through()
        && !info.used_memory().iter().any(|used| writes(used.access()))
        && written.all(|used| is_scratch(used.register().full_register()))
}

/// Where in an instruction's bytes its immediate starts.
pub fn immediate_field(bytes: &[u8]) -> u64 {
    fields(bytes).immediate_offset() as u64
}
