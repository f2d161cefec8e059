//! Proves that a path that has stored a canary or a cookie checks it before it leaves.
//!
//! Both come from the guard word. A path stores a value that it made from that word, later
//! compares another such value, and branches to a report if the two differ. A path that stores none
//! needs no check: compilers keep the guard out of the parts of a function that use no buffer.

use crate::callees::Role;
use crate::fortify::{RECOVER, REPORT};
use crate::map::CodeMap;
use crate::processor::Processor;
use crate::rules::{Fault, Rule};
use crate::surroundings::Surroundings;
use hauberk_code::{Callee, Function, callee};
use hauberk_elf::Image;
use hauberk_isa::{Decoded, Flow, Link};
use rustc_hash::FxHashSet;
use std::cell::OnceCell;
use std::collections::{BTreeSet, BinaryHeap};
use std::hash::Hash;

/// A compiler's code has a few kinds of path through each instruction.
const MOST_VISITS: usize = 16;

/// Of doubtful paths, those in a later one are followed first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    Unset,
    Checked,
    Set,
    /// On the side of a check that was taken because the values differ.
    Failing,
}

/// What a processor's registers hold of the guard word, on one path.
pub trait Guards<I>: Copy + Default + Eq + Hash {
    /// The addresses by which code names the guard word, if it is a global.
    fn find_word(image: &Image, map: &CodeMap) -> Vec<u64>;
    fn reads_word(step: &I, word: &[u64]) -> bool;
    /// Runs an instruction that does not branch.
    fn step(&mut self, phase: &mut Phase, step: &I, word: &[u64]);
    /// What is kept of it where a block begins.
    fn at_block(self) -> Self;
    /// What is kept of it at a call of one of the runtime's routines.
    fn past_routine(self) -> Self {
        Self::default()
    }
    /// If `branch` tests a comparison with a value from the guard word, whether equal values make it jump.
    fn jumps_if_sound(self, branch: &I) -> Option<bool>;
    /// Whether `branch` may be one with which `returns` commits, as it does before a report that comes back.
    fn may_commit(_branch: &I) -> bool {
        false
    }
    /// Whether this is a step of an epilogue, if nothing but a jump follows.
    fn tears_down(step: &I) -> bool;
    /// The targets of the jump at `index`, if the code before it names its table.
    fn table_of(body: &Function<I>, index: usize) -> Option<&BTreeSet<u64>>;
    /// The instruction that runs after a jump to `address`.
    fn entered_at(body: &Function<I>, address: u64) -> Option<usize>;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Path<G> {
    phase: Phase,
    guards: G,
}

impl<G: Default> Path<G> {
    fn new(phase: Phase) -> Self {
        let guards = G::default();
        Self { phase, guards }
    }
}

pub struct Guard<'a, 'data, I: Processor> {
    file: &'a Surroundings<'a, 'data>,
    body: &'a Function<I>,
    seen: FxHashSet<(usize, Path<I::Guards>)>,
    /// For each instruction that begins a block, the phases in which it was entered, as a set.
    phases: Vec<u8>,
    is_target: Vec<bool>,
    cut_off: OnceCell<FxHashSet<u64>>,
    pending: Vec<(usize, Path<I::Guards>)>,
    /// Steps that may never be taken: through a table, or from a call into a block with other ways in.
    /// Each has its phase, whether it is the only way into its target, its start and its target.
    doubtful: BinaryHeap<(Phase, bool, usize, usize)>,
    stores: bool,
    recovers: bool,
    undecided: Option<Fault>,
}

impl<'a, 'data, I: Processor> Guard<'a, 'data, I> {
    /// Tells whether some check goes on after a violation. `never_returns` is asked of a call that
    /// runs into a block which other paths enter in another phase. If it may return, the proof is
    /// undecided, unless `all_return`.
    pub fn prove(
        file: &'a Surroundings<'a, 'data>,
        body: &'a Function<I>,
        never_returns: &dyn Fn(Callee) -> bool,
        all_return: bool,
    ) -> Result<bool, Fault> {
        let mut is_target = vec![false; body.instructions.len()];
        for index in (body.targets.iter().chain(&body.labels))
            .filter_map(|&to| body.instructions.index_of(to))
        {
            is_target[index] = true;
        }
        let mut guard = Self {
            file,
            body,
            seen: FxHashSet::default(),
            phases: vec![0; is_target.len()],
            is_target,
            cut_off: OnceCell::new(),
            pending: Vec::new(),
            doubtful: BinaryHeap::new(),
            stores: false,
            recovers: false,
            undecided: None,
        };
        guard.enter_at(body.entry, Path::new(Phase::Unset));
        loop {
            while let Some((index, path)) = guard.pending.pop() {
                if guard.seen.len() > MOST_VISITS * body.instructions.len() {
                    return Err(Rule::TooComplex.at(body.entry));
                }
                guard.run_block(index, path)?;
            }
            let Some((phase, _, call, next)) = guard.doubtful.pop() else {
                break;
            };
            let call = &body.instructions[call];
            if guard.phases[next] == 0 || guard.phases[next] & 1 << phase as u8 != 0 {
                guard.enter(next, Path::new(phase));
            } else if phase == Phase::Set
                && call.is_call()
                && !never_returns(callee(file.image, call))
            {
                if all_return {
                    guard.enter(next, Path::new(phase));
                } else {
                    (guard.undecided).get_or_insert(Rule::CallMayReturn.at(call.address()));
                }
            }
        }
        match guard.undecided {
            Some(fault) => Err(fault),
            None if guard.stores => Ok(guard.recovers),
            None => Err(Rule::NeverSet.at(body.entry)),
        }
    }

    fn enter(&mut self, index: usize, path: Path<I::Guards>) {
        let path = Path {
            guards: path.guards.at_block(),
            ..path
        };
        self.phases[index] |= 1 << path.phase as u8;
        if self.seen.insert((index, path)) {
            self.pending.push((index, path));
        }
    }

    fn enter_at(&mut self, address: u64, path: Path<I::Guards>) {
        match I::Guards::entered_at(self.body, address) {
            Some(index) => self.enter(index, path),
            None => _ = self.undecided.get_or_insert(Rule::Undecodable.at(address)),
        }
    }

    fn run_block(&mut self, first: usize, mut path: Path<I::Guards>) -> Result<(), Fault> {
        let body = self.body;
        let mut is_torn_down = false;
        for (index, step) in body.instructions.iter().enumerate().skip(first) {
            let located = |rule: Rule| rule.at(step.address());
            let was_torn_down = std::mem::take(&mut is_torn_down);
            let goes_on = match step.flow() {
                Flow::Next | Flow::Nop | Flow::Landing | Flow::Halt => {
                    path.guards
                        .step(&mut path.phase, step, &self.file.guard_word);
                    self.stores |= path.phase == Phase::Set;
                    is_torn_down = was_torn_down || I::Guards::tears_down(step);
                    Ok(true)
                }
                Flow::SystemCall | Flow::LegacySystemCall => Ok(true),
                Flow::Invalid => Err(Rule::Undecodable),
                Flow::Call => self.call(index, &mut path),
                Flow::Return => leave(path),
                Flow::Jump => self.jump(step, path, was_torn_down),
                Flow::IndirectJump => self.dispatch(index, path, was_torn_down),
                Flow::JumpIf | Flow::OddJump => self.branch(step, &mut path, was_torn_down),
                Flow::Trap => dead_end(path),
                Flow::Breakpoint => dead_end(path).map(|_| !body.ends_block(index)),
            };
            if !goes_on.map_err(located)? {
                break;
            }
            if body.instructions.after(index).is_none() {
                return dead_end(path).map(drop).map_err(located);
            }
            if self.is_target[index + 1] {
                self.enter(index + 1, path);
                break;
            }
        }
        Ok(())
    }

    fn branch(
        &mut self,
        step: &I,
        path: &mut Path<I::Guards>,
        is_torn_down: bool,
    ) -> Result<bool, Rule> {
        if path.phase == Phase::Failing && I::Guards::may_commit(step) {
            return self.jump(step, *path, is_torn_down).map(|_| true);
        }
        dead_end(*path)?;
        let mut taken = *path;
        if let Some(if_equal) = path.guards.jumps_if_sound(step) {
            if path.phase == Phase::Unset {
                return Err(Rule::NeverSet);
            }
            let side = |is_equal| match is_equal {
                true => Path::new(Phase::Checked),
                false => Path::new(Phase::Failing),
            };
            (taken, *path) = (side(if_equal), side(!if_equal));
        }
        self.jump(step, taken, is_torn_down).map(|_| true)
    }

    fn jump(&mut self, step: &I, path: Path<I::Guards>, is_torn_down: bool) -> Result<bool, Rule> {
        let target = step.target();
        let calls_itself = target == self.body.entry && path.phase == Phase::Checked;
        if self.body.contains(target) && !calls_itself {
            self.enter_at(target, path);
            return Ok(false);
        }
        // A branch that cannot be taken may name an empty block at the very end.
        if self.body.is_end(target) && path.phase == Phase::Set {
            return Ok(false);
        }
        let callee = callee(self.file.image, step);
        if self.file.never_returns(callee) || self.file.role(callee) == Role::Fail {
            return Ok(false);
        }
        // With the frame still up, this is no tail call.
        if path.phase == Phase::Set && !is_torn_down && matches!(callee, Callee::Local(_)) {
            self.undecided
                .get_or_insert(Rule::UnknownJump.at(step.address()));
            return Ok(false);
        }
        leave(path)
    }

    fn dispatch(
        &mut self,
        index: usize,
        path: Path<I::Guards>,
        is_torn_down: bool,
    ) -> Result<bool, Rule> {
        dead_end(path)?;
        let body = self.body;
        let step = &body.instructions[index];
        let mut targets = BTreeSet::new();
        if let Some(table) = I::Guards::table_of(body, index) {
            targets.extend(table);
        } else if I::is_builtin_longjmp(&body.instructions, index) {
            return Ok(false);
        } else if step.link() == Link::Memory || is_torn_down && body.labels.is_empty() {
            return match self.file.never_returns(callee(self.file.image, step)) {
                true => Ok(false),
                false => leave(path),
            };
        } else if path.phase == Phase::Set {
            targets.extend(body.tables.values().flat_map(|(_, targets)| targets));
            targets.extend(&body.labels);
            if targets.is_empty() {
                (self.undecided).get_or_insert(Rule::UnknownJump.at(step.address()));
            }
        } else if path.phase == Phase::Unset && !is_torn_down {
            targets.extend(&body.labels);
        }
        // A case that cannot happen has an empty block, and so seems to lead to the next.
        let cases = targets
            .into_iter()
            .filter_map(|to| body.instructions.index_of(to));
        let cut_off = self.cut_off.get_or_init(|| body.instructions.cut_off());
        let is_only_way = |case: usize| cut_off.contains(&body.instructions[case].address());
        self.doubtful
            .extend(cases.map(|case| (path.phase, is_only_way(case), index, case)));
        Ok(false)
    }

    fn call(&mut self, index: usize, path: &mut Path<I::Guards>) -> Result<bool, Rule> {
        let body = self.body;
        let step = &body.instructions[index];
        let callee = callee(self.file.image, step);
        let role = self.file.role(callee);
        let never_returns = self.file.never_returns(callee) || role == Role::Fail;
        let next = body.sequel(index).map(Decoded::address);
        let may_end = body.ends_block(index);
        if path.phase == Phase::Failing && !matches!(role, Role::Spill { .. } | Role::Shift) {
            let recovers = match callee {
                Callee::Local(at) => self.file.map.is_in_annex(at) && !never_returns,
                callee => callee == Callee::Import(RECOVER),
            };
            if !recovers {
                // A C library's own report may trap, and then have a return that is never reached.
                let is_report = |at| self.file.map.name_at(at) == Some(REPORT);
                let traps = (body.sequel(index))
                    .is_some_and(|next| matches!(next.flow(), Flow::Trap | Flow::Invalid));
                let ends = never_returns
                    || match callee {
                        Callee::Local(at) => may_end || is_report(at) || traps,
                        callee => may_end && callee == Callee::Unknown,
                    };
                return ends.then_some(false).ok_or(Rule::UnreportedFailure);
            }
            self.recovers = true;
            *path = Path::new(Phase::Checked);
            return Ok(true);
        }
        if role != Role::Ordinary {
            path.guards = path.guards.past_routine();
            return Ok(!never_returns);
        }
        *path = Path::new(path.phase);
        if let Some((pad, _)) = body
            .landing(step)
            .filter(|_| !self.file.never_throws(callee))
        {
            self.enter_at(pad, *path);
        }
        match next.and_then(|next| body.instructions.index_of(next)) {
            Some(next) if !never_returns && may_end => {
                if !body
                    .landing_pads
                    .contains(&body.instructions[next].address())
                {
                    self.doubtful.push((path.phase, false, index, next));
                }
                Ok(false)
            }
            next => Ok(next.is_some() && !never_returns),
        }
    }
}

fn leave<G>(path: Path<G>) -> Result<bool, Rule> {
    match path.phase {
        Phase::Set => Err(Rule::UncheckedExit),
        _ => dead_end(path),
    }
}

/// The path goes no further, which the failing side of a check may not do without a report.
fn dead_end<G>(path: Path<G>) -> Result<bool, Rule> {
    match path.phase {
        Phase::Failing => Err(Rule::UnreportedFailure),
        _ => Ok(false),
    }
}
