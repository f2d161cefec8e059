//! Decides which words are jump tables of position-independent code, which no relocation marks.
//!
//! A table is proved by following the jump's register back. Nothing marks its end, and the constants
//! after it may look like entries. So an entry is rewritten only if there is evidence for it; the
//! target of any other stays where it is, which is right either way.

use crate::slots::Slots;
use crate::units::{Code, Unit};
use hauberk_code::{Encoding, Graph, Starts};
use hauberk_isa::{Decoded, Flow, Instruction, Link, Operands};
use hauberk_rewrite::File;

pub const ENTRY_SIZE: u64 = Encoding::Relative.entry_size() as u64;

pub struct Table {
    pub address: u64,
    /// The unit that jumps through it.
    pub unit: usize,
    pub targets: Vec<u64>,
}

#[derive(Default)]
pub struct Tables {
    pub proved: Vec<Table>,
    /// Units with a computed jump that no table explains.
    pub unexplained: Vec<usize>,
    /// The targets of words that may or may not belong to a proved table.
    pub in_doubt: Vec<u64>,
}

pub fn find(file: &File, code: &Code, slots: &Slots) -> Tables {
    let ops = code.units.iter().flat_map(|unit| unit.ops.iter());
    let mut referred = Starts(ops.filter_map(Decoded::operand_target).collect());
    referred.0.extend(&slots.data_targets);
    let cases = |starts: &Starts, table, known| -> Vec<u64> {
        let targets = starts.targets(&file.image, table, Encoding::Relative);
        targets
            .skip(known)
            .take_while(|&it| is_case(code, it))
            .collect()
    };

    let mut tables = Tables::default();
    for (index, unit) in code.units.iter().enumerate() {
        let is_code = |address| code.text.contains(address);
        let calls_pointer = |op: &Instruction| op.is_call() && op.link() == Link::None;
        let may_compute_call =
            unit.addresses.iter().any(is_code) && unit.ops.iter().any(calls_pointer);
        if !may_compute_call && !unit.has(Flow::IndirectJump) {
            continue;
        }
        let read = |table| match file.image.section_at(table) {
            Some(section) if !section.executable && !section.writable => cases(&referred, table, 0),
            _ => Vec::new(),
        };
        let (found, is_explained) = Graph::new(&unit.ops).solve(read);
        for (address, mut targets) in found {
            let last = Some(targets.len() as u64 - 1);
            if !unit.ops.iter().any(|op| op.bound() == last) {
                targets.truncate(needed_entries(unit, &targets));
            }
            tables.proved.push(Table {
                address,
                unit: index,
                targets,
            });
        }
        if !is_explained {
            tables.unexplained.push(index);
        }
    }

    let starts = Starts(tables.proved.iter().map(|table| table.address).collect());
    for table in &tables.proved {
        (tables.in_doubt).extend(cases(&starts, table.address, table.targets.len()));
    }
    tables
}

impl Table {
    pub fn end(&self) -> u64 {
        self.address + ENTRY_SIZE * self.targets.len() as u64
    }
}

/// An impossible case may lead to the end of a function, or of a part that was split off one.
pub fn is_case(code: &Code, target: u64) -> bool {
    code.starts_instruction(target)
        || target == code.text.end
        || (code.unit_at(target))
            .is_some_and(|unit| unit.fate.is_opaque() || unit.is_padding && unit.address == target)
}

/// How many entries there are up to the last one that is the only way to some code of the unit.
fn needed_entries(unit: &Unit, targets: &[u64]) -> usize {
    let mut cut_off = unit.ops.cut_off();
    let is_needed = |(_, target): &(_, &u64)| **target != unit.address && cut_off.remove(target);
    (1..)
        .zip(targets)
        .filter(is_needed)
        .last()
        .map_or(0, |it| it.0)
}
