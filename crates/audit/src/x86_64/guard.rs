//! Follows the values that are made from the thread's guard word.

use super::frame::tears_down;
use crate::canary::{self, Phase};
use crate::map::CodeMap;
use hauberk_code::Function;
use hauberk_elf::Image;
use hauberk_isa::Decoded;
use hauberk_isa::x86_64::bit;
use iced_x86::Mnemonic::{Cmp, Imul, Lea, Mov, Movsxd, Sub, Test, Xchg, Xor};
use iced_x86::Register::{FS, GS, RBP, RSP};
use iced_x86::{FlowControl, Instruction, OpKind, Register, RflagsBits};
use std::collections::BTreeSet;

/// Where a thread has the guard word, from fs, or from gs in a kernel.
const GUARD_AT: u64 = 0x28;
/// No jump lies further from the load of its table's entry, in instructions.
const LONGEST_DISPATCH: usize = 32;

fn reads_guard(step: &Instruction) -> bool {
    matches!(step.segment_prefix(), FS | GS)
        && step.memory_displacement64() == GUARD_AT
        && step.memory_base() == Register::None
        && step.op1_kind() == OpKind::Memory
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Guards {
    /// The registers that hold a value that was made from the guard word.
    guards: u16,
    /// Those that hold a multiple of the stack pointer, from which a cookie is made.
    salted: u16,
    /// The zero flag tells how such a value compared.
    has_compared: bool,
}

impl canary::Guards<Instruction> for Guards {
    fn find_word(_: &Image, _: &CodeMap) -> Vec<u64> {
        Vec::new()
    }

    #[inline]
    fn reads_word(step: &Instruction, _: &[u64]) -> bool {
        reads_guard(step)
    }

    fn step(&mut self, phase: &mut Phase, step: &Instruction, _: &[u64]) {
        // Giving back a variable-length array has a check of its own, but the function goes on.
        let source = step.op1_register();
        let restores = step.op0_register() == RSP && step.mnemonic() == Mov;
        if *phase == Phase::Checked && restores && source != RBP && source != RSP {
            *phase = Phase::Set;
        }
        let is_idle = self.guards | self.salted == 0 && !self.has_compared;
        if is_idle && !reads_guard(step) && step.mnemonic() != Imul {
            return;
        }
        let target = bit(step.op0_register());
        let makes_cookie = step.mnemonic() == Xor && self.salted & (target | bit(source)) != 0;
        match step.mnemonic() {
            Imul if step.op_count() == 3 => self.salted |= target,
            Cmp | Test => {}
            _ => self.salted &= !target,
        }
        let from_guard = reads_guard(step) || self.guards & bit(source) != 0;
        let to_guard = self.guards & target != 0;
        if step.rflags_modified() & RflagsBits::ZF != 0 {
            let is_number = step.try_immediate(1).is_ok();
            let compares =
                matches!(step.mnemonic(), Cmp | Sub | Xor) && !is_number && !makes_cookie;
            self.has_compared = compares && from_guard != to_guard;
        }
        let keeps = match step.mnemonic() {
            Mov if step.op0_kind() == OpKind::Memory => {
                // A new thread's control block gets a copy, too.
                let is_copy = step.memory_displacement64() == GUARD_AT && step.memory_base() != RSP;
                if from_guard && !is_copy && *phase != Phase::Failing {
                    *phase = Phase::Set;
                }
                self.guards &= !bit(source);
                false
            }
            Mov => from_guard,
            Xor => from_guard != to_guard,
            Lea => self.guards & bit(step.memory_base()) != 0,
            Cmp | Test | Xchg => to_guard,
            _ => to_guard && step.try_immediate(1).is_ok(),
        };
        self.guards = self.guards & !target | if keeps { target } else { 0 };
    }

    fn at_block(self) -> Self {
        Self { salted: 0, ..self }
    }

    fn jumps_if_sound(self, branch: &Instruction) -> Option<bool> {
        branch.jumps_if_equal().filter(|_| self.has_compared)
    }

    fn tears_down(step: &Instruction) -> bool {
        tears_down(step)
    }

    fn table_of(body: &Function, index: usize) -> Option<&BTreeSet<u64>> {
        let named = |step: &Instruction| Some(&body.tables.get(&step.named_address()?)?.1);
        let goes_on = |&at: &usize| body.instructions[at].flow_control() == FlowControl::Next;
        let block = (index.saturating_sub(LONGEST_DISPATCH)..index)
            .rev()
            .take_while(goes_on);
        let load = [index].into_iter().chain(block).find(|&at| {
            let step = &body.instructions[at];
            step.memory_index() != Register::None
                && (at == index || matches!(step.mnemonic(), Mov | Movsxd))
        })?;
        let base = body.instructions[load].memory_base();
        named(&body.instructions[load]).or_else(|| {
            let mut before = body.instructions[..load].iter();
            before
                .rfind(|step| step.op0_register() == base && named(step).is_some())
                .and_then(named)
        })
    }

    fn entered_at(body: &Function, address: u64) -> Option<usize> {
        let code = &body.instructions;
        // glibc jumps over a `lock` prefix while there is only one thread.
        let locked = || {
            code.index_of(address.wrapping_sub(1))
                .filter(|&it| code[it].has_lock_prefix())
        };
        code.index_of(address).or_else(locked)
    }
}
