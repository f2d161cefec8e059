//! What the model needs from a processor.

use crate::{Encoding, Function, Survey};
use gimli::CfaRule;
use hauberk_elf::{Image, Machine};
use hauberk_isa::Decoded;
use std::ops::Range;

/// A processor's `Instruction` implements this.
pub trait Code: Decoded + Send + Sync {
    /// How a jump table may be encoded that is found by its address alone.
    const TABLES: &[Encoding];

    /// As many zeros as the shortest instruction has bytes. Linkers fill gaps with them.
    const ZEROS: &[u8];

    /// Whether the stack pointer may move for a call.
    const PUSHES_ARGUMENTS: bool;

    /// The instructions of `code`, one after another. There are none if it is no code.
    fn read(image: &Image, code: Range<u64>) -> impl Iterator<Item = Self>;

    /// Finds what only the paths through a function show, once its direct jumps are known.
    fn follow(_function: &mut Function<Self>, _file: &Survey) {}
}

/// Where the frame is at a function's first instruction.
pub(crate) fn frame_at_entry(machine: Machine) -> CfaRule<usize> {
    match machine {
        Machine::X86_64 => crate::x86_64::FRAME_AT_ENTRY,
        Machine::Aarch64 => crate::aarch64::FRAME_AT_ENTRY,
    }
}
