//! Carries the addresses in registers along the paths through one function, and reads its jump tables.
//!
//! The two halves of an address belong together on every path, so each instruction is visited once, by
//! the first path that reaches it. Steps that may never be taken come last. A `switch` adds a number
//! from its table to a label:
//!
//! ```text
//! ldrb w9,[table,index]; adr x8,label; add x8,x8,x9,lsl #2; br x8
//! ```
//!
//! That addition is made to name the table.

use super::addresses::{Addresses, Known};
use crate::{Encoding, Function, Survey};
use hauberk_isa::aarch64::{
    Condition, INSTRUCTION_SIZE, Instruction, Operation, Operator, Register, Term, Test,
};
use hauberk_isa::{Decoded, Link};
use std::collections::{BTreeSet, VecDeque};

struct Walk<'a, 'data> {
    function: &'a mut Function<Instruction>,
    file: &'a Survey<'a, 'data>,
    /// For each instruction, how many jumps lead there, and whether it has been visited.
    jumps: Vec<u8>,
    is_seen: Vec<bool>,
    sure: Vec<(usize, Addresses)>,
    doubtful: VecDeque<(usize, Addresses)>,
    /// As they are at a computed jump, and so at the labels.
    at_labels: Addresses,
}

pub fn follow(function: &mut Function<Instruction>, file: &Survey) {
    let code = &function.instructions;
    let mut jumps = vec![0u8; code.len()];
    for index in code
        .iter()
        .filter_map(|it| code.index_of(it.jump_target()?))
    {
        jumps[index] = jumps[index].saturating_add(1);
    }
    let mut walk = Walk {
        sure: Vec::from_iter(
            code.index_of(function.entry)
                .map(|it| (it, Addresses::default())),
        ),
        is_seen: vec![false; jumps.len()],
        jumps,
        function,
        file,
        doubtful: VecDeque::new(),
        at_labels: Addresses::default(),
    };
    for left in 0..walk.jumps.len() {
        while let Some((index, state)) = walk.sure.pop().or_else(|| walk.doubtful.pop_front()) {
            walk.run(index, state);
        }
        if !walk.is_seen[left] {
            walk.sure.push((left, walk.at_labels.clone()));
        }
    }
}

impl Walk<'_, '_> {
    fn run(&mut self, first: usize, mut state: Addresses) {
        let mut compared: Option<(Register, u64)> = None;
        for index in first..self.jumps.len() {
            if std::mem::replace(&mut self.is_seen[index], true) {
                return;
            }
            let mut step = self.function.instructions[index];
            let is_run_into = index > 0 && self.function.instructions[index - 1].falls_through();
            if index == first || self.jumps[index] > 0 {
                state.joined = step.address;
            }
            if self.jumps[index].saturating_add(is_run_into.into()) > 1 {
                state.forget_bounds();
                compared = None;
            }
            let table = self.table(&step, &state);
            state.step(self.file.image, &mut step);
            if let Some((table, cases)) = table {
                step.named = (Link::Address, table);
                self.doubtful
                    .extend(cases.into_iter().map(|case| (case, state.clone())));
            }
            // Some forms of `pac-ret` name the instruction that signs. That is no label.
            let named = step
                .named_address()
                .and_then(|it| self.function.instructions.index_of(it));
            if named.is_some_and(|it| {
                it != 0
                    && matches!(
                        self.function.instructions[it].operation,
                        Operation::Sign { .. }
                    )
            }) {
                step.named = (Link::None, 0);
            }
            self.function.instructions.0[index] = step;
            compared = match step.operation {
                Operation::Compute {
                    how: Operator::Subtract,
                    to,
                    left,
                    right: Term::Constant(last),
                    sets_flags: true,
                    ..
                } if to != left => Some((left, last as u64)),
                it => compared.filter(|(register, _)| {
                    !it.sets_flags() && !step.is_call() && it.writes() & register.bit() == 0
                }),
            };
            let code = &self.function.instructions;
            let pad = step
                .is_call()
                .then(|| self.function.landing(&step))
                .flatten();
            let target = step.jump_target().or(pad.map(|it| it.0));
            if let Some(target) = target
                .and_then(|it| code.index_of(it))
                .filter(|&it| !self.is_seen[it])
            {
                let mut taken = state.clone();
                bound(&mut taken, compared, &step, true);
                self.sure.push((target, taken));
            }
            bound(&mut state, compared, &step, false);
            if let Operation::JumpTo(_) = step.operation {
                self.at_labels = state.clone();
            }
            if !step.falls_through() || code.after(index).is_none() {
                return;
            }
            if step.is_call() && self.function.ends_block(index) {
                return self.doubtful.push_back((index + 1, state));
            }
        }
    }

    /// If `sum` adds an entry to a label, notes the table, and gives it with its cases.
    fn table(&mut self, sum: &Instruction, state: &Addresses) -> Option<(u64, Vec<usize>)> {
        let Operation::Compute {
            how: Operator::Add,
            left,
            right:
                right @ Term::Scaled {
                    register,
                    bytes,
                    is_signed: extends,
                    shift,
                },
            is_wide: true,
            ..
        } = sum.operation
        else {
            return None;
        };
        let (base, entry) = match state.get(left) {
            entry @ Known::Entry { .. } => (right.plain()?, entry),
            _ => (left, state.get(register)),
        };
        let Known::Entry {
            table,
            size,
            is_signed,
            count,
        } = entry
        else {
            return None;
        };
        let (image, function) = (self.file.image, &mut *self.function);
        let label = state
            .address(image, base)
            .filter(|&it| function.has_indirect_jump && function.contains(it))?;
        let how = Encoding::Scaled {
            label,
            size: size.into(),
            shift,
            is_signed: is_signed || extends && bytes == size,
        };
        let code = &function.instructions;
        let entries = self.file.tables.targets(image, table, how);
        let cases: BTreeSet<u64> = (entries.take(count.map_or(usize::MAX, |it| it as usize)))
            .take_while(|&to| code.index_of(to).is_some() || function.is_end(to))
            .filter(|&to| code.index_of(to).is_some())
            .collect();
        let indices = Vec::from_iter(cases.iter().filter_map(|&it| code.index_of(it)));
        // A label that a compiler has made for its own table is not one that the program takes.
        let near = sum.address.wrapping_sub(2 * INSTRUCTION_SIZE)..sum.address;
        if let Some(maker) = near.step_by(INSTRUCTION_SIZE as usize).chain(state.maker(base).filter(|_| shift != 0)).filter_map(|at| code.index_of(at))
            .find(|&it| matches!(code[it].operation, Operation::Locate { to, address } if (to, address) == (base, label)))
        {
            function.instructions.0[maker].named = (Link::None, 0);
        }
        function.targets.extend(&cases);
        let known = function
            .tables
            .entry(table)
            .or_insert((how, BTreeSet::new()));
        known.1.extend(cases);
        for &case in &indices {
            self.jumps[case] = self.jumps[case].saturating_add(2);
        }
        Some((table, indices))
    }
}

/// Notes what one side of a branch shows of the register that was `compared` with a number.
fn bound(
    state: &mut Addresses,
    compared: Option<(Register, u64)>,
    branch: &Instruction,
    is_taken: bool,
) {
    if let (Some((register, number)), Operation::JumpIf(Test::Flags(condition), _)) =
        (compared, branch.operation)
    {
        match if is_taken {
            condition
        } else {
            condition.opposite()
        } {
            Condition::LowerOrSame => state.set(register, Known::AtMost(number)),
            Condition::Lower => state.set(register, Known::AtMost(number.wrapping_sub(1))),
            _ => {}
        }
    }
}
