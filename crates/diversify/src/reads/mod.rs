//! Finds the code that a program reads or measures, as a checksum does.
//!
//! ```c
//! for (const char *at = (char *)first; at < (char *)second; ++at) sum += *at;
//! ```
//!
//! Each instruction that takes an address of code starts a `search`, and so does each that names
//! data with such an address in it. The search carries a `fact`, which says where the address is
//! now, through registers, memory and calls. Most addresses end up called, stored away or tested for
//! equality, and their code may move. The rest give a [`Finding`].

mod fact;
mod search;

use crate::slots::Slots;
use crate::tables::Tables;
use crate::units::{Code, Fate, Reason};
use anyhow::{Result, ensure};
use fact::Value;
use hauberk_code::slot_of;
use hauberk_isa::{
    Decoded, FRAME_POINTER, Flow, Instruction, Link, Operand, Register, STACK_POINTER, effect,
};
use hauberk_rewrite::File;
use rustc_hash::{FxHashMap, FxHashSet};
use search::Search;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

const READ: Fate = Fate::Left(Reason::ReadOrMeasured);
/// No instruction reads more at once.
const WIDEST_ACCESS: u64 = 64;
/// How many instructions away to look for what sets a register, or tests the flags.
const NEARBY: usize = 12;
/// How many bytes stay for a walk of unknown length, if its start is sure to be code, and if not.
const LONG_WALK: u64 = 64 << 10;
const SHORT_WALK: u64 = 4 << 10;
/// Far more than any compiler's code needs.
const STEPS_FOR_EACH_BYTE: usize = 100;

/// An instruction: its unit, and its number there.
type Point = (usize, usize);

enum Finding {
    /// These bytes are read or written.
    Read(Range<u64>),
    /// The unit `by` subtracts this address, or asks whether it is above another.
    Measured { by: usize, value: Value },
}

impl Finding {
    fn read(value: Value, size: u64) -> Self {
        let Value { origin, now, .. } = value;
        let reach = match (value.is_exact, value.is_sure) {
            (true, _) => 0,
            (false, true) => LONG_WALK,
            (false, false) => SHORT_WALK,
        };
        let start = if now < origin {
            now.saturating_sub(reach)
        } else {
            origin
        };
        Self::Read(start..now.saturating_add(size.max(reach)).max(origin + 1))
    }
}

/// What the searches need to know of the whole file.
struct Survey<'a, 'data> {
    file: &'a File<'data>,
    code: &'a Code<'data>,
    slots: &'a Slots,
    /// The addresses that data holds, with where it holds them.
    held: BTreeSet<(u64, Value)>,
    /// The addresses that instructions take, sorted. Each is taken to start an object.
    starts: Vec<u64>,
    /// Where each unit's computed jumps may go.
    cases: FxHashMap<usize, Vec<u64>>,
    /// What is called at the very end of some unit.
    last_called: FxHashSet<u64>,
    /// For each unit, whether it makes no call.
    is_leaf: Vec<bool>,
    calls: OnceCell<Vec<(u64, Point)>>,
}

pub fn pin<'data>(
    file: &File<'data>,
    code: &mut Code<'data>,
    slots: &Slots,
    tables: &Tables,
) -> Result<()> {
    let mut ranges = Vec::new();
    let mut measured: BTreeMap<usize, Range<u64>> = BTreeMap::new();
    for finding in find(file, code, slots, tables)? {
        match finding {
            Finding::Read(range) => ranges.push(range),
            // What lies between two addresses that one function measures may be a range.
            Finding::Measured {
                by,
                value: Value { origin, now, .. },
            } => {
                // The end of all code is that of a range which starts with the file.
                let start = code.index_at(origin).map_or(0, |_| origin.min(now));
                let end = origin.max(now).saturating_add(1);
                let all = measured.entry(by).or_insert(start..end);
                *all = all.start.min(start)..all.end.max(end);
            }
        }
    }
    for range in ranges.into_iter().chain(measured.into_values()) {
        ensure!(
            code.text.start < range.start || range.end < code.text.end,
            "it reads or measures all of its own code; rebuild it with -fhauberk=diversify instead"
        );
        keep(code, slots, range);
    }
    Ok(())
}

/// The bytes of code stay the same only if all that they refer to stays too.
fn keep(code: &mut Code, slots: &Slots, range: Range<u64>) {
    let first = code.units.partition_point(|unit| unit.end() <= range.start);
    let mut targets = Vec::new();
    for unit in code.units[first..]
        .iter_mut()
        .take_while(|unit| unit.address < range.end)
    {
        unit.keep_verbatim(READ);
        let linked = unit.ops.iter().filter(|op| op.link() != Link::None);
        targets.extend(linked.map(Decoded::target));
        targets.extend(
            slots
                .pointers
                .range(unit.address..unit.end())
                .map(|(_, target)| target),
        );
    }
    for target in targets {
        code.restrict_at(target, READ);
    }
}

fn find<'data>(
    file: &File<'data>,
    code: &Code<'data>,
    slots: &Slots,
    tables: &Tables,
) -> Result<Vec<Finding>> {
    let mut survey = Survey {
        file,
        code,
        slots,
        held: BTreeSet::new(),
        starts: Vec::new(),
        cases: FxHashMap::default(),
        last_called: FxHashSet::default(),
        is_leaf: code
            .units
            .iter()
            .map(|unit| !unit.ops.has(Flow::Call))
            .collect(),
        calls: OnceCell::new(),
    };
    let names = survey.fill(tables);
    let mut findings = Vec::new();
    let mut fresh = survey.held.clone();
    // The second round follows what the first saw stored in globals.
    for round in 0..2 {
        if fresh.is_empty() && round != 0 {
            break;
        }
        let mut search = Search::new(&survey, STEPS_FOR_EACH_BYTE * file.bytes.len());
        for &(address, at) in &names {
            let is_source = match survey.is_code(address) {
                true => round == 0,
                false => between(&fresh, survey.object_at(address, survey.op(at)))
                    .next()
                    .is_some(),
            };
            if is_source {
                search.run(at, address);
            }
        }
        ensure!(
            search.steps_left != 0,
            "its uses of addresses of code are too many to follow; leave this file as it is"
        );
        findings.append(&mut search.findings);
        let stored = search.stored;
        fresh = stored
            .into_iter()
            .filter(|&it| survey.held.insert(it))
            .collect();
        let is_fresh = |at: u64| between(&fresh, at..at.saturating_add(WIDEST_ACCESS)).count() != 0;
        let slots = survey.held.iter().filter(|it| is_fresh(it.1.origin));
        fresh.extend(Vec::from_iter(slots.copied()));
    }
    Ok(findings)
}

fn between(
    held: &BTreeSet<(u64, Value)>,
    range: Range<u64>,
) -> impl Iterator<Item = &(u64, Value)> {
    held.range((range.start, Value::default())..)
        .take_while(move |it| it.0 < range.end)
}

impl Survey<'_, '_> {
    /// Gives each address that an instruction names, other than to branch there or through it.
    fn fill(&mut self, tables: &Tables) -> Vec<(u64, Point)> {
        let (code, mut names) = (self.code, Vec::new());
        for (index, unit) in code.units.iter().enumerate() {
            for (number, op) in unit.ops.iter().enumerate() {
                if let Some(address) = op.operand_target().filter(|_| op.flow() == Flow::Next) {
                    names.push((address, (index, number)));
                }
            }
            let last = unit
                .ops
                .iter()
                .rfind(|op| !op.is_padding() && op.flow() != Flow::Trap);
            self.last_called
                .extend(last.filter(|op| op.is_call()).map(Decoded::target));
            self.starts.extend(unit.addresses());
        }
        for (&at, &target) in &self.slots.pointers {
            if let Some(index) = code.index_at(at) {
                let ops = &code.units[index].ops;
                let number = ops.partition_point(|op| op.end() <= at);
                names.extend(ops.get(number).map(|_| (target, (index, number))));
                self.starts.push(target);
            } else if self.is_code(target) {
                match code.index_at(target).filter(|&it| {
                    code.units[it].address != target && code.starts_instruction(target)
                }) {
                    Some(unit) => self.cases.entry(unit).or_default().push(target),
                    None => drop(self.held.insert((at, Value::at(target)))),
                }
            }
        }
        for table in &tables.proved {
            self.cases
                .entry(table.unit)
                .or_default()
                .extend(&table.targets);
        }
        // A slot of the GOT may name a table too.
        let got = self.file.image.section_named(".got");
        let named = got
            .into_iter()
            .flat_map(|got| self.slots.pointers.range(got.range()));
        self.held
            .extend(named.map(|(&slot, &target)| (slot, Value::at(target))));
        for (slot, import) in self.file.image.imports() {
            self.held
                .extend(import.definition.map(|it| (slot, Value::at(it))));
        }
        self.starts.sort_unstable();
        self.starts.dedup();
        names
    }

    /// Bytes among the code that are known to be data do not count: those stay anyway.
    fn is_code(&self, address: u64) -> bool {
        match self.code.unit_at(address) {
            Some(unit) => {
                !unit.fate.is_opaque() || unit.is_padding || unit.has_frame && !unit.ops.is_empty()
            }
            None => self.is_end(address),
        }
    }

    /// Whether it is the end of all code, as `etext` is.
    fn is_end(&self, address: u64) -> bool {
        self.code
            .units
            .last()
            .is_some_and(|last| last.end() == address)
            && self.file.image.section_at(address).is_none()
    }

    fn may_name_code(&self, constant: u64) -> bool {
        self.file.is_fixed() && self.is_code(constant)
    }

    fn may_be_length(&self, constant: u64) -> bool {
        (2..self.code.text.end - self.code.text.start).contains(&constant)
    }

    fn op(&self, (unit, op): Point) -> &Instruction {
        &self.code.units[unit].ops[op]
    }

    /// The last few instructions that run straight into `at`, backwards.
    fn just_before(&self, (unit, op): Point) -> impl Iterator<Item = &Instruction> {
        let earlier = self.code.units[unit].ops[..op].iter().rev().take(NEARBY);
        earlier.take_while(|it| it.flow() == Flow::Next)
    }

    fn is_stack(&self, (unit, _): Point, register: Register) -> bool {
        const PROLOGUE: usize = 8;
        let mut first = self.code.units[unit].ops.iter().take(PROLOGUE).map(effect);
        let frame = [FRAME_POINTER, STACK_POINTER].map(Operand::Register);
        register == STACK_POINTER
            || register == FRAME_POINTER && first.any(|it| [it.to, it.from] == frame)
    }

    /// It is usually in the unit `near`.
    fn point_at(&self, address: u64, near: usize) -> Option<Point> {
        let units = &self.code.units;
        let unit = if units[near].holds(address) {
            near
        } else {
            self.code.index_at(address)?
        };
        let is_first = units[unit].address == address;
        Some((
            unit,
            if is_first {
                0
            } else {
                units[unit].ops.index_of(address)?
            },
        ))
    }

    /// The data that `op` gives access to, by naming `address`.
    fn object_at(&self, address: u64, op: &Instruction) -> Range<u64> {
        match op.link() {
            Link::Memory => address..address.saturating_add(WIDEST_ACCESS),
            _ => address..self.next_start(address),
        }
    }

    fn next_start(&self, address: u64) -> u64 {
        let next = self
            .starts
            .get(self.starts.partition_point(|&it| it <= address));
        next.copied().unwrap_or(u64::MAX)
    }

    /// The addresses that a load of `size` bytes from `table` may give, each with its offset in those.
    fn entries(&self, table: Value, size: i64) -> impl Iterator<Item = (i64, Value)> + use<'_> {
        let mut range = table.now..table.now.saturating_add(size as u64);
        // The first element tells whether an array has addresses of code in this field.
        if !table.is_exact && between(&self.held, range.clone()).next().is_some() {
            range.end = self.next_start(range.start);
        }
        between(&self.held, range).map(move |&(at, value)| ((at - table.now) as i64 % size, value))
    }

    fn cases(&self, at: Point) -> &[u64] {
        let op = self.op(at);
        let is_computed = op.flow() == Flow::IndirectJump && op.link() == Link::None;
        is_computed
            .then(|| self.cases.get(&at.0))
            .flatten()
            .map_or(&[], Vec::as_slice)
    }

    /// The functions among which the loader chooses for this call, as it does for a static `memcpy`.
    fn variants(&self, branch: &Instruction) -> Option<impl Iterator<Item = u64> + use<'_>> {
        let resolver = self
            .slots
            .resolvers
            .get(&slot_of(&self.file.image, branch)?)?;
        Some(self.code.unit_at(*resolver)?.addresses())
    }

    /// Not so a call of what ends some unit, if there is another way to the code after it.
    fn returns(&self, (unit, op): Point) -> bool {
        let unit = &self.code.units[unit];
        let next = (op + 1..unit.ops.len()).find(|&it| !unit.ops[it].is_padding());
        let call = &unit.ops[op];
        !(call.is_call()
            && call.link() != Link::None
            && self.last_called.contains(&call.target())
            && next.is_none_or(|it| unit.is_entered[it]))
    }

    fn callers(&self, unit: usize) -> impl Iterator<Item = Point> + use<'_> {
        let calls = self.calls.get_or_init(|| {
            let mut calls = Vec::new();
            for (index, unit) in self.code.units.iter().enumerate() {
                let own = unit.ops.iter().enumerate().filter(|(_, op)| op.is_call());
                calls.extend(own.map(|(number, op)| (op.target(), (index, number))));
            }
            calls.sort_unstable();
            calls
        });
        let start = self.code.units[unit].address;
        let later = &calls[calls.partition_point(|call| call.0 < start)..];
        later
            .iter()
            .take_while(move |call| call.0 == start)
            .map(|call| call.1)
    }
}
