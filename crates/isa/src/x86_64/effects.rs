//! Sorts instructions by what they do with an address.

use crate::{Action, Effect, Memory, Operand};
use iced_x86::Register::{RCX, RDI, RSI, RSP};
use iced_x86::{ConditionCode, Instruction, Mnemonic, OpKind, Register};

const WORD: i64 = 8;

pub fn effect(it: &Instruction) -> Effect {
    use Mnemonic::*;
    let last = it.op_count().saturating_sub(1);
    let in_memory = (1..last).find(|&index| it.op_kind(index) == OpKind::Memory);
    let mut to = operand(it, 0);
    let mut from = operand(it, in_memory.unwrap_or(last.max(1)));
    let word_at = |base: Register, offset| {
        Operand::Memory(Memory {
            base: Some(base.full_register()),
            offset,
            size: WORD,
            ..Memory::default()
        })
    };
    let (first, second) = (it.op0_register(), it.op1_register());
    let mut stack_change = 0;
    let action = match it.mnemonic() {
        Mov | Movq | Vmovq | Movups | Movaps | Movdqu | Movdqa | Vmovups | Vmovaps | Vmovdqu
        | Vmovdqa => Action::Copy,
        Push => {
            (to, from, stack_change) = (word_at(RSP, -WORD), to, -WORD);
            Action::Copy
        }
        Pop => {
            (from, stack_change) = (word_at(RSP, 0), WORD);
            Action::Copy
        }
        // Compilers pack two pointers into a vector, to store them at once.
        Punpcklqdq | Movhps | Movlhps | Pinsrq if first.is_xmm() => {
            to = word_at(first, WORD);
            Action::Copy
        }
        Lea => Action::Locate,
        Add => Action::Add,
        Inc | Dec => {
            from = Operand::Constant(if it.mnemonic() == Inc { 1 } else { u64::MAX });
            Action::Add
        }
        Sub | Sbb if first == second && first.is_gpr() => Action::Other,
        Sub | Sbb | Neg | Not => Action::Subtract,
        And | Or => Action::Mask,
        Cmp => Action::Compare,
        Test => {
            from = Operand::Constant(0);
            Action::Compare
        }
        // These touch no memory, whatever they name.
        Nop | Prefetcht0 | Prefetcht1 | Prefetcht2 | Prefetchnta | Prefetchw => {
            to = Operand::None;
            Action::Other
        }
        _ if it.condition_code() != ConditionCode::None && it.op_count() == 2 => Action::Choose,
        _ => Action::Other,
    };
    Effect {
        action,
        to,
        from,
        is_narrow: first.is_gpr() && !first.is_gpr64(),
        stack_change,
    }
}

/// A quick test that an instruction has nothing to do with a register. It may say no in error.
#[inline]
pub fn ignores(it: &Instruction, register: Register) -> bool {
    use Mnemonic::{Add, And, Cmp, Lea, Mov, Movsxd, Movzx, Sub, Test, Xor};
    let is_other = |named: Register| named.full_register() != register;
    [Mov, Lea, Test, Cmp, Add, Xor, Sub, Movzx, Movsxd, And].contains(&it.mnemonic())
        && is_other(it.op0_register())
        && is_other(it.op1_register())
        && is_other(it.memory_base())
        && is_other(it.memory_index())
}

fn operand(it: &Instruction, index: u32) -> Operand {
    let whole = |register: Register| register.is_gpr().then(|| register.full_register());
    let memory = |base, index, offset, size: usize| {
        Operand::Memory(Memory {
            base,
            index,
            is_scaled: it.memory_index_scale() > 1,
            offset,
            size: size as i64,
        })
    };
    if index >= it.op_count() {
        return Operand::None;
    }
    let (register, size) = (it.op_register(index), it.memory_size().size());
    match it.op_kind(index) {
        OpKind::Register if register.is_vector_register() => {
            memory(Some(register.full_register()), None, 0, register.size())
        }
        OpKind::Register => whole(register).map_or(Operand::None, Operand::Register),
        // The thread's own memory has another base.
        OpKind::Memory if matches!(it.segment_prefix(), Register::FS | Register::GS) => {
            Operand::None
        }
        OpKind::Memory => {
            let [base, index] = [it.memory_base(), it.memory_index()].map(whole);
            memory(base, index, it.memory_displacement64() as i64, size)
        }
        // A string instruction goes on as far as its counter says.
        OpKind::MemorySegRSI => memory(Some(RSI), Some(RCX), 0, size),
        OpKind::MemoryESRDI => memory(Some(RDI), Some(RCX), 0, size),
        _ => (it.try_immediate(index)).map_or(Operand::None, Operand::Constant),
    }
}
