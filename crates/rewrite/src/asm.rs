//! Writes new machine code, and keeps for each instruction what an unwinder needs.

use crate::variation::random_nop;
use anyhow::{Context, Result};
use fastrand::Rng;
use hauberk_isa::calls::INSTRUCTION as SYSCALL;
use hauberk_isa::x86_64::fields;
use iced_x86::{ConditionCode, Instruction, OpKind, Register};

pub const TRAP: u8 = 0xcc;
pub const JUMP: u8 = 0xe9;
pub const SHORT_JUMP: u8 = 0xeb;
const NOP: u8 = 0x90;
const TWO_BYTE_OPCODE: u8 = 0x0f;
const JUMP_IF: u8 = 0x80;
const PUSH: u8 = 0x50;
const POP: u8 = 0x58;
const STORE: u8 = 0x89;
const EXCHANGE: u8 = 0x87;
const LEA: u8 = 0x8d;
const MOVE_IMMEDIATE: u8 = 0xb8;
const SSE_PREFIX: u8 = 0x66;
const TO_VECTOR: u8 = 0x6e;
const FROM_VECTOR: u8 = 0x7e;
const XOR_VECTOR: u8 = 0xef;
const COMPARE_EAX: u8 = 0x3d;

const REX: u8 = 0x40;
const WIDE: u8 = 0x08;
/// The modes of a ModRM byte, and the value of its last field that brings in a SIB byte.
const DIRECT: u8 = 0xc0;
const DISPLACED: u8 = 0x80;
const WITH_SIB: u8 = 4;
const WORD: u32 = 8;

#[derive(Clone, Copy)]
pub struct Label(usize);

/// Unsigned, as the processor encodes them.
#[derive(Clone, Copy)]
pub enum Condition {
    Equal = 4,
    Above = 7,
}

/// How to unwind from one instruction: as if called from the code that it stands for.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub address: u64,
    pub return_address: u64,
    /// How far the stack pointer is below that code's.
    pub depth: u32,
}

/// Only the comparison changes the flags. Registers are named by their 64-bit forms.
pub struct Assembler {
    base: u64,
    pub(crate) bytes: Vec<u8>,
    pub(crate) rows: Vec<Row>,
    pub(crate) return_address: u64,
    /// The address after the last `syscall`.
    pub(crate) last_call: u64,
    /// Only for a diversified file.
    pub(crate) variation: Option<Rng>,
    depth: u32,
    labels: Vec<Option<u64>>,
    /// Each 32-bit distance: where it lies, what it counts from, and what it names.
    distances: Vec<(usize, u64, Label)>,
}

impl Assembler {
    pub(crate) fn new(base: u64) -> Self {
        Self {
            base,
            bytes: Vec::new(),
            rows: Vec::new(),
            return_address: 0,
            last_call: 0,
            variation: None,
            depth: 0,
            labels: Vec::new(),
            distances: Vec::new(),
        }
    }

    /// The address of the next instruction.
    pub fn here(&self) -> u64 {
        self.base + self.bytes.len() as u64
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0] = Some(self.here());
    }

    pub(crate) fn label_at(&mut self, address: u64) -> Label {
        self.labels.push(Some(address));
        Label(self.labels.len() - 1)
    }

    fn emit(&mut self, parts: &[&[u8]]) {
        self.rows.push(Row {
            address: self.here(),
            return_address: self.return_address,
            depth: self.depth,
        });
        self.bytes.extend(parts.iter().copied().flatten());
    }

    /// In a diversified file, inserts up to two random no-ops.
    pub fn vary(&mut self) {
        if let Some(random) = &mut self.variation {
            let nops: Vec<_> = (0..random.u8(..=2)).map(|_| random_nop(random)).collect();
            for nop in nops {
                self.emit(&[&nop]);
            }
        }
    }

    fn emit_branch(&mut self, opcode: &[u8], target: Label) {
        self.emit(&[opcode, &[0; size_of::<i32>()]]);
        let field = self.bytes.len() - size_of::<i32>();
        self.distances.push((field, self.here(), target));
    }

    pub fn jump(&mut self, target: Label) {
        self.emit_branch(&[JUMP], target);
    }

    pub fn jump_if(&mut self, condition: Condition, target: Label) {
        self.emit_branch(&[TWO_BYTE_OPCODE, JUMP_IF | condition as u8], target);
    }

    pub fn compare_eax(&mut self, value: u32) {
        self.emit(&[&[COMPARE_EAX], &value.to_le_bytes()]);
    }

    /// Gives the address after it, which the kernel sees.
    pub fn syscall(&mut self) -> u64 {
        self.emit(&[&SYSCALL]);
        self.last_call = self.here();
        self.here()
    }

    /// A `syscall` that is placed so that the address after it, modulo `modulus`, is `remainder`.
    /// The modulus is a power of two, and at most 128.
    pub fn syscall_ending_at(&mut self, remainder: u64, modulus: u64) -> u64 {
        match remainder.wrapping_sub(self.here() + SYSCALL.len() as u64) % modulus {
            0 => {}
            1 => self.emit(&[&[NOP]]),
            gap => self.emit(&[&[SHORT_JUMP, gap as u8 - 2], &vec![TRAP; gap as usize - 2]]),
        }
        self.syscall()
    }

    pub fn push(&mut self, register: Register) {
        self.emit(&[&[REX | high(register), PUSH | low(register)]]);
        self.depth += WORD;
    }

    pub fn pop(&mut self, register: Register) {
        self.emit(&[&[REX | high(register), POP | low(register)]]);
        self.depth -= WORD;
    }

    /// Moves the stack pointer down, or with a negative count, up.
    pub fn reserve(&mut self, bytes: i32) {
        if bytes != 0 {
            self.with_memory(LEA, Register::RSP, Register::RSP, None, -bytes);
            self.depth = self.depth.wrapping_add_signed(bytes);
        }
    }

    pub fn exchange(&mut self, one: Register, other: Register) {
        self.emit(&[&Self::exchange_bytes(one, other)]);
    }

    /// What [`exchange`](Self::exchange) writes, for filling in the registers later.
    pub fn exchange_bytes(one: Register, other: Register) -> [u8; 3] {
        between_registers(EXCHANGE, WIDE, one, other)
    }

    pub fn copy(&mut self, to: Register, from: Register) {
        self.emit(&[&between_registers(STORE, WIDE, to, from)]);
    }

    /// Copies `register` into the XMM register `vector`.
    pub fn stow(&mut self, vector: Register, register: Register) {
        self.with_vector(TO_VECTOR, register, vector);
    }

    /// Copies it back, and clears `vector`: Go keeps zero in one.
    pub fn unstow(&mut self, register: Register, vector: Register) {
        self.with_vector(FROM_VECTOR, register, vector);
        self.with_vector(XOR_VECTOR, vector, vector);
    }

    fn with_vector(&mut self, opcode: u8, other: Register, vector: Register) {
        let [prefix, opcode, operands] = between_registers(opcode, WIDE, other, vector);
        self.emit(&[&[SSE_PREFIX, prefix, TWO_BYTE_OPCODE, opcode, operands]]);
    }

    /// Clears the upper half of `to`.
    pub fn copy_lower_half(&mut self, to: Register, from: Register) {
        self.emit(&[&between_registers(STORE, 0, to, from)]);
    }

    pub fn add(&mut self, to: Register, other: Register) {
        self.with_memory(LEA, to, to, Some(other), 0);
    }

    pub fn clear(&mut self, register: Register) {
        let opcode = [REX | high(register), MOVE_IMMEDIATE | low(register)];
        self.emit(&[&opcode, &0u32.to_le_bytes()]);
    }

    /// Gives the address of the value's eight bytes, so that they can be filled in later.
    pub fn set(&mut self, register: Register, value: u64) -> u64 {
        let opcode = [REX | WIDE | high(register), MOVE_IMMEDIATE | low(register)];
        self.emit(&[&opcode, &value.to_le_bytes()]);
        self.here() - u64::from(WORD)
    }

    fn with_memory(
        &mut self,
        opcode: u8,
        register: Register,
        base: Register,
        index: Option<Register>,
        offset: i32,
    ) {
        // As an index, the stack pointer stands for none.
        let index = index.unwrap_or(Register::RSP);
        let prefix = REX | WIDE | high(register) << 2 | high(index) << 1 | high(base);
        let operands = [
            DISPLACED | low(register) << 3 | WITH_SIB,
            low(index) << 3 | low(base),
        ];
        self.emit(&[&[prefix, opcode], &operands, &offset.to_le_bytes()]);
    }

    /// Repeats a movable instruction here. If it is a branch, it goes to `target`.
    pub(crate) fn relocate(&mut self, instruction: &Instruction, bytes: &[u8], target: Label) {
        if instruction.op0_kind() == OpKind::NearBranch64 {
            return match instruction.condition_code() {
                ConditionCode::None => self.jump(target),
                // They are listed in the order of their encodings.
                code => {
                    let condition = code as u8 - ConditionCode::o as u8;
                    self.emit_branch(&[TWO_BYTE_OPCODE, JUMP_IF | condition], target);
                }
            };
        }
        let start = self.bytes.len();
        self.emit(&[bytes]);
        if instruction.is_ip_rel_memory_operand() {
            let field = start + fields(bytes).displacement_offset();
            let operand = self.label_at(instruction.ip_rel_memory_address());
            self.distances.push((field, self.here(), operand));
        }
    }

    /// Fills in the distances.
    pub(crate) fn resolve(&mut self) -> Result<()> {
        for (field, from, label) in std::mem::take(&mut self.distances) {
            let target =
                self.labels[label.0].context("a jump into the middle of an instruction")?;
            let bytes = distance(from, target)?;
            self.bytes[field..][..bytes.len()].copy_from_slice(&bytes);
        }
        Ok(())
    }
}

pub fn distance(from: u64, to: u64) -> Result<[u8; 4]> {
    let distance = i32::try_from(to.wrapping_sub(from) as i64).ok().context(
        "its code and data span more than 2 GiB of memory, so a jump cannot reach new code; \
         allocate its largest arrays at run time",
    )?;
    Ok(distance.to_le_bytes())
}

fn between_registers(opcode: u8, width: u8, to: Register, from: Register) -> [u8; 3] {
    let prefix = REX | width | high(from) << 2 | high(to);
    [prefix, opcode, DIRECT | low(from) << 3 | low(to)]
}

fn low(register: Register) -> u8 {
    register.number() as u8 & 7
}

fn high(register: Register) -> u8 {
    register.number() as u8 >> 3
}
