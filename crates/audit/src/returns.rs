//! Proves `returns` for one function: carries a processor's [`Path`] along every way through it, until
//! that learns nothing new.
//!
//! The path says whether it may leave. The failing side of a check never may: it leads straight to a
//! report.

use crate::callees::Role;
use crate::processor::Processor;
use crate::quiet::QuietPaths;
use crate::rules::{Fault, Rule};
use crate::shapes::{Personality, Shape, prove_call};
use crate::surroundings::Surroundings;
use hauberk_code::{Callee, Encoding, Function, callee, taken_address};
use hauberk_elf::{Method, Record};
use hauberk_isa::{Flow, Link};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// More kinds of path than this never meet in a compiler's output.
const MOST_PATH_KINDS: usize = 32;

/// Whether the return address on the stack may be used now. Greater is worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clearance {
    Checked,
    /// It has not stored or called since the entry.
    Quiet,
    Denied(Rule),
}

impl Clearance {
    /// That of a return address which has just been stored.
    pub fn unchecked(record: &Record) -> Self {
        match record.method {
            Method::NoWrite | Method::Mac | Method::Assembly => Self::Quiet,
            _ => Self::Denied(Rule::UncheckedExit),
        }
    }
}

/// The finding for a way out that has no clearance.
pub fn denial(record: &Record, rule: Rule) -> Rule {
    match record.method {
        Method::NoWrite => Rule::DoesWrite,
        _ => rule,
    }
}

/// What is known of where an indirect branch goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    Unknown,
    Constant(u64),
    /// This address plus an unknown amount, as in `goto *(&&label + offset)`.
    Near(u64),
    /// `base` plus an entry of `table`, which holds differences of labels.
    Label {
        table: u64,
        base: u64,
    },
    /// A target of the jump table at this address, if that is known.
    Case(Option<u64>),
}

/// What is known at one point of a function, on some paths to it.
pub trait Path<I>: Clone {
    /// What it needs to read an instruction.
    type Tools;
    /// Whether the processor has `__builtin_setjmp`.
    const RESUMES_AT_LABELS: bool;

    fn tools() -> Self::Tools;
    fn at_entry(record: &Record) -> Self;
    fn clearance(&self) -> Clearance;
    /// Whether it is on the failing side of a check.
    fn is_failing(&self) -> bool;
    fn has_committed(&self) -> bool;
    /// How far the stack pointer lies above its place at the entry, if that is known.
    fn height(&self) -> Option<i64>;
    /// Only paths of one kind are joined.
    fn is_of_kind(&self, other: &Self) -> bool;
    /// Keeps only what also holds in `other`, and tells whether that is less.
    fn join(&mut self, other: &Self) -> bool;
    /// Runs what is no call, and tells whether that relies on a [quiet](Clearance::Quiet) path.
    fn step(
        &mut self,
        instruction: &I,
        body: &Function<I>,
        tools: &mut Self::Tools,
    ) -> Result<bool, Rule>;
    /// Narrows it to one side of a conditional branch, if there is such a side.
    fn suppose(&mut self, branch: &I, is_taken: bool) -> bool;
    fn destination(&self, branch: &I) -> Destination;
    /// Whether it may return or make a tail call, and if so whether that relies on a quiet path.
    fn leave(&self, exit: &I, record: &Record) -> Result<bool, Rule>;
    /// Runs a call that comes back.
    fn call(&mut self, role: Role, record: &Record) -> Result<(), Rule>;
    /// A callee or an unwinder has moved the stack pointer up.
    fn pop(&mut self, bytes: i64);
    /// The callee that has just returned may have popped its arguments. `next` follows the call.
    fn suppose_pop(&mut self, next: &I);
    /// The number in an instruction, if it is a note on the call before it.
    fn note_in(instruction: &I) -> Option<i64>;
    /// Whether the runtime would find the slot and the area, with `pushed` bytes of arguments.
    fn fits(&self, shape: Shape, pushed: i64) -> bool;
}

/// What the machine code does not say about calls, and an attempt at a proof supposes.
#[derive(Clone, Copy)]
pub struct Assumptions<'a> {
    /// Asked of a call that runs into a block with other ways in.
    pub never_returns: &'a dyn Fn(Callee) -> bool,
    /// A call that is followed at once by a growth of the stack has popped that much.
    pub callees_pop: bool,
}

pub struct Paths<'a, 'data, I: Processor> {
    file: &'a Surroundings<'a, 'data>,
    body: &'a Function<I>,
    record: &'a Record,
    assumptions: Assumptions<'a>,
    /// One for each part.
    personalities: Vec<Personality>,
    tools: <I::Path as Path<I>>::Tools,
    /// For the first instruction of each block, one state for each kind of path.
    states: FxHashMap<usize, Vec<I::Path>>,
    pending: BTreeSet<(usize, usize)>,
    block: usize,
    quiet: QuietPaths,
    recovers: bool,
    /// Some indirect jump may have more targets than were followed.
    guessed: bool,
    /// Reported last, since it often follows from another fault.
    unwinding: Option<Fault>,
}

impl<'a, 'data, I: Processor> Paths<'a, 'data, I> {
    /// Proves the record's claim, and tells whether some check goes on after a violation.
    pub fn prove(
        file: &'a Surroundings<'a, 'data>,
        body: &'a Function<I>,
        record: &'a Record,
        assumptions: Assumptions<'a>,
    ) -> Result<bool, Fault> {
        let mut flow = Self {
            file,
            body,
            record,
            assumptions,
            personalities: (body.parts.iter())
                .map(|part| Personality::of::<I>(file, part.start))
                .collect(),
            tools: I::Path::tools(),
            states: FxHashMap::default(),
            pending: BTreeSet::new(),
            block: usize::MAX,
            quiet: QuietPaths::default(),
            recovers: false,
            // Its dead code may be a second entry.
            guessed: record.is_assembly(),
            unwinding: None,
        };
        (flow.enter(body.entry, &I::Path::at_entry(record))).map_err(|rule| rule.at(body.entry))?;
        while let Some((block, kind)) = flow.pending.pop_first() {
            flow.block = block;
            flow.run_block(flow.states[&block][kind].clone())?;
        }
        if let Some(address) = flow.quiet.exit_after_loop() {
            return Err(denial(record, Rule::UncheckedExit).at(address));
        }
        // Code that nothing is known to reach is dead, unless a jump was misread.
        match flow.guessed.then(|| flow.orphan()).flatten() {
            Some(address) => Err(Rule::UnknownJump.at(address)),
            None => flow.unwinding.map_or(Ok(flow.recovers), Err),
        }
    }

    /// The first code to which no path leads, not even over a branch that is never taken.
    fn orphan(&self) -> Option<u64> {
        let code = &self.body.instructions;
        let mut entered = BTreeSet::from_iter(self.states.keys().copied());
        loop {
            let reached = code.reached(|index| entered.contains(&index));
            let orphan = code.orphan(&reached)?;
            let known = entered.len();
            let live = code.iter().zip(reached).filter(|&(_, reached)| reached);
            entered.extend(live.filter_map(|(it, _)| code.index_of(it.direct_target()?)));
            if entered.len() == known {
                return Some(orphan);
            }
        }
    }

    fn run_block(&mut self, mut state: I::Path) -> Result<(), Fault> {
        let body = self.body;
        for (index, instruction) in body.instructions.iter().enumerate().skip(self.block) {
            let located = |rule: Rule| rule.at(instruction.address());
            if !self.run(index, &mut state).map_err(located)? {
                break;
            }
            match body.instructions.after(index) {
                Some(next)
                    if body.is_target(next.address()) || instruction.flow() == Flow::Halt =>
                {
                    return self.enter(next.address(), &state).map_err(located);
                }
                Some(_) => {}
                None => return dead_end(&state).map(drop).map_err(located),
            }
        }
        Ok(())
    }

    /// Runs one instruction, and tells whether the next one follows.
    fn run(&mut self, index: usize, state: &mut I::Path) -> Result<bool, Rule> {
        let instruction = &self.body.instructions[index];
        match instruction.flow() {
            _ if (self.file.switches).is_at(self.body.entry, instruction.address()) => {
                dead_end(state)
            }
            Flow::Invalid => Err(Rule::Undecodable),
            Flow::Call => self.call(index, state),
            Flow::Return => self.leave(instruction, state).map(|()| false),
            Flow::Jump => self.jump(instruction, state).map(|()| false),
            Flow::IndirectJump => self.jump_indirectly(index, state).map(|()| false),
            Flow::Trap => dead_end(state),
            Flow::JumpIf | Flow::OddJump => self.branch(instruction, state),
            // At the end of a block, it is a trap.
            Flow::Breakpoint => dead_end(state).map(|_| !self.body.ends_block(index)),
            _ => {
                if state.step(instruction, self.body, &mut self.tools)? {
                    self.quiet.add_exit(self.block, instruction.address());
                }
                self.resume_at_label(instruction, state).map(|()| true)
            }
        }
    }

    fn enter(&mut self, address: u64, state: &I::Path) -> Result<(), Rule> {
        let block = self
            .body
            .instructions
            .index_of(address)
            .ok_or(Rule::Undecodable)?;
        if state.clearance() == Clearance::Quiet {
            self.quiet.add_edge(self.block, block);
        }
        let states = self.states.entry(block).or_default();
        if let Some(known) = states.iter().position(|other| other.is_of_kind(state)) {
            if states[known].join(state) {
                self.pending.insert((block, known));
            }
        } else if states.len() < MOST_PATH_KINDS {
            self.pending.insert((block, states.len()));
            states.push(state.clone());
        } else {
            return Err(Rule::TooComplex);
        }
        Ok(())
    }

    fn leave(&mut self, instruction: &I, state: &I::Path) -> Result<(), Rule> {
        dead_end(state)?;
        if self.record.method == Method::NoReturn {
            return Err(Rule::DoesReturn);
        }
        if state.leave(instruction, self.record)? {
            self.quiet.add_exit(self.block, instruction.address());
        }
        Ok(())
    }

    fn branch(&mut self, instruction: &I, state: &mut I::Path) -> Result<bool, Rule> {
        dead_end(state)?;
        state.step(instruction, self.body, &mut self.tools)?;
        let mut taken = state.clone();
        if taken.suppose(instruction, true) {
            self.jump(instruction, &taken)?;
        }
        Ok(state.suppose(instruction, false))
    }

    fn jump(&mut self, instruction: &I, state: &I::Path) -> Result<(), Rule> {
        let target = instruction.target();
        let calls_itself = target == self.body.entry && state.clearance() == Clearance::Checked;
        if self.body.contains(target) && !calls_itself {
            return self.enter(target, state);
        }
        let callee = callee(self.file.image, instruction);
        if self.file.role(callee) == Role::Fail {
            return Ok(());
        }
        // A branch that cannot be taken may name an empty block at the very end.
        let is_empty_block = self.body.is_end(target) && self.file.map.region_at(target).is_none();
        if is_empty_block || self.file.never_returns(callee) {
            return dead_end(state).map(drop);
        }
        self.leave(instruction, state)
    }

    fn jump_indirectly(&mut self, index: usize, state: &I::Path) -> Result<(), Rule> {
        dead_end(state)?;
        let body = self.body;
        let instruction = &body.instructions[index];
        let target = state.destination(instruction);
        let is_certain = match target {
            Destination::Case(table) => table.is_some_and(|table| body.tables.contains_key(&table)),
            // Only a tail call has a check before it.
            _ => state.clearance() == Clearance::Checked,
        };
        self.guessed |= !is_certain || !body.labels.is_empty();
        let mut targets = Vec::new();
        match target {
            Destination::Constant(label) if body.labels.contains(&label) => targets.push(label),
            Destination::Near(label) if body.labels.contains(&label) => {
                targets.extend(&body.labels)
            }
            Destination::Label { table, base } if body.instructions.index_of(base).is_some() => {
                targets.extend(self.file.labels_from(body, table, base));
                targets.extend(body.labels.iter().chain([&base]));
            }
            Destination::Case(Some(table)) if body.tables.contains_key(&table) => {
                targets.extend(&body.tables[&table].1);
            }
            // A relative table of which the address was lost, say in a spill.
            Destination::Case(None) if !body.tables.is_empty() && state.height() != Some(0) => {
                let relative = body
                    .tables
                    .values()
                    .filter(|(how, _)| *how != Encoding::Absolute);
                targets.extend(
                    relative
                        .flat_map(|(_, targets)| targets)
                        .chain(&body.labels),
                );
            }
            _ if I::is_builtin_longjmp(&body.instructions, index) => {}
            _ if self
                .file
                .never_returns(callee(self.file.image, instruction)) => {}
            _ => {
                // A computed goto, or a tail call. With the frame still up, it is not the latter.
                let frame_is_up = !matches!(state.height(), Some(0..));
                let stays_inside = frame_is_up && !body.labels.is_empty();
                if !stays_inside {
                    let may_stay =
                        frame_is_up || !body.labels.is_empty() || target == Destination::Case(None);
                    let left = self.leave(instruction, state);
                    left.map_err(|rule| if may_stay { Rule::UnknownJump } else { rule })?;
                }
                if stays_inside || state.clearance() != Clearance::Checked {
                    targets.extend(&body.labels);
                }
                if target == Destination::Case(None) {
                    targets.extend(body.tables.values().flat_map(|(_, targets)| targets));
                }
            }
        }
        targets
            .into_iter()
            .try_for_each(|target| self.enter(target, state))
    }

    /// `__builtin_setjmp` takes the address of a block that another function will jump to.
    fn resume_at_label(&mut self, instruction: &I, state: &I::Path) -> Result<(), Rule> {
        let body = self.body;
        if body.labels.is_empty() || !I::Path::RESUMES_AT_LABELS {
            return Ok(());
        }
        let is_resumed = |label: &u64| {
            body.labels.contains(label)
                && *label != instruction.address()
                && !body.targets.contains(label)
                && !body.has_indirect_jump
        };
        let Some(label) = taken_address(self.file.image, instruction).filter(is_resumed) else {
            return Ok(());
        };
        let mut resumed = state.clone();
        resumed.call(Role::Ordinary, self.record)?;
        self.enter(label, &resumed)
    }

    fn call(&mut self, index: usize, state: &mut I::Path) -> Result<bool, Rule> {
        let instruction = &self.body.instructions[index];
        let callee = match state.destination(instruction) {
            Destination::Constant(address) if instruction.link() == Link::None => {
                Callee::Local(address)
            }
            _ => callee(self.file.image, instruction),
        };
        let role = self.file.role(callee);
        match role {
            Role::Fail => return Ok(false),
            Role::Recover => self.recovers = true,
            _ if state.is_failing() => return Err(Rule::UnreportedFailure),
            Role::FailPointer => return Ok(false),
            Role::Ordinary => return self.call_ordinary(index, callee, state),
            _ => {}
        }
        state.call(role, self.record).map(|()| true)
    }

    fn call_ordinary(
        &mut self,
        index: usize,
        callee: Callee,
        state: &mut I::Path,
    ) -> Result<bool, Rule> {
        let body = self.body;
        let address = body.instructions[index].address();
        let part = body.parts.iter().position(|part| part.contains(&address));
        let personality = part.map_or(Personality::Impassable, |part| self.personalities[part]);
        match prove_call(personality, state, body.instructions.after(index)) {
            Ok(recovers) => self.recovers |= recovers,
            Err(rule) => _ = self.unwinding.get_or_insert(rule.at(address)),
        }
        state.call(Role::Ordinary, self.record)?;
        if let Some((pad, pushed)) = body.landing(&body.instructions[index]) {
            if !self.file.never_throws(callee) {
                let mut thrown = state.clone();
                thrown.pop(pushed as i64);
                self.enter(pad, &thrown)?;
            }
        }
        let Some(next) = body.sequel(index) else {
            return Ok(false);
        };
        if self.assumptions.callees_pop {
            state.suppose_pop(next);
        }
        Ok(!(self.file.never_returns(callee)
            || body.landing_pads.contains(&next.address())
            || body.is_target(next.address()) && (self.assumptions.never_returns)(callee)))
    }
}

/// The path goes no further, which the failing side of a check may not do without a report.
fn dead_end<I>(state: &impl Path<I>) -> Result<bool, Rule> {
    match state.is_failing() {
        true => Err(Rule::UnreportedFailure),
        false => Ok(false),
    }
}
