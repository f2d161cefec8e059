//! Proves `pointers` for one function: that each indirect branch, and each code pointer that is
//! signed or leaves, is [trusted](value::Trust) (`docs/formats.md`).
//!
//! This file carries a `state` along every path, until it learns nothing new. `step` gives the effect
//! of one instruction, and `calls` that of the runtime's `routines`. A `value` has a `span`, so that
//! `tables` can read all the entries that an index reaches.

mod calls;
mod routines;
mod span;
mod state;
mod step;
mod tables;
mod value;

pub use routines::Routines;

use crate::callees::Role;
use crate::rules::{Fault, Rule};
use crate::surroundings::Surroundings;
use calls::Calls;
use hauberk_code::{Callee, Function, callee};
use hauberk_elf::{Record, abi};
use hauberk_isa::{Decoded, Flow, Instruction};
use iced_x86::Register::{RAX, RDX};
use routines::{Routine, claim};
use state::{Part, State};
use std::collections::BTreeSet;
use step::Machine;
use tables::Tables;
use value::{Trust, Value};

/// After so many changes at the start of a block, a span that still grows is a loop's counter.
const MOST_EXACT_JOINS: u32 = 3;

pub struct Pointers<'a, 'data> {
    file: &'a Surroundings<'a, 'data>,
    routines: &'a Routines,
    body: &'a Function,
    /// Asked of a call that runs into a block with other ways in.
    never_returns: &'a dyn Fn(Callee) -> bool,
    machine: Machine<'a, 'data>,
    calls: Calls,
    /// For each instruction that starts a block, its state and how often that has changed.
    states: Vec<Option<Box<(State, u32)>>>,
    is_target: Vec<bool>,
    is_reached: Vec<bool>,
    pending: BTreeSet<usize>,
    block: usize,
}

impl<'a, 'data> Pointers<'a, 'data> {
    /// Tells whether some check goes on after a violation. Data that looks like a table may have
    /// brought code into `body` that `is_anothers`. Only what is reached of that is proved here.
    pub fn prove(
        file: &'a Surroundings<'a, 'data>,
        routines: &'a Routines,
        body: &'a Function,
        record: &Record,
        is_anothers: &dyn Fn(u64) -> bool,
        never_returns: &'a dyn Fn(Callee) -> bool,
    ) -> Result<bool, Fault> {
        let code = &body.instructions;
        let mut is_target = vec![false; code.len()];
        let targets = body.targets.iter().chain(&body.labels);
        (targets.filter_map(|&at| code.index_of(at))).for_each(|index| is_target[index] = true);
        let mut proof = Self {
            file,
            routines,
            body,
            never_returns,
            machine: Machine::new(Tables::new(file, body)),
            calls: Calls::default(),
            states: vec![None; code.len()],
            is_target,
            is_reached: vec![false; code.len()],
            pending: BTreeSet::new(),
            block: 0,
        };
        proof.follow(body.entry, Value::TRUSTED)?;
        // What no known path reaches, such as the label of `__builtin_setjmp`, starts with nothing.
        for (index, instruction) in code.iter().enumerate() {
            let is_filler = instruction.is_padding() && claim(instruction).is_none();
            let is_left =
                !proof.is_reached[index] && !is_filler && instruction.flow() != Flow::Trap;
            if is_left && !is_anothers(instruction.ip()) {
                proof.follow(instruction.ip(), Value::EXPOSED)?;
            }
        }
        // The share of weaker checks is told from the records.
        match proof.calls.foreign_sites.first() {
            Some(&site) if record.foreign_sites == 0 => Err(Rule::WrongSite.at(code[site].ip())),
            _ => Ok(proof.calls.recovers),
        }
    }

    /// Follows all paths from `start`, at which `each` register is worth the same.
    fn follow(&mut self, start: u64, each: Value) -> Result<(), Fault> {
        (self.enter(start, &State::new(each))).map_err(|rule| rule.at(start))?;
        while !self.pending.is_empty() || self.calls.give_up_waiting() {
            self.pending.extend(self.calls.stale.drain(..));
            self.block = self.pending.pop_first().unwrap_or(self.block);
            self.run_block()?;
        }
        Ok(())
    }

    fn run_block(&mut self) -> Result<(), Fault> {
        let code = &self.body.instructions;
        let Some(mut state) = self.states[self.block].as_ref().map(|it| it.0.clone()) else {
            return Ok(());
        };
        for index in self.block..code.len() {
            self.is_reached[index] = true;
            let goes_on = self.run(index, &mut state);
            if !goes_on.map_err(|rule| rule.at(code[index].ip()))? || code.after(index).is_none() {
                break;
            }
            if self.is_target[index + 1] {
                self.enter_at(index + 1, &state);
                break;
            }
        }
        Ok(())
    }

    fn enter(&mut self, address: u64, state: &State) -> Result<(), Rule> {
        let block = self.body.instructions.index_of(address);
        self.enter_at(block.ok_or(Rule::Undecodable)?, state);
        Ok(())
    }

    fn enter_at(&mut self, block: usize, state: &State) {
        match self.states[block].as_deref_mut() {
            None => self.states[block] = Some(Box::new((state.clone(), 0))),
            Some((known, joins)) => match known.join(state, *joins >= MOST_EXACT_JOINS) {
                true => *joins += 1,
                false => return,
            },
        }
        self.pending.insert(block);
    }

    /// Runs one instruction, and tells whether the next one follows.
    fn run(&mut self, index: usize, state: &mut State) -> Result<bool, Rule> {
        let instruction = &self.body.instructions[index];
        match instruction.flow() {
            Flow::Invalid => return Err(Rule::Undecodable),
            Flow::Return | Flow::Trap => return Ok(false),
            Flow::Breakpoint => return Ok(!self.body.ends_block(index)),
            Flow::Call => return self.call(index, state),
            Flow::Jump | Flow::IndirectJump => return self.jump(index, state).map(|()| false),
            Flow::JumpIf => {
                let mut taken = state.clone();
                taken.suppose(instruction.condition_code(), true);
                self.jump(index, &mut taken)?;
                state.suppose(instruction.condition_code(), false);
            }
            Flow::OddJump => {
                self.machine.step(state, instruction);
                self.jump(index, &mut state.clone())?;
            }
            Flow::Nop => take_claim(instruction, state)?,
            _ => self.machine.step(state, instruction),
        }
        Ok(true)
    }

    /// What a call or jump goes to, with the value if it is indirect. That must be trusted.
    fn destination(
        &mut self,
        branch: &Instruction,
        state: &State,
    ) -> Result<(Callee<'data>, Option<Routine>, Option<Value>), Rule> {
        let mut callee = callee(self.file.image, branch);
        let mut target = None;
        if branch.direct_target().is_none() {
            let value = self.machine.operand(state, branch, 0);
            callee = value.span.constant().map_or(callee, Callee::Local);
            target = Some(value);
        }
        let mut routine = self.routines.of(self.file.note, callee);
        if let Some(Routine::Thunk(register)) = routine {
            target.map_or(Ok(()), Value::require)?;
            (callee, routine, target) = (Callee::Unknown, None, Some(state.get(register)));
        }
        target.map_or(Ok(()), Value::require)?;
        Ok((callee, routine, target))
    }

    fn jump(&mut self, index: usize, state: &mut State) -> Result<(), Rule> {
        let branch = &self.body.instructions[index];
        match branch.direct_target() {
            Some(target) if self.body.contains(target) => return self.enter(target, state),
            _ => {}
        }
        match self.destination(branch, state)? {
            (_, Some(routine), _) => self
                .calls
                .run(self.file.image, routine, (self.block, index), state)
                .map(drop),
            (.., Some(target)) => (self.machine.tables.targets(target).into_iter())
                .try_for_each(|label| self.enter(label, state)),
            _ => Ok(()),
        }
    }

    fn call(&mut self, index: usize, state: &mut State) -> Result<bool, Rule> {
        let (body, call) = (self.body, &self.body.instructions[index]);
        let (callee, routine, _) = self.destination(call, state)?;
        match (self.file.role(callee), routine) {
            (Role::Fail | Role::FailPointer, _) => return Ok(false),
            (Role::Recover, _) => {
                state.flags = state::Flags::Unknown;
                return Ok(true);
            }
            (_, Some(routine)) => {
                return self
                    .calls
                    .run(self.file.image, routine, (self.block, index), state);
            }
            _ => state.expose(),
        }
        if let Some((pad, _)) = body.landing(call) {
            self.enter(pad, state)?;
        }
        state.set(RAX, Value::TRUSTED);
        state.set(RDX, Value::TRUSTED);
        // What follows a call that never returns is another path's code, if it is any.
        Ok(body.sequel(index).is_some_and(|next| {
            !(body.landing_pads.contains(&next.ip())
                || body.is_target(next.ip())
                    && (self.file.never_returns(callee) || (self.never_returns)(callee)))
        }))
    }
}

fn take_claim(instruction: &Instruction, state: &mut State) -> Result<(), Rule> {
    let Some((number, register)) = claim(instruction) else {
        return Ok(());
    };
    let value = state.get(register);
    let claimed = match number {
        abi::CLAIM_ARRIVED => Value::TRUSTED,
        abi::CLAIM_TABLE => value.require().map(|()| Value::new(Trust::Vtable))?,
        _ => return value.require(),
    };
    Part::of(register).inspect(|&part| state.vouch(part, claimed));
    Ok(())
}
