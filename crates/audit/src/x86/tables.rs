//! Jump tables, and the other ways in which one piece of code names another.
//!
//! No table states its length. One ends at the first entry that leads out of its function, or
//! where another table starts, so all code is surveyed for tables before any is proved.

use super::{decode, direct_target, is_call, is_indirect_jump, mentioned_address};
use crate::map::{CodeMap, Origin};
use hauberk_elf::Image;
use std::collections::HashSet;
use std::ops::Range;

/// How a table names its targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// 32-bit distances from the start of the table.
    Relative,
    /// Pointers.
    Absolute,
}

impl Encoding {
    pub const ALL: [Self; 2] = [Self::Relative, Self::Absolute];

    pub fn entry_size(self) -> u32 {
        match self {
            Self::Relative => size_of::<i32>() as u32,
            Self::Absolute => size_of::<u64>() as u32,
        }
    }

    fn target(self, image: &Image, table: u64, entry: u64) -> Option<u64> {
        image
            .section_at(entry)
            .filter(|section| !section.executable)?;
        match self {
            Self::Relative => {
                let distance = i32::from_le_bytes(*image.bytes_from(entry).first_chunk()?);
                Some(table.wrapping_add_signed(distance.into()))
            }
            Self::Absolute => image.pointer_at(entry),
        }
    }
}

/// Who names what, over the whole file.
pub struct Survey {
    table_starts: HashSet<u64>,
    called: HashSet<u64>,
    code_pointers: Vec<u64>,
}

impl Survey {
    pub fn take(image: &Image, map: &CodeMap) -> Self {
        let mut survey = Self {
            table_starts: HashSet::new(),
            called: HashSet::new(),
            code_pointers: image.code_pointers(),
        };
        for region in map.regions() {
            let mut mentioned = Vec::new();
            let mut jumps = false;
            for instruction in decode(image, &region.code) {
                if is_call(&instruction) {
                    survey.called.extend(direct_target(&instruction));
                }
                jumps |= is_indirect_jump(&instruction);
                mentioned.extend(mentioned_address(&instruction));
            }
            let is_own = |target: u64| {
                (region.code.start..=region.code.end).contains(&target)
                    || map.region_at(target).is_some_and(|part| {
                        part.origin == Origin::Unrecorded || region.origin == Origin::Unrecorded
                    })
            };
            let is_table = |&table: &u64| {
                (Encoding::ALL.iter())
                    .any(|how| how.target(image, table, table).is_some_and(is_own))
            };
            if jumps {
                survey
                    .table_starts
                    .extend(mentioned.into_iter().filter(is_table));
            }
        }
        survey
    }

    pub fn is_called(&self, address: u64) -> bool {
        self.called.contains(&address)
    }

    /// The addresses within `code` that some data holds.
    pub fn pointers_into(&self, code: &Range<u64>) -> &[u64] {
        let index = |bound| {
            self.code_pointers
                .partition_point(|&pointer| pointer < bound)
        };
        &self.code_pointers[index(code.start)..index(code.end)]
    }

    /// What the entries of a table at `table` would name, up to the start of the next one.
    pub fn entries(&self, image: &Image, table: u64, how: Encoding) -> impl Iterator<Item = u64> {
        (table..u64::MAX)
            .step_by(how.entry_size() as usize)
            .take_while(move |entry| *entry == table || !self.table_starts.contains(entry))
            .map_while(move |entry| how.target(image, table, entry))
    }
}
