//! What a register can hold at an instruction: a search backwards along every path, through copies,
//! until each path ends at a constant or at something unknown.
//!
//! There are two questions. An *argument* is constant only if that is certain, since a wrong answer
//! kills a sound program; so that search stays in the registers of one function. The *numbers* of a
//! site should be as many as can be found, so that search also follows memory and callers.

use crate::code::{Code, is_call, is_padding, only, runs_on};
use crate::transfer::{Change, Place, Source, Transfer, WORD};
use iced_x86::{FlowControl, Instruction, Mnemonic, OpKind, Register};
use std::collections::{BTreeSet, HashSet};

/// Steps after which a search gives up.
const BUDGET: usize = 200_000;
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
    is_open: bool,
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
    let number = |constant: &Constant| match *constant {
        Constant::Number(number) => Some(number as u32),
        Constant::Address(_) => None,
    };
    Numbers {
        known: search.found.iter().filter_map(number).collect(),
        is_open: search.is_open || search.found.is_empty(),
    }
}

/// The register that points to the structure which `register` was just loaded from.
pub fn loaded_through(code: &Code, mut at: u64, register: Register) -> Option<Register> {
    const LOOK_BACK: usize = 16;
    let mut transfer = Transfer::new(code, true);
    let mut place = Place::Register(register);
    for _ in 0..LOOK_BACK {
        let instruction = code.before(at).filter(runs_on)?;
        match transfer.source(&instruction, place).0 {
            Source::Place(Place::Slot(base, offset)) => {
                return (base != Register::RSP && offset >= 0).then_some(base);
            }
            Source::Place(earlier) => place = earlier,
            _ => return None,
        }
        at = instruction.ip();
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
            is_open: false,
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

    fn is_undecided(&self) -> bool {
        self.is_open || self.found.len() > 1
    }

    fn ask(&mut self, at: u64, place: Place, change: Change) {
        if let Place::Slot(base, offset) = place {
            let follows = self.wants_numbers && (-FARTHEST_SLOT..FARTHEST_SLOT).contains(&offset);
            // Others can write to what is not on the stack.
            self.is_open |= !follows || !matches!(base, Register::RSP | Register::RBP);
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
        let (is_function, is_taken) = (
            code.is_function(at),
            code.is_taken(at) && self.compared != Some(at),
        );
        if !self.wants_numbers && (is_function || is_taken) {
            self.is_open = true;
            return;
        }
        let mut earlier: Vec<Instruction> = (code.jumps_to(only(at)).iter())
            .map(|jump| code.at(jump.from))
            .collect();
        // Only a call that does not return has a function after it.
        let is_gap = |last: &Instruction| is_function && (is_call(last) || is_padding(last));
        let last = code
            .before(at)
            .filter(|last| runs_on(last) && !is_gap(last));
        let is_joined = !earlier.is_empty() || is_padding(&code.at(at));
        earlier.extend(last.filter(|last| !(is_joined && never_returns(code, last))));
        let mut callers: Vec<u64> = code.calls_to(only(at)).iter().map(|c| c.from).collect();
        if is_taken {
            let switches = code.switches_around(at);
            self.is_open |= switches.is_empty();
            earlier.extend(switches.iter().map(|&jump| code.at(jump)));
            callers.extend(code.indirect_callers(at));
        }
        if earlier.is_empty() && callers.is_empty() && !is_padding(&code.at(at)) {
            self.is_open = true;
        }
        for instruction in earlier {
            self.step(&instruction, query);
        }
        for caller in callers {
            let pushed = if is_call(&code.at(caller)) { WORD } else { 0 };
            match query.place {
                Place::Slot(Register::RSP, ..WORD) => self.is_open = true,
                Place::Slot(Register::RSP, offset) => {
                    self.ask(
                        caller,
                        Place::Slot(Register::RSP, offset - pushed),
                        query.change,
                    );
                }
                place => self.ask(caller, place, query.change),
            }
        }
    }

    /// Whether the instruction may write to a slot by another name, or have its callee do that.
    fn may_alias(&mut self, instruction: &Instruction, base: Register) -> bool {
        if !is_call(instruction) && !self.transfer.stores_elsewhere(instruction, base) {
            return false;
        }
        let is_stack = |register| matches!(register, Register::RSP | Register::RBP);
        let (mut has_frame, mut lends) = (false, false);
        for other in self.code.instructions_around(instruction.ip()) {
            let from = match other.mnemonic() {
                Mnemonic::Lea => other.memory_base(),
                Mnemonic::Mov => other.op1_register(),
                _ => continue,
            };
            has_frame |= from == Register::RSP && other.op0_register() == Register::RBP;
            let is_saved = other.op0_kind() == OpKind::Memory && from == Register::RBP;
            lends |= is_stack(from) && !is_stack(other.op0_register()) && !is_saved;
        }
        // With no frame, rbp is a pointer like any other.
        lends || (base == Register::RBP && !has_frame)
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
                Some(constant) => drop(self.found.insert(constant)),
                None => self.is_open = true,
            },
            Source::Place(place) => self.ask(instruction.ip(), place, change),
            Source::Either(one, other) => {
                self.ask(instruction.ip(), one, change);
                self.ask(instruction.ip(), other, change);
            }
            Source::Unknown => self.is_open = true,
        }
    }

    /// Compilers do not set a register to what they have just found it equal to.
    fn tested_value(&self, branch: &Instruction, query: Query) -> Option<u64> {
        let (jumps, runs) = (
            branch.near_branch_target() == query.at,
            branch.next_ip() == query.at,
        );
        let is_equal = match branch.mnemonic() {
            Mnemonic::Je => jumps && !runs,
            Mnemonic::Jne => runs && !jumps,
            _ => false,
        };
        if !is_equal || self.code.has_target(only(branch.ip())) {
            return None;
        }
        let test = self.code.before(branch.ip())?;
        let tested = test.op0_register();
        let is_wide = tested.is_gpr64() || (tested.is_gpr32() && self.wants_numbers);
        match test.mnemonic() {
            _ if !is_wide || query.place != Place::Register(tested.full_register()) => None,
            Mnemonic::Test if test.op1_register() == tested => Some(0),
            Mnemonic::Cmp => test.try_immediate(1).ok(),
            _ => None,
        }
    }
}

/// Whether this is a call of a function, such as `abort`, in which no path leads to a return.
fn never_returns(code: &Code, call: &Instruction) -> bool {
    const LONGEST: usize = 256;
    if !call.is_call_near() {
        return false;
    }
    let (mut seen, mut pending) = (HashSet::new(), vec![call.near_branch_target()]);
    while let Some(at) = pending.pop() {
        if !seen.insert(at) {
            continue;
        }
        let instruction = code.at(at);
        let flow = instruction.flow_control();
        if matches!(flow, FlowControl::Return | FlowControl::IndirectBranch)
            || instruction.is_invalid()
            || seen.len() > LONGEST
        {
            return false;
        }
        if instruction.op0_kind() == OpKind::NearBranch64 && !is_call(&instruction) {
            pending.push(instruction.near_branch_target());
        }
        let ends_function = (code.file.function_at(at))
            .is_some_and(|function| function.end == instruction.next_ip());
        if runs_on(&instruction) && !(is_call(&instruction) && ends_function) {
            pending.push(instruction.next_ip());
        }
    }
    true
}
