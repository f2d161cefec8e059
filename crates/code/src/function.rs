//! One function with all its parts, and every place in it that control may be sent to.

use crate::{CallSite, Code, Encoding, Listing, Starts, Unwind, within};
use anyhow::Result;
use hauberk_elf::Image;
use hauberk_isa::{Decoded, Flow, Instruction};
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// What must be known of a whole file before any of its functions is read.
pub struct Survey<'a, 'data> {
    pub image: &'a Image<'data>,
    pub unwind: &'a Unwind<'data>,
    pub tables: Starts,
    /// The addresses of code that some data holds, sorted.
    pub code_pointers: Vec<u64>,
}

/// Each address of data that `code` names, with each encoding that the table of a `switch` could have.
pub fn possible_tables<I: Code>(
    image: &Image,
    code: impl Iterator<Item = I>,
) -> impl Iterator<Item = (u64, Encoding)> {
    let is_data = |&address: &u64| image.section_at(address).is_some_and(|it| !it.executable);
    // An object may yet be linked at a fixed address.
    let address = |it: I| match image.is_object() {
        true => it.named_address(),
        false => taken_address(image, &it),
    };
    let named = code.filter_map(address).filter(is_data);
    named.flat_map(|table| I::TABLES.iter().map(move |&how| (table, how)))
}

/// The address that an instruction takes. In position-independent code, a plain number is none.
pub fn taken_address(image: &Image, instruction: &impl Decoded) -> Option<u64> {
    match image.is_fixed() {
        true => instruction.named_address(),
        false => instruction.operand_target(),
    }
}

pub struct Function<I = Instruction> {
    pub entry: u64,
    /// The part that holds the entry comes first.
    pub parts: Vec<Range<u64>>,
    pub instructions: Listing<I>,
    pub has_indirect_jump: bool,
    /// The targets of what may be a jump table, by its address.
    pub tables: BTreeMap<u64, (Encoding, BTreeSet<u64>)>,
    /// Places whose address is taken, as for a computed goto.
    pub labels: BTreeSet<u64>,
    pub landing_pads: BTreeSet<u64>,
    /// Everything that a branch, a table or an exception can reach.
    pub targets: FxHashSet<u64>,
    /// Sorted by address.
    call_sites: Vec<CallSite>,
    pushed_arguments: Vec<(Range<u64>, u64)>,
}

/// Gives the code around an address, if that is to be taken for a further part.
type PartAt<'a> = &'a dyn Fn(u64) -> Option<Range<u64>>;

impl<I: Code> Function<I> {
    /// Reads `code`, the `further` parts, and those that they lead to. The error is the start of a
    /// part whose exception table is corrupt.
    pub fn read(
        file: &Survey,
        code: &Range<u64>,
        further: &[Range<u64>],
        part_at: PartAt,
    ) -> Result<Self, u64> {
        let mut it = Self {
            entry: code.start,
            parts: Vec::new(),
            instructions: Listing::default(),
            has_indirect_jump: false,
            tables: BTreeMap::new(),
            labels: BTreeSet::new(),
            landing_pads: BTreeSet::new(),
            targets: FxHashSet::default(),
            call_sites: Vec::new(),
            pushed_arguments: Vec::new(),
        };
        let mut pending = [further, std::slice::from_ref(code)].concat();
        // A table may be named in one part, and jumped through in another.
        let mut searched = 0;
        while let Some(part) = pending.pop() {
            if !it.parts.contains(&part) {
                let mut reached = it.add_part(file, &part).or(Err(part.start))?;
                if it.has_indirect_jump {
                    reached.extend(it.possible_cases(file, &it.instructions[searched..], part_at));
                    searched = it.instructions.len();
                }
                let outside = reached.into_iter().filter(|&to| !it.contains(to));
                pending.extend(outside.filter_map(part_at));
            }
        }
        if it.parts.len() > 1 {
            it.instructions.0.sort_by_key(Decoded::address);
        }
        it.call_sites.sort_by_key(|site| site.code.start);
        I::follow(&mut it, file);
        it.find_targets(file);
        Ok(it)
    }

    pub fn contains(&self, address: u64) -> bool {
        self.parts.iter().any(|part| part.contains(&address))
    }

    /// An empty block, for a case that cannot happen, may lie at the very end of a part.
    pub fn is_end(&self, address: u64) -> bool {
        self.parts.iter().any(|part| part.end == address)
    }

    pub fn is_target(&self, address: u64) -> bool {
        self.targets.contains(&address) || self.labels.contains(&address)
    }

    /// What would run after the instruction at `index`, past any alignment.
    pub fn sequel(&self, index: usize) -> Option<&I> {
        let mut later = (index..).map_while(|index| self.instructions.after(index));
        later.find(|next| next.flow() != Flow::Nop || self.is_target(next.address()))
    }

    /// Whether the instruction at `index` is the last of its block.
    pub fn ends_block(&self, index: usize) -> bool {
        (self.sequel(index)).is_none_or(|next| self.is_target(next.address()))
    }

    /// Where an exception in `call` lands, and how many bytes of arguments are popped on the way.
    pub fn landing(&self, call: &I) -> Option<(u64, u64)> {
        let at = call.end() - 1;
        let after = self.call_sites.partition_point(|it| it.code.start <= at);
        let site = (self.call_sites[..after].last()).filter(|it| it.code.contains(&at))?;
        let pushed = self.pushed_arguments.iter().find(|it| it.0.contains(&at));
        Some((site.landing_pad, pushed.map_or(0, |(_, size)| *size)))
    }

    /// Returns the addresses that the part's jumps and exceptions send control to.
    fn add_part(&mut self, file: &Survey, part: &Range<u64>) -> Result<Vec<u64>> {
        let sites = file.unwind.call_sites(file.image, part.start)?;
        if !sites.is_empty() && I::PUSHES_ARGUMENTS {
            (self.pushed_arguments).extend(file.unwind.pushed_arguments(part.start)?);
        }
        self.parts.push(part.clone());

        let mut reached: Vec<u64> = sites.iter().map(|site| site.landing_pad).collect();
        self.landing_pads.extend(&reached);
        for instruction in I::read(file.image, part.clone()) {
            reached.extend(instruction.jump_target());
            self.has_indirect_jump |= instruction.flow() == Flow::IndirectJump;
            self.instructions.0.push(instruction);
        }
        self.targets.extend(&reached);
        self.call_sites.extend(sites);
        Ok(reached)
    }

    /// Where the tables that `code` may name would lead, in this function or in a further part.
    fn possible_cases(&self, file: &Survey, code: &[I], part_at: PartAt) -> Vec<u64> {
        let is_near = |&to: &u64| self.contains(to) || self.is_end(to) || part_at(to).is_some();
        possible_tables(file.image, code.iter().copied())
            .flat_map(|(table, how)| {
                (file.tables.targets(file.image, table, how)).take_while(is_near)
            })
            .collect()
    }

    fn find_targets(&mut self, file: &Survey) {
        let (image, code) = (file.image, &self.instructions);
        let is_inner = |to: &u64| *to != self.entry && code.index_of(*to).is_some();
        let taken = code.iter().filter_map(|it| taken_address(image, it));
        self.labels.extend(taken.filter(is_inner));
        if self.has_indirect_jump {
            let pointers = (self.parts.iter()).flat_map(|part| within(&file.code_pointers, part));
            self.labels.extend(pointers.copied().filter(is_inner));
            for (table, how) in possible_tables(image, code.iter().copied()) {
                let entries = file.tables.targets(image, table, how);
                let cases = entries.take_while(|to| is_inner(to) || self.is_end(*to));
                let cases: BTreeSet<u64> = cases.filter(is_inner).collect();
                if !cases.is_empty() {
                    self.tables.insert(table, (how, cases));
                }
            }
        }
        let cases = self.tables.values().flat_map(|(_, cases)| cases);
        self.targets.extend(cases);
        self.targets.insert(self.entry);
    }
}
