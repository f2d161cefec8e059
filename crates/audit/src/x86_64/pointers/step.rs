//! The effect of one instruction that neither branches nor calls.
//!
//! Copies, choices, sums and the arithmetic of an index are followed exactly. Of any other
//! instruction, the decoder tells which registers it writes, and those lose all trust.

use super::super::step::{enters_kernel, is_move, is_zeroing};
use super::State;
use crate::pointers::span::{Span, highest};
use crate::pointers::state::Flags;
use crate::pointers::value::{HALF_WORD, Trust, Value, WORD};
use crate::pointers::{Followed, Machine};
use hauberk_isa::x86_64::writes;
use iced_x86::Register::{EAX, R11, RAX, RBP, RBX, RCX, RIP};
use iced_x86::{
    ConditionCode, Instruction, InstructionInfoOptions, Mnemonic, OpAccess, OpKind, Register,
};

/// What a function may find its frame by, other than the stack pointer.
const FRAME_BASES: [Register; 2] = [RBP, RBX];

impl Machine<'_, '_, Instruction> {
    pub fn step(&mut self, state: &mut State, instruction: &Instruction) {
        let to = instruction.op0_register();
        if instruction.rflags_modified() != 0 {
            state.flags = comparison(state, instruction).unwrap_or(Flags::Unknown);
        }
        match instruction.mnemonic() {
            // `vzeroupper` leaves the low words alone.
            Mnemonic::Nop | Mnemonic::Vzeroupper | Mnemonic::Cmp | Mnemonic::Test => {}
            Mnemonic::Push => {}
            Mnemonic::Mov if instruction.op0_kind() == OpKind::Memory => {}
            // Saved around assembly that clobbers it, as a callee would save it.
            Mnemonic::Pop if FRAME_BASES.contains(&to) => state.set(to, Value::EXPOSED),
            Mnemonic::Pop if to.is_gpr64() => state.set(to, Value::LOADED),
            Mnemonic::Cdqe => {
                let value = self.tables.extend(state.get(EAX), HALF_WORD);
                state.copy(RAX, value, EAX.part());
            }
            Mnemonic::Xchg if to.is_gpr64() && instruction.op1_register().is_gpr64() => {
                let other = instruction.op1_register();
                let values = (state.get(to), state.get(other));
                state.set(to, values.1);
                state.set(other, values.0);
            }
            _ => match to
                .part()
                .and_then(|to| self.result(state, instruction, to.size))
            {
                Some(value) => self.write(state, instruction, value),
                None => self.forget(state, instruction),
            },
        }
    }

    /// The low word of an operand, or all of a shorter one.
    pub fn operand(&mut self, state: &State, instruction: &Instruction, operand: u32) -> Value {
        match instruction.op_kind(operand) {
            OpKind::Register => state.get(instruction.op_register(operand)),
            OpKind::Memory => self.load(state, instruction),
            _ => (instruction.try_immediate(operand))
                .map_or(Value::LOADED, |number| self.tables.constant(number)),
        }
    }

    fn load(&mut self, state: &State, instruction: &Instruction) -> Value {
        let size = size_of_operand(instruction, None);
        let (base, index) = (instruction.memory_base(), instruction.memory_index());
        let is_thread_local = matches!(instruction.memory_segment(), Register::FS | Register::GS);
        if is_thread_local || base.is_gpr32() || index.is_gpr32() {
            return Value::LOADED.cut(size);
        }
        let address = self.address(state, instruction);
        match index {
            Register::None => self.tables.load(address, size),
            _ => {
                let base = (base != Register::None).then(|| state.get(base));
                self.tables.load_indexed(address, base, size)
            }
        }
    }

    fn address(&mut self, state: &State, instruction: &Instruction) -> Value {
        let (base, index) = (instruction.memory_base(), instruction.memory_index());
        let mut address = (base.is_gpr()).then(|| state.get(base));
        if index != Register::None {
            let index = state
                .get(index)
                .times(instruction.memory_index_scale().into());
            address = Some(address.map_or(index, |base| self.tables.sum(base, index)));
        }
        match (address, instruction.memory_displacement64()) {
            (Some(address), 0) if base != RIP => address,
            (Some(address), offset) => self.tables.displaced(address, offset),
            (None, address) => self.tables.constant(address),
        }
    }

    /// The new value of the first operand, a register of `size` bytes, if it is followed exactly.
    fn result(&mut self, state: &State, instruction: &Instruction, size: u8) -> Option<Value> {
        use Mnemonic::*;
        let mnemonic = instruction.mnemonic();
        if is_zeroing(instruction) {
            return Some(self.tables.constant(0));
        }
        if is_move(instruction) || mnemonic == Movzx {
            return Some(self.operand(state, instruction, 1));
        }
        let own = state.get(instruction.op0_register());
        let is_conditional = instruction.condition_code() != ConditionCode::None;
        let last = instruction.op_count() - 1;
        let number = || constant(state, instruction, last);
        let count = || Some(number()? as u32 % (u8::BITS * u32::from(size.max(HALF_WORD))));
        let index = |span| Value::COMPUTED.within(span);
        Some(match mnemonic {
            Lea => {
                let address = self.address(state, instruction);
                // These find the frame after a call too. What they find is never trusted.
                let is_frame = FRAME_BASES.contains(&instruction.memory_base())
                    && instruction.memory_index() == Register::None
                    && address.trust == Value::EXPOSED.trust;
                if is_frame {
                    Value::new(Trust::Frame)
                } else {
                    address
                }
            }
            Movsx | Movsxd => {
                let from = size_of_operand(instruction, Some(instruction.op1_register()));
                let value = self.operand(state, instruction, 1);
                self.tables.extend(value, from)
            }
            Add => {
                let other = self.operand(state, instruction, 1);
                self.tables.sum(own, other)
            }
            Sub => self.tables.displaced(own, number()?.wrapping_neg()),
            Inc => self.tables.displaced(own, 1),
            Dec => self.tables.displaced(own, u64::MAX),
            // A compiler makes a choice without a branch from a mask of all ones or none.
            Sbb if instruction.op1_register() == instruction.op0_register() => index(Span::MASK),
            Sbb => index(
                own.span
                    .plus(Span::MASK.plus(Span::of(number()?.wrapping_neg()))),
            ),
            Adc => index(own.span.plus(Span::up_to(1).plus(Span::of(number()?)))),
            Sar if count()? == u8::BITS * u32::from(size) - 1 => index(Span::MASK),
            Neg if size == WORD
                && own.span.fits(1)
                && own.span.map(u64::wrapping_neg).is_none() =>
            {
                Value {
                    is_nowhere: true,
                    ..Value::COMPUTED
                }
            }
            Neg => index(own.span.map(u64::wrapping_neg)?),
            Not => index(own.span.map(|it| !it)?),
            Xor => index(number().and_then(|bits| own.span.map(|it| it ^ bits))?),
            Or => {
                let other = self.operand(state, instruction, 1);
                match self
                    .tables
                    .blend([own, other], u64::MAX)
                    .filter(|_| size == WORD)
                {
                    Some(choice) => choice,
                    None => index(own.span.combine(other.span, |left, right| left | right)?),
                }
            }
            And => {
                let other = self.operand(state, instruction, 1);
                let choice = self.tables.blend([own, other], 0).filter(|_| size == WORD);
                choice.unwrap_or_else(|| {
                    index(match (number(), own.span.constant()) {
                        (Some(mask), _) => own.span.masked(mask & highest(size)),
                        (_, Some(mask)) => other.span.masked(mask),
                        _ => Span::up_to(own.span.last),
                    })
                })
            }
            Shl => own.times(1 << count()?),
            Shr => index(own.span.shifted_right(count()?)),
            Imul if last == 2 => self.operand(state, instruction, 1).times(number()?),
            // `setcc` and `cmovcc`.
            _ if is_conditional && last == 0 => index(Span::up_to(1)),
            _ if is_conditional && last == 1 => {
                let mut sides = [own, self.operand(state, instruction, 1)];
                if let Some(side) = side_known_null(state, instruction) {
                    sides[side] = self.tables.constant(0);
                }
                sides[0].join(sides[1], false)
            }
            _ => return None,
        })
    }

    fn write(&mut self, state: &mut State, instruction: &Instruction, value: Value) {
        let to = instruction.op0_register();
        let size = to.size().min(WORD.into()) as u8;
        let value = value.cut(size);
        let value = match size < HALF_WORD {
            true => state.get(to.full_register()).with_low(size, value.span),
            false => value,
        };
        let value = self.tables.settled(value);
        let extends = matches!(
            instruction.mnemonic(),
            Mnemonic::Movzx | Mnemonic::Movsx | Mnemonic::Movsxd
        );
        let source = instruction.op1_register().part();
        state.copy(
            to,
            value,
            source.filter(|_| extends || is_move(instruction)),
        );
    }

    fn forget(&mut self, state: &mut State, instruction: &Instruction) {
        let info =
            (self.decoder).info_options(instruction, InstructionInfoOptions::NO_MEMORY_USAGE);
        for used in info
            .used_registers()
            .iter()
            .filter(|it| writes(it.access()))
        {
            state.set(used.register(), Value::COMPUTED);
        }
        let to = instruction.op0_register();
        if to.is_gpr32() && matches!(info.op0_access(), OpAccess::Write | OpAccess::ReadWrite) {
            state.set(to, Value::COMPUTED.cut(HALF_WORD));
        }
        if enters_kernel(instruction) {
            state.flags = Flags::Unknown;
            state.lose(&[RAX, RCX, R11]);
        }
        // The decoder does not list the registers that these load.
        if instruction.is_save_restore_instruction() {
            state.expose();
        }
    }
}

/// In bytes and up to a word: of the register if there is one, or else of the memory operand.
fn size_of_operand(instruction: &Instruction, register: Option<Register>) -> u8 {
    let register = register.filter(|it| *it != Register::None);
    let size = register.map_or(instruction.memory_size().size(), Register::size);
    size.clamp(1, WORD.into()) as u8
}

fn constant(state: &State, instruction: &Instruction, operand: u32) -> Option<u64> {
    match instruction.op_kind(operand) {
        OpKind::Register => state.get(instruction.op_register(operand)).span.constant(),
        _ => instruction.try_immediate(operand).ok(),
    }
}

/// The operand of a conditional move that is chosen only where it was found to be null. So a
/// compiler writes `data ? function : NULL`.
fn side_known_null(state: &State, instruction: &Instruction) -> Option<usize> {
    let side = match instruction.condition_code() {
        ConditionCode::e => 1,
        ConditionCode::ne => 0,
        _ => return None,
    };
    let part = instruction
        .op_register(side)
        .part()
        .filter(|it| it.size == WORD)?;
    (state.flags == Flags::Compared(part, 0)).then_some(side as usize)
}

fn comparison(state: &State, instruction: &Instruction) -> Option<Flags> {
    if instruction.mnemonic() == Mnemonic::Test
        && instruction.op0_register() == instruction.op1_register()
    {
        return Some(Flags::Compared(instruction.op0_register().part()?, 0));
    }
    let compares = matches!(instruction.mnemonic(), Mnemonic::Cmp | Mnemonic::Sub);
    let part = instruction.op0_register().part().filter(|_| compares)?;
    let limit = constant(state, instruction, 1)?;
    Some(Flags::Compared(part, limit & highest(part.size)))
}
