//! Finds code that a signal handler tests the interrupted address against.
//!
//! To cancel a thread, glibc 2.41 and musl ask whether it is between a test of its flag and the end
//! of its system call:
//!
//! ```c
//! if (pc >= __cp_begin && pc < __cp_end) cancel();
//! ```
//!
//! Hauberk's guard of signals does the like. Such a range moves into the stub whole, and the two
//! references move with it. The sign of one is that some other function takes the address after a
//! system call, and close by that, an address shortly before it.

use crate::code::Code;
use crate::machine::is_movable;
use hauberk_code::Edge;
use hauberk_isa::Decoded;
use std::ops::Range;

const LONGEST_RANGE: u64 = 128;
/// How far apart the two references may be.
const NEARBY: u64 = 256;

#[derive(Clone)]
pub struct Watch {
    pub range: Range<u64>,
    /// To either end of it.
    pub references: Vec<Edge>,
}

impl Watch {
    /// Its start, if no other instruction takes that address.
    pub fn only_compared(&self, code: &Code) -> Option<u64> {
        let mut all = code.references.to(self.range.start).iter();
        all.all(|edge| self.references.contains(edge))
            .then_some(self.range.start)
    }
}

pub fn find(code: &Code, site: Range<u64>) -> Option<Watch> {
    // After a call that does not return, this address is the next function's.
    if code.is_function(site.end) {
        return None;
    }
    let function = code.file.function_at(site.start);
    let is_foreign = |edge: &&Edge| !function.is_some_and(|own| own.contains(&edge.from));
    let to_end = code.references.to(site.end).iter().filter(is_foreign);
    let mut references: Vec<Edge> = to_end.copied().collect();
    let is_paired =
        |edge: &&Edge| (references.iter()).any(|other| other.from.abs_diff(edge.from) <= NEARBY);
    let earlier = code
        .references
        .within(site.end.saturating_sub(LONGEST_RANGE)..site.start + 1);
    let start = earlier.iter().rfind(is_paired)?.target;
    let to_start = code.references.to(start).iter().filter(is_paired);
    references.extend(to_start.copied().collect::<Vec<_>>());

    let mut at = site.start;
    while at > start {
        at = code.before(at).filter(is_movable)?.address();
    }
    let range = start..site.end;
    (at == start).then_some(Watch { range, references })
}
