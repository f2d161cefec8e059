//! How arm64's code is read.
//!
//! An address takes two instructions, which may lie far apart. `addresses` puts them together, either
//! in the order of the code or, for `paths`, along the ways through one function. That also finds the
//! jump tables. `stubs` sees through what linkers add.

mod addresses;
mod paths;
mod stubs;

pub use addresses::address_in_slot;
pub use stubs::is_stub;
pub(crate) use stubs::{past_veneer, slot_of_entry};

use crate::{Code, Encoding, Function, Survey};
use addresses::Addresses;
use gimli::CfaRule;
use hauberk_elf::Image;
use hauberk_isa::aarch64::{INSTRUCTION_SIZE, Instruction, Operation, dwarf};
use std::ops::Range;

pub(crate) const FRAME_AT_ENTRY: CfaRule<usize> = CfaRule::RegisterAndOffset {
    register: dwarf::STACK_POINTER,
    offset: dwarf::ENTRY_DEPTH as i64,
};

/// The instructions of `code` just as they lie there. Bytes that make no whole word are invalid.
fn words(image: &Image, code: Range<u64>) -> impl Iterator<Item = Instruction> {
    let words = image
        .code(&code)
        .unwrap_or_default()
        .chunks(INSTRUCTION_SIZE as usize);
    let places = code.step_by(INSTRUCTION_SIZE as usize);
    words
        .zip(places)
        .map(|(bytes, address)| match bytes.try_into() {
            _ if image.is_marked_as_data(address) => Instruction::new(Operation::Filler, address),
            Ok(bytes) => Instruction::decode(u32::from_le_bytes(bytes), address),
            Err(_) => Instruction::new(Operation::Invalid, address),
        })
}

impl Code for Instruction {
    const TABLES: &[Encoding] = &[];
    const ZEROS: &[u8] = &[0; INSTRUCTION_SIZE as usize];

    fn read(image: &Image, code: Range<u64>) -> impl Iterator<Item = Self> {
        let mut addresses = Addresses::default();
        words(image, code.clone()).map(move |instruction| {
            let mut instruction = stubs::unpatched(image, instruction, &code);
            addresses.step(image, &mut instruction);
            instruction
        })
    }

    fn follow(function: &mut Function<Self>, file: &Survey) {
        paths::follow(function, file);
    }
}
