//! Reads how a function uses its frame.

use super::stack_growth;
use crate::frame::{self, Frame};
use hauberk_isa::x86_64::bit;
use hauberk_isa::{Decoded, Operands};
use iced_x86::Mnemonic::{Add, And, Bt, Cmp, Inc, Lea, Leave, Mov, Or, Pop, Push, Sub, Test, Xor};
use iced_x86::Register::{R10, R13, RAX, RBP, RCX, RDI, RSP};
use iced_x86::{ConditionCode, FlowControl, Instruction, OpKind, Register};

/// The gap below a stack is at least this large.
const PAGE: u64 = 4096;
/// As sets of registers: rcx, rdx, rsi, rdi, r8 and r9; and rbx, rbp and r12 to r15.
const ARGUMENTS: u16 = 0x03c6;
const CALLEE_SAVED: u16 = 0xf028;
const MOST_PARAMETERS: usize = 12;

/// A place in the frame, as an operand spells it.
type Slot = (Register, i64);

#[derive(Default)]
pub struct Watch {
    frame: Frame,
    /// The registers, apart from rsp, that hold an address in the frame.
    addresses: u16,
    /// For each of them, what it points at.
    slots: [Slot; 16],
    /// Where the latest jump leads, and those that it takes there.
    carried: (u64, u16),
    /// Those of them that lie a variable distance below, or more than a page.
    lowered: u16,
    /// Those that lie any distance below.
    below: u16,
    /// The registers that hold what the caller passed, and the slots in which that was stored.
    incoming: u16,
    parameters: Vec<Slot>,
    /// The size of the frame, as far as it was built before the first call.
    depth: i64,
    has_called: bool,
    has_frame_pointer: bool,
    /// By how much the stack has grown since it was last touched.
    untouched: u64,
    /// Where the code starts that runs on to here and touches no stack, and the latest growth in it.
    stretch: (u64, Option<u64>),
    /// Whether the latest uses of the stack were a growth by a page, and a probe.
    page_step: (bool, bool),
    /// The registers that hold a number which the code spells out.
    constants: u16,
    follows_call: bool,
    is_torn_down: bool,
}

impl frame::Watch<Instruction> for Watch {
    fn new(start: u64) -> Self {
        Self {
            incoming: ARGUMENTS,
            stretch: (start, None),
            ..Self::default()
        }
    }

    fn frame(self) -> Frame {
        self.frame
    }

    fn passes_local_first(&self) -> bool {
        self.addresses & bit(RDI) != 0 && self.frame.variable.is_none()
    }

    fn step(&mut self, step: &Instruction, leaves: bool) {
        if step.ip() == self.carried.0 {
            self.addresses |= self.carried.1;
        }
        let follows_call = std::mem::replace(&mut self.follows_call, step.is_call());
        match step.flow_control() {
            FlowControl::Next => {}
            flow => return self.transfer(step, flow, leaves),
        }
        self.is_torn_down |= tears_down(step);
        if !self.has_called {
            self.depth = self.depth.wrapping_add(stack_growth(step));
        }
        let (mnemonic, target) = (step.mnemonic(), step.op0_register());
        if matches!(mnemonic, Push | Pop | Leave) || step.memory_base() == RSP && mnemonic != Lea {
            self.touch(step);
        }
        match step.op0_kind() {
            // A frame that is aligned through another register saves that one.
            _ if mnemonic == Push && !matches!(target, RBP | R10 | R13) => {
                self.let_out(target, step)
            }
            _ if step.op_count() == 0 || matches!(mnemonic, Cmp | Test | Bt | Push | Pop) => {}
            OpKind::Register if target == RSP => self.move_stack(step, follows_call),
            OpKind::Register => self.write_register(step),
            OpKind::Memory if step.op_count() > 1 => self.store(step),
            _ if step.is_string_instruction() => {
                if self.constants & bit(RCX) == 0 && step.has_rep_prefix() {
                    self.let_out(RDI, step);
                }
                self.addresses &= CALLEE_SAVED;
            }
            _ => {}
        }
    }
}

impl Watch {
    fn touch(&mut self, step: &Instruction) {
        let is_probe = matches!(step.mnemonic(), Or | Xor | Mov | Cmp)
            && step.try_immediate(1).is_ok_and(|it| it == 0);
        self.page_step = (self.page_step.0 && is_probe, is_probe);
        self.frame.probes |= self.page_step == (true, true);
        (self.untouched, self.stretch) = (0, (step.next_ip(), None));
    }

    /// What `register` holds goes to other code, or is used to walk through memory.
    fn let_out(&mut self, register: Register, step: &Instruction) {
        self.expose(bit(register), step.ip());
    }

    fn transfer(&mut self, step: &Instruction, flow: FlowControl, leaves: bool) {
        if step.is_call() {
            self.expose(ARGUMENTS, step.ip());
            self.has_called = true;
            self.incoming &= CALLEE_SAVED;
        } else {
            self.frame.probes_in_loop |= self.page_step == (true, true);
        }
        if let (start, Some(growth)) = self.stretch {
            if step
                .jump_target()
                .is_some_and(|head| (start..=growth).contains(&head))
            {
                self.frame.leap.get_or_insert(growth);
            }
        }
        (self.page_step, self.constants) = ((false, false), 0);
        self.frame.has_tail_call |= leaves && self.is_torn_down;
        if flow == FlowControl::UnconditionalBranch {
            self.carried = (step.near_branch_target(), self.addresses & !CALLEE_SAVED);
        }
        if flow != FlowControl::ConditionalBranch {
            self.addresses &= CALLEE_SAVED;
            self.stretch = (step.next_ip(), None);
        }
        (self.untouched, self.is_torn_down) = (0, false);
    }

    fn expose(&mut self, registers: u16, at: u64) {
        let frame_pointer = if self.has_frame_pointer { bit(RBP) } else { 0 };
        let mut passed = self.addresses & registers & !frame_pointer;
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
        let (source, base, index) = (step.op1_register(), step.memory_base(), step.memory_index());
        self.let_out(source, step);
        // GCC 14 stores the address of the lowest local so. `__builtin_setjmp` has a frame pointer.
        if source == RSP && !self.has_frame_pointer && !self.is_frame_base(base) {
            self.frame.exposed.get_or_insert(step.ip());
        }
        let is_incoming = self.incoming & bit(source) != 0 || source.is_xmm() && !self.has_called;
        match self.slot(step) {
            Some(slot) if is_incoming && self.parameters.len() < MOST_PARAMETERS => {
                self.parameters.push(slot)
            }
            Some(_) => {}
            None if self.is_frame_base(base) => _ = self.frame.exposed.get_or_insert(step.ip()),
            None if index != Register::None => self.expose(bit(base) | bit(index), step.ip()),
            None => {}
        }
    }

    fn write_register(&mut self, step: &Instruction) {
        let (to, from) = (step.op0_register(), step.op1_register());
        let (target, source, in_frame) = (bit(to), bit(from), self.addresses | bit(RSP));
        let advances = match step.mnemonic() {
            Add => step.try_immediate(1).is_ok_and(|size| size as i64 > 0),
            mnemonic => mnemonic == Inc,
        };
        if advances {
            self.let_out(to, step);
        }
        let (is_address, is_lowered) = match step.mnemonic() {
            _ if step.condition_code() != ConditionCode::None => {
                (in_frame & (target | source) != 0, false)
            }
            Lea => (in_frame & bit(step.memory_base()) != 0, false),
            Mov => (in_frame & source != 0, self.lowered & source != 0),
            Sub if source != 0 => (in_frame & target != 0 && in_frame & source == 0, true),
            Add | Sub | And if step.displacement().is_none() => (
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
        let is_number = step.mnemonic() == Mov && step.try_immediate(1).is_ok();
        self.constants = put(self.constants, is_number);
        let descent = descent(step);
        let was_below = self.below
            & if step.mnemonic() == Mov {
                source
            } else {
                target
            }
            != 0;
        let is_below = is_lowered || descent > 0 || was_below && step.mnemonic() != Lea;
        self.lowered = put(
            self.lowered,
            is_address && (is_lowered || descent > PAGE as i64),
        );
        self.below = put(self.below, is_address && is_below);
        self.incoming = put(
            self.incoming,
            step.mnemonic() == Mov && self.incoming & source != 0,
        );
    }

    fn move_stack(&mut self, step: &Instruction, follows_call: bool) {
        let source = bit(step.op1_register());
        match step.mnemonic() {
            // As after `__rust_probestack`.
            Sub if source == bit(RAX) && follows_call => {
                (self.frame.probes, self.frame.probes_in_loop) = (true, true);
            }
            Sub if source != 0 => _ = self.frame.variable.get_or_insert(step.ip()),
            Mov if self.lowered & source != 0 => _ = self.frame.variable.get_or_insert(step.ip()),
            // The size of a frame of 2 GiB or more fits no operand.
            Add if self.constants & source != 0 && !self.frame.probes_in_loop => {
                self.frame.leap.get_or_insert(step.ip());
            }
            _ => {}
        }
        let growth = descent(step);
        if growth > 0 || step.mnemonic() == Mov && self.below & source != 0 {
            self.stretch.1 = Some(step.ip());
        } else if step.mnemonic() != And {
            self.stretch = (step.next_ip(), None);
        }
        self.untouched = self.untouched.saturating_add_signed(growth);
        self.page_step.0 = growth == PAGE as i64;
        self.frame.probes |= self.page_step == (true, true);
        if self.untouched > PAGE {
            self.frame.leap.get_or_insert(step.ip());
        }
    }
}

/// By what constant this lowers its register, or puts it below the stack pointer.
fn descent(step: &Instruction) -> i64 {
    match (step.mnemonic(), step.try_immediate(1)) {
        (Sub, Ok(size)) => size as i64,
        (Add, Ok(size)) => (size as i64).wrapping_neg(),
        (Lea, _) if step.memory_base() == RSP => {
            (step.memory_displacement64() as i64).wrapping_neg()
        }
        _ => 0,
    }
}

/// Whether this is a step of an epilogue.
pub fn tears_down(step: &Instruction) -> bool {
    match step.mnemonic() {
        Pop | Leave => true,
        Add => step.op0_register() == RSP && step.try_immediate(1).is_ok_and(|n| n as i64 > 0),
        Sub => step.op0_register() == RSP && step.try_immediate(1).is_ok_and(|n| (n as i64) < 0),
        _ => false,
    }
}

pub fn is_builtin_longjmp(code: &[Instruction], index: usize) -> bool {
    /// How many instructions without effect `diversify` may put between two others.
    const MOST_FILLERS: usize = 3;
    let before = code[..index].iter().rev().take(MOST_FILLERS + 1);
    let mut block =
        before.take_while(|it| it.flow_control() == FlowControl::Next && !tears_down(it));
    block.any(|it| {
        it.mnemonic() == Mov && it.op0_register() == RSP && it.op1_kind() == OpKind::Memory
    })
}
