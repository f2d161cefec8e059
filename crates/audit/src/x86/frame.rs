//! How a function grows its frame, and whether it lets out an address in it.
//!
//! This follows the order of the code, not the paths through it, which suits what compilers write.

use super::{bit, has_memory, is_call, stack_growth};
use iced_x86::Mnemonic::{Add, And, Bt, Cmp, Lea, Leave, Mov, Pop, Push, Sub, Test};
use iced_x86::Register::{RAX, RBP, RDI, RSP};
use iced_x86::{FlowControl, Instruction, OpKind, Register};

/// The gap below a stack is at least this large.
const PAGE: u64 = 4096;
/// As sets of registers: rcx, rdx, rsi, rdi, r8 and r9; and rbx, rbp and r12 to r15.
const ARGUMENTS: u16 = 0x03c6;
const CALLEE_SAVED: u16 = 0xf028;
const MOST_PARAMETERS: usize = 12;

/// Each address is that of the first instruction that shows it.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    /// It passes the address of a local to a call, or writes to a local by an index.
    pub exposed: Option<u64>,
    /// It passes the address of what seems to be a parameter.
    pub exposed_parameter: Option<u64>,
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

/// A place in the frame, as an operand spells it.
type Slot = (Register, i64);

pub struct Watch {
    pub frame: Frame,
    /// The registers, apart from rsp, that hold an address in the frame.
    addresses: u16,
    /// For each of them, what it points at.
    slots: [Slot; 16],
    /// Those of them that lie a variable distance below.
    lowered: u16,
    /// The registers that hold what the caller passed, and the slots in which that was stored.
    incoming: u16,
    parameters: Vec<Slot>,
    /// The size of the frame, as far as it was built before the first call.
    depth: i64,
    has_called: bool,
    has_frame_pointer: bool,
    /// By how much the stack has grown since it was last touched.
    untouched: u64,
    follows_call: bool,
    is_torn_down: bool,
}

impl Watch {
    pub fn new() -> Self {
        Self {
            frame: Frame::default(),
            addresses: 0,
            slots: Default::default(),
            lowered: 0,
            incoming: ARGUMENTS,
            parameters: Vec::new(),
            depth: 0,
            has_called: false,
            has_frame_pointer: false,
            untouched: 0,
            follows_call: false,
            is_torn_down: false,
        }
    }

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
        if !self.has_called {
            self.depth = self.depth.wrapping_add(stack_growth(step));
        }
        if step.mnemonic() == Push || step.memory_base() == RSP && step.mnemonic() != Lea {
            self.untouched = 0;
        }
        match step.op0_kind() {
            _ if step.op_count() == 0
                || matches!(step.mnemonic(), Cmp | Test | Bt | Push | Pop) => {}
            OpKind::Register if step.op0_register() == RSP => self.move_stack(step, follows_call),
            OpKind::Register => self.write_register(step),
            OpKind::Memory if step.op_count() > 1 => self.store(step),
            _ if step.is_string_instruction() => self.addresses &= CALLEE_SAVED,
            _ => {}
        }
    }

    fn transfer(&mut self, step: &Instruction, flow: FlowControl, leaves: bool) {
        if is_call(step) {
            self.pass_addresses(step.ip());
            self.has_called = true;
            self.incoming &= CALLEE_SAVED;
        }
        self.frame.has_tail_call |= leaves && self.is_torn_down;
        if flow != FlowControl::ConditionalBranch {
            self.addresses &= CALLEE_SAVED;
        }
        (self.untouched, self.is_torn_down) = (0, false);
    }

    fn pass_addresses(&mut self, at: u64) {
        let mut passed = self.addresses & ARGUMENTS;
        while passed != 0 && self.frame.exposed.is_none() {
            let slot = self.slots[passed.trailing_zeros() as usize];
            let is_parameter = self.parameters.contains(&slot)
                || slot.0 == RSP && slot.1 > self.depth
                || slot.0 == RBP && slot.1 > 0;
            match is_parameter {
                true => self.frame.exposed_parameter.get_or_insert(at),
                false => self.frame.exposed.get_or_insert(at),
            };
            passed &= passed - 1;
        }
    }

    /// The slot that an operand names without an index.
    fn slot(&self, step: &Instruction) -> Option<Slot> {
        let base = step.memory_base();
        (self.is_frame_base(base) && step.memory_index() == Register::None)
            .then(|| (base, step.memory_displacement64() as i64))
    }

    fn is_frame_base(&self, base: Register) -> bool {
        base == RSP || base == RBP && self.has_frame_pointer
    }

    fn store(&mut self, step: &Instruction) {
        let source = step.op1_register();
        match self.slot(step) {
            Some(slot)
                if self.incoming & bit(source) != 0 || source.is_xmm() && !self.has_called =>
            {
                if self.parameters.len() < MOST_PARAMETERS {
                    self.parameters.push(slot);
                }
            }
            None if self.is_frame_base(step.memory_base()) => {
                self.frame.exposed.get_or_insert(step.ip());
            }
            _ => {}
        }
    }

    fn write_register(&mut self, step: &Instruction) {
        let (to, from) = (step.op0_register(), step.op1_register());
        let (target, source, in_frame) = (bit(to), bit(from), self.addresses | bit(RSP));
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
        let is_address = is_address && to.is_gpr64();
        if is_address {
            self.slots[to.number()] = match step.mnemonic() {
                Mov if from == RSP => (RSP, 0),
                Mov => self.slots[source.trailing_zeros() as usize],
                _ => self.slot(step).unwrap_or_default(),
            };
        }
        self.has_frame_pointer |= (to, from, self.depth) == (RBP, RSP, size_of::<u64>() as i64);
        let put = |set: u16, is_in: bool| set & !target | if is_in { target } else { 0 };
        self.addresses = put(self.addresses, is_address);
        self.lowered = put(self.lowered, is_address && is_lowered);
        self.incoming = put(
            self.incoming,
            step.mnemonic() == Mov && self.incoming & source != 0,
        );
    }

    fn move_stack(&mut self, step: &Instruction, follows_call: bool) {
        let source = bit(step.op1_register());
        match step.mnemonic() {
            // As after `__rust_probestack`.
            Sub if source == bit(RAX) && follows_call => self.frame.probes = true,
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
