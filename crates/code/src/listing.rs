//! The instructions of one function, and how control runs on through them.

use hauberk_isa::{Decoded, Flow, Instruction};
use rustc_hash::FxHashSet;
use std::ops::Deref;

/// Instructions, sorted by address.
pub struct Listing<I = Instruction>(pub Vec<I>);

impl<I> Default for Listing<I> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<I> Deref for Listing<I> {
    type Target = [I];

    #[inline]
    fn deref(&self) -> &[I] {
        &self.0
    }
}

impl<I: Decoded> Listing<I> {
    #[inline]
    pub fn index_of(&self, address: u64) -> Option<usize> {
        // Most branches between functions go to the first.
        let first = (self.first()?.address() == address).then_some(0);
        first.or_else(|| self.binary_search_by_key(&address, Decoded::address).ok())
    }

    /// The instruction that lies directly after the one at `index`.
    #[inline]
    pub fn after(&self, index: usize) -> Option<&I> {
        (self.get(index + 1)).filter(|next| next.address() == self[index].end())
    }

    pub fn has(&self, flow: Flow) -> bool {
        self.iter().any(|it| it.flow() == flow)
    }

    /// The instructions that no direct jump names, and that no code runs on into, padding aside.
    /// Only a table or an exception can lead to them.
    pub fn cut_off(&self) -> FxHashSet<u64> {
        let (mut found, mut is_run_into) = (FxHashSet::default(), false);
        for it in self.iter() {
            found.extend((!is_run_into).then(|| it.address()));
            is_run_into = it.falls_through() && (is_run_into || !it.is_padding());
        }
        for target in self.iter().filter_map(Decoded::jump_target) {
            found.remove(&target);
        }
        found
    }

    /// For each instruction, whether control comes to it: it `is_entered`, or such a one runs into it.
    pub fn reached(&self, is_entered: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut is_run_into = false;
        let reach = |(index, instruction): (usize, &I)| {
            let is_reached = is_run_into || is_entered(index);
            is_run_into = is_reached && instruction.falls_through();
            is_reached
        };
        self.iter().enumerate().map(reach).collect()
    }

    /// The first code that is not `reached`. It is dead, or data, or a case of an unknown table.
    pub fn orphan(&self, reached: &[bool]) -> Option<u64> {
        let is_filler = |it: &I| it.is_padding() || matches!(it.flow(), Flow::Trap | Flow::Halt);
        let mut all = self.iter().zip(reached);
        all.find_map(|(it, reached)| (!reached && !is_filler(it)).then(|| it.address()))
    }
}
