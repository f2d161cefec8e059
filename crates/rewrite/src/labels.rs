//! Finds the targets of a computed `goto` whose table holds distances from a label:
//!
//! ```c
//! static const int table[] = {&&first - &&first, &&second - &&first};
//! goto *(&&first + table[index]);
//! ```
//!
//! No relocation or instruction names `second`. So each table that the function names is tried
//! with each label that it names. A target too many only makes the later phases more careful.

use crate::code::{Code, decode, wide_immediate};
use iced_x86::{FlowControl, Instruction, OpKind};
use std::collections::BTreeSet;
use std::ops::Range;

const ENTRY_SIZES: [usize; 4] = [1, 2, 4, 8];
const MOST_ENTRIES: usize = 4096;
/// How many labels and tables of one function are tried.
const MOST_NAMES: usize = 256;

pub fn by_distance(code: &Code, function: &Range<u64>) -> BTreeSet<u64> {
    let image = &code.file.image;
    let bytes = image.code(function).unwrap_or_default();
    let (mut names, mut jumps) = (BTreeSet::new(), false);
    for instruction in decode(bytes, function.start) {
        jumps |= instruction.flow_control() == FlowControl::IndirectBranch;
        names.extend(addresses(code, &instruction));
    }
    names.retain(|&name| jumps && image.section_at(name).is_some());
    let (labels, tables): (Vec<u64>, Vec<u64>) =
        names.iter().partition(|name| function.contains(name));

    let mut targets = BTreeSet::new();
    for &label in labels.iter().take(MOST_NAMES) {
        for &table in tables.iter().take(MOST_NAMES) {
            for size in ENTRY_SIZES {
                let entries = image.bytes_from(table).chunks_exact(size);
                let found = (entries.take(MOST_ENTRIES))
                    .map(|entry| label.wrapping_add_signed(signed(entry)))
                    .take_while(|target| function.contains(target) && code.is_start(*target));
                targets.extend(found);
            }
        }
    }
    targets
}

fn addresses(code: &Code, instruction: &Instruction) -> impl Iterator<Item = u64> + use<> {
    let is_fixed = code.file.is_fixed();
    let has_memory = instruction.op_kinds().any(|kind| kind == OpKind::Memory);
    let is_absolute = has_memory && (is_fixed || instruction.is_ip_rel_memory_operand());
    let operand = is_absolute.then(|| instruction.memory_displacement64());
    (operand.into_iter()).chain(wide_immediate(instruction).filter(|_| is_fixed))
}

fn signed(entry: &[u8]) -> i64 {
    let mut word = [0; size_of::<i64>()];
    let unused = word.len() - entry.len();
    word[unused..].copy_from_slice(entry);
    i64::from_le_bytes(word) >> (unused as u32 * u8::BITS)
}
