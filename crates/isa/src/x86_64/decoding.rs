//! Reads instructions, and sorts them into the neutral kinds.

use super::registers::{Registers, bit};
use crate::{Decoded, Flow, Link, Operands, Value};
use iced_x86::{Code, ConditionCode, ConstantOffsets, Decoder, DecoderOptions};
use iced_x86::{FlowControl, Mnemonic, OpKind, Register};

pub use iced_x86::Instruction;

pub const LONGEST_INSTRUCTION: u64 = 15;
const LEGACY_VECTOR: u8 = 0x80;

#[inline]
fn decoder(bytes: &[u8], address: u64) -> Decoder<'_> {
    Decoder::with_ip(u64::BITS, bytes, address, DecoderOptions::NONE)
}

/// The instructions of `bytes`, which lie at `address`.
#[inline]
pub fn decode(bytes: &[u8], address: u64) -> impl Iterator<Item = Instruction> + use<'_> {
    decoder(bytes, address).into_iter()
}

/// Where the displacement and the immediate lie in an instruction's bytes.
pub fn fields(bytes: &[u8]) -> ConstantOffsets {
    let mut decoder = decoder(bytes, 0);
    let instruction = decoder.decode();
    decoder.get_constant_offsets(&instruction)
}

/// Where in its `bytes` an instruction has the 32-bit distance of its link.
pub fn link_field(instruction: &Instruction, bytes: &[u8]) -> u32 {
    match instruction.link() {
        Link::Branch => (bytes.len() - size_of::<i32>()) as u32,
        _ => fields(bytes).displacement_offset() as u32,
    }
}

impl Decoded for Instruction {
    #[inline]
    fn address(&self) -> u64 {
        self.ip()
    }

    #[inline]
    fn end(&self) -> u64 {
        self.next_ip()
    }

    #[inline]
    fn flow(&self) -> Flow {
        match (self.flow_control(), self.mnemonic()) {
            (FlowControl::Next, Mnemonic::Nop) => Flow::Nop,
            (FlowControl::Next, Mnemonic::Endbr64) => Flow::Landing,
            (FlowControl::Next, Mnemonic::Hlt) => Flow::Halt,
            (FlowControl::Next, _) => Flow::Next,
            (FlowControl::UnconditionalBranch, _) => Flow::Jump,
            (FlowControl::IndirectBranch, _) => Flow::IndirectJump,
            (FlowControl::Return, _) => Flow::Return,
            (FlowControl::Exception, Mnemonic::INVALID) => Flow::Invalid,
            (FlowControl::Exception, _) => Flow::Trap,
            (_, Mnemonic::Call) => Flow::Call,
            (_, Mnemonic::Int3) => Flow::Breakpoint,
            (_, Mnemonic::Syscall) => Flow::SystemCall,
            (_, Mnemonic::Sysenter) => Flow::LegacySystemCall,
            (_, Mnemonic::Int) if self.immediate8() == LEGACY_VECTOR => Flow::LegacySystemCall,
            _ if self.is_jcc_short_or_near() => Flow::JumpIf,
            // `loop`, `jrcxz` and `xbegin`.
            _ if self.op0_kind() == OpKind::NearBranch64 => Flow::OddJump,
            _ => Flow::Next,
        }
    }

    #[inline]
    fn is_call(&self) -> bool {
        self.mnemonic() == Mnemonic::Call
    }

    #[inline]
    fn link(&self) -> Link {
        let is_near = || self.is_call_near() || self.is_jmp_near() || self.is_jcc_near();
        match self.op0_kind() {
            OpKind::NearBranch64 if is_near() || self.code() == Code::Xbegin_rel32 => Link::Branch,
            OpKind::NearBranch64 => Link::ShortBranch,
            _ if !self.is_ip_rel_memory_operand() => Link::None,
            _ if self.mnemonic() == Mnemonic::Lea => Link::Address,
            _ => Link::Memory,
        }
    }

    #[inline]
    fn target(&self) -> u64 {
        match self.is_ip_rel_memory_operand() {
            true => self.ip_rel_memory_address(),
            false => self.near_branch_target(),
        }
    }

    #[inline]
    fn named_address(&self) -> Option<u64> {
        let has_no_base = matches!(self.memory_base(), Register::RIP | Register::None);
        let moved = || (self.mnemonic() == Mnemonic::Mov).then(|| self.try_immediate(1).ok())?;
        self.displacement().filter(|_| has_no_base).or_else(moved)
    }

    fn accesses_word(&self) -> bool {
        self.memory_size().size() == size_of::<u64>()
    }

    #[inline]
    fn jumps_if_equal(&self) -> Option<bool> {
        let mnemonic = self.mnemonic();
        matches!(mnemonic, Mnemonic::Je | Mnemonic::Jne).then_some(mnemonic == Mnemonic::Je)
    }
}

impl Operands for Instruction {
    #[inline]
    fn displacement(&self) -> Option<u64> {
        let has_memory = self.op_kinds().any(|kind| kind == OpKind::Memory);
        has_memory.then(|| self.memory_displacement64())
    }

    fn wide_immediate(&self) -> Option<u64> {
        use OpKind::{Immediate32, Immediate32to64, Immediate64};
        let last = self.op_count().checked_sub(1)?;
        let kind = self.op_kind(last);
        matches!(kind, Immediate32 | Immediate32to64 | Immediate64).then(|| self.immediate(last))
    }

    #[inline]
    fn register(&self) -> Registers {
        bit(self.op0_register())
    }

    fn is_move(&self) -> bool {
        matches!(self.mnemonic(), Mnemonic::Mov | Mnemonic::Lea)
    }

    fn value(&self) -> Value {
        use Mnemonic::{Add, Call, Cdqe, Lea, Mov, Movq, Movsxd, Pop, Xchg, Xor};
        let (first, second) = (self.op0_register(), self.op1_register());
        match self.mnemonic() {
            Mov if second.is_gpr64() => Value::Copy(bit(second)),
            Mov | Movq | Pop | Call | Xchg => Value::Pointer,
            Lea if self.is_ip_rel_memory_operand() => Value::Pointer,
            Xor if first == second => Value::Pointer,
            Movsxd | Cdqe => Value::Distance,
            Add if self.op1_kind() == OpKind::Register => Value::Sum([first, second].map(bit)),
            Lea if self.memory_index_scale() == 1 && self.memory_displacement64() == 0 => {
                Value::Sum([self.memory_base(), self.memory_index()].map(bit))
            }
            // Of the instructions with a condition, only `cmov` writes a whole register.
            _ if self.condition_code() != ConditionCode::None && self.op_count() == 2 => {
                Value::Pointer
            }
            _ => Value::Other,
        }
    }

    fn bound(&self) -> Option<u64> {
        let is_check = matches!(
            self.mnemonic(),
            Mnemonic::Cmp | Mnemonic::Sub | Mnemonic::And
        );
        let last = is_check.then(|| self.try_immediate(1).ok())??;
        // The operand may be a byte, and the constant is sign-extended.
        Some(u32::try_from(last).unwrap_or((last as u8).into()).into())
    }

    fn flags_read(&self) -> u32 {
        self.rflags_read()
    }

    fn flags_written(&self) -> u32 {
        self.rflags_modified()
    }
}
