//! How a function grows its frame, and whether it lets out an address in it.
//!
//! This follows the order of the code, not the paths through it, which suits what compilers write.

use super::{bit, has_memory, is_call};
use iced_x86::Mnemonic::{Add, And, Bt, Cmp, Lea, Leave, Mov, Pop, Push, Sub, Test};
use iced_x86::Register::{RDI, RSP};
use iced_x86::{FlowControl, Instruction, OpKind};

/// The gap below a stack is at least this large.
const PAGE: u64 = 4096;
/// As sets of registers: rcx, rdx, rsi, rdi, r8 and r9; and rbx, rbp and r12 to r15.
const ARGUMENTS: u16 = 0x03c6;
const CALLEE_SAVED: u16 = 0xf028;

/// Each address is that of the first instruction that shows it.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    /// It passes the address of a local to a call, or writes to a local by an index.
    pub exposed: Option<u64>,
    /// It grows by more than a page, and touches nothing on the way.
    pub leap: Option<u64>,
    /// It grows by a variable amount.
    pub variable: Option<u64>,
    /// It grows by a page at a time, or has a routine probe for it.
    pub probes: bool,
    pub has_tail_call: bool,
}

impl Frame {
    pub fn absorb(&mut self, part: Self) {
        self.exposed = self.exposed.or(part.exposed);
        self.leap = self.leap.or(part.leap);
        self.variable = self.variable.or(part.variable);
        self.probes |= part.probes;
        self.has_tail_call |= part.has_tail_call;
    }
}

#[derive(Default)]
pub struct Watch {
    pub frame: Frame,
    /// The registers, apart from rsp, that hold an address in the frame.
    addresses: u16,
    /// Those of them that lie a variable distance below.
    lowered: u16,
    /// By how much the stack has grown since it was last touched.
    untouched: u64,
    follows_call: bool,
    is_torn_down: bool,
}

impl Watch {
    /// Whether a call would get an object of fixed size in the frame as its first argument.
    pub fn passes_local_first(&self) -> bool {
        self.addresses & bit(RDI) != 0 && self.frame.variable.is_none()
    }

    /// `leaves` says that this is a jump that may lead out of the function.
    pub fn step(&mut self, step: &Instruction, leaves: bool) {
        let follows_call = std::mem::replace(&mut self.follows_call, is_call(step));
        match step.flow_control() {
            FlowControl::Next => {}
            flow => return self.transfer(step, flow, leaves),
        }
        self.is_torn_down |= tears_down(step);
        let in_frame = self.addresses | bit(RSP);
        if step.mnemonic() == Push || step.memory_base() == RSP && step.mnemonic() != Lea {
            self.untouched = 0;
        }
        match step.op0_kind() {
            _ if step.op_count() == 0
                || matches!(step.mnemonic(), Cmp | Test | Bt | Push | Pop) => {}
            OpKind::Register if step.op0_register() == RSP => self.move_stack(step, follows_call),
            OpKind::Register => self.write_register(step, in_frame),
            OpKind::Memory if step.op_count() > 1 => {
                if step.memory_base() == RSP && bit(step.memory_index()) != 0 {
                    self.frame.exposed.get_or_insert(step.ip());
                }
            }
            _ if step.is_string_instruction() => self.addresses &= CALLEE_SAVED,
            _ => {}
        }
    }

    fn transfer(&mut self, step: &Instruction, flow: FlowControl, leaves: bool) {
        if is_call(step) && self.addresses & ARGUMENTS != 0 {
            self.frame.exposed.get_or_insert(step.ip());
        }
        self.frame.has_tail_call |= leaves && self.is_torn_down;
        if flow != FlowControl::ConditionalBranch {
            self.addresses &= CALLEE_SAVED;
        }
        (self.untouched, self.is_torn_down) = (0, false);
    }

    fn write_register(&mut self, step: &Instruction, in_frame: u16) {
        let (target, source) = (bit(step.op0_register()), bit(step.op1_register()));
        let is_wide = step.op0_register().is_gpr64();
        let (is_address, is_lowered) = match step.mnemonic() {
            Lea => (in_frame & bit(step.memory_base()) != 0, false),
            Mov => (in_frame & source != 0, self.lowered & source != 0),
            Sub if source != 0 => (in_frame & target != 0 && in_frame & source == 0, true),
            Add | Sub | And if !has_memory(step) => (
                in_frame & (target | source) != 0,
                self.lowered & target != 0,
            ),
            _ => (false, false),
        };
        let put = |set: u16, is_in: bool| set & !target | if is_in { target } else { 0 };
        self.addresses = put(self.addresses, is_address && is_wide);
        self.lowered = put(self.lowered, is_address && is_lowered);
    }

    fn move_stack(&mut self, step: &Instruction, follows_call: bool) {
        let source = bit(step.op1_register());
        match step.mnemonic() {
            // As after `__rust_probestack`.
            Sub if source != 0 && follows_call => self.frame.probes = true,
            Sub if source != 0 => _ = self.frame.variable.get_or_insert(step.ip()),
            Mov if self.lowered & source != 0 => _ = self.frame.variable.get_or_insert(step.ip()),
            _ => {}
        }
        let growth = match (step.mnemonic(), step.try_immediate(1)) {
            (Sub, Ok(size)) => size as i64,
            (Add, Ok(size)) => (size as i64).wrapping_neg(),
            (Lea, _) if step.memory_base() == RSP => {
                (step.memory_displacement64() as i64).wrapping_neg()
            }
            _ => 0,
        };
        self.untouched = self.untouched.saturating_add_signed(growth);
        self.frame.probes |= growth == PAGE as i64;
        if self.untouched > PAGE {
            self.frame.leap.get_or_insert(step.ip());
        }
    }
}

/// Whether this is a step of an epilogue, if nothing but a jump follows.
pub fn tears_down(step: &Instruction) -> bool {
    match step.mnemonic() {
        Pop | Leave => true,
        Add => step.op0_register() == RSP && step.try_immediate(1).is_ok_and(|n| n as i64 > 0),
        Sub => step.op0_register() == RSP && step.try_immediate(1).is_ok_and(|n| (n as i64) < 0),
        _ => false,
    }
}
