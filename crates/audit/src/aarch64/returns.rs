//! What the proof of `returns` asks of a path.
//!
//! A path may leave when three things hold:
//! 1. x30 holds the return address that it was entered with. That has never left the registers, or was
//!    loaded from its slot with clearance: a check had passed, and the path had not called or stored
//!    through a pointer since. In a `no-write` function, it is enough to have done nothing since the
//!    prologue: no store, call or loop.
//! 2. Its frame pointer passed that check too, if the record says so, and sp does not come from one that
//!    has not.
//! 3. The window is as the caller left it, and has not been in memory unchecked.

use super::state::State;
use super::value::{Doubt, Value};
use super::{check, step, unwinding};
use crate::callees::Role;
use crate::returns::{Clearance, Destination, Path, denial};
use crate::rules::Rule;
use crate::shapes::Shape;
use hauberk_code::Function;
use hauberk_elf::Record;
use hauberk_isa::aarch64::{Instruction, LR, Operation, SP};

impl Path<Instruction> for State {
    type Tools = ();
    const RESUMES_AT_LABELS: bool = false;

    fn tools() {}

    fn at_entry(record: &Record) -> Self {
        Self::new(Clearance::unchecked(record))
    }

    fn clearance(&self) -> Clearance {
        self.clearance
    }

    fn is_failing(&self) -> bool {
        self.failing
    }

    fn has_committed(&self) -> bool {
        self.committed
    }

    fn height(&self) -> Option<i64> {
        self.get(SP).fixed()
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
        body: &Function<Instruction>,
        (): &mut (),
    ) -> Result<bool, Rule> {
        Ok(step::step(self, instruction, body))
    }

    fn suppose(&mut self, branch: &Instruction, is_taken: bool) -> bool {
        match branch.operation {
            Operation::JumpIf(test, _) => check::suppose(self, test, is_taken),
            _ => true,
        }
    }

    fn destination(&self, branch: &Instruction) -> Destination {
        match branch.operation {
            Operation::JumpTo(register) => match self.get(register) {
                Value::Case(table) => Destination::Case(table),
                _ => Destination::Unknown,
            },
            _ => Destination::Unknown,
        }
    }

    fn leave(&self, exit: &Instruction, record: &Record) -> Result<bool, Rule> {
        let through = match exit.operation {
            Operation::Return { through, .. } => through,
            _ => LR,
        };
        match (self.get(through), self.clearance, self.get(SP)) {
            (Value::ReturnAddress, ..) => {}
            (_, Clearance::Denied(rule), _) => return Err(denial(record, rule)),
            (Value::DoubtfulCopy, ..) => return Err(Rule::FrameUnchecked),
            (.., Value::InFrame) => return Err(Rule::StackLost),
            _ => return Err(Rule::WrongSlot),
        }
        if self.doubts_frame
            || matches!(self.get(SP), Value::Stack(place) if place.doubt == Doubt::Saved)
        {
            return Err(Rule::FrameUnchecked);
        }
        if self.slot.is_some() && self.height().is_none() {
            return Err(Rule::StackLost);
        }
        if record.keeps_window() && !self.has_callers_window() {
            return Err(Rule::WindowLost);
        }
        Ok(false)
    }

    fn call(&mut self, role: Role, record: &Record) -> Result<(), Rule> {
        check::call(self, role, record)
    }

    fn pop(&mut self, bytes: i64) {
        self.set(SP, self.get(SP).displaced(bytes));
    }

    fn suppose_pop(&mut self, next: &Instruction) {
        self.pop((-next.operation.stack_change()).max(0));
        self.may_have_popped = true;
    }

    fn note_in(instruction: &Instruction) -> Option<i64> {
        unwinding::note_in(instruction)
    }

    fn fits(&self, shape: Shape, _: i64) -> bool {
        unwinding::fits(shape, self)
    }
}
