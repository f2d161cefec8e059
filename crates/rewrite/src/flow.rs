//! What a register can hold at an instruction: a search backwards along every path, through copies,
//! until each path ends at a constant or at something unknown.
//!
//! There are two questions. An *argument* is constant only if that is certain, since a wrong answer
//! kills a sound program; so that search stays in the registers of one function. The *numbers* of a
//! site should be as many as can be found, so that search also follows memory and callers.

use crate::code::Code;
use crate::machine::Transfer;
use crate::source::{Change, Place, Source};
use hauberk_elf::Linkage;
use hauberk_isa::{Decoded, Flow, Instruction, Register, calls, compared_with, has_aliases};
use hauberk_isa::{FRAME_POINTER, PUSHED_BY_CALL, STACK_POINTER, keeps_comparison};
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

/// Steps after which a search gives up.
const BUDGET: usize = 200_000;
/// The libraries that are known to give no other file a pointer to their wrapper of `syscall`.
const KEEP_THEIR_WRAPPERS: [&[u8]; 1] = [b"libcap.so.2"];
/// The farthest that a slot is followed from its base. It ends loops that move the base.
const FARTHEST_SLOT: i64 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Constant {
    Number(u64),
    /// An address in a file that is loaded at a place unknown.
    Address(u64),
}

/// The system calls that a site makes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Numbers {
    pub known: BTreeSet<u32>,
    /// Each of those, with an instruction that chooses it.
    pub origins: BTreeSet<(u32, u64)>,
    /// There may be others: the number is chosen at run time.
    pub is_open: bool,
}

/// A question: what is in `place` before the instruction `at`?
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Query {
    at: u64,
    place: Place,
    /// What happens to the value on its way to the site.
    change: Change,
}

struct Search<'a, 'data> {
    code: &'a Code<'data>,
    wants_numbers: bool,
    transfer: Transfer,
    /// An address that is taken, but only to be compared with.
    compared: Option<u64>,
    seen: HashSet<Query>,
    pending: Vec<Query>,
    found: BTreeSet<Constant>,
    origins: BTreeSet<(u32, u64)>,
    is_open: bool,
    /// If it is given, a function that is called through a pointer does not open the search. Its question goes here.
    at_pointers: Option<Vec<Query>>,
}

/// The value that `register` has before the instruction `at`, if it is always the same.
pub fn constant(code: &Code, at: u64, register: Register) -> Option<Constant> {
    let search = Search::new(code, false, None).run(&[at], register);
    (search.found.first().copied()).filter(|_| !search.is_undecided())
}

/// The values that the lower half of `register` can have before any of these instructions. No
/// unknown code jumps to `compared`, though its address is taken.
pub fn numbers(code: &Code, places: &[u64], register: Register, compared: Option<u64>) -> Numbers {
    let search = Search::new(code, true, compared).run(places, register);
    let is_empty = search.found.is_empty();
    let mut numbers = search.into_numbers();
    numbers.is_open |= is_empty;
    numbers
}

/// The same, for the argument of a function that makes any call. A file may wrap that in a private
/// function which it calls through a pointer, as libcap does. The numbers are then the small
/// constants that any of its indirect calls passes in that place. Other files may have that
/// pointer too, unless the file is known to keep it.
pub fn passed_numbers(code: &Code, places: &[u64], register: Register) -> Numbers {
    let mut search = Search::new(code, true, None);
    search.at_pointers = Some(Vec::new());
    let mut search = search.run(places, register);
    let queries = search.at_pointers.take().unwrap_or_default();
    let mut numbers = search.into_numbers();
    let calls = std::cell::LazyCell::new(|| code.calls_through_pointers());
    let soname = Linkage::read(&code.file.image).soname;
    let keeps_pointer = soname.is_some_and(|it| KEEP_THEIR_WRAPPERS.contains(&it));
    for query in queries {
        let mut guess = Search::new(code, true, None);
        for &call in calls.iter() {
            guess.ask(call, query.place, query.change);
        }
        let mut origins = guess.run(&[], register).origins;
        origins.retain(|&(number, _)| calls::by_number(number).is_some());
        numbers.is_open |=
            !keeps_pointer || origins.is_empty() || !matches!(query.place, Place::Register(_));
        numbers
            .known
            .extend(origins.iter().map(|&(number, _)| number));
        numbers.origins.extend(origins);
    }
    numbers.is_open |= numbers.known.is_empty();
    numbers
}

/// The register that points to the structure which `register` was just loaded from.
pub fn loaded_through(code: &Code, mut at: u64, register: Register) -> Option<Register> {
    const LOOK_BACK: usize = 16;
    let mut transfer = Transfer::new(code, true);
    let mut place = Place::Register(register);
    for _ in 0..LOOK_BACK {
        let instruction = code.before(at).filter(Decoded::falls_through)?;
        match transfer.source(&instruction, place).0 {
            Source::Place(Place::Slot(base, offset)) => {
                return (base != STACK_POINTER && offset >= 0).then_some(base);
            }
            Source::Place(earlier) => place = earlier,
            _ => return None,
        }
        at = instruction.address();
    }
    None
}

impl<'a, 'data> Search<'a, 'data> {
    fn new(code: &'a Code<'data>, wants_numbers: bool, compared: Option<u64>) -> Self {
        Self {
            code,
            wants_numbers,
            transfer: Transfer::new(code, wants_numbers),
            compared,
            seen: HashSet::new(),
            pending: Vec::new(),
            found: BTreeSet::new(),
            origins: BTreeSet::new(),
            is_open: false,
            at_pointers: None,
        }
    }

    fn run(mut self, places: &[u64], register: Register) -> Self {
        for &at in places {
            self.ask(at, Place::Register(register), Change::default());
        }
        while let Some(query) = self.pending.pop() {
            if !self.wants_numbers && self.is_undecided() {
                break;
            }
            self.answer(query);
        }
        self
    }

    fn into_numbers(self) -> Numbers {
        Numbers {
            known: self.origins.iter().map(|&(number, _)| number).collect(),
            is_open: self.is_open,
            origins: self.origins,
        }
    }

    fn is_undecided(&self) -> bool {
        self.is_open || self.found.len() > 1
    }

    fn ask(&mut self, at: u64, place: Place, change: Change) {
        if let Place::Slot(base, offset) = place {
            let follows = self.wants_numbers && (-FARTHEST_SLOT..FARTHEST_SLOT).contains(&offset);
            // Others can write to what is not on the stack.
            self.is_open |= !follows || !matches!(base, STACK_POINTER | FRAME_POINTER);
            if !follows {
                return;
            }
        }
        let query = Query { at, place, change };
        if self.seen.len() >= BUDGET {
            self.is_open = true;
        } else if self.seen.insert(query) {
            self.pending.push(query);
        }
    }

    fn answer(&mut self, query: Query) {
        let (code, at) = (self.code, query.at);
        let is_function = code.is_function(at);
        let is_taken = code.is_taken(at) && self.compared != Some(at);
        if !self.wants_numbers && (is_function || is_taken) {
            self.is_open = true;
            return;
        }
        let mut earlier: Vec<Instruction> = (code.jumps.to(at).iter())
            .map(|jump| code.at(jump.from))
            .collect();
        // Only a call that does not return has a function after it.
        let is_gap = |last: &Instruction| is_function && (last.is_call() || last.is_padding());
        let last = code
            .before(at)
            .filter(|last| last.falls_through() && !is_gap(last));
        let is_joined = !earlier.is_empty() || code.at(at).is_padding();
        earlier.extend(last.filter(|last| !(is_joined && never_returns(code, last))));
        let mut callers: Vec<u64> = code.calls.to(at).iter().map(|c| c.from).collect();
        let mut is_answered_later = false;
        if is_taken {
            let switches = code.switches_around(at);
            match &mut self.at_pointers {
                _ if !switches.is_empty() => {}
                Some(queries) if is_function && !code.is_exported(at) => {
                    queries.push(query);
                    is_answered_later = true;
                }
                _ => self.is_open = true,
            }
            earlier.extend(switches.iter().map(|&jump| code.at(jump)));
            callers.extend(code.indirect_callers(at));
        }
        if earlier.is_empty()
            && callers.is_empty()
            && !is_answered_later
            && !code.at(at).is_padding()
        {
            self.is_open = true;
        }
        for instruction in earlier {
            self.step(&instruction, query);
        }
        for caller in callers {
            match query.place {
                Place::Slot(STACK_POINTER, ..PUSHED_BY_CALL) => self.is_open = true,
                Place::Slot(STACK_POINTER, offset) if code.at(caller).is_call() => {
                    let place = Place::Slot(STACK_POINTER, offset - PUSHED_BY_CALL);
                    self.ask(caller, place, query.change);
                }
                place => self.ask(caller, place, query.change),
            }
        }
    }

    /// Whether the instruction may write to a slot by another name, or have its callee do that.
    fn may_alias(&mut self, instruction: &Instruction, base: Register) -> bool {
        (instruction.is_call() || self.transfer.stores_elsewhere(instruction, base))
            && has_aliases(self.code.instructions_around(instruction.address()), base)
    }

    fn step(&mut self, instruction: &Instruction, query: Query) {
        if let Place::Slot(base, _) = query.place {
            self.is_open = self.is_open || self.may_alias(instruction, base);
        }
        let (source, change) = match self.tested_value(instruction, query) {
            Some(value) => (Source::Constant(Constant::Number(value)), Change::default()),
            None => self.transfer.source(instruction, query.place),
        };
        let change = change.then(query.change);
        match source {
            Source::Constant(constant) => match change.apply(constant) {
                Some(constant) => {
                    self.found.insert(constant);
                    if let Constant::Number(number) = constant {
                        self.origins.insert((number as u32, instruction.address()));
                    }
                }
                None => self.is_open = true,
            },
            Source::Place(place) => self.ask(instruction.address(), place, change),
            Source::Either(one, other) => {
                self.ask(instruction.address(), one, change);
                self.ask(instruction.address(), other, change);
            }
            Source::Unknown => self.is_open = true,
        }
    }

    /// Compilers do not set a register to what they have just found it equal to.
    fn tested_value(&self, branch: &Instruction, query: Query) -> Option<u64> {
        let (jumps, runs) = (branch.target() == query.at, branch.end() == query.at);
        let is_equal = branch.jumps_if_equal()? == jumps && jumps != runs;
        let Place::Register(register) = query.place else {
            return None;
        };
        let only_before = |later: &Instruction| {
            let at = later.address();
            (self.code.before(at)).filter(|_| is_equal && !self.code.has_target(at..at + 1))
        };
        let mut earlier = std::iter::successors(only_before(branch), only_before);
        let test = earlier.find(|it| !keeps_comparison(it, register))?;
        compared_with(&test, register, self.wants_numbers)
    }
}

/// Whether this is a call of a function, such as `abort`, in which no path leads to a return.
fn never_returns(code: &Code, call: &Instruction) -> bool {
    const LONGEST: usize = 256;
    let Some(callee) = call.direct_target().filter(|_| call.is_call()) else {
        return false;
    };
    let (mut seen, mut pending) = (HashSet::new(), vec![callee]);
    while let Some(at) = pending.pop() {
        if !seen.insert(at) {
            continue;
        }
        let instruction = code.at(at);
        let may_return = matches!(
            instruction.flow(),
            Flow::Return | Flow::IndirectJump | Flow::Invalid
        );
        if may_return || seen.len() > LONGEST {
            return false;
        }
        let ends_here = |function: &Range<u64>| function.end == instruction.end();
        if !(instruction.is_call() && code.file.function_at(at).is_some_and(ends_here)) {
            pending.extend(instruction.successors());
        }
    }
    true
}
