//! What the proof of `returns` asks of a path.
//!
//! A path may leave when four things hold:
//! 1. Its clearance allows it: a check has passed, and it has not called or stored through a
//!    pointer since. In a `no-write` function, or ahead of a `mac` function's prologue, it is
//!    enough to have done nothing: no store, call or loop.
//! 2. The top of the stack holds the return address that it was entered with.
//! 3. rbp holds the caller's frame pointer, if the record says that this is covered.
//! 4. The window is as the caller left it, and has not been in memory unchecked.

use super::check::{recover, return_from, suppose};
use super::state::{RETURN_SLOT, State, Value, WORD};
use super::step::{displaced, operand, step};
use super::{stack_growth, unwinding, window};
use crate::callees::Role;
use crate::returns::{Clearance, Destination, Path, denial};
use crate::rules::Rule;
use crate::shapes::Shape;
use hauberk_code::Function;
use hauberk_elf::Record;
use hauberk_isa::Decoded;
use iced_x86::Register::{R11, RBP, RSP};
use iced_x86::{Instruction, InstructionInfoFactory};

impl Path<Instruction> for State {
    type Tools = InstructionInfoFactory;
    const RESUMES_AT_LABELS: bool = true;

    fn tools() -> Self::Tools {
        InstructionInfoFactory::new()
    }

    fn at_entry(record: &Record) -> Self {
        Self::at_entry(Clearance::unchecked(record))
    }

    fn clearance(&self) -> Clearance {
        self.clearance
    }

    fn is_failing(&self) -> bool {
        self.failing
    }

    fn has_committed(&self) -> bool {
        self.committed.is_some()
    }

    fn height(&self) -> Option<i64> {
        match self.get(RSP) {
            Value::Stack(offset) => Some(offset - RETURN_SLOT),
            _ => None,
        }
    }

    fn is_of_kind(&self, other: &Self) -> bool {
        self.is_of_kind(other)
    }

    fn join(&mut self, other: &Self) -> bool {
        self.join(other)
    }

    fn step(
        &mut self,
        instruction: &Instruction,
        _: &Function,
        tools: &mut Self::Tools,
    ) -> Result<bool, Rule> {
        step(self, instruction, tools).map(|()| false)
    }

    fn suppose(&mut self, branch: &Instruction, is_taken: bool) -> bool {
        (branch.jumps_if_equal()).is_none_or(|zero| suppose(self, zero == is_taken))
    }

    fn destination(&self, branch: &Instruction) -> Destination {
        match operand(self, branch, 0) {
            Value::Constant(address) => Destination::Constant(address),
            Value::Near(label) => Destination::Near(label),
            Value::Label { table, base } => Destination::Label { table, base },
            Value::Target(table) => Destination::Case(table),
            _ => Destination::Unknown,
        }
    }

    fn leave(&self, _: &Instruction, record: &Record) -> Result<bool, Rule> {
        if let Clearance::Denied(rule) = self.clearance {
            return Err(denial(record, rule));
        }
        let Value::Stack(top) = self.get(RSP) else {
            return Err(Rule::StackLost);
        };
        if self.load(top) != Value::ReturnAddress {
            return Err(Rule::WrongSlot);
        }
        if record.frame_pointer && self.get(RBP) != Value::CallerFrame {
            return Err(Rule::FrameUnchecked);
        }
        if record.keeps_window() && !window::is_callers(self) {
            return Err(Rule::WindowLost);
        }
        Ok(self.clearance == Clearance::Quiet)
    }

    fn call(&mut self, role: Role, record: &Record) -> Result<(), Rule> {
        match role {
            Role::Recover => recover(self),
            Role::Spill { with_frame } => {
                let frame = window::frame_covered(self, with_frame)?;
                return_from(role, self);
                window::spill(self, frame, record.keeps_window())?;
            }
            Role::Fill { with_frame } => {
                let frame = window::frame_covered(self, with_frame)?;
                return_from(role, self);
                window::fill(self, frame);
            }
            Role::Pointer | Role::Ticket => {
                if let (Role::Ticket, Value::Stack(ticket)) = (role, self.get(R11)) {
                    self.store(ticket, WORD, Value::Unknown);
                }
                return_from(role, self);
                self.end_quiet();
            }
            _ => return_from(role, self),
        }
        Ok(())
    }

    fn pop(&mut self, bytes: i64) {
        self.set(RSP, displaced(self.get(RSP), bytes));
    }

    fn suppose_pop(&mut self, next: &Instruction) {
        self.pop(stack_growth(next));
    }

    fn note_in(instruction: &Instruction) -> Option<i64> {
        unwinding::note_in(instruction)
    }

    fn fits(&self, shape: Shape, pushed: i64) -> bool {
        unwinding::fits(shape, self, pushed)
    }
}
