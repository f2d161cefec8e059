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

/// In the common entries of `.eh_frame`, `B` says that the other key signs return addresses, and `G` that
/// the frames have memory tags. Neither has data, so each becomes the `S` of a signal's frame, which has none.
pub(crate) fn make_entries_plain(mut entries: &mut [u8]) {
    /// After the identifier 0 and the version.
    const LETTERS_AT: usize = 5;
    while let Some((length, rest)) = entries.split_first_chunk_mut() {
        let Some((entry, rest)) = rest
            .split_at_mut_checked(u32::from_le_bytes(*length) as usize)
            .filter(|it| !it.0.is_empty())
        else {
            return;
        };
        if entry.starts_with(&0u32.to_le_bytes()) {
            let letters = entry.iter_mut().skip(LETTERS_AT).take_while(|it| **it != 0);
            letters
                .filter(|it| b"BG".contains(it))
                .for_each(|it| *it = b'S');
        }
        entries = rest;
    }
}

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
    const PUSHES_ARGUMENTS: bool = false;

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
