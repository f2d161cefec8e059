//! Leaves in place all code that is referred to in a way that cannot be updated.

use crate::slots::Slots;
use crate::tables::{self, ENTRY_SIZE, Tables};
use crate::units::{Code, Fate, Reason, Unit};
use anyhow::{Result, ensure};
use hauberk_code::Encoding;
use hauberk_elf::{Annex, Record, RuntimeNote};
use hauberk_isa::{Decoded, Instruction, Link};
use hauberk_rewrite::File;
use object::elf::SHT_PROGBITS;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

const IN_DOUBT: Fate = Fate::Left(Reason::ReferredToInDoubt);
const TIED: Fate = Fate::Left(Reason::TiedToNeighbour);
const LONGEST_START_FILE: usize = 256;
/// Sections whose distances to code are all known.
const UNDERSTOOD: [&[u8]; 7] = [
    b".eh_frame",
    b".eh_frame_hdr",
    b".sframe",
    b".gcc_except_table",
    hauberk_elf::abi::RECORD_SECTION.as_bytes(),
    hauberk_elf::abi::CHECKS_SECTION.as_bytes(),
    hauberk_elf::abi::TEMPLATES_SECTION.as_bytes(),
];

pub fn pin(
    file: &File,
    code: &mut Code,
    slots: &Slots,
    tables: &Tables,
    runtime: &[Range<u64>],
) -> Result<()> {
    pin_runtime(file, code, runtime)?;
    let mut doubts = [&slots.fixed[..], &tables.in_doubt].concat();
    let mut bases = slots.data_targets.clone();
    let mut read = Vec::new();
    for unit in &code.units {
        if unit.fate.is_opaque() {
            for op in unit.possible_links() {
                bases.extend((op.link() == Link::Address).then_some(op.target()));
                if !is_by_chance(code, unit, &op) {
                    doubts.push(op.target());
                    read.extend(op.operand_target());
                }
            }
        } else {
            bases.extend(&unit.addresses);
        }
    }
    for &index in &tables.unexplained {
        doubts.extend(&code.units[index].addresses);
    }
    doubts.extend(possible_cases(file, code, tables, bases)?);
    doubts.extend(possible_distances(file, code, tables));
    for address in doubts {
        code.restrict_at(address, IN_DOUBT);
    }
    for address in read {
        if let Some(index) = code.index_at(address) {
            code.units[index].keep_verbatim(IN_DOUBT);
        }
    }
    pin_neighbours(code);
    Ok(())
}

/// Whether a possible reference of `unit` is none. No jump leads into the middle of an instruction.
/// Nor does anything else that begins in the middle of one, if both units decode from end to end.
fn is_by_chance(code: &Code, unit: &Unit, op: &Instruction) -> bool {
    let is_askew = !unit.ops.is_empty() && unit.ops.index_of(op.address()).is_none();
    let is_to_function = code.unit_at(op.target()).is_some_and(|it| it.has_frame);
    !code.starts_instruction(op.target())
        && (op.direct_target().is_some() || is_askew && is_to_function)
}

pub fn runtime_code(file: &File) -> Result<Vec<Range<u64>>> {
    let runtime = RuntimeNote::read(&file.image)?.map(|note| note.code);
    let annexes = Annex::read_all(&file.image)?.into_iter();
    Ok(annexes.map(|annex| annex.code).chain(runtime).collect())
}

/// The runtime's notes describe its code by ranges, and a record describes a function by one.
fn pin_runtime(file: &File, code: &mut Code, runtime: &[Range<u64>]) -> Result<()> {
    let mut pin = |range: Range<u64>, reason| {
        let units = code.overlapping(&range);
        let is_one = |unit: &Unit| range == (unit.address..unit.end());
        if reason == Reason::Runtime || !units.first().is_some_and(is_one) {
            for unit in units {
                unit.keep_verbatim(Fate::Left(reason));
            }
        }
    };
    for range in runtime {
        pin(range.clone(), Reason::Runtime);
    }
    let records = Record::read_all(&file.image)?;
    for record in &records {
        pin(record.code.clone(), Reason::UnusualTables);
    }
    if !records.is_empty() {
        keep_start_files(file, code, &records);
    }
    Ok(())
}

/// The audit knows start-up code and thunks by their shapes.
fn keep_start_files(file: &File, code: &mut Code, records: &[Record]) {
    let recorded: HashSet<u64> = records.iter().map(|record| record.code.start).collect();
    let mut follows_entry = false;
    for unit in code.units.iter_mut().filter(|unit| !unit.is_padding) {
        // In a fixed-address program, it knows the routine after the entry by its place.
        let is_entry = file.image.is_fixed() && unit.address == file.image.entry();
        if is_entry || follows_entry {
            unit.keep_verbatim(Fate::Left(Reason::Runtime));
        } else if unit.bytes.len() <= LONGEST_START_FILE && !recorded.contains(&unit.address) {
            unit.keep_verbatim(Fate::Whole(Reason::Runtime));
        }
        follows_entry = is_entry;
    }
}

/// What the data at each address that is taken would lead to, were it a jump table.
fn possible_cases(
    file: &File,
    code: &Code,
    tables: &Tables,
    mut bases: Vec<u64>,
) -> Result<Vec<u64>> {
    let proved: HashSet<u64> = tables.proved.iter().map(|table| table.address).collect();
    bases.sort_unstable();
    bases.dedup();
    bases.retain(|&base| {
        !proved.contains(&base) && code.unit_at(base).is_none_or(|it| it.fate.is_opaque())
    });
    let mut targets = Vec::new();
    for base in bases {
        for target in (Encoding::Relative.targets(&file.image, base))
            .take_while(|&it| it != base && tables::is_case(code, it))
        {
            ensure!(
                targets.len() < file.bytes.len(),
                "too much of its data looks like jump tables; leave this file as it is"
            );
            targets.push(target);
        }
    }
    Ok(targets)
}

/// What each word of data would lead to, were it a distance from itself.
fn possible_distances(file: &File, code: &Code, tables: &Tables) -> Vec<u64> {
    let known = BTreeSet::from_iter(tables.proved.iter().map(|it| (it.address, it.end())));
    let last_by = |at| known.range(..=(at, u64::MAX)).next_back();
    let is_known = |at| last_by(at).is_some_and(|&(_, end)| at < end);
    let mut targets = Vec::new();
    for section in file.image.sections() {
        if section.executable || section.kind != SHT_PROGBITS || UNDERSTOOD.contains(&section.name)
        {
            continue;
        }
        let first = section.address.next_multiple_of(ENTRY_SIZE);
        let count = section.range().end.saturating_sub(first) / ENTRY_SIZE;
        let words = Encoding::Relative.targets(&file.image, first);
        for (index, from_first) in (0..count).zip(words) {
            let at = first + index * ENTRY_SIZE;
            let target = from_first.wrapping_add(at - first);
            if code.text.contains(&target) && code.starts_instruction(target) && !is_known(at) {
                targets.push(target);
            }
        }
    }
    targets
}

/// Code that keeps its bytes also keeps what it runs into, or reaches by a short branch.
fn pin_neighbours(code: &mut Code) {
    let mut pending: Vec<usize> = (0..code.units.len()).collect();
    while let Some(index) = pending.pop() {
        let unit = &code.units[index];
        if unit.fate == Fate::Rewritten {
            continue;
        }
        let short = unit.ops.iter().filter(|op| op.link() == Link::ShortBranch);
        let is_outside = |&to: &u64| !unit.holds(to) && !code.is_dead_end(unit, to);
        let outside = short.map(Decoded::target).filter(is_outside);
        let mut tied = Vec::from_iter(outside.filter_map(|to| code.index_at(to)));
        if !tied.is_empty() {
            tied.push(index);
        }
        // Data may belong to the function on either side of it.
        let is_data = unit.fate.is_opaque() && (!unit.has_frame || unit.ops.is_empty());
        let runs_on = unit.continues.is_some() || unit.is_padding && !unit.ops.is_empty();
        if is_data || runs_on && !unit.fate.moves() {
            tied.extend(code.index_at(unit.end()));
        }
        if is_data {
            let before = code.index_at(unit.address.wrapping_sub(1));
            tied.extend(before.filter(|&it| !code.units[it].is_padding));
        }
        for other in tied {
            if code.units[other].restrict(TIED) {
                pending.push(other);
            }
        }
    }
}
