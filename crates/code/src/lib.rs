//! One model of a file's machine code, on any processor.
//!
//! `unwind` and `exceptions` read the tables that tell where functions and landing pads lie.
//! `listing` holds a function's instructions, `tables` reads jump tables, and `plt` finds callees.
//! On those rest two answers to where control goes. Where it *may* go: `function` tells that for one
//! function, and `index`, backwards, for a whole file. Where it *does* go: `trace` proves that.
//! What to do when the two differ is each tool's own policy.
//!
//! A processor's instructions are `code`. Where a type does not name them, they are x86-64's, as the
//! tools that rewrite files need; `index` and `trace` serve only those.

pub mod aarch64;
mod code;
mod exceptions;
mod function;
mod index;
mod listing;
mod plt;
mod tables;
mod trace;
mod unwind;
mod x86_64;

pub use code::Code;
pub use exceptions::{CallSite, ExceptionTable, Handlers};
pub use function::{Function, Survey, possible_tables, taken_address};
pub use gimli::Pointer;
pub use index::{Edge, Edges, Index};
pub use listing::Listing;
pub use plt::{Branch, Callee, callee, plt_entries, slot_of};
pub use tables::{Encoding, Starts};
pub use trace::Graph;
pub use unwind::Unwind;
pub use x86_64::{FRAME_AT_ENTRY, decode};

use std::ops::Range;

/// Those of the `sorted` addresses that lie in `range`.
pub fn within<'a>(sorted: &'a [u64], range: &Range<u64>) -> &'a [u64] {
    let rest = &sorted[sorted.partition_point(|&address| address < range.start)..];
    &rest[..rest.partition_point(|&address| address < range.end)]
}

/// The pieces of `code` between the sorted addresses at which functions start. Some may be empty.
pub fn divide(code: Range<u64>, starts: &[u64]) -> impl Iterator<Item = Range<u64>> {
    let ends = within(starts, &code).iter().copied().chain([code.end]);
    ends.scan(code.start, |start, end| {
        Some(std::mem::replace(start, end)..end)
    })
}
