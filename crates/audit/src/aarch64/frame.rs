//! Reads how a function uses its frame.

use crate::frame::{self, Frame};
use hauberk_isa::aarch64::{
    FP, GENERAL, Instruction, LR, Memory, Operation, Operator, PRESERVED, Register, Registers, SP,
    Term, ZERO, each, span, x,
};
use hauberk_isa::{Decoded, Flow};

/// The gap below a stack is at least this large, whatever the size of a page. GCC probes in such steps.
const GAP: i64 = 64 << 10;
/// It does so this far above the stack pointer.
const HIGHEST_PROBE: i64 = 1 << 10;
/// Clang probes in these steps.
const SMALLEST_STEP: i64 = 4 << 10;
/// An eighth of the largest scalable vector.
const LARGEST_EIGHTH: i64 = 32;
const SMALLEST_IN_REGISTER: u64 = 256;
const ARGUMENTS: Registers = span(x(0), x(7));
const MOST_PARAMETERS: usize = 12;

/// What a general register holds.
#[derive(Clone, Copy, Default, PartialEq)]
enum Held {
    #[default]
    Other,
    /// What the caller passed.
    Incoming,
    Number(i64),
    /// An address in the frame, by its distance from the stack pointer at the entry.
    Address(i64),
    /// One that lies a variable distance below another, or a variable distance into an object.
    Lowered,
    Indexed,
}

impl Held {
    fn is_address(self) -> bool {
        matches!(self, Self::Address(_) | Self::Lowered | Self::Indexed)
    }
}

#[derive(Default)]
pub struct Watch {
    frame: Frame,
    registers: [Held; SP.index()],
    /// Those whose address has only been made to reach a distant part of the frame.
    bases: Registers,
    /// Where the latest jump leads, and the arguments that it takes there.
    carried: (u64, [Held; ARGUMENTS.count_ones() as usize]),
    /// The places in which what the caller passed was stored.
    parameters: Vec<i64>,
    /// The stack pointer.
    top: i64,
    /// That and the registers, as they were before an epilogue that other code may follow.
    body: (i64, [Held; SP.index()]),
    has_called: bool,
    frame_pointer: Option<i64>,
    /// By how much the stack has grown since it was last touched.
    untouched: i64,
    /// Where the code starts that runs on to here and touches no stack, and the latest growth in it.
    stretch: (u64, Option<u64>),
    /// Whether the latest uses of the stack were a growth by a step of probing, and a probe.
    probe_step: (bool, bool),
    is_torn_down: bool,
}

impl frame::Watch<Instruction> for Watch {
    fn new(start: u64) -> Self {
        let mut watch = Self {
            stretch: (start, None),
            ..Self::default()
        };
        each(ARGUMENTS).for_each(|it| watch.set(it, Held::Incoming));
        watch
    }

    fn step(&mut self, step: &Instruction, leaves: bool) {
        let operation = step.operation;
        if step.address == self.carried.0 {
            for (register, held) in each(ARGUMENTS)
                .zip(self.carried.1)
                .filter(|it| it.1.is_address())
            {
                self.set(register, held);
            }
        }
        self.frame.signs_return |= matches!(operation, Operation::Sign { .. });
        self.frame.authenticates_return |= matches!(
            operation,
            Operation::Authenticate
                | Operation::Return {
                    authenticates: true,
                    ..
                }
        );
        match step.flow() {
            Flow::Next | Flow::Landing | Flow::SystemCall => {}
            // Without optimisation, each block ends with a jump.
            Flow::Jump if !leaves && step.target() == step.end() => return,
            flow => return self.transfer(step, flow, leaves),
        }
        self.is_torn_down |= tears_down(step);
        match operation {
            Operation::Load {
                to, second, memory, ..
            } => self.access(step, memory, [to, second.unwrap_or(ZERO)], false),
            Operation::Store {
                from,
                second,
                memory,
                ..
            } => self.access(step, memory, [from, second.unwrap_or(ZERO)], true),
            _ => {}
        }
        let held = self.result(&operation);
        for register in each(operation.writes()) {
            match (register, operation) {
                (SP, Operation::Load { .. } | Operation::Store { .. }) => {}
                (SP, _) => self.move_stack(step, held),
                _ => self.set(register, held),
            }
        }
        if let (Some((FP, SP, _)), Held::Address(place), Some(_)) =
            (operation.displacement(), held, self.frame.saves_return)
        {
            self.frame_pointer.get_or_insert(place);
        }
    }

    fn passes_local_first(&self) -> bool {
        self.get(x(0)).is_address() && self.frame.variable.is_none()
    }

    fn frame(self) -> Frame {
        self.frame
    }
}

impl Watch {
    fn get(&self, register: Register) -> Held {
        match (register, self.frame_pointer) {
            (SP, _) => Held::Address(self.top),
            (FP, Some(place)) => Held::Address(place),
            _ => self
                .registers
                .get(register.index())
                .copied()
                .unwrap_or_default(),
        }
    }

    fn set(&mut self, register: Register, held: Held) {
        self.bases &= !register.bit();
        if let Some(known) = self.registers.get_mut(register.index()) {
            *known = held;
        }
    }

    fn term(&self, term: Term) -> Held {
        match (term, term.register().map(|it| self.get(it))) {
            (Term::Constant(number), _) => Held::Number(number),
            // A number that would fit into the instruction is where a counter starts.
            (_, Some(Held::Number(number))) if number.unsigned_abs() < SMALLEST_IN_REGISTER => {
                Held::Other
            }
            (Term::Scaled { shift, .. }, Some(Held::Number(number))) => {
                Held::Number(number << shift)
            }
            (_, Some(held)) if term.plain().is_some() => held,
            _ => Held::Other,
        }
    }

    fn result(&mut self, operation: &Operation) -> Held {
        match *operation {
            Operation::Set { value, .. } => Held::Number(value as i64),
            Operation::Insert {
                to, shift, bits, ..
            } => match self.get(to) {
                Held::Number(number) => Held::Number(
                    number & !(i64::from(u16::MAX) << shift) | i64::from(bits) << shift,
                ),
                _ => Held::Other,
            },
            Operation::Copy { from, is_wide, .. } => Some(self.get(from))
                .filter(|it| is_wide || !it.is_address())
                .unwrap_or_default(),
            Operation::Select {
                first,
                second,
                is_wide: true,
                ..
            } => [first, second]
                .map(|it| self.get(it))
                .into_iter()
                .find(|it| it.is_address())
                .unwrap_or_default(),
            Operation::AddScalable { from, eighths, .. } => match self.get(from) {
                Held::Address(place) => {
                    Held::Address(place.wrapping_add(i64::from(eighths) * LARGEST_EIGHTH))
                }
                held => held,
            },
            Operation::Compute {
                how,
                to,
                left,
                right,
                is_wide: true,
                ..
            } => match (how, self.get(left), self.term(right)) {
                (Operator::Add, Held::Address(place), Held::Number(size)) => {
                    Held::Address(place.wrapping_add(size))
                }
                (Operator::Subtract, Held::Address(place), Held::Number(size)) => {
                    Held::Address(place.wrapping_sub(size))
                }
                (Operator::Add | Operator::Subtract | Operator::And, held, Held::Number(_))
                    if held.is_address() =>
                {
                    held
                }
                (Operator::Subtract, held, size) if held.is_address() && !size.is_address() => {
                    Held::Lowered
                }
                (Operator::Add, first, second)
                    if first.is_address() != second.is_address() && to != SP =>
                {
                    Held::Indexed
                }
                _ => Held::Other,
            },
            Operation::SystemCall => {
                self.set(x(0), Held::Other);
                Held::Other
            }
            _ => Held::Other,
        }
    }

    /// A load into `registers`, or a store from them.
    fn access(
        &mut self,
        step: &Instruction,
        memory: Memory,
        registers: [Register; 2],
        stores: bool,
    ) {
        let (base, here) = (self.get(memory.base), step.address);
        let place = match (base, self.term(memory.offset)) {
            (Held::Address(place), Held::Number(offset)) => Some(place.wrapping_add(offset)),
            _ => None,
        };
        if memory.base == SP {
            self.grow(step, -i64::from(memory.advance));
            self.top = self.top.wrapping_add(memory.advance.into());
            let height = place.map_or(0, |it| it.wrapping_sub(self.top));
            self.touch(step, height.clamp(0, HIGHEST_PROBE));
            let is_probe = registers == [ZERO; 2];
            self.probe_step = (self.probe_step.0 && is_probe, is_probe);
            self.frame.probes |= self.probe_step == (true, true);
            (self.untouched, self.stretch) = (0, (step.end(), None));
        } else if place.is_some() && memory.advance == 0 {
            self.bases |= memory.base.bit();
        }
        if !stores {
            self.frame.reloads_return |= registers.contains(&LR) && place.is_some();
            return;
        }
        if registers.contains(&LR) && place.is_some() && !self.has_called {
            self.frame.saves_return.get_or_insert(here);
        }
        self.expose(
            (registers[0].bit() | registers[1].bit()) & !self.bases,
            here,
        );
        let is_indexed =
            place.is_none() && (base.is_address() || self.term(memory.offset).is_address());
        let walks = memory.base != SP && memory.advance > 0 && base.is_address();
        if (is_indexed || walks) && base != Held::Lowered {
            self.frame.exposed.get_or_insert(here);
        }
        let is_incoming =
            |it: Register| self.get(it) == Held::Incoming || it.is_vector() && !self.has_called;
        if let Some(place) = place.filter(|_| self.parameters.len() < MOST_PARAMETERS) {
            let Operation::Store { size, .. } = step.operation else {
                return;
            };
            let places = registers
                .into_iter()
                .zip([place, place.wrapping_add(size.into())]);
            let incoming = Vec::from_iter(places.filter(|it| is_incoming(it.0)).map(|it| it.1));
            self.parameters.extend(incoming);
        }
    }

    /// What `registers` hold goes to other code.
    fn expose(&mut self, registers: Registers, at: u64) {
        for register in each(registers & !FP.bit()) {
            match self.get(register) {
                Held::Address(place) if place >= 0 || self.parameters.contains(&place) => {
                    _ = self.frame.exposed_parameter.get_or_insert(at)
                }
                held if held.is_address() => _ = self.frame.exposed.get_or_insert(at),
                _ => {}
            }
        }
    }

    fn transfer(&mut self, step: &Instruction, flow: Flow, leaves: bool) {
        self.touch(step, 0);
        if step.is_call() {
            self.expose(ARGUMENTS & !self.bases, step.address);
            self.has_called = true;
        } else if self.probe_step == (true, true)
            && step.jump_target().is_some_and(|it| it < step.address)
        {
            (self.frame.probes, self.frame.probes_in_loop) = (true, true);
        }
        if let (start, Some(growth)) = self.stretch {
            if step
                .jump_target()
                .is_some_and(|head| (start..=growth).contains(&head))
            {
                self.frame.leap.get_or_insert(growth);
            }
        }
        self.frame.has_tail_call |= leaves && self.is_torn_down;
        // Clang's loop leaves between its growth and its probe.
        self.probe_step = (self.probe_step.0 && flow == Flow::JumpIf, false);
        if flow == Flow::Jump {
            let held = |it: Register| {
                if self.bases & it.bit() == 0 {
                    self.get(it)
                } else {
                    Held::Other
                }
            };
            self.carried = (step.target(), std::array::from_fn(|it| held(x(it as u32))));
        }
        if flow != Flow::JumpIf {
            each(!PRESERVED).for_each(|it| self.set(it, Held::Other));
            self.stretch = (step.end(), None);
        }
        match flow.falls_through() {
            true if !self.is_torn_down => self.body = (self.top, self.registers),
            true => {}
            false if self.is_torn_down => {
                self.top = self.body.0;
                each(PRESERVED & GENERAL).for_each(|it| self.set(it, self.body.1[it.index()]));
            }
            false => {}
        }
        (self.untouched, self.is_torn_down) = (0, false);
    }

    fn move_stack(&mut self, step: &Instruction, to: Held) {
        match to {
            Held::Address(place) => {
                let growth = self.top.wrapping_sub(place);
                self.top = place;
                // After a loop of probes, it is set to where that has led.
                let is_absolute = step.operation.stack_change() == 0;
                if !(is_absolute && self.frame.probes_in_loop) {
                    self.grow(step, growth);
                }
                self.probe_step.0 =
                    (SMALLEST_STEP..=GAP).contains(&growth) && growth.count_ones() == 1;
            }
            Held::Lowered => {
                self.frame.variable.get_or_insert(step.address);
                self.stretch.1 = Some(step.address);
            }
            _ => self.stretch = (step.end(), None),
        }
    }

    fn grow(&mut self, step: &Instruction, growth: i64) {
        match growth {
            0 => {}
            1.. => self.stretch.1 = Some(step.address),
            _ => self.stretch = (step.end(), None),
        }
        self.untouched = self.untouched.saturating_add(growth).max(0);
        self.touch(step, HIGHEST_PROBE);
    }

    /// Notes a leap, if even an access so far above the stack pointer would lie past the gap.
    fn touch(&mut self, step: &Instruction, height: i64) {
        if self.untouched - height > GAP {
            self.frame
                .leap
                .get_or_insert(self.stretch.1.unwrap_or(step.address));
        }
    }
}

/// Whether this is a step of an epilogue.
pub fn tears_down(step: &Instruction) -> bool {
    match step.operation {
        Operation::Compute {
            how: Operator::Add,
            to: SP,
            left: SP,
            ..
        } => true,
        operation => operation.stack_change() > 0,
    }
}
