//! Finds loops on the paths that need no check because they do nothing.
//!
//! Such a path is over in a few cycles. One with a loop is not, and gives another thread time to
//! overwrite the return address.

use std::collections::{BTreeSet, HashMap};

#[derive(Default)]
pub struct QuietPaths {
    edges: BTreeSet<(usize, usize)>,
    exits: Vec<(usize, u64)>,
}

impl QuietPaths {
    pub fn add_edge(&mut self, from_block: usize, to_block: usize) {
        self.edges.insert((from_block, to_block));
    }

    pub fn add_exit(&mut self, block: usize, address: u64) {
        self.exits.push((block, address));
    }

    /// The address of a way out that has a loop before it.
    pub fn exit_after_loop(&self) -> Option<u64> {
        let mut ways_in: HashMap<usize, usize> = HashMap::new();
        for &(_, to) in &self.edges {
            *ways_in.entry(to).or_default() += 1;
        }
        // Peel the graph from its roots. What remains lies in or after a loop.
        let mut free: Vec<usize> = self.edges.iter().map(|&(from, _)| from).collect();
        free.dedup();
        free.retain(|block| !ways_in.contains_key(block));
        while let Some(block) = free.pop() {
            for &(_, to) in self.edges.range((block, 0)..=(block, usize::MAX)) {
                match ways_in.remove(&to) {
                    Some(count @ 2..) => _ = ways_in.insert(to, count - 1),
                    _ => free.push(to),
                }
            }
        }
        let exit = self
            .exits
            .iter()
            .find(|(block, _)| ways_in.contains_key(block));
        exit.map(|&(_, address)| address)
    }
}
