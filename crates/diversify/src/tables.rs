//! Finds the jump tables of position-independent code, which no relocation marks:
//!
//! ```text
//! lea table(%rip),%rdx; ...; movslq (%rdx,%rax,4),%rax; add %rdx,%rax; jmp *%rax
//! ```
//!
//! A table is proved by following the jump's register back. Nothing marks its end, and the constants
//! after it may look like entries. So an entry is rewritten only if there is evidence for it; the
//! target of any other stays where it is, which is right either way.

use crate::graph::Graph;
use crate::slots::Slots;
use crate::units::{Code, Flow, Link, Op, Unit};
use hauberk_rewrite::File;
use std::collections::{BTreeSet, HashSet};

pub const ENTRY_SIZE: u64 = 4;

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

/// The addresses that the words from `from` on would name, in a table at `table`.
pub fn entries<'a>(file: &File<'a>, table: u64, from: u64) -> impl Iterator<Item = u64> + use<'a> {
    let words = file
        .image
        .bytes_from(from)
        .chunks_exact(ENTRY_SIZE as usize);
    words.map(move |word| {
        table.wrapping_add_signed(i32::from_le_bytes([word[0], word[1], word[2], word[3]]).into())
    })
}

pub fn find(file: &File, code: &Code, slots: &Slots) -> Tables {
    let ops = code.units.iter().flat_map(|unit| &unit.ops);
    let in_code = ops.filter(|op| matches!(op.link, Link::Address | Link::Memory));
    let mut referred: Vec<u64> = in_code.map(|op| op.target).collect();
    referred.extend(&slots.data_targets);
    referred.sort_unstable();

    let mut tables = Tables::default();
    for (index, unit) in code.units.iter().enumerate() {
        let is_code = |address| code.text.contains(&address);
        let calls_pointer = |op: &Op| op.flow == Flow::Call && op.link == Link::None;
        let may_compute_call = unit.ops.iter().any(calls_pointer) && unit.addresses().any(is_code);
        if !may_compute_call && !unit.ops.iter().any(|op| op.flow == Flow::IndirectJump) {
            continue;
        }
        let read = |table: u64| -> Vec<u64> {
            let section = file.image.section_at(table);
            if section.is_none_or(|section| section.executable || section.writable) {
                return Vec::new();
            }
            let next = referred.get(referred.partition_point(|&other| other <= table));
            let most = next.map_or(u64::MAX, |next| (next - table).div_ceil(ENTRY_SIZE));
            let targets = entries(file, table, table).take(most as usize);
            targets
                .take_while(|&target| is_case(code, target))
                .collect()
        };
        let mut graph = Graph::new(unit);
        let (found, is_explained) = graph.solve(read);
        let bounds = graph.bounds();
        for (address, mut targets) in found {
            if !bounds.contains(&(targets.len() as u64)) {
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

    let starts: BTreeSet<u64> = tables.proved.iter().map(|table| table.address).collect();
    for table in &tables.proved {
        let next = starts.range(table.address + 1..).next();
        let most = next.map_or(u64::MAX, |next| {
            next.saturating_sub(table.end()) / ENTRY_SIZE
        });
        let rest = entries(file, table.address, table.end()).take(most as usize);
        tables
            .in_doubt
            .extend(rest.take_while(|&target| is_case(code, target)));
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
    let mut reached: HashSet<u64> = unit
        .ops
        .iter()
        .filter(|op| op.jumps())
        .map(|op| op.target)
        .collect();
    let is_cut_off = |op: usize| {
        let before = unit.ops[..op].iter().rfind(|op| !op.is_padding());
        before.is_some_and(|op| !op.falls_through())
    };
    let mut needed = 0;
    for (index, &target) in targets.iter().enumerate() {
        if reached.insert(target) && unit.op_at(target).is_some_and(is_cut_off) {
            needed = index + 1;
        }
    }
    needed
}
