//! Finds the parts that a compiler has split off functions, such as their cold code.

use crate::map::{CodeMap, Origin};
use crate::scan::Traits;
use hauberk_code::Unwind;
use std::collections::BTreeMap;

/// What compilers append to a function's name to name a further part of it.
const SUFFIXES: [&[u8]; 3] = [b".cold", b".eh", b".__part."];

pub fn is_name_of_part(name: &[u8]) -> bool {
    let mut dots = (0..name.len()).filter(|&at| name[at] == b'.');
    dots.any(|at| SUFFIXES.iter().any(|suffix| name[at..].starts_with(suffix)))
}

/// For each further part, the function that it belongs to. Both are indices of regions.
pub fn find_wholes(map: &CodeMap, unwind: &Unwind, traits: &[Traits]) -> BTreeMap<usize, usize> {
    let regions = map.regions();
    let mut known = vec![None; regions.len()];
    let mut is_part = |index: usize| {
        let start = regions[index].code.start;
        *known[index].get_or_insert_with(|| {
            regions[index].origin == Origin::Unrecorded
                && (map.name_at(start).is_some_and(is_name_of_part)
                    || unwind.begins_in_frame(start))
        })
    };
    // From, to, and whether the branch leads past the start.
    let branches = traits.iter().enumerate().flat_map(|(from, traits)| {
        let jumps = traits
            .jumps_out
            .iter()
            .filter(|_| traits.undecodable.is_none());
        let targets = jumps.filter_map(|jump| jump.target);
        targets.filter_map(move |target| {
            let to = map.index_at(target)?;
            Some((from, to, target != regions[to].code.start))
        })
    });
    let mut wholes = BTreeMap::new();
    let mut inward = Vec::new();
    for (from, to, is_inward) in branches {
        if regions[from].is_apart() || regions[to].is_apart() {
            continue;
        }
        if is_part(to) && !is_part(from) {
            wholes.entry(to).or_insert(from);
        } else if is_inward && is_part(from) && !is_part(to) {
            wholes.entry(from).or_insert(to);
        } else if is_inward && !is_part(from) && !is_part(to) {
            inward.push((from, to));
        }
    }
    // A nameless part that begins ahead of the prologue. Linkers put cold code first.
    let mut has_parts = vec![false; regions.len()];
    wholes.values().for_each(|&whole| has_parts[whole] = true);
    for (from, to) in inward {
        let is_nameless = map.name_at(regions[to].code.start).is_none();
        let is_free = !has_parts[to] && !wholes.contains_key(&from) && !wholes.contains_key(&to);
        if to < from && is_nameless && is_free && regions[to].origin == Origin::Unrecorded {
            has_parts[from] = true;
            wholes.insert(to, from);
        }
    }
    wholes
}
