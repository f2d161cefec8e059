//! Follows one address forwards from an instruction that takes it, along every path, to its uses.

use super::fact::{Fact, Value};
use super::{Findings, NEARBY, Point, Survey};
use hauberk_code::{Callee, callee};
use hauberk_isa::{
    Action, Decoded, Effect, Flow, Instruction, Memory, Operand, Operands, Register, Uses,
};
use hauberk_isa::{EQUALITY_FLAGS, PARAMETER_REGISTERS, PUSHED_BY_CALL, RESULT_REGISTER};
use hauberk_isa::{STACK_POINTER, effect, ignores, is_preserved, is_vector};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// How many calls deep an address is followed while it is sure to be one of code, and any other.
const DEEPEST_IF_SURE: usize = 5;
const DEEPEST: usize = 2;
/// In how many places an address is followed at once. It ends the loops that move a pointer to one.
const MOST_COPIES: usize = 8;
/// How many bytes of the stack are taken to be arguments.
const STACK_ARGUMENTS: i32 = 32;
/// How many bytes stay for a walk of unknown length, if its start is sure to be code, and if not.
const LONG_WALK: u64 = 64 << 10;
const SHORT_WALK: u64 = 4 << 10;
const WORD: i64 = size_of::<u64>() as i64;
/// Library functions that read or change the memory behind their first or second argument.
const READERS: &str = "memcpy memmove mempcpy memccpy memset memcmp bcmp bcopy memchr memrchr \
    rawmemchr memmem strnlen strncmp strncpy write pwrite pwrite64 send sendto fwrite \
    fwrite_unlocked mprotect crc32 crc32_z adler32 adler32_z";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct State {
    /// The instruction that is to run next.
    pub at: Point,
    pub fact: Fact,
}

/// The search within one call.
#[derive(Default)]
struct Frame {
    depth: usize,
    pending: VecDeque<State>,
    /// What has come to each place where paths join.
    seen: FxHashMap<Point, Vec<Fact>>,
    /// What the caller gets back.
    returned: Vec<Fact>,
}

pub struct Search<'a, 'data> {
    survey: &'a Survey<'a, 'data>,
    uses: Uses,
    frame: Frame,
    /// What was returned from each start so far, and at which depth. Where nothing was found on the
    /// way, the address is blanked out, since any other would fare the same.
    known: FxHashMap<State, (usize, Vec<Fact>)>,
    /// How often something was found, or found again.
    results: usize,
    findings: &'a mut Findings,
    pub steps_left: usize,
}

impl<'a, 'data> Search<'a, 'data> {
    pub fn new(survey: &'a Survey<'a, 'data>, findings: &'a mut Findings, steps: usize) -> Self {
        Self {
            survey,
            uses: Uses::default(),
            frame: Frame::default(),
            known: FxHashMap::default(),
            results: 0,
            findings,
            steps_left: steps,
        }
    }

    /// Follows the address that the instruction `at` names, and on into all callers that get it back.
    pub fn run(&mut self, at: Point, address: u64) {
        let (survey, fact) = (self.survey, Fact::of(Value::at(address)));
        let mut pending = VecDeque::from([(at.0, self.follow(State { at, fact }, 0), 0)]);
        let mut seen = FxHashSet::default();
        while let Some((unit, mut returned, level)) = pending.pop_front() {
            // Only what is sure to be code is followed through a caller that returns it in turn.
            let goes_on = |it: Value| level < DEEPEST_IF_SURE && survey.is_sure_code(it);
            returned.retain(|it| level == 0 || it.direct().is_some_and(goes_on));
            returned.retain(|&it| it.root == Some(RESULT_REGISTER) && seen.insert((unit, it)));
            for fact in returned {
                for &call in survey.callers(unit) {
                    let returned = match survey.op(call).is_call() {
                        true => self.follow(State::after(call, fact), 1),
                        false => vec![fact],
                    };
                    pending.push_back((call.0, returned, level + 1));
                }
            }
        }
    }

    /// Gives what holds when the function returns.
    fn follow(&mut self, start: State, depth: usize) -> Vec<Fact> {
        let (survey, value) = (self.survey, start.fact.value);
        if depth > DEEPEST_IF_SURE || depth > DEEPEST && !survey.is_sure_code(value) {
            return Vec::new();
        }
        let is_ordinary = survey.is_code(value.origin) && !survey.is_end(value.origin);
        let shift = if is_ordinary { value.origin } else { 0 };
        let shifted = |facts: &[Fact], by| facts.iter().map(|it| it.shifted(by)).collect();
        let mut blank = start;
        blank.fact = start.fact.shifted(shift.wrapping_neg());
        let known = |start| self.known.get(start).filter(|it| it.0 <= depth);
        if let Some((_, returned)) = known(&blank) {
            return shifted(returned, shift);
        } else if let Some((_, returned)) = known(&start).cloned() {
            self.results += 1;
            return returned;
        }
        let results = self.results;
        let outer = std::mem::take(&mut self.frame);
        self.frame.depth = depth;
        self.go(start);
        while let (Some(state), 1..) = (self.frame.pending.pop_front(), self.steps_left) {
            self.steps_left -= 1;
            self.step(state);
        }
        let returned = std::mem::replace(&mut self.frame, outer).returned;
        let (key, by) = match results == self.results {
            true => (blank, shift.wrapping_neg()),
            false => (start, 0),
        };
        self.known.insert(key, (depth, shifted(&returned, by)));
        returned
    }

    fn go(&mut self, mut state: State) {
        let ((unit, op), new) = (state.at, state.fact);
        let Some(&is_join) = self.survey.code.units[unit].is_entered.get(op) else {
            return;
        };
        if is_join {
            let seen = self.frame.seen.entry(state.at).or_default();
            let is_full = seen.len() == MOST_COPIES;
            match (seen.iter_mut()).find(|old| (old.root, old.path) == (new.root, new.path)) {
                None if is_full => return,
                None => seen.push(new),
                Some(old) if !old.value.is_exact => return,
                Some(old) if old.value.now == new.value.now && new.value.is_exact => return,
                // A loop moves it on.
                Some(old) => {
                    old.value.is_exact = false;
                    state.fact = *old;
                }
            }
        }
        self.frame.pending.push_back(state);
    }

    fn go_to(&mut self, address: u64, state: State) {
        if let Some(at) = self.survey.point_at(address) {
            self.go(State { at, ..state });
        }
    }

    fn step(&mut self, state: State) {
        let (survey, fact) = (self.survey, state.fact);
        let op = survey.op(state.at);
        if fact.root.is_some_and(|root| ignores(op, root)) {
            return self.go(State::after(state.at, fact));
        }
        let effect = effect(op);
        for operand in [effect.to, effect.from] {
            self.note_access(state, operand, &effect);
        }
        match op.flow() {
            Flow::Return
                if fact.root.is_some_and(is_passed) && !self.frame.returned.contains(&fact) =>
            {
                self.frame.returned.push(fact)
            }
            Flow::Call | Flow::Jump | Flow::JumpIf | Flow::OddJump | Flow::IndirectJump => {
                self.branch(state, &effect)
            }
            _ if !op.falls_through() => {}
            _ => {
                for (operand, other) in [(effect.from, effect.to), (effect.to, effect.from)] {
                    if let Some((lane, held)) = fact.within(operand) {
                        let result = self.compute(state, &effect, held, operand, other);
                        self.put(state, &effect, lane, result, false);
                    }
                }
                if self.survives(fact, op, &effect) {
                    self.spread(state, &effect, [fact], false);
                }
            }
        }
    }

    fn survives(&mut self, fact: Fact, op: &Instruction, effect: &Effect) -> bool {
        let Some(root) = fact.root else {
            return false;
        };
        let is_stored_over = matches!(effect.to, Operand::Memory(it) if it.index.is_none())
            && !matches!(effect.action, Action::Compare | Action::Choose)
            && fact.within(effect.to).is_some();
        let is_kept =
            effect.action == Action::Choose || effect.stack_change != 0 && root == STACK_POINTER;
        !is_stored_over && (is_kept || !self.uses.changes(op, root))
    }

    /// What the instruction makes of `held`, which is in `operand`.
    fn compute(
        &mut self,
        state: State,
        effect: &Effect,
        held: Fact,
        operand: Operand,
        other: Operand,
    ) -> Option<Fact> {
        let number = match other {
            Operand::Constant(it) if !self.survey.may_name_code(it) => Some(it as i64),
            _ => None,
        };
        let is_measured = match (effect.action, number) {
            (Action::Copy | Action::Choose, _) => return (operand == effect.from).then_some(held),
            (Action::Add, Some(by)) => return held.moved(by, true),
            (Action::Subtract, Some(by)) => return held.moved(by.wrapping_neg(), true),
            (Action::Add, None) => return held.moved(0, false),
            (Action::Mask, _) => return held.direct().and(held.moved(0, false)),
            (Action::Subtract, None) => true,
            (Action::Compare, None) => {
                self.tests_order(state.at) || self.survey.is_end(held.value.origin)
            }
            _ => false,
        };
        if let Some(value) = held.direct().filter(|_| is_measured) {
            self.note_measured(state.at.0, value);
        }
        None
    }

    fn tests_order(&self, (unit, op): Point) -> bool {
        let later = self.survey.code.units[unit].ops[op + 1..].iter();
        let has_same_flags = |it: &&Instruction| it.flags_read() != 0 || it.flags_written() == 0;
        let mut readers = later.take(NEARBY).take_while(has_same_flags);
        readers.any(|it| it.flags_read() & !EQUALITY_FLAGS != 0)
    }

    /// Writes `result` into the instruction's destination, `lane` bytes in.
    fn put(
        &mut self,
        state: State,
        effect: &Effect,
        lane: i64,
        result: Option<Fact>,
        is_new: bool,
    ) {
        // Half of an address may still be subtracted close by, but is no use to a callee.
        let is_cut =
            effect.is_narrow && !self.survey.file.image.is_fixed() && self.frame.depth != 0;
        let Some(mut result) = result.filter(|_| !is_cut) else {
            return;
        };
        let Value { origin, now, .. } = result.value;
        if now != origin && self.survey.is_header(origin) && self.survey.is_code(now) {
            result.value.origin = now;
        }
        let places = match effect.to {
            Operand::Register(it) if lane == 0 => {
                let is_stack = self.survey.is_stack(state.at, it);
                return self.spread(state, effect, result.rooted(it, is_stack), is_new);
            }
            Operand::Memory(to) if lane < to.size => {
                self.store_by_all_names(state.at, result, to, lane)
            }
            _ => return,
        };
        self.spread(state, effect, places, is_new);
    }

    /// Goes to the next instruction. A value that `is_new` has just been loaded from a table, and
    /// gets a search of its own.
    fn spread(
        &mut self,
        state: State,
        effect: &Effect,
        facts: impl IntoIterator<Item = Fact>,
        is_new: bool,
    ) {
        for fact in facts {
            let moves = fact.root == Some(STACK_POINTER);
            let fact = fact.moved(if moves { effect.stack_change } else { 0 }, true);
            match fact.map(|fact| State::after(state.at, fact)) {
                Some(next) if is_new => {
                    let returned = self.follow(next, self.frame.depth);
                    self.frame.returned.extend(returned);
                }
                Some(next) => self.go(next),
                None => {}
            }
        }
    }

    /// The pointer that a store goes through has often just been copied, to or from elsewhere.
    fn store_by_all_names(&mut self, at: Point, fact: Fact, to: Memory, lane: i64) -> Vec<Fact> {
        let offset = to.offset.wrapping_add(lane);
        let direct = self.store(at, fact, to.base, offset);
        let mut facts = Vec::from_iter(direct);
        let Some(base) = to.base.filter(|&it| !is_vector(it)) else {
            return facts;
        };
        let mut changed = Vec::new();
        for op in self.survey.just_before(at) {
            let earlier @ Effect { action, from, .. } = effect(op);
            let (Operand::Register(set), 0) = (earlier.to, earlier.stack_change) else {
                continue;
            };
            let sum = match (action, from) {
                (Action::Copy, Operand::Register(it)) => Some((Some(it), 0)),
                (Action::Locate, Operand::Memory(it)) => Some((it.base, it.offset)),
                _ => None,
            };
            facts.extend(match (sum, from) {
                (Some((it, by)), _) if set == base => {
                    self.store(at, fact, it, offset.wrapping_add(by))
                }
                (None, Operand::Memory(it)) if set == base && action == Action::Copy => {
                    match self.survey.file.image.pointer_at(it.offset as u64) {
                        // A global is reached through the GOT.
                        Some(global) if it.base.is_none() => {
                            self.store(at, fact, None, offset.wrapping_add_unsigned(global))
                        }
                        _ => direct.and_then(|fact| self.store(at, fact, it.base, it.offset)),
                    }
                }
                (Some((it, by)), _) if it == to.base && !changed.contains(&set) => {
                    self.store(at, fact, Some(set), offset.wrapping_sub(by))
                }
                _ => None,
            });
            if set == base {
                break;
            }
            changed.push(set);
        }
        facts
    }

    /// Only what is sure to be code is followed into globals and the heap, and so only once.
    fn store(
        &mut self,
        at: Point,
        fact: Fact,
        base: Option<Register>,
        offset: i64,
    ) -> Option<Fact> {
        let is_stack = base.is_some_and(|it| self.survey.is_stack(at, it));
        let is_sure = self.survey.is_sure_code(fact.value);
        if let Some(value) = fact.direct().filter(|_| base.is_none() && is_sure) {
            self.results += 1;
            self.findings.stored.push((offset as u64, value.unsure()));
        }
        let is_followed = is_sure || is_stack || base.is_some_and(is_vector);
        fact.stored(base?, offset, is_stack).filter(|_| is_followed)
    }

    /// The instruction that has just set the parameter at `position`.
    fn definition(&mut self, at: Point, position: usize) -> Option<Effect> {
        let register = *PARAMETER_REGISTERS.get(position)?;
        let sets = |it: &&Instruction| self.uses.changes(it, register);
        self.survey.just_before(at).find(sets).map(effect)
    }

    fn note_read(&mut self, value: Value, size: u64) {
        let Value { origin, now, .. } = value;
        let walk = if value.is_sure { LONG_WALK } else { SHORT_WALK };
        let reach = if value.is_exact { 0 } else { walk };
        if self.survey.is_code(origin) {
            let behind = (now < origin).then(|| now.saturating_sub(reach));
            let end = now.saturating_add(size.max(reach)).max(origin + 1);
            self.findings.read.push(behind.unwrap_or(origin)..end);
            self.results += 1;
        }
    }

    fn note_measured(&mut self, unit: usize, Value { origin, now, .. }: Value) {
        if self.survey.is_code(origin) {
            // The end of all code is that of a range which starts with the file.
            let start = (self.survey.code.index_at(origin)).map_or(0, |_| origin.min(now));
            let end = origin.max(now).saturating_add(1);
            let all = self.findings.measured.entry(unit).or_insert(start..end);
            *all = all.start.min(start)..all.end.max(end);
            self.results += 1;
        }
    }

    /// Deals with an `operand` that lies at the address itself.
    fn note_access(&mut self, state: State, operand: Operand, effect: &Effect) {
        let Operand::Memory(memory @ Memory { size, .. }) = operand else {
            return;
        };
        let located = state.fact.located(memory);
        if effect.action == Action::Locate {
            return self.put(state, effect, 0, located, false);
        }
        let Some(value) = located.and_then(|it| it.direct()) else {
            return;
        };
        if self.survey.is_code(value.origin) {
            // A pointer to a C++ member function is used so only if it is odd, and so no address.
            if value.is_exact || size != WORD || value.now != value.origin.wrapping_sub(1) {
                self.note_read(value, size as u64);
            }
        } else if operand == effect.from
            && size >= WORD
            && self.survey.op(state.at).flow() == Flow::Next
        {
            for (lane, mut entry) in self.survey.entries(value, size) {
                // One table leads to another only by its name, as in the GOT.
                if state.fact.root.is_some() && !self.survey.is_code(entry.origin) {
                    continue;
                }
                entry.is_sure &= value.is_exact && state.fact.root.is_none();
                let result = self.compute(state, effect, Fact::of(entry), operand, effect.to);
                self.put(state, effect, lane, result, true);
            }
        }
    }

    fn branch(&mut self, state: State, effect: &Effect) {
        let (survey, fact) = (self.survey, state.fact);
        let (unit, op) = (&survey.code.units[state.at.0], survey.op(state.at));
        let start_of = |address| survey.code.unit_at(address).map(|it| it.address);
        let is_function = |value: &Value| start_of(value.origin) == Some(value.origin);
        let target = fact.within(effect.to).and_then(|(_, it)| it.direct());
        if let Some(value) = target.filter(Value::has_moved).filter(is_function) {
            self.note_read(value.unsure(), 1);
        }
        let Some(root) = fact.root else {
            return;
        };
        let cases = survey.cases(state.at);
        match op.jump_target().filter(|&it| unit.holds(it)) {
            Some(target) => self.go_to(target, state),
            None if !cases.is_empty() => cases.iter().for_each(|&case| self.go_to(case, state)),
            None => match (callee(&survey.file.image, op), survey.variants(op)) {
                (_, Some(variants)) => variants.iter().for_each(|&it| self.enter(it, state)),
                (Callee::Local(target), _) => self.enter(target, state),
                (other, _) if target.is_none() => {
                    survey
                        .held_callees(state.at)
                        .into_iter()
                        .for_each(|it| self.enter(it, state));
                    self.pass_out(state, effect, other)
                }
                _ => {}
            },
        }
        if op.falls_through() && (!op.is_call() || is_preserved(root) && survey.returns(state.at)) {
            self.spread(state, effect, [fact], false);
        }
    }

    /// Follows a call or jump into other code of the file.
    fn enter(&mut self, target: u64, state: State) {
        let at = self.survey.point_at(target);
        let Some(at) = at.filter(|_| !self.survey.is_runtime(target)) else {
            return;
        };
        if !self.survey.op(state.at).is_call() {
            return self.go(State { at, ..state });
        }
        let has_pushed =
            || (self.survey.just_before(state.at)).any(|it| effect(it).stack_change < 0);
        // A compiler may keep a value in any register that it knows a small callee to leave alone.
        let is_leaf = !self.survey.code.units[at.0].has(Flow::Call);
        let fact = match (state.fact.root, state.fact.path[0]) {
            (Some(STACK_POINTER), Some(0..STACK_ARGUMENTS)) if has_pushed() => {
                state.fact.moved(-PUSHED_BY_CALL, true)
            }
            (Some(it), _) if PARAMETER_REGISTERS.contains(&it) || is_leaf && is_passed(it) => {
                Some(state.fact)
            }
            _ => None,
        };
        let returned = fact.map(|fact| self.follow(State { at, fact }, self.frame.depth + 1));
        for fact in returned.into_iter().flatten() {
            if is_leaf || fact.root == Some(RESULT_REGISTER) {
                self.go(State::after(state.at, fact));
            }
        }
    }

    /// Most addresses that go to unknown code are to be called. Not so one that goes to a function
    /// that is known to read, or has a length after it, or is not the start of a function.
    fn pass_out(&mut self, state: State, effect: &Effect, callee: Callee) {
        let position = (PARAMETER_REGISTERS.iter()).position(|&it| Some(it) == state.fact.root);
        let Some((position, mut value)) = position.zip(state.fact.direct()) else {
            return;
        };
        if callee == Callee::Import(b"dlsym") && self.survey.op(state.at).is_call() {
            let found = self.survey.named_at(value.origin).map(Value::at);
            let result = found.and_then(|it| Fact::of(it).rooted(RESULT_REGISTER, false));
            return self.spread(state, effect, result, true);
        }
        let is_reader = matches!(callee, Callee::Import(name) if position < 2 && reads(name));
        let next = self.definition(state.at, position + 1);
        let length = match next.map(|it| (it.action, it.from)) {
            Some((Action::Copy, Operand::Constant(it))) => Some(it),
            _ => None,
        };
        if is_reader || self.survey.is_end(value.origin) {
            value.is_exact = false;
            self.note_read(value, 1);
        } else if let Some(size) = length.filter(|&it| self.survey.may_be_length(it)) {
            self.note_read(value, size);
        } else if value.has_moved() && self.definition(state.at, position).is_some() {
            self.note_read(value.unsure(), 1);
        }
    }
}

impl State {
    fn after((unit, op): Point, fact: Fact) -> Self {
        let at = (unit, op + 1);
        Self { at, fact }
    }
}

/// Whether a value there goes into a callee and out again, rather than around it.
fn is_passed(register: Register) -> bool {
    !is_preserved(register) && !is_vector(register)
}

/// A fortified function counts as its plain form.
fn reads(name: &[u8]) -> bool {
    let name = hauberk_elf::unfortified(name).unwrap_or(name);
    READERS.split(' ').any(|reader| reader.as_bytes() == name)
}
