//! One instruction, read backwards: where does it get what it leaves in a register or a slot?

use crate::code::Code;
use crate::flow::Constant;
use crate::source::{Change, Place, Source, Upper};
use hauberk_isa::x86_64::writes;
use iced_x86::{Instruction, InstructionInfoFactory, Mnemonic, OpKind, Register};

const WORD: i64 = 8;

pub struct Transfer {
    is_fixed: bool,
    wants_numbers: bool,
    info: InstructionInfoFactory,
}

impl Transfer {
    pub fn new(code: &Code, wants_numbers: bool) -> Self {
        Self {
            is_fixed: code.file.image.is_fixed(),
            wants_numbers,
            info: InstructionInfoFactory::new(),
        }
    }

    pub fn source(&mut self, instruction: &Instruction, place: Place) -> (Source, Change) {
        let mut change = Change::default();
        let source = match place {
            Place::Register(register) if self.changes(instruction, register) => {
                self.definition(instruction, register, &mut change)
            }
            Place::Register(_) => Source::Place(place),
            Place::Slot(base, offset) => self.slot_source(instruction, base, offset),
        };
        (source, change)
    }

    /// Whether it writes to memory other than at a fixed distance from `base`, or to a global.
    pub fn stores_elsewhere(&mut self, instruction: &Instruction, base: Register) -> bool {
        (self.info.info(instruction).used_memory().iter()).any(|used| {
            let is_named = used.base() == base || used.base() == Register::None;
            writes(used.access()) && !(is_named && used.index() == Register::None)
        })
    }

    fn changes(&mut self, instruction: &Instruction, register: Register) -> bool {
        use Register::{R11, RAX, RCX, RDX};
        match instruction.mnemonic() {
            // A compiler keeps a value in any register that it knows the callee to leave alone.
            Mnemonic::Call if self.wants_numbers => matches!(register, RAX | RDX),
            Mnemonic::Call => !hauberk_isa::is_preserved(register),
            Mnemonic::Syscall => matches!(register, RAX | RCX | R11),
            Mnemonic::Int | Mnemonic::INVALID => true,
            _ => (self.info.info(instruction).used_registers().iter())
                .any(|used| used.register().full_register() == register && writes(used.access())),
        }
    }

    fn definition(
        &self,
        instruction: &Instruction,
        register: Register,
        how: &mut Change,
    ) -> Source {
        use Mnemonic::*;
        let target = instruction.op0_register();
        let mnemonic = instruction.mnemonic();
        let itself = Place::Register(register);
        if mnemonic == Cdqe {
            how.upper = Upper::Signed;
            return Source::Place(itself);
        }
        let is_low_byte = target.is_gpr8() && !(Register::AH..=Register::BH).contains(&target);
        if is_low_byte && mnemonic == Mov && instruction.op1_kind() == OpKind::Immediate8 {
            how.low_byte = Some(instruction.immediate8());
            return Source::Place(itself);
        }
        if target.full_register() != register || !(target.is_gpr32() || target.is_gpr64()) {
            return Source::Unknown;
        }
        how.upper = match mnemonic {
            _ if target.is_gpr32() => Upper::Zeroed,
            Movsxd => Upper::Signed,
            _ => Upper::Kept,
        };
        let number = |number| Source::Constant(Constant::Number(number));
        match (mnemonic, operand(instruction, 1)) {
            (Mov | Movsxd, source) => source,
            (Pop, _) => Source::Place(Place::Slot(Register::RSP, 0)),
            (Xor | Sub, _) if instruction.op1_register() == target => number(0),
            (Or, Source::Constant(Constant::Number(u64::MAX))) => number(u64::MAX),
            (Lea, _) if instruction.is_ip_rel_memory_operand() => {
                let address = instruction.ip_rel_memory_address();
                match self.is_fixed {
                    true => number(address),
                    false => Source::Constant(Constant::Address(address)),
                }
            }
            (
                Cmova | Cmovae | Cmovb | Cmovbe | Cmove | Cmovg | Cmovge | Cmovl | Cmovle | Cmovne
                | Cmovns | Cmovs,
                Source::Place(other),
            ) => Source::Either(itself, other),
            _ => Source::Unknown,
        }
    }

    fn slot_source(&mut self, instruction: &Instruction, base: Register, offset: i64) -> Source {
        use Mnemonic::{Add, Lea, Mov, Pop, Push, Sub};
        let slot = |base, by: i64| Source::Place(Place::Slot(base, offset.saturating_add(by)));
        let mnemonic = instruction.mnemonic();
        if self.changes(instruction, base) {
            let sets_base = instruction.op0_register() == base;
            return match (mnemonic, operand(instruction, 1)) {
                (Push, _) if offset == 0 => operand(instruction, 0),
                (Push, _) => slot(base, -WORD),
                (Pop, _) if !sets_base => slot(base, WORD),
                _ if !sets_base => Source::Unknown,
                (Add, Source::Constant(Constant::Number(by))) => slot(base, by as i64),
                (Sub, Source::Constant(Constant::Number(by))) => {
                    slot(base, by.wrapping_neg() as i64)
                }
                (Mov, Source::Place(Place::Register(other))) => slot(other, 0),
                (Lea, Source::Place(Place::Slot(other, by))) => slot(other, by),
                _ => Source::Unknown,
            };
        }
        let size = instruction.memory_size().size() as i64;
        match operand(instruction, 0) {
            Source::Place(Place::Slot(other, start))
                if other == base
                    && start < offset + size_of::<u32>() as i64
                    && offset < start.saturating_add(size)
                    && writes(self.info.info(instruction).op0_access()) =>
            {
                let is_whole = start == offset && size >= size_of::<u32>() as i64;
                match mnemonic == Mov && is_whole {
                    true => operand(instruction, 1),
                    false => Source::Unknown,
                }
            }
            _ => slot(base, 0),
        }
    }
}

fn operand(instruction: &Instruction, index: u32) -> Source {
    if index >= instruction.op_count() {
        return Source::Unknown;
    }
    let (register, base) = (instruction.op_register(index), instruction.memory_base());
    match instruction.op_kind(index) {
        OpKind::Register if register.is_gpr32() || register.is_gpr64() => {
            Source::Place(Place::Register(register.full_register()))
        }
        OpKind::Memory
            if base.is_gpr64()
                && instruction.memory_index() == Register::None
                && !instruction.has_segment_prefix() =>
        {
            let offset = instruction.memory_displacement64() as i64;
            Source::Place(Place::Slot(base, offset))
        }
        _ => (instruction.try_immediate(index))
            .map_or(Source::Unknown, |n| Source::Constant(Constant::Number(n))),
    }
}
