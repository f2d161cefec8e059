//! One function's instructions, and every place in them that control can be sent to.

use super::frame::tears_down;
use super::parts::is_name_of_part;
use super::tables::{Encoding, Survey};
use super::unwinding::{Personality, thunk_shape};
use super::{
    branch_target, decode, falls_through, is_indirect_jump, is_padding, mentioned_address,
};
use crate::map::{CodeMap, Origin};
use crate::rules::{Fault, Rule};
use hauberk_code::{CallSite, Pointer, Unwind};
use hauberk_elf::{Image, RuntimeNote};
use iced_x86::{FlowControl, Instruction, Mnemonic, OpKind, Register};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// How many instructions without effect `diversify` may put between two others.
const MOST_FILLERS: usize = 3;

/// The file that a function lies in.
pub struct Surroundings<'a, 'data> {
    pub image: &'a Image<'data>,
    pub map: &'a CodeMap<'data>,
    pub unwind: &'a Unwind<'data>,
    pub note: Option<&'a RuntimeNote>,
    pub survey: Survey,
    pub position_independent: bool,
}

impl Surroundings<'_, '_> {
    /// In position-independent code, a plain number is never an address.
    pub fn takes_address(&self, instruction: &Instruction) -> bool {
        instruction.is_ip_rel_memory_operand() || !self.position_independent
    }

    /// Of the code that starts at `start`.
    fn personality(&self, start: u64) -> Personality {
        let thunk = |address| {
            let region = self.map.region_at(address)?;
            thunk_shape(self.image, self.note?, &(address..region.code.end))
        };
        match self.unwind.personality(start) {
            None => Personality::Impassable,
            Some(None) => Personality::None,
            Some(Some(Pointer::Direct(address))) => {
                thunk(address).map_or(Personality::Other, Personality::Thunk)
            }
            Some(Some(Pointer::Indirect(_))) => Personality::Other,
        }
    }

    /// The code around `address`, if it may be a further part of a split function. To take
    /// another function for one is safe: its ways out then have to be proved too.
    fn possible_part(&self, address: u64) -> Option<Range<u64>> {
        let region = self.map.region_at(address)?;
        let start = region.code.start;
        let named_as_part = self.map.name_at(start).is_none_or(is_name_of_part);
        (region.origin == Origin::Unrecorded && named_as_part && !self.survey.is_called(start))
            .then(|| region.code.clone())
    }
}

/// Gives the code around an address, if that is to be taken for a further part.
type PartAt<'a> = &'a dyn Fn(u64) -> Option<Range<u64>>;

#[derive(Default)]
pub struct Body {
    pub entry: u64,
    /// The part that holds the entry comes first.
    pub parts: Vec<Range<u64>>,
    /// Sorted by address.
    pub instructions: Vec<Instruction>,
    /// The targets of each jump table, by its address.
    pub tables: BTreeMap<u64, (Encoding, BTreeSet<u64>)>,
    /// Places whose address is taken, as for a computed goto.
    pub labels: BTreeSet<u64>,
    pub landing_pads: BTreeSet<u64>,
    /// Everything that a branch, a table or an exception can reach.
    pub targets: BTreeSet<u64>,
    /// Sorted by address.
    call_sites: Vec<CallSite>,
    pushed_arguments: Vec<(Range<u64>, u64)>,
    /// One for each part.
    personalities: Vec<Personality>,
}

impl Body {
    /// Reads the function whose first part is `code`, with its further parts if `split` allows.
    pub fn read(file: &Surroundings, code: &Range<u64>, split: bool) -> Result<Self, Fault> {
        // Data among the code has no unwind entry, and may look like the target of some table.
        let has_entry = |code: &Range<u64>| file.unwind.personality(code.start).is_some();
        let fits = |part: &Range<u64>| split && has_entry(part) == has_entry(code);
        Self::gather(file, code, &[], &|to| file.possible_part(to).filter(fits))
    }

    /// Reads a function with the `further` parts, and any other that surely is one.
    pub fn of_parts(
        file: &Surroundings,
        code: &Range<u64>,
        further: &[Range<u64>],
    ) -> Result<Self, Fault> {
        let is_sure =
            |part: &Range<u64>| further.contains(part) || file.unwind.begins_in_frame(part.start);
        Self::gather(file, code, further, &|to| {
            file.possible_part(to).filter(is_sure)
        })
    }

    fn gather(
        file: &Surroundings,
        code: &Range<u64>,
        further: &[Range<u64>],
        part_at: PartAt,
    ) -> Result<Self, Fault> {
        let mut body = Self {
            entry: code.start,
            ..Self::default()
        };
        let mut pending = [further, std::slice::from_ref(code)].concat();
        while let Some(part) = pending.pop() {
            if !body.parts.contains(&part) {
                let reached = body.add_part(file, part, part_at)?.into_iter();
                pending.extend(reached.filter(|&to| !body.contains(to)).filter_map(part_at));
            }
        }
        if body.parts.len() > 1 {
            body.instructions.sort_by_key(Instruction::ip);
        }
        body.call_sites.sort_by_key(|site| site.code.start);
        body.find_targets(file);
        Ok(body)
    }

    pub fn contains(&self, address: u64) -> bool {
        self.parts.iter().any(|part| part.contains(&address))
    }

    pub fn index_of(&self, address: u64) -> Option<usize> {
        self.instructions
            .binary_search_by_key(&address, Instruction::ip)
            .ok()
    }

    /// The instruction that lies directly after the one at `index`.
    pub fn after(&self, index: usize) -> Option<&Instruction> {
        let end = self.instructions[index].next_ip();
        self.instructions
            .get(index + 1)
            .filter(|next| next.ip() == end)
    }

    /// What would run after the instruction at `index`, past any alignment.
    pub fn sequel(&self, mut index: usize) -> Option<&Instruction> {
        loop {
            let next = self.after(index)?;
            if next.mnemonic() != Mnemonic::Nop || self.is_target(next.ip()) {
                return Some(next);
            }
            index += 1;
        }
    }

    pub fn is_target(&self, address: u64) -> bool {
        self.targets.contains(&address) || self.labels.contains(&address)
    }

    /// Where an exception in `call` lands, and how many bytes of arguments are popped on the way.
    pub fn landing(&self, call: &Instruction) -> Option<(u64, u64)> {
        let at = call.next_ip() - 1;
        let after = self
            .call_sites
            .partition_point(|site| site.code.start <= at);
        let site = self.call_sites[..after]
            .last()
            .filter(|site| site.code.contains(&at))?;
        let pushed = self
            .pushed_arguments
            .iter()
            .find(|(code, _)| code.contains(&at));
        Some((site.landing_pad, pushed.map_or(0, |(_, size)| *size)))
    }

    pub fn personality_at(&self, address: u64) -> Personality {
        let part = self.parts.iter().position(|part| part.contains(&address));
        part.map_or(Personality::Impassable, |part| self.personalities[part])
    }

    pub fn has_indirect_jump(&self) -> bool {
        self.instructions.iter().any(is_indirect_jump)
    }

    /// Whether the jump at `index` has just loaded a stack pointer: it leaves, but is no return.
    pub fn is_builtin_longjmp(&self, index: usize) -> bool {
        let before = self.instructions[..index]
            .iter()
            .rev()
            .take(MOST_FILLERS + 1);
        let mut block =
            before.take_while(|step| step.flow_control() == FlowControl::Next && !tears_down(step));
        block.any(|load| {
            load.mnemonic() == Mnemonic::Mov
                && load.op0_register() == Register::RSP
                && load.op1_kind() == OpKind::Memory
        })
    }

    /// The places that a table of distances from the label `base` names.
    pub fn labels_from(&self, file: &Surroundings, table: u64, base: u64) -> BTreeSet<u64> {
        // Any small number would pass for an entry, so the table ends where other data is named.
        let places = (table..u64::MAX).step_by(Encoding::Relative.entry_size() as usize);
        let own = places
            .take_while(|&at| at == table || !file.survey.is_mentioned(file.image, file.map, at));
        (own.zip(file.survey.entries(file.image, table, Encoding::Relative)))
            .map(|(_, target)| target.wrapping_sub(table).wrapping_add(base))
            .take_while(|&label| self.index_of(label).is_some())
            .collect()
    }

    /// The first code that nothing known leads to, nor a path that `is_entered` at an index.
    pub fn orphan(&self, is_entered: impl Fn(usize) -> bool) -> Option<u64> {
        let mut reached = false;
        for (index, instruction) in self.instructions.iter().enumerate() {
            reached |= self.is_target(instruction.ip()) || is_entered(index);
            if !reached && !is_padding(instruction) && instruction.mnemonic() != Mnemonic::Ud2 {
                return Some(instruction.ip());
            }
            reached &= falls_through(instruction);
        }
        None
    }

    /// Returns the addresses that the part may send control to.
    fn add_part(
        &mut self,
        file: &Surroundings,
        part: Range<u64>,
        part_at: PartAt,
    ) -> Result<Vec<u64>, Fault> {
        let unreadable = |_| Rule::Undecodable.at(part.start);
        let sites = file
            .unwind
            .call_sites(file.image, part.start)
            .map_err(unreadable)?;
        if !sites.is_empty() {
            let pushed = file
                .unwind
                .pushed_arguments(part.start)
                .map_err(unreadable)?;
            self.pushed_arguments.extend(pushed);
        }
        let code: Vec<Instruction> = decode(file.image, &part).collect();
        self.personalities.push(file.personality(part.start));
        self.parts.push(part);

        let mut reached: Vec<u64> = sites.iter().map(|site| site.landing_pad).collect();
        reached.extend(code.iter().filter_map(branch_target));
        if code.iter().any(is_indirect_jump) {
            let is_near = |&to: &u64| self.is_within(to) || part_at(to).is_some();
            for table in code.iter().filter_map(mentioned_address) {
                for how in Encoding::ALL {
                    reached.extend(
                        file.survey
                            .entries(file.image, table, how)
                            .take_while(is_near),
                    );
                }
            }
        }
        self.instructions.extend(code);
        self.call_sites.extend(sites);
        Ok(reached)
    }

    /// An empty block, for a case that cannot happen, may lie at the very end.
    fn is_within(&self, address: u64) -> bool {
        self.parts
            .iter()
            .any(|part| (part.start..=part.end).contains(&address))
    }

    fn find_targets(&mut self, file: &Surroundings) {
        let is_inner = |to: &u64| *to != self.entry && self.index_of(*to).is_some();
        let mut labels: BTreeSet<u64> = (self.instructions.iter())
            .filter(|instruction| file.takes_address(instruction))
            .filter_map(mentioned_address)
            .filter(is_inner)
            .collect();
        let mut tables = BTreeMap::new();
        if self.has_indirect_jump() {
            let pointers = self
                .parts
                .iter()
                .flat_map(|part| file.survey.pointers_into(part));
            labels.extend(pointers.copied().filter(is_inner));
            let is_entry = |to: &u64| is_inner(to) || self.parts.iter().any(|part| part.end == *to);
            let mentioned = self.instructions.iter().filter_map(mentioned_address);
            for table in BTreeSet::from_iter(mentioned) {
                for how in Encoding::ALL {
                    let entries = file.survey.entries(file.image, table, how);
                    let targets: BTreeSet<u64> =
                        entries.take_while(is_entry).filter(is_inner).collect();
                    if !targets.is_empty() {
                        tables.insert(table, (how, targets));
                    }
                }
            }
        }
        self.labels = labels;
        self.tables = tables;
        self.landing_pads = self
            .call_sites
            .iter()
            .map(|site| site.landing_pad)
            .collect();
        self.targets = (self.instructions.iter().filter_map(branch_target))
            .chain(
                self.tables
                    .values()
                    .flat_map(|(_, targets)| targets)
                    .copied(),
            )
            .chain(self.landing_pads.iter().copied())
            .chain([self.entry])
            .collect();
    }
}
