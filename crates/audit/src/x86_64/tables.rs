//! Jump tables, and the other ways in which one piece of code names another.
//!
//! No table states its length. One ends at the first entry that leads out of its function, or
//! where another table starts, so all code is surveyed for tables before any is proved.

use super::scan::Traits;
use super::{decode, mentioned_address};
use crate::map::{CodeMap, Origin, Region};
use hauberk_elf::Image;
use rayon::prelude::*;
use rustc_hash::FxHashSet as HashSet;
use std::ops::Range;
use std::sync::OnceLock;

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
    /// Every address that some code names. Few files need it.
    mentioned: OnceLock<HashSet<u64>>,
}

impl Survey {
    pub fn take(image: &Image, map: &CodeMap, traits: &[Traits]) -> Self {
        let jumping = (map.regions().par_iter().zip(traits)).filter(|(_, it)| it.jumps_indirectly);
        let (table_starts, code_pointers) = rayon::join(
            || {
                jumping
                    .flat_map_iter(|(region, _)| tables_of(image, map, region))
                    .collect()
            },
            || image.code_pointers(),
        );
        Self {
            table_starts,
            called: traits.iter().flat_map(|it| &it.calls).copied().collect(),
            code_pointers,
            mentioned: OnceLock::new(),
        }
    }

    pub fn is_mentioned(&self, image: &Image, map: &CodeMap, address: u64) -> bool {
        let all = || {
            let code = map.regions().iter().flat_map(|it| decode(image, &it.code));
            code.filter_map(|step| mentioned_address(&step)).collect()
        };
        self.mentioned.get_or_init(all).contains(&address)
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

fn tables_of(image: &Image, map: &CodeMap, region: &Region) -> Vec<u64> {
    let is_own = |target: u64| {
        (region.code.start..=region.code.end).contains(&target)
            || map.region_at(target).is_some_and(|part| {
                part.origin == Origin::Unrecorded || region.origin == Origin::Unrecorded
            })
    };
    let is_table = |&table: &u64| {
        (Encoding::ALL.iter()).any(|how| how.target(image, table, table).is_some_and(is_own))
    };
    let mentioned = decode(image, &region.code).filter_map(|step| mentioned_address(&step));
    mentioned.filter(is_table).collect()
}
