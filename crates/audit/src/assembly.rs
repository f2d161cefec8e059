//! What a routine in assembly must show beyond the proofs of `returns` and `pointers`.
//!
//! Those proofs trust a compiler to enter a function only at its start, and never to run off its end.
//! Assembly does both, so here it must be seen not to.

use crate::map::CodeMap;
use crate::processor::Processor;
use crate::rules::{Fault, Rule};
use hauberk_code::Function;

/// Proves that control leaves the routine only by a return, or for the start of a function.
pub fn prove_bounds<I: Processor>(map: &CodeMap, body: &Function<I>) -> Result<(), Fault> {
    let is_entry = |to| (map.region_at(to)).is_none_or(|it| it.is_apart() || it.code.start == to);
    let code = &body.instructions;
    let strays = |&(index, it): &(usize, &I)| {
        let runs_off = it.falls_through() && code.after(index).is_none();
        let stays = |&to: &u64| !it.is_call() && body.contains(to);
        runs_off || (it.direct_target()).is_some_and(|to| !stays(&to) && !is_entry(to))
    };
    match code.iter().enumerate().find(strays) {
        Some((_, it)) => Err(Rule::StrayBranch.at(it.address())),
        None => Ok(()),
    }
}
