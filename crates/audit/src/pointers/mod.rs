//! Proves `pointers` for one function: that each indirect branch, and each code pointer that is
//! signed or leaves, is [trusted](value::Trust) (`docs/formats.md`).
//!
//! This file carries a `state` along every path, until it learns nothing new. A processor's `steps` give
//! the effect of one instruction, and `calls` that of the runtime's `routines`. A `value` has a `span`, so
//! that `tables` can read all the entries that an index reaches.

mod calls;
mod routines;
pub mod span;
pub mod state;
mod steps;
mod tables;
pub mod value;

pub use routines::{Routines, Uses};
pub use steps::{Followed, Machine, Roles, Steps};

use crate::callees::Role;
use crate::rules::{Fault, Rule};
use crate::surroundings::Surroundings;
use calls::Calls;
use hauberk_code::{Callee, Function, callee};
use hauberk_elf::{Record, abi};
use hauberk_isa::Flow;
use routines::{Routine, claim};
use state::State;
use std::collections::BTreeSet;
use tables::Tables;
use value::{Trust, Value};

/// After so many changes at the start of a block, a span that still grows is a loop's counter.
const MOST_EXACT_JOINS: u32 = 3;

/// The state at the start of a block, and how often it has changed.
type Entrance<R> = (State<R>, u32);

pub struct Pointers<'a, 'data, I: Steps> {
    file: &'a Surroundings<'a, 'data>,
    routines: &'a Routines,
    body: &'a Function<I>,
    /// Asked of a call that runs into a block with other ways in.
    never_returns: &'a dyn Fn(Callee) -> bool,
    machine: Machine<'a, 'data, I>,
    calls: Calls,
    /// For each instruction that starts a block.
    states: Vec<Option<Box<Entrance<I::Register>>>>,
    is_target: Vec<bool>,
    is_reached: Vec<bool>,
    pending: BTreeSet<usize>,
    block: usize,
}

impl<'a, 'data, I: Steps> Pointers<'a, 'data, I> {
    /// Tells whether some check goes on after a violation. Data that looks like a table may have
    /// brought code into `body` that `is_anothers`. Only what is reached of that is proved here.
    pub fn prove(
        file: &'a Surroundings<'a, 'data>,
        routines: &'a Routines,
        body: &'a Function<I>,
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
            machine: Machine {
                tables: Tables::new(file, body),
                decoder: I::decoder(),
            },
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
            let is_filler = instruction.is_filler() && claim(instruction).is_none();
            let is_left =
                !proof.is_reached[index] && !is_filler && instruction.flow() != Flow::Trap;
            if is_left && !is_anothers(instruction.address()) {
                proof.follow(instruction.address(), Value::EXPOSED)?;
            }
        }
        // The share of weaker checks is told from the records.
        match proof.calls.foreign_sites.first() {
            Some(&site) if record.foreign_sites == 0 => {
                Err(Rule::WrongSite.at(code[site].address()))
            }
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
            if !goes_on.map_err(|rule| rule.at(code[index].address()))?
                || code.after(index).is_none()
            {
                break;
            }
            if self.is_target[index + 1] {
                self.enter_at(index + 1, &state);
                break;
            }
        }
        Ok(())
    }

    fn enter(&mut self, address: u64, state: &State<I::Register>) -> Result<(), Rule> {
        let block = self.body.instructions.index_of(address);
        self.enter_at(block.ok_or(Rule::Undecodable)?, state);
        Ok(())
    }

    fn enter_at(&mut self, block: usize, state: &State<I::Register>) {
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
    fn run(&mut self, index: usize, state: &mut State<I::Register>) -> Result<bool, Rule> {
        let instruction = &self.body.instructions[index];
        match instruction.flow() {
            _ if (self.file.switches).is_at(self.body.entry, instruction.address()) => {
                return Ok(false);
            }
            Flow::Invalid => return Err(Rule::Undecodable),
            Flow::Return | Flow::Trap => return Ok(false),
            Flow::Breakpoint => return Ok(!self.body.ends_block(index)),
            Flow::Call => return self.call(index, state),
            Flow::Jump | Flow::IndirectJump => return self.jump(index, state).map(|()| false),
            Flow::JumpIf => {
                let mut taken = state.clone();
                instruction.suppose(&self.machine, &mut taken, true);
                self.jump(index, &mut taken)?;
                instruction.suppose(&self.machine, state, false);
            }
            Flow::OddJump => {
                instruction.step(&mut self.machine, state);
                self.jump(index, &mut state.clone())?;
            }
            Flow::Nop => take_claim(instruction, state)?,
            _ => instruction.step(&mut self.machine, state),
        }
        Ok(true)
    }

    /// What a call or jump goes to, with the value if it is indirect. That must be trusted.
    fn destination(
        &mut self,
        branch: &I,
        state: &State<I::Register>,
    ) -> Result<(Callee<'data>, Option<Routine>, Option<Value>), Rule> {
        let mut callee = callee(self.file.image, branch);
        let mut target = None;
        if branch.direct_target().is_none() {
            let value = branch.destination(&mut self.machine, state);
            callee = value.span.constant().map_or(callee, Callee::Local);
            target = Some(value);
        }
        let mut routine = self.routines.of::<I>(self.file.note, callee);
        if let Some(Routine::Thunk(register)) = routine {
            target.map_or(Ok(()), Value::require)?;
            (callee, routine, target) = (Callee::Unknown, None, Some(state.value_in(register)));
        }
        target.map_or(Ok(()), Value::require)?;
        Ok((callee, routine, target))
    }

    fn jump(&mut self, index: usize, state: &mut State<I::Register>) -> Result<(), Rule> {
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

    fn call(&mut self, index: usize, state: &mut State<I::Register>) -> Result<bool, Rule> {
        let (body, call) = (self.body, &self.body.instructions[index]);
        let (callee, routine, _) = self.destination(call, state)?;
        match (self.file.role(callee), routine) {
            (Role::Fail | Role::FailPointer, _) => return Ok(false),
            (Role::Recover, _) => {
                state.flags = state::Flags::Unknown;
                state.lose(I::Register::ROLES.scratch_of_recovery);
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
        for result in I::Register::ROLES.results {
            state.set(result, Value::TRUSTED);
        }
        // What follows a call that never returns is another path's code, if it is any.
        Ok(body.sequel(index).is_some_and(|next| {
            !(body.landing_pads.contains(&next.address())
                || body.is_target(next.address())
                    && (self.file.never_returns(callee) || (self.never_returns)(callee)))
        }))
    }
}

fn take_claim<I: Steps>(instruction: &I, state: &mut State<I::Register>) -> Result<(), Rule> {
    let Some((number, register)) = claim(instruction) else {
        return Ok(());
    };
    let value = state.get(register);
    let claimed = match number {
        abi::CLAIM_ARRIVED => Value::TRUSTED,
        abi::CLAIM_TABLE => value.require().map(|()| Value::new(Trust::Vtable))?,
        _ => return value.require(),
    };
    register.part().inspect(|&part| state.vouch(part, claimed));
    Ok(())
}
