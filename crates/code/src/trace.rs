//! Proves which table a computed jump or call goes through, by following its register back:
//!
//! ```text
//! base = &table; ...; entry = (int32_t) base[index]; target = base + entry; goto *target;
//! ```

use crate::Listing;
use hauberk_isa::{Decoded, Flow, Link, Operands, Registers, Uses, Value};
use std::collections::{BTreeMap, BTreeSet};

/// One function's flow of control, as far as it is known.
pub struct Graph<'a> {
    listing: &'a Listing,
    uses: Uses,
    /// One for each instruction.
    nodes: Vec<Node>,
    search: u32,
}

#[derive(Clone, Default)]
struct Node {
    /// The instructions that jump here.
    sources: Vec<usize>,
    written: Option<Registers>,
    /// The last search that came by, and the registers that it sought here.
    visit: (u32, Registers),
}

impl<'a> Graph<'a> {
    pub fn new(listing: &'a Listing) -> Self {
        let mut nodes = vec![Node::default(); listing.len()];
        for (index, jump) in listing.iter().enumerate() {
            if let Some(target) = jump.jump_target().and_then(|to| listing.index_of(to)) {
                nodes[target].sources.push(index);
            }
        }
        Self {
            listing,
            uses: Uses::default(),
            nodes,
            search: 0,
        }
    }

    /// Gives the tables, with the cases that `read` finds in each, and whether they explain all
    /// computed jumps. One table's cases may be the only way to the jump of the next.
    pub fn solve(&mut self, read: impl Fn(u64) -> Vec<u64>) -> (BTreeMap<u64, Vec<u64>>, bool) {
        let listing = self.listing;
        let (mut tables, mut edges) = (BTreeMap::new(), BTreeSet::new());
        loop {
            let (known, mut is_explained) = (edges.len(), true);
            for (jump, instruction) in listing.iter().enumerate() {
                let register = instruction.register();
                if register == 0 || !matches!(instruction.flow(), Flow::IndirectJump | Flow::Call) {
                    continue;
                }
                for origin in self.origins(jump, register) {
                    let mut is_known = listing[origin].value() == Value::Pointer;
                    for base in self.bases(origin) {
                        let targets = tables.entry(base).or_insert_with(|| read(base));
                        is_known |= !targets.is_empty();
                        if edges.insert((jump, base)) {
                            for case in targets.iter().filter_map(|&it| listing.index_of(it)) {
                                self.nodes[case].sources.push(jump);
                            }
                        }
                    }
                    is_explained &= is_known;
                }
            }
            if edges.len() == known {
                tables.retain(|_, targets| !targets.is_empty());
                return (tables, is_explained);
            }
        }
    }

    /// If this instruction adds a signed 32-bit entry to an address, the addresses that that may be.
    fn bases(&mut self, sum: usize) -> Vec<u64> {
        let Value::Sum(terms) = self.listing[sum].value() else {
            return Vec::new();
        };
        let origins = terms.map(|term| self.origins(sum, term));
        let is_entry = |&origin: &usize| self.listing[origin].value() == Value::Distance;
        let mut bases = Vec::new();
        for (entry, base) in [(0, 1), (1, 0)] {
            if !origins[entry].is_empty() && origins[entry].iter().all(is_entry) {
                let makers = origins[base].iter().map(|&origin| &self.listing[origin]);
                let taking = makers.filter(|it| it.link() == Link::Address);
                bases.extend(taking.map(Decoded::target));
            }
        }
        bases
    }

    /// The instructions that may have made what `register` holds before instruction `user`, through
    /// copies between registers.
    fn origins(&mut self, user: usize, register: Registers) -> Vec<usize> {
        self.search += 1;
        let mut origins = Vec::new();
        let mut pending = Vec::from_iter(self.predecessors(user, register));
        while let Some((index, wanted)) = pending.pop() {
            let (node, instruction) = (&mut self.nodes[index], &self.listing[index]);
            let (search, seen) = node.visit;
            let seen = if search == self.search { seen } else { 0 };
            if seen & wanted == wanted {
                continue;
            }
            node.visit = (self.search, seen | wanted);
            let written = (node.written).get_or_insert_with(|| self.uses.written(instruction));
            match (*written & wanted != 0).then(|| instruction.value()) {
                None => pending.extend(self.predecessors(index, wanted)),
                Some(Value::Copy(source)) => pending.extend(self.predecessors(index, source)),
                Some(_) => origins.push(index),
            }
        }
        origins
    }

    fn predecessors(
        &self,
        index: usize,
        wanted: Registers,
    ) -> impl Iterator<Item = (usize, Registers)> {
        let before = (index.checked_sub(1)).filter(|&it| self.listing[it].falls_through());
        let jumps = self.nodes[index].sources.iter().copied();
        (before.into_iter().chain(jumps)).map(move |from| (from, wanted))
    }
}
