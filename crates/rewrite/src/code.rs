//! The index of a file's code, with the guesses that the signer makes where it is in doubt. An edge
//! too many only makes the later phases more careful.

use crate::file::File;
use hauberk_code::{Edge, Index, decode, within};
use hauberk_isa::{Decoded, Flow, Instruction, Operands, number_field};
use object::{Object, ObjectSymbol};
use std::ops::{Deref, Range};

/// How far to look for the uses of a register or a jump table, in code without unwind entries.
const ASSUMED_FUNCTION_SIZE: u64 = 4096;

pub struct Code<'data> {
    pub file: File<'data>,
    index: Index<'data>,
}

impl<'data> Deref for Code<'data> {
    type Target = Index<'data>;

    fn deref(&self) -> &Index<'data> {
        &self.index
    }
}

impl<'data> Code<'data> {
    pub fn index(file: File<'data>) -> Self {
        let mut index = Index::new(&file.image, &file.functions);
        // Only the functions that are to be changed are searched for these further ways in.
        let mut hosts: Vec<&Range<u64>> = (index.system_calls.iter())
            .filter_map(|&site| file.function_at(site))
            .collect();
        hosts.dedup();
        let mut taken = Vec::new();
        for host in hosts {
            let sites = file.unwind.call_sites(&file.image, host.start);
            taken.extend(sites.iter().flatten().map(|site| site.landing_pad));
            taken.extend(index.labels_by_distance(&file.image, host));
        }
        index.take(taken);
        Self { file, index }
    }

    /// Where the loader takes the address of its own end.
    pub fn loader_ends(&self) -> &[Edge] {
        (self.file.end_of_loader()).map_or(&[], |end| self.addresses.to(end))
    }

    /// The bytes of a number that only `site` sees: its load is the only way there, and ends there.
    pub fn private_number(&self, site: u64) -> Option<Range<u64>> {
        let load = (self.before(site)).filter(|_| !self.has_target(site..site + 1))?;
        Some(load.address() + number_field(&load, self.bytes_of(&load))? as u64..site)
    }

    /// The code of the function around `address`: by its unwind entry, or else from the last
    /// known start up to there.
    pub fn instructions_around(&self, address: u64) -> impl Iterator<Item = Instruction> {
        let range = self.file.function_at(address).cloned().unwrap_or_else(|| {
            let earlier = (address.saturating_sub(ASSUMED_FUNCTION_SIZE)..=address).rev();
            let starts = earlier.filter(|&at| self.is_start(at));
            let start = (starts.clone().find(|&at| self.is_function(at))).or(starts.min());
            start.unwrap_or(address)..address
        });
        decode(&self.file.image, &range)
    }

    /// The indirect jumps that lead to `label`, if it lies inside a function.
    pub fn switches_around(&self, label: u64) -> Vec<u64> {
        let jumps = |code: &Range<u64>| within(&self.indirect_jumps, code);
        let first_after =
            |load: &Edge| jumps(&(load.from..load.from + ASSUMED_FUNCTION_SIZE)).first();
        match self.file.function_at(label) {
            Some(function) if function.start == label => Vec::new(),
            Some(function) => jumps(function).to_vec(),
            None => (self.cases.to(label).iter())
                .flat_map(|case| self.addresses.to(case.from))
                .filter_map(first_after)
                .copied()
                .collect(),
        }
    }

    pub fn is_exported(&self, function: u64) -> bool {
        (self.file.image.file().dynamic_symbols()).any(|symbol| symbol.address() == function)
    }

    /// The calls and jumps whose target is in a register or in memory, other than an import's.
    pub fn calls_through_pointers(&self) -> Vec<u64> {
        let image = &self.file.image;
        let is_indirect = |it: &Instruction| {
            matches!(it.flow(), Flow::IndirectJump | Flow::Call)
                && it.direct_target().is_none()
                && it
                    .operand_target()
                    .is_none_or(|slot| image.import_at(slot).is_none())
        };
        let all = self
            .file
            .functions
            .iter()
            .flat_map(|function| decode(image, function));
        all.filter(is_indirect).map(|it| it.address()).collect()
    }

    /// The calls and jumps that go through a reference to `target`, at once or by way of a register.
    pub fn indirect_callers(&self, target: u64) -> Vec<u64> {
        let references = self.references.to(target).iter();
        references
            .flat_map(|it| self.callers_from(it.from))
            .collect()
    }

    /// Whether what lies in `slot` may be called in a way that is not seen: it is a pointer in data, or
    /// code loads it for something other than a call.
    pub fn escapes(&self, slot: u64) -> bool {
        let references = self.references.to(slot);
        references.is_empty()
            || references
                .iter()
                .any(|it| self.callers_from(it.from).is_empty())
    }

    fn callers_from(&self, reference: u64) -> Vec<u64> {
        let leaves = |it: &Instruction| matches!(it.flow(), Flow::IndirectJump | Flow::Call);
        let first = self.at(reference);
        if leaves(&first) {
            return vec![reference];
        }
        let function = self.file.function_at(reference);
        let end = function.map_or(reference + ASSUMED_FUNCTION_SIZE, |f| f.end);
        let uses = (self
            .onwards(first.end())
            .take_while(|it| it.address() < end && first.register() != 0))
        .filter(|it| it.register() == first.register())
        .take_while(|it| !it.is_move());
        uses.filter(leaves).map(|call| call.address()).collect()
    }
}
