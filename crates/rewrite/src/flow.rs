//! What a register can hold at an instruction: a search backwards along every path, through copies,
//! until each path ends at a constant or at something unknown.
//!
//! There are two questions. An *argument* is constant only if that is certain, since a wrong answer
//! kills a sound program; so that search stays in the registers of one function. The *numbers* of a
//! site should be as many as can be found, so that search also follows memory and callers.

use crate::code::{Code, is_call, is_padding, only, runs_on};
use iced_x86::{Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register};
use std::collections::{BTreeSet, HashSet};

/// Steps after which a search gives up.
const BUDGET: usize = 200_000;
/// The farthest that a slot is followed from its base. It ends loops that move the base.
const FARTHEST_SLOT: i64 = 1 << 16;
const WORD: i64 = 8;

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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Register(Register),
    Slot(Register, i64),
}

/// What the copies on the way do to the upper half.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Upper {
    Kept,
    Zeroed,
    Signed,
}

/// A question: what is in `place` before the instruction `at`?
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Query {
    at: u64,
    place: Place,
    upper: Upper,
}

/// Where an instruction gets what it leaves in a place.
enum Source {
    Constant(Constant),
    Place(Place),
    /// A conditional move.
    Either(Place, Place),
    Unknown,
}

struct Search<'a, 'data> {
    code: &'a Code<'data>,
    wants_numbers: bool,
    info: InstructionInfoFactory,
    seen: HashSet<Query>,
    pending: Vec<Query>,
    found: BTreeSet<Constant>,
    is_open: bool,
}

/// The value that `register` has before the instruction `at`, if it is always the same.
pub fn constant(code: &Code, at: u64, register: Register) -> Option<Constant> {
    let search = Search::run(code, &[at], register, false);
    (search.found.first().copied()).filter(|_| !search.is_undecided())
}

/// The values that the lower half of `register` can have before any of these instructions.
pub fn numbers(code: &Code, places: &[u64], register: Register) -> Numbers {
    let search = Search::run(code, places, register, true);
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
    let mut search = Search::run(code, &[], register, true);
    let mut place = Place::Register(register);
    for _ in 0..LOOK_BACK {
        let instruction = code.before(at).filter(runs_on)?;
        match search.source(&instruction, place).0 {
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
    fn run(code: &'a Code<'data>, places: &[u64], register: Register, wants_numbers: bool) -> Self {
        let mut search = Self {
            code,
            wants_numbers,
            info: InstructionInfoFactory::new(),
            seen: HashSet::new(),
            pending: Vec::new(),
            found: BTreeSet::new(),
            is_open: false,
        };
        for &at in places {
            search.ask(at, Place::Register(register), Upper::Kept);
        }
        while let Some(query) = search.pending.pop() {
            if !wants_numbers && search.is_undecided() {
                break;
            }
            search.answer(query);
        }
        search
    }

    fn is_undecided(&self) -> bool {
        self.is_open || self.found.len() > 1
    }

    fn ask(&mut self, at: u64, place: Place, upper: Upper) {
        if let Place::Slot(base, offset) = place {
            let follows = self.wants_numbers && (-FARTHEST_SLOT..FARTHEST_SLOT).contains(&offset);
            // Others can write to what is not on the stack.
            self.is_open |= !follows || !matches!(base, Register::RSP | Register::RBP);
            if !follows {
                return;
            }
        }
        let query = Query { at, place, upper };
        if self.seen.len() >= BUDGET {
            self.is_open = true;
        } else if self.seen.insert(query) {
            self.pending.push(query);
        }
    }

    fn answer(&mut self, query: Query) {
        let (code, at) = (self.code, query.at);
        let (is_function, is_taken) = (code.is_function(at), code.is_taken(at));
        if !self.wants_numbers && (is_function || is_taken) {
            self.is_open = true;
            return;
        }
        let mut earlier: Vec<Instruction> = (code.jumps_to(only(at)).iter())
            .map(|jump| code.at(jump.from))
            .collect();
        // Only a call that does not return has a function after it.
        let is_gap = |last: &Instruction| is_function && (is_call(last) || is_padding(last));
        earlier.extend(
            code.before(at)
                .filter(|last| runs_on(last) && !is_gap(last)),
        );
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
                        query.upper,
                    );
                }
                place => self.ask(caller, place, query.upper),
            }
        }
    }

    fn step(&mut self, instruction: &Instruction, query: Query) {
        let (source, upper) = self.source(instruction, query.place);
        // The last copy that sets the upper half decides it.
        let upper = match query.upper {
            Upper::Kept => upper,
            later => later,
        };
        match source {
            Source::Constant(Constant::Number(number)) => {
                self.found.insert(Constant::Number(match upper {
                    Upper::Kept => number,
                    Upper::Zeroed => (number as u32).into(),
                    Upper::Signed => i64::from(number as i32) as u64,
                }));
            }
            Source::Constant(address) if upper == Upper::Kept => drop(self.found.insert(address)),
            Source::Place(place) => self.ask(instruction.ip(), place, upper),
            Source::Either(one, other) => {
                self.ask(instruction.ip(), one, upper);
                self.ask(instruction.ip(), other, upper);
            }
            Source::Constant(_) | Source::Unknown => self.is_open = true,
        }
    }

    fn source(&mut self, instruction: &Instruction, place: Place) -> (Source, Upper) {
        match place {
            Place::Register(register) if self.changes(instruction, register) => {
                self.definition(instruction, register)
            }
            Place::Register(_) => (Source::Place(place), Upper::Kept),
            Place::Slot(base, offset) => (self.slot_source(instruction, base, offset), Upper::Kept),
        }
    }

    fn changes(&mut self, instruction: &Instruction, register: Register) -> bool {
        use Register::{R11, R12, R13, R14, R15, RAX, RBP, RBX, RCX, RDX, RSP};
        match instruction.mnemonic() {
            // A compiler keeps a value in any register that it knows the callee to leave alone.
            Mnemonic::Call if self.wants_numbers => matches!(register, RAX | RDX),
            Mnemonic::Call => !matches!(register, RBX | RBP | RSP | R12 | R13 | R14 | R15),
            Mnemonic::Syscall => matches!(register, RAX | RCX | R11),
            Mnemonic::Int | Mnemonic::INVALID => true,
            _ => (self.info.info(instruction).used_registers().iter())
                .any(|used| used.register().full_register() == register && writes(used.access())),
        }
    }

    fn definition(&self, instruction: &Instruction, register: Register) -> (Source, Upper) {
        use Mnemonic::*;
        let target = instruction.op0_register();
        let mnemonic = instruction.mnemonic();
        if mnemonic == Cdqe {
            return (Source::Place(Place::Register(register)), Upper::Signed);
        }
        if target.full_register() != register || !(target.is_gpr32() || target.is_gpr64()) {
            return (Source::Unknown, Upper::Kept);
        }
        let upper = match mnemonic {
            _ if target.is_gpr32() => Upper::Zeroed,
            Movsxd => Upper::Signed,
            _ => Upper::Kept,
        };
        let number = |number| Source::Constant(Constant::Number(number));
        let source = match (mnemonic, operand(instruction, 1)) {
            (Mov | Movsxd, source) => source,
            (Pop, _) => Source::Place(Place::Slot(Register::RSP, 0)),
            (Xor | Sub, _) if instruction.op1_register() == target => number(0),
            (Or, Source::Constant(Constant::Number(u64::MAX))) => number(u64::MAX),
            (Lea, _) if instruction.is_ip_rel_memory_operand() => {
                let address = instruction.ip_rel_memory_address();
                match self.code.file.is_fixed() {
                    true => number(address),
                    false => Source::Constant(Constant::Address(address)),
                }
            }
            (
                Cmova | Cmovae | Cmovb | Cmovbe | Cmove | Cmovg | Cmovge | Cmovl | Cmovle | Cmovne
                | Cmovns | Cmovs,
                Source::Place(other),
            ) => Source::Either(Place::Register(register), other),
            _ => Source::Unknown,
        };
        (source, upper)
    }

    fn slot_source(&mut self, instruction: &Instruction, base: Register, offset: i64) -> Source {
        use Mnemonic::{Add, Lea, Mov, Pop, Push, Sub};
        let slot = |base, by: i64| Source::Place(Place::Slot(base, offset.saturating_add(by)));
        let mnemonic = instruction.mnemonic();
        if self.changes(instruction, base) {
            let sets_base = instruction.op0_register() == base;
            return match (mnemonic, operand(instruction, 1)) {
                (Push, _) if offset == 0 => operand(instruction, 0),
                (Push, _) => slot(base, -WORD),
                (Pop, _) if !sets_base => slot(base, WORD),
                _ if !sets_base => Source::Unknown,
                (Add, Source::Constant(Constant::Number(by))) => slot(base, by as i64),
                (Sub, Source::Constant(Constant::Number(by))) => {
                    slot(base, by.wrapping_neg() as i64)
                }
                (Mov, Source::Place(Place::Register(other))) => slot(other, 0),
                (Lea, Source::Place(Place::Slot(other, by))) => slot(other, by),
                _ => Source::Unknown,
            };
        }
        let size = instruction.memory_size().size() as i64;
        match operand(instruction, 0) {
            Source::Place(Place::Slot(other, start))
                if other == base
                    && (start..start.saturating_add(size)).contains(&offset)
                    && writes(self.info.info(instruction).op0_access()) =>
            {
                let is_whole = start == offset && size >= size_of::<u32>() as i64;
                match mnemonic == Mov && is_whole {
                    true => operand(instruction, 1),
                    false => Source::Unknown,
                }
            }
            _ => slot(base, 0),
        }
    }
}

fn operand(instruction: &Instruction, index: u32) -> Source {
    if index >= instruction.op_count() {
        return Source::Unknown;
    }
    let (register, base) = (instruction.op_register(index), instruction.memory_base());
    match instruction.op_kind(index) {
        OpKind::Register if register.is_gpr32() || register.is_gpr64() => {
            Source::Place(Place::Register(register.full_register()))
        }
        OpKind::Memory
            if base.is_gpr64()
                && instruction.memory_index() == Register::None
                && !instruction.has_segment_prefix() =>
        {
            Source::Place(Place::Slot(
                base,
                instruction.memory_displacement64() as i64,
            ))
        }
        _ => (instruction.try_immediate(index))
            .map_or(Source::Unknown, |n| Source::Constant(Constant::Number(n))),
    }
}

pub fn writes(access: OpAccess) -> bool {
    use OpAccess::{CondWrite, ReadCondWrite, ReadWrite, Write};
    matches!(access, Write | CondWrite | ReadWrite | ReadCondWrite)
}
