//! Finds where the jump tables of a file start.

use crate::map::{CodeMap, Origin, Region};
use crate::scan::Traits;
use hauberk_code::{Encoding, decode, possible_tables};
use hauberk_elf::Image;
use hauberk_isa::Decoded;
use rayon::prelude::*;

pub fn starts(image: &Image, map: &CodeMap, traits: &[Traits]) -> Vec<u64> {
    // A split function may name a table in one part, and jump through it in the next.
    let jumps_indirectly = |to| {
        map.index_at(to)
            .is_some_and(|it| traits[it].jumps_indirectly)
    };
    let jumping = (map.regions().par_iter().zip(traits)).filter(|(_, it)| {
        let mut next = it.jumps_out.iter().filter_map(|jump| jump.target);
        it.jumps_indirectly || next.any(jumps_indirectly)
    });
    let tables = jumping.flat_map_iter(|(region, _)| tables_of(image, map, region));
    tables.collect()
}

fn tables_of(image: &Image, map: &CodeMap, region: &Region) -> Vec<u64> {
    let is_own = |target: u64| {
        (region.code.start..=region.code.end).contains(&target)
            || map.region_at(target).is_some_and(|part| {
                part.origin == Origin::Unrecorded || region.origin == Origin::Unrecorded
            })
    };
    // A `switch` indexes a table of pointers in place. Other code may name any entry of one.
    let tables = decode(image, &region.code).flat_map(|step| {
        let is_indexed = step.accesses_word() && step.operand_target().is_none();
        (possible_tables(image, std::iter::once(step)))
            .filter(move |&(_, how)| how != Encoding::Absolute || is_indexed)
    });
    tables
        .filter_map(|(table, how)| is_own(how.targets(image, table).next()?).then_some(table))
        .collect()
}
