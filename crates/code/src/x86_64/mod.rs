//! How x86-64's code is read.

use crate::{Code, Encoding};
use gimli::CfaRule;
use hauberk_elf::Image;
use hauberk_isa::{Decoded, Instruction, dwarf, leads_into_slot};
use std::ops::Range;

/// Where the frame is at a function's first instruction.
pub const FRAME_AT_ENTRY: CfaRule<usize> = CfaRule::RegisterAndOffset {
    register: dwarf::STACK_POINTER,
    offset: dwarf::ENTRY_DEPTH as i64,
};

/// The instructions of `code`, one after another. There are none if it is no code.
#[inline]
pub fn decode<'data>(
    image: &Image<'data>,
    code: &Range<u64>,
) -> impl Iterator<Item = Instruction> + use<'data> {
    hauberk_isa::decode(image.code(code).unwrap_or_default(), code.start)
}

impl Code for Instruction {
    const TABLES: &[Encoding] = &[Encoding::Relative, Encoding::Absolute];
    const ZEROS: &[u8] = &[0];
    const PUSHES_ARGUMENTS: bool = true;

    #[inline]
    fn read(image: &Image, code: Range<u64>) -> impl Iterator<Item = Self> {
        decode(image, &code)
    }
}

/// The slot that an entry of the PLT jumps through.
pub(crate) fn slot_of_entry(mut steps: impl Iterator<Item = Instruction>) -> Option<u64> {
    steps.find(|it| !leads_into_slot(it))?.operand_target()
}
